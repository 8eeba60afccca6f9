package runpage

import (
	"slices"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"github.com/brokerlab/brokerlab/checkers/history"
)

// traffic is what the workload's clients did, without the lab's own.
type traffic struct {
	buckets []bucket
	// toAck and toDelivery both run from the moment at which the application sent a record.
	toAck, toDelivery histogram
}

// bucket counts the records whose send ended, or that were polled, in one stretch of the axis.
type bucket struct {
	acked, unacked, consumed int
	medianAck, p99Ack        time.Duration
}

// histogram keeps latencies from a microsecond to a day.
type histogram struct{ *hdrhistogram.Histogram }

func newHistogram(digits int) histogram {
	return histogram{hdrhistogram.New(1, (24 * time.Hour).Microseconds(), digits)}
}

func (h histogram) add(d time.Duration) {
	// RecordValue fails only out of range, which the clamp rules out.
	_ = h.RecordValue(max(1, min(d.Microseconds(), h.HighestTrackableValue())))
}

func (h histogram) percentile(p float64) time.Duration {
	return time.Duration(h.ValueAtPercentile(p)) * time.Microsecond
}

func measure(h *history.History, axis axis) *traffic {
	t := &traffic{buckets: make([]bucket, axis.buckets), toAck: newHistogram(3), toDelivery: newHistogram(3)}
	sentAt := map[string]time.Duration{}
	acks := make([][]time.Duration, axis.buckets)
	for e, began := range h.Workload() {
		switch at := axis.bucketOf(e.Time); {
		case began < 0: // the warm-up
		case e.Op == history.OpPoll:
			for _, record := range e.Records {
				if sent, ok := sentAt[record.ID]; ok {
					t.buckets[at].consumed++
					t.toDelivery.add(e.Time - sent)
				}
			}
		case e.Type == history.Invoke:
			for _, record := range e.Records {
				sentAt[record.ID] = e.Time
			}
		case e.Type == history.OK:
			acks[at] = append(acks[at], e.Time-began)
		default:
			t.buckets[at].unacked++
		}
	}
	t.summarize(acks)
	return t
}

func (t *traffic) summarize(acksByBucket [][]time.Duration) {
	recent := newHistogram(2)
	for i, acks := range acksByBucket {
		recent.Reset()
		for _, took := range acks {
			recent.add(took)
			t.toAck.add(took)
		}
		b := &t.buckets[i]
		b.acked, b.medianAck, b.p99Ack = len(acks), recent.percentile(50), recent.percentile(99)
	}
}

// usualCount is the upper quartile of the busiest series, over the buckets in which anything happened.
func (t *traffic) usualCount() int {
	var counts []int
	for _, b := range t.buckets {
		if most := max(b.acked, b.unacked, b.consumed); most > 0 {
			counts = append(counts, most)
		}
	}
	if len(counts) == 0 {
		return 0
	}
	slices.Sort(counts)
	return counts[3*len(counts)/4]
}

type latencyRow struct {
	Name  string
	Count int
	// Percentiles are the 50th, 90th, 99th, 99.9th and 100th.
	Percentiles []time.Duration
}

func (t *traffic) latencyRows() []latencyRow {
	var rows []latencyRow
	add := func(name string, h histogram) {
		if h.TotalCount() == 0 {
			return
		}
		row := latencyRow{Name: name, Count: int(h.TotalCount())}
		for _, p := range []float64{50, 90, 99, 99.9, 100} {
			row.Percentiles = append(row.Percentiles, h.percentile(p))
		}
		rows = append(rows, row)
	}
	add("Send to acknowledgement", t.toAck)
	add("Send to consumer", t.toDelivery)
	return rows
}
