package look

import (
	"math"

	"github.com/brokerlab/brokerlab/internal/figure"
)

// Percent is a place along an axis, or a length, as a share of the whole axis.
type Percent float64

// Rounded is exact to a tenth of a pixel in the widest plot, which keeps the page small.
func (p Percent) Rounded() Percent { return Percent(math.Round(100*float64(p)) / 100) }

// Tick is a named value.
type Tick struct {
	Value float64
	Label string
}

// Axis runs from Min to Max. Its ticks are in rising order.
type Axis struct {
	Min, Max float64
	Ticks    []Tick
	// Log needs a Min above 0.
	Log bool
}

// Spanning runs from the first tick to the last. It needs two.
func Spanning(ticks []Tick, log bool) Axis {
	return Axis{ticks[0].Value, ticks[len(ticks)-1].Value, ticks, log}
}

// At is the place of a value. One below Min stands at 0, and one above Max is past 100.
func (a Axis) At(value float64) Percent {
	value = max(value, a.Min)
	if a.Log {
		return Percent(100 * math.Log(value/a.Min) / math.Log(a.Max/a.Min)).Rounded()
	}
	return Percent(100 * (value - a.Min) / (a.Max - a.Min)).Rounded()
}

// Down is At for an upright axis, whose places count from the top.
func (a Axis) Down(value float64) Percent { return (100 - a.At(value)).Rounded() }

// CountAxis goes from 0 to at least highest, in round steps.
func CountAxis(highest float64) Axis {
	const maxSteps = 4
	step := RoundStep(int(math.Ceil(highest / maxSteps)))
	steps := max(1, int(math.Ceil(highest/float64(step))))
	var ticks []Tick
	for i := range steps + 1 {
		ticks = append(ticks, Tick{float64(i * step), figure.Count(i * step)})
	}
	return Spanning(ticks, false)
}

// DecadeAxis is logarithmic, and has the powers of ten that take in two values above 0.
func DecadeAxis(least, greatest float64, label func(float64) string) Axis {
	low := int(math.Floor(math.Log10(least)))
	var ticks []Tick
	for decade := low; decade <= max(low+1, int(math.Ceil(math.Log10(greatest)))); decade++ {
		ticks = append(ticks, Tick{math.Pow10(decade), label(math.Pow10(decade))})
	}
	return Spanning(ticks, true)
}

// RoundStep is the least of 1, 2, 5, 10, 20 ... that is not below atLeast.
func RoundStep[N ~int | ~int64](atLeast N) N {
	for decade := N(1); ; decade *= 10 {
		for _, step := range []N{decade, 2 * decade, 5 * decade} {
			if step >= atLeast {
				return step
			}
		}
	}
}
