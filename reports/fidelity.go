package reports

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/brokerlab/brokerlab/reports/internal/fidelitypage"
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
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintf(columns, "scenario\t%s\n", strings.Join(table.Head, "\t"))
	for _, group := range table.Groups {
		labels := map[int]string{0: group.Scenario, 1: "  " + group.Finding}
		for i, row := range group.Rows {
			fmt.Fprintf(columns, "%s\t%s\n", labels[i], strings.Join(row.Cells, "\t"))
		}
	}
	_ = columns.Flush() // A strings.Builder takes every write.
	for _, lines := range [][]string{table.Notes, table.Headline} {
		if len(lines) > 0 {
			fmt.Fprintf(&text, "\n%s\n", strings.Join(lines, "\n"))
		}
	}
	return text.String()
}
