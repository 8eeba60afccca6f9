package group

import (
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/internal/event"
)

// expire removes the offsets that have outlived their retention, and then the groups that hold nothing.
// What cannot be written now is found again by the next round.
func (s *shard) expire() {
	for _, id := range s.groupIDs() {
		g := s.groups[id]
		if s.expireOffsets(id, g) != nil {
			continue
		}
		if g.isEmpty() && len(s.offsets.writtenFor(id)) == 0 && len(s.offsets.pendingFor(id)) == 0 {
			s.warnUnwritten(id, s.removeGroup(id))
		}
	}
}

func (s *shard) expireOffsets(id string, g group) *kerr.Error {
	classic, isClassic := g.(*classicGroup)
	if isClassic && !classic.offsetsMayExpire() {
		return nil
	}
	nowMs := s.nowMs()
	retentionMs := int64(s.settings.Int("offsets.retention.minutes")) * time.Minute.Milliseconds()
	pending := s.offsets.pendingFor(id)
	return s.offsets.remove(id, func(partition event.TopicPartition, stored storedOffset) bool {
		switch _, isPending := pending[partition]; {
		case isPending || g.subscribesTo(partition.Topic):
			return false
		case stored.expiresMs != noExpiry:
			return nowMs >= stored.expiresMs
		case isClassic && classic.protocolType != "" && classic.isEmpty():
			return nowMs-classic.stateSinceMs >= retentionMs
		default:
			return nowMs-stored.committedMs >= retentionMs
		}
	})
}

// dropOffsetsOfDeletedTopics also drops those of a topic that has been made again under the same name.
func (s *shard) dropOffsetsOfDeletedTopics() {
	image := s.image()
	s.dropOffsets(func(partition event.TopicPartition, stored storedOffset) bool {
		topic := image.Topic(partition.Topic)
		return topic == nil || stored.topicID != [16]byte{} && stored.topicID != topic.ID
	})
}

// dropOffsetsOf spares those of a later topic of the same name, which an earlier coordinator may have known of.
func (s *shard) dropOffsetsOf(removed []*metadata.Topic) {
	ids := map[string][16]byte{}
	for _, topic := range removed {
		ids[topic.Name] = topic.ID
	}
	s.dropOffsets(func(partition event.TopicPartition, stored storedOffset) bool {
		id, gone := ids[partition.Topic]
		return gone && (stored.topicID == id || stored.topicID == [16]byte{})
	})
}

func (s *shard) dropOffsets(doomed func(event.TopicPartition, storedOffset) bool) {
	for _, id := range s.offsets.groupIDs() {
		s.warnUnwritten(id, s.offsets.remove(id, doomed))
	}
}

// warnUnwritten reports the failure of a write that no client waits for.
func (s *shard) warnUnwritten(groupID string, err *kerr.Error) {
	if err != nil {
		s.host.Emit(event.Warning{Text: fmt.Sprintf("cannot store a change to group %s: %s", groupID, err.Message)})
	}
}
