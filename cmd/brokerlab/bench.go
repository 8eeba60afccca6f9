package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/connect"

	"github.com/spf13/cobra"

	"github.com/brokerlab/brokerlab/reports"
	"github.com/brokerlab/brokerlab/scenarios/bench"
)

type benchFlags struct {
	bench.Options
	security connect.SecurityFlag
	out      string
	json     bool
}

func benchCommand() *cobra.Command {
	var flags benchFlags
	command := &cobra.Command{
		Use:   "bench [SUITE...]",
		Short: "Measure brokerlab, beside Apache Kafka, or any running cluster",
		Long: "Measure brokerlab, beside Apache Kafka, or any running cluster.\nThe suites are " + strings.Join(bench.Suites(), ", ") + ". By default all run.\n\n" +
			"The exit status is 1 if a target is missed, unless --quick is set. If a suite fails, the others still run, and it is 3.",
		Example: "  brokerlab bench --quick\n  brokerlab bench latency --bootstrap-server 127.0.0.1:9092",
		RunE: func(command *cobra.Command, suites []string) error {
			flags.Suites = suites
			return runBench(command, flags)
		},
	}
	command.Flags().StringSliceVar(&flags.Bootstrap, "bootstrap-server", nil, "measure the running cluster at `ADDR`, and start none; only throughput and latency can")
	command.Flags().StringVar(&flags.KafkaHome, "kafka-home", "", "also measure the Apache Kafka in `DIR`: a release, or a folder of its jars; needs java")
	command.Flags().StringVar(&flags.Kfake, "kfake", "", "compare the simulator with `BINARY`, the test binary of interop/kfakepeer, which make bench builds")
	command.Flags().StringVar(&flags.Baseline, "baseline", "", "compare a run of the scenario production with `PROGRAM`, an earlier brokerlab, which make bench builds")
	command.Flags().BoolVar(&flags.Quick, "quick", false, "use small sizes and short windows, which give rough figures")
	command.Flags().IntVar(&flags.Rounds, "rounds", 0, "run each case `N` times, at most 100 (default 3, or 1 with --quick)")
	command.Flags().DurationVar(&flags.Window, "window", 0, "measure each throughput and latency run for `DURATION`; below 20s they judge no target (default: by case)")
	command.Flags().DurationVar(&flags.WarmUp, "warm-up", 0, "first load each cluster of those suites for `DURATION` (default: by cluster, and 150s for three Kafka nodes, whose JVMs compile as they run)")
	command.Flags().StringVar(&flags.out, "out", filepath.Join("out", "bench"), "write report.html, bench.json, headline.svg and the histograms in `DIR`")
	command.Flags().BoolVar(&flags.json, "json", false, "print the result as one line of JSON, in place of the tables")
	flags.security.Register(command.Flags())
	return command
}

func runBench(command *cobra.Command, flags benchFlags) (err error) {
	if flags.Binary, err = os.Executable(); err != nil {
		return err
	}
	flags.Progress = command.ErrOrStderr()
	if err := flags.check(command); err != nil {
		return badInput(err)
	}
	if flags.Security, err = flags.security.Client(flags.Bootstrap); err != nil {
		return err
	}
	if err := checkOut(flags.out); err != nil {
		return err
	}
	result, err := bench.Run(untilSignal(command.Context()), flags.Options)
	// With nothing measured, an earlier report stays.
	if len(result.Suites) > 0 {
		written := reports.WriteBench(flags.out, result)
		if written == nil {
			defer pointToReport(command, flags.out)
		}
		err = errors.Join(err, written, printResult(command, flags.json, result, benchText))
	}
	switch {
	case err != nil:
		return &exitError{exitUndecided, err}
	case !result.Quick && slices.ContainsFunc(result.Targets, func(target bench.Target) bool { return !target.Met }):
		return &exitError{status: exitFail}
	default:
		return nil
	}
}

func (f benchFlags) check(command *cobra.Command) error {
	if command.Flags().Changed("rounds") && f.Rounds == 0 {
		return errors.New("--rounds must be at least 1")
	}
	if command.Flags().Changed("bootstrap-server") && len(f.Bootstrap) == 0 {
		return errors.New("--bootstrap-server is empty")
	}
	for _, address := range f.Bootstrap {
		if _, _, err := net.SplitHostPort(address); err != nil {
			return fmt.Errorf("--bootstrap-server: %w", err)
		}
	}
	return f.Validate()
}
