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
	// Runs is the real ones, and Fit stands in their place for the simulator.
	Runs []fidelity.Run
	Fit  string
}

var tones = map[fidelity.Agreement]string{
	fidelity.Same: "pass", fidelity.OutagesDiffer: "warn", fidelity.KindsDiffer: "warn", fidelity.VerdictsDiffer: "fail", fidelity.Incomplete: "plain",
}

// NewTable lays out a result.
func NewTable(r fidelity.Result) Table {
	t := Table{Headline: headline(r), Head: []string{"target", "verdict", "lost", "repeated", "redelivered", "write outage", "read outage", "kinds"}}
	for _, c := range r.Scenarios {
		group := Group{Scenario: c.Scenario, Finding: finding(c, r), Tone: tones[c.Agreement]}
		if c.Change != "" {
			t.Notes = append(t.Notes, fmt.Sprintf("%s ran with %s, on every target.", c.Scenario, c.Change))
		}
		for _, s := range c.Targets {
			if s.Target == scenarios.Sim {
				group.Rows = append(group.Rows, Row{Cells: cells(s), Fit: fit(c)})
				t.Notes = append(t.Notes, troubledSeeds(c.Scenario, s.Runs)...)
				continue
			}
			group.Rows = append(group.Rows, Row{Cells: cells(s), Runs: s.Runs})
			for _, run := range s.Runs {
				if why := trouble(run); why != "" {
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

func trouble(run fidelity.Run) string { return cmp.Or(run.Error, strings.Join(run.Reasons, " ")) }

func troubledSeeds(scenario string, seeds []fidelity.Run) []string {
	troubled := slices.DeleteFunc(slices.Clone(seeds), func(run fidelity.Run) bool { return trouble(run) == "" })
	if len(troubled) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s did not pass on %d of %d seeds. Seed %d: %s", scenario, len(troubled), len(seeds), troubled[0].Seed, trouble(troubled[0]))}
}

func fit(c fidelity.Comparison) string {
	if c.Fit == nil {
		return ""
	}
	kinds := fmt.Sprintf("%.0f%% of seeds have the same kinds", 100*c.Fit.KindsShare)
	if c.UnavailableClose == nil {
		return kinds
	}
	return fmt.Sprintf("%s. In the same roles the write outage is %.1f s (%.1f to %.1f), and %.0f%% are close",
		kinds, c.Fit.MedianSeconds, c.Fit.LeastSeconds, c.Fit.MostSeconds, 100*c.Fit.OutageShare)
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
	lines := []string{fmt.Sprintf("%d of %d scenarios agree on %s, in verdict, anomaly kinds and write outage.", same, len(r.Scenarios), strings.Join(r.Targets, ", "))}
	if comparable > 0 {
		lines = append(lines, fmt.Sprintf("In %d of the %d whose victims had the same roles, the median write outage on sim is within 15%% or one second of that on %s.",
			within, comparable, r.Reference))
	}
	return append(lines, fmt.Sprintf("Figures are medians, with --runs %d and --seeds %d.", r.Runs, r.Seeds))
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
		return []string{s.Target, "-", "-", "-", "-", "-", "-", "-"}
	}
	return []string{
		s.Target, join(s.Verdicts), fmt.Sprintf("%.0f", s.Median.Lost), fmt.Sprintf("%.0f", s.Median.Repeated),
		fmt.Sprintf("%.0f", s.Median.Redelivered), fmt.Sprintf("%.1f s", s.Median.UnavailableSeconds),
		fmt.Sprintf("%.1f s", s.Median.ReadOutageSeconds), cmp.Or(join(s.Kinds), "none"),
	}
}

func join[Name ~string](names []Name) string {
	var words []string
	for _, name := range names {
		words = append(words, string(name))
	}
	return strings.Join(words, ", ")
}
