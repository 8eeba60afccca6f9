package bench

import (
	"context"
	"slices"
)

// figure sums up at least one sample.
func figure(name, unit string, samples ...float64) Figure {
	sorted := slices.Sorted(slices.Values(samples))
	n := len(sorted)
	return Figure{Name: name, Unit: unit, Median: (sorted[(n-1)/2] + sorted[n/2]) / 2, Min: sorted[0], Max: sorted[n-1], Samples: samples}
}

// figureOf takes one sample from each round.
func figureOf[R any](name, unit string, rounds []R, sample func(R) float64) Figure {
	var samples []float64
	for _, round := range rounds {
		samples = append(samples, sample(round))
	}
	return figure(name, unit, samples...)
}

// ratio holds two figures of the same rounds against each other. Its Median is the ratio of their medians, and its samples
// are the ratios within each round, whose range always includes that.
func ratio(ours, theirs Figure) Figure {
	var samples []float64
	for round, sample := range ours.Samples {
		samples = append(samples, sample/theirs.Samples[round])
	}
	f := figure("", "", samples...)
	f.Median = ours.Median / theirs.Median
	return f
}

func atLeast(measure, goal string, measured Figure, bound float64) Target {
	return target(measure, goal, measured, bound, measured.Median >= bound)
}

func atMost(measure, goal string, measured Figure, bound float64) Target {
	return target(measure, goal, measured, bound, measured.Median <= bound)
}

func under(measure, goal string, measured Figure, bound float64) Target {
	return target(measure, goal, measured, bound, measured.Median < bound)
}

func target(measure, goal string, measured Figure, bound float64, met bool) Target {
	return Target{Measure: measure, Goal: goal, Unit: measured.Unit, Measured: measured.Median, Min: measured.Min, Max: measured.Max, Bound: bound, Met: met}
}

// alternate measures each contender once in each round, and returns the rounds of each. The order is reversed
// from one round to the next, so that a machine that drifts favours nobody.
func alternate[C, R any](ctx context.Context, rounds int, contenders []C, measure func(C) (R, error)) ([][]R, error) {
	results := make([][]R, len(contenders))
	for round := range rounds {
		for turn := range contenders {
			if round%2 == 1 {
				turn = len(contenders) - 1 - turn
			}
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			result, err := measure(contenders[turn])
			if err != nil {
				return nil, err
			}
			results[turn] = append(results[turn], result)
		}
	}
	return results, nil
}
