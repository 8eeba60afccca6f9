package txn

import (
	"math"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/event"
)

const (
	empty          = kmsg.TransactionStateEmpty
	ongoing        = kmsg.TransactionStateOngoing
	prepareCommit  = kmsg.TransactionStatePrepareCommit
	prepareAbort   = kmsg.TransactionStatePrepareAbort
	completeCommit = kmsg.TransactionStateCompleteCommit
	completeAbort  = kmsg.TransactionStateCompleteAbort
)

const (
	noProducerID = -1
	noEpoch      = -1
	noTime       = -1
	// lastClientEpoch is the highest epoch that a producer is given, which leaves one more to fence it with.
	lastClientEpoch = math.MaxInt16 - 1
	// bumpingVersion is the transaction version from which every end of a transaction raises the epoch (KIP-890).
	bumpingVersion = 2
)

// producer is one incarnation of a transactional id.
type producer struct {
	id    int64
	epoch int16
}

var noProducer = producer{noProducerID, noEpoch}

// transaction is the state of a transactional id. It is a value: a change is made to a copy, which is then stored.
type transaction struct {
	id       string
	producer producer
	// previousID is the producer id whose epochs ran out, and nextID the one that takes over once the markers are written.
	previousID, nextID int64
	// lastEpoch recognises a retried InitProducerId. It is not in the record, so it is lost with the coordinator.
	lastEpoch int16
	version   int16
	state     kmsg.TransactionState
	// partitions is sorted, and never changed in place.
	partitions           []event.TopicPartition
	timeoutMs            int32
	startedMs, updatedMs int64
}

func (t transaction) isEnding() bool { return t.state == prepareCommit || t.state == prepareAbort }

func (t transaction) isComplete() bool { return t.state == completeCommit || t.state == completeAbort }

func (t transaction) commits() bool { return t.state == prepareCommit || t.state == completeCommit }

func (t transaction) isExhausted() bool { return t.producer.epoch >= lastClientEpoch }

// successor is the producer that carries on after the transaction that is ending, or has ended.
func (t transaction) successor() producer {
	if t.nextID != noProducerID {
		return producer{id: t.nextID}
	}
	return t.producer
}

// admits says why a producer may not write in this transaction, if it may not.
func (t transaction) admits(p producer) *kerr.Error {
	switch {
	case t.isEnding() && p == t.successor():
		return kerr.ConcurrentTransactions
	case p.id != t.producer.id:
		return kerr.InvalidProducerIDMapping
	case p.epoch != t.producer.epoch:
		return kerr.ProducerFenced
	case t.isEnding():
		return kerr.ConcurrentTransactions
	default:
		return nil
	}
}

func (t transaction) has(partition event.TopicPartition) bool {
	_, found := slices.BinarySearchFunc(t.partitions, partition, event.TopicPartition.Compare)
	return found
}

func union(a, b []event.TopicPartition) []event.TopicPartition {
	all := slices.Concat(a, b)
	slices.SortFunc(all, event.TopicPartition.Compare)
	return slices.Compact(all)
}

// byTopic groups sorted partitions.
func byTopic(partitions []event.TopicPartition) []kmsg.TxnMetadataValueTopic {
	var topics []kmsg.TxnMetadataValueTopic
	for _, p := range partitions {
		if len(topics) == 0 || topics[len(topics)-1].Topic != p.Topic {
			topics = append(topics, kmsg.TxnMetadataValueTopic{Topic: p.Topic})
		}
		last := &topics[len(topics)-1]
		last.Partitions = append(last.Partitions, p.Partition)
	}
	return topics
}
