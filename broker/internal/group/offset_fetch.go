package group

// OffsetFetch, versions 1 to 10.

import (
	"cmp"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/bugs"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/net/wire"
)

type (
	fetchedTopic  = kmsg.OffsetFetchResponseGroupTopic
	fetchedOffset = kmsg.OffsetFetchResponseGroupTopicPartition
)

// OffsetFetch reads a group's positions.
func (c *Coordinator) OffsetFetch(call *wire.Call, req *kmsg.OffsetFetchRequest) {
	if req.Version < 8 {
		c.offsetFetchOfOneGroup(call, req)
		return
	}
	resp := &kmsg.OffsetFetchResponse{Groups: make([]kmsg.OffsetFetchResponseGroup, len(req.Groups))}
	call.ReplyAfter(resp, len(req.Groups), func(i int, done func()) {
		c.fetchOffsets(req.Groups[i], req.RequireStable, func(topics []fetchedTopic, err *kerr.Error) {
			if req.Version >= OffsetsByTopicIDVersion {
				topics = c.withTopicIDs(topics, req.Groups[i].Topics)
			}
			resp.Groups[i] = kmsg.OffsetFetchResponseGroup{Group: req.Groups[i].Group, Topics: topics, ErrorCode: wire.Code(err)}
			done()
		})
	})
}

// withTopicIDs refuses a topic that was asked for and does not exist, and leaves out any other that is gone.
func (c *Coordinator) withTopicIDs(topics []fetchedTopic, asked []kmsg.OffsetFetchRequestGroupTopic) (known []fetchedTopic) {
	for i, topic := range topics {
		if asked != nil {
			topic.TopicID = asked[i].TopicID
		} else if existing := c.image().Topic(topic.Topic); existing != nil {
			topic.TopicID = existing.ID
		} else {
			continue
		}
		for j := 0; j < len(topic.Partitions) && topic.Topic == ""; j++ {
			topic.Partitions[j].ErrorCode = kerr.UnknownTopicID.Code
		}
		known = append(known, topic)
	}
	return known
}

func (c *Coordinator) offsetFetchOfOneGroup(call *wire.Call, req *kmsg.OffsetFetchRequest) {
	asked := kmsg.OffsetFetchRequestGroup{Group: req.Group, MemberEpoch: -1}
	if req.Topics != nil || req.Version < 2 {
		asked.Topics = make([]kmsg.OffsetFetchRequestGroupTopic, len(req.Topics))
	}
	for i, topic := range req.Topics {
		asked.Topics[i] = kmsg.OffsetFetchRequestGroupTopic{Topic: topic.Topic, Partitions: topic.Partitions}
	}
	c.fetchOffsets(asked, req.RequireStable, func(topics []fetchedTopic, err *kerr.Error) {
		resp := &kmsg.OffsetFetchResponse{ErrorCode: wire.Code(err)}
		if err != nil && req.Version < 2 {
			// The error has no field of its own yet, and goes on each partition.
			topics = lookUpOffsets(nil, asked.Topics)
		}
		for _, topic := range topics {
			answer := kmsg.OffsetFetchResponseTopic{Topic: topic.Topic}
			for _, p := range topic.Partitions {
				answer.Partitions = append(answer.Partitions, kmsg.OffsetFetchResponseTopicPartition{
					Partition: p.Partition, Offset: p.Offset, LeaderEpoch: p.LeaderEpoch, Metadata: p.Metadata,
					ErrorCode: cmp.Or(resp.ErrorCode, p.ErrorCode),
				})
			}
			resp.Topics = append(resp.Topics, answer)
		}
		call.Reply(resp)
	})
}

// fetchOffsets reads below the high watermark. A stable read takes in all that has been written, and waits for it
// to commit.
func (c *Coordinator) fetchOffsets(asked kmsg.OffsetFetchRequestGroup, stable bool, done func([]fetchedTopic, *kerr.Error)) {
	s, err := c.shards.For(asked.Group)
	if err == nil && s.groups[asked.Group] != nil {
		err = s.groups[asked.Group].checkFetch(asked.MemberID, asked.MemberEpoch)
	}
	if err != nil {
		done(nil, err)
		return
	}
	if !stable {
		done(lookUpOffsets(s.offsets.committedFor(asked.Group), asked.Topics), nil)
		return
	}
	topics := lookUpOffsets(s.offsets.writtenFor(asked.Group), asked.Topics)
	if !c.bugs.Has(bugs.KIP447) {
		withholdPending(topics, s.offsets.pendingFor(asked.Group))
	}
	s.log.WhenCommitted(func(err *kerr.Error) {
		switch err {
		case nil:
			done(topics, nil)
		case kerr.CoordinatorNotAvailable:
			// Old clients do not expect that error of this request, so Kafka sends them to look for the coordinator.
			done(nil, kerr.NotCoordinator)
		default:
			done(nil, err)
		}
	})
}

// withholdPending has the client ask again for each offset that an open transaction may yet replace (KIP-447).
//
// For example, a member's open transaction holds the output up to position 20, and the stored position is 10. If the
// partition's next owner began at 10 and the transaction then committed, ten records would be processed twice.
func withholdPending(topics []fetchedTopic, pending groupOffsets) {
	for _, topic := range topics {
		for i, p := range topic.Partitions {
			if _, ok := pending[event.TopicPartition{Topic: topic.Topic, Partition: p.Partition}]; ok {
				topic.Partitions[i] = fetchedOffset{
					Partition: p.Partition, Offset: -1, LeaderEpoch: -1, Metadata: new(""), ErrorCode: kerr.UnstableOffsetCommit.Code,
				}
			}
		}
	}
}

// lookUpOffsets takes nil to mean every partition that has an offset.
func lookUpOffsets(offsets groupOffsets, asked []kmsg.OffsetFetchRequestGroupTopic) []fetchedTopic {
	if asked == nil {
		for _, p := range offsets.partitions() {
			if len(asked) == 0 || asked[len(asked)-1].Topic != p.Topic {
				asked = append(asked, kmsg.OffsetFetchRequestGroupTopic{Topic: p.Topic})
			}
			last := &asked[len(asked)-1]
			last.Partitions = append(last.Partitions, p.Partition)
		}
	}
	topics := make([]fetchedTopic, len(asked))
	for i, topic := range asked {
		topics[i] = fetchedTopic{Topic: topic.Topic, Partitions: make([]fetchedOffset, len(topic.Partitions))}
		for j, index := range topic.Partitions {
			stored, ok := offsets[event.TopicPartition{Topic: topic.Topic, Partition: index}]
			if !ok {
				stored.offset, stored.leaderEpoch = -1, -1
			}
			topics[i].Partitions[j] = fetchedOffset{
				Partition: index, Offset: stored.offset, LeaderEpoch: stored.leaderEpoch, Metadata: new(stored.metadata),
			}
		}
	}
	return topics
}
