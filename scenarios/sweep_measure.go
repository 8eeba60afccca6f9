package scenarios

import (
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

// shortestOutage tells an outage from a slow acknowledgement.
const shortestOutage = time.Second

// sweepTally gathers the runs of one combination, in any order.
type sweepTally struct {
	runs          []SweepRun
	latencyMicros *hdrhistogram.Histogram
}

func newSweepTally(seeds int) sweepTally {
	return sweepTally{make([]SweepRun, seeds), hdrhistogram.New(1, (24 * time.Hour).Microseconds(), 3)}
}

func (t sweepTally) add(nth int, result checkers.Result, sends sendMeasures) {
	t.runs[nth] = SweepRun{result.Seed, result.Verdict, result.Reasons, SweepFigures{
		Sent: float64(result.Records.Sent), Acked: float64(result.Records.Acked),
		Lost: float64(result.Count(checkers.LostWrite)), Repeated: float64(result.Count(checkers.Duplicate)), Redelivered: float64(result.Count(checkers.Redelivery)),
		UnavailableSeconds: sends.unavailable.Seconds(), LongestGapSeconds: result.UnavailableSeconds,
	}}
	for _, took := range sends.latencies {
		// RecordValue fails only out of range, which the clamp rules out.
		_ = t.latencyMicros.RecordValue(max(1, min(took.Microseconds(), t.latencyMicros.HighestTrackableValue())))
	}
}

func (t sweepTally) row(settings Settings) SweepRow {
	mean := func(figure func(SweepRun) float64) (sum float64) {
		for _, run := range t.runs {
			sum += figure(run)
		}
		return sum / float64(len(t.runs))
	}
	row := SweepRow{Settings: settings, Runs: t.runs, Mean: SweepFigures{
		Sent:               mean(func(r SweepRun) float64 { return r.Sent }),
		Acked:              mean(func(r SweepRun) float64 { return r.Acked }),
		Lost:               mean(func(r SweepRun) float64 { return r.Lost }),
		Repeated:           mean(func(r SweepRun) float64 { return r.Repeated }),
		Redelivered:        mean(func(r SweepRun) float64 { return r.Redelivered }),
		UnavailableSeconds: mean(func(r SweepRun) float64 { return r.UnavailableSeconds }),
		LongestGapSeconds:  mean(func(r SweepRun) float64 { return r.LongestGapSeconds }),
	}}
	for _, run := range t.runs {
		if run.Lost > 0 {
			row.RunsWithLoss++
		}
	}
	if t.latencyMicros.TotalCount() > 0 {
		ms := func(percentile float64) float64 { return float64(t.latencyMicros.ValueAtPercentile(percentile)) / 1000 }
		row.Latency = &Percentiles{ms(50), ms(90), ms(99), ms(99.9), ms(100)}
	}
	return row
}

// sendMeasures is how the workload's sends fared in one run.
type sendMeasures struct {
	latencies   []time.Duration
	unavailable time.Duration
}

func measureSends(h *history.History) sendMeasures {
	var m sendMeasures
	partitions := map[event.TopicPartition]outages{}
	for e, sent := range h.Workload() {
		if e.Op != history.OpSend || e.Type == history.Invoke {
			continue
		}
		if e.Type == history.OK {
			m.latencies = append(m.latencies, e.Time-sent)
		}
		p := e.TopicPartition()
		partitions[p] = partitions[p].after(sent, e.Time, e.Type == history.OK)
		m.unavailable = max(m.unavailable, partitions[p].total())
	}
	return m
}

// outages adds up the time for which one partition kept sends waiting. A wait opens with the first send that was open
// after the last acknowledgement, so a slow producer's idle time is no outage.
type outages struct {
	ended, lastAck time.Duration
	// wait is the length so far of the wait that began at waitingSince, or 0 if there is none.
	waitingSince, wait time.Duration
}

// after takes in a send's completion. They must come in order of time.
func (o outages) after(sent, completed time.Duration, acked bool) outages {
	if since := max(sent, o.lastAck); o.wait == 0 || since < o.waitingSince {
		o.waitingSince = since
	}
	o.wait = completed - o.waitingSince
	if acked {
		return outages{ended: o.total(), lastAck: completed}
	}
	return o
}

func (o outages) total() time.Duration {
	if o.wait < shortestOutage {
		return o.ended
	}
	return o.ended + o.wait
}
