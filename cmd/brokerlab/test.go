package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/scratch"
	"github.com/brokerlab/brokerlab/reports"
	"github.com/brokerlab/brokerlab/scenarios"
)

const defaultTestTime = time.Minute

var defaultTestOut = filepath.Join("out", "test")

type testFlags struct {
	options scenarios.TestOptions
	program programFlags
	sets    []string
	shard   string
	testOutput
}

// testOutput is where the result of a test goes, or that of its merged shards.
type testOutput struct {
	out, junit string
	json       bool
	// words name the service in a command that replays a finding.
	words []string
}

func testCommand() *cobra.Command {
	var flags testFlags
	command := &cobra.Command{
		Use:   "test [SCENARIO] [flags] -- COMMAND...",
		Short: "Search for faults under which your own service loses, repeats or stalls work",
		Long: "Start clusters and instances of your service, feed it inputs, and search for faults under which it loses, repeats or\n" +
			"stalls them. An input is done when its id shows in --writes, in --results or else on standard output.\n\n" +
			"In the command, {brokers} becomes the bootstrap addresses, {instance} the instance's number, and {dir} a folder of the\n" +
			"run's own. They are also in KAFKA_BOOTSTRAP_SERVERS, BROKERLAB_INSTANCE and BROKERLAB_DIR.\n\n" +
			"A SCENARIO gives the cluster and the topics, and its faults are left out. Without one there are three brokers,\n" +
			"min.insync.replicas=2, four partitions in each topic and short timeouts.\n\n" +
			"The exit status is 0 for a pass, 1 for a finding, 2 if the service could not be tested, and 3 if the search could not decide.",
		Example: `  brokerlab test --reads orders --writes invoices -- python3 enricher.py {brokers}
  brokerlab test --reads orders --value '{"id": "{id}"}' --guarantee exactly-once --writes invoices -- java -jar billing.jar
  brokerlab test --reads orders --results 'psql -Atc "select id from paid"' -- node pay.js
  brokerlab test --reads orders --writes invoices --go ./cmd/enricher -- {brokers}`,
		Args: beforeCommand(cobra.MaximumNArgs(1)),
		RunE: func(command *cobra.Command, args []string) error {
			if err := flags.complete(command, args); err != nil {
				return badInput(err)
			}
			return testService(command, flags)
		},
	}
	set, o := command.Flags(), &flags.options
	set.StringVar(&o.Service.Reads, "reads", "", "feed inputs to `TOPIC`, each with an id as its key and in its value")
	set.StringVar(&o.Service.Value, "value", "", "make each input's value from `TEMPLATE`, such as {\"order\": \"{id}\"} (default {id})")
	set.Float64Var(&o.Service.Rate, "rate", 0, "feed `N` inputs a second (default 40)")
	set.StringVar(&o.Service.Writes, "writes", "", "look for the ids in the keys, values and headers of `TOPIC`; without --reads, every acknowledged record must be there")
	set.StringVar(&o.Service.Group, "group", "", "the service's consumer `GROUP` (default: the one that it joins)")
	set.StringVar(&o.Service.Guarantee, "guarantee", "", "hold it to a `GUARANTEE`: at-least-once may repeat work, at-most-once may lose it, exactly-once neither (default at-least-once)")
	set.IntVar(&o.Service.Count, "instances", 0, "run `N` instances at once (default 2)")
	set.DurationVar(&o.For, "for", 0, "begin no run after `DURATION` (default 60s, or no limit with --seeds)")
	set.Uint64Var(&o.Seeds, "seeds", 0, "try `N` seeds (default: as many as --for allows)")
	set.Uint64Var(&o.From, "from", 1, "begin with `SEED`")
	set.StringVar(&flags.shard, "shard", "", "take share `I/N` of the seeds, counting I from 0 or from 1; explore --merge joins the shares")
	set.IntVar(&o.Parallel, "parallel", 0, "have `N` runs at once; pass 1 if the service has a fixed port or one database (default: as many as the processors allow)")
	set.BoolVar(&o.Secure, "secure", false, "make the cluster take only SASL_SSL; the service finds its login in {properties} and in KAFKA_SASL_*")
	set.BoolVar(&o.KeepGoing, "keep-going", false, "go on after the first finding")
	set.BoolVar(&o.NoShrink, "no-shrink", false, "confirm findings as they were drawn, without looking for a smaller scenario")
	set.StringArrayVar(&flags.sets, "set", nil, setHelp)
	set.StringVar(&flags.out, "out", defaultTestOut, "write test.json, report.html and a scenario for each finding in `DIR`")
	set.StringVar(&flags.junit, "junit", "", "also write the result to `FILE` as JUnit XML")
	set.BoolVar(&flags.json, "json", false, "print the result as one line of JSON, in place of the summary")
	flags.program.declare(command)
	return command
}

