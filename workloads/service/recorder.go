package service

import (
	"cmp"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/net/batch"
	"github.com/brokerlab/brokerlab/net/wire"
)

// Recorder turns the exchanges of a service's instances into entries of a history, and keeps what they show of it.
type Recorder struct {
	IDs IDs
	// Add takes entries that have their time.
	Add func(history.Entry)

	// Groups lists those that it has joined or committed in.
	Groups []string
	// Timeout is the longest that its requests have stated for a session, a transaction or a Produce. RebalanceTimeout
	// is the longest for a rebalance.
	Timeout, RebalanceTimeout time.Duration
	// LastEntry is the time of its last exchange that was worth an entry, commits aside. LastAssignment is that of the last
	// that gave it partitions.
	LastEntry, LastAssignment time.Duration
	// Fetching holds the partitions in which it has a position. Written holds the end of what was acknowledged to it in each.
	Fetching map[event.TopicPartition]bool
	Written  map[event.TopicPartition]int64

	topicNames map[[16]byte]string
}

// NewRecorder has seen nothing.
func NewRecorder(ids IDs, add func(history.Entry)) *Recorder {
	return &Recorder{
		IDs: ids, Add: add, Fetching: map[event.TopicPartition]bool{}, Written: map[event.TopicPartition]int64{}, topicNames: map[[16]byte]string{},
	}
}

// Life is what the exchanges of one process of an instance have shown.
type Life struct {
	history.Life
	Connected, Assigned bool
	// Acknowledged holds the topics in which it has had a record acknowledged.
	Acknowledged []string
	// Memberships are in the order in which it got them.
	Memberships []Membership
	// fetched holds the stretches of offsets that it was given.
	fetched map[event.TopicPartition][][2]int64
}

// Membership is a member id in a group.
type Membership struct {
	Group, ID string
	// ConsumerProtocol is false for the classic protocol. Static says that it has a group.instance.id.
	ConsumerProtocol, Static bool
}

// HasFetched reports whether the process was given an offset.
func (l *Life) HasFetched(tp event.TopicPartition, offset int64) bool {
	return slices.ContainsFunc(l.fetched[tp], func(span [2]int64) bool { return span[0] <= offset && offset < span[1] })
}

// hearing is one exchange as it is recorded.
type hearing struct {
	*Recorder
	life *Life
	wire.Exchange
	broker history.Node
	// code is the first error in the answer.
	code int16
}

// Observe takes in an exchange of a process with a broker.
func (r *Recorder) Observe(life *Life, broker history.Node, exchange wire.Exchange) {
	h := hearing{Recorder: r, life: life, Exchange: exchange, broker: broker}
	if h.Response != nil {
		life.Connected, h.code = true, wire.FirstError(h.Response)
	}
	switch req := h.Request.(type) {
	case *kmsg.ProduceRequest:
		h.produce(req)
	case *kmsg.FetchRequest:
		h.fetch()
	case *kmsg.MetadataRequest:
		for _, topic := range answer[kmsg.MetadataResponse](h).Topics {
			if topic.Topic != nil {
				r.topicNames[topic.TopicID] = *topic.Topic
			}
		}
	case *kmsg.ListOffsetsRequest:
		h.listOffsets(req)
	case *kmsg.InitProducerIDRequest:
		if req.TransactionalID != nil {
			h.states(req.TransactionTimeoutMillis)
		}
		h.recordIfFailed()
	case *kmsg.EndTxnRequest:
		h.record(h.code, history.Entry{Producer: &history.Producer{ID: req.ProducerID, Epoch: req.ProducerEpoch}, Abort: !req.Commit})
	case *kmsg.ApiVersionsRequest, *kmsg.FindCoordinatorRequest: // Their errors are part of any start.
	default:
		h.ofGroup()
	}
}

// answer is empty for an exchange that has none.
func answer[Response any, P interface {
	*Response
	kmsg.Response
}](h hearing) P {
	if typed, ok := h.Response.(P); ok {
		return typed
	}
	return new(Response)
}

func (h hearing) record(code int16, e history.Entry) {
	e.Time, e.Type, e.Client, e.Incarnation, e.Node = h.Ended, history.Exchanged, h.life.Client, h.life.Incarnation, h.broker
	e.Exchange = cmp.Or(e.Exchange, &history.Exchange{})
	e.Exchange.API, e.Exchange.Took = kmsg.NameForKey(h.Request.Key()), h.Ended-h.Sent
	if h.Response == nil {
		e.Reason = history.Unanswered
	} else if code != 0 {
		refusal := kerr.TypedErrorForCode(code)
		e.Reason, e.Exchange.Retriable = refusal.Message, refusal.Retriable
	}
	if key := kmsg.Key(h.Request.Key()); e.Reason != "" || key != kmsg.OffsetCommit && key != kmsg.TxnOffsetCommit && key != kmsg.EndTxn {
		h.LastEntry = max(h.LastEntry, h.Ended)
	}
	h.Add(e)
}

