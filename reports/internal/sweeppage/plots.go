package sweeppage

import (
	"fmt"
	"html/template"
	"image/color"
	"math"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/internal/figure"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/brokerlab/brokerlab/reports/internal/look"
	"github.com/brokerlab/brokerlab/scenarios"
)

const (
	plotWidth, rowHeight, axisHeight = 520, 22, 30
	maxLabelRunes                    = 40
)

// The colours are those of style.css.
var (
	rose  = color.RGBA{0xfc, 0xa5, 0xa5, 0xff}
	lilac = color.RGBA{0xd2, 0xbf, 0xf5, 0xff}
	amber = color.RGBA{0xf7, 0xb9, 0x55, 0xff}
)

type chart struct {
	Title, Key string
	SVG        template.HTML
}

func newCharts(rows []scenarios.SweepRow) ([]chart, error) {
	rows = slices.Clone(rows)
	slices.Reverse(rows) // A plot counts its rows from the bottom.
	var charts []chart
	for _, c := range []struct {
		title   string
		fill    color.Color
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
		svg, err := barPlot(rows, c.fill, c.measure)
		if err != nil {
			return nil, err
		}
		charts = append(charts, chart{c.title, "a bar is the mean, a dot is a seed", svg})
	}
	svg, err := latencyPlot(rows)
	return append(charts, chart{"Send to acknowledgement", "● p50, ▲ p99", svg}), err
}

func barPlot(rows []scenarios.SweepRow, fill color.Color, measure func(scenarios.SweepFigures) float64) (template.HTML, error) {
	var means plotter.Values
	var seeds plotter.XYs
	for y, row := range rows {
		means = append(means, measure(row.Mean))
		for _, run := range row.Runs {
			seeds = append(seeds, plotter.XY{X: measure(run.SweepFigures), Y: float64(y)})
		}
	}
	bars, err := plotter.NewBarChart(means, rowHeight*0.7)
	if err != nil {
		return "", err
	}
	bars.Horizontal, bars.Color, bars.LineStyle.Color = true, fill, fill
	p := newPlot()
	p.Add(bars, dots(seeds, look.Ink, 1.5, draw.CircleGlyph{}))
	return render(p, rows, look.CountTicks(p.X.Max))
}

func latencyPlot(rows []scenarios.SweepRow) (template.HTML, error) {
	var medians, tails plotter.XYs
	low, high := 0.0, 1.0 // powers of ten, in milliseconds
	for y, row := range rows {
		if l := row.Latency; l != nil {
			medians, tails = append(medians, plotter.XY{X: l.P50, Y: float64(y)}), append(tails, plotter.XY{X: l.P99, Y: float64(y)})
			low, high = min(low, math.Floor(math.Log10(l.P50))), max(high, math.Ceil(math.Log10(l.P99)))
		}
	}
	var ticks plot.ConstantTicks
	for decade := int(low); decade <= int(high); decade++ {
		ticks = append(ticks, plot.Tick{Value: math.Pow10(decade), Label: figure.Seconds(math.Pow10(decade - 3))})
	}
	p := newPlot()
	p.X.Scale = plot.LogScale{}
	p.Add(dots(medians, look.Blue, 3.5, draw.CircleGlyph{}), dots(tails, look.Purple, 4.5, draw.PyramidGlyph{}))
	return render(p, rows, ticks)
}

func dots(points plotter.XYs, c color.Color, radius vg.Length, shape draw.GlyphDrawer) *plotter.Scatter {
	return &plotter.Scatter{XYs: points, GlyphStyle: draw.GlyphStyle{Color: c, Radius: radius, Shape: shape}}
}

func newPlot() *plot.Plot {
	p := look.NewPlot(look.Ink)
	p.Add(&plotter.Grid{Vertical: draw.LineStyle{Color: look.Faint, Width: 1}})
	return p
}

// render spans the ticks, and labels each row with its values.
func render(p *plot.Plot, rows []scenarios.SweepRow, ticks plot.ConstantTicks) (template.HTML, error) {
	var labels plot.ConstantTicks
	for y, row := range rows {
		labels = append(labels, plot.Tick{Value: float64(y), Label: fmt.Sprintf("%.*s", maxLabelRunes, strings.Join(values(row.Settings), " · "))})
	}
	p.X.Tick.Marker, p.X.Min, p.X.Max = ticks, ticks[0].Value, ticks[len(ticks)-1].Value
	p.Y.Tick.Marker, p.Y.Min, p.Y.Max, p.Y.Padding = labels, -0.5, float64(len(rows))-0.5, 14
	svg := vgsvg.New(plotWidth, vg.Length(len(rows)*rowHeight+axisHeight))
	p.Draw(draw.Crop(draw.New(svg), 0, -10, 0, 0))
	return look.Element(svg)
}
