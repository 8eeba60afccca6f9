package spec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/settings"
)

// The bytes that a run keeps for each of something, in the simulator, the history and the checkers together. They are
// measured on runs that have little else, and rounded up.
const (
	bytesPerSend = 700
	// A read is a record that a consumer gets, in a poll of its own. A member of a group also records its work on it.
	bytesPerRead, bytesPerWork = 250, 250
	// bytesPerBatch is what a record adds to its value on a disk, if it is alone in its batch.
	bytesPerBatch = 100
	// Each node and client knows of each partition. A position is a reader's, and comes with several entries.
	bytesPerReplica, bytesPerKnownPartition, bytesPerPosition = 12_000, 400, 3_000
	// An operation is a probe, a heartbeat, a commit or a read of offsets. The last two have an offset for each partition.
	bytesPerOperation, bytesPerCommit, bytesPerOffset = 300, 1_000, 150
	// bytesPerTransaction includes its markers and its coordinator's records.
	bytesPerTransaction = 5_000
	// bytesPerChange is the events by which one fault takes a replica away and brings it back, as one node tells them.
	bytesPerChange = 3_000
	bytesPerLink   = 4_000
)

// runSize is what the parts of a scenario come to together.
type runSize struct {
	partitions, clients, records, reads, storedBytes, firings float64
	uses                                                      []use
}

// use is the memory that is kept for one purpose, and how to need less.
type use struct {
	key, what, fix string
	bytes          float64
}

// keptBytes is a high estimate of the memory that a simulated run keeps at once. It leaves out a user's service.
func (z runSize) keptBytes() (sum float64) {
	for _, u := range z.uses {
		sum += u.bytes
	}
	return sum
}

func (z runSize) largestUse() use {
	return slices.MaxFunc(z.uses, func(a, b use) int { return cmp.Compare(a.bytes, b.bytes) })
}

// topicSize is what one topic holds by the end.
type topicSize struct{ partitions, replication, records, bytes float64 }

// sizer adds a scenario up.
type sizer struct {
	Scenario
	runSize
	seconds, replicas float64
	topics            map[string]topicSize
	// These are bytes of memory.
	sends, inFlight, polls, positions, requests float64
}

// sizeOf takes a scenario that has its defaults, and whose parts are each valid.
func sizeOf(s Scenario) runSize {
	z := sizer{Scenario: s, seconds: (s.WarmUp + s.Duration).Seconds(), topics: map[string]topicSize{}}
	z.addWriters()
	z.addReaders()
	nodes, voters := float64(s.Cluster.Brokers+s.Cluster.Controllers), float64(cmp.Or(s.Cluster.Controllers, 3))
	var changes float64
	for _, f := range s.Faults {
		firings := 1.0
		if f.Every > 0 {
			firings = float64(s.Duration / f.Every)
		}
		z.firings, changes = z.firings+firings, changes+firings*z.replicas*shareOfBrokers(s, f)
	}
	probes := min(4*z.partitions, 50) * z.seconds
	z.uses = []use{
		{"producers", "records sent", "duration, rate or count", z.sends},
		{"producers", "the replicas' logs", "duration, rate or size", z.storedBytes + z.records*bytesPerBatch*z.replicas/max(z.partitions, 1)},
		{"consumers", "records on their way to consumers", "count or size", z.inFlight},
		{"consumers", "records read", "duration, rate or count", z.polls},
		{"consumers", "the consumers' positions", "count or partitions", z.positions},
		{"duration", "heartbeats, probes and committed offsets", "duration, count or partitions", z.requests + probes*bytesPerOperation},
		{"topics", "partitions", "partitions or replication", z.replicas*bytesPerReplica + z.partitions*nodes*bytesPerKnownPartition + nodes*(nodes+z.clients)*bytesPerLink},
		{"faults", "what faults do to partitions", "duration or partitions, or raise every", changes * (voters + 1) * bytesPerChange},
	}
	return z.runSize
}

