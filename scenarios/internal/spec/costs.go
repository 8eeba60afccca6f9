package spec

import (
	"cmp"
	"math/rand/v2"
	"time"

	"github.com/brokerlab/brokerlab/cluster"
)

// RecoveryTime is how long a broker takes to check its logs after an unclean end.
type RecoveryTime = cluster.RecoveryTime

// What Apache Kafka takes. docs/internals/fidelity.md has the measurements.
const (
	kafkaLeastStart, kafkaMostStart = 1200 * time.Millisecond, 2800 * time.Millisecond
	kafkaRequestTime                = 600 * time.Microsecond
	kafkaPartitionRecovery          = 5 * time.Millisecond
	kafkaGiBRecovery                = 500 * time.Millisecond
)

// WithKafkasCosts gives simulated servers Apache Kafka's times, where the scenario names no others. Kafka's start varies,
// so the seed draws it.
func (c Cluster) WithKafkasCosts(seed uint64) Cluster {
	start := kafkaLeastStart + time.Duration(rand.New(rand.NewPCG(seed, 0)).Int64N(int64(kafkaMostStart-kafkaLeastStart)))
	c.StartTime, c.RequestTime = cmp.Or(c.StartTime, &start), cmp.Or(c.RequestTime, new(kafkaRequestTime))
	c.RecoveryTime = cmp.Or(c.RecoveryTime, &RecoveryTime{Partition: kafkaPartitionRecovery, GiB: kafkaGiBRecovery})
	return c
}

// LongestStart bounds the start time of a simulated server on any seed.
func (c Cluster) LongestStart() time.Duration { return *cmp.Or(c.StartTime, new(kafkaMostStart)) }

// Costs is the times that the cluster names, with zero for the rest.
func (c Cluster) Costs() (start time.Duration, recovery RecoveryTime, request time.Duration) {
	return *cmp.Or(c.StartTime, &start), *cmp.Or(c.RecoveryTime, &recovery), *cmp.Or(c.RequestTime, &request)
}

func (v *validator) costs() {
	start, recovery, request := v.Cluster.Costs()
	within(v, path{"cluster", "start-time"}, start, 0, maxStartTime)
	within(v, path{"cluster", "recovery-time", "partition"}, recovery.Partition, 0, time.Second)
	within(v, path{"cluster", "recovery-time", "gib"}, recovery.GiB, 0, maxStartTime)
	within(v, path{"cluster", "request-time"}, request, 0, time.Second)
}
