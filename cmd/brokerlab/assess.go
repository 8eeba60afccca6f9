package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/brokerlab/brokerlab/reports"
	"github.com/brokerlab/brokerlab/scenarios"
	"github.com/brokerlab/brokerlab/scenarios/assess"
)

type assessFlags struct {
	options assess.Options
	sets    []string
	out     string
	json    bool
}

func assessCommand() *cobra.Command {
	var flags assessFlags
	command := &cobra.Command{
		Use:   "assess SCENARIO",
		Short: "Put a cluster through the standard outages, and say what to change",
		Long: "Put a scenario's cluster and workload through the standard outages, in place of its own faults.\n" +
			"The exit status is 1 if a single failure loses records or misses an objective, or a run shows what Kafka does not permit.\n" +
			"It is 3 if a run could not be judged, or a topic was not written.",
		Example: `  brokerlab import --bootstrap-server localhost:9092 > mine.yaml
  brokerlab assess mine.yaml`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error { return assessScenario(command, args[0], flags) },
	}
	command.Flags().IntVar(&flags.options.Seeds, "seeds", assess.DefaultSeeds, "play each outage with `N` seeds, at most 100")
	command.Flags().StringArrayVar(&flags.sets, "set", nil, setHelp)
	command.Flags().StringVar(&flags.out, "out", "", "write report.html, assess.json and a scenario for each run that they tell of in `DIR` (default out/NAME-assess)")
	command.Flags().BoolVar(&flags.json, "json", false, "print assess.json in place of the summary")
	return command
}

func assessScenario(command *cobra.Command, pathOrName string, flags assessFlags) error {
	if seeds := flags.options.Seeds; seeds < 1 || seeds > assess.MaxSeeds {
		return badInput(fmt.Errorf("--seeds must be from 1 to %d, not %d", assess.MaxSeeds, seeds))
	}
	scenario, err := scenarios.Load(pathOrName, flags.sets...)
	if err == nil {
		err = assess.Check(scenario, flags.options)
	}
	if err != nil {
		return badInput(err)
	}
	if flags.out == "" {
		flags.out = filepath.Join("out", scenarios.FolderName(scenario)+"-assess")
	}
	if err := checkOut(flags.out); err != nil {
		return err
	}
	defer scenarios.FavourSpeed()()
	ctx := untilSignal(command.Context())
	progress, finish := countRuns(command.ErrOrStderr())
	flags.options.Progress = progress
	result, err := assess.Assess(ctx, scenario, flags.options)
	if finish(); ctx.Err() != nil {
		return errors.New("interrupted")
	}
	if err != nil {
		return err
	}
	text := func(r assess.Result) string { return reports.AssessmentText(flags.out, r) }
	return cmp.Or(publish(command, flags.out, reports.WriteAssessment(flags.out, result), flags.json, result, text), exitFor(result.Verdict))
}
