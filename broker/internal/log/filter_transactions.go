package log

import "github.com/brokerlab/brokerlab/net/batch"

// cleanedTransactions is what a recordFilter knows of transactions. All that it meets are decided, since it stays
// below the last stable offset.
type cleanedTransactions struct {
	aborted map[int64][]Transaction
	// surviving has the producers whose present transaction had a batch when the round began.
	surviving map[int64]bool
	// awaited has the producers whose next marker closes a transaction that a snapshot holds as open.
	awaited map[int64]bool
	// unsequenced has the live producers that have no batch with a sequence, whose last marker tells their epoch.
	unsequenced map[int64]producer
}

func cleanedTransactionsOf(l *Log) cleanedTransactions {
	o := cleanedTransactions{map[int64][]Transaction{}, map[int64]bool{}, map[int64]bool{}, map[int64]producer{}}
	for _, t := range l.ended.aborted {
		o.aborted[t.ProducerID] = append(o.aborted[t.ProducerID], t)
	}
	for id, p := range l.producers.byID {
		if len(p.batches) == 0 {
			o.unsequenced[id] = *p
		}
	}
	return o
}

func (o *cleanedTransactions) isAborted(b batch.Batch) bool {
	ts := o.aborted[b.ProducerID()]
	i := endingFrom(ts, b.BaseOffset())
	return b.IsTransactional() && i < len(ts) && ts[i].FirstOffset <= b.BaseOffset()
}

// passSnapshot takes note of a snapshot that will outlast the round. A replay from it must find an end to each of
// its open transactions, or they would hold back the last stable offset for good.
func (o *cleanedTransactions) passSnapshot(dir folder, offset int64) error {
	ps, _, err := newestSnapshot(dir, []int64{offset})
	for id := range ps.open {
		o.awaited[id] = true
	}
	return err
}

// filterMarker treats a marker as a tombstone from the round after its transaction's last batch went, so that a reader who saw them
// has delete.retention.ms to learn their fate.
func (f *recordFilter) filterMarker(b batch.Batch) (batch.Batch, error) {
	id, horizonMs := b.ProducerID(), b.DeleteHorizon()
	surviving, awaited := f.surviving[id], f.awaited[id]
	delete(f.surviving, id)
	delete(f.awaited, id)
	switch {
	case b.Count() == 0:
	case surviving || f.nowMs < horizonMs:
		return b, nil
	case horizonMs == batch.NoDeleteHorizon:
		records, err := b.Records()
		return b.Retain(records, f.newHorizonMs), err
	default:
		f.droppedTombstones = true
	}
	p, live := f.unsequenced[id]
	tellsEpoch := live && p.epoch == b.ProducerEpoch() && p.timestamp == b.MaxTimestamp()
	if awaited || tellsEpoch || f.keepsHeader(b) {
		return b.Retain(nil, batch.NoDeleteHorizon), nil
	}
	return nil, nil
}
