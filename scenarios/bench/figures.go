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

func atLeast(measure, goal string, measured, bound float64) Target {
	return Target{Measure: measure, Goal: goal, Measured: measured, Bound: bound, Met: measured >= bound}
}

func atMost(measure, goal string, measured, bound float64) Target {
	return Target{Measure: measure, Goal: goal, Measured: measured, Bound: bound, Met: measured <= bound}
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
