package main

import (
	"errors"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/brokerlab/brokerlab/reports"
	"github.com/brokerlab/brokerlab/scenarios"
	"github.com/brokerlab/brokerlab/scenarios/fidelity"
)

func fidelityCommand() *cobra.Command {
	var options fidelity.Options
	var asJSON bool
	command := &cobra.Command{
		Use:   "fidelity [SCENARIO...]",
		Short: "Run scenarios in the simulator, on real processes and on Apache Kafka, side by side",
		Long: "Run scenarios in the simulator, on real processes and on Apache Kafka, side by side.\nBy default, every built-in scenario that the targets can inject runs.\n\n" +
			"The files are rewritten after each run, so Ctrl-C keeps what has finished. The exit status is 1 if a real run has a verdict\n" +
			"that no seed has, and otherwise 3 if a run could not finish.",
		Example: "  brokerlab fidelity --kafka-home kafka_2.13-4.4.0\n  brokerlab fidelity acks-one grow --targets sim,local --runs 1",
		RunE: func(command *cobra.Command, names []string) error {
			return runFidelity(command, names, options, asJSON)
		},
	}
	command.Flags().StringSliceVar(&options.Targets, "targets", []string{scenarios.Sim, scenarios.Local, scenarios.Kafka}, "compare two or more `TARGETS`, which take turns, with the simulator last")
	command.Flags().StringVar(&options.KafkaHome, "kafka-home", "", "run the Apache Kafka in `DIR`: a release, or a folder of its jars")
	command.Flags().IntVar(&options.Runs, "runs", 3, "run each scenario `N` times on each real target, at most 100")
	command.Flags().IntVar(&options.Seeds, "seeds", 100, "run each scenario on `N` seeds in the simulator, at most 10,000")
	command.Flags().BoolVar(&options.Resume, "resume", false, "judge again the real runs that --out holds of the same scenario, and play only those that are missing")
	command.Flags().IntVar(&options.Parallel, "parallel", 1, "let each real target run `N` clusters at once, at most 16; more than one spoils the times")
	command.Flags().StringVar(&options.Dir, "out", filepath.Join("out", "fidelity"), "write report.html and fidelity.json in `DIR`, and each real run's scenario, report and logs in SCENARIO/TARGET-N there")
	command.Flags().BoolVar(&asJSON, "json", false, "print fidelity.json in place of the table")
	return command
}

func runFidelity(command *cobra.Command, names []string, options fidelity.Options, asJSON bool) error {
	if len(names) == 0 {
		names = scenarios.Names()
	}
	for _, name := range names {
		scenario, err := scenarios.Load(name)
		if err != nil {
			return badInput(err)
		}
		options.Scenarios = append(options.Scenarios, scenario)
	}
	if err := options.Validate(); err != nil {
		return badInput(err)
	}
	if err := checkOut(options.Dir); err != nil {
		return err
	}
	kept := false
	options.Keep = func(soFar fidelity.Result, run fidelity.Run, outcome scenarios.Outcome) error {
		kept = true
		if run.Error != "" {
			command.PrintErrln(printable(run.Folder + ": " + run.Error))
		}
		if outcome.History == nil {
			return reports.WriteFidelity(options.Dir, soFar)
		}
		command.PrintErrf("%s: %s %s, unavailable %.1f s\n", run.Folder, run.Verdict, run.Kinds, run.UnavailableSeconds)
		return errors.Join(reports.Write(filepath.Join(options.Dir, run.Folder), outcome.History, outcome.Result), reports.WriteFidelity(options.Dir, soFar))
	}
	result, err := fidelity.Compare(untilSignal(command.Context()), options)
	err = errors.Join(err, printResult(command, asJSON, result, reports.FidelityText))
	if kept {
		pointToReport(command, options.Dir)
	}
	if err != nil {
		return err
	}
	return fidelityStatus(result)
}

// fidelityStatus lets kinds differ: where every target passes, they differ only in what the scenario allows.
func fidelityStatus(result fidelity.Result) error {
	if len(result.Scenarios) == 0 {
		return badInput(errors.New("the targets can inject none of these scenarios"))
	}
	var status error
	for _, comparison := range result.Scenarios {
		if comparison.Agreement == fidelity.VerdictsDiffer {
			return &exitError{status: exitFail}
		}
		for _, summary := range comparison.Targets {
			for _, run := range summary.Runs {
				if run.Error != "" {
					status = &exitError{status: exitUndecided}
				}
			}
		}
	}
	return status
}
