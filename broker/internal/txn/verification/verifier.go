// Package verification asks a transaction's coordinator whether partitions belong to the transaction, or to add them to
// it (KIP-890). A partition's leader does so before the first write of each transaction.
//
// Without that, a Produce that is delayed until after its transaction's abort would open a transaction in the partition
// that no coordinator knows of. No marker would ever end it, and read_committed consumers would stop there for good: a
// hanging transaction.
package verification

import (
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/broker/internal/configs"
	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/placement"
	"github.com/brokerlab/brokerlab/net/wire"
)

// Request names partitions that a producer is about to write to.
type Request struct {
	TransactionalID string
	ProducerID      int64
	ProducerEpoch   int16
	Partitions      []event.TopicPartition
	// Add has the partitions added, and not only verified: Produce 12 and TxnOffsetCommit 5 ask for that.
	Add bool
	// Abortable says that the client knows TRANSACTION_ABORTABLE: from Produce 11 and TxnOffsetCommit 4.
	Abortable bool
}

// Refusals holds the partitions that may not be written to, each with its reason. The others look up as nil.
type Refusals map[event.TopicPartition]*kerr.Error

// Verifier talks to transaction coordinators, with one request in flight to each.
type Verifier struct {
	host   host.Host
	broker configs.Broker
	image  func() *metadata.Image
	links  map[string]*link
}

// New returns a Verifier that has not dialled yet.
func New(h host.Host, broker configs.Broker, image func() *metadata.Image) *Verifier {
	return &Verifier{host: h, broker: broker, image: image, links: map[string]*link{}}
}

// AddOrVerify calls done once, in a later turn. A refusal is the coordinator's own error, but for these:
//   - COORDINATOR_NOT_AVAILABLE if no coordinator is known, and NETWORK_EXCEPTION if it gave no answer;
//   - INVALID_PRODUCER_EPOCH in place of PRODUCER_FENCED;
//   - INVALID_TXN_STATE in place of TRANSACTION_ABORTABLE, for a client that does not know the latter.
//
// An addition is tried again for a short while if the producer's last transaction is still ending.
func (v *Verifier) AddOrVerify(req Request, done func(Refusals)) {
	v.try(req, v.broker.Settings.Millis("add.partitions.to.txn.retry.backoff.max.ms"), done)
}

func (v *Verifier) try(req Request, patience time.Duration, done func(Refusals)) {
	l := v.linkFor(req.TransactionalID)
	if l == nil {
		v.host.After(0, func() { done(req.refuseAll(kerr.CoordinatorNotAvailable)) })
		return
	}
	l.ask(question{req, func(refusals Refusals) {
		if req.Add && patience > 0 && req.metEndingTransaction(refusals) {
			backoff := v.broker.Settings.Millis("add.partitions.to.txn.retry.backoff.ms")
			v.host.After(backoff, func() { v.try(req, patience-backoff, done) })
			return
		}
		done(refusals)
	}})
}

// linkFor returns nil if the transactional id has no live coordinator.
func (v *Verifier) linkFor(transactionalID string) *link {
	image := v.image()
	topic := image.Topic(metadata.TransactionsTopic)
	if topic == nil {
		return nil
	}
	leader := topic.Partitions[placement.PartitionFor(transactionalID, len(topic.Partitions))].Leader
	addr, ok := image.Addr(leader, v.broker.InterBrokerListener)
	if !ok || image.Broker(leader).Fenced {
		return nil
	}
	if v.links[addr] == nil {
		v.links[addr] = &link{client: wire.NewClient(v.host, addr, "AddPartitionsManager"), timeout: v.broker.Settings.Millis("request.timeout.ms")}
	}
	return v.links[addr]
}

func (r Request) refuseAll(err *kerr.Error) Refusals {
	refusals := Refusals{}
	for _, partition := range r.Partitions {
		refusals[partition] = err
	}
	return refusals
}

func (r Request) metEndingTransaction(refusals Refusals) bool {
	for _, partition := range r.Partitions {
		if refusals[partition] == kerr.ConcurrentTransactions {
			return true
		}
	}
	return false
}
