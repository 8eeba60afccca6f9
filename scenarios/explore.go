package scenarios

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/suggest"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/internal/bugs"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/scenarios/internal/campaign"
	"github.com/brokerlab/brokerlab/scenarios/internal/draw"
	"github.com/brokerlab/brokerlab/scenarios/internal/shrink"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

type (
	// Exploration is what Explore found.
	Exploration = campaign.Report
	// Finding is the lowest seed that fails with an anomaly of one kind and one PermittedBy, or the seed that
	// misses one kind of objective by the most.
	Finding = campaign.Finding
	// Trouble is a run that ended in an error, or that its checks could not decide.
	Trouble = campaign.Trouble
	// Shrunk is a failure made small.
	Shrunk = shrink.Shrunk
)

// ExploreOptions says what to search. With neither Seeds nor For, a search goes on until something stops it.
type ExploreOptions struct {
	// Base, if not nil, gives every run its cluster and workload, and only the faults are drawn.
	Base *Scenario
	// Bugs are switched on in every run.
	Bugs []string
	// Budget, unless it is zero, is that of every run. Verbs, unless it is empty, lists the only ones to draw.
	Budget Budget
	Verbs  []string
	// The campaign is Seeds seeds, beginning with From.
	From, Seeds uint64
	// Shards, unless it is 0, splits the campaign: this search takes the seeds that equal Shard, modulo Shards.
	Shard, Shards uint64
	// For is the wall time after which no more runs begin.
	For time.Duration
	// StopAtFirst ends the search with the lowest seed that fails.
	StopAtFirst bool
	// Progress, if not nil, is called after each seed, on the caller's goroutine. It must not change what it is given.
	Progress func(Exploration)
}

// Validate refuses the options that Explore would.
func (o ExploreOptions) Validate() error {
	switch {
	case o.Shard > o.Shards:
		return fmt.Errorf("there is no shard %d of %d", o.Shard, o.Shards)
	case o.For < 0:
		return fmt.Errorf("cannot explore for %v", o.For)
	case o.Seeds > 0 && o.Seeds-1 > math.MaxUint64-o.From:
		return fmt.Errorf("%d seeds from %d pass the highest seed, %d", o.Seeds, o.From, uint64(math.MaxUint64))
	}
	if _, err := bugs.Parse(o.Bugs...); err != nil {
		return err
	}
	if o.Budget.Zones > 0 && (o.Base == nil || len(o.Base.Cluster.Zones.Names) == 0) {
		return errors.New("a budget of zones needs a scenario that has cluster.zones")
	}
	if o.Base != nil {
		if err := Validate(o.Base); err != nil {
			return err
		}
	}
	return o.checkVerbs()
}

// checkVerbs refuses a verb that would never be drawn, since runs without it would seem to have survived it.
func (o ExploreOptions) checkVerbs() error {
	const seedsToTry = 20
	for _, verb := range o.Verbs {
		if !slices.Contains(fault.VerbNames(), verb) {
			return fmt.Errorf("unknown verb %.60q%s", verb, suggest.Hint(verb, fault.VerbNames()))
		}
		alone, drawn := o, o.Base == nil
		alone.Verbs = []string{verb}
		for seed := uint64(1); seed <= seedsToTry && !drawn; seed++ {
			drawn = len(alone.draw(seed).Faults) > 0
		}
		if !drawn {
			return fmt.Errorf("%s has nothing that %s could act on", o.Base.Name, verb)
		}
	}
	return nil
}

// Explore draws a scenario from each seed, and runs them on every core. An error means that the options are
// invalid. If ctx ends first, the result is marked Interrupted and holds the runs that had finished.
func Explore(ctx context.Context, options ExploreOptions) (Exploration, error) {
	if err := options.Validate(); err != nil {
		return Exploration{}, err
	}
	terms, err := options.terms()
	if err != nil {
		return Exploration{}, err
	}
	if options.Base != nil && options.Base.MaxSteps == 0 {
		options.Base = withMaxSteps(ctx, *options.Base)
	}
	found := campaign.Search(ctx, campaign.Plan{
		Seeds: options.seeds, Draw: options.draw, Play: player(Program{}), StopAtFirst: options.StopAtFirst, Progress: options.Progress,
	})
	if found.Terms, found.Notice = terms, settings.Join(); options.Base != nil {
		found.Notice = spec.Notice(*options.Base)
	}
	return found, nil
}

