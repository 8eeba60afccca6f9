package group_test

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/rig"
)

func (g *beatGroup) requireListing(want string) {
	g.T.Helper()
	var got []string
	for _, line := range rig.Ask[*kmsg.ListGroupsResponse](g.Cluster, g.coordinator, &kmsg.ListGroupsRequest{Version: 5}).Groups {
		got = append(got, line.GroupType, line.GroupState)
	}
	rig.RequireEqual(g.T, strings.Join(got, " "), want)
}

func TestWithoutMigrationAGroupChangesProtocolOnlyWhileEmptyAndKeepsItsOffsets(t *testing.T) {
	g := newBeatGroup(t, 1, "group.consumer.migration.policy=disabled")
	classic := &classicLab{Cluster: g.Cluster, coordinator: g.coordinator}
	g.beat("a", 0, "2 [0 1 2 3]")
	g.commit("a", 2, 0, nil)
	classic.joiner("range").send().joined(kerr.InconsistentGroupProtocol)
	g.requireListing("consumer Stable")

	g.beat("a", -1, "-1")
	member := classic.joiner("range")
	classic.settle(member)
	g.beat("a", 0, "GROUP_ID_NOT_FOUND")
	g.requireListing("classic Stable")
	classic.requireOffset(1)

	member.leave(nil)
	g.beat("a", 0, "2 [0 1 2 3]")
	classic.restartOnlyBroker()
	g.requireListing("consumer Stable")
	classic.requireOffset(1)
}

func TestAConsumerGroupAndItsOffsetsAreDeletedOnlyWhenOutOfUse(t *testing.T) {
	g := newBeatGroup(t, 1)
	deleteGroup := func(want *kerr.Error) {
		t.Helper()
		rig.RequireCode(t, rig.Ask[*kmsg.DeleteGroupsResponse](g.Cluster, 1, &kmsg.DeleteGroupsRequest{Groups: []string{"g"}}).Groups[0].ErrorCode, want)
	}
	g.beat("a", 0, "2 [0 1 2 3]")
	g.commit("a", 2, 0, nil)
	deleteGroup(kerr.NonEmptyGroup)
	rig.RequireCode(t, rig.Ask[*kmsg.OffsetDeleteResponse](g.Cluster, 1, &kmsg.OffsetDeleteRequest{
		Group: "g", Topics: []kmsg.OffsetDeleteRequestTopic{{Topic: rig.Topic, Partitions: []kmsg.OffsetDeleteRequestTopicPartition{{}}}},
	}).Topics[0].Partitions[0].ErrorCode, kerr.GroupSubscribedToTopic)

	g.beat("a", -1, "-1")
	deleteGroup(nil)
	classic := &classicLab{Cluster: g.Cluster, coordinator: g.coordinator}
	classic.restartOnlyBroker()
	g.requireListing("")
	classic.requireOffset(-1)
}

func TestAConsumerGroupFencesATransactionsOffsetsInTheClassicProtocolsTerms(t *testing.T) {
	g := newBeatGroup(t, 1, "transaction.partition.verification.enable=false")
	g.shareBetweenTwo()
	for epoch, want := range []*kerr.Error{kerr.IllegalGeneration, kerr.IllegalGeneration, nil, nil, kerr.IllegalGeneration} {
		rig.RequireCode(t, rig.Ask[*kmsg.TxnOffsetCommitResponse](g.Cluster, 1, &kmsg.TxnOffsetCommitRequest{
			Version: 4, TransactionalID: "writer", Group: "g", MemberID: "a", Generation: int32(epoch),
			Topics: []kmsg.TxnOffsetCommitRequestTopic{{Topic: rig.Topic, Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{{}}}},
		}).Topics[0].Partitions[0].ErrorCode, want)
	}
}
