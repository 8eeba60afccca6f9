package fidelity

import (
	"slices"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/scenarios"
)

// Version is the version of the format of fidelity.json.
const Version = 1

// Result is fidelity.json.
type Result struct {
	Version int      `json:"version"`
	Targets []string `json:"targets"`
	// Reference is the target that the simulator is measured against: Kafka, if it took part.
	Reference string `json:"reference"`
	// Runs is how many runs each scenario was to get on each real target, and Seeds how many in the simulator.
	Runs      int          `json:"runs"`
	Seeds     int          `json:"seeds"`
	Scenarios []Comparison `json:"scenarios"`
	LeftOut   []LeftOut    `json:"left_out"`
}

// LeftOut is a scenario that some target cannot inject.
type LeftOut struct {
	Scenario string `json:"scenario"`
	Reason   string `json:"reason"`
}

// Comparison is one scenario on every target.
type Comparison struct {
	Scenario string `json:"scenario"`
	// Change says how the scenario was altered, on every target alike, so that all could run it.
	Change    string    `json:"change,omitempty"`
	Agreement Agreement `json:"agreement"`
	// UnavailableClose says whether the simulator's median write outage is within 15%, or one second, of the
	// reference's. It is nil unless each of the reference's runs has seeds whose victims had the same roles.
	UnavailableClose *bool `json:"unavailable_close"`
	// Fit is nil until the simulator and the reference both have runs.
	Fit *Fit `json:"fit"`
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
	// UnavailableSeconds is the write outage.
	UnavailableSeconds float64 `json:"unavailable_seconds"`
	ReadOutageSeconds  float64 `json:"read_outage_seconds"`
}

// Run is one run on one target.
type Run struct {
	// Number counts from 1.
	Number int    `json:"number"`
	Seed   uint64 `json:"seed"`
	// Folder holds a real run's files. It is relative to Options.Dir, and written with slashes.
	Folder string `json:"folder,omitempty"`
	// Error says why the run has no verdict.
	Error   string           `json:"error,omitempty"`
	Verdict checkers.Verdict `json:"verdict,omitempty"`
	Reasons []string         `json:"reasons,omitempty"`
	Kinds   []checkers.Kind  `json:"kinds"`
	// Roles has an entry for each fault that struck a server, such as "kill leader+controller".
	Roles []string `json:"roles"`
	Figures
}

func (r Run) judged(outcome scenarios.Outcome) Run {
	result := outcome.Result
	r.Verdict, r.Reasons, r.Kinds, r.Roles = result.Verdict, result.Reasons, []checkers.Kind{}, roles(outcome.History)
	for _, anomaly := range result.Anomalies {
		r.Kinds = append(r.Kinds, anomaly.Kind)
	}
	r.Kinds = distinct(r.Kinds)
	measured := result.Outcome
	r.Figures = Figures{
		float64(measured.Lost), float64(measured.Repeated), float64(measured.Redelivered), measured.WriteOutageSeconds, measured.ReadOutageSeconds,
	}
	return r
}

func (s Summary) judgedRuns() []Run {
	return those(s.Runs, func(run Run) bool { return run.Error == "" })
}

func (s *Summary) add(runs ...Run) {
	s.Runs = append(s.Runs, runs...)
	slices.SortFunc(s.Runs, func(a, b Run) int { return a.Number - b.Number })
	if runs = s.judgedRuns(); len(runs) == 0 {
		return
	}
	for _, run := range runs {
		s.Verdicts, s.Kinds = distinct(append(s.Verdicts, run.Verdict)), distinct(append(s.Kinds, run.Kinds...))
	}
	s.Median = Figures{
		Lost:               median(runs, func(r Run) float64 { return r.Lost }),
		Repeated:           median(runs, func(r Run) float64 { return r.Repeated }),
		Redelivered:        median(runs, func(r Run) float64 { return r.Redelivered }),
		UnavailableSeconds: median(runs, writeOutage),
		ReadOutageSeconds:  median(runs, func(r Run) float64 { return r.ReadOutageSeconds }),
	}
}

func (c *Comparison) add(target, reference string, runs ...Run) {
	c.on(target).add(runs...)
	c.judge(reference)
}

// on is the summary for a target, or nil if it takes no part.
func (c *Comparison) on(target string) *Summary {
	if i := slices.IndexFunc(c.Targets, func(s Summary) bool { return s.Target == target }); i >= 0 {
		return &c.Targets[i]
	}
	return nil
}

func writeOutage(r Run) float64 { return r.UnavailableSeconds }

func those(runs []Run, holds func(Run) bool) []Run {
	return slices.DeleteFunc(slices.Clone(runs), func(r Run) bool { return !holds(r) })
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
