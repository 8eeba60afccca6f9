package log

import (
	"fmt"
	"maps"
	"math"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/internal/rare"
	"github.com/brokerlab/brokerlab/net/batch"
)

// rememberedBatches matches the most requests that an idempotent producer may have in flight.
const rememberedBatches = 5

// noProducerEpoch is an epoch under which any sequence may follow.
const noProducerEpoch = -1

// producers is the state of the idempotent producers that wrote to a log, by id. Its zero value is empty.
type producers struct {
	byID map[int64]*producer
	// open has the first offset of each transaction that awaits its marker, by producer.
	open map[int64]int64
	// snapshotOffset is that of the snapshot which the state grew from. Below it, only each producer's last batch is
	// known. It is for audits alone.
	snapshotOffset int64
}

type producer struct {
	epoch int16
	// batches are the latest of this epoch, oldest first. Markers and a coordinator's batches have no sequence.
	batches []batchMetadata
	// timestamp is that of the last batch of any kind, and coordinatorEpoch that of the last marker, or -1.
	timestamp        int64
	coordinatorEpoch int32
}

type batchMetadata struct {
	lastSequence int32
	offsetDelta  int32
	lastOffset   int64
	timestamp    int64
}

func metadataOf(b batch.Batch) batchMetadata {
	return batchMetadata{b.LastSequence(), int32(b.LastOffset() - b.BaseOffset()), b.LastOffset(), b.MaxTimestamp()}
}

func (p *producer) last() batchMetadata {
	if len(p.batches) == 0 {
		return batchMetadata{lastSequence: -1, lastOffset: -1, timestamp: p.timestamp}
	}
	return p.batches[len(p.batches)-1]
}

// check returns the original of a batch that is a retry, or refuses one that is out of turn.
//
// A producer that is not known may begin at any sequence, as in Kafka 4.4. So its first batch can be overtaken by
// its second, and then never gets in (KAFKA-15591).
//
// For example, after batches with the sequences 0-4 and 5-9, a second 0-4 is answered with its first offsets and not
// stored again. A batch from 10 is appended, and one from 12 is refused, since 10 and 11 are missing.
func (ps *producers) check(b batch.Batch) (Appended, error) {
	p := ps.byID[b.ProducerID()]
	if p == nil {
		return Appended{}, nil
	}
	if b.ProducerEpoch() < p.epoch {
		return Appended{}, fmt.Errorf("producer %d sent epoch %d after epoch %d: %w",
			b.ProducerID(), b.ProducerEpoch(), p.epoch, kerr.InvalidProducerEpoch)
	}
	if m, ok := b.Marker(); ok && m.CoordinatorEpoch < p.coordinatorEpoch {
		return Appended{}, fmt.Errorf("a marker for producer %d has coordinator epoch %d after %d: %w",
			b.ProducerID(), m.CoordinatorEpoch, p.coordinatorEpoch, kerr.TransactionCoordinatorFenced)
	}
	if b.BaseSequence() < 0 {
		return Appended{}, nil
	}
	var expected int32
	if b.ProducerEpoch() == p.epoch {
		sent := metadataOf(b)
		for _, old := range p.batches {
			if old.lastSequence == sent.lastSequence && old.offsetDelta == sent.offsetDelta {
				return Appended{old.lastOffset - int64(old.offsetDelta), old.lastOffset, old.timestamp, true}, nil
			}
		}
		expected = (p.last().lastSequence + 1) & math.MaxInt32
	}
	if b.BaseSequence() != expected && p.epoch != noProducerEpoch {
		return Appended{}, fmt.Errorf("producer %d sent sequence %d in epoch %d, where %d is next: %w",
			b.ProducerID(), b.BaseSequence(), b.ProducerEpoch(), expected, kerr.OutOfOrderSequenceNumber)
	}
	if first, open := ps.open[b.ProducerID()]; open && !b.IsTransactional() {
		return Appended{}, fmt.Errorf("producer %d sent a batch outside its transaction, which is open since offset %d: %w",
			b.ProducerID(), first, kerr.InvalidTxnState)
	}
	return Appended{}, nil
}

