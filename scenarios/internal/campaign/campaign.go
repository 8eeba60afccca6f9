// Package campaign runs many seeds on every core. It adds up their results in the order of the seeds, so what it
// finds does not depend on how many cores there are, or on which run ends first.
package campaign

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

// seedsAheadPerCore is how far the other cores may get ahead of a slow run.
const seedsAheadPerCore = 64

// idleRecords is how many records a run must have had acknowledged, to have put much at stake.
const idleRecords = 10

// Plan is a campaign.
type Plan struct {
	// Seeds must rise.
	Seeds iter.Seq[uint64]
	// Draw must give each scenario a MaxSteps, or else one run could hold up the campaign for ever.
	Draw func(seed uint64) spec.Scenario
	Play Runner
	// Parallel, unless it is 0, says that runs take real time. So many go on at once, and each counts as it ends.
	Parallel int
	// StopAtFirst ends the campaign with the lowest seed that fails, or in real time with the first.
	StopAtFirst bool
	// Progress, if not nil, is called after each seed.
	Progress func(Report)
}

// trial is what is kept of a run until its turn comes to be counted.
type trial struct {
	scenario spec.Scenario
	failures []Failure
	// run is kept only if it failed, and could not be played again the same.
	run        Run
	outcome    checkers.Outcome
	objectives []checkers.Objective
	service    *checkers.ServiceOutcome
	trouble    string
	traceHash  string
	verbs      []string
	reached    []string
	// permitted names the anomalies that did not fail the run, each with its permit.
	permitted []string
	// unfired means that some fault never fired, and idle that almost nothing was acknowledged.
	unfired, idle bool
	// cancelled means that the run was cut short, and says nothing.
	cancelled bool
}

// Search carries out a plan. If ctx ends first, it reports the runs that had finished.
func Search(ctx context.Context, plan Plan) Report {
	began, report := time.Now(), newReport()
	running, cancel := context.WithCancel(ctx)
	defer cancel()
	stopped := false
	for pending := range plan.start(running) {
		t := <-pending
		if t.cancelled || stopped {
			continue
		}
		report.add(t, time.Since(began))
		if plan.Progress != nil {
			plan.Progress(report)
		}
		if stopped = plan.StopAtFirst && len(report.Findings) > 0; stopped {
			cancel()
		}
	}
	report.Interrupted = ctx.Err() != nil
	return report
}

// start runs the seeds, and yields in their order where each one's trial will arrive.
func (p Plan) start(ctx context.Context) <-chan chan trial {
	cores := cmp.Or(p.Parallel, runtime.GOMAXPROCS(0))
	inOrder, jobs := make(chan chan trial, cores*seedsAheadPerCore), make(chan func())
	var workers sync.WaitGroup
	for range cores {
		workers.Go(func() {
			for job := range jobs {
				job()
			}
		})
	}
	go func() {
		for seed := range p.Seeds {
			if ctx.Err() != nil {
				break
			}
			pending := make(chan trial, 1)
			if p.Parallel == 0 {
				inOrder <- pending
			}
			jobs <- func() {
				if pending <- p.try(ctx, seed); p.Parallel > 0 {
					inOrder <- pending
				}
			}
		}
		close(jobs)
		workers.Wait()
		close(inOrder)
	}()
	return inOrder
}

func (p Plan) try(ctx context.Context, seed uint64) trial {
	t := trial{scenario: p.Draw(seed)}
	run, err := p.Play.Try(ctx, t.scenario)
	switch {
	case err == nil:
		t.failures, t.reached, t.outcome, t.objectives = run.Failures(), run.Reached, run.Result.Outcome, run.Result.Objectives
		if p.Parallel > 0 && len(t.failures) > 0 {
			t.run = run
		}
		// A fault that never fired is no trouble here: one that was drawn may wait for an event that does not come.
		if run.Result.Verdict == checkers.Unknown {
			t.trouble = strings.Join(run.Result.Undecided, " ")
		}
		for _, f := range fold.Of(run.History).Faults {
			if f.Fired() {
				t.verbs = append(t.verbs, f.Verb)
			}
			t.unfired = t.unfired || !f.Fired()
		}
		t.idle = run.Result.Records.Acked < idleRecords && (run.Result.Service == nil || run.Result.Service.Inputs < idleRecords)
		t.service, t.traceHash = run.Result.Service, run.Result.TraceHash
		for _, a := range run.Result.Anomalies {
			if !a.Fails(run.History.Header) {
				t.permitted = append(t.permitted, fmt.Sprintf("%s: %s", a.Kind, a.PermittedBy))
			}
		}
	case ctx.Err() != nil:
		t.cancelled = true
	default:
		t.trouble = err.Error()
	}
	return t
}
