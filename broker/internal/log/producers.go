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

// producers is the state of the idempotent producers that wrote to a log, by id. Its zero value is empty.
type producers struct {
	byID map[int64]*producer
}

type producer struct {
	epoch int16
	// batches are the latest of this epoch, oldest first. There is always one.
	batches []sequenced
}

type sequenced struct {
	lastSequence int32
	offsetDelta  int32
	lastOffset   int64
	timestamp    int64
}

func sequencedOf(b batch.Batch) sequenced {
	return sequenced{b.LastSequence(), int32(b.LastOffset() - b.BaseOffset()), b.LastOffset(), b.MaxTimestamp()}
}

func (p *producer) last() sequenced { return p.batches[len(p.batches)-1] }

// check returns the original of a batch that is a retry, or refuses one that is out of turn.
//
// A producer that is not known may begin at any sequence, as in Kafka 4.4. So its first batch can be overtaken by
// its second, and then never gets in (KAFKA-15591).
func (ps *producers) check(b batch.Batch) (Appended, error) {
	p := ps.byID[b.ProducerID()]
	if p == nil {
		return Appended{}, nil
	}
	if b.ProducerEpoch() < p.epoch {
		return Appended{}, fmt.Errorf("producer %d sent epoch %d after epoch %d: %w",
			b.ProducerID(), b.ProducerEpoch(), p.epoch, kerr.InvalidProducerEpoch)
	}
	var expected int32
	if b.ProducerEpoch() == p.epoch {
		sent := sequencedOf(b)
		for _, old := range p.batches {
			if old.lastSequence == sent.lastSequence && old.offsetDelta == sent.offsetDelta {
				return Appended{old.lastOffset - int64(old.offsetDelta), old.lastOffset, old.timestamp, true}, nil
			}
		}
		expected = (p.last().lastSequence + 1) & math.MaxInt32
	}
	if b.BaseSequence() != expected {
		return Appended{}, fmt.Errorf("producer %d sent sequence %d in epoch %d, where %d is next: %w",
			b.ProducerID(), b.BaseSequence(), b.ProducerEpoch(), expected, kerr.OutOfOrderSequenceNumber)
	}
	return Appended{}, nil
}

// record notes a batch that is in the log, whichever replica accepted it.
func (ps *producers) record(b batch.Batch) {
	if b.ProducerID() >= 0 && !b.IsControl() {
		ps.add(b.ProducerID(), b.ProducerEpoch(), sequencedOf(b))
	}
}

func (ps *producers) add(id int64, epoch int16, s sequenced) {
	p := ps.byID[id]
	switch {
	case p == nil || p.epoch != epoch:
		if ps.byID == nil {
			ps.byID = map[int64]*producer{}
		}
		p = &producer{epoch: epoch}
		ps.byID[id] = p
	case len(p.batches) == rememberedBatches:
		p.batches = p.batches[:copy(p.batches, p.batches[1:])]
	}
	p.batches = append(p.batches, s)
}

// expireProducers forgets, by time alone (KIP-360), those whose last batch is old. Appends drive it, so that an
// idle log needs no timer.
func (l *Log) expireProducers() {
	now := l.host.Now()
	if now < l.nextExpiry {
		return
	}
	l.nextExpiry = now + l.config.ProducerExpiryCheck
	oldestMs := l.host.Wall().UnixMilli() - l.config.ProducerExpiry.Milliseconds()
	maps.DeleteFunc(l.producers.byID, func(_ int64, p *producer) bool { return p.last().timestamp <= oldestMs })
}

// ForgetProducers drops what the log knows of its producers. Only the bug switch forget-producers calls it.
func (l *Log) ForgetProducers() { clear(l.producers.byID) }

func (l *Log) countProducerPath(b batch.Batch, duplicate, refused bool) {
	switch p := l.producers.byID[b.ProducerID()]; {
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
	case p.last().lastOffset < l.StartOffset():
		l.host.Emit(rare.ProducerOutlivesItsRecords)
	}
}
