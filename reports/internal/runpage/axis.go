package runpage

import (
	"math"
	"time"

	"github.com/brokerlab/brokerlab/internal/figure"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/reports/internal/look"
)

// Every panel of the timeline is panelWidth pixels wide, and has time 0 at dataLeft and the end at dataRight.
const (
	panelWidth = 1100
	dataLeft   = 170
	dataRight  = 1080

	maxTicks   = 13
	maxBuckets = 200
)

// axis is the time axis that all panels share, cut into the buckets that the plots count in.
type axis struct {
	end     time.Duration
	bucket  time.Duration
	buckets int
}

type tick struct {
	X     float64
	Label string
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

func (a axis) x(t time.Duration) float64 {
	share := float64(max(0, min(t, a.end))) / float64(a.end)
	return tenths(dataLeft + share*(dataRight-dataLeft))
}

func tenths(pixels float64) float64 { return math.Round(10*pixels) / 10 }

func (a axis) bucketOf(t time.Duration) int { return max(0, min(int(t/a.bucket), a.buckets-1)) }

func (a axis) ticks() []tick {
	var ticks []tick
	for t, step := time.Duration(0), look.RoundStep(a.end/maxTicks); t <= a.end; t += step {
		ticks = append(ticks, tick{a.x(t), figure.Duration(t)})
	}
	return ticks
}
