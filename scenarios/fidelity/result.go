package fidelity

import (
	"math"
	"slices"

	"github.com/brokerlab/brokerlab/checkers"
)

// Version is the version of the format of fidelity.json.
const Version = 1

// Result is fidelity.json.
type Result struct {
	Version int      `json:"version"`
	Targets []string `json:"targets"`
	// Reference is the target that the simulator is measured against: Kafka, if it took part.
	Reference string `json:"reference"`
	// Runs is how many runs each scenario was to get on each target.
	Runs      int          `json:"runs"`
	Scenarios []Comparison `json:"scenarios"`
	LeftOut   []LeftOut    `json:"left_out"`
}

// LeftOut is a scenario that some target cannot inject.
type LeftOut struct {
	Scenario string `json:"scenario"`
	Reason   string `json:"reason"`
}

// Agreement says how alike a scenario's runs came out on the targets.
type Agreement string

// The degrees of agreement. Incomplete means that some target has no judged run.
const (
	Same           Agreement = "same"
	KindsDiffer    Agreement = "kinds differ"
	VerdictsDiffer Agreement = "verdicts differ"
	Incomplete     Agreement = "incomplete"
)

// Comparison is one scenario on every target.
type Comparison struct {
	Scenario string `json:"scenario"`
	// Change says how the scenario was altered, on every target alike, so that all could run it.
	Change    string    `json:"change,omitempty"`
	Agreement Agreement `json:"agreement"`
	// UnavailableClose says whether the simulator's median time unavailable is within 25%, or one second, of the
	// reference's. It is nil unless both have runs, with their victims in the same roles.
	UnavailableClose *bool `json:"unavailable_close"`
	// Targets is in the order of the Result's.
	Targets []Summary `json:"targets"`
}

// Summary is a scenario's runs on one target. It sums up those that were judged.
type Summary struct {
	Target string `json:"target"`
	// Verdicts and Kinds hold whatever appeared in any run, notes included.
	Verdicts []checkers.Verdict `json:"verdicts"`
	Kinds    []checkers.Kind    `json:"kinds"`
	Median   Figures            `json:"median"`
	Runs     []Run              `json:"runs"`
}

// Figures is the measures of a run, or their medians.
type Figures struct {
	// Lost, Repeated and Redelivered count the anomalies lost-write, duplicate and redelivery.
	Lost        float64 `json:"lost"`
	Repeated    float64 `json:"repeated"`
	Redelivered float64 `json:"redelivered"`
	// UnavailableSeconds is the longest gap between acknowledgements on any partition.
	UnavailableSeconds float64 `json:"unavailable_seconds"`
}

// Run is one run on one target.
type Run struct {
	// Number counts from 1. The simulator's run is paired with the reference's of the same number.
	Number int    `json:"number"`
	Seed   uint64 `json:"seed"`
	// Folder holds the run's files. It is relative to Options.Dir, and written with slashes.
	Folder string `json:"folder"`
	// Error says why the run has no verdict.
	Error   string           `json:"error,omitempty"`
	Verdict checkers.Verdict `json:"verdict,omitempty"`
	Reasons []string         `json:"reasons,omitempty"`
	Kinds   []checkers.Kind  `json:"kinds"`
	// Roles has an entry for each fault that struck a server, such as "kill leader+controller".
	Roles []string `json:"roles"`
	Figures
}

func (r *Run) judged(result checkers.Result) {
	r.Verdict, r.Reasons, r.UnavailableSeconds = result.Verdict, result.Reasons, result.UnavailableSeconds
	for _, anomaly := range result.Anomalies {
		r.Kinds = append(r.Kinds, anomaly.Kind)
	}
	r.Kinds = distinct(r.Kinds)
	r.Lost, r.Repeated, r.Redelivered = float64(result.Count(checkers.LostWrite)), float64(result.Count(checkers.Duplicate)), float64(result.Count(checkers.Redelivery))
}

func (s Summary) judgedRuns() []Run {
	return slices.DeleteFunc(slices.Clone(s.Runs), func(run Run) bool { return run.Error != "" })
}

func (s *Summary) add(run Run) {
	s.Runs = append(s.Runs, run)
	slices.SortFunc(s.Runs, func(a, b Run) int { return a.Number - b.Number })
	if run.Error != "" {
		return
	}
	s.Verdicts, s.Kinds = distinct(append(s.Verdicts, run.Verdict)), distinct(append(s.Kinds, run.Kinds...))
	runs := s.judgedRuns()
	s.Median = Figures{
		Lost:               median(runs, func(r Run) float64 { return r.Lost }),
		Repeated:           median(runs, func(r Run) float64 { return r.Repeated }),
		Redelivered:        median(runs, func(r Run) float64 { return r.Redelivered }),
		UnavailableSeconds: median(runs, func(r Run) float64 { return r.UnavailableSeconds }),
	}
}

// on is the summary for a target, or nil if it takes no part.
func (c *Comparison) on(target string) *Summary {
	if i := slices.IndexFunc(c.Targets, func(s Summary) bool { return s.Target == target }); i >= 0 {
		return &c.Targets[i]
	}
	return nil
}

func agreement(targets []Summary) Agreement {
	first := targets[0]
	switch {
	case slices.ContainsFunc(targets, func(s Summary) bool { return len(s.Verdicts) == 0 }):
		return Incomplete
	case slices.ContainsFunc(targets, func(s Summary) bool { return !slices.Equal(s.Verdicts, first.Verdicts) }):
		return VerdictsDiffer
	case slices.ContainsFunc(targets, func(s Summary) bool { return !slices.Equal(s.Kinds, first.Kinds) }):
		return KindsDiffer
	default:
		return Same
	}
}

func unavailableClose(simulated, reference Summary) *bool {
	runs := simulated.judgedRuns()
	if len(runs) == 0 || !slices.EqualFunc(runs, reference.judgedRuns(), func(a, b Run) bool { return slices.Equal(a.Roles, b.Roles) }) {
		return nil
	}
	wanted := reference.Median.UnavailableSeconds
	return new(math.Abs(simulated.Median.UnavailableSeconds-wanted) <= max(wanted/4, 1))
}

func distinct[Name ~string](names []Name) []Name {
	slices.Sort(names)
	return slices.Compact(names)
}

func median(runs []Run, of func(Run) float64) float64 {
	var values []float64
	for _, run := range runs {
		values = append(values, of(run))
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
