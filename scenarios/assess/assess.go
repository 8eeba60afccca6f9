// Package assess puts a scenario's cluster and workload through the standard outages, says how each topic fares in
// each, and tries a cure for each that fares badly. docs/reference/assess.md describes the outages.
package assess

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/scenarios"
	"github.com/brokerlab/brokerlab/scenarios/internal/parallel"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

// The seeds of each outage: by default, and at most.
const (
	DefaultSeeds = 3
	MaxSeeds     = 100
)

// Options says how to assess.
type Options struct {
	// Seeds, DefaultSeeds if 0, count up from the scenario's.
	Seeds int
	// Progress, if not nil, is called after each run, one call at a time. The total grows as cures are tried.
	Progress func(done, total int)
}

// run is a scenario, and once it has been played, its result.
type run struct {
	outage   *outage
	variant  int
	scenario scenarios.Scenario
	result   checkers.Result
}

type assessment struct {
	Options
	layout
	done, total int
}

// Check refuses what Assess would, before any run.
func Check(s *scenarios.Scenario, options Options) error {
	if options.Seeds < 0 || options.Seeds > MaxSeeds {
		return fmt.Errorf("an assessment needs from 1 to %d seeds, not %d", MaxSeeds, options.Seeds)
	}
	if err := scenarios.Validate(s); err != nil {
		return err
	}
	if len(s.Producers) == 0 {
		return fmt.Errorf("%s has no producers, so no outage could harm a record; add some", s.Name)
	}
	longest := newLayout(*s)
	longest.base.Duration = longest.longest()
	if err := scenarios.Validate(&longest.base); err != nil {
		return fmt.Errorf("the longest outage runs for %v: %w", longest.base.Duration, err)
	}
	return nil
}

// Assess runs in the simulator, on every core. The result does not depend on how many there are.
func Assess(ctx context.Context, s *scenarios.Scenario, options Options) (Result, error) {
	if err := Check(s, options); err != nil {
		return Result{}, err
	}
	a := &assessment{Options: options, layout: newLayout(*s)}
	a.Seeds = cmp.Or(a.Seeds, DefaultSeeds)
	if err := a.pinPlacement(ctx); err != nil {
		return Result{}, err
	}
	outages := a.outages()
	var runs []*run
	for _, o := range outages {
		for variant, faults := range o.variants {
			for nth := range a.Seeds {
				r := &run{outage: o, variant: variant, scenario: a.base}
				r.scenario.Seed, r.scenario.Duration, r.scenario.Faults = s.Seed+uint64(nth), o.duration, faults
				runs, o.runs = append(runs, r), append(o.runs, r)
			}
		}
	}
	if err := a.play(ctx, runs); err != nil {
		return Result{}, err
	}
	result := Result{
		Version: Version, Scenario: a.base.Name, Seeds: a.Seeds, Verdict: checkers.Pass, Notice: spec.Notice(a.base), Files: map[string]scenarios.Scenario{},
	}
	var ills []*ill
	for _, o := range outages {
		judged, found := a.judge(o)
		result.Outages, ills = append(result.Outages, judged), append(ills, found...)
		result.noteTroubles(o)
	}
	if err := a.cure(ctx, ills); err != nil {
		return Result{}, err
	}
	for _, i := range ills {
		if i.cell.File = result.keep(i.run, ""); i.cured != nil {
			i.cell.CuredFile = result.keep(i.cured, i.curedSuffix)
		}
	}
	result.conclude()
	return result, nil
}

// play fills in the results. A rolling restart that outlasts its run gets one that is longer.
func (a *assessment) play(ctx context.Context, runs []*run) error {
	const maxDoublings = 2
	a.total += len(runs)
	return parallel.Each(ctx, len(runs), func(ctx context.Context, job int) error {
		r := runs[job]
		for doublings := 0; ; doublings++ {
			tolerant := scenarios.Tolerant(r.scenario)
			played, err := scenarios.Run(ctx, &tolerant, scenarios.Options{})
			if err != nil {
				return fmt.Errorf("%s, seed %d: %w", r.outage.name, r.scenario.Seed, err)
			}
			r.result = played.Result
			for i := range r.result.Anomalies {
				r.result.Anomalies[i].WriteView = nil // It holds on to the history.
			}
			longer := r.scenario
			longer.Duration *= 2
			if !r.outage.mayOverrun || !hasUnfired(played.History) || doublings == maxDoublings || scenarios.Validate(&longer) != nil {
				return nil
			}
			r.scenario = longer
		}
	}, func() {
		if a.done++; a.Progress != nil {
			a.Progress(a.done, a.total)
		}
	})
}

func hasUnfired(h *history.History) bool {
	return slices.ContainsFunc(h.Lines, func(e history.Line) bool { return e.Fault != nil && e.Fault.Phase == history.NeverFired })
}

// noteTroubles tells of the first run of an outage that shows a bug, or else of the first that could not be judged.
func (r *Result) noteTroubles(o *outage) {
	for _, verdict := range []checkers.Verdict{checkers.Fail, checkers.Unknown} {
		for _, one := range o.runs {
			reasons := one.result.Reasons
			if bug := slices.IndexFunc(one.result.Anomalies, func(a checkers.Anomaly) bool { return a.PermittedBy == "" }); verdict == checkers.Fail {
				if bug < 0 {
					continue
				}
				reasons = []string{one.result.Anomalies[bug].Explanation}
			}
			if reasons = slices.DeleteFunc(slices.Clone(reasons), func(reason string) bool {
				return slices.ContainsFunc(one.result.Missed(), func(o checkers.Objective) bool { return o.String() == reason })
			}); len(reasons) > 0 {
				r.Verdict, r.Reasons = r.Verdict.Worst(verdict), append(r.Reasons, fmt.Sprintf("%s, in %s: %s", o.name, r.keep(one, ""), reasons[0]))
				return
			}
		}
	}
}

// keep gives a run's scenario a file.
func (r *Result) keep(one *run, suffix string) (name string) {
	name = one.outage.slug
	if len(one.outage.variants) > 1 {
		name += fmt.Sprint("-", one.variant+1)
	}
	name += fmt.Sprint("-seed-", one.scenario.Seed, suffix, ".yaml")
	s := one.scenario
	s.Description = one.outage.description
	r.Files[name] = s
	return name
}