func (h hearing) recordIfFailed() {
	if h.code != 0 {
		h.record(h.code, history.Entry{})
	}
}

func (h hearing) states(timeoutMillis int32) {
	h.Timeout = max(h.Timeout, time.Duration(timeoutMillis)*time.Millisecond)
}

func (h hearing) partition(topic string, id [16]byte, partition int32) event.TopicPartition {
	return event.TopicPartition{Topic: cmp.Or(topic, h.topicNames[id]), Partition: partition}
}

// batchesIn leaves out one that is cut off, or damaged.
func batchesIn(data []byte) (batches []batch.Batch) {
	for {
		b, rest, err := batch.Next(data)
		if err != nil {
			return batches
		}
		batches, data = append(batches, b), rest
	}
}

func (h hearing) produce(req *kmsg.ProduceRequest) {
	h.states(req.TimeoutMillis)
	answers := map[event.TopicPartition]kmsg.ProduceResponseTopicPartition{}
	for _, topic := range answer[kmsg.ProduceResponse](h).Topics {
		for _, p := range topic.Partitions {
			answers[h.partition(topic.Topic, topic.TopicID, p.Partition)] = p
		}
	}
	for _, topic := range req.Topics {
		for _, p := range topic.Partitions {
			tp := h.partition(topic.Topic, topic.TopicID, p.Partition)
			for _, b := range batchesIn(p.Records) {
				h.produceBatch(tp, b, req.Acks, answers[tp])
			}
		}
	}
}

func (h hearing) produceBatch(tp event.TopicPartition, b batch.Batch, acks int16, answered kmsg.ProduceResponseTopicPartition) {
	e := history.Entry{Topic: tp.Topic, Partition: tp.Partition, Exchange: &history.Exchange{Acks: acks, Transactional: b.IsTransactional()}}
	if b.ProducerID() >= 0 {
		e.Producer, e.Exchange.Sequence = &history.Producer{ID: b.ProducerID(), Epoch: b.ProducerEpoch()}, b.BaseSequence()
	}
	isAcked := h.Response != nil && answered.ErrorCode == 0
	records, _ := b.Records() // The broker refuses those that cannot be read.
	for i, record := range records {
		if record.Offset = -1; isAcked {
			record.Offset = answered.BaseOffset + int64(i)
			h.Written[tp] = max(h.Written[tp], record.Offset+1)
		}
		e.Records = append(e.Records, h.IDs.Describe(record)...)
	}
	if isAcked && !slices.Contains(h.life.Acknowledged, tp.Topic) {
		h.life.Acknowledged = append(h.life.Acknowledged, tp.Topic)
	}
	h.record(answered.ErrorCode, e)
}

func (h hearing) fetch() {
	for _, topic := range answer[kmsg.FetchResponse](h).Topics {
		for _, p := range topic.Partitions {
			tp := h.partition(topic.Topic, topic.TopicID, p.Partition)
			e, batches := history.Entry{Topic: tp.Topic, Partition: tp.Partition}, batchesIn(p.RecordBatches)
			if h.Fetching[tp] = h.Fetching[tp] || p.ErrorCode == 0; len(batches) > 0 {
				e.Offset, e.Exchange = batches[0].BaseOffset(), &history.Exchange{End: batches[len(batches)-1].LastOffset() + 1}
				h.life.noteFetched(tp, e.Offset, e.Exchange.End)
			}
			if len(batches) > 0 || p.ErrorCode != 0 {
				h.record(p.ErrorCode, e)
			}
		}
	}
}

func (l *Life) noteFetched(tp event.TopicPartition, from, to int64) {
	if l.fetched == nil {
		l.fetched = map[event.TopicPartition][][2]int64{}
	}
	if spans := l.fetched[tp]; len(spans) > 0 && spans[len(spans)-1][1] == from {
		spans[len(spans)-1][1] = to
	} else {
		l.fetched[tp] = append(spans, [2]int64{from, to})
	}
}

// listOffsets records where a consumer that asked for the latest offset was sent.
func (h hearing) listOffsets(req *kmsg.ListOffsetsRequest) {
	const latest = -1
	asked := map[event.TopicPartition]bool{}
	for _, topic := range req.Topics {
		for _, p := range topic.Partitions {
			asked[event.TopicPartition{Topic: topic.Topic, Partition: p.Partition}] = p.Timestamp == latest
		}
	}
	for _, topic := range answer[kmsg.ListOffsetsResponse](h).Topics {
		for _, p := range topic.Partitions {
			if asked[event.TopicPartition{Topic: topic.Topic, Partition: p.Partition}] {
				h.record(p.ErrorCode, history.Entry{Topic: topic.Topic, Partition: p.Partition, Offset: p.Offset})
			}
		}
	}
}
