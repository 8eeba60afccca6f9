package replica_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/rig"
	"github.com/brokerlab/brokerlab/net/batch"
)

func TestAWaitingFetchHoldsBackWhatFollowsIt(t *testing.T) {
	l := rig.Single(t)
	client, waiting := l.Dial(1), rig.FetchRequest(0, 0)
	waiting.MaxWaitMillis = 10_000
	fetched := rig.SendOn[*kmsg.FetchResponse](l, client, waiting)
	behind := rig.SendOn[*kmsg.MetadataResponse](l, client, &kmsg.MetadataRequest{Version: 12})
	l.World.RunFor(5 * time.Second)
	rig.RequireEqual(t, fetched.Came || behind.Came, false)

	l.Produce(1, 1, nil, "a")
	rig.RequireEqual(t, rig.ValuesOf(t, fetched.Wait().Topics[0].Partitions[0].RecordBatches)[0], "a")
	rig.RequireEqual(t, len(behind.Wait().Topics), 1)
}

func TestEveryFetchVersionReadsWholeBatchesPastTheLimit(t *testing.T) {
	l := rig.Single(t)
	l.Produce(1, 1, nil, "a", "b", "c")
	rig.Ask[*kmsg.ProduceResponse](l, 1, rig.ProduceRequest(1, 1, l.Records(batch.NoProducer, "other")))
	id := rig.Ask[*kmsg.MetadataResponse](l, 1, &kmsg.MetadataRequest{Version: 12}).Topics[0].TopicID
	for version := int16(4); version <= 17; version++ {
		req := rig.FetchRequest(1, 0, 1)
		req.Version, req.MaxBytes, req.Topics[0].TopicID = version, 1, id
		req.Topics[0].Partitions[1].FetchOffset = 0
		answers := rig.Ask[*kmsg.FetchResponse](l, 1, req).Topics[0].Partitions
		rig.RequireEqual(t, fmt.Sprint(rig.ValuesOf(t, answers[0].RecordBatches)), "[a b c]")
		rig.RequireEqual(t, len(answers[1].RecordBatches), 0)
		rig.RequireEqual(t, answers[1].RecordBatches != nil, true)
		rig.RequireEqual(t, answers[1].HighWatermark, 1)
		rig.RequireEqual(t, answers[1].LastStableOffset, 1)
	}
}

// The sizes are those that Apache Kafka 4.4 answers with.
func TestFetchFillsItsLimitAndCutsTheLastBatch(t *testing.T) {
	l := rig.Single(t)
	kilobyte := l.Records(batch.NoProducer, strings.Repeat("v", 930))
	for i := range int32(6) {
		rig.Ask[*kmsg.ProduceResponse](l, 1, rig.ProduceRequest(1, i%2, kilobyte))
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
		req := rig.FetchRequest(0, 0, 1)
		asked := req.Topics[0].Partitions
		req.MaxBytes, asked[0].PartitionMaxBytes, asked[1].PartitionMaxBytes = c.total, c.first, c.second
		answers := rig.Ask[*kmsg.FetchResponse](l, 1, req).Topics[0].Partitions
		rig.RequireEqual(t, [2]int{len(answers[0].RecordBatches), len(answers[1].RecordBatches)}, c.want)
	}
}

func TestFetchBoundsEpochsAndHints(t *testing.T) {
	l := rig.Replicated(t)
	l.Stop(1)
	l.AwaitState(2, 2, 3)
	l.Cut(2, 3)
	l.Produce(2, 1, nil, "uncommitted")
	rig.RequireCode(t, l.Fetch(2, rig.FetchRequest(1, 0)).ErrorCode, nil)
	rig.RequireCode(t, l.Fetch(2, rig.FetchRequest(2, 0)).ErrorCode, kerr.OffsetOutOfRange)

	req := rig.FetchRequest(0, 0)
	req.Version = 17
	rig.RequireCode(t, l.Fetch(2, req).ErrorCode, kerr.UnknownTopicID)
	req.Topics[0].TopicID = rig.Ask[*kmsg.MetadataResponse](l, 2, &kmsg.MetadataRequest{Version: 12}).Topics[0].TopicID
	req.Topics[0].Partitions[0].CurrentLeaderEpoch = 9
	rig.RequireCode(t, l.Fetch(2, req).ErrorCode, kerr.UnknownLeaderEpoch)
	req.Topics[0].Partitions[0].CurrentLeaderEpoch = 0
	resp := rig.Ask[*kmsg.FetchResponse](l, 3, req)
	rig.RequireCode(t, resp.Topics[0].Partitions[0].ErrorCode, kerr.FencedLeaderEpoch)
	rig.RequireEqual(t, resp.Topics[0].Partitions[0].CurrentLeader.LeaderID, 2)
	rig.RequireEqual(t, resp.Brokers[0].Host, rig.Name(2))

	refused := l.ProduceBatch(3, 1, l.Records(batch.NoProducer, "a"))
	rig.RequireCode(t, refused.ErrorCode, kerr.NotLeaderForPartition)
	rig.RequireEqual(t, refused.CurrentLeader.LeaderID, 2)
}

func TestSessionAnswersNameOnlyWhatChanged(t *testing.T) {
	l := rig.Single(t)
	open := rig.FetchRequest(0, 0, 1)
	open.SessionEpoch = 0
	opened := rig.Ask[*kmsg.FetchResponse](l, 1, open)
	rig.RequireEqual(t, len(opened.Topics[0].Partitions), 2)
	next := func(epoch int32, req *kmsg.FetchRequest) *kmsg.FetchResponse {
		req.SessionID, req.SessionEpoch = opened.SessionID, epoch
		return rig.Ask[*kmsg.FetchResponse](l, 1, req)
	}
	rig.RequireEqual(t, len(next(1, rig.FetchRequest(0)).Topics), 0)

	l.Produce(1, 1, nil, "a")
	changed := next(2, rig.FetchRequest(0)).Topics[0].Partitions
	rig.RequireEqual(t, len(changed), 1)
	rig.RequireEqual(t, rig.ValuesOf(t, changed[0].RecordBatches)[0], "a")
	rig.RequireCode(t, next(2, rig.FetchRequest(0)).ErrorCode, kerr.InvalidFetchSessionEpoch)

	forget := rig.FetchRequest(0)
	forget.ForgottenTopics = []kmsg.FetchRequestForgottenTopic{{Topic: rig.Topic, Partitions: []int32{0}}}
	rig.RequireEqual(t, len(next(3, forget).Topics), 0)
	l.World.RunFor(5 * time.Minute)
	rig.RequireCode(t, next(4, rig.FetchRequest(0)).ErrorCode, kerr.FetchSessionIDNotFound)
}
