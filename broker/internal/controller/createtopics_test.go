package controller

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
)

func TestBadTopicsAreRefusedWithTheCause(t *testing.T) {
	b := newBench(t, 3)
	b.create(topic("a.b", 1, 1))
	b.wait(sessionTimeout, 1, 2)
	b.transcript = nil
	manual := topic("t", -1, -1)
	twice, gap := assigned(manual, []int32{1}, []int32{1}), assigned(manual, []int32{1})
	twice.ReplicaAssignment[1].Partition, gap.ReplicaAssignment[0].Partition = 0, 1
	for _, c := range []struct {
		asked         kmsg.CreateTopicsRequestTopic
		code, message string
	}{
		{topic("a b", 1, 1), "INVALID_TOPIC_EXCEPTION", "contains one or more characters"},
		{topic("a.b", 1, 1), "TOPIC_ALREADY_EXISTS", "Topic 'a.b' already exists."},
		{topic("a_b", 1, 1), "INVALID_TOPIC_EXCEPTION", "collides with existing topic: a.b"},
		{topic("__cluster_metadata", 1, 1), "INVALID_REQUEST", "is prohibited"},
		{topic("t", 0, 1), "INVALID_PARTITIONS", "non-positive"},
		{topic("t", 10_001, 1), "POLICY_VIOLATION", "The limit is 10000."},
		{topic("t", 1, -2), "INVALID_REPLICATION_FACTOR", "larger than 0"},
		{topic("t", 1, 4), "INVALID_REPLICATION_FACTOR", "of 4 cannot be reached because only 3 broker(s)"},
		{topic("t", 1, 1, "retention.sm=1"), "INVALID_CONFIG", "Unknown topic config name: retention.sm (did you mean retention.ms?)"},
		{topic("t", 1, 1, "retention.ms=1h"), "INVALID_CONFIG", "retention.ms must be a whole number"},
		{topic("t", 1, 1, "retention.ms"), "INVALID_CONFIG", "Null value"},
		{topic("t", 1, 1, "min.compaction.lag.ms=2", "max.compaction.lag.ms=1"), "INVALID_CONFIG", "conflict"},
		{topic("t", 1, 1, "remote.storage.enable=true"), "INVALID_CONFIG", "Tiered Storage"},
		{assigned(topic("t", -1, 1), []int32{1}), "INVALID_REQUEST", "replication factor was not set to -1"},
		{assigned(topic("t", 1, -1), []int32{1}), "INVALID_REQUEST", "numPartitions was not set to -1"},
		{assigned(manual, nil), "INVALID_REPLICA_ASSIGNMENT", "empty replica list"},
		{assigned(manual, []int32{9}), "INVALID_REPLICA_ASSIGNMENT", "broker 9, but no such broker"},
		{assigned(manual, []int32{1, 1}), "INVALID_REPLICA_ASSIGNMENT", "more than once"},
		{assigned(manual, []int32{1}, []int32{1, 2}), "INVALID_REPLICA_ASSIGNMENT", "not consistent"},
		{assigned(manual, []int32{3}), "INVALID_REPLICA_ASSIGNMENT", "are fenced"},
		{twice, "INVALID_REPLICA_ASSIGNMENT", "multiple manual partition assignments"},
		{gap, "INVALID_REPLICA_ASSIGNMENT", "consecutive"},
	} {
		answer := b.create(c.asked)[0]
		if codeName(answer.ErrorCode) != c.code || !strings.Contains(*answer.ErrorMessage, c.message) {
			t.Errorf("got %s, want %s with %q", codeName(answer.ErrorCode), c.code, c.message)
		}
	}
	b.expect()
	b.wait(sessionTimeout)
	equal(t, *b.create(topic("t", 1, 1))[0].ErrorMessage, "Unable to replicate the partition 1 time(s): All brokers are currently fenced.")
}

func TestADuplicateNameSpoilsOnlyItself(t *testing.T) {
	b := newBench(t, 1)
	answers := b.create(topic("a", 1, 1), topic("b", 1, 1), topic("a", 1, 1))
	equal(t, len(answers), 2)
	equal(t, *answers[0].ErrorMessage, "Duplicate topic name.")
	b.expect("b/0 has leader 1 in epoch 0, ISR [1]")
}

