package spec

import (
	"time"
)

// MaxFileBytes bounds a scenario's file.
const MaxFileBytes = 256 << 10

// A run keeps its whole history, and every simulated disk, in memory. These limits are for a whole scenario.
const (
	maxTime        = 24 * time.Hour
	maxStartTime   = time.Hour
	maxLatency     = time.Minute
	maxPartitions  = 10_000
	maxClients     = 1000
	maxRecordBytes = 64 << 20
	maxRecords     = 2_000_000
	maxReads       = 20_000_000
	maxStoredBytes = 4 << 30
	maxFirings     = 10_000
	// MaxMemoryBytes is what any run fits in, and maxKeptBytes the part of that which is not left to garbage.
	MaxMemoryBytes = 8 << 30
	maxKeptBytes   = 6 << 30
	// maxProblems is how many mistakes are reported at once.
	maxProblems = 10
)

// totals checks what the parts, each valid, come to together.
func (v *validator) totals() {
	size := sizeOf(v.Scenario)
	fits := true
	for _, total := range []struct {
		key, what, fix string
		value, limit   float64
	}{
		{"topics", "partitions", "partitions", size.partitions, maxPartitions},
		{"producers", "clients", "count", size.clients, maxClients},
		{"producers", "records sent", "duration, rate or count", size.records, maxRecords},
		{"producers", "MiB on all replicas", "duration, rate or size", size.storedBytes / (1 << 20), maxStoredBytes >> 20},
		{"consumers", "records read", "duration, rate or count", size.reads, maxReads},
		{"faults", "firings of faults", "duration, or raise every", size.firings, maxFirings},
	} {
		if total.value > total.limit {
			fits = false
			v.refuse(path{total.key}, "this comes to %.0f %s, and the limit is %.0f; lower %s",
				total.value, total.what, total.limit, total.fix)
		}
	}
	if largest := size.largestUse(); fits && size.keptBytes() > maxKeptBytes {
		v.refuse(path{largest.key}, "the run could need %.1f GiB of memory, and the limit is %d; most of that is for %s, so lower %s",
			size.keptBytes()/maxKeptBytes*MaxMemoryBytes/(1<<30), MaxMemoryBytes>>30, largest.what, largest.fix)
	}
}

// RatesByTopic is the records a second that all producers of an entry together send to each of its topics.
func (p Producer) RatesByTopic(partitions map[string]int) map[string]float64 {
	rates, turns := map[string]float64{}, 0.0
	for _, topic := range p.AllTopics() {
		if rates[topic] = 1; p.RoundRobin {
			rates[topic] = float64(partitions[topic])
		}
		turns += rates[topic]
	}
	for topic := range rates {
		rates[topic] *= float64(p.Count) * p.Rate / turns
	}
	return rates
}
