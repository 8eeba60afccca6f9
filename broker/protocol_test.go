package broker_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/net/batch"
)

func single(t *testing.T, topicConfig ...string) *lab {
	t.Helper()
	l := newLab(t, 1)
	l.createTopic([][]int32{{1}, {1}}, topicConfig...)
	return l
}

func TestAPIVersionsFromTheFutureAreToldWhatToTry(t *testing.T) {
	l := newLab(t, 1)
	client := l.dial(1)
	future := &futureAPIVersions{kmsg.ApiVersionsRequest{Version: 99}}
	refusal := sendOn[*versionZeroAnswer](l, client, future).wait()
	requireCode(t, refusal.ErrorCode, kerr.UnsupportedVersion)

	resp := sendOn[*kmsg.ApiVersionsResponse](l, client, &kmsg.ApiVersionsRequest{Version: refusal.ApiKeys[0].MaxVersion}).wait()
	requireEqual(t, resp.ApiKeys[0].ApiKey, int16(kmsg.Produce))
	requireEqual(t, resp.ApiKeys[0].MinVersion, 0)
}

type futureAPIVersions struct{ kmsg.ApiVersionsRequest }

func (*futureAPIVersions) ResponseKind() kmsg.Response { return &versionZeroAnswer{} }

type versionZeroAnswer struct{ kmsg.ApiVersionsResponse }

func (*versionZeroAnswer) SetVersion(int16) {}

func TestAWaitingFetchHoldsBackWhatFollowsIt(t *testing.T) {
	l := single(t)
	client, waiting := l.dial(1), fetchRequest(0, 0)
	waiting.MaxWaitMillis = 10_000
	fetched := sendOn[*kmsg.FetchResponse](l, client, waiting)
	behind := sendOn[*kmsg.MetadataResponse](l, client, &kmsg.MetadataRequest{Version: 12})
	l.world.RunFor(5 * time.Second)
	requireEqual(t, fetched.came || behind.came, false)

	l.produce(1, 1, nil, "a")
	requireEqual(t, valuesOf(t, fetched.wait().Topics[0].Partitions[0].RecordBatches)[0], "a")
	requireEqual(t, len(behind.wait().Topics), 1)
}

func TestMetadataTellsNullFromEmptyAndCreatesOnlyWhenAsked(t *testing.T) {
	l := single(t)
	topics := func(req *kmsg.MetadataRequest) []kmsg.MetadataResponseTopic {
		return ask[*kmsg.MetadataResponse](l, 1, req).Topics
	}
	requireEqual(t, len(topics(&kmsg.MetadataRequest{Version: 0, Topics: []kmsg.MetadataRequestTopic{}})), 1)
	requireEqual(t, len(topics(&kmsg.MetadataRequest{Version: 1, Topics: []kmsg.MetadataRequestTopic{}})), 0)

	req := &kmsg.MetadataRequest{Version: 12, Topics: []kmsg.MetadataRequestTopic{{Topic: new("fresh")}, {Topic: new("a/b")}, {TopicID: [16]byte{1}}}}
	for _, allowed := range []bool{false, true} {
		req.AllowAutoTopicCreation = allowed
		answers := topics(req)
		requireCode(t, answers[0].ErrorCode, kerr.UnknownTopicOrPartition)
		requireCode(t, answers[1].ErrorCode, kerr.InvalidTopicException)
		requireCode(t, answers[2].ErrorCode, kerr.UnknownTopicID)
		l.world.RunFor(time.Second)
	}
	requireEqual(t, len(topics(req)[0].Partitions), 1)
}

func TestAcksZeroIsSilentUnlessItFails(t *testing.T) {
	l := single(t)
	client, closed := l.dial(1), false
	client.OnClose = func(error) { closed = true }
	send := func(index int32) {
		l.world.Machine("client").Post(func() { client.Send(produceRequest(0, index, l.records(batch.NoProducer, "a"))) })
		l.world.RunFor(time.Second)
	}
	send(0)
	requireEqual(t, closed, false)
	l.requireLog(1, "a")
	send(7)
	requireEqual(t, closed, true)
}

