package differential

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/net/batch"
)

// compact has the first topic cleaned exactly once. At all other times, the broker's min.compaction.lag.ms keeps the cleaner off.
//
// No request tells that a cleaner has finished. So each partition gets three records of one key, each a day after the
// last so that it begins a segment. The cleaner goes from old to new, and has finished when the first of them is gone.
func (p *player) compact() {
	if p.uncleanable {
		return
	}
	t := p.firstTopic()
	p.setTopic(t, "message.timestamp.type=CreateTime", "message.timestamp.after.max.ms=9223372036854775807", "segment.ms=1")
	defer p.setTopic(t, "segment.ms=3600000")
	p.broker.Pause(5 * time.Millisecond) // A segment that begins without a timestamp ages by the clock.
	var doomed []int64
	for index := range t.partitions {
		end := p.fetchAside(t, index, -1)
		// The cleaner stops short of an open transaction.
		if end.ErrorCode != 0 || end.LastStableOffset != end.HighWatermark {
			return
		}
		doomed = append(doomed, end.HighWatermark)
		for range 3 {
			p.compactions++
			var records batch.Builder
			records.Append(futureMs+p.compactions*24*hourMs, []byte("last"), []byte("x"), nil)
			if !p.write(produceRequest(12, t, index, records.Build(batch.NoProducer))) {
				return
			}
		}
	}
	// brokerlab cleans only segments that are synced, and would take two rounds if some were not yet.
	p.broker.Pause(300 * time.Millisecond)
	p.setTopic(t, "cleanup.policy=compact", "min.compaction.lag.ms=0", "min.cleanable.dirty.ratio=0")
	for index, offset := range doomed {
		p.await("compaction", func() bool {
			return !slices.ContainsFunc(readBatches(p.fetchAside(t, int32(index), offset).RecordBatches).Batches, func(b decodedBatch) bool {
				return len(b.Contents) > 0 && b.Contents[0].Offset == offset
			})
		})
	}
	p.setTopic(t, "cleanup.policy", "min.compaction.lag.ms")
	p.tell(fetchFrom(t, 0, p.listOffsetAside(t, 0, -2)))
}

func (p *player) listOffsetAside(t *topic, index int32, timestamp int64) int64 {
	return p.askAside(&kmsg.ListOffsetsRequest{Version: 9, ReplicaID: -1, Topics: []kmsg.ListOffsetsRequestTopic{
		{Topic: t.name, Partitions: []kmsg.ListOffsetsRequestTopicPartition{{Partition: index, CurrentLeaderEpoch: -1, Timestamp: timestamp}}},
	}}).(*kmsg.ListOffsetsResponse).Topics[0].Partitions[0].Offset
}

// fetchAside takes -1 for the end of the log.
func (p *player) fetchAside(t *topic, index int32, offset int64) kmsg.FetchResponseTopicPartition {
	if offset < 0 {
		offset = p.listOffsetAside(t, index, -1)
	}
	return p.askAside(fetchFrom(t, index, offset)).(*kmsg.FetchResponse).Topics[0].Partitions[0]
}

func fetchFrom(t *topic, index int32, offset int64) *kmsg.FetchRequest {
	req, asked := kmsg.NewPtrFetchRequest(), kmsg.NewFetchRequestTopicPartition()
	asked.Partition, asked.FetchOffset, asked.PartitionMaxBytes = index, offset, 1<<20
	req.Version, req.ReplicaID, req.IsolationLevel = 12, -1, 1
	req.Topics = []kmsg.FetchRequestTopic{{Topic: t.name, Partitions: []kmsg.FetchRequestTopicPartition{asked}}}
	return req
}
