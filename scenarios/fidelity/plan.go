package fidelity

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/scenarios"
)

// The limits of a comparison.
const (
	MaxRuns     = 100
	MaxParallel = 16
	MaxSeeds    = 10_000
)

// Options says what to compare.
type Options struct {
	Scenarios []*scenarios.Scenario
	// Targets is two or more of scenarios.Sim, scenarios.Local and scenarios.Kafka.
	Targets []string
	// Binary and KafkaHome are as in scenarios.Options.
	Binary, KafkaHome string
	// Runs is how many runs each scenario gets on each real target, and Seeds how many in the simulator.
	Runs, Seeds int
	// Resume takes up every real run of these scenarios that Dir holds, and plays only those that are missing.
	Resume bool
	// Parallel is how many clusters each real target runs at once.
	Parallel int
	// Dir is where each run has its folder, with the logs of its nodes.
	Dir string
	// Keep, if not nil, is called whenever the result has grown, one call at a time, and must not retain or change soFar.
	// If the outcome has a history, the run has just been played, and Keep must write that in its folder. An error from
	// Keep ends the comparison.
	Keep func(soFar Result, run Run, outcome scenarios.Outcome) error
}

// Validate refuses the options that Compare would.
func (o Options) Validate() error {
	known := []string{scenarios.Sim, scenarios.Local, scenarios.Kafka}
	for i, target := range o.Targets {
		if !slices.Contains(known, target) {
			return fmt.Errorf("target %.60q is none of sim, local and kafka", target)
		}
		if slices.Contains(o.Targets[:i], target) {
			return fmt.Errorf("target %s is named twice", target)
		}
	}
	switch {
	case len(o.Targets) < 2:
		return errors.New("a comparison needs two or more targets")
	case slices.Contains(o.Targets, scenarios.Kafka) && o.KafkaHome == "":
		return errors.New("target kafka needs --kafka-home")
	case o.Runs < 1 || o.Runs > MaxRuns:
		return fmt.Errorf("--runs must be from 1 to %d, not %d", MaxRuns, o.Runs)
	case o.Seeds < 1 || o.Seeds > MaxSeeds:
		return fmt.Errorf("--seeds must be from 1 to %d, not %d", MaxSeeds, o.Seeds)
	case o.Parallel < 1 || o.Parallel > MaxParallel:
		return fmt.Errorf("--parallel must be from 1 to %d, not %d", MaxParallel, o.Parallel)
	}
	folders := map[string]bool{}
	for _, s := range o.Scenarios {
		if err := scenarios.Validate(s); err != nil {
			return err
		}
		if folders[scenarios.FolderName(s)] {
			return fmt.Errorf("two scenarios are named %s", scenarios.FolderName(s))
		}
		folders[scenarios.FolderName(s)] = true
	}
	return nil
}

func (o Options) on(target string) scenarios.Options {
	return scenarios.Options{Target: target, Binary: o.Binary, KafkaHome: o.KafkaHome}
}

// plan gives the scenarios to run, shortest first, and a result that has an empty comparison for each.
func (o Options) plan() ([]*scenarios.Scenario, Result) {
	result := Result{Version: Version, Targets: o.Targets, Reference: scenarios.Local, Runs: o.Runs, Seeds: o.Seeds, Scenarios: []Comparison{}, LeftOut: []LeftOut{}}
	if slices.Contains(o.Targets, scenarios.Kafka) {
		result.Reference = scenarios.Kafka
	}
	var planned []*scenarios.Scenario
	for _, s := range slices.SortedStableFunc(slices.Values(o.Scenarios), func(a, b *scenarios.Scenario) int { return cmp.Compare(a.Duration, b.Duration) }) {
		s, change := forProcesses(s)
		comparison := Comparison{Scenario: s.Name, Change: change, Agreement: Incomplete}
		var refusal error
		for _, target := range o.Targets {
			refusal = cmp.Or(refusal, scenarios.CanInject(s, o.on(target)))
			comparison.Targets = append(comparison.Targets, Summary{Target: target, Verdicts: []checkers.Verdict{}, Kinds: []checkers.Kind{}, Runs: []Run{}})
		}
		if refusal != nil {
			result.LeftOut = append(result.LeftOut, LeftOut{s.Name, refusal.Error()})
			continue
		}
		planned, result.Scenarios = append(planned, s), append(result.Scenarios, comparison)
	}
	return planned, result
}

// forProcesses changes what no process can do. It kills where s would cut the power, unless s expects an anomaly, which
// may need the loss of unsynced writes. And it lets nodes take their own time to start.
func forProcesses(s *scenarios.Scenario) (_ *scenarios.Scenario, change string) {
	var changes []string
	changed := *s
	changed.Faults = slices.Clone(s.Faults)
	for i, f := range s.Faults {
		if f.Verb == fault.PowerLoss && len(s.Expect) == 0 {
			changed.Faults[i].Verb, changes = fault.Kill, []string{"kill in place of power-loss"}
		}
	}
	if s.Cluster.StartTime != nil {
		changed.Cluster.StartTime, changes = nil, append(changes, "no start-time")
	}
	return &changed, strings.Join(changes, " and ")
}
