package benchpage

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/reports/internal/look"
	"github.com/brokerlab/brokerlab/scenarios/bench"
)

// logRatio is the ratio of the greatest value to the least, from which an axis is logarithmic.
const logRatio = 20

// graph is a line plot, before it is drawn. Its ticks are in rising order.
type graph struct {
	title, note, axis, unit string
	ticks                   []look.Tick
	curves                  []curve
}

type curve struct {
	contender, detail string
	dashed, dotted    bool
	points            []look.Point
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
			g.curves[at].points = append(g.curves[at].points, look.Point{X: c.X, Y: f.Median})
			g.ticks = appendNew(g.ticks, look.Tick{Value: c.X, Label: number(c.X)})
		}
	}
	return g
}

// percentileGraphs put a percentile p at 1/(1-p), which a logarithmic axis turns into one step for each nine.
func percentileGraphs(s Suite) []graph {
	const points = 80
	var ticks []look.Tick
	for _, t := range tails {
		ticks = append(ticks, look.Tick{Value: 100 / (100 - t.Percentile), Label: t.Name})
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
				line.points = append(line.points, look.Point{X: x, Y: l.At(100 - 100/x)})
			}
			g.curves = append(g.curves, line)
		}
		if len(g.curves) > 0 {
			graphs = append(graphs, g)
		}
	}
	return graphs
}

func (g graph) chart(colors palette) chart {
	c := chart{Note: g.note, Plot: look.Plot{Name: g.title, Caption: g.axis}}
	if g.unit != "" {
		c.Plot.Name += ", in " + g.unit
	}
	for _, curve := range g.curves {
		ink := colors.color(curve.contender)
		c.Plot.Lines = append(c.Plot.Lines, look.Line{Color: ink, Dashed: curve.dashed, Dotted: curve.dotted, Points: curve.points})
		c.Legend = append(c.Legend, key{strings.TrimSpace(curve.contender + " " + curve.detail), ink, curve.dashed})
	}
	c.Plot.X = look.Spanning(g.ticks, wide(g.ticks[0].Value, g.ticks[len(g.ticks)-1].Value))
	c.Plot.Y = valueAxis(look.Extent(c.Plot.Lines))
	return c
}

func wide(least, greatest float64) bool { return least > 0 && greatest >= logRatio*least }

// valueAxis has powers of ten for a wide range, and otherwise round steps that take in zero.
func valueAxis(least, greatest float64) look.Axis {
	if wide(least, greatest) {
		return look.DecadeAxis(least, greatest, number)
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
	var ticks []look.Tick
	for i := math.Floor(least / step); i <= math.Ceil(greatest/step); i++ {
		ticks = append(ticks, look.Tick{Value: i * step, Label: number(i * step)})
	}
	return look.Spanning(ticks, false)
}
