package txn

// InitProducerId for a producer with a transactional id. There is no two-phase commit (version 6).

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/net/wire"
)

const initKnowsFencedVersion = 4

// InitProducerID answers a request that has a transactional id. It fences that id's earlier producers.
func (c *Coordinator) InitProducerID(call *wire.Call, req *kmsg.InitProducerIDRequest) {
	retry := func() { c.InitProducerID(call, req) }
	refuse := func(err *kerr.Error) {
		call.Reply(&kmsg.InitProducerIDResponse{
			ErrorCode: codeFor(err, req.Version >= initKnowsFencedVersion), ProducerID: noProducerID, ProducerEpoch: noEpoch,
		})
	}
	id, claimed := *req.TransactionalID, producer{req.ProducerID, req.ProducerEpoch}
	s, err := c.shardFor(id)
	if timeout := int(req.TransactionTimeoutMillis); err != kerr.InvalidRequest && (timeout <= 0 || timeout > c.settings.Int("transaction.max.timeout.ms")) {
		err = kerr.InvalidTransactionTimeout
	}
	if err != nil {
		refuse(err)
		return
	}
	t, known := s.transactions[id]
	if !known {
		t = transaction{id: id, producer: noProducer, previousID: noProducerID, nextID: noProducerID}
	}
	switch {
	case known && !t.recognises(claimed):
		s.log.AnswerWhenCommitted(kerr.ProducerFenced, refuse)
		return
	case t.isEnding():
		s.log.AnswerWhenCommitted(kerr.ConcurrentTransactions, refuse)
		return
	case t.state == ongoing:
		s.fence(t, retry, func(err *kerr.Error) {
			if err == nil {
				err = kerr.ConcurrentTransactions
			}
			refuse(err)
		})
		return
	case !known, t.isExhausted() && (claimed == noProducer || claimed == t.producer):
		fresh, ok := c.takeProducerID(retry, refuse)
		if !ok {
			return
		}
		t.previousID, t.producer, t.lastEpoch = t.producer.id, producer{id: fresh}, noEpoch
		if known {
			t.lastEpoch = claimed.epoch
		}
	case claimed == noProducer, claimed == t.producer:
		t.producer.epoch, t.lastEpoch = t.producer.epoch+1, claimed.epoch
	case claimed.epoch != t.lastEpoch:
		s.log.AnswerWhenCommitted(kerr.ProducerFenced, refuse)
		return
	}
	t.state, t.timeoutMs, t.startedMs = empty, req.TransactionTimeoutMillis, noTime
	s.log.AnswerWhenCommitted(s.store(t), func(err *kerr.Error) {
		if err != nil {
			refuse(err)
			return
		}
		call.Reply(&kmsg.InitProducerIDResponse{ProducerID: t.producer.id, ProducerEpoch: t.producer.epoch})
	})
}

// recognises reports whether a producer that asks for a new epoch (KIP-360) names an id that was given to it, or none.
//
// For example, producer 7 used up its epochs and was given the id 9, but the answer was lost. It asks again as 7, in
// its last epoch, and is recognised.
func (t transaction) recognises(claimed producer) bool {
	return claimed == noProducer || claimed.id == t.producer.id || claimed.id == t.previousID && claimed.epoch >= lastClientEpoch
}
