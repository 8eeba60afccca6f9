package replica_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/rig"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/net/batch"
)

func sendDeleteRecords(l *rig.Cluster, id int32, offset int64) *rig.Answer[*kmsg.DeleteRecordsResponse] {
	return rig.SendOn[*kmsg.DeleteRecordsResponse](l, l.Dial(id), &kmsg.DeleteRecordsRequest{
		Version: 2, TimeoutMillis: 3000,
		Topics: []kmsg.DeleteRecordsRequestTopic{{Topic: rig.Topic, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Offset: offset}}}},
	})
}

func deleteRecords(l *rig.Cluster, id int32, offset int64, want *kerr.Error) (lowWatermark int64) {
	l.T.Helper()
	deleted := sendDeleteRecords(l, id, offset).Wait().Topics[0].Partitions[0]
	rig.RequireCode(l.T, deleted.ErrorCode, want)
	return deleted.LowWatermark
}

// requireStart requires where a broker's replica of the first partition begins.
func requireStart(l *rig.Cluster, id int32, start int64) {
	l.T.Helper()
	rig.RequireCode(l.T, l.Fetch(id, rig.FetchRequest(start-1, 0)).ErrorCode, kerr.OffsetOutOfRange)
	rig.RequireEqual(l.T, l.Fetch(id, rig.FetchRequest(start, 0)).LogStartOffset, start)
}

func logDirs(l *rig.Cluster, id int32, topics []kmsg.DescribeLogDirsRequestTopic) kmsg.DescribeLogDirsResponseDir {
	l.T.Helper()
	return rig.Ask[*kmsg.DescribeLogDirsResponse](l, id, &kmsg.DescribeLogDirsRequest{Version: 4, Topics: topics}).Dirs[0]
}

func TestRecordsExpireAfterSevenDaysAndTheirProducerIsRemembered(t *testing.T) {
	l := rig.Replicated(t, "producer.id.expiration.ms=2000000000", "log.retention.check.interval.ms=1000", "log.initial.task.delay.ms=0")
	first := l.Records(batch.Options{ProducerID: 7}, "a", "b")
	rig.RequireCode(t, l.ProduceBatch(1, rig.AcksAll, first).ErrorCode, nil)
	l.Machine(1).JumpClock(7*24*time.Hour - time.Minute)
	l.World.RunFor(2 * time.Second)
	l.RequireLog(1, "a", "b")

	l.Machine(1).JumpClock(time.Minute)
	l.World.RunFor(4 * time.Second)
	for id := range int32(3) {
		requireStart(l, id+1, 2)
		rig.RequireEqual(t, logDirs(l, id+1, nil).Topics[0].Partitions[0].Size, 0)
	}
	moved := event.LogStartMoved{TopicPartition: rig.Partition0, Broker: 1, To: 2, Reason: event.StartByRetentionTime}
	rig.RequireEqual(t, slices.Contains(l.Events, event.Event(moved)), true)

	l.Machine(2).PowerLoss()
	l.Start(2)
	l.AwaitState(1, 1, 2, 3)
	l.Stop(3)
	l.Kill(1)
	l.Start(3)
	l.AwaitState(2, 2, 3)
	rig.RequireEqual(t, l.ProduceBatch(2, rig.AcksAll, first).BaseOffset, 0)
	rig.RequireCode(t, l.ProduceBatch(2, rig.AcksAll, l.Records(batch.Options{ProducerID: 7, BaseSequence: 9}, "c")).ErrorCode, kerr.OutOfOrderSequenceNumber)
}

func TestRetentionBySizeOvertakesAFollower(t *testing.T) {
	l := rig.Start(t, 2, "log.retention.check.interval.ms=1000", "log.initial.task.delay.ms=0")
	l.CreateTopic([][]int32{{1, 2}}, "retention.bytes=2000", "internal.segment.bytes=1024")
	l.Stop(2)
	for range 10 {
		l.Produce(1, rig.AcksAll, nil, strings.Repeat("v", 800))
	}
	l.World.RunFor(2 * time.Second)
	requireStart(l, 1, 7)
	l.Start(2)
	l.AwaitState(1, 1, 2)
	requireStart(l, 2, 7)
	l.RequireAgreement()
}

func TestDeletedRecordsStayDeletedOnEveryReplica(t *testing.T) {
	l := rig.Replicated(t)
	l.Stop(3)
	l.Produce(1, rig.AcksAll, nil, "a", "b", "c")
	rig.RequireEqual(t, deleteRecords(l, 1, 2, nil), 2)
	rig.RequireEqual(t, deleteRecords(l, 1, 1, nil), 2)
	rig.RequireEqual(t, l.ListOffset(1, 0).Offset, 2)
	requireStart(l, 2, 2)

	// The start lies inside a batch, which the replica that missed it has to copy whole.
	l.Start(3)
	l.AwaitState(1, 1, 2, 3)
	requireStart(l, 3, 2)
	l.RequireAgreement()
	l.Produce(1, rig.AcksAll, nil, "d")
	rig.RequireEqual(t, deleteRecords(l, 1, -1, nil), 4)
	l.World.RunFor(time.Minute) // until the start is saved
	l.Kill(1)
	l.Start(1)
	requireStart(l, 1, 4)
}

func TestDeleteRecordsWaitsForLiveReplicas(t *testing.T) {
	l := rig.Replicated(t)
	l.Produce(1, rig.AcksAll, nil, "a", "b")
	heal := l.Cut(1, 3)
	rig.RequireEqual(t, deleteRecords(l, 1, 1, kerr.RequestTimedOut), 0)
	requireStart(l, 1, 1)
	heal()
	rig.RequireEqual(t, deleteRecords(l, 1, 1, nil), 1)
}

func TestDeleteRecordsRefusals(t *testing.T) {
	l := rig.Replicated(t)
	l.Produce(1, rig.AcksAll, nil, "a")
	deleteRecords(l, 1, 2, kerr.OffsetOutOfRange)
	deleteRecords(l, 1, -2, kerr.OffsetOutOfRange)
	deleteRecords(l, 2, 1, kerr.NotLeaderForPartition)
	l.RequireLog(1, "a")

	l = rig.Start(t, 1)
	deleteRecords(l, 1, 0, kerr.UnknownTopicOrPartition)
	l.CreateTopic([][]int32{{1}}, "cleanup.policy=compact")
	deleteRecords(l, 1, 0, kerr.PolicyViolation)
}

func TestDescribeLogDirsGivesTheSizesAskedFor(t *testing.T) {
	l := rig.Start(t, 1)
	l.CreateTopic([][]int32{{1}, {1}})
	records := l.Records(batch.NoProducer, "a")
	rig.RequireCode(t, l.ProduceBatch(1, rig.AcksAll, records).ErrorCode, nil)

	rig.RequireEqual(t, len(logDirs(l, 1, nil).Topics[0].Partitions), 2)
	rig.RequireEqual(t, len(logDirs(l, 1, []kmsg.DescribeLogDirsRequestTopic{}).Topics), 0)
	dir := logDirs(l, 1, []kmsg.DescribeLogDirsRequestTopic{{Topic: rig.Topic, Partitions: []int32{0, 0, 9}}})
	rig.RequireEqual(t, dir.Dir, "/data")
	rig.RequireEqual(t, len(dir.Topics[0].Partitions), 1)
	rig.RequireEqual(t, dir.Topics[0].Partitions[0].Size, int64(len(records)))
}
