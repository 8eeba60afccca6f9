package broker_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestOnlyCommittedTransactionsAreRead(t *testing.T) {
	underBothProtocols(t, func(l *txnLab) {
		p := l.newProducer()
		p.send("a")
		l.requireState("Ongoing")
		l.requireCommitted("")
		p = p.end(commit, nil)
		l.settle()
		l.requireState("CompleteCommit")
		p.send("b")
		p = p.end(abort, nil)
		l.settle()
		p.send("c")
		p.end(commit, nil)
		l.settle()
		l.requireCommitted("a c")
	})
}

func TestANewProducerFencesTheOldAndAbortsItsTransaction(t *testing.T) {
	underBothProtocols(t, func(l *txnLab) {
		zombie := l.newProducer()
		zombie.send("a")
		l.unknownProducer().init(kerr.ConcurrentTransactions)
		l.settle()
		p := l.newProducer()
		requireEqual(l.t, p, txnProducer{lab: l, id: zombie.id, epoch: zombie.epoch + 2})
		zombie.write("z", kerr.InvalidProducerEpoch)
		requireCode(l.t, zombie.add(0)[0].ErrorCode, kerr.ProducerFenced)
		zombie.end(commit, kerr.ProducerFenced)
		zombie.init(kerr.ProducerFenced)
		p.send("b")
		p.end(commit, nil)
		l.settle()
		l.requireCommitted("b")
	})
}

func TestARetriedEpochBumpGetsTheSameEpoch(t *testing.T) {
	p := newTxnLab(t, 1).newProducer()
	bumped := p.init(nil)
	requireEqual(t, bumped.epoch, p.epoch+1)
	requireEqual(t, p.init(nil), bumped)
}

func TestATransactionTimesOutUnderANewCoordinator(t *testing.T) {
	underBothProtocols(t, func(l *txnLab) {
		p := l.newProducer()
		p.send("a")
		l.produce(l.leader, -1, nil, "plain")
		l.killCoordinator()
		l.requireState("Ongoing")
		l.requireCommitted("")
		l.world.RunFor(transactionTimeout)
		l.requireState("CompleteAbort")
		l.requireCommitted("plain")
		if l.bumps {
			p.end(commit, kerr.InvalidTxnState)
		} else {
			p.end(commit, kerr.ProducerFenced)
		}
	})
}

func TestANewCoordinatorWritesTheMarkersThatWerePending(t *testing.T) {
	underBothProtocols(t, func(l *txnLab) {
		p := l.newProducer()
		p.send("a")
		l.cut(l.coordinator(), l.leader)
		// The decision commits once the broker that was cut off has left the ISR.
		next := p.end(commit, nil)
		l.requireState("PrepareCommit")
		l.requireCommitted("")
		p.end(commit, kerr.ConcurrentTransactions)
		p.end(abort, kerr.InvalidTxnState)
		l.killCoordinator()
		l.settle()
		l.requireCommitted("a")
		requireEqual(l.t, p.end(commit, nil), next)
	}, "replica.lag.time.max.ms=2000")
}

func TestNoMarkerIsWrittenForADecisionThatIsNotCommitted(t *testing.T) {
	underBothProtocols(t, func(l *txnLab) {
		p := l.newProducer()
		p.send("a")
		third := 6 - l.leader - l.coordinator()
		l.kill(third)
		p.end(commit, kerr.CoordinatorNotAvailable)
		l.requireCommitted("")
		l.start(third)
		l.world.RunFor(5 * time.Second)
		l.requireCommitted("a")
	}, "transaction.state.log.min.isr=3")
}

// The older protocol's outcome is KAFKA-17754.
func TestALateEndTxnEndsTheNextTransactionOnlyUnderTheOlderProtocol(t *testing.T) {
	underBothProtocols(t, func(l *txnLab) {
		first := l.newProducer()
		first.send("a")
		second := first.end(commit, nil)
		l.settle()
		requireEqual(l.t, first.end(commit, nil), second)
		first.end(abort, kerr.InvalidTxnState)
		second.send("b")
		if l.bumps {
			first.end(commit, kerr.ProducerFenced)
			l.settle()
			l.requireCommitted("a")
		} else {
			first.end(commit, nil)
			l.settle()
			l.requireCommitted("a b")
		}
	})
}

func TestOnlyTheNewerProtocolAbortsATransactionThatNeverBegan(t *testing.T) {
	underBothProtocols(t, func(l *txnLab) {
		p := l.newProducer()
		p.end(commit, kerr.InvalidTxnState)
		if !l.bumps {
			p.end(abort, kerr.InvalidTxnState)
			return
		}
		requireEqual(l.t, p.end(abort, nil).epoch, p.epoch+1)
		p.write("late", kerr.InvalidProducerEpoch)
	})
}