func TestValidateOnlyAnswersInFullAndCreatesNothing(t *testing.T) {
	b := newBench(t, 2, "num.partitions=5", "default.replication.factor=2", "log.retention.hours=1")
	answer := call(b, (*state).createTopics, &kmsg.CreateTopicsRequest{
		ValidateOnly: true, Topics: []kmsg.CreateTopicsRequestTopic{topic("t", -1, -1, "flush.messages=1")},
	}).Topics[0]
	equal(t, answer.NumPartitions, 5)
	equal(t, answer.ReplicationFactor, 2)
	configs := map[string]string{}
	for _, c := range answer.Configs {
		configs[c.Name] = fmt.Sprint(*c.Value, " ", kmsg.ConfigSource(c.Source))
	}
	equal(t, configs["flush.messages"], "1 DYNAMIC_TOPIC_CONFIG")
	equal(t, configs["retention.ms"], "3600000 STATIC_BROKER_CONFIG")
	equal(t, configs["cleanup.policy"], "delete DEFAULT_CONFIG")
	equal(t, b.state.image.Topic("t"), nil)
}

func TestAFencedBrokerIsPlacedLastAndOutsideTheISR(t *testing.T) {
	b := newBench(t, 3)
	b.wait(sessionTimeout, 2, 3)
	b.create(topic("orders", 1, 3), topic("small", 1, 2))
	equal(t, b.orders().Replicas, []int32{2, 3, 1})
	equal(t, b.orders().ISR, []int32{2, 3})
	equal(t, b.replayed.Topic("small").Partitions[0].Replicas, []int32{3, 2})
}

// spread is the gap between the most and the least loaded of brokers 1 to n, counting each partition's first replicas.
func spread(topics []*metadata.Topic, n int32, first int) int {
	counts := make([]int, n)
	for _, t := range topics {
		for _, p := range t.Partitions {
			for _, id := range p.Replicas[:first] {
				counts[id-1]++
			}
		}
	}
	return slices.Max(counts) - slices.Min(counts)
}

func TestLeadersAndReplicasAreSpreadEvenly(t *testing.T) {
	for n := int32(1); n <= 7; n++ {
		for replication := 1; replication <= int(n); replication++ {
			for _, partitions := range []int32{1, 2, 3, 12, 25} {
				b := newBench(t, n)
				for i := range 50 / partitions {
					b.create(topic(fmt.Sprintf("t%02d", i), partitions, int16(replication)))
					all := b.replayed.Topics()
					got := []int{spread(all[i:], n, 1), spread(all, n, 1), spread(all[i:], n, replication), spread(all, n, replication)}
					if slices.Max(got[:2]) > 1 || slices.Max(got[2:]) > 2 {
						t.Fatalf("%d brokers, %d replicas, %d topics of %d: leaders and replicas are off by %v", n, replication, i+1, partitions, got)
					}
				}
			}
		}
	}
}

func TestAFailedLeadersPartitionsAreSharedOut(t *testing.T) {
	b := newBench(t, 3)
	b.create(topic("t", 12, 3))
	b.wait(sessionTimeout, 2, 3)
	led := map[int32]int{}
	for _, p := range b.replayed.Topic("t").Partitions {
		led[p.Leader]++
	}
	equal(t, led, map[int32]int{2: 6, 3: 6})
}

func TestEachPartitionSpansTheRacks(t *testing.T) {
	b := newBench(t, 0)
	for i, rack := range []string{"a", "a", "a", "b", "b", "c"} {
		call(b, (*state).register, &kmsg.BrokerRegistrationRequest{BrokerID: int32(i), Rack: &rack})
		b.beat(int32(i))
	}
	b.create(topic("t", 12, 3))
	for _, p := range b.replayed.Topic("t").Partitions {
		racks := map[string]bool{}
		for _, id := range p.Replicas {
			racks[b.replayed.Broker(id).Rack] = true
		}
		equal(t, slices.Sorted(maps.Keys(racks)), []string{"a", "b", "c"})
	}
}
