package main

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brokerlab/brokerlab/reports"
	"github.com/brokerlab/brokerlab/scenarios"
)

type sweepFlags struct {
	vary, sets []string
	seeds      int
	out        string
	json       bool
}

func sweepCommand() *cobra.Command {
	var flags sweepFlags
	command := &cobra.Command{
		Use:   "sweep SCENARIO... [--vary PATH=A,B]...",
		Short: "Compare settings or whole scenarios side by side, over many seeds",
		Long: `Compare settings or whole scenarios side by side, over many seeds. It measures anomalies, so it ignores expect and allow.

The exit status is 1 if a run missed an objective or showed what Kafka does not permit, and 3 if one could not be judged.`,
		Example: `  brokerlab sweep durability --vary producers.config.acks=0,1,all --vary cluster.config.min.insync.replicas=1,2
  brokerlab sweep rolling-eager rolling-cooperative rolling-static rolling-848`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error { return sweepScenario(command, args, flags) },
	}
	command.Flags().StringArrayVar(&flags.vary, "vary", nil, "try each value of `PATH=A,B`, with a path as for --set; required with one scenario; may be repeated, up to 256 combinations")
	command.Flags().IntVar(&flags.seeds, "seeds", scenarios.DefaultSweepSeeds, "run each combination with `N` seeds, at most 1,000, which count up from the scenario's")
	command.Flags().StringArrayVar(&flags.sets, "set", nil, "change every combination by `PATH=VALUE`, before --vary does; may be repeated")
	command.Flags().StringVar(&flags.out, "out", "", "write report.html and sweep.json in `DIR` (default out/NAME-sweep)")
	command.Flags().BoolVar(&flags.json, "json", false, "print sweep.json in place of the table")
	return command
}

func sweepScenario(command *cobra.Command, pathsOrNames []string, flags sweepFlags) error {
	combinations, err := flags.combinations(pathsOrNames)
	if err != nil {
		return badInput(err)
	}
	if flags.out == "" {
		flags.out = filepath.Join("out", scenarios.FolderName(combinations[0].Scenario)+"-sweep")
	}
	if err := checkOut(flags.out); err != nil {
		return err
	}
	defer scenarios.FavourSpeed()()
	ctx := untilSignal(command.Context())
	progress, finish := countRuns(command.ErrOrStderr())
	result, err := scenarios.Sweep(ctx, combinations, scenarios.SweepOptions{Seeds: flags.seeds, Progress: progress})
	finish()
	if ctx.Err() != nil {
		return errors.New("interrupted")
	}
	if err != nil {
		return err
	}
	return cmp.Or(publish(command, flags.out, reports.WriteSweep(flags.out, result), flags.json, result, reports.SweepText), exitFor(result.Verdict))
}

func (f sweepFlags) combinations(pathsOrNames []string) ([]scenarios.Combination, error) {
	if f.seeds < 1 || f.seeds > scenarios.MaxSweepSeeds {
		return nil, fmt.Errorf("--seeds must be from 1 to %d, not %d", scenarios.MaxSweepSeeds, f.seeds)
	}
	if len(f.vary) == 0 && len(pathsOrNames) == 1 {
		return nil, errors.New("--vary is required, such as --vary producers.config.acks=1,all, unless there are several scenarios to compare")
	}
	var variations []scenarios.Variation
	for _, text := range f.vary {
		variation, err := parseVariation(text)
		if err != nil {
			return nil, fmt.Errorf("--vary %.200s: %w", text, err)
		}
		variations = append(variations, variation)
	}
	return scenarios.CombineAll(pathsOrNames, variations, f.sets...)
}

// parseVariation reads the values as a line of CSV, so that one in double quotes may hold commas.
func parseVariation(text string) (scenarios.Variation, error) {
	path, list, _ := strings.Cut(text, "=")
	reader := csv.NewReader(strings.NewReader(list))
	reader.TrimLeadingSpace = true
	lines, err := reader.ReadAll()
	if err != nil {
		return scenarios.Variation{}, err
	}
	if len(lines) != 1 {
		return scenarios.Variation{}, errors.New("expected PATH=A,B, such as producers.config.acks=1,all")
	}
	variation := scenarios.Variation{Path: strings.TrimSpace(path)}
	for _, value := range lines[0] {
		if value = strings.TrimSpace(value); value == "" {
			return scenarios.Variation{}, errors.New("a value is empty")
		}
		variation.Values = append(variation.Values, value)
	}
	return variation, nil
}
