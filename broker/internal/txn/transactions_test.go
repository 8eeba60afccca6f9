package txn_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker"
	"github.com/brokerlab/brokerlab/broker/internal/rig"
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
		rig.RequireEqual(l.T, p, txnProducer{lab: l, id: zombie.id, epoch: zombie.epoch + 2})
		zombie.write("z", kerr.InvalidProducerEpoch)
		rig.RequireCode(l.T, zombie.add(0)[0].ErrorCode, kerr.ProducerFenced)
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
	rig.RequireEqual(t, bumped.epoch, p.epoch+1)
	rig.RequireEqual(t, p.init(nil), bumped)
}

func TestATransactionTimesOutUnderANewCoordinator(t *testing.T) {
	underBothProtocols(t, func(l *txnLab) {
		p := l.newProducer()
		p.send("a")
		l.Produce(l.leader, -1, nil, "plain")
		l.killCoordinator()
		l.requireState("Ongoing")
		l.requireCommitted("")
		l.World.RunFor(transactionTimeout)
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
		l.Cut(l.coordinator(), l.leader)
		// The decision commits once the broker that was cut off has left the ISR.
		next := p.end(commit, nil)
		l.requireState("PrepareCommit")
		l.requireCommitted("")
		p.end(commit, kerr.ConcurrentTransactions)
		p.end(abort, kerr.InvalidTxnState)
		l.killCoordinator()
		l.settle()
		l.requireCommitted("a")
		rig.RequireEqual(l.T, p.end(commit, nil), next)
	}, "replica.lag.time.max.ms=2000")
}

func TestNoMarkerIsWrittenForADecisionThatIsNotCommitted(t *testing.T) {
	underBothProtocols(t, func(l *txnLab) {
		p := l.newProducer()
		p.send("a")
		third := 6 - l.leader - l.coordinator()
		l.Kill(third)
		p.end(commit, kerr.CoordinatorNotAvailable)
		l.requireCommitted("")
		l.Start(third)
		l.World.RunFor(5 * time.Second)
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
		rig.RequireEqual(l.T, first.end(commit, nil), second)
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
		rig.RequireEqual(l.T, p.end(abort, nil).epoch, p.epoch+1)
		p.write("late", kerr.InvalidProducerEpoch)
	})
}

