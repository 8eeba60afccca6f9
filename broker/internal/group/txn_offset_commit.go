package group

// TxnOffsetCommit, versions 0 to 6. From version 5 it adds the group's partition to the transaction, and earlier ones verify
// that it was added.

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/coordinator"
	"github.com/brokerlab/brokerlab/broker/internal/txn/verification"
	"github.com/brokerlab/brokerlab/internal/bugs"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/net/wire"
)

// TxnOffsetCommit stores positions that take effect only if the producer's transaction commits.
func (c *Coordinator) TxnOffsetCommit(call *wire.Call, req *kmsg.TxnOffsetCommitRequest) {
	commit := asPlainCommit(req)
	resp, _, anyKnown := c.readCommit(commit)
	answer := func(err *kerr.Error) {
		if err != nil {
			failCommit(resp, err)
		}
		call.Reply(asTxnAnswer(regrouped(resp)))
	}
	if !anyKnown {
		answer(nil)
		return
	}
	s, err := c.shards.For(req.Group)
	if err != nil {
		answer(err)
		return
	}
	transaction := s.log.Transaction(req.ProducerID, req.ProducerEpoch)
	s.addOrVerify(req, transaction, func(err *kerr.Error) {
		if err == nil {
			// Topics may have gone while the transaction's coordinator was asked.
			var changes []offsetChange
			resp, changes, _ = c.readCommit(commit)
			err = s.commitInTransaction(commit, transaction, changes)
		}
		if err != nil {
			answer(err)
			return
		}
		s.log.WhenCommitted(answer)
	})
}

// addOrVerify makes sure that the transaction's coordinator will send this shard a marker.
func (s *shard) addOrVerify(req *kmsg.TxnOffsetCommitRequest, transaction coordinator.Transaction, done func(*kerr.Error)) {
	add := req.Version >= 5
	if transaction.IsOpen() || !add && !s.settings.Bool("transaction.partition.verification.enable") {
		done(nil)
		return
	}
	if err := transaction.CheckEpoch(); err != nil {
		done(err)
		return
	}
	partition := s.log.Name()
	s.verifier.AddOrVerify(verification.Request{
		TransactionalID: req.TransactionalID, ProducerID: req.ProducerID, ProducerEpoch: req.ProducerEpoch,
		Partitions: []event.TopicPartition{partition}, Add: add, Abortable: req.Version >= 4,
	}, func(refusals verification.Refusals) {
		switch err := refusals[partition]; {
		case s.log.HasEnded():
			done(kerr.NotCoordinator)
		case err == kerr.NetworkException:
			// The client is to try again, and need not look for the group's coordinator.
			done(kerr.CoordinatorLoadInProgress)
		case err == kerr.NotCoordinator, err == kerr.ConcurrentTransactions && !add:
			done(kerr.CoordinatorNotAvailable)
		default:
			done(err)
		}
	})
}

func (s *shard) commitInTransaction(req *kmsg.OffsetCommitRequest, transaction coordinator.Transaction, changes []offsetChange) *kerr.Error {
	// Older producers know only the classic protocol's errors (KIP-1319).
	missing, stale := kerr.IllegalGeneration, kerr.IllegalGeneration
	if req.Version >= OffsetsByTopicIDVersion {
		missing, stale = kerr.GroupIDNotFound, kerr.StaleMemberEpoch
	}
	g, err := s.groupToCommitIn(req, missing)
	if err != nil {
		return err
	}
	// A producer that names no member cannot be fenced by the group (KIP-447).
	namesMember := req.Generation >= 0 || req.MemberID != "" || req.InstanceID != nil
	if namesMember && !s.bugs.Has(bugs.KIP447) {
		if err := g.checkTxnCommit(narrowed(req, changes)); err != nil {
			if s.countFencedCommit(err); err == kerr.StaleMemberEpoch {
				return stale
			}
			return err
		}
	}
	return commitError(s.offsets.writePending(transaction, changes))
}

func asPlainCommit(req *kmsg.TxnOffsetCommitRequest) *kmsg.OffsetCommitRequest {
	commit := &kmsg.OffsetCommitRequest{
		Version: 9, Group: req.Group, Generation: req.Generation, MemberID: req.MemberID, InstanceID: req.InstanceID,
		Topics: make([]kmsg.OffsetCommitRequestTopic, len(req.Topics)),
	}
	if req.Version >= 6 {
		commit.Version = OffsetsByTopicIDVersion
	}
	for i, topic := range req.Topics {
		partitions := make([]kmsg.OffsetCommitRequestTopicPartition, len(topic.Partitions))
		for j, p := range topic.Partitions {
			partitions[j] = kmsg.OffsetCommitRequestTopicPartition{
				Partition: p.Partition, Offset: p.Offset, LeaderEpoch: p.LeaderEpoch, Metadata: p.Metadata,
			}
		}
		commit.Topics[i] = kmsg.OffsetCommitRequestTopic{Topic: topic.Topic, TopicID: topic.TopicID, Partitions: partitions}
	}
	return commit
}

func asTxnAnswer(plain *kmsg.OffsetCommitResponse) *kmsg.TxnOffsetCommitResponse {
	resp := &kmsg.TxnOffsetCommitResponse{Topics: make([]kmsg.TxnOffsetCommitResponseTopic, len(plain.Topics))}
	for i, topic := range plain.Topics {
		partitions := make([]kmsg.TxnOffsetCommitResponseTopicPartition, len(topic.Partitions))
		for j, p := range topic.Partitions {
			partitions[j] = kmsg.TxnOffsetCommitResponseTopicPartition{Partition: p.Partition, ErrorCode: p.ErrorCode}
		}
		resp.Topics[i] = kmsg.TxnOffsetCommitResponseTopic{Topic: topic.Topic, TopicID: topic.TopicID, Partitions: partitions}
	}
	return resp
}
