package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brokerlab/brokerlab/internal/bugs"
	"github.com/brokerlab/brokerlab/scenarios"
)

const defaultExploreSeeds = 1000

type exploreFlags struct {
	options       scenarios.ExploreOptions
	save          scenarios.SaveOptions
	budget, shard string
	sets          []string
	keepGoing     bool
	json          bool
	merge         bool
	junit         string
}

func exploreCommand() *cobra.Command {
	var flags exploreFlags
	command := &cobra.Command{
		Use:   "explore [SCENARIO | --merge DIR...]",
		Short: "Search seeds for failures on every core, and shrink each to a small scenario",
		Long: `Search seeds for failures on every core, and shrink each to a small scenario. Each seed draws its own faults for
SCENARIO or, without one, a whole scenario.

The exit status is 1 if there is a finding. Otherwise it is 3 if a run could not be judged or the search was interrupted.`,
		Example: `  brokerlab explore --for 5m
  brokerlab explore failover --seeds 200
  brokerlab explore zone-loss --budget zones=1 --verbs power-loss,isolate
  brokerlab explore --bug kip-101
  brokerlab explore --seeds 20000 --shard 0/4 --out shards/0
  brokerlab explore --merge shards/*`,
		Args: func(command *cobra.Command, args []string) error {
			if flags.merge {
				return nil
			}
			return cobra.MaximumNArgs(1)(command, args)
		},
		RunE: func(command *cobra.Command, args []string) error {
			if flags.merge {
				return mergeShards(command, flags, args)
			}
			if err := flags.complete(command, args); err != nil {
				return badInput(err)
			}
			return explore(command, flags)
		},
	}
	set := command.Flags()
	set.Uint64Var(&flags.options.Seeds, "seeds", 0, "try `N` seeds (default 1000, or no limit with --for, or with a --bug that stops at its first finding)")
	set.Uint64Var(&flags.options.From, "from", 1, "begin with `SEED`")
	set.DurationVar(&flags.options.For, "for", 0, "begin no run after `DURATION` of wall time; shrinking follows")
	set.StringArrayVar(&flags.options.Bugs, "bug", nil, "take the safeguard against the bug `NAME` out of the broker, and stop at the lowest seed that fails; may be repeated: "+strings.Join(bugs.Names(), ", "))
	set.StringVar(&flags.budget, "budget", "", "keep at most `brokers=N` or zones=N faulty at once (default: the scenario's budget)")
	set.StringSliceVar(&flags.options.Verbs, "verbs", nil, "draw only the faults of the verbs `A,B` (default: all)")
	set.StringVar(&flags.shard, "shard", "", "take share `I/N`, the seeds that equal I modulo N, counting I from 0 or from 1")
	set.StringArrayVar(&flags.sets, "set", nil, setHelp)
	set.StringVar(&flags.save.Dir, "out", filepath.Join("out", "explore"), "write explore.json, and a scenario for each finding and each run that could not be judged, in `DIR`")
	set.BoolVar(&flags.options.StopAtFirst, "fail-fast", false, "stop at the lowest seed that fails")
	set.BoolVar(&flags.keepGoing, "keep-going", false, "with --bug, go on after the first finding")
	set.BoolVar(&flags.save.NoShrink, "no-shrink", false, "write findings as they were drawn")
	set.BoolVar(&flags.json, "json", false, "print the result as one line of JSON, in place of the summary")
	set.BoolVar(&flags.merge, "merge", false, "join the --out folders of the shards of explore or test, given as arguments, into one result; goes only with --out, --json and --junit")
	set.StringVar(&flags.junit, "junit", "", "with --merge of test's shards, also write the result to `FILE` as JUnit XML")
	return command
}

// complete checks the flags, and works out the options that they imply.
func (f *exploreFlags) complete(command *cobra.Command, args []string) (err error) {
	o, given := &f.options, command.Flags().Changed
	seeksBug := len(o.Bugs) > 0 && !f.keepGoing
	switch {
	case given("junit"):
		return errors.New("--junit needs --merge, and the shards of test")
	case o.StopAtFirst && f.keepGoing:
		return errors.New("--fail-fast cannot go with --keep-going")
	case given("seeds") && o.Seeds == 0:
		return errors.New("--seeds must be at least 1")
	case given("for") && o.For <= 0:
		return errors.New("--for must be longer than 0s")
	case given("verbs") && len(o.Verbs) == 0:
		return errors.New("--verbs needs a verb, such as --verbs kill,isolate")
	case len(args) == 0 && len(f.sets) > 0:
		return errors.New("--set needs a SCENARIO to change")
	case o.Seeds == 0 && o.For == 0 && !seeksBug:
		o.Seeds = defaultExploreSeeds
	}
	o.StopAtFirst, f.save.Build = o.StopAtFirst || seeksBug, version()
	if given("shard") {
		if o.Shard, o.Shards, err = parseShard(f.shard); err != nil {
			return err
		}
	}
	if given("budget") {
		if o.Budget, err = parseBudget(f.budget); err != nil {
			return err
		}
	}
	for i, verb := range o.Verbs {
		o.Verbs[i] = strings.TrimSpace(verb)
	}
	if len(args) > 0 {
		if o.Base, err = scenarios.Load(args[0], f.sets...); err != nil {
			return err
		}
	}
	if err := o.Validate(); err != nil {
		return err
	}
	return checkOut(f.save.Dir)
}

func parseShard(text string) (shard, shards uint64, err error) {
	before, after, _ := strings.Cut(text, "/")
	shard, badShard := strconv.ParseUint(before, 10, 64)
	shards, badShards := strconv.ParseUint(after, 10, 64)
	if badShard != nil || badShards != nil || shards == 0 || shards > scenarios.MaxShards {
		return 0, 0, fmt.Errorf("--shard must be I/N, such as 2/8, with N from 1 to %d, not %.60q", scenarios.MaxShards, text)
	}
	return shard, shards, nil
}

func parseBudget(text string) (budget scenarios.Budget, err error) {
	what, number, _ := strings.Cut(strings.ReplaceAll(text, " ", ""), "=")
	limit := map[string]*int{"brokers": &budget.Brokers, "zones": &budget.Zones}[what]
	count, err := strconv.Atoi(number)
	if limit == nil || err != nil || count < 1 {
		return budget, fmt.Errorf("--budget must be brokers=N or zones=N, with N from 1, not %.60q", text)
	}
	*limit = count
	return budget, nil
}

func explore(command *cobra.Command, flags exploreFlags) error {
	defer scenarios.FavourSpeed()()
	ctx := untilSignal(command.Context())
	finish, err := scenarios.MarkUnfinished(flags.save.Dir)
	if err != nil {
		return err
	}
	found, err := searchWithProgress(ctx, command.ErrOrStderr(), flags.options)
	if err != nil {
		return err
	}
	result, unsaved := saveWithProgress(ctx, command.ErrOrStderr(), found, flags.save)
	return publishExploration(command, flags.json, result, unsaved, finish)
}

// publishExploration prints what was found even if its files could not be written. If they were, it calls finish.
func publishExploration(command *cobra.Command, asJSON bool, result scenarios.SavedExploration, unsaved error, finish func() error) error {
	if unsaved == nil {
		unsaved = finish()
	}
	return cmp.Or(errors.Join(unsaved, printResult(command, asJSON, result, exploreText)), exitFor(result.Verdict()))
}
