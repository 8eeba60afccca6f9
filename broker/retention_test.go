package broker_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/net/batch"
)

func (l *lab) sendDeleteRecords(id int32, offset int64) *answer[*kmsg.DeleteRecordsResponse] {
	return sendOn[*kmsg.DeleteRecordsResponse](l, l.dial(id), &kmsg.DeleteRecordsRequest{
		Version: 2, TimeoutMillis: 3000,
		Topics: []kmsg.DeleteRecordsRequestTopic{{Topic: topic, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Offset: offset}}}},
	})
}

func (l *lab) deleteRecords(id int32, offset int64, want *kerr.Error) (lowWatermark int64) {
	l.t.Helper()
	deleted := l.sendDeleteRecords(id, offset).wait().Topics[0].Partitions[0]
	requireCode(l.t, deleted.ErrorCode, want)
	return deleted.LowWatermark
}

// requireStart requires where a broker's replica of the first partition begins.
func (l *lab) requireStart(id int32, start int64) {
	l.t.Helper()
	requireCode(l.t, l.fetch(id, fetchRequest(start-1, 0)).ErrorCode, kerr.OffsetOutOfRange)
	requireEqual(l.t, l.fetch(id, fetchRequest(start, 0)).LogStartOffset, start)
}

func (l *lab) logDirs(id int32, topics []kmsg.DescribeLogDirsRequestTopic) kmsg.DescribeLogDirsResponseDir {
	l.t.Helper()
	return ask[*kmsg.DescribeLogDirsResponse](l, id, &kmsg.DescribeLogDirsRequest{Version: 4, Topics: topics}).Dirs[0]
}

func TestRecordsExpireAfterSevenDaysAndTheirProducerIsRemembered(t *testing.T) {
	l := replicated(t, "producer.id.expiration.ms=2000000000", "log.retention.check.interval.ms=1000", "log.initial.task.delay.ms=0")
	first := l.records(batch.Options{ProducerID: 7}, "a", "b")
	requireCode(t, l.produceBatch(1, all, first).ErrorCode, nil)
	l.machine(1).JumpClock(7*24*time.Hour - time.Minute)
	l.world.RunFor(2 * time.Second)
	l.requireLog(1, "a", "b")

	l.machine(1).JumpClock(time.Minute)
	l.world.RunFor(4 * time.Second)
	for id := range int32(3) {
		l.requireStart(id+1, 2)
		requireEqual(t, l.logDirs(id+1, nil).Topics[0].Partitions[0].Size, 0)
	}
	moved := event.LogStartMoved{TopicPartition: partition0, Broker: 1, To: 2, Reason: event.StartByRetentionTime}
	requireEqual(t, slices.Contains(l.events, event.Event(moved)), true)

	l.machine(2).PowerLoss()
	l.start(2)
	l.awaitState(1, 1, 2, 3)
	l.stop(3)
	l.kill(1)
	l.start(3)
	l.awaitState(2, 2, 3)
	requireEqual(t, l.produceBatch(2, all, first).BaseOffset, 0)
	requireCode(t, l.produceBatch(2, all, l.records(batch.Options{ProducerID: 7, BaseSequence: 9}, "c")).ErrorCode, kerr.OutOfOrderSequenceNumber)
}

func TestRetentionBySizeOvertakesAFollower(t *testing.T) {
	l := newLab(t, 2, "log.retention.check.interval.ms=1000", "log.initial.task.delay.ms=0")
	l.createTopic([][]int32{{1, 2}}, "retention.bytes=2000", "internal.segment.bytes=1024")
	l.stop(2)
	for range 10 {
		l.produce(1, all, nil, strings.Repeat("v", 800))
	}
	l.world.RunFor(2 * time.Second)
	l.requireStart(1, 7)
	l.start(2)
	l.awaitState(1, 1, 2)
	l.requireStart(2, 7)
	l.requireAgreement()
}

func TestDeletedRecordsStayDeletedOnEveryReplica(t *testing.T) {
	l := replicated(t)
	l.stop(3)
	l.produce(1, all, nil, "a", "b", "c")
	requireEqual(t, l.deleteRecords(1, 2, nil), 2)
	requireEqual(t, l.deleteRecords(1, 1, nil), 2)
	requireEqual(t, l.listOffset(1, 0).Offset, 2)
	l.requireStart(2, 2)

	// The start lies inside a batch, which the replica that missed it has to copy whole.
	l.start(3)
	l.awaitState(1, 1, 2, 3)
	l.requireStart(3, 2)
	l.requireAgreement()
	l.produce(1, all, nil, "d")
	requireEqual(t, l.deleteRecords(1, -1, nil), 4)
	l.kill(1)
	l.start(1)
	l.requireStart(1, 4)
}

func TestDeleteRecordsWaitsForLiveReplicas(t *testing.T) {
	l := replicated(t)
	l.produce(1, all, nil, "a", "b")
	heal := l.cut(1, 3)
	requireEqual(t, l.deleteRecords(1, 1, kerr.RequestTimedOut), 0)
	l.requireStart(1, 1)
	heal()
	requireEqual(t, l.deleteRecords(1, 1, nil), 1)
}

func TestDeleteRecordsRefusals(t *testing.T) {
	l := replicated(t)
	l.produce(1, all, nil, "a")
	l.deleteRecords(1, 2, kerr.OffsetOutOfRange)
	l.deleteRecords(1, -2, kerr.OffsetOutOfRange)
	l.deleteRecords(2, 1, kerr.NotLeaderForPartition)
	l.requireLog(1, "a")

	l = newLab(t, 1)
	l.deleteRecords(1, 0, kerr.UnknownTopicOrPartition)
	l.createTopic([][]int32{{1}}, "cleanup.policy=compact")
	l.deleteRecords(1, 0, kerr.PolicyViolation)
}

func TestDescribeLogDirsGivesTheSizesAskedFor(t *testing.T) {
	l := newLab(t, 1)
	l.createTopic([][]int32{{1}, {1}})
	records := l.records(batch.NoProducer, "a")
	requireCode(t, l.produceBatch(1, all, records).ErrorCode, nil)

	requireEqual(t, len(l.logDirs(1, nil).Topics[0].Partitions), 2)
	requireEqual(t, len(l.logDirs(1, []kmsg.DescribeLogDirsRequestTopic{}).Topics), 0)
	dir := l.logDirs(1, []kmsg.DescribeLogDirsRequestTopic{{Topic: topic, Partitions: []int32{0, 0, 9}}})
	requireEqual(t, dir.Dir, "/data")
	requireEqual(t, len(dir.Topics[0].Partitions), 1)
	requireEqual(t, dir.Topics[0].Partitions[0].Size, int64(len(records)))
}
