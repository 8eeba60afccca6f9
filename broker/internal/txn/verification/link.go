package verification

import (
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/net/wire"
)

const addPartitionsVersion = 5

type question struct {
	Request
	done func(Refusals)
}

// link is the connection to one coordinator. The questions that come while a request is in flight share the next.
type link struct {
	client  *wire.Client
	timeout time.Duration
	waiting []question
	busy    bool
}

func (l *link) ask(q question) {
	l.waiting = append(l.waiting, q)
	l.send()
}

func (l *link) send() {
	if l.busy || len(l.waiting) == 0 {
		return
	}
	req := &kmsg.AddPartitionsToTxnRequest{Version: addPartitionsVersion}
	// Answers go by transactional id, so a request can name each only once.
	named := map[string]bool{}
	var sent, later []question
	for _, q := range l.waiting {
		if named[q.TransactionalID] {
			later = append(later, q)
			continue
		}
		named[q.TransactionalID] = true
		sent = append(sent, q)
		req.Transactions = append(req.Transactions, q.transaction())
	}
	l.waiting, l.busy = later, true
	wire.Ask(l.client, req, l.timeout, func(resp *kmsg.AddPartitionsToTxnResponse, err error) {
		if err != nil {
			resp = &kmsg.AddPartitionsToTxnResponse{ErrorCode: kerr.NetworkException.Code}
		}
		answer(sent, resp)
		l.busy = false
		l.send()
	})
}

func answer(sent []question, resp *kmsg.AddPartitionsToTxnResponse) {
	results := map[string][]kmsg.AddPartitionsToTxnResponseTransactionTopic{}
	for _, result := range resp.Transactions {
		results[result.TransactionalID] = result.Topics
	}
	for _, q := range sent {
		if resp.ErrorCode != 0 {
			q.done(q.refuseAll(kerr.TypedErrorForCode(resp.ErrorCode)))
		} else {
			q.done(q.refusalsIn(results[q.TransactionalID]))
		}
	}
}

func (r Request) transaction() kmsg.AddPartitionsToTxnRequestTransaction {
	t := kmsg.AddPartitionsToTxnRequestTransaction{
		TransactionalID: r.TransactionalID, ProducerID: r.ProducerID, ProducerEpoch: r.ProducerEpoch, VerifyOnly: !r.Add,
	}
	places := map[string]int{}
	for _, p := range r.Partitions {
		i, ok := places[p.Topic]
		if !ok {
			i, places[p.Topic] = len(t.Topics), len(t.Topics)
			t.Topics = append(t.Topics, kmsg.AddPartitionsToTxnRequestTransactionTopic{Topic: p.Topic})
		}
		t.Topics[i].Partitions = append(t.Topics[i].Partitions, p.Partition)
	}
	return t
}

// refusalsIn takes a partition that the answer leaves out as unanswered.
func (r Request) refusalsIn(topics []kmsg.AddPartitionsToTxnResponseTransactionTopic) Refusals {
	refusals := r.refuseAll(kerr.NetworkException)
	for _, topic := range topics {
		for _, p := range topic.Partitions {
			partition := event.TopicPartition{Topic: topic.Topic, Partition: p.Partition}
			switch err := kerr.TypedErrorForCode(p.ErrorCode); {
			case err == nil:
				delete(refusals, partition)
			case err == kerr.ProducerFenced:
				refusals[partition] = kerr.InvalidProducerEpoch
			case err == kerr.TransactionAbortable && !r.Abortable && !r.Add:
				refusals[partition] = kerr.InvalidTxnState
			default:
				refusals[partition] = err
			}
		}
	}
	return refusals
}
