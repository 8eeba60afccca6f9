package differential

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/net/batch"
)

// unknownProducerID is one that no broker has given out.
const unknownProducerID = 1 << 50

type producer struct {
	// name is its transactional id, if it has one.
	name      *string
	id        int64
	epoch     int16
	sequences map[event.TopicPartition]int32
	// sent is its requests so far, any of which it may send again.
	sent []*kmsg.ProduceRequest
}

func (w *producer) become(id int64, epoch int16) {
	if w.id != id || w.epoch != epoch {
		w.id, w.epoch, w.sequences = id, epoch, map[event.TopicPartition]int32{}
	}
}

// claim is who a producer says it is.
func (p *player) claim(w *producer) (id int64, epoch int16) {
	return usually(p, w.id, w.id, w.id, unknownProducerID), usually(p, w.epoch, w.epoch-1, w.epoch-1, w.epoch+1)
}

func (p *player) initProducer(w *producer, req *kmsg.InitProducerIDRequest) int16 {
	resp, ok := ask[*kmsg.InitProducerIDResponse](p, req)
	if ok && resp.ErrorCode == 0 {
		w.become(resp.ProducerID, resp.ProducerEpoch)
	}
	p.awaitMarkers(w)
	return resp.ErrorCode
}

// started gives the producer an id if it has none.
func (p *player) started(w *producer) *producer {
	if w.sequences == nil {
		w.become(unknownProducerID, 0)
		p.initProducer(w, &kmsg.InitProducerIDRequest{Version: 5, TransactionalID: w.name, TransactionTimeoutMillis: longMs, ProducerID: -1, ProducerEpoch: -1})
	}
	return w
}

func (p *player) idempotentProducer() *producer { return p.started(&p.idempotent[pick(p, 0, 0, 1)]) }

func (p *player) transactionalProducer() *producer {
	i := pick(p, 0, 0, 1)
	p.transactional[i].name = new(fmt.Sprint(p.names.prefix, "x", i))
	return p.started(&p.transactional[i])
}

func (p *player) transactionalID(w *producer) string {
	return usually(p, *w.name, *w.name, *w.name, p.names.prefix+"unknown", "")
}

func (p *player) initIdempotent() {
	if w := p.idempotentProducer(); p.oneIn(2) {
		w.become(w.id, w.epoch+1) // A producer without a transactional id raises its own epoch.
	} else {
		p.initProducer(w, p.initRequest(w))
	}
}

func (p *player) initRequest(w *producer) *kmsg.InitProducerIDRequest {
	req := &kmsg.InitProducerIDRequest{
		Version: p.version(0, 5), TransactionalID: usually(p, w.name, w.name, new("")), ProducerID: -1, ProducerEpoch: -1,
		TransactionTimeoutMillis: usually[int32](p, longMs, 0, -1, 900_000, 900_001),
	}
	if req.Version >= 3 && p.oneIn(2) {
		req.ProducerID, req.ProducerEpoch = p.claim(w)
	}
	return req
}

func (p *player) initTransactional() {
	w := p.transactionalProducer()
	req := p.initRequest(w)
	if p.initProducer(w, req) == kerr.ConcurrentTransactions.Code || p.oneIn(6) {
		p.initProducer(w, req)
	}
}

// awaitMarkers waits for the end of a transaction that has been decided.
func (p *player) awaitMarkers(w *producer) {
	if w.name == nil {
		return
	}
	p.await("markers", func() bool {
		resp := p.askAside(&kmsg.DescribeTransactionsRequest{TransactionalIDs: []string{*w.name}}).(*kmsg.DescribeTransactionsResponse)
		return !strings.HasPrefix(resp.TransactionStates[0].State, "Prepare")
	})
}

func (p *player) produceAs(w *producer, version int16, t *topic, index int32) {
	if len(w.sent) > 0 && p.oneIn(6) {
		p.write(w.sent[max(0, len(w.sent)-pick(p, 1, 1, 2, 5, 6, 7))])
		return
	}
	partition := event.TopicPartition{Topic: t.name, Partition: index}
	next := w.sequences[partition]
	options := batch.Options{Transactional: usually(p, w.name != nil, w.name != nil, false), BaseSequence: usually(p, next, next+1, next-1, 0, math.MaxInt32)}
	options.ProducerID, options.ProducerEpoch = p.claim(w)
	if w.name != nil && !options.Transactional {
		// A partition that has a later epoch than the coordinator refuses the marker, and Kafka then never ends the transaction.
		options.ProducerEpoch = min(options.ProducerEpoch, w.epoch)
	}
	p.uncleanable = p.uncleanable || options.ProducerEpoch < 0
	b := p.batch(options)
	following := (b.LastSequence() + 1) & math.MaxInt32
	if p.oneIn(30) && (w.name == nil || options.Transactional) {
		b = p.spoil(b)
	}
	req := produceRequest(version, t, index, b)
	req.Acks, req.TransactionID = pick[int16](p, -1, -1, 1), usually(p, w.name, w.name, w.name, nil, new(p.names.prefix+"unknown"))
	if p.oneIn(15) {
		// The request also has a batch for another partition, of this producer or of none.
		options.BaseSequence, options.ProducerID = 0, usually(p, options.ProducerID, unknownProducerID+1)
		other := kmsg.ProduceRequestTopicPartition{Partition: index + 1, Records: p.batch(pick(p, options, batch.NoProducer))}
		req.Topics[0].Partitions = append(req.Topics[0].Partitions, other)
		w.sent = append(w.sent, req)
		p.write(req)
		return
	}
	if w.sent = append(w.sent, req); p.write(req) {
		w.sequences[partition] = following
	}
}

