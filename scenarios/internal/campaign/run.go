package campaign

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

// Run is a scenario that has been played and checked.
type Run struct {
	Result  checkers.Result
	History *history.History
	// Reached names the rare paths that the run took.
	Reached []string
	// Steps is how many the simulator took.
	Steps int
}

// MaxSteps is the limit for the runs of a scenario that takes so many steps when all is well. A run that gets stuck
// idles through several timeouts of minutes, and must stay below it.
func MaxSteps(usual int) int { return 1_000_000 + 50*usual }

// Runner plays a scenario. Many calls may go on at once.
type Runner func(context.Context, spec.Scenario) (Run, error)

// Try turns a panic into an error, so that one bad run does not cost the results of all the others.
func (play Runner) Try(ctx context.Context, s spec.Scenario) (run Run, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return play(ctx, s)
}

// Key tells findings apart.
type Key struct {
	Kind               checkers.Kind
	PermittedBy, Blame string
}

// KeyOf is the key of the finding that an anomaly makes.
func KeyOf(a checkers.Anomaly) Key { return Key{a.Kind, a.PermittedBy, a.Blame} }

// Failure is a reason for which a run fails. For a missed Objective, its Anomaly is made up to tell of that.
type Failure struct {
	Anomaly   checkers.Anomaly    `json:"anomaly"`
	Objective *checkers.Objective `json:"objective,omitempty"`
}

// Failures lists the anomalies that fail the run, and then the worst miss of each kind of objective.
func (r Run) Failures() (failures []Failure) {
	for _, a := range r.Result.Failures(r.History.Header) {
		if !slices.ContainsFunc(failures, func(f Failure) bool { return KeyOf(f.Anomaly) == KeyOf(a) }) { // A service's commonest cause comes first.
			failures = append(failures, Failure{Anomaly: a})
		}
	}
	return append(failures, Misses(r.Result)...)
}

// Misses holds the worst miss of each kind of objective.
func Misses(result checkers.Result) (misses []Failure) {
	missed := result.Missed()
	slices.SortStableFunc(missed, func(a, b checkers.Objective) int { return cmp.Compare(b.Measured, a.Measured) })
	for _, o := range missed {
		if !slices.ContainsFunc(misses, func(worse Failure) bool { return worse.Objective.Name == o.Name }) {
			misses = append(misses, Failure{tell(result, o), &o})
		}
	}
	return misses
}

func tell(result checkers.Result, o checkers.Objective) checkers.Anomaly {
	told := checkers.Anomaly{Kind: checkers.Kind("missed-" + o.Name), Count: 1, Explanation: o.String(), Chain: []checkers.Step{}}
	anomalies, outages := result.Behind(o)
	if len(anomalies) > 0 {
		told.Explanation, told.Chain, told.Cure = o.String()+" "+anomalies[0].Explanation, anomalies[0].Chain, anomalies[0].Cure
	}
	for _, outage := range outages {
		told.Explanation += fmt.Sprintf(" %s.", outage)
		for _, part := range outage.Parts {
			told.Chain = append(told.Chain, checkers.Step{Seconds: &part.FromSeconds, Text: part.String()})
		}
		told.Cure.Settings = append(told.Cure.Settings, outage.Cure().Settings...)
	}
	told.Cure.Settings = checkers.Distinct(told.Cure.Settings)
	return told
}
