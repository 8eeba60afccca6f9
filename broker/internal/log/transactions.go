package log

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"sort"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/net/batch"
)

// Transaction is the stretch of a log from a transaction's first record to its marker.
type Transaction struct {
	ProducerID              int64
	FirstOffset, LastOffset int64
	// stableOffset is where the earliest transaction that ends later could begin.
	stableOffset int64
}

// ended is the transactions that have a marker and still matter to readers. Each list is in the markers' order.
type ended struct {
	aborted []Transaction
	// unreplicated have their marker at or past the high watermark.
	unreplicated []Transaction
}

// endingFrom is the position of the first transaction whose marker is at or past offset.
func endingFrom(ts []Transaction, offset int64) int {
	return sort.Search(len(ts), func(i int) bool { return ts[i].LastOffset >= offset })
}

func endingWithin(ts []Transaction, from, to int64) []Transaction {
	return ts[endingFrom(ts, from):endingFrom(ts, max(from, to))]
}

// noteProducer accounts for a whole batch in the state of its producer and its transaction.
func (l *Log) noteProducer(b batch.Batch) {
	t, closed := l.producers.record(b)
	if !closed {
		return
	}
	l.ended.unreplicated = append(l.ended.unreplicated, t)
	if m, ok := b.Marker(); ok && !m.Commit {
		t.stableOffset = l.producers.firstOpenOr(t.LastOffset + 1)
		l.ended.aborted = append(l.ended.aborted, t)
	}
}

// cutAt forgets the markers from end on. Their transactions go on holding back the last stable offset, until the
// rebuilt producers show them as open.
func (e *ended) cutAt(end int64) {
	kept := endingFrom(e.aborted, end)
	e.unreplicated = append(e.unreplicated, e.aborted[kept:]...)
	sort.SliceStable(e.unreplicated, func(i, j int) bool { return e.unreplicated[i].LastOffset < e.unreplicated[j].LastOffset })
	e.aborted = e.aborted[:kept]
}

// LastStableOffset is how far read_committed may read: up to the high watermark, and to no transaction whose marker
// is not below it. As in Kafka, start-up takes every marker as replicated. That is safe,
// since a marker only repeats what its coordinator has decided for good.
//
// For example, a transaction writes offset 5, and other producers write 6 to 99. The last stable offset stays 5 until
// its marker, at 100, is below the high watermark.
func (l *Log) LastStableOffset() int64 {
	stable := l.producers.firstOpenOr(l.highWatermark)
	for _, t := range l.ended.unreplicated {
		stable = min(stable, t.FirstOffset)
	}
	return max(stable, l.StartOffset())
}

// Aborted lists the aborted transactions that overlap the offsets from from up to to, in their markers' order.
func (l *Log) Aborted(from, to int64) []Transaction {
	var found []Transaction
	for _, t := range l.ended.aborted[endingFrom(l.ended.aborted, from):] {
		if t.FirstOffset < to {
			found = append(found, t)
		}
		if t.stableOffset >= to {
			break
		}
	}
	return found
}

// HasOpenTransaction reports whether the producer, in that epoch, has records here that await a marker.
func (l *Log) HasOpenTransaction(producerID int64, epoch int16) bool {
	_, open := l.producers.open[producerID]
	return open && l.producers.byID[producerID].epoch == epoch
}

// CheckEpochBump refuses a marker of transaction version 2 that would end a transaction of its own epoch. Such a
// marker always raises the epoch, so this one is late, and was meant for the transaction before (KIP-1228).
func (l *Log) CheckEpochBump(m batch.Marker) error {
	if m.ProducerEpoch < math.MaxInt16 && l.HasOpenTransaction(m.ProducerID, m.ProducerEpoch) {
		return fmt.Errorf("a marker for producer %d does not raise epoch %d: %w", m.ProducerID, m.ProducerEpoch, kerr.InvalidProducerEpoch)
	}
	return nil
}

// ProducerState is what a log knows of a producer. A field that has no value is -1.
type ProducerState struct {
	ID               int64
	Epoch            int16
	LastSequence     int32
	LastTimestamp    int64
	CoordinatorEpoch int32
	// TransactionStart is the first offset of the open transaction.
	TransactionStart int64
}

// Producer describes one producer, if the log knows it.
func (l *Log) Producer(id int64) (ProducerState, bool) {
	p := l.producers.byID[id]
	if p == nil {
		return ProducerState{}, false
	}
	return ProducerState{id, p.epoch, p.last().lastSequence, p.timestamp, p.coordinatorEpoch, l.producers.transactionStart(id)}, true
}

// Producers describes them all, by rising id.
func (l *Log) Producers() []ProducerState {
	l.expireProducers()
	states := make([]ProducerState, len(l.producers.byID))
	for i, id := range slices.Sorted(maps.Keys(l.producers.byID)) {
		states[i], _ = l.Producer(id)
	}
	return states
}