// shareOfBrokers bounds the part of the cluster whose replicas a fault can take away.
func shareOfBrokers(s Scenario, f Fault) (share float64) {
	if verb := fault.VerbOf(f.Verb); !verb.EndsProcess && !verb.Composite && !slices.Contains([]string{fault.Pause, fault.Isolate, fault.Partition}, f.Verb) {
		return 0
	}
	for _, who := range f.Who {
		share += 1 / float64(s.Cluster.Brokers)
		if kind, _, _ := strings.Cut(who, "("); slices.Contains([]fault.Kind{fault.Brokers, fault.Zone, fault.AnyZone}, fault.Kind(kind)) {
			return 1
		}
	}
	return min(share, 1)
}

func (z *sizer) addWriters() {
	partitions := map[string]int{}
	for _, t := range z.Topics {
		partitions[t.Name], z.topics[t.Name] = t.Partitions, topicSize{partitions: float64(t.Partitions), replication: float64(t.Replication)}
		z.partitions, z.replicas = z.partitions+float64(t.Partitions), z.replicas+float64(t.Partitions*t.Replication)
	}
	for _, p := range z.Producers {
		z.clients += float64(p.Count)
		for topic, rate := range p.RatesByTopic(partitions) {
			sent := rate * z.seconds
			z.write(topic, float64(p.Count), sent, sent*float64(p.Size))
			if p.Transaction != nil {
				z.sends += sent / float64(p.Transaction.Records) * bytesPerTransaction
			}
		}
	}
	// No topic is both written and read by pipelines, so their order does not matter.
	for _, p := range z.Pipelines {
		from := z.topics[p.From]
		if z.write(p.To, float64(p.Count), from.records, from.bytes); p.Guarantee == ExactlyOnce {
			z.sends += z.rounds(from.records, p.Count) * bytesPerTransaction
		}
	}
}

func (z *sizer) write(topic string, producers, records, bytes float64) {
	t := z.topics[topic]
	t.records, t.bytes = t.records+records, t.bytes+bytes
	z.topics[topic], z.records, z.storedBytes = t, z.records+records, z.storedBytes+bytes*t.replication
	z.sends += records*bytesPerSend + producers*t.partitions*bytesPerKnownPartition
}

// rounds bounds how often some members poll and then wait for a commit, which takes 5 ms or so.
func (z *sizer) rounds(records float64, members int) float64 {
	return min(records, 200*z.seconds*float64(members))
}

func (z *sizer) addReaders() {
	for _, c := range Readers(z.Scenario) {
		var all topicSize
		for _, topic := range c.AllTopics() {
			t := z.topics[topic]
			all.partitions, all.records, all.bytes = all.partitions+t.partitions, all.records+t.records, all.bytes+t.bytes
		}
		count, config := float64(c.Count), settings.Consumer.Values(c.Config)
		copies, perRead := count, float64(bytesPerRead)
		if c.Group != "" {
			copies, perRead = 1, bytesPerRead+bytesPerWork
			z.addGroupRequests(c, config, all)
		}
		// A fetch brings one batch whatever its limits.
		perPartition := max(float64(config.Int("max.partition.fetch.bytes")), all.bytes/max(all.records, 1))
		z.inFlight += copies * min(all.bytes, all.partitions*perPartition)
		z.clients, z.reads, z.polls = z.clients+count, z.reads+copies*all.records, z.polls+copies*all.records*perRead
		z.positions += all.partitions * (copies*bytesPerPosition + count*bytesPerKnownPartition)
	}
}

func (z *sizer) addGroupRequests(c Consumer, config settings.Values, read topicSize) {
	often := func(setting string) float64 {
		return float64(c.Count) * z.seconds / max(config.Millis(setting).Seconds(), 0.001)
	}
	commits, probes := often("auto.commit.interval.ms"), 2*z.seconds
	if !config.Bool("enable.auto.commit") || slices.ContainsFunc(z.Pipelines, func(p Pipeline) bool { return p.Name == c.Name }) {
		commits = z.rounds(read.records, c.Count)
	}
	// A commit's offsets also stand in three logs.
	offsets := probes*read.partitions + 3*commits*max(read.partitions/float64(c.Count), 1)
	z.requests += often("heartbeat.interval.ms")*bytesPerOperation + (commits+probes)*bytesPerCommit + offsets*bytesPerOffset
}
