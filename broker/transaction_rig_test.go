package broker_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/net/batch"
)

const (
	transactionalID    = "payments"
	transactionTimeout = 30 * time.Second
)

// txnLab has three brokers. The topic's one partition lives on a single broker, which is not the first coordinator.
type txnLab struct {
	*lab
	// bumps says that producers speak the protocol of KIP-890.
	bumps  bool
	leader int32
}

// underBothProtocols runs a test with transaction.version 1 and the older requests, and with 2 and the newer.
func underBothProtocols(t *testing.T, test func(*txnLab), settings ...string) {
	for _, version := range []int{1, 2} {
		t.Run(fmt.Sprint("version ", version), func(t *testing.T) { test(newTxnLab(t, version, settings...)) })
	}
}

func newTxnLab(t *testing.T, version int, settings ...string) *txnLab {
	settings = append([]string{"transaction.state.log.num.partitions=1", fmt.Sprint("transaction.version=", version)}, settings...)
	l := &txnLab{lab: newLab(t, 3, settings...), bumps: version == 2}
	found := ask[*kmsg.FindCoordinatorResponse](l.lab, 1, &kmsg.FindCoordinatorRequest{Version: 3, CoordinatorType: 1, CoordinatorKey: transactionalID})
	requireCode(t, found.ErrorCode, kerr.CoordinatorNotAvailable)
	l.world.RunFor(2 * time.Second)
	l.leader = l.coordinator()%3 + 1
	l.createTopic([][]int32{{l.leader}})
	return l
}

func (l *txnLab) coordinator() int32 {
	return l.state[event.TopicPartition{Topic: "__transaction_state"}].Leader
}

// killCoordinator returns once another broker has taken over.
func (l *txnLab) killCoordinator() {
	old := l.coordinator()
	l.kill(old)
	l.await("another broker coordinates", func() bool { return l.coordinator() != old })
	l.world.RunFor(2 * time.Second)
}

// settle gives markers the time to be written.
func (l *txnLab) settle() { l.world.RunFor(time.Second) }

// txnProducer is a value, so a copy is a producer that has not heard what came later.
type txnProducer struct {
	lab      *txnLab
	id       int64
	epoch    int16
	sequence int32
}

func (l *txnLab) newProducer() txnProducer {
	l.t.Helper()
	return l.unknownProducer().init(nil)
}

func (l *txnLab) unknownProducer() txnProducer { return txnProducer{lab: l, id: -1, epoch: -1} }

func (p txnProducer) initRequest() *kmsg.InitProducerIDRequest {
	return &kmsg.InitProducerIDRequest{
		Version: 5, TransactionalID: new(transactionalID), TransactionTimeoutMillis: int32(transactionTimeout.Milliseconds()),
		ProducerID: p.id, ProducerEpoch: p.epoch,
	}
}

func (p txnProducer) init(want *kerr.Error) txnProducer {
	l := p.lab
	l.t.Helper()
	resp := ask[*kmsg.InitProducerIDResponse](l.lab, l.coordinator(), p.initRequest())
	requireCode(l.t, resp.ErrorCode, want)
	return txnProducer{lab: l, id: resp.ProducerID, epoch: resp.ProducerEpoch}
}

func (p txnProducer) add(indexes ...int32) []kmsg.AddPartitionsToTxnResponseTopicPartition {
	return ask[*kmsg.AddPartitionsToTxnResponse](p.lab.lab, p.lab.coordinator(), &kmsg.AddPartitionsToTxnRequest{
		Version: 3, TransactionalID: transactionalID, ProducerID: p.id, ProducerEpoch: p.epoch,
		Topics: []kmsg.AddPartitionsToTxnRequestTopic{{Topic: topic, Partitions: indexes}},
	}).Topics[0].Partitions
}

// send adds the partition, as its protocol does, and writes a record.
func (p *txnProducer) send(value string) {
	p.lab.t.Helper()
	if !p.lab.bumps {
		requireCode(p.lab.t, p.add(0)[0].ErrorCode, nil)
	}
	p.write(value, nil)
	p.sequence++
}

func (p txnProducer) write(value string, want *kerr.Error) {
	l := p.lab
	l.t.Helper()
	req := produceRequest(-1, 0, l.records(batch.Options{ProducerID: p.id, ProducerEpoch: p.epoch, BaseSequence: p.sequence, Transactional: true}, value))
	if req.TransactionID = new(transactionalID); l.bumps {
		req.Version = 12
	}
	requireCode(l.t, ask[*kmsg.ProduceResponse](l.lab, l.leader, req).Topics[0].Partitions[0].ErrorCode, want)
}

const commit, abort = true, false

func (p txnProducer) endRequest(commits bool) *kmsg.EndTxnRequest {
	req := &kmsg.EndTxnRequest{Version: 4, TransactionalID: transactionalID, ProducerID: p.id, ProducerEpoch: p.epoch, Commit: commits}
	if p.lab.bumps {
		req.Version = 5
	}
	return req
}

// end returns the producer that carries on.
func (p txnProducer) end(commits bool, want *kerr.Error) txnProducer {
	l := p.lab
	l.t.Helper()
	resp := ask[*kmsg.EndTxnResponse](l.lab, l.coordinator(), p.endRequest(commits))
	requireCode(l.t, resp.ErrorCode, want)
	if l.bumps {
		return txnProducer{lab: l, id: resp.ProducerID, epoch: resp.ProducerEpoch}
	}
	return p
}

func (l *txnLab) describe() kmsg.DescribeTransactionsResponseTransactionState {
	req := &kmsg.DescribeTransactionsRequest{TransactionalIDs: []string{transactionalID}}
	return ask[*kmsg.DescribeTransactionsResponse](l.lab, l.coordinator(), req).TransactionStates[0]
}

func (l *txnLab) requireState(want string) {
	l.t.Helper()
	requireEqual(l.t, l.describe().State, want)
}

// requireCommitted requires what a read_committed consumer is given.
func (l *txnLab) requireCommitted(want string) {
	l.t.Helper()
	req := fetchRequest(0, 0)
	req.IsolationLevel = 1
	fetched := l.fetch(l.leader, req)
	requireCode(l.t, fetched.ErrorCode, nil)
	var visible []string
	aborting := map[int64]bool{}
	for data := fetched.RecordBatches; len(data) > 0; {
		b, rest, err := batch.Next(data)
		if err != nil {
			l.t.Fatal(err)
		}
		begins := slices.ContainsFunc(fetched.AbortedTransactions, func(a kmsg.FetchResponseTopicPartitionAbortedTransaction) bool {
			return a.FirstOffset == b.BaseOffset()
		})
		aborting[b.ProducerID()] = (aborting[b.ProducerID()] || begins) && !b.IsControl()
		if data = rest; !b.IsControl() && !aborting[b.ProducerID()] {
			visible = append(visible, valuesOf(l.t, b)...)
		}
	}
	requireEqual(l.t, strings.Join(visible, " "), want)
}
