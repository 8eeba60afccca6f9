package bench

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
)

const latencyMethod = "A franz-go producer sends 100 B records on a fixed schedule, with acks=all and no linger, while a consumer reads. " +
	"Latency runs from each record's scheduled time, so a stall counts against every record that it delays. " +
	"A figure is the median of the rounds' percentiles; a curve pools the rounds."

// judgedRate is the rate that the latency target names, in records a second.
const judgedRate = 10_000

func pacedLoad(replicas, rate int) clientLoad {
	l := baselineLoad(replicas)
	l.name, l.rate, l.linger, l.judged = fmt.Sprintf("%s, %d records/s", l.name, rate), rate, 0, rate == judgedRate
	if !l.judged {
		l.window = time.Second
	}
	return l
}

func latencyLoads(replicas int) []clientLoad {
	var loads []clientLoad
	for _, rate := range []int{1_000, judgedRate, 100_000} {
		loads = append(loads, pacedLoad(replicas, rate))
	}
	return loads
}

func latencySuite(ctx context.Context, s *session) (suite Suite, targets []Target, err error) {
	suite.Method = latencyMethod
	counts, err := s.replicaCounts(ctx)
	if err != nil {
		return suite, nil, err
	}
	replicas := slices.Max(counts)
	for _, l := range latencyLoads(replicas) {
		measured, rounds, err := s.compare(ctx, l, latencyEntry)
		if err != nil {
			return suite, targets, err
		}
		measured.Series, measured.Axis, measured.X = "Latency against rate, "+counted(replicas, "replica"), "records a second", float64(l.rate)
		suite.Cases = append(suite.Cases, measured)
		if s.judges(l) {
			targets = latencyTargets(rounds)
		}
	}
	return suite, targets, nil
}

func latencyEntry(c *cluster, l clientLoad, rounds []loadRound) (Entry, error) {
	entry := Entry{Contender: c.name}
	for _, kind := range []struct {
		name string
		of   func(loadRound) *hdrhistogram.Histogram
	}{
		{"acknowledgement", func(r loadRound) *hdrhistogram.Histogram { return r.ack }},
		{"end to end", func(r loadRound) *hdrhistogram.Histogram { return r.endToEnd }},
	} {
		for _, percentile := range []float64{50, 99, 99.9, 99.99} {
			f := figureOf(fmt.Sprintf("%s p%v", kind.name, percentile), "ms", rounds, func(r loadRound) float64 { return millisAt(kind.of(r), percentile) })
			entry.Figures = append(entry.Figures, headline(f, l.judged && l.replicas == 3 && f.Name == "end to end p99", "End-to-end p99, 3 replicas"))
		}
		pooled := hdrhistogram.Import(kind.of(rounds[0]).Export())
		for _, round := range rounds[1:] {
			pooled.Merge(kind.of(round))
		}
		encoded, err := pooled.Encode(hdrhistogram.V2CompressedEncodingCookieBase)
		if err != nil {
			return entry, err
		}
		entry.Latencies = append(entry.Latencies, Latency{kind.name, string(encoded)})
	}
	entry.Figures = append(entry.Figures, figureOf("client lateness p99", "ms", rounds, func(r loadRound) float64 { return millisAt(r.lateness, 99) }))
	if c.nodes != nil {
		entry.Figures = append(entry.Figures, figureOf("broker CPU per record", "µs/record", rounds, loadRound.cpuPerRecord))
	}
	return entry, nil
}

func millisAt(micros *hdrhistogram.Histogram, percentile float64) float64 {
	return float64(micros.ValueAtPercentile(percentile)) / 1000
}

func latencyTargets(rounds [][]loadRound) []Target {
	p99 := func(r loadRound) float64 { return millisAt(r.endToEnd, 99) }
	return []Target{
		atMost("End-to-end p99 at 10,000 records a second, 3 replicas", "at most 0.15 of Kafka's", ratioToKafka(rounds, p99), 0.15),
		memoryTarget("Peak memory at 10,000 records a second, 3 brokers", rounds),
	}
}
