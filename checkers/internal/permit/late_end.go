package permit

import (
	"fmt"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/internal/event"
)

var byLateEnd = declare("KAFKA-17754", "KAFKA-17754", cureLateRequest)

type lateEndOf struct {
	transaction *facts.Transaction
	abort       bool
}

// lateEnd decides whether an earlier transaction's request to abort, or else to commit, can have ended a transaction.
// The older protocol keeps the producer's epoch, so the coordinator cannot tell which transaction an EndTxn means:
//
//	transaction 1  a commit times out, and its retry succeeds
//	transaction 2  record a is written, the first commit arrives and commits it, record b is written, and the producer aborts
//
// A request arrives once. So each transaction that shows such harm, with no other cause, uses up the oldest that fits.
func (r *Rules) lateEnd(t *facts.Transaction, abort bool) Grant {
	if r.lateEnds == nil {
		r.lateEnds = map[lateEndOf]Grant{}
		spent := map[*facts.Request]bool{}
		for _, one := range r.run.Transactions {
			for _, abort := range []bool{false, true} {
				pending := slices.DeleteFunc(r.pendingEnds(one, abort), func(end *facts.Request) bool { return spent[end] })
				if len(pending) > 0 {
					r.lateEnds[lateEndOf{one, abort}] = r.grantLateEnd(one, pending[len(pending)-1])
					spent[pending[0]] = r.showsLateEnd(one, abort)
				}
			}
		}
	}
	return r.lateEnds[lateEndOf{t, abort}]
}

// pendingEnds lists, oldest first, the requests that can still have been under way when a transaction began, and that
// carry its epoch. A real network can hold one for reasons that no fault records, until the broker closes the connection.
func (r *Rules) pendingEnds(t *facts.Transaction, abort bool) (pending []*facts.Request) {
	if r.unansweredEnds == nil {
		r.unansweredEnds = map[history.Life][]*facts.Request{}
		for _, one := range r.run.Transactions {
			for _, end := range one.Ends {
				if wentUnanswered(end) && !end.Invoke.BumpsEpoch {
					r.unansweredEnds[one.Life] = append(r.unansweredEnds[one.Life], end)
				}
			}
		}
	}
	for _, end := range r.unansweredEnds[t.Life] {
		carried, own := end.Invoke.Producer, t.Producer()
		if end.Transaction.Number >= t.Number || end.Invoke.Abort != abort || carried != nil && own != nil && *carried != *own {
			continue
		}
		isSimulated := !r.account.Polled && len(r.account.Changes) > 0
		if r.endArrivesBy(end) >= t.Began || !isSimulated && t.Began-end.Invoke.Time <= r.run.ConnectionIdle() {
			pending = append(pending, end)
		}
	}
	return pending
}

func (r *Rules) endArrivesBy(end *facts.Request) time.Duration {
	w, gaveUp := way{client: end.Invoke.Client, transit: r.run.Client(end.Invoke.Client).Transit}, end.Invoke.Time
	if end.Done != nil {
		w.broker, gaveUp = end.Done.Node, end.Done.Time
	}
	return r.released(w, end.Invoke.Time, gaveUp)
}

func (r *Rules) grantLateEnd(t *facts.Transaction, end *facts.Request) Grant {
	granted := grant(byLateEnd, "%s got no answer to the EndTxn that it sent at %s, and under transaction.version=1 "+
		"that request can still end a later transaction", t.Client, history.Seconds(end.Invoke.Time))
	// Without events or a named coordinator, nothing shows that a broker's fault was in the request's way.
	isGuess := len(r.account.Changes) == 0 && (end.Done == nil || !end.Done.Node.IsNamed()) && t.Began-end.Invoke.Time > r.run.ConnectionIdle()
	if isGuess || r.endArrivesBy(end) < t.Began {
		granted.Doubt = fmt.Sprintf("The history cannot show whether the EndTxn that %s sent at %s was held up long enough to end a later transaction.",
			t.Client, history.Seconds(end.Invoke.Time))
	}
	return granted
}

// showsLateEnd reports whether a transaction's records vanished, or else showed, for a reason that nothing else gives.
func (r *Rules) showsLateEnd(t *facts.Transaction, aborted bool) bool {
	return slices.ContainsFunc(t.Sends, func(s *facts.Send) bool {
		if s.Outcome() != history.OK || s.Done.Partition < 0 {
			return false
		}
		p := r.For(event.TopicPartition{Topic: s.Invoke.Topic, Partition: s.Done.Partition})
		// Retention and compaction remove records too, so those use up nothing.
		vanished := s.IsOwed() && s.FinalOffset < 0 && p.seen.Final != nil && s.Done.Offset >= p.seen.Start() && !p.topic.Compacted
		return (aborted && vanished && !p.Loss(ClaimOf(s.Ack())).Granted() || !aborted && s.DirtyRead != nil) && !p.misplacedEnd(t, p.end).Granted()
	})
}
