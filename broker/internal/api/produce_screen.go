package api

// What Produce refuses before it turns to a partition's log, in Kafka's order: the whole request, and then single writes.

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/authorizer"
	"github.com/brokerlab/brokerlab/broker/internal/replica"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/net/batch"
)

const (
	produceZstdVersion    = 7
	produceTopicIDVersion = 13
)

var (
	errUnknownCodec = fmt.Errorf("a batch has an unknown compression: %w", kerr.UnknownServerError)
	errTwoProducers = fmt.Errorf("a request holds transactional batches of one producer and epoch only: %w", kerr.InvalidProducerIDMapping)
	errSuperseded   = errors.New("the request names the partition again")
)

// production is a Produce request on its way.
type production struct {
	req *kmsg.ProduceRequest
	// writes has one for each partition of the request, in order.
	writes         []replica.Write
	hasTransaction bool
	// unreadable is the error of a batch whose header makes no sense, if no transactional batch comes before it.
	unreadable error
	// isIrregular means that the request repeats a topic or a partition, or has a topic without partitions.
	isIrregular bool
	// verdicts has the write whose outcome stands for each partition of an irregular request.
	verdicts map[event.TopicPartition]*replica.Write
}

// validateWrites does all the checking that needs no state.
func validateWrites(req *kmsg.ProduceRequest) production {
	count := 0
	for i := range req.Topics {
		count += len(req.Topics[i].Partitions)
	}
	p := production{req: req, writes: make([]replica.Write, 0, count), isIrregular: isIrregular(req.Topics)}
	for _, topic := range req.Topics {
		for i := range topic.Partitions {
			data := &topic.Partitions[i]
			write := replica.Write{Partition: event.TopicPartition{Partition: data.Partition}, StartOffset: -1}
			p.validate(&write, data.Records)
			p.writes, data.Records = append(p.writes, write), nil
		}
	}
	return p
}

func isIrregular(topics []kmsg.ProduceRequestTopic) bool {
	type name struct {
		topic string
		id    [16]byte
	}
	names, indexes := map[name]bool{}, map[int32]bool{}
	for i, topic := range topics {
		clear(indexes)
		for _, partition := range topic.Partitions {
			indexes[partition.Partition] = true
		}
		if names[name{topic.Topic, topic.TopicID}] = true; len(names) <= i || len(indexes) < max(1, len(topic.Partitions)) {
			return true
		}
	}
	return false
}

func (p *production) validate(write *replica.Write, records []byte) {
	b, err := batch.Sole(records)
	switch {
	case b == nil:
		if errors.Is(err, kerr.CorruptMessage) && !p.hasTransaction {
			p.unreadable = cmp.Or(p.unreadable, err)
		}
	case b.Codec() > batch.Zstd && p.req.Version < produceZstdVersion:
		err = errUnknownCodec
	case b.Codec() == batch.Zstd && p.req.Version < produceZstdVersion:
		err = kerr.UnsupportedCompressionType
	case err == nil:
		_, write.Summary, write.Flaw = batch.Validate(b)
	}
	write.Batch, write.Err = b, err
	p.hasTransaction = p.hasTransaction || b != nil && b.IsTransactional()
}

// screenWrites waits for the node's turn, since it needs the metadata.
func (h *Handlers) screenWrites(rights authorizer.Rights, p *production) {
	req, writes := p.req, p.writes
	whole := p.unreadable
	if whole == nil && p.hasTransaction && (req.TransactionID == nil || !rights.May(write, transactionalIDs, *req.TransactionID)) {
		whole = kerr.TransactionalIDAuthorizationFailed
	}
	for _, topic := range req.Topics {
		known, mayWrite := h.Image.Topic(topic.Topic), rights.May(write, topics, topic.Topic)
		for i := range topic.Partitions {
			switch w := &writes[i]; {
			case topic.Topic == "" && req.Version >= produceTopicIDVersion:
				w.Err = kerr.UnknownTopicID
			case !mayWrite:
				w.Err = kerr.TopicAuthorizationFailed
			case known.Partition(w.Partition.Partition) == nil:
				w.Err = kerr.UnknownTopicOrPartition
			case errors.Is(w.Err, errUnknownCodec):
				whole = cmp.Or(whole, w.Err)
			}
			writes[i].Partition.Topic = topic.Topic
		}
		writes = writes[len(topic.Partitions):]
	}
	if p.isIrregular {
		p.keepLastWrites()
	}
	if whole == nil && p.hasTransaction && hasTwoProducers(p.writes) {
		whole = errTwoProducers
	}
	for i := 0; whole != nil && i < len(p.writes); i++ {
		p.writes[i].Err = whole
	}
}

// keepLastWrites lets only the last sound batch for each partition through. If another was refused, that is the answer all the same.
func (p *production) keepLastWrites() {
	p.verdicts = map[event.TopicPartition]*replica.Write{}
	sound := map[event.TopicPartition]*replica.Write{}
	for i := range p.writes {
		w := &p.writes[i]
		if verdict := p.verdicts[w.Partition]; w.Err != nil || verdict == sound[w.Partition] {
			p.verdicts[w.Partition] = w
		}
		if w.Err != nil {
			continue
		}
		if earlier := sound[w.Partition]; earlier != nil {
			earlier.Err = errSuperseded
		}
		sound[w.Partition] = w
	}
}

// shareOutcomes gives every mention of a partition the same outcome.
func (p *production) shareOutcomes() {
	for i := 0; p.isIrregular && i < len(p.writes); i++ {
		p.writes[i] = *p.verdicts[p.writes[i].Partition]
	}
}

func hasTwoProducers(writes []replica.Write) bool {
	var first batch.Batch
	for i := range writes {
		switch b := writes[i].Batch; {
		case !isTransactional(&writes[i]):
		case first == nil:
			first = b
		case b.ProducerID() != first.ProducerID() || b.ProducerEpoch() != first.ProducerEpoch():
			return true
		}
	}
	return false
}

func failRemaining(writes []replica.Write, err error) {
	for i := range writes {
		writes[i].Err = cmp.Or(writes[i].Err, err)
	}
}
