package group

import (
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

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
		if g.isEmpty() && len(s.offsets.writtenFor(id)) == 0 {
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
	return s.offsets.remove(id, func(partition event.TopicPartition, stored storedOffset) bool {
		switch {
		case g.subscribesTo(partition.Topic):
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
	for _, id := range s.offsets.groupIDs() {
		s.warnUnwritten(id, s.offsets.remove(id, func(partition event.TopicPartition, stored storedOffset) bool {
			topic := image.Topic(partition.Topic)
			return topic == nil || stored.topicID != [16]byte{} && stored.topicID != topic.ID
		}))
	}
}

// warnUnwritten reports the failure of a write that no client waits for.
func (s *shard) warnUnwritten(groupID string, err *kerr.Error) {
	if err != nil {
		s.host.Emit(event.Warning{Text: fmt.Sprintf("cannot store a change to group %s: %s", groupID, err.Message)})
	}
}
