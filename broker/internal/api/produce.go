package api

// Produce, versions 3 to 13.

import (
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/broker/internal/replica"
	"github.com/brokerlab/brokerlab/net/batch"
	"github.com/brokerlab/brokerlab/net/wire"
)

func (h *Handlers) produce(req *kmsg.ProduceRequest) func(*wire.Call) {
	p := validateWrites(req)
	return func(call *wire.Call) {
		writes := p.writes
		h.screenWrites(h.rightsOf(call), &p)
		h.verifyWrites(req, writes, func() {
			if req.Acks < replica.AcksAll || req.Acks > 1 {
				failRemaining(writes, kerr.InvalidRequiredAcks)
			}
			for i := range writes {
				if name := writes[i].Partition.Topic; writes[i].Err == nil && metadata.IsInternal(name) {
					writes[i].Err = fmt.Errorf("clients cannot append to the internal topic %s: %w", name, kerr.InvalidTopicException)
				}
			}
			h.Replicas.Append(writes, req.Acks, time.Duration(req.TimeoutMillis)*time.Millisecond, func() {
				if req.Acks == 0 {
					endUnacknowledged(call, writes)
					return
				}
				h.findRecordErrors(writes, func() { h.answerProduce(call, &p) })
			})
		})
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

func (h *Handlers) answerProduce(call *wire.Call, p *production) {
	req, writes := p.req, p.writes
	p.shareOutcomes()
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
	if p.isIrregular {
		resp.Topics = wire.LastMentions(resp.Topics)
	}
	for _, leader := range hints.leaders {
		resp.Brokers = append(resp.Brokers, kmsg.ProduceResponseBroker{NodeID: leader.id, Host: leader.Host, Port: leader.Port, Rack: leader.rack})
	}
	call.Reply(resp)
}

// endUnacknowledged closes the connection on any error: under acks=0, nothing else can make a client refresh its metadata.
func endUnacknowledged(call *wire.Call, writes []replica.Write) {
	for i := range writes {
		if err := writes[i].Err; err != nil && !errors.Is(err, errSuperseded) {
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
