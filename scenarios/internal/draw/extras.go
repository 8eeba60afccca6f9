package draw

import (
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

// addCleaning gives a topic whose segments roll the further ways in which Kafka removes records: by size, and by
// compaction with its lags and tombstones.
func (d dice) addCleaning(s *spec.Scenario) {
	config := s.Topics[0].Config
	if config["segment.ms"] == "" {
		return
	}
	if config["cleanup.policy"] != "compact" {
		if d.chance(30) {
			config["retention.bytes"] = oneOf(d, "1000", "4000")
		}
		return
	}
	if d.chance(25) {
		config["cleanup.policy"], config["retention.ms"] = "compact,delete", "6000"
	}
	if d.chance(50) {
		config["min.cleanable.dirty.ratio"] = "0.01"
	}
	if d.chance(30) {
		config["min.compaction.lag.ms"] = oneOf(d, "1000", "4000")
	}
	if d.chance(60) {
		config["delete.retention.ms"] = oneOf(d, "500", "3000")
		s.Producers[0].Tombstones = oneOf(d, 0.1, 0.5)
	}
}

// addRival starts a second producer under the transactional id of the first, so that each fences the other in turn.
// Over several partitions, one that is fenced can still reach a leader that has not heard of that.
func (d dice) addRival(s *spec.Scenario) {
	p := &s.Producers[0]
	if p.Transaction == nil || !d.chance(12) {
		return
	}
	if p.Count, p.Transaction.ID = 2, p.Name; d.chance(60) {
		s.Topics[0].Partitions, p.Keys, p.Transaction.Records = 3, 8, oneOf(d, 1, 2, 3)
	}
}

// addRewriting has leaders change the batches that they store, and not only number them.
func (d dice) addRewriting(s *spec.Scenario) {
	if d.chance(4) {
		s.Topics[0].Config["compression.type"] = oneOf(d, "snappy", "lz4", "uncompressed")
	}
	if d.chance(4) {
		s.Topics[0].Config["message.timestamp.type"] = "LogAppendTime"
	}
}

// addZones spreads the nodes over zones, and mostly has consumers fetch from the replica in their own.
func (d dice) addZones(s *spec.Scenario) {
	if s.Cluster.Brokers < 2 || !d.chance(12) {
		return
	}
	if s.Cluster.Zones.Names = []string{"a", "b", "c"}[:d.between(2, min(3, s.Cluster.Brokers))]; d.chance(80) {
		s.Cluster.Config["replica.selector.class"] = "org.apache.kafka.common.replica.RackAwareReplicaSelector"
	}
}
