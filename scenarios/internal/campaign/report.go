package campaign

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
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
	// Terms is for the caller of Search to fill in.
	Terms Terms `json:"search"`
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
	// TraceHash sums up those of simulated runs, in a way that does not depend on their order or on how they were sharded.
	TraceHash string `json:"trace_hash,omitempty"`
	// Notice is about the settings of the scenario that was explored, if one was given.
	settings.Notice
}

// Finding is the lowest seed that fails with an anomaly of one kind and one PermittedBy, or the seed that
// misses one kind of objective by the most.
type Finding struct {
	Seed uint64 `json:"seed"`
	Failure
	// FirstSeed is the first that failed in this way, which for a missed objective may be another than Seed.
	FirstSeed uint64 `json:"first_seed"`
	// DrawnMeasured is the figure that missed an objective, before any shrinking.
	DrawnMeasured float64 `json:"drawn_measured,omitempty"`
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
	r.addFigures(t.outcome, t.objectives)
	if t.traceHash != "" {
		r.addTraceHash(fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, t.scenario.Seed, " ", t.traceHash))))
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
		found := Finding{
			Seed: t.scenario.Seed, FirstSeed: t.scenario.Seed, Failure: failure, FailingSeeds: 1,
			AfterSeeds: r.Seeds, AfterSeconds: r.WallSeconds, Scenario: t.scenario, Run: t.run,
		}
		if failure.Objective != nil {
			found.DrawnMeasured = failure.Objective.Measured
		}
		r.addFinding(found)
	}
	if t.trouble == "" {
		return
	}
	if r.TroubledSeeds++; len(r.Troubles) < maxTroubles {
		r.Troubles = append(r.Troubles, Trouble{t.scenario.Seed, t.trouble, t.scenario})
	}
}

func (r *Report) addFigures(outcome checkers.Outcome, objectives []checkers.Objective) {
	if r.Outcome = r.Outcome.Worst(outcome); len(objectives) > 0 {
		r.Objectives = checkers.WorstOf(r.Objectives, objectives)
	}
}

// addTraceHash adds 16 hexadecimal digits, modulo 2^64.
func (r *Report) addTraceHash(hash string) {
	if more, err := strconv.ParseUint(hash, 16, 64); err == nil {
		sum, _ := strconv.ParseUint(r.TraceHash, 16, 64) // It is empty at first.
		r.TraceHash = fmt.Sprintf("%016x", sum+more)
	}
}

// addFinding counts a finding with any earlier one of its Key, and reports whether it now stands for them both. Of two
// misses of an objective the worse does, or else the lower seed. Of two anomalies the earlier does.
func (r *Report) addFinding(f Finding) (stands bool) {
	i := slices.IndexFunc(r.Findings, func(known Finding) bool { return KeyOf(known.Anomaly) == KeyOf(f.Anomaly) })
	if i < 0 {
		r.Findings = append(r.Findings, f)
		return true
	}
	known := &r.Findings[i]
	first, failing := known.FirstSeed, known.FailingSeeds+f.FailingSeeds
	if stands = f.Objective != nil && cmp.Or(cmp.Compare(f.DrawnMeasured, known.DrawnMeasured), cmp.Compare(known.Seed, f.Seed)) > 0; stands {
		*known = f
	}
	known.FirstSeed, known.FailingSeeds = first, failing
	return stands
}
