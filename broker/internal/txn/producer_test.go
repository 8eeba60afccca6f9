package txn_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/rig"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/net/batch"
)

const (
	transactionalID    = "payments"
	transactionTimeout = 30 * time.Second
)

// txnLab has three brokers. The topic's one partition lives on a single broker, which is not the first coordinator.
type txnLab struct {
	*rig.Cluster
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
	l := &txnLab{Cluster: rig.Start(t, 3, settings...), bumps: version == 2}
	found := rig.Ask[*kmsg.FindCoordinatorResponse](l.Cluster, 1, &kmsg.FindCoordinatorRequest{Version: 3, CoordinatorType: 1, CoordinatorKey: transactionalID})
	rig.RequireCode(t, found.ErrorCode, kerr.CoordinatorNotAvailable)
	l.World.RunFor(2 * time.Second)
	l.leader = l.coordinator()%3 + 1
	l.CreateTopic([][]int32{{l.leader}})
	return l
}

func (l *txnLab) coordinator() int32 {
	return l.State[event.TopicPartition{Topic: "__transaction_state"}].Leader
}

// killCoordinator returns once another broker has taken over.
func (l *txnLab) killCoordinator() {
	old := l.coordinator()
	l.Kill(old)
	l.Await("another broker coordinates", func() bool { return l.coordinator() != old })
	l.World.RunFor(2 * time.Second)
}

// settle gives markers the time to be written.
func (l *txnLab) settle() { l.World.RunFor(time.Second) }

// txnProducer is a value, so a copy is a producer that has not heard what came later.
type txnProducer struct {
	lab      *txnLab
	id       int64
	epoch    int16
	sequence int32
}

func (l *txnLab) newProducer() txnProducer {
	l.T.Helper()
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
	l.T.Helper()
	resp := rig.Ask[*kmsg.InitProducerIDResponse](l.Cluster, l.coordinator(), p.initRequest())
	rig.RequireCode(l.T, resp.ErrorCode, want)
	return txnProducer{lab: l, id: resp.ProducerID, epoch: resp.ProducerEpoch}
}

func (p txnProducer) add(indexes ...int32) []kmsg.AddPartitionsToTxnResponseTopicPartition {
	return rig.Ask[*kmsg.AddPartitionsToTxnResponse](p.lab.Cluster, p.lab.coordinator(), &kmsg.AddPartitionsToTxnRequest{
		Version: 3, TransactionalID: transactionalID, ProducerID: p.id, ProducerEpoch: p.epoch,
		Topics: []kmsg.AddPartitionsToTxnRequestTopic{{Topic: rig.Topic, Partitions: indexes}},
	}).Topics[0].Partitions
}

// send adds the partition, as its protocol does, and writes a record.
func (p *txnProducer) send(value string) {
	p.lab.T.Helper()
	if !p.lab.bumps {
		rig.RequireCode(p.lab.T, p.add(0)[0].ErrorCode, nil)
	}
	p.write(value, nil)
	p.sequence++
}

func (p txnProducer) write(value string, want *kerr.Error) {
	l := p.lab
	l.T.Helper()
	req := rig.ProduceRequest(-1, 0, l.Records(batch.Options{ProducerID: p.id, ProducerEpoch: p.epoch, BaseSequence: p.sequence, Transactional: true}, value))
	if req.TransactionID = new(transactionalID); l.bumps {
		req.Version = 12
	}
	rig.RequireCode(l.T, rig.Ask[*kmsg.ProduceResponse](l.Cluster, l.leader, req).Topics[0].Partitions[0].ErrorCode, want)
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
	l.T.Helper()
	resp := rig.Ask[*kmsg.EndTxnResponse](l.Cluster, l.coordinator(), p.endRequest(commits))
	rig.RequireCode(l.T, resp.ErrorCode, want)
	if l.bumps {
		return txnProducer{lab: l, id: resp.ProducerID, epoch: resp.ProducerEpoch}
	}
	return p
}

func (l *txnLab) describe() kmsg.DescribeTransactionsResponseTransactionState {
	req := &kmsg.DescribeTransactionsRequest{TransactionalIDs: []string{transactionalID}}
	return rig.Ask[*kmsg.DescribeTransactionsResponse](l.Cluster, l.coordinator(), req).TransactionStates[0]
}

func (l *txnLab) requireState(want string) {
	l.T.Helper()
	rig.RequireEqual(l.T, l.describe().State, want)
}

// requireCommitted requires what a read_committed consumer is given.
func (l *txnLab) requireCommitted(want string) {
	l.T.Helper()
	req := rig.FetchRequest(0, 0)
	req.IsolationLevel = 1
	fetched := l.Fetch(l.leader, req)
	rig.RequireCode(l.T, fetched.ErrorCode, nil)
	var visible []string
	aborting := map[int64]bool{}
	for data := fetched.RecordBatches; len(data) > 0; {
		b, rest, err := batch.Next(data)
		if err != nil {
			l.T.Fatal(err)
		}
		begins := slices.ContainsFunc(fetched.AbortedTransactions, func(a kmsg.FetchResponseTopicPartitionAbortedTransaction) bool {
			return a.FirstOffset == b.BaseOffset()
		})
		aborting[b.ProducerID()] = (aborting[b.ProducerID()] || begins) && !b.IsControl()
		if data = rest; !b.IsControl() && !aborting[b.ProducerID()] {
			visible = append(visible, rig.ValuesOf(l.T, b)...)
		}
	}
	rig.RequireEqual(l.T, strings.Join(visible, " "), want)
}
