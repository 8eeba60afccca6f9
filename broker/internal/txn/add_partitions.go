package txn

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/placement"
	"github.com/brokerlab/brokerlab/internal/rare"
	"github.com/brokerlab/brokerlab/net/wire"
)

// AddPartitionsToTxn, versions 0 to 5, and AddOffsetsToTxn, versions 0 to 4. From version 4 AddPartitionsToTxn comes
// from brokers, for many transactions at once, and may ask only whether partitions have been added (KIP-890).

const addPartitionsBatchVersion = 4

// addition is one transaction's part of a request.
type addition struct {
	id         string
	sender     producer
	partitions []event.TopicPartition
	version    int16
	verifyOnly bool
}

// verdict gives the outcome for each partition of an addition.
type verdict func(event.TopicPartition) *kerr.Error

func forAll(err *kerr.Error) verdict { return func(event.TopicPartition) *kerr.Error { return err } }

// AddPartitionsToTxn notes where a transaction writes, so that its markers can follow.
func (c *Coordinator) AddPartitionsToTxn(call *wire.Call, req *kmsg.AddPartitionsToTxnRequest) {
	if req.Version >= addPartitionsBatchVersion {
		c.addForBroker(call, req.Transactions)
		return
	}
	a := addition{id: req.TransactionalID, sender: producer{req.ProducerID, req.ProducerEpoch}}
	for _, topic := range req.Topics {
		a.partitions = appendPartitions(a.partitions, topic.Topic, topic.Partitions)
	}
	c.addExisting(a, func(outcome verdict) {
		resp := &kmsg.AddPartitionsToTxnResponse{}
		for _, topic := range req.Topics {
			answer := kmsg.AddPartitionsToTxnResponseTopic{Topic: topic.Topic}
			for _, p := range appendPartitions(nil, topic.Topic, topic.Partitions) {
				answer.Partitions = append(answer.Partitions, kmsg.AddPartitionsToTxnResponseTopicPartition{
					Partition: p.Partition, ErrorCode: codeFor(outcome(p), req.Version >= knowsFencedVersion),
				})
			}
			resp.Topics = append(resp.Topics, answer)
		}
		if slices.ContainsFunc(a.partitions, c.isUnknown) {
			resp.Topics = wire.LastMentions(resp.Topics)
		}
		call.Reply(resp)
	})
}

func (c *Coordinator) addForBroker(call *wire.Call, asked []kmsg.AddPartitionsToTxnRequestTransaction) {
	resp := &kmsg.AddPartitionsToTxnResponse{Transactions: make([]kmsg.AddPartitionsToTxnResponseTransaction, len(asked))}
	call.ReplyAfter(resp, len(asked), func(i int, done func()) {
		t := asked[i]
		a := addition{id: t.TransactionalID, sender: producer{t.ProducerID, t.ProducerEpoch}, version: bumpingVersion, verifyOnly: t.VerifyOnly}
		for _, topic := range t.Topics {
			a.partitions = appendPartitions(a.partitions, topic.Topic, topic.Partitions)
		}
		c.addExisting(a, func(outcome verdict) {
			resp.Transactions[i].TransactionalID = a.id
			for _, topic := range t.Topics {
				answer := kmsg.AddPartitionsToTxnResponseTransactionTopic{Topic: topic.Topic}
				for _, p := range appendPartitions(nil, topic.Topic, topic.Partitions) {
					answer.Partitions = append(answer.Partitions, kmsg.AddPartitionsToTxnResponseTransactionTopicPartition{
						Partition: p.Partition, ErrorCode: wire.Code(outcome(p)),
					})
				}
				resp.Transactions[i].Topics = append(resp.Transactions[i].Topics, answer)
			}
			done()
		})
	})
}

// AddOffsetsToTxn may come before anything has had the offsets topic created.
func (c *Coordinator) AddOffsetsToTxn(call *wire.Call, req *kmsg.AddOffsetsToTxnRequest) {
	count := c.settings.Int("offsets.topic.num.partitions")
	if topic := c.cluster.Image().Topic(metadata.OffsetsTopic); topic != nil {
		count = len(topic.Partitions)
	}
	p := event.TopicPartition{Topic: metadata.OffsetsTopic, Partition: placement.PartitionFor(req.Group, count)}
	a := addition{id: req.TransactionalID, sender: producer{req.ProducerID, req.ProducerEpoch}, partitions: []event.TopicPartition{p}}
	c.add(a, func(outcome verdict) {
		call.Reply(&kmsg.AddOffsetsToTxnResponse{ErrorCode: codeFor(outcome(p), req.Version >= knowsFencedVersion)})
	})
}

func (c *Coordinator) isUnknown(p event.TopicPartition) bool {
	return c.cluster.Image().Partition(p) == nil
}

// addExisting adds nothing if any of the partitions is unknown.
func (c *Coordinator) addExisting(a addition, done func(verdict)) {
	if !slices.ContainsFunc(a.partitions, c.isUnknown) {
		c.add(a, done)
		return
	}
	done(func(p event.TopicPartition) *kerr.Error {
		if c.isUnknown(p) {
			return kerr.UnknownTopicOrPartition
		}
		return kerr.OperationNotAttempted
	})
}

func (c *Coordinator) add(a addition, done func(verdict)) {
	s, err := c.shardFor(a.id)
	if err != nil {
		done(forAll(err))
		return
	}
	t, known := s.transactions[a.id]
	if err = kerr.InvalidProducerIDMapping; known {
		err = t.admits(a.sender)
	}
	if err == kerr.ProducerFenced {
		c.host.Emit(rare.FencedProducerGoesOn)
	}
	if err == nil && !a.verifyOnly {
		all := union(t.partitions, a.partitions)
		if t.state != ongoing {
			t.startedMs = s.nowMs()
		}
		if t.state != ongoing || len(all) > len(t.partitions) {
			t.state, t.partitions, t.version = ongoing, all, a.version
			err = s.store(t)
		}
	}
	s.log.AnswerWhenCommitted(err, func(err *kerr.Error) {
		done(func(p event.TopicPartition) *kerr.Error {
			if err == nil && !t.has(p) {
				return kerr.TransactionAbortable
			}
			return err
		})
	})
}
