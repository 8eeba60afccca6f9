// Package shrink makes a failing scenario small. It tries one simplification after another, in a fixed order, and
// keeps each that still shows the failure. All of its limits are counts, so every machine gets the same result.
package shrink

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/scenarios/internal/campaign"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

// spareSeeds is how many other seeds a step that is worth it may try. A change moves every later event a little,
// so it can lose a failure that does not depend on it.
const spareSeeds = 2

// Shrunk is a failure made small.
type Shrunk struct {
	// Scenario fails with Anomaly, and allows only the other permitted anomalies that it shows.
	Scenario spec.Scenario
	campaign.Failure
	// PassesWithoutBugs means that Scenario has bugs switched on, and gets the verdict pass without them. Bugs that
	// the failure does not need are taken out.
	PassesWithoutBugs bool
	// Runs is how many runs it took.
	Runs int
}

// failing is a scenario that shows the failure.
type failing struct {
	scenario spec.Scenario
	run      campaign.Run
	// control is the run of the scenario without its bugs, if it has any.
	control checkers.Result
}

// shrinker is a value: a copy can work ahead on guesses, and be thrown away.
type shrinker struct {
	key campaign.Key
	// least is how much a missed objective must still measure. Otherwise the worst run would shrink to a near miss.
	least float64
	best  failing
	budget
	// look returns the run of a scenario, or else a guess at it.
	look func(s spec.Scenario, ifKept campaign.Run) attempt
	// kept says whether the last edit that was played was kept.
	kept bool
}

// edit simplifies a copy of the best scenario.
type edit func(*spec.Scenario)

// Shrink reduces s, whose run has a failure. It calls progress with the smallest scenario so far. Objectives are about
// one cluster and workload, so for a missed one it reduces only the faults.
func Shrink(ctx context.Context, play campaign.Runner, s spec.Scenario, run campaign.Run, failure campaign.Failure, progress func(Shrunk)) Shrunk {
	key := campaign.KeyOf(failure.Anomaly)
	if s = spec.Tolerant(s); key.PermittedBy != "" {
		s.Allow = slices.DeleteFunc(s.Allow, func(kind string) bool { return kind == string(key.Kind) })
	}
	k, steps := shrinker{key: key, best: failing{scenario: s, run: run}, budget: newBudget(s, run)}, stages
	if failure.Objective != nil {
		k.least, steps = 0.9*failure.Objective.Measured, faultStages
	} else if len(s.Services) > 0 {
		steps = serviceStages
	}
	for _, stage := range steps {
		k = k.onEveryCore(ctx, play, stage, progress)
	}
	return k.result()
}

var faultStages = []func(*shrinker){
	(*shrinker).dropUnfired,
	func(k *shrinker) { k.dropFaults(0) },
	(*shrinker).unrollRepeats,
	(*shrinker).pinMoments,
	(*shrinker).pinNodes,
	func(k *shrinker) { k.dropFaults(0) },
}

// serviceStages leave the cluster as it is, since a lesser one could take the blame from the service. The triggers stay
// too, so that the file shows the failure in real time, and after a change to the program.
var serviceStages = []func(*shrinker){
	(*shrinker).dropUnfired,
	func(k *shrinker) { k.dropFaults(spareSeeds) },
	(*shrinker).shorten,
	func(k *shrinker) { k.dropFaults(spareSeeds) },
}

// stages begin with what makes later runs cheaper, and end with what only makes the file easier to read.
var stages = []func(*shrinker){
	(*shrinker).dropNeedlessBugs,
	(*shrinker).dropUnfired,
	(*shrinker).shorten,
	func(k *shrinker) { k.dropFaults(0) },
	(*shrinker).dropClients,
	(*shrinker).unrollRepeats,
	(*shrinker).pinMoments,
	(*shrinker).pinNodes,
	(*shrinker).dropNodes,
	func(k *shrinker) { k.dropFaults(spareSeeds) },
	(*shrinker).shorten,
	(*shrinker).findPassingControl,
	(*shrinker).dropSettings,
	(*shrinker).dropOptions,
	(*shrinker).tidyFaults,
	func(k *shrinker) { k.dropFaults(0) },
	(*shrinker).dropClients,
	(*shrinker).dropSettings, // again, since one setting can hold another in place
	(*shrinker).shorten,
}

