package batch

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// Options is what a batch's header says besides its records.
type Options struct {
	Codec Codec
	// ProducerID is -1 for a producer that is not idempotent.
	ProducerID    int64
	ProducerEpoch int16
	BaseSequence  int32
	Transactional bool
}

// NoProducer is the options of an uncompressed batch from a producer that is not idempotent.
var NoProducer = Options{ProducerID: -1, ProducerEpoch: -1, BaseSequence: -1}

// Builder collects records for a batch. Its zero value is empty and ready.
type Builder struct {
	records        []byte
	count          int
	firstTimestamp int64
	maxTimestamp   int64
}

// Append copies a record in.
func (b *Builder) Append(timestampMs int64, key, value []byte, headers []Header) {
	if b.count == 0 {
		b.firstTimestamp, b.maxTimestamp = timestampMs, timestampMs
	}
	b.maxTimestamp = max(b.maxTimestamp, timestampMs)
	b.records = appendRecord(b.records, timestampMs-b.firstTimestamp, int64(b.count), key, value, headers)
	b.count++
}

func appendRecord(out []byte, timeDelta, offsetDelta int64, key, value []byte, headers []Header) []byte {
	length := 1 + varintLen(timeDelta) + varintLen(offsetDelta) + sizedLen(len(key)) + sizedLen(len(value)) +
		varintLen(int64(len(headers)))
	for _, h := range headers {
		length += sizedLen(len(h.Key)) + sizedLen(len(h.Value))
	}
	out = append(binary.AppendVarint(slices.Grow(out, sizedLen(length)), int64(length)), 0)
	out = binary.AppendVarint(binary.AppendVarint(out, timeDelta), offsetDelta)
	out = appendSized(appendSized(out, key), value)
	out = binary.AppendVarint(out, int64(len(headers)))
	for _, h := range headers {
		out = append(binary.AppendVarint(out, int64(len(h.Key))), h.Key...)
		out = appendSized(out, h.Value)
	}
	return out
}

// Len is the size in bytes of the batch without compression.
func (b *Builder) Len() int { return HeaderBytes + len(b.records) }

// Count is the number of records.
func (b *Builder) Count() int { return b.count }

// Build returns a new batch at offset 0. The builder keeps its records, so it can build them again.
func (b *Builder) Build(o Options) Batch {
	header := make(Batch, HeaderBytes)
	header.Place(0, -1)
	header[magicAt] = magic
	if o.Transactional {
		header[attributesAt+1] = transactionalBit
	}
	header.putInt32(lastDeltaAt, int32(b.count-1))
	header.putInt64(firstTimestampAt, b.firstTimestamp)
	header.putInt64(maxTimestampAt, b.maxTimestamp)
	header.putInt64(producerIDAt, o.ProducerID)
	binary.BigEndian.PutUint16(header[producerEpochAt:], uint16(o.ProducerEpoch))
	header.putInt32(baseSequenceAt, o.BaseSequence)
	header.putInt32(countAt, int32(b.count))
	return assemble(header, b.records, o.Codec)
}

func appendSized(out, data []byte) []byte {
	if data == nil {
		return binary.AppendVarint(out, -1)
	}
	return append(binary.AppendVarint(out, int64(len(data))), data...)
}

func varintLen(v int64) int { return (bits.Len64(uint64(v<<1^v>>63)|1) + 6) / 7 }
func sizedLen(n int) int    { return varintLen(int64(n)) + n }
