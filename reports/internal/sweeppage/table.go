package sweeppage

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/internal/figure"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/scenarios"
)

// Table is a sweep in words, the same for the page and the terminal.
type Table struct {
	// Headline says what happened to the messages.
	Headline, Caption string
	Loses             bool
	// Varied is the short names of the paths, with which Head begins.
	Varied, Head []string
	Rows         []Row
	// Troubles has a sentence for each combination and verdict other than pass.
	Troubles []string
}

// Row is one combination.
type Row struct {
	Cells []string
	// Bad says that some run lost a record or failed.
	Bad bool
}

// column is one figure of each combination.
type column struct {
	title string
	cell  func(scenarios.SweepRow) string
	// needs, unless it is nil, must hold for some combination, or else the column is left out.
	needs func(scenarios.SweepRow) bool
}

func isRead(c scenarios.SweepRow) bool { return c.Mean.EndToEndP99Millis > 0 }

func latency(pick func(scenarios.Percentiles) float64) func(scenarios.SweepRow) string {
	return func(c scenarios.SweepRow) string {
		if c.Latency == nil {
			return "-"
		}
		return figure.Millis(pick(*c.Latency))
	}
}

var columns = []column{
	{"acked", func(c scenarios.SweepRow) string { return records(c.Mean.Acked) }, nil},
	{"lost", func(c scenarios.SweepRow) string { return records(c.Mean.Lost) }, nil},
	{"runs with loss", func(c scenarios.SweepRow) string { return fmt.Sprintf("%d/%d", c.RunsWithLoss, len(c.Runs)) }, nil},
	{"repeated", func(c scenarios.SweepRow) string { return records(c.Mean.Repeated) }, nil},
	{"failed sends", func(c scenarios.SweepRow) string { return records(c.Mean.FailedSends) }, func(c scenarios.SweepRow) bool { return c.Mean.FailedSends > 0 }},
	{"write outage", func(c scenarios.SweepRow) string { return fmt.Sprintf("%.1f s", c.Mean.UnavailableSeconds) }, nil},
	{"p50", latency(func(p scenarios.Percentiles) float64 { return p.P50 }), nil},
	{"p99", latency(func(p scenarios.Percentiles) float64 { return p.P99 }), nil},
	{"read pause", func(c scenarios.SweepRow) string { return fmt.Sprintf("%.1f s", c.Mean.ReadOutageSeconds) }, isRead},
	{"peak lag", func(c scenarios.SweepRow) string { return records(c.Mean.PeakLag) }, isRead},
	{"end-to-end p99", func(c scenarios.SweepRow) string { return figure.Millis(c.Mean.EndToEndP99Millis) }, isRead},
	{"redelivered", func(c scenarios.SweepRow) string { return records(c.Mean.Redelivered) }, isRead},
	{"objectives", objectives, func(c scenarios.SweepRow) bool { return len(c.Objectives) > 0 }},
}

func objectives(c scenarios.SweepRow) string {
	var missed []string
	for _, o := range c.Objectives {
		if !o.Met {
			missed = append(missed, o.Name)
		}
	}
	switch {
	case len(missed) > 0:
		return "MISSED " + strings.Join(slices.Compact(missed), ", ")
	case len(c.Objectives) == 0:
		return "-"
	}
	return "met"
}

// NewTable lays out a result, which has at least one combination.
func NewTable(r scenarios.SweepResult) Table {
	shown := slices.DeleteFunc(slices.Clone(columns), func(c column) bool { return c.needs != nil && !slices.ContainsFunc(r.Combinations, c.needs) })
	t := Table{
		Caption: fmt.Sprintf("means for one run and percentiles over all, with --seeds %d", r.Seeds),
		Varied:  shortPaths(r.Combinations[0].Settings),
	}
	t.Head, t.Headline = slices.Clone(t.Varied), "Nothing lost in any combination"
	if losing := slices.DeleteFunc(slices.Clone(r.Combinations), func(c scenarios.SweepRow) bool { return c.RunsWithLoss == 0 }); len(losing) > 0 {
		t.Headline, t.Loses = fmt.Sprintf("Acknowledged records LOST in %d of %s", len(losing), figure.Counted(len(r.Combinations), "combination")), true
	}
	for _, c := range shown {
		t.Head = append(t.Head, c.title)
	}
	for _, combination := range r.Combinations {
		cells := values(combination.Settings)
		for _, c := range shown {
			cells = append(cells, c.cell(combination))
		}
		t.Rows = append(t.Rows, Row{cells, combination.RunsWithLoss > 0 || combination.Verdict == checkers.Fail})
		t.Troubles = append(t.Troubles, troubles(combination)...)
	}
	return t
}

// records writes a mean so that only none at all reads as 0.
func records(mean float64) string {
	if mean < 10 {
		return fmt.Sprintf("%.2g", mean)
	}
	return fmt.Sprintf("%.0f", mean)
}

func values(settings scenarios.Settings) []string {
	var all []string
	for _, s := range settings {
		all = append(all, s.Value)
	}
	return all
}

// shortPaths cuts each path down to Kafka's name for the setting, unless two would then be alike.
func shortPaths(settings scenarios.Settings) []string {
	short := func(s scenarios.Setting) string {
		if _, name, isConfig := strings.Cut(s.Path, ".config."); isConfig {
			return name
		}
		return s.Path
	}
	var names []string
	for _, s := range settings {
		name := short(s)
		if slices.ContainsFunc(settings, func(other scenarios.Setting) bool { return other.Path != s.Path && short(other) == name }) {
			name = s.Path
		}
		names = append(names, name)
	}
	return names
}

func troubles(c scenarios.SweepRow) []string {
	var sentences []string
	for _, verdict := range []checkers.Verdict{checkers.Fail, checkers.Unknown} {
		runs := slices.DeleteFunc(slices.Clone(c.Runs), func(run scenarios.SweepRun) bool { return run.Verdict != verdict })
		if len(runs) > 0 {
			sentences = append(sentences, fmt.Sprintf("%s in %d of %d runs with %s. Seed %d: %s",
				strings.ToUpper(string(verdict)), len(runs), len(c.Runs), c.Settings, runs[0].Seed, strings.Join(runs[0].Reasons, " ")))
		}
	}
	return sentences
}
