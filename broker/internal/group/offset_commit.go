package group

// OffsetCommit, versions 2 to 10.

import (
	"slices"
	"unicode/utf16"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/bugs"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/rare"
	"github.com/brokerlab/brokerlab/net/wire"
)

// OffsetsByTopicIDVersion is the first of OffsetCommit and OffsetFetch to name topics by id, so that a topic that was deleted and
// made again gets no offset of the old one's. In such a request a topic without a name is one that does not exist.
const OffsetsByTopicIDVersion = 10

// OffsetCommit stores a group's positions, and answers once they are replicated.
func (c *Coordinator) OffsetCommit(call *wire.Call, req *kmsg.OffsetCommitRequest) {
	resp, changes, anyKnown := c.readCommit(req)
	answer := func(err *kerr.Error) {
		if err != nil {
			failCommit(resp, err)
		}
		call.Reply(regrouped(resp))
	}
	if !anyKnown {
		answer(nil)
		return
	}
	s, err := c.shards.For(req.Group)
	if err == nil {
		err = s.commitOffsets(req, changes)
	}
	if err != nil {
		answer(err)
		return
	}
	s.log.WhenCommitted(answer)
}

// readCommit sorts a request's partitions into changes to make and refusals, and reports whether any of them exists.
func (c *Coordinator) readCommit(req *kmsg.OffsetCommitRequest) (resp *kmsg.OffsetCommitResponse, changes []offsetChange, anyKnown bool) {
	resp = &kmsg.OffsetCommitResponse{Topics: make([]kmsg.OffsetCommitResponseTopic, 0, len(req.Topics))}
	nowMs, expiresMs := c.nowMs(), int64(noExpiry)
	if req.Version <= 4 && req.RetentionTimeMillis != -1 {
		expiresMs = nowMs + req.RetentionTimeMillis
	}
	for _, topic := range req.Topics {
		known, unknown := c.image().Topic(topic.Topic), kerr.UnknownTopicOrPartition
		if req.Version >= OffsetsByTopicIDVersion && (known == nil || known.ID != topic.TopicID) {
			known, unknown = nil, kerr.UnknownTopicID
		}
		if known != nil && len(topic.Partitions) == 0 {
			continue
		}
		answers := make([]kmsg.OffsetCommitResponseTopicPartition, len(topic.Partitions))
		resp.Topics = append(resp.Topics, kmsg.OffsetCommitResponseTopic{Topic: topic.Topic, TopicID: topic.TopicID, Partitions: answers})
		for j, p := range topic.Partitions {
			answers[j].Partition = p.Partition
			if known.Partition(p.Partition) == nil {
				answers[j].ErrorCode = unknown.Code
				continue
			}
			anyKnown = true
			note := textOr(p.Metadata, "")
			if c.isMetadataTooLong(note) {
				answers[j].ErrorCode = kerr.OffsetMetadataTooLarge.Code
				continue
			}
			changes = append(changes, offsetChange{
				group: req.Group, partition: event.TopicPartition{Topic: known.Name, Partition: p.Partition},
				value: storedOffset{
					offset: p.Offset, leaderEpoch: p.LeaderEpoch, metadata: note, topicID: known.ID,
					committedMs: nowMs, expiresMs: expiresMs,
				},
			})
		}
	}
	return resp, changes, anyKnown
}

// isMetadataTooLong counts UTF-16 units, as Kafka does in spite of the setting's name. Each takes 1 to 3 bytes.
func (c *Coordinator) isMetadataTooLong(note string) bool {
	limit := c.settings.Int("offset.metadata.max.bytes")
	return len(note) > limit && (len(note) > 3*limit || len(utf16.Encode([]rune(note))) > limit)
}

func isUnknown(code int16) bool {
	return code == kerr.UnknownTopicOrPartition.Code || code == kerr.UnknownTopicID.Code
}

// regrouped joins the entries of a topic only if some topic or partition is unknown, as Kafka does when it merges the coordinator's answer into its own.
func regrouped(resp *kmsg.OffsetCommitResponse) *kmsg.OffsetCommitResponse {
	for _, topic := range resp.Topics {
		if len(topic.Partitions) == 0 || slices.ContainsFunc(topic.Partitions, func(p kmsg.OffsetCommitResponseTopicPartition) bool { return isUnknown(p.ErrorCode) }) {
			resp.Topics = wire.Regroup(resp.Topics)
			break
		}
	}
	return resp
}

func failCommit(resp *kmsg.OffsetCommitResponse, err *kerr.Error) {
	for _, topic := range resp.Topics {
		for i := range topic.Partitions {
			if p := &topic.Partitions[i]; !isUnknown(p.ErrorCode) {
				p.ErrorCode = err.Code
			}
		}
	}
}

func (s *shard) commitOffsets(req *kmsg.OffsetCommitRequest, changes []offsetChange) *kerr.Error {
	missing := kerr.IllegalGeneration
	if req.Version >= 9 {
		missing = kerr.GroupIDNotFound
	}
	g, err := s.groupToCommitIn(req, missing)
	if err != nil {
		return err
	}
	if err := g.checkCommit(narrowed(req, changes)); err != nil && !s.bugs.Has(bugs.UnfencedCommit) {
		s.countFencedCommit(err)
		return err
	}
	return commitError(s.offsets.write(changes))
}

// narrowed is a request without the partitions that were refused by themselves, whose owners do not matter.
func narrowed(req *kmsg.OffsetCommitRequest, changes []offsetChange) *kmsg.OffsetCommitRequest {
	kept := *req
	kept.Topics = make([]kmsg.OffsetCommitRequestTopic, len(changes))
	for i, c := range changes {
		kept.Topics[i] = kmsg.OffsetCommitRequestTopic{Topic: c.partition.Topic, Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Partition: c.partition.Partition}}}
	}
	return &kept
}

func (s *shard) countFencedCommit(why *kerr.Error) {
	s.host.Emit(rare.CommitFenced)
	if why == kerr.IllegalGeneration || why == kerr.StaleMemberEpoch {
		s.host.Emit(rare.CommitFromBeforeRejoin)
	}
}

// groupToCommitIn gives missing to a member of a group that does not exist.
func (s *shard) groupToCommitIn(req *kmsg.OffsetCommitRequest, missing *kerr.Error) (group, *kerr.Error) {
	switch {
	case s.groups[req.Group] != nil:
	case len(req.Group) > maxStoredStringBytes:
		return nil, kerr.InvalidGroupID
	case req.Generation >= 0:
		return nil, missing
	default:
		// A client that assigns its own partitions uses a group only to keep offsets in.
		s.groups[req.Group] = s.newClassicGroup(req.Group)
	}
	return s.groups[req.Group], nil
}

func commitError(written *kerr.Error) *kerr.Error {
	if written == kerr.MessageTooLarge {
		return kerr.InvalidCommitOffsetSize
	}
	return written
}