func (p *player) produceIdempotently() {
	t := p.topic()
	p.produceAs(p.idempotentProducer(), p.version(3, 13), t, p.partitionOf(t))
}

// addsImplicitly picks the protocol of one request.
func (p *player) addsImplicitly() bool { return pick(p, p.protocols...) == 2 }

func (p *player) produceTransactionally() {
	t, version := p.topic(), p.version(3, 11)
	if p.addsImplicitly() {
		version = p.version(12, 13)
	}
	p.produceAs(p.transactionalProducer(), version, t, p.partitionOf(t))
}

func (p *player) writeInTransaction() {
	w, t, version := p.transactionalProducer(), p.firstTopic(), p.version(12, 13)
	index := pick(p, 0, p.random.Int32N(t.partitions))
	if !p.addsImplicitly() {
		version = p.version(3, 11)
		p.tell(&kmsg.AddPartitionsToTxnRequest{
			Version: 3, TransactionalID: *w.name, ProducerID: w.id, ProducerEpoch: w.epoch,
			Topics: []kmsg.AddPartitionsToTxnRequestTopic{{Topic: t.name, Partitions: []int32{index}}},
		})
	}
	p.produceAs(w, version, t, index)
}

func (p *player) addPartitions() {
	w := p.transactionalProducer()
	req := &kmsg.AddPartitionsToTxnRequest{Version: p.version(0, 3), TransactionalID: p.transactionalID(w)}
	req.ProducerID, req.ProducerEpoch = p.claim(w)
	for _, t := range some(p, p.topic) {
		req.Topics = append(req.Topics, kmsg.AddPartitionsToTxnRequestTopic{Topic: t.name, Partitions: p.partitionsOf(t)})
	}
	p.tell(req)
}

func (p *player) addOffsets() {
	w := p.transactionalProducer()
	req := &kmsg.AddOffsetsToTxnRequest{Version: p.version(0, 4), TransactionalID: p.transactionalID(w), Group: p.group()}
	req.ProducerID, req.ProducerEpoch = p.claim(w)
	p.tell(req)
}

func (p *player) endTxn() {
	w := p.transactionalProducer()
	req := &kmsg.EndTxnRequest{Version: p.version(0, 4), TransactionalID: p.transactionalID(w), Commit: p.oneIn(2)}
	if p.addsImplicitly() {
		req.Version = 5
	}
	req.ProducerID, req.ProducerEpoch = p.claim(w)
	for range pick(p, 1, 1, 1, 2) {
		if resp, ok := ask[*kmsg.EndTxnResponse](p, req); ok && resp.ErrorCode == 0 && req.Version >= 5 {
			w.become(resp.ProducerID, resp.ProducerEpoch)
		}
		p.awaitMarkers(w)
		req.Commit = usually(p, req.Commit, !req.Commit)
	}
}

func (p *player) describeProducers() {
	p.tell(&kmsg.DescribeProducersRequest{Topics: some(p, func() kmsg.DescribeProducersRequestTopic {
		t := p.topic()
		return kmsg.DescribeProducersRequestTopic{Topic: t.name, Partitions: p.partitionsOf(t)}
	})})
}

func (p *player) describeTransactions() {
	p.tell(&kmsg.DescribeTransactionsRequest{TransactionalIDs: some(p, func() string { return p.transactionalID(p.transactionalProducer()) })})
}

func (p *player) listTransactions() {
	w := p.transactionalProducer()
	req := &kmsg.ListTransactionsRequest{Version: p.version(0, 2), DurationFilterMillis: pick[int64](p, -1, -1, 0, hourMs)}
	if p.oneIn(2) {
		req.StateFilters = some(p, func() string {
			return pick(p, "Ongoing", "Empty", "CompleteCommit", "CompleteAbort", "ongoing", "Dead", "PrepareEpochFence", "")
		})
	}
	if p.oneIn(2) {
		req.ProducerIDFilters = slices.Repeat([]int64{usually(p, w.id, unknownProducerID)}, pick(p, 1, 2))
	}
	req.TransactionalIDPattern = pick(p, nil, nil, new(""), new(".*x0"), new("x0"), new("("))
	resp := p.askAside(req)
	if listed, ok := resp.(*kmsg.ListTransactionsResponse); ok {
		listed.TransactionStates = own(p, listed.TransactionStates, func(t kmsg.ListTransactionsResponseTransactionState) string { return t.TransactionalID })
	}
	p.note(req, resp)
}