func TestProduceRefusesWhatKafkaRefuses(t *testing.T) {
	l := single(t, "max.message.bytes=200", "cleanup.policy=compact")
	keyed := func(timestamp int64, value string, options batch.Options) batch.Batch {
		var builder batch.Builder
		builder.Append(timestamp, []byte("k"), []byte(value), nil)
		return builder.Build(options)
	}
	now, zstd := l.client.Wall().UnixMilli(), batch.NoProducer
	zstd.Codec = batch.Zstd
	good := keyed(now, "a", batch.NoProducer)
	damaged := slices.Clone(good)
	damaged[len(damaged)-2] ^= 1
	oldZstd := produceRequest(1, 0, keyed(now, "a", zstd))
	oldZstd.Version = 6

	for _, test := range []struct {
		req  *kmsg.ProduceRequest
		want *kerr.Error
	}{
		{produceRequest(2, 0, good), kerr.InvalidRequiredAcks},
		{produceRequest(1, 9, good), kerr.UnknownTopicOrPartition},
		{produceRequest(1, 0, damaged), kerr.CorruptMessage},
		{produceRequest(1, 0, slices.Concat(good, good)), kerr.InvalidRecord},
		{produceRequest(1, 0, l.records(batch.NoProducer, "keyless")), kerr.InvalidRecord},
		{produceRequest(1, 0, keyed(now, strings.Repeat("a", 200), batch.NoProducer)), kerr.MessageTooLarge},
		{produceRequest(1, 0, keyed(now+2*time.Hour.Milliseconds(), "a", batch.NoProducer)), kerr.InvalidTimestamp},
		{oldZstd, kerr.UnsupportedCompressionType},
	} {
		answer := ask[*kmsg.ProduceResponse](l, 1, test.req).Topics[0].Partitions[0]
		requireCode(t, answer.ErrorCode, test.want)
		requireEqual(t, answer.BaseOffset, -1)
	}
	l.requireLog(1)
}

func TestEveryFetchVersionReadsWholeBatchesPastTheLimit(t *testing.T) {
	l := single(t)
	l.produce(1, 1, nil, "a", "b", "c")
	ask[*kmsg.ProduceResponse](l, 1, produceRequest(1, 1, l.records(batch.NoProducer, "other")))
	id := ask[*kmsg.MetadataResponse](l, 1, &kmsg.MetadataRequest{Version: 12}).Topics[0].TopicID
	for version := int16(4); version <= 17; version++ {
		req := fetchRequest(1, 0, 1)
		req.Version, req.MaxBytes, req.Topics[0].TopicID = version, 1, id
		req.Topics[0].Partitions[1].FetchOffset = 0
		answers := ask[*kmsg.FetchResponse](l, 1, req).Topics[0].Partitions
		requireEqual(t, fmt.Sprint(valuesOf(t, answers[0].RecordBatches)), "[a b c]")
		requireEqual(t, len(answers[1].RecordBatches), 0)
		requireEqual(t, answers[1].RecordBatches != nil, true)
		requireEqual(t, answers[1].HighWatermark, 1)
		requireEqual(t, answers[1].LastStableOffset, 1)
	}
}

// The sizes are those that Apache Kafka 4.4 answers with.
func TestFetchFillsItsLimitAndCutsTheLastBatch(t *testing.T) {
	l := single(t)
	kilobyte := l.records(batch.NoProducer, strings.Repeat("v", 930))
	for i := range int32(6) {
		ask[*kmsg.ProduceResponse](l, 1, produceRequest(1, i%2, kilobyte))
	}
	for _, c := range []struct {
		total, first, second int32
		want                 [2]int
	}{
		{1 << 20, 1500, 1500, [2]int{1500, 1500}},
		{1 << 20, 500, 500, [2]int{1000, 0}},
		{1 << 20, 0, 1000, [2]int{1000, 1000}},
		{2400, 1500, 1500, [2]int{1500, 0}},
		{2700, 1500, 1500, [2]int{1500, 1200}},
		{1005, 1500, 1500, [2]int{1005, 0}},
	} {
		req := fetchRequest(0, 0, 1)
		asked := req.Topics[0].Partitions
		req.MaxBytes, asked[0].PartitionMaxBytes, asked[1].PartitionMaxBytes = c.total, c.first, c.second
		answers := ask[*kmsg.FetchResponse](l, 1, req).Topics[0].Partitions
		requireEqual(t, [2]int{len(answers[0].RecordBatches), len(answers[1].RecordBatches)}, c.want)
	}
}