func (k *shrinker) dropNeedlessBugs() {
	if k.best = k.examine(k.best.scenario, k.best.run); k.shows(k.best.control) {
		k.try(func(s *spec.Scenario) { s.Cluster.Bugs = nil })
	}
}

func (k *shrinker) find(r checkers.Result) (failure campaign.Failure, found bool) {
	for _, a := range r.Anomalies {
		if campaign.KeyOf(a) == k.key {
			return campaign.Failure{Anomaly: a}, true
		}
	}
	for _, miss := range campaign.Misses(r) {
		if campaign.KeyOf(miss.Anomaly) == k.key && miss.Objective.Measured >= k.least {
			return miss, true
		}
	}
	return failure, false
}

func (k *shrinker) shows(r checkers.Result) bool {
	_, found := k.find(r)
	return found
}

func (k *shrinker) examine(s spec.Scenario, run campaign.Run) failing {
	found := failing{scenario: s, run: run}
	if len(s.Cluster.Bugs) > 0 {
		s.Cluster.Bugs = nil
		if control, ok := k.play(s, campaign.Run{Result: k.best.control}); ok {
			found.control = control.Result
		}
	}
	return found
}

func (s failing) passesWithoutBugs() bool { return s.control.Verdict == checkers.Pass }

// try keeps an edit if the failure survives it.
func (k *shrinker) try(change edit) bool { return k.tryWithSeeds(0, change) }

// tryWithSeeds is like try, with some other seeds to fall back on.
func (k *shrinker) tryWithSeeds(spare int, change edit) bool {
	s := clone(k.best.scenario)
	change(&s)
	if reflect.DeepEqual(s, clone(k.best.scenario)) || spec.Validate(&s) != nil {
		return false
	}
	for range 1 + spare {
		if k.adopt(s) {
			return true
		}
		s.Seed++
	}
	return false
}

// adopt makes s the best scenario if it shows the failure, and is as good a proof as the last that bugs cause it.
func (k *shrinker) adopt(s spec.Scenario) bool {
	run, ok := k.play(s, k.best.run)
	k.kept = false
	if !ok || !k.shows(run.Result) {
		return false
	}
	found := k.examine(s, run)
	if k.best.passesWithoutBugs() && !found.passesWithoutBugs() {
		return false
	}
	k.best, k.kept = found, true
	return true
}

// findPassingControl looks for a seed at which the correct broker meets every fault too.
func (k *shrinker) findPassingControl() {
	const seeds = 10
	before, s := k.best, k.best.scenario
	if before.passesWithoutBugs() || len(s.Cluster.Bugs) == 0 {
		return
	}
	for range seeds {
		if s.Seed++; k.adopt(s) && k.best.passesWithoutBugs() {
			return
		}
	}
	k.best = before
}

func (k *shrinker) result() Shrunk {
	s, anomalies := k.best.scenario, k.best.run.Result.Anomalies
	seen := slices.Concat(anomalies, k.best.control.Anomalies)
	s.Allow = slices.DeleteFunc(slices.Clone(s.Allow), func(kind string) bool {
		return !slices.ContainsFunc(seen, func(a checkers.Anomaly) bool {
			return string(a.Kind) == kind && a.PermittedBy != ""
		})
	})
	failure, _ := k.find(k.best.run.Result)
	return Shrunk{s, failure, k.best.passesWithoutBugs(), k.runs}
}

// deltaDebug removes items from a list of count, in ever smaller chunks. remove reports whether it could take out
// those from one index up to another, which moves the later ones down.
func deltaDebug(count int, remove func(from, to int) bool) {
	for size := (count + 1) / 2; size > 0; size /= 2 {
		for to := count; to > 0; to -= size {
			if from := max(to-size, 0); remove(from, to) {
				count -= to - from
			}
		}
	}
}

// clone copies all that an edit changes in place.
func clone(s spec.Scenario) spec.Scenario {
	s.Topics, s.Faults = slices.Clone(s.Topics), slices.Clone(s.Faults)
	s.Producers, s.Consumers = slices.Clone(s.Producers), slices.Clone(s.Consumers)
	s.Pipelines = slices.Clone(s.Pipelines)
	for _, config := range configs(&s) {
		*config = maps.Clone(*config)
	}
	return s
}
