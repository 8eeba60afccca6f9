package controller

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
)

// lastReplicaStanding leaves broker 1 alone in the ISR, with 2 the last to have left, and then silences all three.
func lastReplicaStanding(t *testing.T, properties ...string) *bench {
	b := newOrders(t, properties...)
	b.alter(b.proposal(1, 2))
	b.alter(b.proposal(1))
	b.wait(sessionTimeout, 1)
	b.wait(sessionTimeout)
	b.transcript = nil
	return b
}

func TestTheELRHoldsWhoeverLeavesBelowMinISR(t *testing.T) {
	b := newOrders(t)
	equal(t, b.alter(b.proposal(1, 2)), "ISR [1 2] at 0.1")
	equal(t, b.alter(b.proposal(1)), "ISR [1] at 0.2")
	b.wait(sessionTimeout, 2, 3)
	equal(t, b.alter(b.proposal(2, 3)), "ISR [2 3] at 1.4")
	b.expect(
		"orders/0 has leader 1 in epoch 0, ISR [1 2] (the leader dropped [3])",
		"orders/0 has leader 1 in epoch 0, ISR [1], ELR [2] (the leader dropped [2])",
		"broker 1 was fenced: no heartbeat for 9s",
		"orders/0 has leader 2 in epoch 1, ISR [2], ELR [1] (broker 1 was fenced)",
		"orders/0 has leader 2 in epoch 1, ISR [2 3] (the leader added [3])",
	)
}

func TestAnUncleanRestartYieldsToTheELR(t *testing.T) {
	b := lastReplicaStanding(t)
	b.register(1, -1)
	b.beat(1, 3)
	b.register(2, b.epoch(2))
	b.beat(2)
	b.expect(
		"broker 1 registered after an unclean shutdown",
		"orders/0 has no leader, ISR [], ELR [2] (broker 1 restarted after an unclean shutdown)",
		"broker 1 was unfenced",
		"broker 3 was unfenced",
		"broker 2 registered",
		"broker 2 was unfenced",
		"orders/0 has leader 2 in epoch 2, ISR [2] (broker 2 was unfenced)",
	)
}

func TestWithoutTheELRAnUncleanRestartLeadsAgain(t *testing.T) {
	b := lastReplicaStanding(t, "eligible.leader.replicas.version=0")
	b.beat(2)
	b.register(1, -1)
	b.beat(1)
	b.expect(
		"broker 2 was unfenced",
		"broker 1 registered after an unclean shutdown",
		"broker 1 was unfenced",
		"orders/0 has leader 1 in epoch 2, ISR [1] (broker 1 was unfenced)",
	)
}

func TestTheLastKnownLeaderIsElectedOnlyOnceItIsBack(t *testing.T) {
	b := lastReplicaStanding(t)
	b.register(1, -1)
	b.register(2, -1)
	b.beat(2, 3)
	equal(t, b.orders(), &metadata.Partition{
		Leader: -1, LeaderEpoch: 1, PartitionEpoch: 5, Replicas: []int32{1, 2, 3}, ISR: []int32{}, LastKnownELR: []int32{1},
	})
	b.transcript = nil
	b.beat(1)
	b.expect("broker 1 was unfenced", "orders/0 has leader 1 in epoch 2, ISR [1], by last-known-leader election (broker 1 was unfenced)")
	equal(t, b.orders().LastKnownELR, nil)
}

func TestAnUncleanElectionTakesAnyReplicaAndEmptiesTheELR(t *testing.T) {
	b := lastReplicaStanding(t, "unclean.leader.election.enable=true")
	b.beat(3)
	b.expect("broker 3 was unfenced", "orders/0 has leader 3 in epoch 2, ISR [3], by unclean election (broker 3 was unfenced)")
}

func TestATopicMayAllowUncleanElectionsByItself(t *testing.T) {
	b := newBench(t, 2)
	b.wait(sessionTimeout, 1)
	b.create(assigned(topic("a", -1, -1), []int32{1, 2}), assigned(topic("b", -1, -1, "unclean.leader.election.enable=true"), []int32{1, 2}))
	b.beat(2)
	b.transcript = nil
	b.wait(sessionTimeout, 2)
	b.expect(
		"broker 1 was fenced: no heartbeat for 9s",
		"a/0 has no leader, ISR [], ELR [1] (broker 1 was fenced)",
		"b/0 has leader 2 in epoch 1, ISR [2], by unclean election (broker 1 was fenced)",
	)
}

func TestBadISRProposalsChangeNothing(t *testing.T) {
	type request = kmsg.AlterPartitionRequest
	part := func(r *request) *kmsg.AlterPartitionRequestTopicPartition { return &r.Topics[0].Partitions[0] }
	b := newOrders(t)
	for _, c := range []struct {
		want  string
		spoil func(*request)
	}{
		{"STALE_BROKER_EPOCH", func(r *request) { r.BrokerEpoch-- }},
		{"UNKNOWN_TOPIC_ID", func(r *request) { r.Topics[0].TopicID[0]++ }},
		{"UNKNOWN_TOPIC_OR_PARTITION", func(r *request) { part(r).Partition = -1 }},
		{"NOT_CONTROLLER", func(r *request) { part(r).LeaderEpoch++ }},
		{"NOT_CONTROLLER", func(r *request) { part(r).PartitionEpoch++ }},
		{"FENCED_LEADER_EPOCH", func(r *request) { part(r).LeaderEpoch-- }},
		{"INVALID_UPDATE_VERSION", func(r *request) { part(r).PartitionEpoch-- }},
		{"INVALID_REQUEST", func(r *request) { r.BrokerID, r.BrokerEpoch = 2, b.epoch(2) }},
		{"INVALID_REQUEST", func(r *request) { part(r).NewEpochISR[0].BrokerID = 3 }},
		{"INVALID_REQUEST", func(r *request) { part(r).NewEpochISR[1].BrokerID = 1 }},
		{"INVALID_REQUEST", func(r *request) { part(r).NewEpochISR[1].BrokerID = 4 }},
		{"INVALID_REQUEST", func(r *request) { part(r).LeaderRecoveryState = 1 }},
	} {
		req := b.proposal(1, 2)
		c.spoil(req)
		equal(t, b.alter(req), c.want)
	}
	b.expect()
}

func TestADelayedProposalCannotAdmitAFencedOrRestartedReplica(t *testing.T) {
	b := newOrders(t)
	b.alter(b.proposal(1, 2))
	delayed := b.proposal(1, 2, 3)
	b.wait(sessionTimeout, 1, 2)
	equal(t, b.alter(delayed), "INELIGIBLE_REPLICA")
	b.register(3, -1)
	b.beat(3)
	equal(t, b.alter(delayed), "INELIGIBLE_REPLICA")
	equal(t, b.alter(b.proposal(1, 2, 3)), "ISR [1 2 3] at 0.2")
}
