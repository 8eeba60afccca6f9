package group

import (
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/broker/internal/coordinator"
)

// pendingFor returns a new table of a group's offsets in open transactions, with the latest for each partition.
func (o *offsetStore) pendingFor(groupID string) groupOffsets {
	all := groupOffsets{}
	for _, table := range o.pending {
		for partition, offset := range table[groupID] {
			if other, ok := all[partition]; !ok || other.recordOffset < offset.recordOffset {
				all[partition] = offset
			}
		}
	}
	return all
}

// writePending makes all of the changes or none, to take effect if the transaction commits.
func (o *offsetStore) writePending(transaction coordinator.Transaction, changes []offsetChange) *kerr.Error {
	first := o.log.End()
	if err := transaction.Write(recordsOf(changes)...); err != nil {
		return err
	}
	for i, change := range changes {
		o.notePending(transaction.ProducerID, change, first+int64(i))
	}
	return nil
}

func (o *offsetStore) notePending(producerID int64, change offsetChange, logOffset int64) {
	if o.pending[producerID] == nil {
		o.pending[producerID] = offsetTable{}
	}
	change.value.recordOffset = logOffset
	o.pending[producerID].apply(change)
}

// endTransaction takes in a marker. An offset that was written after the transaction's own stays, since that is
// the one that compaction keeps.
//
// For example, a transaction commits position 10, a plain commit then stores 7, and the transaction's marker comes
// last. The position is 7.
func (o *offsetStore) endTransaction(producerID int64, commit bool, markerOffset int64) {
	table := o.pending[producerID]
	delete(o.pending, producerID)
	if !commit {
		return
	}
	for _, id := range slices.Sorted(maps.Keys(table)) {
		for _, partition := range table[id].partitions() {
			value := table[id][partition]
			if current, ok := o.written[id][partition]; !ok || current.recordOffset < value.recordOffset {
				o.takeEffect(offsetChange{group: id, partition: partition, value: value}, markerOffset)
			}
		}
	}
	o.catchUp()
}
