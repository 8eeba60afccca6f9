// Package benchpage renders a benchmark's result as a page of HTML with no scripts and nothing to fetch.
//
// It knows no suite by name. Cases with the same figures share a table, cases of one series share a line plot, and a
// figure's unit says which way is better. Every figure in which brokerlab does worse than Kafka is listed apart.
package benchpage

import (
	"embed"
	"fmt"
	"html/template"
	"io"
	"slices"

	"github.com/brokerlab/brokerlab/reports/internal/look"
	"github.com/brokerlab/brokerlab/scenarios/bench"
)

//go:embed page.tmpl
var files embed.FS

// Page is a result, laid out.
type Page struct {
	Result    bench.Result
	Met       int
	Headlines []chart
	// Compared counts the figures in which brokerlab could have lost.
	Compared int
	Losses   []loss
	Suites   []Suite
}

// Suite is one section of the page.
type Suite struct {
	bench.Suite
	Tables    []table
	Latencies []Latency
	CPU       *chart
	Charts    []chart
}

// New fails on a histogram that does not decode.
func New(r bench.Result) (*Page, error) {
	p := &Page{Result: r, Headlines: headlineCharts(r)}
	for _, target := range r.Targets {
		if target.Met {
			p.Met++
		}
	}
	names := fileNames{}
	for _, measured := range r.Suites {
		s, err := newSuite(measured, names)
		if err != nil {
			return nil, fmt.Errorf("suite %q: %w", measured.Name, err)
		}
		p.Suites = append(p.Suites, s)
		p.compare(s)
	}
	return p, nil
}

func newSuite(measured bench.Suite, names fileNames) (s Suite, err error) {
	s = Suite{Suite: measured, Tables: newTables(measured.Cases)}
	if s.Latencies, err = decodeLatencies(measured, names); err != nil {
		return s, err
	}
	colors := newPalette(measured.Cases)
	s.CPU = cpuChart(measured.Cases, colors)
	for _, g := range slices.Concat(seriesGraphs(s), percentileGraphs(s)) {
		s.Charts = append(s.Charts, g.chart(colors))
	}
	return s, nil
}

// Write renders the page.
func (p *Page) Write(w io.Writer) error {
	functions := template.FuncMap{"number": number, "quantity": quantity, "tails": func() []tail { return tails }}
	return look.WritePage(w, files, functions, p)
}
