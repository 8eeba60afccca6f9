package benchpage

import (
	"math"
	"slices"

	"github.com/brokerlab/brokerlab/reports/internal/look"
	"github.com/brokerlab/brokerlab/scenarios/bench"
)

type bar struct {
	label  string
	fill   look.Color
	figure bench.Figure
}

// barPlot starts each bar at zero and writes its median after it, so it needs no ticks. A bar with no label joins the
// group of the one before.
func barPlot(name string, bars []bar) look.Plot {
	p := look.Plot{Name: name, X: look.Axis{Max: math.SmallestNonzeroFloat64}}
	for _, b := range bars {
		p.X.Max = max(p.X.Max, b.figure.Median)
	}
	for i, b := range bars {
		if i == 0 || b.label != "" {
			p.Groups = append(p.Groups, look.Group{Title: b.label})
		}
		last := &p.Groups[len(p.Groups)-1]
		last.Lanes = append(last.Lanes, look.Lane{Bars: []look.Bar{{Width: p.X.At(b.figure.Median), Color: b.fill, Value: quantity(b.figure.Median, b.figure.Unit)}}})
	}
	return p
}

// cpuChart is nil for a suite with no figure in time per GiB. It shows the first such figure.
func cpuChart(cases []bench.Case, colors palette) *chart {
	columns := columnsOf(cases...)
	at := slices.IndexFunc(columns, func(c column) bool { return isTimePerGiB(c.Unit) })
	if at < 0 {
		return nil
	}
	result := &chart{Note: string(lower)}
	var bars []bar
	for _, c := range cases {
		label := c.Name
		for _, e := range c.Entries {
			if f := columns[at].find(e); f != nil {
				fill := colors.color(e.Contender)
				label, bars = "", append(bars, bar{label, fill, *f})
				result.Legend = appendNew(result.Legend, key{Label: e.Contender, Color: fill})
			}
		}
	}
	if len(bars) == 0 {
		return nil
	}
	result.Plot = barPlot(columns[at].Name, bars)
	return result
}

// headlinePanels has the bars of each headline, from the first case that has it.
func headlinePanels(r bench.Result) (panels [][]bar) {
	taken := map[string]bool{"": true}
	for _, s := range r.Suites {
		colors := newPalette(s.Cases)
		for _, c := range s.Cases {
			for _, column := range columnsOf(c) {
				var bars []bar
				for _, e := range c.Entries {
					if f := column.find(e); f != nil && !taken[f.Headline] {
						bars = append(bars, bar{e.Contender, colors.color(e.Contender), *f})
					}
				}
				if len(bars) > 0 {
					taken[bars[0].figure.Headline], panels = true, append(panels, bars)
				}
			}
		}
	}
	return panels
}

func headlineCharts(r bench.Result) (charts []chart) {
	for _, bars := range headlinePanels(r) {
		figure := bars[0].figure
		charts = append(charts, chart{Note: string(better(figure.Unit)), Plot: barPlot(figure.Headline, bars)})
	}
	return charts
}
