package spec

import (
	"time"
)

// MaxFileBytes bounds a scenario's file.
const MaxFileBytes = 256 << 10

// A run keeps its whole history, and every simulated disk, in memory. These limits are for a whole scenario.
const (
	maxTime        = 24 * time.Hour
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
		sent := float64(p.Count) * p.Rate * v.Duration.Seconds()
		clients += p.Count
		records += sent
		recordsIn[p.Topic] += sent
		bytesIn[p.Topic] += sent * float64(p.Size)
		storedBytes += sent * float64(p.Size*replication[p.Topic])
	}
	// No topic is both written and read by pipelines, so their order does not matter.
	for _, p := range v.Pipelines {
		records += recordsIn[p.From]
		recordsIn[p.To] += recordsIn[p.From]
		storedBytes += bytesIn[p.From] * float64(replication[p.To])
	}
	for _, c := range Readers(v.Scenario) {
		clients += c.Count
		if c.Group == "" {
			reads += float64(c.Count) * recordsIn[c.Topic]
		} else {
			reads += recordsIn[c.Topic]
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
