package campaign

import (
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
	Kind        checkers.Kind
	PermittedBy string
}

// KeyOf is the key of the finding that an anomaly makes.
func KeyOf(a checkers.Anomaly) Key { return Key{a.Kind, a.PermittedBy} }

// Failures lists the anomalies that fail the run.
func (r Run) Failures() []checkers.Anomaly {
	return slices.DeleteFunc(slices.Clone(r.Result.Anomalies), func(a checkers.Anomaly) bool { return !a.Fails(r.History.Header) })
}
