package reports

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/brokerlab/brokerlab/reports/internal/fidelitypage"
	"github.com/brokerlab/brokerlab/reports/internal/sweeppage"
	"github.com/brokerlab/brokerlab/scenarios"
	"github.com/brokerlab/brokerlab/scenarios/fidelity"
)

// WriteFidelity makes dir if need be, and writes fidelity.json and report.html in it. The report needs no network,
// and links the report.html in each run's folder.
func WriteFidelity(dir string, r fidelity.Result) error {
	return writeResultAndPage(dir, "fidelity.json", r, fidelitypage.Write)
}

// FidelityText is a comparison's table for a terminal, then its notes, and then its totals.
func FidelityText(r fidelity.Result) string {
	table := fidelitypage.NewTable(r)
	rows := [][]string{append([]string{"scenario"}, table.Head...)}
	var fits []string
	for _, group := range table.Groups {
		labels := map[int]string{0: group.Scenario, 1: "  " + group.Finding}
		for i, row := range group.Rows {
			rows = append(rows, append([]string{labels[i]}, row.Cells...))
			if row.Fit != "" {
				fits = append(fits, group.Scenario+": "+row.Fit+".")
			}
		}
	}
	text := columns(rows)
	for _, lines := range [][]string{fits, table.Notes, table.Headline} {
		if len(lines) > 0 {
			text += fmt.Sprintf("\n%s\n", strings.Join(lines, "\n"))
		}
	}
	return text
}

// WriteSweep makes dir if need be, and writes sweep.json and report.html in it. The report needs no network.
func WriteSweep(dir string, r scenarios.SweepResult) error {
	return writeResultAndPage(dir, "sweep.json", r, sweeppage.Write)
}

// SweepText is a sweep's table for a terminal, and then the runs that did not pass.
func SweepText(r scenarios.SweepResult) string {
	table := sweeppage.NewTable(r)
	rows := [][]string{table.Head}
	for _, row := range table.Rows {
		rows = append(rows, row.Cells)
	}
	text := fmt.Sprintf("%s\n%s: %s\n\n%s", table.Headline, r.Scenario, table.Caption, columns(rows))
	for _, warning := range r.Warnings() {
		text += fmt.Sprintf("\nWarning: %s\n", warning)
	}
	for _, trouble := range table.Troubles {
		text += fmt.Sprintf("\n%s\n", trouble)
	}
	return text
}

func columns(rows [][]string) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	_ = table.Flush() // A strings.Builder takes every write.
	return text.String()
}
