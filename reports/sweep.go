package reports

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/brokerlab/brokerlab/reports/internal/sweeppage"
	"github.com/brokerlab/brokerlab/scenarios"
)

// WriteSweep makes dir if need be, and writes sweep.json and report.html in it. The report needs no network.
func WriteSweep(dir string, r scenarios.SweepResult) error {
	return writeResultAndPage(dir, "sweep.json", r, sweeppage.Write)
}

// SweepText is a sweep's table for a terminal, and then the runs that did not pass.
func SweepText(r scenarios.SweepResult) string {
	table := sweeppage.NewTable(r)
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %s\n\n", r.Scenario, table.Caption)
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, strings.Join(table.Head, "\t"))
	for _, row := range table.Rows {
		fmt.Fprintln(columns, strings.Join(row.Cells, "\t"))
	}
	_ = columns.Flush() // A strings.Builder takes every write.
	for _, warning := range r.Warnings() {
		fmt.Fprintf(&text, "\nWarning: %s\n", warning)
	}
	for _, trouble := range table.Troubles {
		fmt.Fprintf(&text, "\n%s\n", trouble)
	}
	return text.String()
}
