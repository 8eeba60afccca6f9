package group_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker"
	"github.com/brokerlab/brokerlab/broker/internal/rig"
	"github.com/brokerlab/brokerlab/internal/event"
)

const (
	committingGroup     = "billing"
	committedPartitions = 100
)

// newCommittingLab has three brokers, and a topic whose offsets a group commits without joining.
func newCommittingLab(t *testing.T) *rig.Cluster {
	l := rig.Start(t, 3, "offsets.topic.segment.bytes=1048576")
	l.CreateTopic(slices.Repeat([][]int32{{1}}, committedPartitions))
	return l
}

func fetchCommitted(l *rig.Cluster, id int32) *kmsg.OffsetFetchResponse {
	return rig.Ask[*kmsg.OffsetFetchResponse](l, id, &kmsg.OffsetFetchRequest{Version: 7, Group: committingGroup})
}

// awaitCommittingCoordinator returns the group's coordinator, once that has loaded its state.
func awaitCommittingCoordinator(l *rig.Cluster) int32 {
	l.T.Helper()
	for range 120 {
		found := rig.Ask[*kmsg.FindCoordinatorResponse](l, 1, &kmsg.FindCoordinatorRequest{Version: 3, CoordinatorKey: committingGroup})
		if found.ErrorCode == 0 && fetchCommitted(l, found.NodeID).ErrorCode == 0 {
			return found.NodeID
		}
		l.World.RunFor(500 * time.Millisecond)
	}
	l.T.Fatal("the group has no coordinator")
	return 0
}

// commitUpTo sends one request for each n from 1 to last. It commits n plus the partition's index for every partition.
func commitUpTo(l *rig.Cluster, last int64) {
	l.T.Helper()
	client := l.Dial(awaitCommittingCoordinator(l))
	partitions := make([]kmsg.OffsetCommitRequestTopicPartition, committedPartitions)
	for n := range last {
		for i := range partitions {
			partitions[i] = kmsg.OffsetCommitRequestTopicPartition{Partition: int32(i), Offset: n + 1 + int64(i), LeaderEpoch: -1}
		}
		resp := rig.SendOn[*kmsg.OffsetCommitResponse](l, client, &kmsg.OffsetCommitRequest{
			Version: 8, Group: committingGroup, Generation: -1, Topics: []kmsg.OffsetCommitRequestTopic{{Topic: rig.Topic, Partitions: partitions}},
		}).Wait()
		for _, p := range resp.Topics[0].Partitions {
			if p.ErrorCode != 0 {
				rig.RequireCode(l.T, p.ErrorCode, nil)
			}
		}
	}
}

func requireCommittedUpTo(l *rig.Cluster, last int64) {
	l.T.Helper()
	partitions := fetchCommitted(l, awaitCommittingCoordinator(l)).Topics[0].Partitions
	rig.RequireEqual(l.T, len(partitions), committedPartitions)
	for _, p := range partitions {
		rig.RequireEqual(l.T, p.Offset, last+int64(p.Partition))
	}
}

func restartCluster(l *rig.Cluster, end func(id int32)) {
	l.T.Helper()
	for _, id := range []int32{1, 2, 3, rig.ControllerID} {
		end(id)
	}
	for _, id := range []int32{rig.ControllerID, 1, 2, 3} {
		l.Start(id)
	}
}

func TestCommittedOffsetsSurviveARestartOfTheWholeCluster(t *testing.T) {
	l := newCommittingLab(t)
	commitUpTo(l, 3)
	restartCluster(l, l.Stop)
	requireCommittedUpTo(l, 3)

	l.World.RunFor(10 * time.Second)
	commitUpTo(l, 5)
	restartCluster(l, l.Kill)
	requireCommittedUpTo(l, 5)
}

func TestAMillionCommitsAreCompactedToUnderFiveMegabytes(t *testing.T) {
	const requests = 1_000_000 / committedPartitions
	l := newCommittingLab(t)
	commitUpTo(l, requests)
	l.World.RunFor(20 * time.Second) // past log.cleaner.backoff.ms

	var totalBytes int64
	for tp := range l.State {
		for id := int32(1); id <= 3 && tp.Topic == broker.OffsetsTopic; id++ {
			totalBytes += folderBytes(l, id, tp)
		}
	}
	t.Logf("%s takes %d bytes, on its three replicas together", broker.OffsetsTopic, totalBytes)
	if totalBytes == 0 || totalBytes >= 5_000_000 {
		t.Errorf("%d bytes are left", totalBytes)
	}
	l.RequireAgreement()
	restartCluster(l, l.Kill)
	requireCommittedUpTo(l, requests)
}

func folderBytes(l *rig.Cluster, id int32, tp event.TopicPartition) (total int64) {
	entries, err := l.Machine(id).Disk().List(fmt.Sprintf("/data/%s-%d", tp.Topic, tp.Partition))
	rig.RequireEqual(l.T, err, nil)
	for _, e := range entries {
		total += e.Size
	}
	return total
}
