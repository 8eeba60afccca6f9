package producer

import (
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/workloads/internal/client"
	"github.com/brokerlab/brokerlab/workloads/internal/offsets"
	"github.com/brokerlab/brokerlab/workloads/internal/oplog"
)

// The failures of a transaction that come from the producer itself.
var (
	ErrAborted    = errors.New("the transaction has to be aborted")
	ErrEndTimeout = errors.New("the transaction did not end within max.block.ms")
)

// Ending is how the application wants a transaction to end.
type Ending struct {
	// Number names the transaction in the history.
	Number int64
	Abort  bool
	// Offsets, if there are any, are committed with the transaction, for Member of Group.
	Offsets []offsets.Offset
	Group   string
	Member  offsets.Identity
}

// transactor is Java's TransactionManager. It has one request in flight at a time.
type transactor struct {
	coordinator *client.Coordinator
	// group is the coordinator of the one group whose offsets the producer commits, once it has had any.
	group *client.Coordinator
	log   *oplog.Log
	// bumpsEpoch is KIP-890's protocol: brokers add partitions by themselves, and each end gives a new epoch.
	bumpsEpoch bool
	asking     bool
	askAt      time.Duration
	// needsEpoch is set at first, and when a failed batch may have left a gap in a sequence or may yet arrive.
	needsEpoch bool
	// done is the application's call under way, to Init or to End.
	done func(committed bool, fatal error)
	transaction
}

// transaction is the one under way. It begins with its first record.
type transaction struct {
	added      []*partition
	groupAdded bool
	// started is whether the coordinator has to be told of the end.
	started bool
	// doomed is set by an error that leaves only an abort.
	doomed bool
	// ending is nil until End, which must be over by deadline.
	ending   *Ending
	deadline time.Duration
	// ended is set once the coordinator has taken the end, or need not.
	ended bool
}

// Init makes the producer transactional, and fences those that had its transactional id before. It tries for ever.
// Nothing may be sent until done has run, in a later turn. After an error the producer can only be closed.
func (p *Producer) Init(log *oplog.Log, done func(fatal error)) {
	p.txn = &transactor{
		coordinator: p.client.TransactionCoordinator(p.config.TransactionalID), log: log, askAt: p.host.Now(),
		needsEpoch: true, done: func(_ bool, fatal error) { done(fatal) }, transaction: transaction{ended: true},
	}
}

// End waits for the result of every record, and ends the transaction: with an abort if that is asked for or it is
// Doomed. Nothing may be sent until done has run, in a later turn. After an error the producer can only be closed,
// and a commit may or may not take effect.
func (p *Producer) End(e Ending, done func(committed bool, fatal error)) {
	t := p.txn
	t.ending, t.deadline, t.done = &e, p.host.Now()+p.config.MaxBlock, done
	if t.group == nil && len(e.Offsets) > 0 {
		t.group = p.client.Coordinator(e.Group)
	}
	p.client.WakeIn(0)
}

// Doomed reports whether the transaction under way can no longer commit.
func (p *Producer) Doomed() bool { return p.txn.doomed || p.fatal != nil }

func (t *transactor) commits() bool { return t.ending != nil && !t.ending.Abort && !t.doomed }

// mayWrite reports whether a partition can take the transaction's records.
func (t *transactor) mayWrite(part *partition) bool {
	return t.bumpsEpoch || slices.Contains(t.added, part)
}

func (t *transactor) noteLostBatch() { t.doomed, t.needsEpoch = true, true }

// stepTransaction sends the next request that the transaction needs of a coordinator. As in Java, its batches wait while
// there is one to send, or one in flight.
func (p *Producer) stepTransaction() {
	t := p.txn
	if t.ending != nil && p.client.Reached(t.deadline) {
		p.fatal = ErrEndTimeout
		p.abort(p.fatal)
		return
	}
	if t.doomed {
		p.abandon(ErrAborted, func(b *pending) bool { return len(b.partition.inFlight) == 0 })
	}
	if t.asking || !p.client.Reached(t.askAt) {
		return
	}
	var unadded []*partition
	flushed := p.blocked == nil
	for _, part := range p.active {
		flushed = flushed && len(part.queue)+len(part.inFlight) == 0
		if len(part.queue) > 0 && !t.mayWrite(part) {
			unadded = append(unadded, part)
		}
	}
	switch {
	case len(unadded) > 0:
		p.addPartitions(unadded)
	case t.ended && t.needsEpoch:
		p.askForEpoch()
	case t.ended || t.ending == nil || !flushed:
		if !t.doomed {
			p.sendReady()
		}
	case t.commits() && len(t.ending.Offsets) > 0 && !t.bumpsEpoch && !t.groupAdded:
		p.addGroup()
	case t.commits() && len(t.ending.Offsets) > 0:
		p.commitOffsets()
	case t.started:
		p.endTransaction()
	default:
		t.ended = true
		p.client.Step()
	}
}

// returnIfOver ends the application's call, if it has no more to wait for.
func (p *Producer) returnIfOver() {
	t := p.txn
	if t.done == nil || p.fatal == nil && (!t.ended || t.needsEpoch) {
		return
	}
	done, committed := t.done, t.commits() && p.fatal == nil
	t.done, t.transaction = nil, transaction{}
	done(committed, p.fatal)
}

// adoptEpoch starts every sequence again. No batch is without its result.
func (p *Producer) adoptEpoch(id producerID) {
	p.identity.current, p.txn.needsEpoch = id, false
	for _, t := range p.topics {
		for _, part := range t.partitions {
			part.sequences = newSequences()
		}
	}
}

// mayRetryInTransaction allows a batch that is out of order only if an earlier one is to blame.
func mayRetryInTransaction(b *pending, err error) bool {
	if errors.Is(err, kerr.OutOfOrderSequenceNumber) {
		return b.sequence != b.partition.ackedUpTo
	}
	return mayPass(err)
}

func mayPass(err error) bool {
	return client.IsRetriable(err) || errors.Is(err, kerr.ConcurrentTransactions)
}
