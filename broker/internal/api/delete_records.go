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
	resp := &kmsg.DeleteRecordsResponse{Topics: make([]kmsg.DeleteRecordsResponseTopic, len(req.Topics))}
	remaining := 1
	release := func() {
		if remaining--; remaining == 0 {
			call.Reply(resp)
		}
	}
	for i, topic := range req.Topics {
		answers := make([]kmsg.DeleteRecordsResponseTopicPartition, len(topic.Partitions))
		resp.Topics[i] = kmsg.DeleteRecordsResponseTopic{Topic: topic.Topic, Partitions: answers}
		for j, asked := range topic.Partitions {
			remaining++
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
		}
	}
	release()
}
