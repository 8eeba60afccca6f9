package shrink

import (
	"cmp"
	"math"

	"github.com/brokerlab/brokerlab/scenarios/internal/campaign"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

const (
	maxRuns = 400
	// One run may take stepsFactor times the steps of the run that is being shrunk, and minSteps in any case.
	stepsFactor = 3
	minSteps    = 300_000
	// allRunsFactor, times the scenario's own limit on one run, is what all runs together may take.
	allRunsFactor = 15
)

// budget bounds the work by runs and by steps of the simulator.
type budget struct {
	runs                 int
	stepsEach, stepsLeft int
}

func newBudget(s spec.Scenario, run campaign.Run) budget {
	return budget{stepsEach: max(stepsFactor*run.Steps, minSteps), stepsLeft: allRunsFactor * min(cmp.Or(s.MaxSteps, math.MaxInt), campaign.MaxSteps(run.Steps))}
}

// play reports false for a run that ended in an error, or that there was no budget for. ifKept is what the run would be
// like if it changed nothing that matters.
func (k *shrinker) play(s spec.Scenario, ifKept campaign.Run) (campaign.Run, bool) {
	if k.runs == maxRuns || k.stepsLeft <= 0 {
		return campaign.Run{}, false
	}
	tightened := s.MaxSteps == 0 || s.MaxSteps > k.stepsEach
	if tightened {
		s.MaxSteps = k.stepsEach
	}
	a := k.look(s, ifKept)
	k.runs, k.stepsLeft = k.runs+1, k.stepsLeft-a.run.Steps
	// The scenario's file would go on where this run was cut off, and might end otherwise.
	return a.run, a.ok && (!tightened || a.run.Steps < s.MaxSteps)
}