func TestAProducerWhoseEpochsRunOutGetsANewID(t *testing.T) {
	l := newTxnLab(t, 2)
	p, client := l.newProducer(), l.Dial(l.coordinator())
	for p.epoch < math.MaxInt16-1 {
		p.epoch = rig.SendOn[*kmsg.InitProducerIDResponse](l.Cluster, client, p.initRequest()).Wait().ProducerEpoch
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
	rig.RequireEqual(t, p.end(commit, nil), next)
	next.send("b")
	next.end(commit, nil)
	l.settle()
	l.requireCommitted("a b")
}

func TestATransactionEndsThoughItsTopicWasDeleted(t *testing.T) {
	l := newTxnLab(t, 2)
	p := l.newProducer()
	p.send("a")
	deleted := rig.Ask[*kmsg.DeleteTopicsResponse](l.Cluster, 1, &kmsg.DeleteTopicsRequest{Version: 5, TimeoutMillis: 5000, TopicNames: []string{rig.Topic}})
	rig.RequireCode(t, deleted.Topics[0].ErrorCode, nil)
	p.end(commit, nil)
	l.settle()
	l.requireState("CompleteCommit")
}

func TestAnIdleTransactionalIDIsForgotten(t *testing.T) {
	l := newTxnLab(t, 1, "transactional.id.expiration.ms=5000", "transaction.remove.expired.transaction.cleanup.interval.ms=1000")
	p := l.newProducer()
	p.send("a")
	l.World.RunFor(10 * time.Second)
	p.end(commit, nil)
	l.World.RunFor(10 * time.Second)
	p.end(commit, kerr.InvalidProducerIDMapping)
	l.killCoordinator()
	rig.RequireCode(t, l.describe().ErrorCode, kerr.TransactionalIDNotFound)
}

func TestTheCoordinatorRefusesBadRequests(t *testing.T) {
	l := newTxnLab(t, 1)
	initWith := func(at int32, id string, timeoutMs int32) int16 {
		req := l.unknownProducer().initRequest()
		req.TransactionalID, req.TransactionTimeoutMillis = &id, timeoutMs
		return rig.Ask[*kmsg.InitProducerIDResponse](l.Cluster, at, req).ErrorCode
	}
	rig.RequireCode(t, initWith(l.coordinator(), "", 1000), kerr.InvalidRequest)
	rig.RequireCode(t, initWith(l.coordinator(), strings.Repeat("x", 1<<15), 1000), kerr.InvalidRequest)
	rig.RequireCode(t, initWith(l.coordinator(), "x", 0), kerr.InvalidTransactionTimeout)
	rig.RequireCode(t, initWith(l.coordinator(), "x", 900_001), kerr.InvalidTransactionTimeout)
	rig.RequireCode(t, initWith(l.leader, "x", 1000), kerr.NotCoordinator)

	p := l.newProducer()
	added := p.add(0, 7)
	rig.RequireCode(t, added[0].ErrorCode, kerr.OperationNotAttempted)
	rig.RequireCode(t, added[1].ErrorCode, kerr.UnknownTopicOrPartition)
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
		return rig.Ask[*kmsg.ListTransactionsResponse](l.Cluster, l.coordinator(), &req)
	}
	passes := request{StateFilters: []string{"Ongoing", "Nonsense"}, ProducerIDFilters: []int64{p.id}, TransactionalIDPattern: new("pay|pay.*")}
	listed := list(passes)
	rig.RequireEqual(t, len(listed.TransactionStates), 1)
	rig.RequireEqual(t, listed.TransactionStates[0].TransactionalID, transactionalID)
	rig.RequireEqual(t, strings.Join(listed.UnknownStateFilters, " "), "Nonsense")
	for _, req := range []request{
		{StateFilters: []string{"Empty"}}, {ProducerIDFilters: []int64{p.id + 1}}, {DurationFilterMillis: 60_000}, {TransactionalIDPattern: new("pay")},
	} {
		rig.RequireEqual(t, len(list(req).TransactionStates), 0)
	}
	rig.RequireCode(t, list(request{TransactionalIDPattern: new("(")}).ErrorCode, kerr.InvalidRegularExpression)
}

func TestOffsetsAddTheirGroupsPartitionForTheCurrentProducerOnly(t *testing.T) {
	l := newTxnLab(t, 1)
	addOffsets := func(p txnProducer, version int16, want *kerr.Error) {
		t.Helper()
		rig.RequireCode(t, rig.Ask[*kmsg.AddOffsetsToTxnResponse](l.Cluster, l.coordinator(), &kmsg.AddOffsetsToTxnRequest{
			Version: version, TransactionalID: transactionalID, ProducerID: p.id, ProducerEpoch: p.epoch, Group: "g",
		}).ErrorCode, want)
	}
	old, current := l.newProducer(), l.newProducer()
	addOffsets(l.unknownProducer(), 4, kerr.InvalidProducerIDMapping)
	addOffsets(old, 1, kerr.InvalidProducerEpoch)
	addOffsets(old, 2, kerr.ProducerFenced)
	l.requireState("Empty")

	addOffsets(current, 4, nil)
	added := l.describe().Topics[0]
	rig.RequireEqual(t, fmt.Sprint(added.Topic, added.Partitions), fmt.Sprint(broker.OffsetsTopic, []int32{broker.GroupPartition("g", 50)}))
}

func TestACoordinatorThatLostItsPartitionLeavesItsTransactionsToTheNext(t *testing.T) {
	underBothProtocols(t, func(l *txnLab) {
		p, old := l.newProducer(), l.coordinator()
		p.send("a")
		heal := l.Cut(old, rig.ControllerID)
		l.Await("another broker coordinates", func() bool { return l.coordinator() != old })
		heal()
		l.World.RunFor(5 * time.Second)
		rig.RequireCode(l.T, rig.Ask[*kmsg.EndTxnResponse](l.Cluster, old, p.endRequest(abort)).ErrorCode, kerr.NotCoordinator)
		p.end(commit, nil)
		l.settle()
		l.requireCommitted("a")
	})
}
