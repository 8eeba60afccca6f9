package api

// Produce, versions 3 to 13.

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/broker/internal/authorizer"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/broker/internal/replica"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/net/batch"
	"github.com/brokerlab/brokerlab/net/wire"
)

const (
	produceZstdVersion    = 7
	produceTopicIDVersion = 13
)

func (h *Handlers) produce(req *kmsg.ProduceRequest) func(*wire.Call) {
	writes := validateWrites(req)
	return func(call *wire.Call) {
		nameWrites(req, writes)
		if rights := h.rightsOf(call); !rights.AreUnlimited() {
			denyWrites(rights, req, writes)
		}
		h.verifyWrites(req, writes, func() {
			h.Replicas.Append(writes, req.Acks, time.Duration(req.TimeoutMillis)*time.Millisecond, func() {
				if req.Acks == 0 {
					endUnacknowledged(call, writes)
					return
				}
				h.findRecordErrors(writes, func() { h.answerProduce(call, req, writes) })
			})
		})
	}
}

// validateWrites does all the checking that needs no state. It returns a write for each partition, in order.
func validateWrites(req *kmsg.ProduceRequest) []replica.Write {
	count := 0
	for i := range req.Topics {
		count += len(req.Topics[i].Partitions)
	}
	writes := make([]replica.Write, 0, count)
	for _, topic := range req.Topics {
		for i := range topic.Partitions {
			data := &topic.Partitions[i]
			write := replica.Write{Partition: event.TopicPartition{Partition: data.Partition}, StartOffset: -1}
			write.Batch, write.Summary, write.Err = validateBatch(req, data.Records)
			writes = append(writes, write)
			data.Records = nil
		}
	}
	return writes
}

func validateBatch(req *kmsg.ProduceRequest, records []byte) (batch.Batch, batch.Summary, error) {
	b, summary, err := batch.Validate(records)
	switch {
	case req.Acks < replica.AcksAll || req.Acks > 1:
		err = kerr.InvalidRequiredAcks
	case err != nil:
	case b.Codec() == batch.Zstd && req.Version < produceZstdVersion:
		err = kerr.UnsupportedCompressionType
	case b.IsTransactional() && req.TransactionID == nil:
		err = fmt.Errorf("a transactional batch needs a transactional id: %w", kerr.TransactionalIDAuthorizationFailed)
	case b.IsTransactional() && b.ProducerID() < 0:
		err = fmt.Errorf("a transactional batch needs a producer id: %w", kerr.InvalidRecord)
	}
	return b, summary, err
}

// nameWrites waits for the node's turn, since a request may have its topics by id.
func nameWrites(req *kmsg.ProduceRequest, writes []replica.Write) {
	for _, topic := range req.Topics {
		for i := range topic.Partitions {
			switch writes[i].Partition.Topic = topic.Topic; {
			case topic.Topic == "" && req.Version >= produceTopicIDVersion:
				writes[i].Err = kerr.UnknownTopicID
			case metadata.IsInternal(topic.Topic) && !errors.Is(writes[i].Err, kerr.InvalidRequiredAcks):
				writes[i].Err = fmt.Errorf("clients cannot append to the internal topic %s: %w", topic.Topic, kerr.InvalidTopicException)
			}
		}
		writes = writes[len(topic.Partitions):]
	}
}

// denyWrites puts a denial in place of whatever else was wrong with a write.
func denyWrites(rights authorizer.Rights, req *kmsg.ProduceRequest, writes []replica.Write) {
	hasTransaction := slices.ContainsFunc(writes, func(w replica.Write) bool { return isTransactional(&w) })
	isIDDenied := hasTransaction && !rights.May(write, transactionalIDs, *req.TransactionID)
	for i := range writes {
		if isIDDenied {
			writes[i].Err = kerr.TransactionalIDAuthorizationFailed
		} else if !errors.Is(writes[i].Err, kerr.UnknownTopicID) && !rights.May(write, topics, writes[i].Partition.Topic) {
			writes[i].Err = kerr.TopicAuthorizationFailed
		}
	}
}

// findRecordErrors has each batch that was rejected for its records say which they are. A few compressed bytes can hold
// millions, so an answer names no more than a request may have entries.
func (h *Handlers) findRecordErrors(writes []replica.Write, done func()) {
	var rejections []*batch.Rejection
	for i := range writes {
		if rejection, ok := errors.AsType[*batch.Rejection](writes[i].Err); ok {
			rejections = append(rejections, rejection)
		}
	}
	if len(rejections) == 0 {
		done()
		return
	}
	h.Host.Background(func() {
		for _, rejection := range rejections {
			rejection.FindRecordErrors(wire.MaxRequestEntries / len(rejections))
		}
	}, done)
}

func (h *Handlers) answerProduce(call *wire.Call, req *kmsg.ProduceRequest, writes []replica.Write) {
	resp := &kmsg.ProduceResponse{Topics: make([]kmsg.ProduceResponseTopic, len(req.Topics))}
	answers := make([]kmsg.ProduceResponseTopicPartition, len(writes))
	var hints leaderHints
	for i := range writes {
		answers[i] = h.writeOutcome(&writes[i], &hints, call.Listener)
	}
	for i, topic := range req.Topics {
		count := len(topic.Partitions)
		resp.Topics[i] = kmsg.ProduceResponseTopic{Topic: topic.Topic, TopicID: topic.TopicID, Partitions: answers[:count]}
		answers = answers[count:]
	}
	for _, leader := range hints.leaders {
		resp.Brokers = append(resp.Brokers, kmsg.ProduceResponseBroker{NodeID: leader.id, Host: leader.Host, Port: leader.Port, Rack: leader.rack})
	}
	call.Reply(resp)
}

// endUnacknowledged closes the connection on any error: under acks=0, nothing else can make a client refresh its metadata.
func endUnacknowledged(call *wire.Call, writes []replica.Write) {
	for i := range writes {
		if writes[i].Err != nil {
			call.Drop()
			return
		}
	}
	call.NoReply()
}

func (h *Handlers) writeOutcome(write *replica.Write, hints *leaderHints, listener string) kmsg.ProduceResponseTopicPartition {
	answer := kmsg.NewProduceResponseTopicPartition()
	answer.Partition, answer.LogStartOffset = write.Partition.Partition, write.StartOffset
	if write.Err == nil {
		answer.BaseOffset, answer.LogAppendTime = write.Appended.First, write.Appended.Timestamp
		return answer
	}
	answer.BaseOffset, answer.ErrorCode = -1, replica.ErrorCode(write.Err)
	if errors.Unwrap(write.Err) != nil {
		answer.ErrorMessage = new(write.Err.Error())
	}
	if rejection, ok := errors.AsType[*batch.Rejection](write.Err); ok {
		for i := range rejection.RecordErrors {
			bad := &rejection.RecordErrors[i]
			answer.ErrorRecords = append(answer.ErrorRecords,
				kmsg.ProduceResponseTopicPartitionErrorRecord{RelativeOffset: bad.Index, ErrorMessage: &bad.Why})
		}
	}
	if answer.ErrorCode == kerr.NotLeaderForPartition.Code {
		if hint := h.hint(hints, h.Image.Topic(write.Partition.Topic), answer.Partition, listener); hint != nil {
			answer.CurrentLeader.LeaderID, answer.CurrentLeader.LeaderEpoch = hint.ID, hint.Epoch
		}
	}
	return answer
}
