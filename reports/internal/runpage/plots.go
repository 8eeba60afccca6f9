package runpage

import (
	"math"
	"time"

	"github.com/brokerlab/brokerlab/internal/figure"
	"github.com/brokerlab/brokerlab/reports/internal/look"
)

// backdrop is what every plot of the timeline has: the time axis, the faults' shading and the end of the workload.
type backdrop struct {
	axis axis
	plot look.Plot
}

func (b backdrop) lanes(name string, groups []group) look.Plot {
	b.plot.Name, b.plot.Groups = name, layOut(b.axis, groups)
	return b.plot
}

func (b backdrop) graph(name string, y look.Axis, lines []look.Line) look.Plot {
	b.plot.Name, b.plot.Y, b.plot.Lines = name, y, lines
	return b.plot
}

// throughput cuts off a burst that would flatten the rest, as the one after an outage does, and then returns its height.
func (b backdrop) throughput(t *traffic) (plot look.Plot, cutPeak int) {
	rate := func(records int) float64 { return float64(records) / b.axis.bucket.Seconds() }
	lines := steps(b.axis, t.buckets,
		series[bucket]{look.Blue, false, func(b bucket) float64 { return rate(b.acked) }},
		series[bucket]{look.Teal, true, func(b bucket) float64 { return rate(b.consumed) }},
		series[bucket]{look.Red, false, func(b bucket) float64 { return unlessZero(rate(b.unacked)) }},
	)
	_, highest := look.Extent(lines)
	if usual := rate(t.usualCount()); highest > 4*usual {
		cutPeak, highest = int(math.Ceil(highest)), 2*usual
	}
	return b.graph("Throughput", look.CountAxis(highest), lines), cutPeak
}

func (b backdrop) lag(group string, lags []lag) look.Plot {
	lines := steps(b.axis, lags,
		series[lag]{look.Teal, true, func(l lag) float64 { return float64(l.uncommitted) }},
		series[lag]{look.Blue, false, func(l lag) float64 { return float64(l.unprocessed) }},
	)
	_, highest := look.Extent(lines)
	return b.graph("Lag of group "+group, look.CountAxis(highest), lines)
}

func (b backdrop) latency(t *traffic) look.Plot {
	lines := steps(b.axis, t.buckets,
		series[bucket]{look.Purple, false, func(b bucket) float64 { return unlessZero(b.p99Ack.Seconds()) }},
		series[bucket]{look.Blue, false, func(b bucket) float64 { return unlessZero(b.medianAck.Seconds()) }},
	)
	least, greatest := look.Extent(lines)
	if least <= 0 {
		least, greatest = 0.001, 1
	}
	return b.graph("Latency", look.DecadeAxis(least, greatest, figure.Seconds), lines)
}

// series has a value for each bucket, or NaN to leave a gap.
type series[B any] struct {
	color  look.Color
	dashed bool
	value  func(B) float64
}

func unlessZero(value float64) float64 {
	if value == 0 {
		return math.NaN()
	}
	return value
}

// steps draws each bucket as a level step, so that one that stands alone between gaps still shows.
func steps[B any](axis axis, buckets []B, all ...series[B]) (lines []look.Line) {
	for _, s := range all {
		gap := true
		for i, b := range buckets {
			y := s.value(b)
			if math.IsNaN(y) {
				gap = true
				continue
			}
			if gap {
				lines, gap = append(lines, look.Line{Color: s.color, Dashed: s.dashed}), false
			}
			last, from := &lines[len(lines)-1], time.Duration(i)*axis.bucket
			last.Points = append(last.Points, look.Point{X: from.Seconds(), Y: y}, look.Point{X: (from + axis.bucket).Seconds(), Y: y})
		}
	}
	return lines
}
