package campaign

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/rare"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

// maxTroubles is how many troubles a report describes. It counts them all.
const maxTroubles = 20

// Report is what a campaign found.
type Report struct {
	// Seeds is how many runs finished.
	Seeds       int     `json:"seeds"`
	WallSeconds float64 `json:"wall_seconds"`
	Interrupted bool    `json:"interrupted"`
	// Outcome holds the worst of each figure over all runs, and Objectives the worst that was measured against each.
	Outcome    checkers.Outcome     `json:"outcome"`
	Objectives []checkers.Objective `json:"objectives"`
	// Findings are in the order in which they were first found.
	Findings []Finding `json:"findings"`
	// TroubledSeeds is how many runs could not be judged, and Troubles describes the first 20.
	TroubledSeeds int       `json:"troubled_seeds"`
	Troubles      []Trouble `json:"troubles"`
	// Verbs says how often each verb fired, and Paths how many runs reached each rare path. Both hold zeros too.
	Verbs map[string]int `json:"verbs"`
	Paths map[string]int `json:"paths"`
	// Permitted says how many runs showed each kind of anomaly under each permit, and did not fail for it.
	Permitted map[string]int `json:"permitted"`
	// UnfiredSeeds is how many runs had a fault that never fired, and IdleSeeds how many had fewer than 10 records
	// acknowledged. Both tested less than they were meant to.
	UnfiredSeeds int `json:"unfired_seeds"`
	IdleSeeds    int `json:"idle_seeds"`
	// Inputs and Crashes add up those of a user's service.
	Inputs  int `json:"inputs,omitempty"`
	Crashes int `json:"crashes,omitempty"`
	// TraceHash sums up those of simulated runs, in the order of their seeds.
	TraceHash string `json:"trace_hash,omitempty"`
	// Notice is about the settings of the scenario that was explored, if one was given.
	settings.Notice
}

// Finding is the lowest seed that fails with an anomaly of one kind and one PermittedBy, or the seed that
// misses one kind of objective by the most.
type Finding struct {
	Seed uint64 `json:"seed"`
	Failure
	// FailingSeeds is how many seeds failed in this way.
	FailingSeeds int `json:"failing_seeds"`
	// AfterSeeds and AfterSeconds are what it took to find, this seed included.
	AfterSeeds   int           `json:"after_seeds"`
	AfterSeconds float64       `json:"after_seconds"`
	Scenario     spec.Scenario `json:"-"`
	// Run is set for a finding in real time.
	Run Run `json:"-"`
}

// Trouble is a run that ended in an error, or that its checks could not decide.
type Trouble struct {
	Seed     uint64        `json:"seed"`
	Reason   string        `json:"reason"`
	Scenario spec.Scenario `json:"-"`
}

// Name is fit for a file.
func (t Trouble) Name() string { return fmt.Sprint("undecided-", t.Seed) }

// Verdict is Fail with any finding, or else Unknown if a run could not be judged or the search was interrupted.
func (r Report) Verdict() checkers.Verdict {
	switch {
	case len(r.Findings) > 0:
		return checkers.Fail
	case r.TroubledSeeds > 0 || r.Interrupted:
		return checkers.Unknown
	}
	return checkers.Pass
}

func newReport() Report {
	r := Report{Objectives: []checkers.Objective{}, Findings: []Finding{}, Troubles: []Trouble{}, Verbs: map[string]int{}, Paths: map[string]int{}, Permitted: map[string]int{}}
	for _, verb := range fault.Verbs() {
		r.Verbs[verb.Name] = 0
	}
	for _, path := range rare.All() {
		r.Paths[path] = 0
	}
	return r
}

func (r *Report) add(t trial, elapsed time.Duration) {
	r.Seeds, r.WallSeconds = r.Seeds+1, elapsed.Seconds()
	if r.Outcome = r.Outcome.Worst(t.outcome); len(t.objectives) > 0 {
		r.Objectives = checkers.WorstOf(r.Objectives, t.objectives)
	}
	if t.traceHash != "" {
		r.TraceHash = fmt.Sprintf("%.8x", sha256.Sum256([]byte(r.TraceHash+t.traceHash)))
	}
	for _, verb := range t.verbs {
		r.Verbs[verb]++
	}
	for _, path := range t.reached {
		r.Paths[path]++
	}
	for _, excuse := range t.permitted {
		r.Permitted[excuse]++
	}
	if t.service != nil {
		r.Inputs, r.Crashes = r.Inputs+t.service.Inputs, r.Crashes+len(t.service.Crashes)
	}
	if t.unfired {
		r.UnfiredSeeds++
	}
	if t.idle {
		r.IdleSeeds++
	}
	for _, failure := range t.failures {
		found := Finding{Seed: t.scenario.Seed, Failure: failure, AfterSeeds: r.Seeds, AfterSeconds: r.WallSeconds, Scenario: t.scenario, Run: t.run}
		i := slices.IndexFunc(r.Findings, func(f Finding) bool { return KeyOf(f.Anomaly) == KeyOf(failure.Anomaly) })
		if i < 0 {
			i, r.Findings = len(r.Findings), append(r.Findings, found)
		} else if known := r.Findings[i]; failure.Objective != nil && failure.Objective.Measured > known.Objective.Measured {
			found.FailingSeeds = known.FailingSeeds
			r.Findings[i] = found
		}
		r.Findings[i].FailingSeeds++
	}
	if t.trouble == "" {
		return
	}
	if r.TroubledSeeds++; len(r.Troubles) < maxTroubles {
		r.Troubles = append(r.Troubles, Trouble{t.scenario.Seed, t.trouble, t.scenario})
	}
}