func TestFetchBoundsEpochsAndHints(t *testing.T) {
	l := replicated(t)
	l.stop(1)
	l.awaitState(2, 2, 3)
	l.cut(2, 3)
	l.produce(2, 1, nil, "uncommitted")
	requireCode(t, l.fetch(2, fetchRequest(1, 0)).ErrorCode, nil)
	requireCode(t, l.fetch(2, fetchRequest(2, 0)).ErrorCode, kerr.OffsetOutOfRange)

	req := fetchRequest(0, 0)
	req.Version = 17
	requireCode(t, l.fetch(2, req).ErrorCode, kerr.UnknownTopicID)
	req.Topics[0].TopicID = ask[*kmsg.MetadataResponse](l, 2, &kmsg.MetadataRequest{Version: 12}).Topics[0].TopicID
	req.Topics[0].Partitions[0].CurrentLeaderEpoch = 9
	requireCode(t, l.fetch(2, req).ErrorCode, kerr.UnknownLeaderEpoch)
	req.Topics[0].Partitions[0].CurrentLeaderEpoch = 0
	resp := ask[*kmsg.FetchResponse](l, 3, req)
	requireCode(t, resp.Topics[0].Partitions[0].ErrorCode, kerr.FencedLeaderEpoch)
	requireEqual(t, resp.Topics[0].Partitions[0].CurrentLeader.LeaderID, 2)
	requireEqual(t, resp.Brokers[0].Host, name(2))

	refused := l.produceBatch(3, 1, l.records(batch.NoProducer, "a"))
	requireCode(t, refused.ErrorCode, kerr.NotLeaderForPartition)
	requireEqual(t, refused.CurrentLeader.LeaderID, 2)
}

func TestSessionAnswersNameOnlyWhatChanged(t *testing.T) {
	l := single(t)
	open := fetchRequest(0, 0, 1)
	open.SessionEpoch = 0
	opened := ask[*kmsg.FetchResponse](l, 1, open)
	requireEqual(t, len(opened.Topics[0].Partitions), 2)
	next := func(epoch int32, req *kmsg.FetchRequest) *kmsg.FetchResponse {
		req.SessionID, req.SessionEpoch = opened.SessionID, epoch
		return ask[*kmsg.FetchResponse](l, 1, req)
	}
	requireEqual(t, len(next(1, fetchRequest(0)).Topics), 0)

	l.produce(1, 1, nil, "a")
	changed := next(2, fetchRequest(0)).Topics[0].Partitions
	requireEqual(t, len(changed), 1)
	requireEqual(t, valuesOf(t, changed[0].RecordBatches)[0], "a")
	requireCode(t, next(2, fetchRequest(0)).ErrorCode, kerr.InvalidFetchSessionEpoch)

	forget := fetchRequest(0)
	forget.ForgottenTopics = []kmsg.FetchRequestForgottenTopic{{Topic: topic, Partitions: []int32{0}}}
	requireEqual(t, len(next(3, forget).Topics), 0)
	l.world.RunFor(5 * time.Minute)
	requireCode(t, next(4, fetchRequest(0)).ErrorCode, kerr.FetchSessionIDNotFound)
}

func TestOffsetsByTimeAndByEpoch(t *testing.T) {
	l := replicated(t)
	var builder batch.Builder
	for _, timestamp := range []int64{100, 300, 200} {
		builder.Append(timestamp, nil, []byte("a"), nil)
	}
	l.produceBatch(1, all, builder.Build(batch.NoProducer))
	l.stop(1)
	l.awaitState(2, 2, 3)
	l.produce(2, all, nil, "now")

	found := l.listOffset(2, 150)
	requireEqual(t, [3]int64{found.Offset, found.Timestamp, int64(found.LeaderEpoch)}, [3]int64{1, 300, 0})
	requireEqual(t, l.listOffset(2, -3).Offset, 3)
	requireEqual(t, l.listOffset(2, 1<<60).Offset, -1)

	end := ask[*kmsg.OffsetForLeaderEpochResponse](l, 2, &kmsg.OffsetForLeaderEpochRequest{Version: 4, Topics: []kmsg.OffsetForLeaderEpochRequestTopic{
		{Topic: topic, Partitions: []kmsg.OffsetForLeaderEpochRequestTopicPartition{{CurrentLeaderEpoch: -1, LeaderEpoch: 0}}},
	}}).Topics[0].Partitions[0]
	requireEqual(t, end.EndOffset, 3)
}
