package bench

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
)

// What every client load has in common.
const (
	loadTopic      = "brokerlab-bench"
	loadPartitions = 6
	loadBatchBytes = 16 << 10
	acksAll        = -1
)

// clientLoad is one case of the throughput or the latency suite.
type clientLoad struct {
	name                        string
	replicas, recordBytes, acks int
	codec                       string
	linger                      time.Duration
	// rate is records a second. Zero is flat out.
	rate   int
	window time.Duration
	// judged loads are those that a target names.
	judged bool
}

// loadRound is what one run of a load measured, inside its window.
type loadRound struct {
	produced, consumed float64
	elapsed            time.Duration
	ack, endToEnd      *hdrhistogram.Histogram
	// lateness is the client's own delay in keeping the schedule, which both latencies include.
	lateness  *hdrhistogram.Histogram
	brokerCPU time.Duration
	// peakRSS is since the brokers started.
	peakRSS int64
}

func (r loadRound) producedRate() float64 { return r.produced / r.elapsed.Seconds() }
func (r loadRound) consumedRate() float64 { return r.consumed / r.elapsed.Seconds() }
func (r loadRound) cpuPerRecord() float64 { return float64(r.brokerCPU.Microseconds()) / r.produced }
func (r loadRound) peakMiB() float64      { return float64(r.peakRSS) / (1 << 20) }

// leadIn is the unmeasured start of a run, in which connections open and queues fill.
func (l clientLoad) leadIn() time.Duration { return min(l.window/4, time.Second) }

func (l clientLoad) settings() []Setting {
	acks, rate := "all", "flat out"
	if l.acks != acksAll {
		acks = strconv.Itoa(l.acks)
	}
	if l.rate > 0 {
		rate = fmt.Sprintf("%d records/s", l.rate)
	}
	return []Setting{
		{"replicas", strconv.Itoa(l.replicas)}, {"partitions", strconv.Itoa(loadPartitions)},
		{"record", fmt.Sprintf("%d B", l.recordBytes)}, {"batch", fmt.Sprintf("%d B", loadBatchBytes)},
		{"acks", acks}, {"codec", l.codec}, {"linger", l.linger.String()}, {"rate", rate},
		{"lead-in", l.leadIn().String()}, {"window", l.window.String()},
	}
}

// compare gives a load to each contender in turn. It returns the case, and each contender's rounds in the order of its entries.
func (s *session) compare(ctx context.Context, l clientLoad, summarize func(*cluster, clientLoad, []loadRound) (Entry, error)) (Case, [][]loadRound, error) {
	clusters, err := s.warmClusters(ctx, l.replicas)
	if err != nil {
		return Case{}, nil, err
	}
	if s.Quick {
		l.window = max(l.window/4, 500*time.Millisecond)
	}
	l.window = cmp.Or(s.Window, l.window)
	rounds, err := alternate(ctx, s.Rounds, clusters, func(c *cluster) (loadRound, error) {
		round, err := c.run(ctx, l, l.leadIn())
		if err == nil && (round.produced == 0 || round.consumed == 0) {
			err = fmt.Errorf("no record got through in a window of %v", l.window)
		}
		if err != nil {
			return round, fmt.Errorf("%s, on %s: %w", l.name, c.name, err)
		}
		s.progress("%s: %s, %.0f records/s", l.name, c.name, round.producedRate())
		return round, nil
	})
	if err != nil {
		return Case{}, nil, err
	}
	measured := Case{Name: l.name, Settings: append(l.settings(), Setting{"rounds", strconv.Itoa(s.Rounds)})}
	for i, c := range clusters {
		entry, err := summarize(c, l, rounds[i])
		if err != nil {
			return Case{}, nil, err
		}
		measured.Entries = append(measured.Entries, entry)
		measured.Settings = append(measured.Settings, Setting{"warm-up of " + c.name, c.warmedUp.String()})
	}
	return measured, rounds, nil
}

// ratioToKafka is brokerlab's median over Kafka's.
func ratioToKafka(rounds [][]loadRound, sample func(loadRound) float64) float64 {
	return figureOf("", "", rounds[0], sample).Median / figureOf("", "", rounds[1], sample).Median
}

// memoryTarget compares the last rounds, since a peak only rises.
func memoryTarget(measure string, rounds [][]loadRound) Target {
	last := len(rounds[0]) - 1
	return atMost(measure, "at most a tenth of Kafka's", rounds[0][last].peakMiB()/rounds[1][last].peakMiB(), 0.1)
}

func headline(f Figure, shown bool, title string) Figure {
	if shown {
		f.Headline = title
	}
	return f
}
