package api

// DeleteRecords, versions 0 to 2. The answer also waits until the leader has saved its new start offset.

import (
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/broker/internal/replica"
	"github.com/brokerlab/brokerlab/net/wire"
)

func (h *Handlers) deleteRecords(call *wire.Call, req *kmsg.DeleteRecordsRequest) {
	req.Topics = wire.LastMentions(req.Topics)
	resp := &kmsg.DeleteRecordsResponse{Topics: make([]kmsg.DeleteRecordsResponseTopic, len(req.Topics))}
	call.ReplyAfter(resp, len(req.Topics), func(i int, topicDone func()) {
		topic := req.Topics[i]
		answers := make([]kmsg.DeleteRecordsResponseTopicPartition, len(topic.Partitions))
		resp.Topics[i] = kmsg.DeleteRecordsResponseTopic{Topic: topic.Topic, Partitions: answers}
		wire.Gather(len(answers), func(j int, release func()) {
			asked := topic.Partitions[j]
			done := func(lowWatermark int64, err error) {
				answers[j] = kmsg.DeleteRecordsResponseTopicPartition{
					Partition: asked.Partition, LowWatermark: lowWatermark, ErrorCode: replica.ErrorCode(err),
				}
				release()
			}
			switch p, refusal := h.ledPartition(topic.Topic, asked.Partition, replica.AnyEpoch); {
			case topic.Topic == metadata.OffsetsTopic && refusal != kerr.UnknownTopicOrPartition:
				done(-1, kerr.InvalidTopicException)
			case refusal != nil:
				done(-1, refusal)
			default:
				p.DeleteRecords(asked.Offset, time.Duration(req.TimeoutMillis)*time.Millisecond, done)
			}
		}, topicDone)
	})
}
