// Package sweeppage renders a sweep as a table, and as a page of HTML with no scripts and nothing to fetch.
//
// A row is one combination of settings over many seeds. A mean can hide one bad seed, so the table also counts the runs
// that lost a record, and the plots draw each seed as a dot on its mean's bar.
package sweeppage

import (
	"embed"
	"io"

	"github.com/brokerlab/brokerlab/reports/internal/look"
	"github.com/brokerlab/brokerlab/scenarios"
)

//go:embed page.tmpl
var files embed.FS

type page struct {
	Result scenarios.SweepResult
	Table  Table
	Charts []chart
}

// Write renders the page.
func Write(w io.Writer, r scenarios.SweepResult) error {
	return look.WritePage(w, files, nil, page{r, NewTable(r), newCharts(r.Combinations)})
}