// record notes a batch that is in the log, whichever replica accepted it, and returns the transaction that it
// closes. It needs the whole of a control batch, and the header of any other.
//
// Compaction empties only batches of decided transactions, and may go on to remove their marker. So an empty batch
// opens no transaction, while an empty marker still closes one.
func (ps *producers) record(b batch.Batch) (t Transaction, closed bool) {
	id := b.ProducerID()
	if id < 0 {
		return t, false
	}
	p := ps.enter(id, b.ProducerEpoch(), b.MaxTimestamp())
	first, open := ps.open[id]
	if b.IsControl() {
		if m, ok := b.Marker(); ok {
			p.coordinatorEpoch = m.CoordinatorEpoch
		}
		delete(ps.open, id)
		return Transaction{ProducerID: id, FirstOffset: first, LastOffset: b.LastOffset()}, open
	}
	if b.BaseSequence() >= 0 {
		p.remember(metadataOf(b))
	}
	if b.IsTransactional() && !open && b.Count() > 0 {
		ps.open[id] = b.BaseOffset()
	}
	return t, false
}

// enter finds or adds a producer, and brings it to the given epoch and time.
func (ps *producers) enter(id int64, epoch int16, timestamp int64) *producer {
	if ps.byID == nil {
		ps.byID, ps.open = map[int64]*producer{}, map[int64]int64{}
	}
	p := ps.byID[id]
	if p == nil {
		p = &producer{coordinatorEpoch: -1}
		ps.byID[id] = p
	}
	if p.epoch != epoch {
		p.epoch, p.batches = epoch, nil
	}
	p.timestamp = timestamp
	return p
}

func (p *producer) remember(s batchMetadata) {
	if len(p.batches) == rememberedBatches {
		p.batches = p.batches[:copy(p.batches, p.batches[1:])]
	}
	p.batches = append(p.batches, s)
}

// transactionStart is -1 for a producer with no open transaction.
func (ps *producers) transactionStart(id int64) int64 {
	if first, open := ps.open[id]; open {
		return first
	}
	return -1
}

// firstOpenOr is where the earliest open transaction begins, if that is below limit.
func (ps *producers) firstOpenOr(limit int64) int64 {
	for _, first := range ps.open {
		limit = min(limit, first)
	}
	return limit
}

// forgetUpTo drops the producers that have written nothing since a time, unless their transaction is open.
func (ps *producers) forgetUpTo(ms int64) {
	maps.DeleteFunc(ps.byID, func(id int64, p *producer) bool { return p.timestamp <= ms && ps.transactionStart(id) < 0 })
}

// expireProducers forgets, by time alone (KIP-360), those whose last batch is old. Appends drive it, so that an
// idle log needs no timer.
func (l *Log) expireProducers() {
	now := l.host.Now()
	if now < l.nextExpiry {
		return
	}
	l.nextExpiry = now + l.config.ProducerExpiryCheck
	l.producers.forgetUpTo(l.host.Wall().UnixMilli() - l.config.ProducerExpiry.Milliseconds())
}

// ForgetProducers drops what the log knows of its producers. Only the bug switch forget-producers calls it.
func (l *Log) ForgetProducers() { l.producers.forgetUpTo(math.MaxInt64) }

func (l *Log) countProducerPath(b batch.Batch, duplicate, refused bool) {
	if cut, ok := l.cutSequences[b.ProducerID()]; ok && !duplicate && !refused && 0 <= b.BaseSequence() && b.BaseSequence() <= cut {
		l.host.Emit(rare.RetryReachesTruncatedReplica)
	}
	switch p := l.producers.byID[b.ProducerID()]; {
	case b.BaseSequence() < 0:
	case p == nil:
		if b.ProducerID() >= 0 && b.BaseSequence() > 0 {
			l.host.Emit(rare.UnknownProducerInMidSequence)
		}
	case duplicate:
		l.host.Emit(rare.DuplicateBatch)
	case refused:
		l.host.Emit(rare.BatchOutOfSequence)
	case b.ProducerEpoch() > p.epoch:
		l.host.Emit(rare.ProducerEpochRaised)
	case len(p.batches) > 0 && p.last().lastOffset < l.StartOffset():
		l.host.Emit(rare.ProducerOutlivesItsRecords)
	}
}

// countCut comes before a truncation.
func (l *Log) countCut(offset int64) {
	l.cutSequences = map[int64]int32{}
	for id, p := range l.producers.byID {
		if last := p.last(); last.lastOffset >= offset {
			l.cutSequences[id] = last.lastSequence
		}
	}
	if endingFrom(l.ended.unreplicated, offset) < len(l.ended.unreplicated) {
		l.host.Emit(rare.MarkerTruncated)
	}
}
