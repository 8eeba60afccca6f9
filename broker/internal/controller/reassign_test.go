package controller

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// newGrowing has orders/0 on brokers 1, 2 and 3, and brokers 4 to 6 empty.
func newGrowing(t *testing.T, properties ...string) *bench {
	b := newOrders(t, properties...)
	for id := int32(4); id <= 6; id++ {
		b.register(id, -1)
		b.beat(id)
	}
	b.transcript = nil
	return b
}

func moveOf(topic string, index int32, target []int32) *kmsg.AlterPartitionAssignmentsRequest {
	return &kmsg.AlterPartitionAssignmentsRequest{Topics: []kmsg.AlterPartitionAssignmentsRequestTopic{
		{Topic: topic, Partitions: []kmsg.AlterPartitionAssignmentsRequestTopicPartition{{Partition: index, Replicas: target}}},
	}}
}

func (b *bench) move(req *kmsg.AlterPartitionAssignmentsRequest) string {
	return codeName(call(b, (*state).alterReassignments, req).Topics[0].Partitions[0].ErrorCode)
}

func (b *bench) reassign(target ...int32) string { return b.move(moveOf("orders", 0, target)) }
func (b *bench) cancelMove() string              { return b.reassign() }

func (b *bench) moves(topics ...kmsg.ListPartitionReassignmentsRequestTopic) (text string) {
	for _, t := range call(b, (*state).listReassignments, &kmsg.ListPartitionReassignmentsRequest{Topics: topics}).Topics {
		for _, p := range t.Partitions {
			text += fmt.Sprintf("%s/%d %v +%v -%v", t.Topic, p.Partition, p.Replicas, p.AddingReplicas, p.RemovingReplicas)
		}
	}
	return text
}

func (b *bench) elect(electionType int8, topics ...kmsg.ElectLeadersRequestTopic) (codes []string) {
	for _, t := range call(b, (*state).electLeaders, &kmsg.ElectLeadersRequest{ElectionType: electionType, Topics: topics}).Topics {
		for _, p := range t.Partitions {
			codes = append(codes, codeName(p.ErrorCode))
		}
	}
	return codes
}

var firstOfOrders = kmsg.ElectLeadersRequestTopic{Topic: "orders", Partitions: []int32{0}}

func TestAMoveOffTheLeaderEndsWithANewOne(t *testing.T) {
	b := newGrowing(t)
	equal(t, b.reassign(4, 2, 3), "ok")
	equal(t, b.moves(), "orders/0 [4 2 3 1] +[4] -[1]")
	equal(t, b.moves(kmsg.ListPartitionReassignmentsRequestTopic{Topic: "orders", Partitions: []int32{7, 0}}), b.moves())
	equal(t, b.moves(kmsg.ListPartitionReassignmentsRequestTopic{Topic: "other", Partitions: []int32{0}}), "")
	equal(t, b.alter(b.proposal(1, 2, 3, 4)), "NEW_LEADER_ELECTED")
	equal(t, b.moves(), "")
	equal(t, b.orders().Replicas, []int32{4, 2, 3})
	b.expect(
		"orders/0 has leader 1 in epoch 0, ISR [1 2 3], adding [4], removing [1] (reassigned to [4 2 3])",
		"orders/0 has leader 4 in epoch 1, ISR [2 3 4] (the leader added [4], which completed the reassignment)",
	)
}

func TestALaggingReplicaThatIsKeptHoldsUpOnlyAMoveThatShrinks(t *testing.T) {
	b := newGrowing(t)
	b.alter(b.proposal(1, 3))
	b.reassign(1, 2, 4)
	equal(t, b.alter(b.proposal(1, 3, 4)), "ISR [1 4] at 1.3")
	b.reassign(1, 2)
	equal(t, b.moves(), "orders/0 [1 2 4] +[] -[4]")
	equal(t, b.alter(b.proposal(1, 4, 2)), "ISR [1 2] at 2.5")
}

func TestARemovedReplicaStaysOutOfTheELR(t *testing.T) {
	b := newGrowing(t)
	b.alter(b.proposal(1))
	equal(t, b.orders().ELR, []int32{2, 3})
	b.reassign(4, 2, 3)
	b.transcript = nil
	b.alter(b.proposal(1, 4))
	b.expect("orders/0 has leader 4 in epoch 1, ISR [4], ELR [2 3] (the leader added [4], which completed the reassignment)")
}

