package broker_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/net/batch"
)

// keyedBatch has a record for each word, such as "a1", whose key is its first letter.
func (l *lab) keyedBatch(words string) batch.Batch {
	var builder batch.Builder
	for _, word := range strings.Fields(words) {
		builder.Append(l.client.Wall().UnixMilli(), []byte(word[:1]), []byte(word), nil)
	}
	return builder.Build(batch.NoProducer)
}

// requireCompacted requires what a consumer reads from the first partition, passing over gaps.
func (l *lab) requireCompacted(id int32, want string) {
	l.t.Helper()
	var got []string
	for offset := int64(0); ; {
		fetched := l.fetch(id, fetchRequest(offset, 0))
		requireCode(l.t, fetched.ErrorCode, nil)
		if len(fetched.RecordBatches) == 0 {
			requireEqual(l.t, offset, fetched.HighWatermark)
			break
		}
		got = append(got, valuesOf(l.t, fetched.RecordBatches)...)
		for b, rest, err := batch.Next(fetched.RecordBatches); err == nil; b, rest, err = batch.Next(rest) {
			offset = b.LastOffset() + 1
		}
	}
	requireEqual(l.t, strings.Join(got, " "), want)
}

func TestReplicasCompactApartAndStillAgree(t *testing.T) {
	l := newLab(t, 3)
	l.createTopic([][]int32{{1, 2, 3}}, "cleanup.policy=compact", "segment.ms=1000", "min.cleanable.dirty.ratio=0")
	l.stop(3)
	for _, words := range []string{"a1 b1 c1", "a2", "a3 b2", "a4", "d1"} {
		requireCode(t, l.produceBatch(1, -1, l.keyedBatch(words)).ErrorCode, nil)
		for range 20 {
			l.world.RunFor(200 * time.Millisecond)
			l.requireAgreement()
		}
	}
	l.world.RunFor(20 * time.Second)
	l.requireCompacted(1, "c1 b2 a4 d1")

	l.start(3)
	l.awaitState(1, 1, 2, 3)
	l.requireAgreement()
	l.stop(1)
	l.stop(2)
	l.awaitState(3, 3)
	l.requireCompacted(3, "c1 b2 a4 d1")
}

func TestCompactedReplicasThatDifferDoNotAgree(t *testing.T) {
	for name, c := range map[string]struct {
		forge func([]batch.Record) []batch.Record
		want  string
	}{
		"an old value is gone": {func(r []batch.Record) []batch.Record { return r[1:] }, "<nil>"},
		"a last value is gone": {func(r []batch.Record) []batch.Record { return r[:2] }, "at offset 2"},
		"a value has changed":  {func(r []batch.Record) []batch.Record { r[1].Value = []byte("a3"); return r }, "at offset 1"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t, 2)
			l.createTopic([][]int32{{1, 2}}, "cleanup.policy=compact")
			b := l.keyedBatch("a1 a2 b1")
			requireCode(t, l.produceBatch(1, -1, b).ErrorCode, nil)
			l.world.RunFor(10 * time.Second)
			l.kill(2)

			b.Place(0, 0)
			records, _ := b.Records()
			file, err := l.machine(2).Disk().Create("/data/t-0/00000000000000000000.log")
			requireEqual(t, err, nil)
			requireEqual(t, file.Append(b.Retain(c.forge(records), batch.NoDeleteHorizon)), nil)
			l.start(2)
			l.awaitState(1, 1, 2)
			if got := fmt.Sprint(broker.Agreement(slices.Collect(maps.Values(l.nodes)))); !strings.Contains(got, c.want) {
				t.Fatalf("got %s, want %s", got, c.want)
			}
		})
	}
}

const (
	committingGroup     = "billing"
	committedPartitions = 100
)

// newCommittingLab has three brokers, and a topic whose offsets a group commits without joining.
func newCommittingLab(t *testing.T) *lab {
	l := newLab(t, 3, "offsets.topic.segment.bytes=1048576")
	l.createTopic(slices.Repeat([][]int32{{1}}, committedPartitions))
	return l
}