func (o ExploreOptions) terms() (terms campaign.Terms, err error) {
	terms = campaign.Terms{
		Bugs: sortedSet(o.Bugs), Verbs: sortedSet(o.Verbs), BudgetBrokers: o.Budget.Brokers, BudgetZones: o.Budget.Zones,
		From: o.From, Seeds: o.Seeds, ForSeconds: o.For.Seconds(), StopAtFirst: o.StopAtFirst, Shard: o.Shard, Shards: o.Shards,
	}
	if o.Base != nil {
		terms.Scenario, err = digest(*o.Base)
	}
	return terms, err
}

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

// withMaxSteps takes the measure of a scenario from a run without faults or bugs.
func withMaxSteps(ctx context.Context, s Scenario) *Scenario {
	calm := s
	calm.Faults, calm.Cluster.Bugs = nil, nil
	run, _ := player(Program{}).Try(ctx, calm) // each seed will meet the same error, and report it
	s.MaxSteps = campaign.MaxSteps(run.Steps)
	return &s
}

func (o ExploreOptions) seeds(yield func(uint64) bool) {
	began, shards, last := time.Now(), max(o.Shards, 1), uint64(math.MaxUint64)
	if o.Seeds > 0 {
		last = o.From + (o.Seeds - 1)
	}
	for seed := o.From; o.For == 0 || time.Since(began) < o.For; seed++ {
		if seed%shards == o.Shard%shards && !yield(seed) || seed == last {
			return
		}
	}
}

func (o ExploreOptions) draw(seed uint64) Scenario {
	var s Scenario
	limits := draw.Limits{Budget: o.Budget, Verbs: o.Verbs}
	if o.Base == nil {
		s = draw.Scenario(seed, limits)
		s.MaxSteps = campaign.MaxSteps(0)
		if slices.ContainsFunc(s.Faults, func(f Fault) bool { return f.Verb == fault.Corrupt }) {
			// No checksum covers a batch's offset. A follower that copies a damaged one is told that it has diverged, truncates
			// and copies it again, as Kafka's does. The run must have the steps to wait that out, and end as stuck.
			s.MaxSteps *= 5
		}
	} else {
		s = draw.Faults(*o.Base, seed, limits)
		s.Description = "" // it told of the faults that are gone
	}
	s.Cluster.Bugs = sortedSet(slices.Concat(s.Cluster.Bugs, o.Bugs))
	return s
}

// Shrink reduces a scenario to the fewest faults, nodes, clients, settings and seconds that it can find to show an
// anomaly of the same Kind and PermittedBy as target. With no Kind, that is the first anomaly that fails s. It works
// on every core, and the same arguments always give the same result. If ctx ends midway, the result is the smallest scenario so far.
func Shrink(ctx context.Context, s *Scenario, target checkers.Anomaly) (Shrunk, error) {
	return shrinkWithProgress(ctx, s, target, func(Shrunk) {})
}

func shrinkWithProgress(ctx context.Context, s *Scenario, target checkers.Anomaly, progress func(Shrunk)) (Shrunk, error) {
	run, err := player(Program{}).Try(ctx, *s)
	if err != nil {
		return Shrunk{}, err
	}
	for _, failure := range run.Failures() {
		if target.Kind == "" || campaign.KeyOf(failure.Anomaly) == campaign.KeyOf(target) {
			return shrink.Shrink(ctx, player(Program{}), *s, run, failure, progress), nil
		}
	}
	return Shrunk{}, errors.New("nothing to shrink: the scenario does not fail with such an anomaly")
}

// player plays the runs of a search. With no Program, they are the lab's own clients in the simulator.
func player(program Program) campaign.Runner {
	return func(ctx context.Context, s Scenario) (campaign.Run, error) {
		outcome, err := Run(ctx, &s, Options{Program: program})
		return campaign.Run{Result: outcome.Result, History: outcome.History, Reached: outcome.Reached, Steps: int(outcome.Events)}, err
	}
}
