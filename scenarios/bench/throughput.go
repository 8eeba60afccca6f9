package bench

import (
	"context"
	"fmt"
	"time"
)

const throughputMethod = "A franz-go producer sends flat out while a consumer reads, and every acknowledged record must arrive once and in order. " +
	"Each case changes one thing from 100 B records, uncompressed, with acks=all. Bytes are those of the records before compression. " +
	"TLS is between the clients and a second listener of the same brokers, which replicate in plain text. " +
	"CPU and memory are the brokers' own, summed; peak memory is since they started."

// baselineLoad is the load that the targets name.
func baselineLoad(replicas int) clientLoad {
	return clientLoad{
		name: counted(replicas, "replica"), replicas: replicas, recordBytes: 100, acks: acksAll, codec: "none",
		linger: 5 * time.Millisecond, window: judgedWindow, judged: true,
	}
}

// tlsLoad is the baseline through the brokers' TLS listeners.
func tlsLoad(replicas int) clientLoad {
	l := baselineLoad(replicas)
	l.name, l.tls, l.window, l.judged = l.name+", TLS", true, 5*time.Second, false
	return l
}

// throughputLoads is the baseline, and loads that each differ from it in one thing.
func (s *session) throughputLoads(replicas int) []clientLoad {
	loads := []clientLoad{baselineLoad(replicas)}
	vary := func(name string, change func(*clientLoad)) {
		l := baselineLoad(replicas)
		l.name, l.window, l.judged = l.name+", "+name, time.Second, false
		change(&l)
		loads = append(loads, l)
	}
	vary("1 KB records", func(l *clientLoad) { l.recordBytes = 1000 })
	vary("acks=1", func(l *clientLoad) { l.acks = 1 })
	// Only a leader decompresses, so more replicas would show nothing new.
	if replicas == 1 {
		for _, codec := range []string{"gzip", "snappy", "lz4", "zstd"} {
			vary(codec, func(l *clientLoad) { l.codec = codec })
		}
	}
	// A running cluster is reached in the one way that its user gave.
	if !s.external() {
		loads = append(loads, tlsLoad(replicas))
	}
	return loads
}

func throughputSuite(ctx context.Context, s *session) (suite Suite, targets []Target, err error) {
	suite.Method = throughputMethod
	counts, err := s.replicaCounts(ctx)
	for _, replicas := range counts {
		for _, l := range s.throughputLoads(replicas) {
			measured, rounds, err := s.compare(ctx, l, throughputEntry)
			if err != nil {
				return suite, targets, err
			}
			suite.Cases = append(suite.Cases, measured)
			if s.judges(l) {
				targets = append(targets, throughputTargets(replicas, rounds)...)
			}
		}
	}
	return suite, targets, err
}

func throughputEntry(c *cluster, l clientLoad, rounds []loadRound) (Entry, error) {
	size := float64(l.recordBytes)
	figures := []Figure{
		figureOf("produced", "records/s", rounds, loadRound.producedRate),
		headline(figureOf("consumed", "records/s", rounds, loadRound.consumedRate), l.judged, "Throughput, "+l.name),
		figureOf("bytes produced", "MB/s", rounds, func(r loadRound) float64 { return r.producedRate() * size / 1e6 }),
		figureOf("bytes consumed", "MB/s", rounds, func(r loadRound) float64 { return r.consumedRate() * size / 1e6 }),
	}
	if c.nodes != nil {
		shown := l.judged && l.replicas == 3
		figures = append(figures,
			headline(figureOf("broker CPU per record", "µs/record", rounds, loadRound.cpuPerRecord), shown, "CPU per record, 3 replicas"),
			figureOf("broker CPU per GiB", "s/GiB", rounds, func(r loadRound) float64 { return r.cpuPerRecord() / 1e6 / size * (1 << 30) }),
			headline(figureOf("peak memory", "MiB", rounds, loadRound.peakMiB), shown, "Peak memory, 3 brokers"))
	}
	return Entry{Contender: c.name, Figures: figures}, nil
}

func throughputTargets(replicas int, rounds [][]loadRound) []Target {
	speedGoal, speedBound, cpuGoal, cpuBound := "at least Kafka's", 1.0, "at most three quarters of Kafka's", 0.75
	if replicas > 1 {
		speedGoal, speedBound, cpuGoal, cpuBound = "at least 2.5 times Kafka's", 2.5, "at most a quarter of Kafka's", 0.25
	}
	delivered := func(r loadRound) float64 { return min(r.producedRate(), r.consumedRate()) }
	on := counted(replicas, "replica")
	return []Target{
		atLeast("Records a second, produced and consumed, "+on, speedGoal, ratioToKafka(rounds, delivered), speedBound),
		atMost("Broker CPU per record, "+on, cpuGoal, ratioToKafka(rounds, loadRound.cpuPerRecord), cpuBound),
		memoryTarget(fmt.Sprintf("Peak memory flat out, %s", counted(replicas, "broker")), rounds),
	}
}
