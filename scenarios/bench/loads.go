package bench

import (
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

const (
	// judgedWindow is the shortest on which a target is judged. A shorter one holds too few collections and stalls to show a tail.
	judgedWindow = 20 * time.Second
	// flatOutBytesPerSecond is a generous guess at what all replicas together write.
	flatOutBytesPerSecond = 500e6
)

// clientLoad is one case of the throughput or the latency suite.
type clientLoad struct {
	name                        string
	replicas, recordBytes, acks int
	codec                       string
	linger                      time.Duration
	// tls is between the clients and the brokers.
	tls bool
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

// diskBytes is about how much one run writes, over all replicas.
func (l clientLoad) diskBytes() int64 {
	perSecond := float64(flatOutBytesPerSecond)
	if l.rate > 0 {
		// A record may have a batch to itself, whose header is nearly as large.
		perSecond = float64(2 * l.rate * l.recordBytes * l.replicas)
	}
	return int64(perSecond * (l.leadIn() + l.window).Seconds())
}

// windowOf is how long this session measures a load.
func (s *session) windowOf(l clientLoad) time.Duration {
	switch {
	case s.Window > 0:
		return s.Window
	case s.Quick && l.judged:
		return time.Second
	case s.Quick:
		return 500 * time.Millisecond
	default:
		return l.window
	}
}

// judges says whether a load's figures are fit to be held against Kafka's.
func (s *session) judges(l clientLoad) bool {
	return l.judged && s.hasWarmKafka(l.replicas) && s.windowOf(l) >= judgedWindow
}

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
	l.window = s.windowOf(l)
	if !s.external() {
		if err := requireRoom(s.dir, l.diskBytes()); err != nil {
			return Case{}, nil, fmt.Errorf("%s: %w", l.name, err)
		}
	}
	clusters, err := s.warmClusters(ctx, l.replicas)
	if err != nil {
		return Case{}, nil, err
	}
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

// ratioToKafka is brokerlab's figure over Kafka's.
func ratioToKafka(rounds [][]loadRound, sample func(loadRound) float64) Figure {
	return ratio(figureOf("", "", rounds[0], sample), figureOf("", "", rounds[1], sample))
}

// memoryTarget compares the last rounds, since a peak only rises.
func memoryTarget(measure string, rounds [][]loadRound) Target {
	last := len(rounds[0]) - 1
	return atMost(measure, "at most a tenth of Kafka's", figure("", "", rounds[0][last].peakMiB()/rounds[1][last].peakMiB()), 0.1)
}

func headline(f Figure, shown bool, title string) Figure {
	if shown {
		f.Headline = title
	}
	return f
}
