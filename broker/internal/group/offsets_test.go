package group_test

import (
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/rig"
)

func TestOffsetsInEveryVersion(t *testing.T) {
	l := newClassicLab(t, 1)
	for version := int16(2); version <= 9; version++ {
		req := standaloneCommit(int64(version))
		req.Version, req.RetentionTimeMillis, req.Topics[0].Partitions[0].Metadata = version, -1, new("é\x00")
		l.requireCommit(req, nil)
		got := rig.Ask[*kmsg.OffsetFetchResponse](l.Cluster, 1, firstOffsetRequest(min(version-1, 7))).Topics[0].Partitions[0]
		rig.RequireEqual(t, got.Offset, int64(version))
		rig.RequireEqual(t, *got.Metadata, "é\x00")
	}
	groups := rig.Ask[*kmsg.OffsetFetchResponse](l.Cluster, 1, &kmsg.OffsetFetchRequest{Version: 9, Groups: []kmsg.OffsetFetchRequestGroup{
		{Group: classicID},
		{Group: classicID, Topics: []kmsg.OffsetFetchRequestGroupTopic{}},
		{Group: "other", Topics: []kmsg.OffsetFetchRequestGroupTopic{{Topic: rig.Topic, Partitions: []int32{0}}}},
	}}).Groups
	rig.RequireEqual(t, groups[0].Topics[0].Partitions[0].Offset, 9)
	rig.RequireEqual(t, len(groups[1].Topics), 0)
	rig.RequireEqual(t, groups[2].Topics[0].Partitions[0].Offset, -1)
	rig.RequireEqual(t, *groups[2].Topics[0].Partitions[0].Metadata, "")
}

func TestOffsetCommitRefusals(t *testing.T) {
	l := newClassicLab(t, 1)
	refuse := func(want *kerr.Error, spoil func(*kmsg.OffsetCommitRequest)) {
		t.Helper()
		req := standaloneCommit(1)
		spoil(req)
		l.requireCommit(req, want)
	}
	refuse(kerr.GroupIDNotFound, func(r *kmsg.OffsetCommitRequest) { r.Generation = 1 })
	refuse(kerr.IllegalGeneration, func(r *kmsg.OffsetCommitRequest) { r.Version, r.Generation = 8, 1 })
	refuse(kerr.InvalidGroupID, func(r *kmsg.OffsetCommitRequest) { r.Group = strings.Repeat("x", 40_000) })
	refuse(kerr.UnknownTopicOrPartition, func(r *kmsg.OffsetCommitRequest) { r.Topics[0].Partitions[0].Partition = 2 })
	refuse(kerr.OffsetMetadataTooLarge, func(r *kmsg.OffsetCommitRequest) {
		r.Topics[0].Partitions[0].Metadata = new(strings.Repeat("x", 4097))
	})
	refuse(kerr.InvalidCommitOffsetSize, func(r *kmsg.OffsetCommitRequest) {
		for range 300 {
			r.Topics[0].Partitions = append(r.Topics[0].Partitions, kmsg.OffsetCommitRequestTopicPartition{Metadata: new(strings.Repeat("x", 4096))})
		}
	})
	l.requireOffset(-1)
}

func TestOffsetThatTimedOutIsHiddenUntilItCommits(t *testing.T) {
	l := newClassicLab(t, 3)
	l.requireCommit(standaloneCommit(1), nil)
	heal := l.Cut(l.coordinator, l.followers()...)
	l.requireCommit(standaloneCommit(2), kerr.CoordinatorNotAvailable)
	l.requireOffset(1)

	req := firstOffsetRequest(7)
	req.RequireStable = true
	stable := rig.SendOn[*kmsg.OffsetFetchResponse](l.Cluster, l.Dial(l.coordinator), req)
	l.World.RunFor(100 * time.Millisecond)
	rig.RequireEqual(t, stable.Came, false)
	heal()
	rig.RequireEqual(t, stable.Wait().Topics[0].Partitions[0].Offset, 2)
	l.requireOffset(2)

	elsewhere := rig.Ask[*kmsg.OffsetFetchResponse](l.Cluster, l.followers()[0], firstOffsetRequest(1))
	rig.RequireCode(t, elsewhere.Topics[0].Partitions[0].ErrorCode, kerr.NotCoordinator)
}

