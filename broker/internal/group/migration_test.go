package group_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/rig"
)

// syncs gives the member some partitions if it leads, and requires those that it gets.
func (j *joiner) syncs(want string, given ...int32) {
	j.lab.T.Helper()
	assignment := kmsg.ConsumerMemberAssignment{Topics: []kmsg.ConsumerMemberAssignmentTopic{{Topic: rig.Topic, Partitions: given}}}
	resp := rig.Ask[*kmsg.SyncGroupResponse](j.lab.Cluster, j.lab.coordinator, &kmsg.SyncGroupRequest{
		Version: 4, Group: classicID, Generation: j.generation, MemberID: j.request.MemberID, InstanceID: j.request.InstanceID,
		GroupAssignment: []kmsg.SyncGroupRequestGroupAssignment{{MemberID: j.request.MemberID, MemberAssignment: assignment.AppendTo(nil)}},
	})
	rig.RequireCode(j.lab.T, resp.ErrorCode, nil)
	rig.RequireEqual(j.lab.T, assignment.ReadFrom(resp.MemberAssignment), nil)
	var got []int32
	for _, topic := range assignment.Topics {
		got = append(got, topic.Partitions...)
	}
	rig.RequireEqual(j.lab.T, fmt.Sprint(got), want)
}

func (j *joiner) rejoinsOwning(indexes ...int32) *joiner {
	j.lab.T.Helper()
	j.request.Protocols[0].Metadata = (&kmsg.ConsumerMemberMetadata{
		Version: 1, Topics: []string{rig.Topic}, OwnedPartitions: []kmsg.ConsumerMemberMetadataOwnedPartition{{Topic: rig.Topic, Partitions: indexes}},
	}).AppendTo(nil)
	j.send().joined(nil)
	return j
}

// upgraded has a classic member that holds all four partitions in epoch 1, and b, which has just converted the group.
func upgraded(t *testing.T, instance *string, settings ...string) (*beatGroup, *joiner) {
	g := newBeatGroup(t, 1, settings...)
	old := (&classicLab{Cluster: g.Cluster, coordinator: g.coordinator}).joiner("range")
	old.request.InstanceID = instance
	old.join().joined(nil)
	old.syncs("[0 1 2 3]", 0, 1, 2, 3)
	g.beat("b", 0, "2 []")
	return g, old
}

func TestAClassicMemberHandsOverPartitionsOnlyByJoiningWithoutThem(t *testing.T) {
	g, old := upgraded(t, nil)
	old.lab.restartOnlyBroker()
	g.requireListing("consumer Reconciling")
	g.commit(old.request.MemberID, 1, 3, nil)
	old.heartbeat(kerr.RebalanceInProgress)
	old.rejoinsOwning(0, 1, 2, 3).syncs("[0 1]")
	g.beat("b", 2, "2")
	old.heartbeat(kerr.RebalanceInProgress)
	old.rejoinsOwning(0, 1).syncs("[0 1]")
	old.heartbeat(nil)
	g.beat("b", 2, "2 [2 3]")
	g.commit(old.request.MemberID, 1, 3, kerr.IllegalGeneration)
	g.requireListing("consumer Stable")

	old.leave(nil)
	g.beat("b", 2, "3 [0 1 2 3]")
}

func TestAClassicMemberThatOnlySendsHeartbeatsIsRemoved(t *testing.T) {
	g, old := upgraded(t, nil)
	old.heartbeat(kerr.RebalanceInProgress)
	g.World.RunFor(15 * time.Second)
	old.heartbeat(kerr.RebalanceInProgress)
	g.World.RunFor(6 * time.Second)
	old.heartbeat(kerr.UnknownMemberID)
	g.beat("b", 2, "3 [0 1 2 3]")
}

func TestAGroupConvertsBackWhenItsLastNewMemberGoes(t *testing.T) {
	for policy, want := range map[string]string{"bidirectional": "classic PreparingRebalance", "upgrade": "consumer Assigning"} {
		g, old := upgraded(t, nil, "group.consumer.migration.policy="+policy)
		old.rejoinsOwning().syncs("[0 1]")
		old.lab.joiner("other").send().joined(kerr.InconsistentGroupProtocol)
		g.beat("b", -1, "-1")
		g.requireListing(want)
		old.rejoinsOwning().syncs("[0 1 2 3]", 0, 1, 2, 3)
		old.lab.restartOnlyBroker()
		old.heartbeat(nil)
	}
}

func TestAStaticMemberChangesProtocolAndKeepsItsPartitions(t *testing.T) {
	g, old := upgraded(t, new("one"))
	old.rejoinsOwning().syncs("[0 1]")
	g.beat("a", 0, "2 [0 1]", beatAs("one"))
	old.heartbeat(kerr.FencedInstanceID)
	g.beat("b", -1, "-1")
	g.beat("a", 2, "3 [0 1 2 3]")

	old.request.MemberID = ""
	old.rejoinsOwning().syncs("[0 1 2 3]")
	g.requireListing("classic Stable")
}

func TestAGroupWhoseAssignmentsCannotBeCarriedOverStaysClassic(t *testing.T) {
	g := newBeatGroup(t, 1)
	classic := &classicLab{Cluster: g.Cluster, coordinator: g.coordinator}
	member := classic.joiner("range")
	classic.settle(member)
	g.beat("a", 0, "GROUP_ID_NOT_FOUND")
	member.heartbeat(nil)
}

func TestACommitByIDMissesATopicThatWasMadeAgain(t *testing.T) {
	g := newBeatGroup(t, 1)
	commit := func(id [16]byte, want *kerr.Error) {
		t.Helper()
		topic := rig.Ask[*kmsg.OffsetCommitResponse](g.Cluster, 1, &kmsg.OffsetCommitRequest{Version: 10, Group: "g", Generation: -1, Topics: []kmsg.OffsetCommitRequestTopic{
			{TopicID: id, Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Offset: 7}}},
		}}).Topics[0]
		rig.RequireEqual(t, topic.TopicID, id)
		rig.RequireCode(t, topic.Partitions[0].ErrorCode, want)
	}
	fetch := func(topics ...kmsg.OffsetFetchRequestGroupTopic) []kmsg.OffsetFetchResponseGroupTopic {
		return rig.Ask[*kmsg.OffsetFetchResponse](g.Cluster, 1, &kmsg.OffsetFetchRequest{
			Version: 10, Groups: []kmsg.OffsetFetchRequestGroup{{Group: "g", MemberEpoch: -1, Topics: topics}},
		}).Groups[0].Topics
	}
	commit(g.topicID, nil)
	rig.RequireEqual(t, fmt.Sprint(fetch()[0].TopicID, fetch()[0].Partitions[0].Offset), fmt.Sprint(g.topicID, 7))
	g.DeleteTopic(6, nil)
	g.CreateTopic([][]int32{{1}})
	commit(g.topicID, kerr.UnknownTopicID)
	rig.RequireEqual(t, len(fetch()), 0)
	rig.RequireCode(t, fetch(kmsg.OffsetFetchRequestGroupTopic{TopicID: g.topicID, Partitions: []int32{0}})[0].Partitions[0].ErrorCode, kerr.UnknownTopicID)
}