func TestAMoveCanBeReplacedAndCancelled(t *testing.T) {
	b := newGrowing(t)
	equal(t, b.cancelMove(), "NO_REASSIGNMENT_IN_PROGRESS")
	b.reassign(2, 3, 4)
	b.reassign(2, 3, 4)
	b.reassign(2, 3, 5)
	equal(t, b.cancelMove(), "ok")
	equal(t, b.orders().Replicas, []int32{2, 3, 1, 4})
	b.expect(
		"orders/0 has leader 1 in epoch 0, ISR [1 2 3], adding [4], removing [1] (reassigned to [2 3 4])",
		"orders/0 has leader 1 in epoch 0, ISR [1 2 3], adding [5], removing [1 4] (reassigned to [2 3 5])",
		"orders/0 has leader 1 in epoch 1, ISR [1 2 3] (the reassignment was cancelled)",
	)
}

func TestACancelThatLeavesNoISRNeedsUncleanElections(t *testing.T) {
	for unclean, want := range map[string]string{"false": "INVALID_REPLICA_ASSIGNMENT", "true": "ok"} {
		b := newGrowing(t, "unclean.leader.election.enable="+unclean)
		b.reassign(4, 5, 6)
		b.alter(b.proposal(1, 4))
		b.wait(sessionTimeout, 2, 4)
		b.register(1, -1)
		b.transcript = nil
		if equal(t, b.cancelMove(), want); want == "ok" {
			b.expect("orders/0 has leader 2 in epoch 2, ISR [2], by unclean election (the reassignment was cancelled)")
		}
		b.expect()
	}
}

func TestBadMovesChangeNothing(t *testing.T) {
	b := newGrowing(t)
	equal(t, b.move(moveOf("other", 0, []int32{1})), "UNKNOWN_TOPIC_OR_PARTITION")
	equal(t, b.move(moveOf("orders", 1, []int32{1})), "UNKNOWN_TOPIC_OR_PARTITION")
	for _, target := range [][]int32{{}, {1, 1}, {1, 9}} {
		equal(t, b.reassign(target...), "INVALID_REPLICA_ASSIGNMENT")
	}
	sameSize := moveOf("orders", 0, []int32{1, 2})
	sameSize.Version = 1
	equal(t, b.move(sameSize), "INVALID_REPLICATION_FACTOR")
	b.expect()
}

func TestThePreferredLeaderIsElectedOnlyFromTheISR(t *testing.T) {
	b := newOrders(t)
	equal(t, b.elect(preferredElection, firstOfOrders), []string{"ELECTION_NOT_NEEDED"})
	equal(t, b.elect(preferredElection), nil)
	b.alter(b.proposal(1, 2))
	b.reassign(3, 2, 1)
	equal(t, b.elect(preferredElection), []string{"PREFERRED_LEADER_NOT_AVAILABLE"})
	b.alter(b.proposal(1, 2, 3))
	b.transcript = nil
	equal(t, b.elect(preferredElection, kmsg.ElectLeadersRequestTopic{Topic: "orders", Partitions: []int32{0, 1}}),
		[]string{"ok", "UNKNOWN_TOPIC_OR_PARTITION"})
	equal(t, b.elect(2, firstOfOrders), []string{"INVALID_REQUEST"})
	b.expect("orders/0 has leader 3 in epoch 1, ISR [1 2 3] (a preferred election was requested)")
}

func TestAnUncleanElectionOnRequestOverridesTheTopic(t *testing.T) {
	b := lastReplicaStanding(t)
	equal(t, b.elect(uncleanElection, firstOfOrders), []string{"ELIGIBLE_LEADERS_NOT_AVAILABLE"})
	b.beat(3)
	equal(t, b.elect(preferredElection, firstOfOrders), []string{"PREFERRED_LEADER_NOT_AVAILABLE"})
	equal(t, b.elect(uncleanElection), []string{"ok"})
	equal(t, b.elect(uncleanElection, firstOfOrders), []string{"ELECTION_NOT_NEEDED"})
	b.expect("broker 3 was unfenced", "orders/0 has leader 3 in epoch 2, ISR [3], by unclean election (an unclean election was requested)")
}
