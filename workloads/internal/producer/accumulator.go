package producer

import (
	"time"

	"github.com/twmb/franz-go/pkg/kbin"

	"github.com/brokerlab/brokerlab/net/batch"
	"github.com/brokerlab/brokerlab/workloads/internal/client"
)

// maxRecordOverheadBytes is a record's length, attributes, timestamp delta and offset delta at their longest.
const maxRecordOverheadBytes = 21

// How Java guesses the compressed size of a batch that is still open.
const (
	ratioMargin        = 1.05
	ratioImprovingStep = 0.005
	ratioWorseningStep = 0.05
)

type topic struct {
	*client.Topic
	partitions []*partition
	// rank is its index in the producer's topics.
	rank int
	// compressionRatio is the expected size after compression, over the size before.
	compressionRatio float64
	sticky           *partition
	stickyBytes      int
	roundRobinTurn   int
}

type partition struct {
	*client.Partition
	sequences
	topic *topic
	// queue is the batches yet to be sent or sent again, and inFlight those that await an answer.
	queue, inFlight []*pending
	// requests counts the requests in flight, which can outlast a batch that expired.
	requests     int
	active, used bool
}

// pending is a batch from its first record to its result.
type pending struct {
	partition   *partition
	builder     batch.Builder
	tags        []int64
	firstTimeMs int64
	recordBytes int
	memoryBytes int
	// encoded is nil until the batch is sent, and again whenever its sequence changes.
	encoded      batch.Batch
	closed, done bool

	created, retryAt time.Duration
	// retries counts against the setting of that name, while sends includes those of a batch that it was split from.
	retries, sends    int
	node, leaderEpoch int32
	maybeAppended     bool
	lastErr           error

	producer  producerID
	sequence  int32
	sequenced bool
}

func (p *Producer) topic(name string) *topic {
	t := p.named[name]
	if t == nil {
		t = &topic{Topic: p.client.Topic(name), rank: len(p.topics), compressionRatio: 1}
		p.topics, p.named[name] = append(p.topics, t), t
	}
	for _, meta := range t.Partitions[len(t.partitions):] {
		t.partitions = append(t.partitions, &partition{Partition: meta, topic: t, sequences: newSequences()})
	}
	return t
}

// append reports false if the record needs a new batch and there is no memory for one.
func (p *Producer) append(t *topic, r *Record) bool {
	part, sticky := p.choosePartition(t, r)
	nowMs := p.host.Wall().UnixMilli()
	b := part.lastBatch()
	opened := b == nil || !p.hasRoom(b, recordBytes(r, nowMs-b.firstTimeMs, len(b.tags)))
	if opened {
		if b != nil {
			b.closed = true
		}
		if b = p.openBatch(part, max(p.config.batchBytes, worstBatchBytes(r))); b == nil {
			return false
		}
	}
	added := b.add(r, nowMs)
	if sticky {
		t.stickyBytes += added
		p.unstickIfDue(t)
	}
	if opened && len(part.queue) == 1 && !p.isFull(b) && part.Leader != nil {
		p.client.WakeIn(p.config.linger)
	} else if opened || p.isFull(b) {
		p.client.WakeIn(0)
	}
	return true
}

func (part *partition) lastBatch() *pending {
	if len(part.queue) == 0 {
		return nil
	}
	return part.queue[len(part.queue)-1]
}

func (p *Producer) openBatch(part *partition, memoryBytes int) *pending {
	if memoryBytes > p.freeBytes {
		return nil
	}
	p.freeBytes -= memoryBytes
	b := &pending{partition: part, memoryBytes: memoryBytes, created: p.host.Now(), producer: noProducer(), sequence: -1}
	part.queue, part.used = append(part.queue, b), true
	if !part.active {
		part.active, p.active = true, append(p.active, part)
	}
	p.expiry.SetIfSooner(p.config.DeliveryTimeout)
	return b
}

func (b *pending) add(r *Record, timeMs int64) (bytes int) {
	if len(b.tags) == 0 {
		b.firstTimeMs = timeMs
	}
	bytes = recordBytes(r, timeMs-b.firstTimeMs, len(b.tags))
	b.builder.Append(timeMs, r.Key, r.Value, r.Headers)
	b.tags = append(b.tags, r.Tag)
	b.recordBytes += bytes
	return bytes
}

func (p *Producer) hasRoom(b *pending, bytes int) bool {
	return !p.isFull(b) && p.expectedBytes(b)+bytes <= b.memoryBytes
}

func (p *Producer) isFull(b *pending) bool { return b.closed || p.expectedBytes(b) >= b.memoryBytes }

func (p *Producer) expectedBytes(b *pending) int {
	switch {
	case b.encoded != nil:
		return len(b.encoded)
	case p.config.codec == batch.None:
		return b.builder.Len()
	}
	return batch.HeaderBytes + int(float64(b.recordBytes)*b.partition.topic.compressionRatio*ratioMargin)
}

// encode closes a batch and returns its bytes.
func (p *Producer) encode(b *pending) batch.Batch {
	if b.encoded == nil {
		b.closed = true
		b.encoded = b.builder.Build(batch.Options{
			Codec: p.config.codec, ProducerID: b.producer.id, ProducerEpoch: b.producer.epoch, BaseSequence: b.sequence,
			Transactional: p.txn != nil,
		})
		b.partition.topic.observeRatio(float64(len(b.encoded)) / float64(b.recordBytes))
	}
	return b.encoded
}

func (t *topic) observeRatio(observed float64) {
	if observed > t.compressionRatio {
		t.compressionRatio = max(t.compressionRatio+ratioWorseningStep, observed)
	} else {
		t.compressionRatio = max(t.compressionRatio-ratioImprovingStep, observed)
	}
}

// payloadBytes is the encoded size of a record's key, value and headers.
func payloadBytes(r *Record) int {
	sized := func(length int) int { return kbin.VarintLen(int32(length)) + length }
	bytes := sized(len(r.Key)) + sized(len(r.Value)) + kbin.VarintLen(int32(len(r.Headers)))
	for _, h := range r.Headers {
		bytes += sized(len(h.Key)) + sized(len(h.Value))
	}
	return bytes
}
func recordBytes(r *Record, timeDeltaMs int64, offsetDelta int) int {
	body := 1 + kbin.VarlongLen(timeDeltaMs) + kbin.VarintLen(int32(offsetDelta)) + payloadBytes(r)
	return kbin.VarintLen(int32(body)) + body
}

// worstBatchBytes bounds the size of a batch that holds one record.
func worstBatchBytes(r *Record) int {
	return batch.HeaderBytes + maxRecordOverheadBytes + payloadBytes(r)
}