func (f *testFlags) complete(command *cobra.Command, args []string) (err error) {
	o, given := &f.options, command.Flags().Changed
	for _, name := range []string{"seeds", "for", "instances", "parallel", "rate"} {
		if value := command.Flags().Lookup(name).Value.String(); given(name) && (value == "0" || value == "0s" || value[0] == '-') {
			return fmt.Errorf("--%s must be more than 0", name)
		}
	}
	if o.Seeds == 0 {
		o.For = cmp.Or(o.For, defaultTestTime)
	}
	if given("shard") {
		if o.Shard, o.Shards, err = parseShard(f.shard); err != nil {
			return err
		}
	}
	args = f.program.split(command, args)
	switch o.Program, err = f.program.program(); {
	case err != nil:
		return err
	case len(o.Program.Command) == 0 && !f.program.isGuest():
		return errors.New("give the service's command after --, as in: brokerlab test --reads orders --writes invoices -- python3 enricher.py {brokers}")
	case len(args) > 0:
		if o.Base, err = scenarios.Load(args[0], f.sets...); err != nil {
			return err
		}
	case len(f.sets) > 0:
		return errors.New("--set needs a SCENARIO to change")
	}
	if f.program.isGuest() {
		folder, _ := filepath.Abs(f.program.guest.Package)
		o.Service.Name = serviceName([]string{folder})
	} else {
		o.Service.Name = serviceName(o.Program.Command)
	}
	if _, err := o.ServiceScenario(); err != nil {
		return err
	}
	f.words = f.program.words()
	o.Build, o.Words = version(), f.words
	return checkOutAndJUnit(f.out, f.junit)
}

func checkOutAndJUnit(out, junit string) error {
	if junit != "" {
		if err := scratch.CheckFolder(filepath.Dir(junit), filepath.Base(junit)); err != nil {
			return fmt.Errorf("--junit: %w", err)
		}
	}
	return checkOut(out)
}

// serviceName is that of the script or the binary in a command, if it will do as a node's.
func serviceName(command []string) string {
	isScript := func(arg string) bool {
		return slices.Contains([]string{".py", ".js", ".mjs", ".ts", ".rb", ".php", ".java", ".jar", ".dll", ".sh"}, filepath.Ext(arg)) && !strings.Contains(arg, ":")
	}
	file := command[0]
	if i := slices.IndexFunc(command, isScript); i >= 0 {
		file = command[i]
	} else if !strings.Contains(file, "/") {
		return "service"
	}
	name := strings.ToLower(strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)))
	if _, _, isNumbered := fault.SplitName(name); isNumbered || !plainShellWord.MatchString(name) || len(name) > 40 || fault.CheckClientName(name) != nil {
		return "service"
	}
	return name
}

func testService(command *cobra.Command, flags testFlags) error {
	finish, err := scenarios.MarkUnfinished(flags.out)
	if err != nil {
		return err
	}
	if err := flags.program.build(command, flags.options.Program); err != nil {
		return err
	}
	ctx := untilSignal(command.Context())
	flags.options.Progress = func(text string) { command.PrintErrln(text) }
	result, err := scenarios.Test(ctx, flags.options)
	if err != nil && ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	return flags.publish(command, flags.options.Service.Name, result, err, finish)
}

// publish writes and prints a result, or why there is none. It calls finish once every file is written.
func (o testOutput) publish(command *cobra.Command, service string, result scenarios.TestResult, unrun error, finish func() error) error {
	text := testText{dir: o.out, command: o.words}
	var unwritten error
	if o.junit != "" {
		unwritten = reports.WriteJUnit(o.junit, service, result, unrun, text.finding)
	}
	if errors.Is(unrun, scenarios.ErrService) {
		return badInput(errors.Join(unrun, unwritten))
	} else if unrun != nil {
		return errors.Join(unrun, unwritten)
	}
	err := reports.WriteTest(o.out, result)
	if err == nil {
		err = finish()
	}
	return cmp.Or(publish(command, o.out, errors.Join(unwritten, err), o.json, result, text.result), exitFor(result.Verdict))
}
