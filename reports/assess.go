package reports

import (
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/internal/figure"
	"github.com/brokerlab/brokerlab/internal/scratch"
	"github.com/brokerlab/brokerlab/reports/internal/assesspage"
	"github.com/brokerlab/brokerlab/scenarios"
	"github.com/brokerlab/brokerlab/scenarios/assess"
)

// WriteAssessment makes dir if need be, and writes in it assess.json, report.html and the scenarios that they name.
func WriteAssessment(dir string, r assess.Result) error {
	files := []scratch.File{scratch.JSON("assess.json", r), {Name: PageFile, Write: func(w io.Writer) error { return assesspage.Write(w, r) }}}
	for _, name := range slices.Sorted(maps.Keys(r.Files)) {
		files = append(files, scenarios.File(name, r.Files[name]))
	}
	return scratch.Replace(dir, files...)
}

// AssessmentText is an assessment for a terminal, given the folder of its files.
func AssessmentText(dir string, r assess.Result) string {
	var w strings.Builder
	fmt.Fprintf(&w, "%s\n%s  %s, %s on %s\n", r.Headline, strings.ToUpper(string(r.Verdict)), r.Scenario,
		figure.Counted(len(r.Outages), "outage"), figure.Counted(r.Seeds, "seed"))
	for _, reason := range r.Reasons {
		fmt.Fprintf(&w, "  %s\n", reason)
	}
	for _, warning := range r.Warnings() {
		fmt.Fprintf(&w, "Warning: %s\n", warning)
	}
	groups := assesspage.Groups(r)
	for _, g := range groups {
		rows := [][]string{{g.Title, "lost", "failed sends", "write outage", "read outage", "safe", "slow", "losing"}}
		for _, o := range g.Outages {
			rows = append(rows, []string{
				"  " + o.Name, figure.Count(o.Outcome.Lost), figure.Count(o.Outcome.FailedSends),
				figure.Seconds(o.Outcome.WriteOutageSeconds), figure.Seconds(o.Outcome.ReadOutageSeconds),
				fmt.Sprint(len(o.With(assess.Safe))), fmt.Sprint(len(o.With(assess.Slow))), places(o.With(assess.Losing)),
			})
		}
		w.WriteString("\n" + columns(rows))
	}
	cells := groups[0].Losses
	if slowest := groups[0].Slowest(); slowest != nil {
		cells = append(cells, *slowest)
	}
	for _, c := range cells {
		cure := "No change of settings is known to help."
		if c.Cure != nil {
			cure = c.Cure.String()
		}
		fmt.Fprintf(&w, "\n== %s is %s in: %s\n%s\n%s\nReplay: %s\n", c.Name, c.Status, strings.Join(append([]string{c.Outage}, c.Also...), "; "),
			c.Cause, cure, filepath.Join(dir, c.File))
	}
	return w.String()
}

func places(cells []assess.Cell) string {
	const maxNamed = 3
	if len(cells) == 0 || len(cells) > maxNamed {
		return fmt.Sprint(len(cells))
	}
	var names []string
	for _, c := range cells {
		names = append(names, c.Place())
	}
	return strings.Join(names, ", ")
}