func (l *classicLab) restartOnlyBroker() {
	l.Stop(1)
	l.Start(1)
	l.locate(1)
}

func TestOffsetsExpireOnceTheGroupHasBeenEmptyForTheRetention(t *testing.T) {
	l := newClassicLab(t, 1, "offsets.retention.minutes=1", "offsets.retention.check.interval.ms=5000")
	a := l.joiner("range")
	l.settle(a)
	a.commit(3, nil)
	for range 4 {
		l.World.RunFor(20 * time.Second)
		a.heartbeat(nil)
	}
	a.leave(nil)
	l.restartOnlyBroker()
	l.World.RunFor(45 * time.Second)
	l.requireOffset(3)
	l.World.RunFor(20 * time.Second)
	l.requireOffset(-1)

	l.restartOnlyBroker()
	l.requireOffset(-1)
	l.requireGroup("Dead", 0)
}

func TestOffsetExpiresWhenAnOldClientAsked(t *testing.T) {
	l := newClassicLab(t, 1, "offsets.retention.check.interval.ms=1000")
	req := standaloneCommit(3)
	req.Version, req.RetentionTimeMillis = 2, 10_000
	l.requireCommit(req, nil)
	l.restartOnlyBroker()
	l.requireOffset(3)
	l.requireGroup("Empty", 0)
	l.World.RunFor(11 * time.Second)
	l.requireOffset(-1)
}

func TestOffsetsAndGroupsAreDeletedOnlyWhenOutOfUse(t *testing.T) {
	l := newClassicLab(t, 1)
	deleteOffset := func(want *kerr.Error) {
		t.Helper()
		resp := rig.Ask[*kmsg.OffsetDeleteResponse](l.Cluster, 1, &kmsg.OffsetDeleteRequest{Group: classicID, Topics: []kmsg.OffsetDeleteRequestTopic{
			{Topic: rig.Topic, Partitions: []kmsg.OffsetDeleteRequestTopicPartition{{}}},
		}})
		rig.RequireCode(t, resp.Topics[0].Partitions[0].ErrorCode, want)
	}
	deleteGroup := func(want *kerr.Error) {
		t.Helper()
		rig.RequireCode(t, rig.Ask[*kmsg.DeleteGroupsResponse](l.Cluster, 1, &kmsg.DeleteGroupsRequest{Version: 2, Groups: []string{classicID}}).Groups[0].ErrorCode, want)
	}
	listed := func(state string) int {
		return len(rig.Ask[*kmsg.ListGroupsResponse](l.Cluster, 1, &kmsg.ListGroupsRequest{Version: 5, StatesFilter: []string{state}, TypesFilter: []string{"Classic"}}).Groups)
	}
	a := l.joiner("range")
	l.settle(a)
	a.commit(3, nil)
	rig.RequireEqual(t, listed("stable"), 1)
	rig.RequireEqual(t, listed("Empty"), 0)
	rig.RequireEqual(t, string(l.described(6).Members[0].MemberAssignment), "0")
	deleteOffset(kerr.GroupSubscribedToTopic)
	deleteGroup(kerr.NonEmptyGroup)

	a.leave(nil)
	deleteOffset(nil)
	l.requireOffset(-1)
	l.requireCommit(standaloneCommit(4), nil)
	deleteGroup(nil)
	l.restartOnlyBroker()
	l.requireOffset(-1)
	deleteGroup(kerr.GroupIDNotFound)
	rig.RequireCode(t, l.described(6).ErrorCode, kerr.GroupIDNotFound)
}
