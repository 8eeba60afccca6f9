package runpage

import (
	"time"

	"github.com/brokerlab/brokerlab/internal/figure"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/reports/internal/look"
)

const maxTicks, maxBuckets = 13, 200

// axis is the time axis that all plots share, cut into the buckets that the plots count in.
type axis struct {
	end     time.Duration
	bucket  time.Duration
	buckets int
}

func newAxis(h *history.History) axis {
	const longest = 100 * 365 * 24 * time.Hour // leaves room to round up
	span := max(h.Header.Duration, time.Millisecond)
	for i := range h.Lines {
		span = max(span, h.Lines[i].Time)
	}
	span = min(span, longest)
	bucket := look.RoundStep(span / maxBuckets)
	end := (span + bucket - 1).Truncate(bucket)
	return axis{end: end, bucket: bucket, buckets: int(end / bucket)}
}

func (a axis) x(t time.Duration) look.Percent {
	return look.Axis{Max: a.end.Seconds()}.At(min(t, a.end).Seconds())
}

func (a axis) bucketOf(t time.Duration) int { return max(0, min(int(t/a.bucket), a.buckets-1)) }

// seconds is the axis as a plot has it.
func (a axis) seconds() look.Axis {
	x := look.Axis{Max: a.end.Seconds()}
	for t, step := time.Duration(0), look.RoundStep(a.end/maxTicks); t <= a.end; t += step {
		x.Ticks = append(x.Ticks, look.Tick{Value: t.Seconds(), Label: figure.Duration(t)})
	}
	return x
}
