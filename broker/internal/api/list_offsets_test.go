package api_test

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/rig"
	"github.com/brokerlab/brokerlab/net/batch"
)

func TestOffsetsByTimeAndByEpoch(t *testing.T) {
	l := rig.Replicated(t)
	var builder batch.Builder
	for _, timestamp := range []int64{100, 300, 200} {
		builder.Append(timestamp, nil, []byte("a"), nil)
	}
	l.ProduceBatch(1, rig.AcksAll, builder.Build(batch.NoProducer))
	l.Stop(1)
	l.AwaitState(2, 2, 3)
	l.Produce(2, rig.AcksAll, nil, "now")

	found := l.ListOffset(2, 150)
	rig.RequireEqual(t, [3]int64{found.Offset, found.Timestamp, int64(found.LeaderEpoch)}, [3]int64{1, 300, 0})
	rig.RequireEqual(t, l.ListOffset(2, -3).Offset, 3)
	rig.RequireEqual(t, l.ListOffset(2, 1<<60).Offset, -1)

	end := rig.Ask[*kmsg.OffsetForLeaderEpochResponse](l, 2, &kmsg.OffsetForLeaderEpochRequest{Version: 4, Topics: []kmsg.OffsetForLeaderEpochRequestTopic{
		{Topic: rig.Topic, Partitions: []kmsg.OffsetForLeaderEpochRequestTopicPartition{{CurrentLeaderEpoch: -1, LeaderEpoch: 0}}},
	}}).Topics[0].Partitions[0]
	rig.RequireEqual(t, end.EndOffset, 3)
}
