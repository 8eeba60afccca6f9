package group

import (
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/coordinator"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/net/batch"
)

// maxUncommittedOffsets bounds the changes that wait for a partition which has stopped committing.
const maxUncommittedOffsets = 1 << 20

// noExpiry marks an offset that lasts for as long as the broker's retention says.
const noExpiry = -1

// storedOffset is a group's position in a partition.
type storedOffset struct {
	offset      int64
	leaderEpoch int32
	metadata    string
	topicID     [16]byte
	committedMs int64
	expiresMs   int64
	// recordOffset is where the log has it. Of two commits the later record wins, whichever took effect first.
	recordOffset int64
}

// offsetChange sets a position, or removes it.
type offsetChange struct {
	group     string
	partition event.TopicPartition
	value     storedOffset
	removed   bool
}

// groupOffsets is one group's positions.
type groupOffsets map[event.TopicPartition]storedOffset

func (o groupOffsets) partitions() []event.TopicPartition {
	return slices.SortedFunc(maps.Keys(o), event.TopicPartition.Compare)
}

// offsetTable is the positions of each group that has any.
type offsetTable map[string]groupOffsets

func (t offsetTable) apply(change offsetChange) {
	offsets := t[change.group]
	if change.removed {
		if delete(offsets, change.partition); len(offsets) == 0 {
			delete(t, change.group)
		}
		return
	}
	if offsets == nil {
		offsets = groupOffsets{}
		t[change.group] = offsets
	}
	offsets[change.partition] = change.value
}

// offsetStore is a shard's offsets, both as of the log's end and as of its high watermark.
type offsetStore struct {
	log                *coordinator.Shard
	written, committed offsetTable
	// uncommitted is what separates the two tables, in log order.
	uncommitted []loggedChange
	// pending is the offsets of open transactions as of the log's end, by producer id.
	pending map[int64]offsetTable
}

type loggedChange struct {
	offsetChange
	logOffset int64
}

func newOffsetStore(log *coordinator.Shard) *offsetStore {
	return &offsetStore{log: log, written: offsetTable{}, committed: offsetTable{}, pending: map[int64]offsetTable{}}
}

// groupIDs lists the groups that have offsets, pending ones included.
func (o *offsetStore) groupIDs() []string {
	ids := slices.Collect(maps.Keys(o.written))
	for _, table := range o.pending {
		ids = slices.AppendSeq(ids, maps.Keys(table))
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// writtenFor includes offsets that may yet be lost. The caller must not change it.
func (o *offsetStore) writtenFor(groupID string) groupOffsets { return o.written[groupID] }

// committedFor holds only what is below the high watermark. The caller must not change it.
func (o *offsetStore) committedFor(groupID string) groupOffsets {
	o.catchUp()
	return o.committed[groupID]
}

func (o *offsetStore) catchUp() {
	highWatermark, count := o.log.Committed(), 0
	for ; count < len(o.uncommitted) && o.uncommitted[count].logOffset < highWatermark; count++ {
		o.committed.apply(o.uncommitted[count].offsetChange)
	}
	if count == len(o.uncommitted) {
		o.uncommitted = o.uncommitted[:0]
	} else {
		o.uncommitted = o.uncommitted[count:]
	}
}

// note takes in a record from outside any transaction. A removal takes the pending offsets too.
func (o *offsetStore) note(change offsetChange, logOffset int64) {
	change.value.recordOffset = logOffset
	if change.removed {
		for _, table := range o.pending {
			table.apply(change)
		}
	}
	o.takeEffect(change, logOffset)
}

func (o *offsetStore) takeEffect(change offsetChange, logOffset int64) {
	o.written.apply(change)
	o.uncommitted = append(o.uncommitted, loggedChange{change, logOffset})
}

// write makes all of the changes or none.
func (o *offsetStore) write(changes []offsetChange) *kerr.Error {
	if o.catchUp(); len(o.uncommitted) >= maxUncommittedOffsets {
		return kerr.CoordinatorNotAvailable
	}
	first := o.log.End()
	if err := o.log.Write(recordsOf(changes)...); err != nil {
		return err
	}
	for i, change := range changes {
		o.note(change, first+int64(i))
	}
	return nil
}

func recordsOf(changes []offsetChange) []coordinator.Record {
	records := make([]coordinator.Record, len(changes))
	for i, change := range changes {
		records[i] = change.record()
	}
	return records
}

// remove writes a tombstone for each of a group's offsets that is doomed, pending or not, in as many batches as
// that takes.
func (o *offsetStore) remove(groupID string, doomed func(event.TopicPartition, storedOffset) bool) *kerr.Error {
	var changes []offsetChange
	offsets := o.pendingFor(groupID)
	maps.Copy(offsets, o.written[groupID])
	for _, partition := range offsets.partitions() {
		if doomed(partition, offsets[partition]) {
			changes = append(changes, offsetChange{group: groupID, partition: partition, removed: true})
		}
	}
	return o.writeInParts(changes)
}

func (o *offsetStore) writeInParts(changes []offsetChange) *kerr.Error {
	err := o.write(changes)
	if err != kerr.MessageTooLarge || len(changes) == 1 {
		return err
	}
	half := len(changes) / 2
	if err := o.writeInParts(changes[:half]); err != nil {
		return err
	}
	return o.writeInParts(changes[half:])
}

func (c offsetChange) record() coordinator.Record {
	// Room for the fixed fields of a key or of a value.
	const fixedBytes = 48
	key := kmsg.OffsetCommitKey{Version: offsetRecord, Group: c.group, Topic: c.partition.Topic, Partition: c.partition.Partition}
	record := coordinator.Record{Key: key.AppendTo(make([]byte, 0, fixedBytes+len(key.Group)+len(key.Topic)))}
	if c.removed {
		return record
	}
	value := kmsg.OffsetCommitValue{
		Version: 4, Offset: c.value.offset, LeaderEpoch: c.value.leaderEpoch, Metadata: c.value.metadata,
		CommitTimestamp: c.value.committedMs, ExpireTimestamp: c.value.expiresMs, TopicID: c.value.topicID,
	}
	if c.value.expiresMs != noExpiry {
		// No other version has the field.
		value.Version = 1
	}
	record.Value = value.AppendTo(make([]byte, 0, fixedBytes+len(value.Metadata)))
	return record
}

func (o *offsetStore) replay(header batch.Batch, record batch.Record) error {
	var key kmsg.OffsetCommitKey
	if err := key.ReadFrom(record.Key); err != nil {
		return fmt.Errorf("the key of a committed offset: %w", err)
	}
	change := offsetChange{
		group: key.Group, partition: event.TopicPartition{Topic: key.Topic, Partition: key.Partition}, removed: record.Value == nil,
	}
	if !change.removed {
		var value kmsg.OffsetCommitValue
		if err := value.ReadFrom(record.Value); err != nil {
			return fmt.Errorf("an offset of group %q: %w", key.Group, err)
		}
		change.value = storedOffset{
			offset: value.Offset, leaderEpoch: value.LeaderEpoch, metadata: value.Metadata, topicID: value.TopicID,
			committedMs: value.CommitTimestamp, expiresMs: noExpiry,
		}
		if value.Version == 1 {
			change.value.expiresMs = value.ExpireTimestamp
		}
		if value.Version < 3 {
			change.value.leaderEpoch = -1
		}
	}
	if header.IsTransactional() {
		o.notePending(header.ProducerID(), change, record.Offset)
		return nil
	}
	o.note(change, record.Offset)
	o.catchUp()
	return nil
}
