package producer

import (
	"errors"
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/workloads/internal/client"
)

type producerID struct {
	id    int64
	epoch int16
}

func noProducer() producerID { return producerID{-1, -1} }

// identity is the id and epoch under which an idempotent producer numbers its records.
type identity struct {
	current producerID
	asking  bool
	askAt   time.Duration
	// restart is the partitions whose sequences begin again under the next epoch.
	restart []*partition
}

// sequences is an idempotent producer's state for one partition.
type sequences struct {
	// producer lags behind the current epoch until the partition has no batches of an older one.
	producer producerID
	// next is the sequence for the next new batch, and ackedUpTo the one after the last that was acknowledged.
	next, ackedUpTo int32
	// unacked is the batches that have a sequence and no result, in order.
	unacked []*pending
	// unresolved is set when a batch expires and nobody knows whether the broker has it. afterGap follows that batch.
	unresolved bool
	afterGap   int32
}

func newSequences() sequences { return sequences{producer: noProducer()} }

func (b *pending) nextSequence() int32 { return (b.sequence + int32(len(b.tags))) & math.MaxInt32 }

// allows keeps the order: new batches wait for an old epoch or a gap to clear, and retries go one at a time.
func (s *sequences) allows(b *pending, current producerID) bool {
	if b.sequenced {
		return s.unacked[0] == b
	}
	return !s.unresolved && (s.producer == current || len(s.unacked) == 0)
}

func (s *sequences) assign(b *pending, current producerID) {
	if s.producer != current {
		s.restart(current)
	}
	b.producer, b.sequence, b.sequenced = current, s.next, true
	s.next, s.unacked = b.nextSequence(), append(s.unacked, b)
}

// restart numbers the batches without a result again, from 0.
func (s *sequences) restart(current producerID) {
	*s = sequences{producer: current, unacked: s.unacked}
	for _, b := range s.unacked {
		b.producer, b.sequence, b.encoded = current, s.next, nil
		s.next = b.nextSequence()
	}
}

func (s *sequences) isBefore(a, b *pending) bool {
	return slices.Index(s.unacked, a) < slices.Index(s.unacked, b)
}

func (s *sequences) forget(b *pending) { s.unacked = without(s.unacked, b) }

func (s *sequences) acknowledge(b *pending) {
	if b.sequenced && b.producer == s.producer {
		s.ackedUpTo = max(s.ackedUpTo, b.nextSequence())
	}
	s.forget(b)
}

func (s *sequences) markUnresolved(b *pending) {
	s.unresolved, s.afterGap = true, max(s.afterGap, b.nextSequence())
}

// needsNewEpoch judges UNKNOWN_PRODUCER_ID and OUT_OF_ORDER_SEQUENCE_NUMBER. A plain retry will do if an earlier
// batch is to blame, or the answer is about a sequence that the batch no longer has.
func (s *sequences) needsNewEpoch(b *pending, a answer) bool {
	resequenced := b.encoded == nil
	switch {
	case errors.Is(a.err, kerr.UnknownProducerID):
		return a.logStart >= 0 && !resequenced
	case s.unresolved:
		return b.sequence == s.afterGap
	}
	return !resequenced && b.sequence == s.ackedUpTo
}

// noteFailure repairs the sequences after a batch has failed for good.
func (p *Producer) noteFailure(b *pending, err error) {
	part := b.partition
	part.forget(b)
	switch {
	case !p.config.idempotent:
	case isFatal(err):
		p.fatal = err
	case p.txn != nil:
		p.txn.noteLostBatch()
	case b.retries < p.config.retries || client.IsAny(err, kerr.OutOfOrderSequenceNumber, kerr.UnknownProducerID):
		p.bumpEpochFor(part)
	}
}

func (p *Producer) bumpEpochFor(part *partition) {
	if !slices.Contains(p.identity.restart, part) {
		p.identity.restart = append(p.identity.restart, part)
	}
}

// settleIdentity bumps the epoch if a partition needs that (KIP-360), and reports whether the producer has an id.
func (p *Producer) settleIdentity() bool {
	id := &p.identity
	for _, part := range p.active {
		if part.unresolved && len(part.unacked) == 0 {
			part.unresolved, part.afterGap = false, 0
			if part.next != part.ackedUpTo {
				p.bumpEpochFor(part)
			}
		}
	}
	if len(id.restart) > 0 && id.current.epoch == math.MaxInt16 {
		id.current = noProducer()
	} else if len(id.restart) > 0 && id.current != noProducer() {
		id.current.epoch++
		p.restartSequences()
	}
	if id.current == noProducer() {
		p.askForID()
		return false
	}
	return true
}

func (p *Producer) restartSequences() {
	for _, part := range p.identity.restart {
		part.restart(p.identity.current)
	}
	p.identity.restart = nil
}

func (p *Producer) askForID() {
	id := &p.identity
	// Java asks the first broker that it reaches. Waiting for metadata costs nothing, as a send waits for it too.
	if id.asking || !p.client.IsBootstrapped() || !p.client.Reached(id.askAt) {
		return
	}
	n := p.client.LeastLoaded()
	if n == nil || !n.Ready() {
		return
	}
	id.asking = true
	req := kmsg.NewPtrInitProducerIDRequest()
	req.TransactionTimeoutMillis = math.MaxInt32
	client.Ask(n, req, func(resp *kmsg.InitProducerIDResponse, err error) {
		id.asking = false
		if err == nil {
			err = kerr.ErrorForCode(resp.ErrorCode)
		}
		switch {
		case err == nil:
			id.current = producerID{resp.ProducerID, resp.ProducerEpoch}
			p.restartSequences()
		case client.IsRetriable(err):
			id.askAt = p.host.Now() + p.config.Retry.Initial
		default:
			p.fatal = err
		}
	})
}