func fetchCommitted(l *lab, id int32) *kmsg.OffsetFetchResponse {
	return ask[*kmsg.OffsetFetchResponse](l, id, &kmsg.OffsetFetchRequest{Version: 7, Group: committingGroup})
}

// awaitCommittingCoordinator returns the group's coordinator, once that has loaded its state.
func (l *lab) awaitCommittingCoordinator() int32 {
	l.t.Helper()
	for range 120 {
		found := ask[*kmsg.FindCoordinatorResponse](l, 1, &kmsg.FindCoordinatorRequest{Version: 3, CoordinatorKey: committingGroup})
		if found.ErrorCode == 0 && fetchCommitted(l, found.NodeID).ErrorCode == 0 {
			return found.NodeID
		}
		l.world.RunFor(500 * time.Millisecond)
	}
	l.t.Fatal("the group has no coordinator")
	return 0
}

// commitUpTo sends one request for each n from 1 to last. It commits n plus the partition's index for every partition.
func (l *lab) commitUpTo(last int64) {
	l.t.Helper()
	client := l.dial(l.awaitCommittingCoordinator())
	partitions := make([]kmsg.OffsetCommitRequestTopicPartition, committedPartitions)
	for n := range last {
		for i := range partitions {
			partitions[i] = kmsg.OffsetCommitRequestTopicPartition{Partition: int32(i), Offset: n + 1 + int64(i), LeaderEpoch: -1}
		}
		resp := sendOn[*kmsg.OffsetCommitResponse](l, client, &kmsg.OffsetCommitRequest{
			Version: 8, Group: committingGroup, Generation: -1, Topics: []kmsg.OffsetCommitRequestTopic{{Topic: topic, Partitions: partitions}},
		}).wait()
		for _, p := range resp.Topics[0].Partitions {
			if p.ErrorCode != 0 {
				requireCode(l.t, p.ErrorCode, nil)
			}
		}
	}
}

func (l *lab) requireCommittedUpTo(last int64) {
	l.t.Helper()
	partitions := fetchCommitted(l, l.awaitCommittingCoordinator()).Topics[0].Partitions
	requireEqual(l.t, len(partitions), committedPartitions)
	for _, p := range partitions {
		requireEqual(l.t, p.Offset, last+int64(p.Partition))
	}
}

func (l *lab) restartCluster(end func(id int32)) {
	l.t.Helper()
	for _, id := range []int32{1, 2, 3, controllerID} {
		end(id)
	}
	for _, id := range []int32{controllerID, 1, 2, 3} {
		l.start(id)
	}
}

func TestCommittedOffsetsSurviveARestartOfTheWholeCluster(t *testing.T) {
	l := newCommittingLab(t)
	l.commitUpTo(3)
	l.restartCluster(l.stop)
	l.requireCommittedUpTo(3)

	l.world.RunFor(10 * time.Second)
	l.commitUpTo(5)
	l.restartCluster(l.kill)
	l.requireCommittedUpTo(5)
}

func TestAMillionCommitsAreCompactedToUnderFiveMegabytes(t *testing.T) {
	const requests = 1_000_000 / committedPartitions
	l := newCommittingLab(t)
	l.commitUpTo(requests)
	l.world.RunFor(20 * time.Second) // past log.cleaner.backoff.ms

	var totalBytes int64
	for tp := range l.state {
		for id := int32(1); id <= 3 && tp.Topic == broker.OffsetsTopic; id++ {
			totalBytes += l.folderBytes(id, tp)
		}
	}
	t.Logf("%s takes %d bytes, on its three replicas together", broker.OffsetsTopic, totalBytes)
	if totalBytes == 0 || totalBytes >= 5_000_000 {
		t.Errorf("%d bytes are left", totalBytes)
	}
	l.requireAgreement()
	l.restartCluster(l.kill)
	l.requireCommittedUpTo(requests)
}

func (l *lab) folderBytes(id int32, tp event.TopicPartition) (total int64) {
	entries, err := l.machine(id).Disk().List(fmt.Sprintf("/data/%s-%d", tp.Topic, tp.Partition))
	requireEqual(l.t, err, nil)
	for _, e := range entries {
		total += e.Size
	}
	return total
}
