// Package sweeppage renders a sweep as a table, and as a page of HTML with no scripts and nothing to fetch.
package sweeppage

import (
	_ "embed"
	"html/template"
	"io"

	"github.com/brokerlab/brokerlab/reports/internal/runpage"
	"github.com/brokerlab/brokerlab/scenarios"
)

//go:embed page.tmpl
var pageTemplate string

type page struct {
	Result scenarios.SweepResult
	Table  Table
	Charts []chart
}

// Write renders the page.
func Write(w io.Writer, r scenarios.SweepResult) error {
	t, err := runpage.WithStyle(template.Must(template.New("page").Parse(pageTemplate)))
	if err != nil {
		return err
	}
	charts, err := newCharts(r.Combinations)
	if err != nil {
		return err
	}
	return t.Execute(w, page{r, NewTable(r), charts})
}
