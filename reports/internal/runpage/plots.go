package runpage

import (
	"html/template"
	"image/color"
	"math"
	"time"

	"github.com/brokerlab/brokerlab/internal/figure"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/brokerlab/brokerlab/reports/internal/look"
)

const plotHeight = 170

// series has a value for each bucket, or NaN to leave a gap.
type series[B any] struct {
	color  color.Color
	dashed bool
	value  func(B) float64
}

// throughputPlot cuts off a burst that would flatten the rest, as the one after an outage does, and then returns
// its height.
func throughputPlot(axis axis, t *traffic) (svg template.HTML, cutPeak int, err error) {
	rate := func(records int) float64 { return float64(records) / axis.bucket.Seconds() }
	p, err := newPlot(axis, t.buckets,
		series[bucket]{look.Blue, false, func(b bucket) float64 { return rate(b.acked) }},
		series[bucket]{look.Teal, true, func(b bucket) float64 { return rate(b.consumed) }},
		series[bucket]{look.Red, false, func(b bucket) float64 { return unlessZero(rate(b.unacked)) }},
	)
	if err != nil {
		return "", 0, err
	}
	if usual := rate(t.usualCount()); p.Y.Max > 4*usual {
		cutPeak, p.Y.Max = int(math.Ceil(p.Y.Max)), 2*usual
	}
	svg, err = render(p, look.CountTicks(p.Y.Max))
	return svg, cutPeak, err
}

func lagPlot(axis axis, lags []lag) (template.HTML, error) {
	p, err := newPlot(axis, lags,
		series[lag]{look.Teal, true, func(l lag) float64 { return float64(l.uncommitted) }},
		series[lag]{look.Blue, false, func(l lag) float64 { return float64(l.unprocessed) }},
	)
	if err != nil {
		return "", err
	}
	return render(p, look.CountTicks(p.Y.Max))
}

func latencyPlot(axis axis, t *traffic) (template.HTML, error) {
	p, err := newPlot(axis, t.buckets,
		series[bucket]{look.Purple, false, func(b bucket) float64 { return unlessZero(b.p99Ack.Seconds()) }},
		series[bucket]{look.Blue, false, func(b bucket) float64 { return unlessZero(b.medianAck.Seconds()) }},
	)
	if err != nil {
		return "", err
	}
	p.Y.Scale = plot.LogScale{}
	low, high := -3, 0
	if t.toAck.TotalCount() > 0 {
		low = int(math.Floor(math.Log10(p.Y.Min)))
		high = max(low+1, int(math.Ceil(math.Log10(p.Y.Max))))
	}
	var ticks plot.ConstantTicks
	for decade := low; decade <= high; decade++ {
		ticks = append(ticks, plot.Tick{Value: math.Pow10(decade), Label: figure.Seconds(math.Pow10(decade))})
	}
	return render(p, ticks)
}

func unlessZero(value float64) float64 {
	if value == 0 {
		return math.NaN()
	}
	return value
}

// newPlot has no time axis and no background: the panel around it draws those, as it does for the lanes.
func newPlot[B any](axis axis, buckets []B, all ...series[B]) (*plot.Plot, error) {
	p := plot.New()
	p.BackgroundColor = nil
	p.HideX()
	p.Y.Width, p.Y.Padding, p.Y.Tick.Length, p.Y.Tick.Width = 0, 8, 0, 0
	p.Y.Tick.Label.Color, p.Y.Tick.Label.Font.Variant, p.Y.Tick.Label.Font.Size = look.Grey, "Sans", 11
	p.Add(&plotter.Grid{Horizontal: draw.LineStyle{Color: look.Faint, Width: 1}})
	for _, s := range all {
		for _, points := range s.stretches(axis, buckets) {
			line, err := plotter.NewLine(points)
			if err != nil {
				return nil, err
			}
			line.Color, line.Width = s.color, 1.5
			if s.dashed {
				line.Dashes = []vg.Length{4, 3}
			}
			p.Add(line)
		}
	}
	p.X.Min, p.X.Max = 0, axis.end.Seconds()
	return p, nil
}

// stretches draws each bucket as a level step, so that one that stands alone between gaps still shows.
func (s series[B]) stretches(axis axis, buckets []B) []plotter.XYs {
	var stretches []plotter.XYs
	gap := true
	for i, b := range buckets {
		y := s.value(b)
		if math.IsNaN(y) {
			gap = true
			continue
		}
		if gap {
			stretches, gap = append(stretches, nil), false
		}
		last, from := &stretches[len(stretches)-1], time.Duration(i)*axis.bucket
		*last = append(*last, plotter.XY{X: from.Seconds(), Y: y}, plotter.XY{X: (from + axis.bucket).Seconds(), Y: y})
	}
	return stretches
}

// render spans the ticks, and puts the data between dataLeft and dataRight however wide their labels are.
func render(p *plot.Plot, ticks plot.ConstantTicks) (template.HTML, error) {
	p.Y.Tick.Marker, p.Y.Min, p.Y.Max = ticks, ticks[0].Value, ticks[len(ticks)-1].Value
	svg := vgsvg.New(panelWidth, plotHeight)
	canvas := draw.New(svg)
	data := p.DataCanvas(canvas)
	p.Draw(draw.Crop(canvas, dataLeft-data.Min.X, dataRight-data.Max.X, 0, -2))
	return look.Element(svg)
}
