// Package fidelitypage renders a comparison of targets as a table, and as a page of HTML with no scripts and nothing
// to fetch.
//
// Each scenario has a row for each target, and one finding: whether they agree on the verdict and the kinds of anomaly,
// and whether the simulator's outage is about as long as the real one. Times compare only if the victims had the same roles.
package fidelitypage

import (
	"github.com/brokerlab/brokerlab/reports/internal/look"

	"embed"
	"io"

	"github.com/brokerlab/brokerlab/scenarios/fidelity"
)

//go:embed page.tmpl
var files embed.FS

// Write renders the page.
func Write(w io.Writer, r fidelity.Result) error {
	return look.WritePage(w, files, nil, NewTable(r))
}
