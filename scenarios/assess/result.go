package assess

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/internal/figure"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/scenarios"
)

// Version is the version of the format of assess.json.
const Version = 1

// Result is assess.json.
type Result struct {
	Version  int    `json:"version"`
	Scenario string `json:"scenario"`
	Seeds    int    `json:"seeds"`
	// Verdict is Fail if a single failure loses records or misses an objective, or if any run shows what Kafka does not
	// permit. It is Unknown if some run could not be judged, or some topic was never written.
	Verdict  checkers.Verdict `json:"verdict"`
	Headline string           `json:"headline"`
	// Reasons says why the verdict is not Pass, apart from the losses.
	Reasons []string `json:"reasons,omitempty"`
	Outages []Outage `json:"outages"`
	settings.Notice
	// Files holds, by its name, each scenario that the result names.
	Files map[string]scenarios.Scenario `json:"-"`
}

// Outage is one of the standard outages, over all its runs.
type Outage struct {
	Name string `json:"name"`
	// Description says what was done.
	Description string `json:"description"`
	// BeyondOneFailure marks the second group, which decides no verdict.
	BeyondOneFailure bool `json:"beyond_one_failure"`
	// Outcome holds the worst of each figure over the runs, and Objectives the worst that was measured against each.
	Outcome    checkers.Outcome     `json:"outcome"`
	Objectives []checkers.Objective `json:"objectives"`
	Topics     []Cell               `json:"topics"`
}

// Status is how a topic fares.
type Status string

// The statuses. Slow means that nothing was lost, but an objective was missed. Where no objective says otherwise, so
// does a failed send, or an outage of a second.
const (
	Safe   Status = "safe"
	Slow   Status = "slow"
	Losing Status = "losing"
	// Unwritten means that no producer wrote the topic, so that nothing is known.
	Unwritten Status = "unwritten"
)

// Cell is one topic in one outage.
type Cell struct {
	Name    string           `json:"name"`
	Status  Status           `json:"status"`
	Outcome checkers.Outcome `json:"outcome"`
	// The rest is about its worst run, and is empty unless it is slow or losing. Partitions are those that lost records,
	// or else those that stalled.
	Partitions []int32 `json:"partitions,omitempty"`
	Cause      string  `json:"cause,omitempty"`
	// Cure is the first that worked, or else the last that was tried. It is nil if none is known.
	Cure *scenarios.TriedCure `json:"cure,omitempty"`
	// File replays that run, and CuredFile the same with the cure.
	File      string `json:"file,omitempty"`
	CuredFile string `json:"cured_file,omitempty"`
}

// Place names the topic, or its few partitions that suffered.
func (c Cell) Place() string {
	const maxNamed = 3
	if len(c.Partitions) > maxNamed {
		return fmt.Sprintf("%s (%d partitions)", c.Name, len(c.Partitions))
	}
	var names []string
	for _, partition := range c.Partitions {
		if partition >= 0 {
			names = append(names, fmt.Sprint(c.Name, "/", partition))
		}
	}
	if len(names) == 0 {
		return c.Name
	}
	return strings.Join(names, ", ")
}

// With lists the outage's cells of a status.
func (o Outage) With(status Status) []Cell {
	return slices.DeleteFunc(slices.Clone(o.Topics), func(c Cell) bool { return c.Status != status })
}

// conclude gives the verdict and the headline.
func (r *Result) conclude() {
	var losing []string
	var worst checkers.Outcome
	for _, o := range r.Outages {
		if o.BeyondOneFailure {
			continue
		}
		worst = worst.Worst(o.Outcome)
		for _, c := range o.With(Losing) {
			losing, r.Verdict = append(losing, c.Name), checkers.Fail
		}
		for _, objective := range o.Objectives {
			if !objective.Met {
				r.Verdict, r.Reasons = checkers.Fail, append(r.Reasons, fmt.Sprintf("%s: %s", o.Name, objective))
			}
		}
	}
	for _, c := range r.Outages[0].With(Unwritten) {
		r.Verdict, r.Reasons = r.Verdict.Worst(checkers.Unknown), append(r.Reasons, fmt.Sprintf("No record of %s was acknowledged, so nothing is known of it.", c.Name))
	}
	const maxNamed = 5
	switch losing = checkers.Distinct(losing); {
	case len(losing) == 0:
		r.Headline = "No single failure lost a record"
	case len(losing) <= maxNamed:
		r.Headline = "A single failure LOSES acknowledged records of " + strings.Join(losing, ", ")
	default:
		r.Headline = fmt.Sprintf("A single failure LOSES acknowledged records of %d topics", len(losing))
	}
	if worst.WriteOutageSeconds >= checkers.NotableOutage.Seconds() {
		r.Headline += "; writes down for up to " + figure.Seconds(worst.WriteOutageSeconds)
	}
}
