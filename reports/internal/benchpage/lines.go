package benchpage

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/brokerlab/brokerlab/reports/internal/look"
	"github.com/brokerlab/brokerlab/scenarios/bench"
)

const (
	graphWidth, graphHeight = 520, 220
	// logRatio is the ratio of the greatest value to the least, from which an axis is logarithmic.
	logRatio = 20
)

// graph is a line plot, before it is drawn. Its ticks are in rising order.
type graph struct {
	title, note, axis, unit string
	ticks                   plot.ConstantTicks
	curves                  []curve
}

type curve struct {
	contender, detail string
	dashed, dotted    bool
	points            plotter.XYs
}

// seriesGraphs plot each figure of each series against the series' axis.
func seriesGraphs(s Suite) []graph {
	var names []string
	members := map[string][]bench.Case{}
	for i, c := range s.Cases {
		if c.Series != "" {
			names, members[c.Series] = appendNew(names, c.Series), append(members[c.Series], s.withPercentiles(i, []tail{p50, p99}))
		}
	}
	var graphs []graph
	for _, name := range names {
		cases := members[name]
		slices.SortStableFunc(cases, func(a, b bench.Case) int { return cmp.Compare(a.X, b.X) })
		for _, column := range columnsOf(cases...) {
			if g := seriesGraph(cases, column); len(g.ticks) > 1 {
				graphs = append(graphs, g)
			}
		}
	}
	return graphs
}

func seriesGraph(cases []bench.Case, of column) graph {
	g := graph{title: of.Name, note: cases[0].Series, axis: cases[0].Axis, unit: of.Unit}
	for _, c := range cases {
		for _, e := range c.Entries {
			f := of.find(e)
			if f == nil {
				continue
			}
			at := slices.IndexFunc(g.curves, func(c curve) bool { return c.contender == e.Contender })
			if at < 0 {
				at, g.curves = len(g.curves), append(g.curves, curve{contender: e.Contender, dotted: true})
			}
			g.curves[at].points = append(g.curves[at].points, plotter.XY{X: c.X, Y: f.Median})
			g.ticks = appendNew(g.ticks, plot.Tick{Value: c.X, Label: number(c.X)})
		}
	}
	return g
}

// percentileGraphs put a percentile p at 1/(1-p), which a logarithmic axis turns into one step for each nine.
func percentileGraphs(s Suite) []graph {
	const points = 80
	var ticks plot.ConstantTicks
	for _, t := range tails {
		ticks = append(ticks, plot.Tick{Value: 100 / (100 - t.Percentile), Label: t.Name})
	}
	first, last := ticks[0].Value, ticks[len(ticks)-1].Value
	var graphs []graph
	for i, c := range s.Cases {
		g := graph{title: "Percentiles", note: c.Name, unit: "ms", ticks: ticks}
		for _, l := range s.Latencies {
			if l.caseIndex != i {
				continue
			}
			line := curve{contender: l.Contender, detail: l.Name, dashed: len(g.curves) > 0 && g.curves[0].detail != l.Name}
			for step := range points + 1 {
				x := first * math.Pow(last/first, float64(step)/points)
				line.points = append(line.points, plotter.XY{X: x, Y: l.At(100 - 100/x)})
			}
			g.curves = append(g.curves, line)
		}
		if len(g.curves) > 0 {
			graphs = append(graphs, g)
		}
	}
	return graphs
}

func (g graph) chart(colors palette) (chart, error) {
	c := chart{Title: g.title, Note: g.note}
	p := look.NewPlot(look.Grey)
	rule := draw.LineStyle{Color: look.Faint, Width: 1}
	p.Add(&plotter.Grid{Horizontal: rule, Vertical: rule})
	for _, curve := range g.curves {
		line, dots, err := plotter.NewLinePoints(curve.points)
		if err != nil {
			return c, err
		}
		ink := colors.color(curve.contender)
		line.Color, line.Width = ink, 1.5
		if curve.dashed {
			line.Dashes = []vg.Length{4, 3}
		}
		p.Add(line)
		if curve.dotted {
			dots.GlyphStyle = draw.GlyphStyle{Color: ink, Radius: 3, Shape: draw.CircleGlyph{}}
			p.Add(dots)
		}
		c.Legend = append(c.Legend, key{strings.TrimSpace(curve.contender + " " + curve.detail), hex(ink), curve.dashed})
	}
	p.X.Label.Text, p.Y.Label.Text = g.axis, g.unit
	span(&p.X, g.ticks)
	span(&p.Y, valueTicks(p.Y.Min, p.Y.Max))
	svg := vgsvg.New(graphWidth, graphHeight)
	p.Draw(draw.Crop(draw.New(svg), 2, -10, 2, -4))
	var err error
	c.SVG, err = look.Element(svg)
	return c, err
}

func wide(least, greatest float64) bool { return least > 0 && greatest >= logRatio*least }

func span(axis *plot.Axis, ticks plot.ConstantTicks) {
	axis.Tick.Marker, axis.Min, axis.Max = ticks, ticks[0].Value, ticks[len(ticks)-1].Value
	if wide(axis.Min, axis.Max) {
		axis.Scale = plot.LogScale{}
	}
}

// valueTicks are powers of ten for a wide range, and otherwise round steps that take in zero.
func valueTicks(least, greatest float64) (ticks plot.ConstantTicks) {
	add := func(value float64) { ticks = append(ticks, plot.Tick{Value: value, Label: number(value)}) }
	if wide(least, greatest) {
		for decade := math.Floor(math.Log10(least)); decade <= math.Ceil(math.Log10(greatest)); decade++ {
			add(math.Pow10(int(decade)))
		}
		return ticks
	}
	const maxSteps = 5
	least, greatest = min(least, 0), max(greatest, 0)
	if least == greatest {
		greatest = 1
	}
	decade := math.Pow10(int(math.Floor(math.Log10((greatest - least) / maxSteps))))
	step := decade
	for _, factor := range []float64{2, 5, 10} {
		if step*maxSteps < greatest-least {
			step = factor * decade
		}
	}
	for i := math.Floor(least / step); i <= math.Ceil(greatest/step); i++ {
		add(i * step)
	}
	return ticks
}