func TestAProducerWhoseEpochsRunOutGetsANewID(t *testing.T) {
	l := newTxnLab(t, 2)
	p, client := l.newProducer(), l.dial(l.coordinator())
	for p.epoch < math.MaxInt16-1 {
		p.epoch = sendOn[*kmsg.InitProducerIDResponse](l.lab, client, p.initRequest()).wait().ProducerEpoch
		if p.epoch < 0 {
			t.Fatal("an epoch was refused")
		}
	}
	p.send("a")
	next := p.end(commit, nil)
	if next.id == p.id || next.epoch != 0 {
		t.Fatalf("producer %d carries on as %d with epoch %d", p.id, next.id, next.epoch)
	}
	l.killCoordinator()
	requireEqual(t, p.end(commit, nil), next)
	next.send("b")
	next.end(commit, nil)
	l.settle()
	l.requireCommitted("a b")
}

func TestATransactionEndsThoughItsTopicWasDeleted(t *testing.T) {
	l := newTxnLab(t, 2)
	p := l.newProducer()
	p.send("a")
	deleted := ask[*kmsg.DeleteTopicsResponse](l.lab, 1, &kmsg.DeleteTopicsRequest{Version: 5, TimeoutMillis: 5000, TopicNames: []string{topic}})
	requireCode(t, deleted.Topics[0].ErrorCode, nil)
	p.end(commit, nil)
	l.settle()
	l.requireState("CompleteCommit")
}

func TestAnIdleTransactionalIDIsForgotten(t *testing.T) {
	l := newTxnLab(t, 1, "transactional.id.expiration.ms=5000", "transaction.remove.expired.transaction.cleanup.interval.ms=1000")
	p := l.newProducer()
	p.send("a")
	l.world.RunFor(10 * time.Second)
	p.end(commit, nil)
	l.world.RunFor(10 * time.Second)
	p.end(commit, kerr.InvalidProducerIDMapping)
	l.killCoordinator()
	requireCode(t, l.describe().ErrorCode, kerr.TransactionalIDNotFound)
}

func TestTheCoordinatorRefusesBadRequests(t *testing.T) {
	l := newTxnLab(t, 1)
	initWith := func(at int32, id string, timeoutMs int32) int16 {
		req := l.unknownProducer().initRequest()
		req.TransactionalID, req.TransactionTimeoutMillis = &id, timeoutMs
		return ask[*kmsg.InitProducerIDResponse](l.lab, at, req).ErrorCode
	}
	requireCode(t, initWith(l.coordinator(), "", 1000), kerr.InvalidRequest)
	requireCode(t, initWith(l.coordinator(), strings.Repeat("x", 1<<15), 1000), kerr.InvalidRequest)
	requireCode(t, initWith(l.coordinator(), "x", 0), kerr.InvalidTransactionTimeout)
	requireCode(t, initWith(l.coordinator(), "x", 900_001), kerr.InvalidTransactionTimeout)
	requireCode(t, initWith(l.leader, "x", 1000), kerr.NotCoordinator)

	p := l.newProducer()
	added := p.add(0, 7)
	requireCode(t, added[0].ErrorCode, kerr.OperationNotAttempted)
	requireCode(t, added[1].ErrorCode, kerr.UnknownTopicOrPartition)
	p.write("never added", kerr.TransactionAbortable)
	l.requireState("Empty")
}

func TestListTransactionsFilters(t *testing.T) {
	l := newTxnLab(t, 2)
	p := l.newProducer()
	p.send("a")
	l.settle()
	type request = kmsg.ListTransactionsRequest
	list := func(req request) *kmsg.ListTransactionsResponse {
		req.Version = 2
		return ask[*kmsg.ListTransactionsResponse](l.lab, l.coordinator(), &req)
	}
	passes := request{StateFilters: []string{"Ongoing", "Nonsense"}, ProducerIDFilters: []int64{p.id}, TransactionalIDPattern: new("pay|pay.*")}
	listed := list(passes)
	requireEqual(t, len(listed.TransactionStates), 1)
	requireEqual(t, listed.TransactionStates[0].TransactionalID, transactionalID)
	requireEqual(t, strings.Join(listed.UnknownStateFilters, " "), "Nonsense")
	for _, req := range []request{
		{StateFilters: []string{"Empty"}}, {ProducerIDFilters: []int64{p.id + 1}}, {DurationFilterMillis: 60_000}, {TransactionalIDPattern: new("pay")},
	} {
		requireEqual(t, len(list(req).TransactionStates), 0)
	}
	requireCode(t, list(request{TransactionalIDPattern: new("(")}).ErrorCode, kerr.InvalidRegularExpression)
}
