package sweeppage

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/reports/internal/look"
	"github.com/brokerlab/brokerlab/scenarios"
)

// Table is a sweep in words, the same for the page and the terminal.
type Table struct {
	Caption string
	// Varied is the short names of the paths, with which Head begins.
	Varied, Head []string
	Rows         []Row
	// Troubles has a sentence for each combination and verdict other than pass.
	Troubles []string
}

// Row is one combination.
type Row struct {
	Cells    []string
	Lossless bool
}

// NewTable lays out a result, which has at least one combination. Only a sweep with redeliveries has their column.
func NewTable(r scenarios.SweepResult) Table {
	redelivers := slices.ContainsFunc(r.Combinations, func(c scenarios.SweepRow) bool { return c.Mean.Redelivered > 0 })
	t := Table{
		Caption: fmt.Sprintf("means for one run and percentiles over all, with --seeds %d", r.Seeds),
		Varied:  shortPaths(r.Combinations[0].Settings),
	}
	t.Head = slices.Concat(t.Varied, []string{"acked", "lost", "runs with loss", "repeated", "unavailable", "p50", "p99"})
	if redelivers {
		t.Head = append(t.Head, "redelivered")
	}
	for _, c := range r.Combinations {
		p50, p99 := "-", "-"
		if c.Latency != nil {
			p50, p99 = look.Seconds(c.Latency.P50/1000), look.Seconds(c.Latency.P99/1000)
		}
		cells := append(values(c.Settings), records(c.Mean.Acked), records(c.Mean.Lost), fmt.Sprintf("%d/%d", c.RunsWithLoss, len(c.Runs)),
			records(c.Mean.Repeated), fmt.Sprintf("%.1f s", c.Mean.UnavailableSeconds), p50, p99)
		if redelivers {
			cells = append(cells, records(c.Mean.Redelivered))
		}
		t.Rows = append(t.Rows, Row{cells, c.RunsWithLoss == 0})
		t.Troubles = append(t.Troubles, troubles(c)...)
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
