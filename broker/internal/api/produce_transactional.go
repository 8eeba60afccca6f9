package api

// What Produce does before it appends a transaction's first batch to a partition (KIP-890): up to version 11 it asks
// the coordinator whether the partition was added, and from version 12 it has the partition added.

import (
	"bytes"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/replica"
	"github.com/brokerlab/brokerlab/broker/internal/txn/verification"
)

const (
	produceAbortableVersion = 11
	produceAddsVersion      = 12
)

func isTransactional(write *replica.Write) bool {
	return write.Err == nil && write.Batch.IsTransactional() && write.Batch.ProducerID() >= 0
}

// verifyWrites calls proceed, perhaps before it returns, once each transactional write is vouched for or has its error.
func (h *Handlers) verifyWrites(req *kmsg.ProduceRequest, writes []replica.Write, proceed func()) {
	adds := req.Version >= produceAddsVersion
	if req.TransactionID == nil || !adds && !h.Settings.Bool("transaction.partition.verification.enable") {
		proceed()
		return
	}
	question := verification.Request{TransactionalID: *req.TransactionID, Add: adds, Abortable: req.Version >= produceAbortableVersion}
	var asked []*replica.Write
	for i := range writes {
		write := &writes[i]
		if isTransactional(write) && h.Replicas.GuardWrite(write, adds) {
			question.ProducerID, question.ProducerEpoch = write.Batch.ProducerID(), write.Batch.ProducerEpoch()
			asked, question.Partitions = append(asked, write), append(question.Partitions, write.Partition)
		}
	}
	if len(asked) == 0 {
		proceed()
		return
	}
	// The batches lie in the request's frame, which is lent for this turn only.
	for i := range writes {
		writes[i].Batch = bytes.Clone(writes[i].Batch)
	}
	h.Replicas.Verifier().AddOrVerify(question, func(refusals verification.Refusals) {
		for _, write := range asked {
			if refusal := refusals[write.Partition]; refusal != nil {
				write.Err = forProducer(refusal, adds)
			}
		}
		proceed()
	})
}

// forProducer turns a passing trouble of the coordinator into an error that every producer retries.
func forProducer(refusal *kerr.Error, adds bool) error {
	switch refusal {
	case kerr.InvalidTxnState:
		return fmt.Errorf("the partition was not added to the transaction: %w", refusal)
	case kerr.ConcurrentTransactions:
		if adds {
			return refusal
		}
	case kerr.NetworkException, kerr.CoordinatorLoadInProgress, kerr.CoordinatorNotAvailable, kerr.NotCoordinator:
	default:
		return refusal
	}
	return fmt.Errorf("the transaction's coordinator could not vouch for the partition (%s): %w", refusal.Message, kerr.NotEnoughReplicas)
}
