// Package fidelitypage renders a comparison of targets as a table, and as a page of HTML with no scripts and nothing
// to fetch.
package fidelitypage

import (
	_ "embed"
	"html/template"
	"io"

	"github.com/brokerlab/brokerlab/reports/internal/runpage"
	"github.com/brokerlab/brokerlab/scenarios/fidelity"
)

//go:embed page.tmpl
var pageTemplate string

// Write renders the page.
func Write(w io.Writer, r fidelity.Result) error {
	t, err := runpage.WithStyle(template.Must(template.New("page").Parse(pageTemplate)))
	if err != nil {
		return err
	}
	return t.Execute(w, NewTable(r))
}
