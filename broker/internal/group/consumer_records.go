package group

// Kafka's records for the consumer protocol. A value opens with its version, 0, and has the flexible encoding.

import (
	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/coordinator"
	"github.com/brokerlab/brokerlab/broker/internal/group/assignor"
)

const (
	consumerEpochRecord       = 3  // ConsumerGroupMetadata
	consumerMemberRecord      = 5  // ConsumerGroupMemberMetadata
	consumerTargetEpochRecord = 6  // ConsumerGroupTargetAssignmentMetadata
	consumerTargetRecord      = 7  // ConsumerGroupTargetAssignmentMember
	consumerAssignmentRecord  = 8  // ConsumerGroupCurrentMemberAssignment
	consumerRegexRecord       = 16 // ConsumerGroupRegularExpression
)

// consumerKeyHasName reports whether a key has a member id or a regex after the group's id.
func consumerKeyHasName(recordType int16) bool {
	return recordType != consumerEpochRecord && recordType != consumerTargetEpochRecord
}

func (g *consumerGroup) tombstone(recordType int16, name string) coordinator.Record {
	key := kbin.AppendString(kbin.AppendInt16(nil, recordType), g.id)
	if consumerKeyHasName(recordType) {
		key = kbin.AppendString(key, name)
	}
	return coordinator.Record{Key: key}
}

// record takes a value's fields, and its field of tag 0 if it has one.
func (g *consumerGroup) record(recordType int16, name string, fields, tagged []byte) coordinator.Record {
	record := g.tombstone(recordType, name)
	record.Value = appendConsumerTag(append(kbin.AppendInt16(nil, 0), fields...), tagged)
	return record
}

func (g *consumerGroup) epochRecord(epoch int32, topicsHash int64) coordinator.Record {
	return g.record(consumerEpochRecord, "", kbin.AppendInt32(nil, epoch), kbin.AppendInt64(nil, topicsHash))
}

func (g *consumerGroup) targetEpochRecord(epoch int32, timeMs int64) coordinator.Record {
	return g.record(consumerTargetEpochRecord, "", kbin.AppendInt32(nil, epoch), kbin.AppendInt64(nil, timeMs))
}

func (g *consumerGroup) memberRecord(memberID string, p memberMetadata) coordinator.Record {
	b := kbin.AppendCompactNullableString(nil, nullIfEmpty(p.instanceID))
	b = kbin.AppendCompactNullableString(b, nullIfEmpty(p.rackID))
	b = kbin.AppendCompactString(b, p.clientID)
	b = kbin.AppendCompactString(b, p.clientHost)
	b = appendConsumerArray(b, p.topics, kbin.AppendCompactString)
	b = kbin.AppendCompactString(b, p.regex)
	b = kbin.AppendInt32(b, p.rebalanceTimeoutMs)
	b = kbin.AppendCompactNullableString(b, nullIfEmpty(p.assignor))
	var classic []byte
	if p.isClassic() {
		// The 1 says that the structure is not null.
		classic = kbin.AppendInt32([]byte{1}, int32(p.classic.sessionTimeout.Milliseconds()))
		classic = appendConsumerTag(appendConsumerArray(classic, p.classic.protocols, func(b []byte, protocol kmsg.JoinGroupRequestProtocol) []byte {
			return appendConsumerTag(kbin.AppendCompactBytes(kbin.AppendCompactString(b, protocol.Name), protocol.Metadata), nil)
		}), nil)
	}
	return g.record(consumerMemberRecord, memberID, b, classic)
}

func (g *consumerGroup) targetRecord(memberID string, target []assignor.Partition) coordinator.Record {
	b := appendConsumerArray(nil, consumerTopicsOf(target), func(b []byte, topic consumerTopic) []byte {
		return appendConsumerTopic(b, topic, nil)
	})
	return g.record(consumerTargetRecord, memberID, b, nil)
}

func (g *consumerGroup) assignmentRecord(memberID string, a consumerAssignment) coordinator.Record {
	b := kbin.AppendInt32(nil, a.epoch)
	b = kbin.AppendInt32(b, a.previousEpoch)
	b = kbin.AppendInt8(b, int8(a.state))
	b = appendAssigned(b, a.assigned)
	b = appendAssigned(b, a.revoking)
	return g.record(consumerAssignmentRecord, memberID, b, nil)
}

func (g *consumerGroup) regexRecord(pattern string, regex consumerRegex) coordinator.Record {
	b := appendConsumerArray(nil, regex.topics, kbin.AppendCompactString)
	b = kbin.AppendInt64(b, regex.metadataOffset)
	b = kbin.AppendInt64(b, regex.timeMs)
	return g.record(consumerRegexRecord, pattern, b, nil)
}

func appendAssigned(b []byte, assigned assignedPartitions) []byte {
	return appendConsumerArray(b, consumerTopicsOf(assigned.partitions()), func(b []byte, topic consumerTopic) []byte {
		epochs := appendConsumerArray(nil, topic.indexes, func(b []byte, index int32) []byte {
			since, _ := assigned.find(assignor.Partition{Topic: topic.id, Index: index})
			return kbin.AppendInt32(b, since)
		})
		return appendConsumerTopic(b, topic, epochs)
	})
}

func appendConsumerTopic(b []byte, topic consumerTopic, tagged []byte) []byte {
	return appendConsumerTag(appendConsumerArray(kbin.AppendUuid(b, topic.id), topic.indexes, kbin.AppendInt32), tagged)
}

func appendConsumerArray[T any](b []byte, items []T, appendItem func([]byte, T) []byte) []byte {
	b = kbin.AppendCompactArrayLen(b, len(items))
	for _, item := range items {
		b = appendItem(b, item)
	}
	return b
}

// appendConsumerTag ends a structure. None of these has a tag other than 0.
func appendConsumerTag(b, tagged []byte) []byte {
	if tagged == nil {
		return append(b, 0)
	}
	return append(kbin.AppendUvarint(append(b, 1, 0), uint32(len(tagged))), tagged...)
}

func nullIfEmpty(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

// textOr reads a nullable string.
func textOr(s *string, fallback string) string {
	if s == nil {
		return fallback
	}
	return *s
}
