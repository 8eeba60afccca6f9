package txn

import (
	"math"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/rare"
	"github.com/brokerlab/brokerlab/net/wire"
)

// EndTxn, versions 0 to 5. Version 5 raises the producer's epoch (KIP-890). The answer follows the commit of the
// decision, and the markers follow the answer.

const (
	// knowsFencedVersion is the same for EndTxn, AddPartitionsToTxn and AddOffsetsToTxn.
	knowsFencedVersion = 2
	endTxnBumpVersion  = 5
)

// EndTxn commits or aborts a transaction.
func (c *Coordinator) EndTxn(call *wire.Call, req *kmsg.EndTxnRequest) {
	reply := func(next producer, err *kerr.Error) {
		if err != nil {
			next = noProducer
		}
		call.Reply(&kmsg.EndTxnResponse{ErrorCode: codeFor(err, req.Version >= knowsFencedVersion), ProducerID: next.id, ProducerEpoch: next.epoch})
	}
	s, err := c.shardFor(req.TransactionalID)
	if err != nil {
		reply(noProducer, err)
		return
	}
	t, known := s.transactions[req.TransactionalID]
	sender, version, decides := producer{req.ProducerID, req.ProducerEpoch}, int16(0), false
	switch {
	case !known:
		err = kerr.InvalidProducerIDMapping
	case req.Version >= endTxnBumpVersion:
		version = bumpingVersion
		decides, err = t.judgeBumpingEnd(sender, req.Commit)
	default:
		decides, err = t.judgeEnd(sender, req.Commit)
	}
	if !decides {
		switch err {
		case nil:
			c.host.Emit(rare.EndOfTransactionRepeated)
		case kerr.ProducerFenced:
			c.host.Emit(rare.FencedProducerGoesOn)
		}
		s.log.AnswerWhenCommitted(err, func(err *kerr.Error) { reply(t.producer, err) })
		return
	}
	s.decide(t, req.Commit, version, func() { c.EndTxn(call, req) }, reply)
}

// judgeEnd reports whether a request of the older protocol decides the transaction. If not, no error means that it
// repeats the request that did. One that comes late looks like the end of the next transaction (KAFKA-17754).
func (t transaction) judgeEnd(sender producer, commit bool) (decides bool, err *kerr.Error) {
	switch {
	case sender.id != t.producer.id:
		return false, kerr.InvalidProducerIDMapping
	case sender.epoch != t.producer.epoch:
		return false, kerr.ProducerFenced
	case t.state == ongoing:
		return true, nil
	default:
		return false, t.judgeRepeat(commit)
	}
}

// judgeBumpingEnd is judgeEnd under KIP-890, where a repeated request is known by its epoch.
//
// For example, a commit under epoch 5 raises the epoch to 6. A copy of it that comes once the commit is complete is
// answered as a repeat. One that comes after the next transaction has begun is fenced, where the older protocol would
// commit half of that transaction.
func (t transaction) judgeBumpingEnd(sender producer, commit bool) (decides bool, err *kerr.Error) {
	beforeBump := sender.id == t.producer.id && int(sender.epoch)+1 == int(t.producer.epoch)
	beforeRotation := sender == producer{t.previousID, lastClientEpoch} && t.producer.epoch == 0
	switch {
	case beforeBump && t.isEnding(), (beforeBump || beforeRotation) && t.isComplete():
		return false, t.judgeRepeat(commit)
	case t.isEnding() && sender == t.successor():
		return false, kerr.ConcurrentTransactions
	case sender.id != t.producer.id && !beforeRotation:
		return false, kerr.InvalidProducerIDMapping
	case sender != t.producer || t.isEnding():
		return false, kerr.ProducerFenced
	case t.state != ongoing && commit:
		return false, kerr.InvalidTxnState
	default:
		// A producer cannot know whether its Produce began a transaction, so it may abort one that never began.
		return true, nil
	}
}

func (t transaction) judgeRepeat(commit bool) *kerr.Error {
	switch {
	case t.state == empty || commit != t.commits():
		return kerr.InvalidTxnState
	case t.isEnding():
		return kerr.ConcurrentTransactions
	default:
		return nil
	}
}

// fence aborts an open transaction under an epoch that its producer does not have. See takeProducerID for retry.
func (s *shard) fence(t transaction, retry func(), done func(*kerr.Error)) {
	if s.version() < bumpingVersion {
		t.producer.epoch, t.lastEpoch = raised(t.producer.epoch), noEpoch
	}
	s.decide(t, false, s.version(), retry, func(_ producer, err *kerr.Error) { done(err) })
}

// decide stores a transaction's outcome, and once that is committed tells done which producer carries on.
func (s *shard) decide(t transaction, commit bool, version int16, retry func(), done func(producer, *kerr.Error)) {
	if version >= bumpingVersion {
		if t.isExhausted() {
			var ok bool
			if t.nextID, ok = s.takeProducerID(retry, func(err *kerr.Error) { done(noProducer, err) }); !ok {
				return
			}
		}
		t.producer.epoch, t.lastEpoch = raised(t.producer.epoch), t.producer.epoch
	}
	if t.state != ongoing {
		t.startedMs = s.nowMs()
	}
	t.version, t.state = version, prepareAbort
	if commit {
		t.state = prepareCommit
	}
	if err := s.store(t); err != nil {
		done(noProducer, err)
		return
	}
	s.log.WhenCommitted(func(err *kerr.Error) { done(t.successor(), err) })
	s.finish(t)
}

func raised(epoch int16) int16 { return min(epoch, math.MaxInt16-1) + 1 }
