package api

// DescribeProducers, version 0. As in Kafka, a follower answers too.

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/net/wire"
)

func (h *Handlers) describeProducers(call *wire.Call, req *kmsg.DescribeProducersRequest) {
	resp := &kmsg.DescribeProducersResponse{}
	for _, topic := range req.Topics {
		answer := kmsg.DescribeProducersResponseTopic{Topic: topic.Topic}
		for _, index := range topic.Partitions {
			answer.Partitions = append(answer.Partitions, h.producersOf(event.TopicPartition{Topic: topic.Topic, Partition: index}))
		}
		resp.Topics = append(resp.Topics, answer)
	}
	call.Reply(resp)
}

func (h *Handlers) producersOf(name event.TopicPartition) kmsg.DescribeProducersResponseTopicPartition {
	answer := kmsg.DescribeProducersResponseTopicPartition{Partition: name.Partition}
	p, refusal := h.Replicas.Partition(name)
	if metadata.CheckTopicName(name.Topic) != nil {
		refusal = kerr.InvalidTopicException
	}
	if refusal != nil {
		answer.ErrorCode = refusal.Code
		return answer
	}
	for _, state := range p.Log().Producers() {
		answer.ActiveProducers = append(answer.ActiveProducers, kmsg.DescribeProducersResponseTopicPartitionActiveProducer{
			ProducerID: state.ID, ProducerEpoch: int32(state.Epoch), LastSequence: state.LastSequence, LastTimestamp: state.LastTimestamp,
			CoordinatorEpoch: state.CoordinatorEpoch, CurrentTxnStartOffset: state.TransactionStart,
		})
	}
	return answer
}
