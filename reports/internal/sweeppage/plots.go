package sweeppage

import (
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/internal/figure"

	"github.com/brokerlab/brokerlab/reports/internal/look"
	"github.com/brokerlab/brokerlab/scenarios"
)

// The colours are those of style.css.
const (
	rose  look.Color = "#fca5a5"
	lilac look.Color = "#d2bff5"
	amber look.Color = "#f7b955"
)

type chart struct {
	Key  string
	Plot look.Plot
}

func newCharts(rows []scenarios.SweepRow) []chart {
	var charts []chart
	for _, c := range []struct {
		title   string
		fill    look.Color
		measure func(scenarios.SweepFigures) float64
	}{
		{"Acknowledged records lost", rose, func(f scenarios.SweepFigures) float64 { return f.Lost }},
		{"Write outage, in seconds", amber, func(f scenarios.SweepFigures) float64 { return f.UnavailableSeconds }},
		{"Records repeated in the log", lilac, func(f scenarios.SweepFigures) float64 { return f.Repeated }},
		{"Read pause, in seconds", amber, func(f scenarios.SweepFigures) float64 { return f.ReadOutageSeconds }},
		{"Peak lag, in records", amber, func(f scenarios.SweepFigures) float64 { return f.PeakLag }},
		{"Records delivered twice", lilac, func(f scenarios.SweepFigures) float64 { return f.Redelivered }},
	} {
		if !slices.ContainsFunc(rows, func(row scenarios.SweepRow) bool { return c.measure(row.Mean) >= 0.05 }) {
			continue // The table says as much as an empty plot.
		}
		charts = append(charts, chart{"a bar is the mean, a dot is a seed", barPlot(c.title, rows, c.fill, c.measure)})
	}
	return append(charts, chart{"● p50, ○ p99", latencyPlot(rows)})
}

func barPlot(name string, rows []scenarios.SweepRow, fill look.Color, measure func(scenarios.SweepFigures) float64) look.Plot {
	var highest float64
	for _, row := range rows {
		for _, run := range row.Runs {
			highest = max(highest, measure(run.SweepFigures))
		}
	}
	p := look.Plot{Name: name, X: look.CountAxis(highest)}
	for _, row := range rows {
		lane := look.Lane{Bars: []look.Bar{{Width: p.X.At(measure(row.Mean)), Color: fill}}}
		for _, run := range row.Runs {
			if dot := (look.Dot{X: p.X.At(measure(run.SweepFigures)), Color: look.Ink, Radius: 1.5}); !slices.Contains(lane.Dots, dot) {
				lane.Dots = append(lane.Dots, dot)
			}
		}
		p.Groups = append(p.Groups, titled(row, lane))
	}
	return p
}

func latencyPlot(rows []scenarios.SweepRow) look.Plot {
	const microsecond = 0.001
	least, greatest := 1.0, 10.0 // in milliseconds
	for _, row := range rows {
		if l := row.Latency; l != nil {
			least, greatest = min(least, max(l.P50, microsecond)), max(greatest, l.P99)
		}
	}
	p := look.Plot{Name: "Send to acknowledgement", X: look.DecadeAxis(least, greatest, func(ms float64) string { return figure.Seconds(ms / 1000) })}
	for _, row := range rows {
		var lane look.Lane
		if l := row.Latency; l != nil {
			lane.Dots = []look.Dot{{X: p.X.At(l.P50), Color: look.Blue, Radius: 3}, {X: p.X.At(l.P99), Color: look.Purple, Radius: 5, Hollow: true}}
		}
		p.Groups = append(p.Groups, titled(row, lane))
	}
	return p
}

func titled(row scenarios.SweepRow, lane look.Lane) look.Group {
	return look.Group{Title: strings.Join(values(row.Settings), " · "), Lanes: []look.Lane{lane}}
}
