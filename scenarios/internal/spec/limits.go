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
	// maxProblems is how many mistakes are reported at once.
	maxProblems = 10
)

// totals checks what the parts, each valid, come to together.
func (v *validator) totals() {
	var partitions, clients int
	var records, reads, storedBytes, firings float64
	replication, recordsIn, bytesIn := map[string]int{}, map[string]float64{}, map[string]float64{}
	for _, t := range v.Topics {
		partitions += t.Partitions
		replication[t.Name] = t.Replication
	}
	for _, p := range v.Producers {
		clients += p.Count
		for topic, rate := range p.RatesByTopic(v.partitions) {
			sent := rate * (v.WarmUp + v.Duration).Seconds()
			records += sent
			recordsIn[topic] += sent
			bytesIn[topic] += sent * float64(p.Size)
			storedBytes += sent * float64(p.Size*replication[topic])
		}
	}
	// No topic is both written and read by pipelines, so their order does not matter.
	for _, p := range v.Pipelines {
		records += recordsIn[p.From]
		recordsIn[p.To] += recordsIn[p.From]
		storedBytes += bytesIn[p.From] * float64(replication[p.To])
	}
	for _, c := range Readers(v.Scenario) {
		clients += c.Count
		for _, topic := range c.AllTopics() {
			if c.Group == "" {
				reads += float64(c.Count) * recordsIn[topic]
			} else {
				reads += recordsIn[topic]
			}
		}
	}
	for _, f := range v.Faults {
		if firings++; f.Every > 0 {
			firings += float64(v.Duration/f.Every) - 1
		}
	}
	for _, total := range []struct {
		key, what, fix string
		value, limit   float64
	}{
		{"topics", "partitions", "partitions", float64(partitions), maxPartitions},
		{"producers", "clients", "count", float64(clients), maxClients},
		{"producers", "records sent", "duration, rate or count", records, maxRecords},
		{"producers", "MiB on all replicas", "duration, rate or size", storedBytes / (1 << 20), maxStoredBytes >> 20},
		{"consumers", "records read", "duration, rate or count", reads, maxReads},
		{"faults", "firings of faults", "duration, or raise every", firings, maxFirings},
	} {
		if total.value > total.limit {
			v.refuse(path{total.key}, "this comes to %.0f %s, and the limit is %.0f; lower %s",
				total.value, total.what, total.limit, total.fix)
		}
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
