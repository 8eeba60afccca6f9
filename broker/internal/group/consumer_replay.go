package group

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/twmb/franz-go/pkg/kbin"
)

type consumerKey struct {
	recordType int16
	// name is a member id or a regex.
	group, name string
	err         error
}

func parseConsumerKey(raw []byte) consumerKey {
	r := kbin.Reader{Src: raw}
	key := consumerKey{recordType: r.Int16(), group: r.String()}
	if consumerKeyHasName(key.recordType) {
		key.name = r.String()
	}
	key.err = r.Complete()
	return key
}

// replayConsumer assumes no order among keys, since compaction leaves only the last record of each: a member's may
// come before its group's, and a tombstone may have nothing to delete.
func (s *shard) replayConsumer(recordType int16, rawKey, value []byte) error {
	switch recordType {
	case consumerEpochRecord, consumerMemberRecord, consumerTargetEpochRecord, consumerTargetRecord, consumerAssignmentRecord, consumerRegexRecord:
	default:
		return nil
	}
	key := parseConsumerKey(rawKey)
	if key.err != nil {
		return fmt.Errorf("the key of a record of type %d: %w", recordType, key.err)
	}
	g, ok := s.groups[key.group].(*consumerGroup)
	if !ok {
		if value == nil {
			return nil
		}
		g = s.newConsumerGroup(key.group)
		s.groups[key.group] = g
	}
	if err := g.apply(key, value); err != nil {
		return fmt.Errorf("a record of type %d for group %s: %w", recordType, key.group, err)
	}
	return nil
}

func (g *consumerGroup) apply(key consumerKey, value []byte) error {
	if value == nil {
		g.applyTombstone(key)
		return nil
	}
	r := &kbin.Reader{Src: value}
	if version := r.Int16(); version != 0 {
		return fmt.Errorf("version %d is unknown", version)
	}
	switch key.recordType {
	case consumerEpochRecord:
		g.epoch, g.topicsHash = r.Int32(), readConsumerTag(r).Int64()
	case consumerTargetEpochRecord:
		g.targetEpoch, g.targetTimeMs = r.Int32(), readConsumerTag(r).Int64()
	case consumerMemberRecord:
		g.ensureMember(key.name).meta = readMemberMetadata(r)
	case consumerTargetRecord:
		g.targets[key.name] = readAssigned(r).partitions()
	case consumerAssignmentRecord:
		g.setAssignment(g.ensureMember(key.name), consumerAssignment{
			epoch: r.Int32(), previousEpoch: r.Int32(), state: consumerState(r.Int8()),
			assigned: readAssigned(r), revoking: readAssigned(r),
		})
	case consumerRegexRecord:
		g.regexes[key.name] = consumerRegex{topics: readConsumerArray(r, r.CompactString), metadataOffset: r.Int64(), timeMs: r.Int64()}
	}
	return r.Complete()
}

func (g *consumerGroup) applyTombstone(key consumerKey) {
	switch key.recordType {
	case consumerEpochRecord:
		delete(g.shard.groups, g.id)
	case consumerTargetRecord:
		delete(g.targets, key.name)
	case consumerRegexRecord:
		delete(g.regexes, key.name)
	case consumerMemberRecord:
		// The tombstone of its assignment is in the same batch, so this one stands for both.
		if m := g.members[key.name]; m != nil {
			g.setAssignment(m, consumerAssignment{})
			m.stopTimers()
			delete(g.members, m.id)
		}
	}
}

func (g *consumerGroup) setAssignment(m *consumerMember, next consumerAssignment) {
	for _, held := range slices.Concat(m.current.assigned, m.current.revoking) {
		if g.holders[held.Partition]--; g.holders[held.Partition] == 0 {
			delete(g.holders, held.Partition)
		}
	}
	for _, held := range slices.Concat(next.assigned, next.revoking) {
		g.holders[held.Partition]++
	}
	m.current = next
}

func readMemberMetadata(r *kbin.Reader) memberMetadata {
	nullable := func() string { return textOr(r.CompactNullableString(), "") }
	meta := memberMetadata{
		instanceID: nullable(), rackID: nullable(), clientID: r.CompactString(), clientHost: r.CompactString(),
		topics: readConsumerArray(r, r.CompactString), regex: nullable(), rebalanceTimeoutMs: r.Int32(), assignor: nullable(),
	}
	if classic := readConsumerTag(r); classic.Uvarint() > 0 {
		meta.classic.sessionTimeout = millis(classic.Int32())
		meta.classic.protocols = readConsumerArray(classic, func() kmsg.JoinGroupRequestProtocol {
			defer readConsumerTag(classic)
			return kmsg.JoinGroupRequestProtocol{Name: classic.CompactString(), Metadata: bytes.Clone(classic.CompactBytes())}
		})
	}
	return meta
}

// readAssigned also reads a target, which has the same form without the epochs.
func readAssigned(r *kbin.Reader) assignedPartitions {
	var assigned assignedPartitions
	for range r.CompactArrayLen() {
		topic, indexes, tagged := r.Uuid(), readConsumerArray(r, r.Int32), readConsumerTag(r)
		epochs := readConsumerArray(tagged, tagged.Int32)
		for i, index := range indexes {
			var held assignedPartition
			held.Topic, held.Index = topic, index
			if i < len(epochs) {
				held.since = epochs[i]
			}
			assigned = append(assigned, held)
		}
	}
	return assigned.with(nil)
}

func readConsumerArray[T any](r *kbin.Reader, readItem func() T) []T {
	var items []T
	for range r.CompactArrayLen() {
		items = append(items, readItem())
	}
	return items
}

// readConsumerTag reads the end of a structure, and returns its field of tag 0. If that is absent it reads as zeros.
func readConsumerTag(r *kbin.Reader) *kbin.Reader {
	tagged := &kbin.Reader{}
	for left := r.Uvarint(); left > 0 && r.Ok(); left-- {
		if tag, field := r.Uvarint(), r.Span(int(r.Uvarint())); tag == 0 {
			tagged.Src = field
		}
	}
	return tagged
}
