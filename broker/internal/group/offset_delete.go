package group

// OffsetDelete, version 0.

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/net/wire"
)

// OffsetDelete removes a group's positions in topics that no member reads.
func (c *Coordinator) OffsetDelete(call *wire.Call, req *kmsg.OffsetDeleteRequest) {
	var topics []kmsg.OffsetDeleteResponseTopic
	answer := func(err *kerr.Error) {
		if err != nil {
			topics = nil
		}
		call.Reply(&kmsg.OffsetDeleteResponse{ErrorCode: wire.Code(err), Topics: topics})
	}
	s, err := c.shardFor(req.Group)
	if err == nil {
		topics, err = s.deleteOffsets(req)
	}
	if err != nil {
		answer(err)
		return
	}
	s.log.WhenCommitted(answer)
}

func (s *shard) deleteOffsets(req *kmsg.OffsetDeleteRequest) ([]kmsg.OffsetDeleteResponseTopic, *kerr.Error) {
	g := s.groups[req.Group]
	if g == nil {
		return nil, kerr.GroupIDNotFound
	}
	if classic, ok := g.(*classicGroup); ok && !classic.isEmpty() && classic.protocolType != consumerProtocolType {
		return nil, kerr.NonEmptyGroup
	}
	doomed, anyUnknown := map[event.TopicPartition]bool{}, false
	topics := make([]kmsg.OffsetDeleteResponseTopic, len(req.Topics))
	for i, topic := range req.Topics {
		topics[i].Topic, anyUnknown = topic.Topic, anyUnknown || s.image().Topic(topic.Topic) == nil
		for _, p := range topic.Partitions {
			answer := kmsg.OffsetDeleteResponseTopicPartition{Partition: p.Partition}
			switch {
			case s.image().Topic(topic.Topic).Partition(p.Partition) == nil:
				answer.ErrorCode, anyUnknown = kerr.UnknownTopicOrPartition.Code, true
			case g.subscribesTo(topic.Topic):
				answer.ErrorCode = kerr.GroupSubscribedToTopic.Code
			default:
				doomed[event.TopicPartition{Topic: topic.Topic, Partition: p.Partition}] = true
			}
			topics[i].Partitions = append(topics[i].Partitions, answer)
		}
	}
	topics = slices.DeleteFunc(topics, func(t kmsg.OffsetDeleteResponseTopic) bool {
		return len(t.Partitions) == 0 && s.image().Topic(t.Topic) != nil
	})
	if anyUnknown {
		topics = wire.Regroup(topics)
	}
	return topics, s.offsets.remove(req.Group, func(p event.TopicPartition, _ storedOffset) bool { return doomed[p] })
}
