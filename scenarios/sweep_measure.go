package scenarios

import (
	"time"

	hdrhistogram "github.com/HdrHistogram/hdrhistogram-go"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
)

// sweepTally gathers the runs of one combination, in any order.
type sweepTally struct {
	runs          []SweepRun
	objectives    [][]checkers.Objective
	latencyMicros *hdrhistogram.Histogram
}

func newSweepTally(seeds int) sweepTally {
	return sweepTally{make([]SweepRun, seeds), make([][]checkers.Objective, seeds), hdrhistogram.New(1, (24 * time.Hour).Microseconds(), 3)}
}

func (t sweepTally) add(nth int, played Outcome) {
	r, o := played.Result, played.Result.Outcome
	t.objectives[nth], t.runs[nth] = r.Objectives, SweepRun{r.Seed, r.Verdict, r.Reasons, o, SweepFigures{
		Sent: float64(r.Records.Sent), Acked: float64(r.Records.Acked),
		Lost: float64(o.Lost), Repeated: float64(o.Repeated), Redelivered: float64(o.Redelivered), FailedSends: float64(o.FailedSends),
		UnavailableSeconds: o.WriteOutageSeconds, LongestGapSeconds: o.WriteOutageSeconds,
		ReadOutageSeconds: o.ReadOutageSeconds, EndToEndP99Millis: o.EndToEndP99Millis, PeakLag: float64(o.PeakLag),
	}}
	for e, sent := range played.History.Workload() {
		if e.Op == history.OpSend && e.Type == history.OK && sent >= 0 {
			// RecordValue fails only out of range, which the clamp rules out.
			_ = t.latencyMicros.RecordValue(max(1, min((e.Time-sent).Microseconds(), t.latencyMicros.HighestTrackableValue())))
		}
	}
}

func (f *SweepFigures) each() []*float64 {
	return []*float64{
		&f.Sent, &f.Acked, &f.Lost, &f.Repeated, &f.Redelivered, &f.FailedSends, &f.UnavailableSeconds, &f.LongestGapSeconds,
		&f.ReadOutageSeconds, &f.EndToEndP99Millis, &f.PeakLag,
	}
}

func (t sweepTally) row(settings Settings) SweepRow {
	row := SweepRow{Settings: settings, Verdict: checkers.Pass, Runs: t.runs}
	means := row.Mean.each()
	for nth, run := range t.runs {
		row.Verdict, row.Outcome = row.Verdict.Worst(run.Verdict), row.Outcome.Worst(run.Outcome)
		if row.Objectives = checkers.WorstOf(row.Objectives, t.objectives[nth]); run.Lost > 0 {
			row.RunsWithLoss++
		}
		for i, figure := range run.each() {
			*means[i] += *figure
		}
	}
	for _, mean := range means {
		*mean /= float64(len(t.runs))
	}
	if t.latencyMicros.TotalCount() > 0 {
		ms := func(percentile float64) float64 { return float64(t.latencyMicros.ValueAtPercentile(percentile)) / 1000 }
		row.Latency = &Percentiles{ms(50), ms(90), ms(99), ms(99.9), ms(100)}
	}
	return row
}
