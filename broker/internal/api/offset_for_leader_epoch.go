package api

// OffsetForLeaderEpoch, versions 2 to 4.

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/net/wire"
)

func (h *Handlers) offsetForLeaderEpoch(call *wire.Call, req *kmsg.OffsetForLeaderEpochRequest) {
	resp := kmsg.NewPtrOffsetForLeaderEpochResponse()
	for _, topic := range req.Topics {
		answers := kmsg.OffsetForLeaderEpochResponseTopic{Topic: topic.Topic}
		for _, asked := range topic.Partitions {
			answer := kmsg.OffsetForLeaderEpochResponseTopicPartition{Partition: asked.Partition, LeaderEpoch: -1, EndOffset: -1}
			if p, err := h.ledPartition(topic.Topic, asked.Partition, asked.CurrentLeaderEpoch); err != nil {
				answer.ErrorCode = err.Code
			} else {
				answer.LeaderEpoch, answer.EndOffset = p.Log().EndOfEpoch(asked.LeaderEpoch)
			}
			answers.Partitions = append(answers.Partitions, answer)
		}
		resp.Topics = append(resp.Topics, answers)
	}
	call.Reply(resp)
}
