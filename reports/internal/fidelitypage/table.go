package fidelitypage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/scenarios"
	"github.com/brokerlab/brokerlab/scenarios/fidelity"
)

// Table is a comparison in words, the same for the page and the terminal.
type Table struct {
	Headline []string
	Head     []string
	Groups   []Group
	// Notes has a sentence for each scenario that was changed or left out, and each run that did not pass.
	Notes []string
}

// Group is one scenario, with a row for each target.
type Group struct {
	Scenario, Finding string
	// Tone is the class of style.css that colours Finding.
	Tone string
	Rows []Row
}

// Row is one scenario on one target.
type Row struct {
	Cells []string
	Runs  []fidelity.Run
}

var tones = map[fidelity.Agreement]string{
	fidelity.Same: "pass", fidelity.KindsDiffer: "warn", fidelity.VerdictsDiffer: "fail", fidelity.Incomplete: "plain",
}

// NewTable lays out a result.
func NewTable(r fidelity.Result) Table {
	t := Table{Headline: headline(r), Head: []string{"target", "verdict", "lost", "repeated", "redelivered", "unavailable", "kinds"}}
	for _, c := range r.Scenarios {
		group := Group{Scenario: c.Scenario, Finding: finding(c, r), Tone: tones[c.Agreement]}
		if c.Change != "" {
			t.Notes = append(t.Notes, fmt.Sprintf("%s ran with %s, on every target.", c.Scenario, c.Change))
		}
		for _, s := range c.Targets {
			group.Rows = append(group.Rows, Row{cells(s), s.Runs})
			for _, run := range s.Runs {
				if why := cmp.Or(run.Error, strings.Join(run.Reasons, " ")); why != "" {
					t.Notes = append(t.Notes, run.Folder+": "+why)
				}
			}
		}
		t.Groups = append(t.Groups, group)
	}
	for _, left := range r.LeftOut {
		t.Notes = append(t.Notes, fmt.Sprintf("%s was left out: %s", left.Scenario, left.Reason))
	}
	return t
}

func headline(r fidelity.Result) []string {
	var same, comparable, within int
	for _, c := range r.Scenarios {
		if c.Agreement == fidelity.Same {
			same++
		}
		if c.UnavailableClose != nil {
			comparable++
			if *c.UnavailableClose {
				within++
			}
		}
	}
	lines := []string{fmt.Sprintf("%d of %d scenarios gave the same verdict and anomaly kinds on %s.", same, len(r.Scenarios), strings.Join(r.Targets, ", "))}
	if comparable > 0 {
		lines = append(lines, fmt.Sprintf("In %d of the %d whose victims had the same roles, time unavailable on sim is within 25%% or one second of that on %s.",
			within, comparable, r.Reference))
	}
	return append(lines, fmt.Sprintf("Figures are medians, with --runs %d.", r.Runs))
}

func finding(c fidelity.Comparison, r fidelity.Result) string {
	switch {
	case c.Agreement == fidelity.Incomplete || !slices.Contains(r.Targets, scenarios.Sim):
		return string(c.Agreement)
	case c.UnavailableClose == nil:
		return string(c.Agreement) + "; roles differ"
	case *c.UnavailableClose:
		return string(c.Agreement) + "; time close"
	default:
		return string(c.Agreement) + "; time apart"
	}
}

func cells(s fidelity.Summary) []string {
	if len(s.Verdicts) == 0 {
		return []string{s.Target, "-", "-", "-", "-", "-", "-"}
	}
	return []string{
		s.Target, join(s.Verdicts), fmt.Sprintf("%.0f", s.Median.Lost), fmt.Sprintf("%.0f", s.Median.Repeated),
		fmt.Sprintf("%.0f", s.Median.Redelivered), fmt.Sprintf("%.1f s", s.Median.UnavailableSeconds), cmp.Or(join(s.Kinds), "none"),
	}
}

func join[Name ~string](names []Name) string {
	var words []string
	for _, name := range names {
		words = append(words, string(name))
	}
	return strings.Join(words, ", ")
}
