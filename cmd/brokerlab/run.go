package main

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/brokerlab/brokerlab/reports"
	"github.com/brokerlab/brokerlab/scenarios"
)

type runFlags struct {
	seed      uint64
	target    string
	kafkaHome string
	sets      []string
	out       string
	json      bool
	trace     traceFlags
	external  externalFlags
	program   programFlags
}

func runCommand() *cobra.Command {
	var flags runFlags
	command := &cobra.Command{
		Use:   "run SCENARIO [-- COMMAND...]",
		Short: "Run a scenario file or a built-in scenario, check it, and write a report",
		Long: `Run a scenario, check it, and write a report. SCENARIO is a file or, if there is no such file, a built-in name.
A scenario that has a service takes the service's command after --.

The exit status is 0 for a pass, 1 for a failure, 2 for bad input, and 3 if the run could not be judged.`,
		Example: `  brokerlab run failover --seed 7
  brokerlab run failover --target kafka --kafka-home ~/kafka
  brokerlab run acks-one --set producers.config.acks=all --set 'expect=[]'
  brokerlab run acks-one --trace --trace-node broker-1 --trace-from 5s --trace-to 6s
  brokerlab run out/test/lost-input-commit-before-ack-1.yaml -- python3 enricher.py {brokers}`,
		Args: beforeCommand(cobra.ExactArgs(1)),
		RunE: func(command *cobra.Command, args []string) error { return runScenario(command, args, flags) },
	}
	command.Flags().Uint64Var(&flags.seed, "seed", 0, "run seed `N`; in the simulator, on one build, a seed always gives the same history (default the scenario's own, or 1)")
	command.Flags().StringVar(&flags.target, "target", scenarios.Sim, "the `TARGET` to run on: sim, in-process, local, kafka or external; with a COMMAND, the default is in-process")
	command.Flags().StringVar(&flags.kafkaHome, "kafka-home", "", "run --target kafka from `DIR`, a release of Apache Kafka or a folder of its jars")
	command.Flags().StringArrayVar(&flags.sets, "set", nil, setHelp)
	command.Flags().StringVar(&flags.out, "out", "", "write report.html, result.json and history.jsonl in `DIR`, in place of earlier ones (default out/NAME-SEED)")
	command.Flags().BoolVar(&flags.json, "json", false, "print the result as one line of JSON, in place of the summary")
	flags.program.declare(command)
	flags.external.declare(command)
	flags.trace.declare(command)
	return command
}

func runScenario(command *cobra.Command, args []string, flags runFlags) error {
	args = flags.program.split(command, args)
	program, err := flags.program.program()
	if err != nil {
		return badInput(err)
	}
	if len(program.Command) > 0 && !command.Flags().Changed("target") {
		flags.target = scenarios.InProcess
	}
	if err := scenarios.CheckTarget(flags.target); err != nil {
		return badInput(err)
	}
	scenario, err := scenarios.Load(args[0], flags.sets...)
	if err != nil {
		return badInput(err)
	}
	if command.Flags().Changed("seed") {
		scenario.Seed = flags.seed
	}
	if flags.out == "" {
		flags.out = filepath.Join("out", fmt.Sprint(scenarios.FolderName(scenario), "-", scenario.Seed))
	}
	options := scenarios.Options{Target: flags.target, Program: program, KafkaHome: flags.kafkaHome, LogDir: filepath.Join(flags.out, "logs")}
	if flags.kafkaHome != "" && flags.target != scenarios.Kafka {
		return badInput(errors.New("--kafka-home needs --target kafka"))
	}
	if options.External, err = flags.external.cluster(command, flags.target); err != nil {
		return badInput(err)
	}
	if flags.trace.wanted(command) {
		options.Trace = &scenarios.Trace{}
	}
	if err := scenarios.CanInject(scenario, options); err != nil {
		return badInput(err)
	}
	if err := checkOut(flags.out); err != nil {
		return err
	}
	if err := flags.program.build(command, program); err != nil {
		return err
	}

	trace, closeTrace, err := flags.trace.open(command)
	if err != nil {
		return badInput(err)
	}
	options.Trace = trace

	if flags.target == scenarios.Sim {
		defer scenarios.SuitCollectorToRun()()
	}
	ctx := untilSignal(command.Context())
	outcome, err := scenarios.Run(ctx, scenario, options)
	err = errors.Join(err, closeTrace())
	if ctx.Err() != nil {
		return errors.New("interrupted")
	}
	if errors.Is(err, scenarios.ErrTraceFilter) || errors.Is(err, scenarios.ErrUnfit) || errors.Is(err, scenarios.ErrService) {
		return badInput(err)
	}
	if err != nil {
		return err
	}
	if err := reports.Write(flags.out, outcome.History, outcome.Result); err != nil {
		return err
	}
	verdict := announce(command, outcome.History, outcome.Result, flags.json)
	pointToReport(command, flags.out)
	return verdict
}
