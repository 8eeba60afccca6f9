package batch

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"

	"github.com/twmb/franz-go/pkg/kerr"
)

// HeaderBytes is the length of a batch before its records.
const HeaderBytes = 61

// Where each field of the header begins.
const (
	lengthAt         = 8
	leaderEpochAt    = 12
	magicAt          = 16
	crcAt            = 17
	attributesAt     = 21
	lastDeltaAt      = 23
	firstTimestampAt = 27
	maxTimestampAt   = 35
	producerIDAt     = 43
	producerEpochAt  = 51
	baseSequenceAt   = 53
	countAt          = 57
)

const (
	magic = 2

	codecMask        = 0x07
	appendTimeBit    = 0x08
	transactionalBit = 0x10
	controlBit       = 0x20
	deleteHorizonBit = 0x40
	unusedBit        = 0x80
)

// NoTimestamp is the timestamp of a record that has none.
const NoTimestamp = -1

// ErrPartial means that the bytes end inside a batch.
var ErrPartial = errors.New("record batch is cut off")

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Batch is the bytes of one batch. The methods that return a field need only its first HeaderBytes.
type Batch []byte

// Next splits the first batch off data. It checks the length and the format version, and not the CRC.
func Next(data []byte) (b Batch, rest []byte, err error) {
	if len(data) <= magicAt {
		return nil, data, ErrPartial
	}
	b = data
	if err := b.CheckHeader(); err != nil {
		return nil, data, err
	}
	size := b.Size()
	if size > len(data) {
		return nil, data, ErrPartial
	}
	return b[:size:size], data[size:], nil
}

// HasNext reports whether Next would give a batch or find damage. What a fetch brings may end in part of a batch,
// which the next fetch brings again.
func HasNext(data []byte) bool {
	_, _, err := Next(data)
	return !errors.Is(err, ErrPartial)
}

// CheckHeader checks the format version, and that the declared size could be a batch's.
func (b Batch) CheckHeader() error {
	switch version := b[magicAt]; {
	case version > magic:
		return corrupt("unknown record format %d", version)
	case version < magic && b.Size() > magicAt:
		return invalid("record format %d is older than format 2", version)
	case b.Size() < HeaderBytes:
		return corrupt("a batch declares %d bytes, fewer than its header", b.Size())
	}
	return nil
}

// CheckCRC reports damage to anything after the leader epoch. The fields before it have no checksum.
func (b Batch) CheckCRC() error {
	if stored, actual := uint32(b.int32At(crcAt)), b.checksum(); stored != actual {
		return corrupt("the batch at offset %d has CRC %08x but stores %08x", b.BaseOffset(), actual, stored)
	}
	return nil
}

// Size is the length in bytes that the header declares for the whole batch.
func (b Batch) Size() int { return leaderEpochAt + int(b.int32At(lengthAt)) }

// BaseOffset is the offset of the first record, even if compaction has removed it.
func (b Batch) BaseOffset() int64 { return b.int64At(0) }

// LastOffset is the offset of the last record, even if compaction has removed it.
func (b Batch) LastOffset() int64 { return b.BaseOffset() + int64(b.int32At(lastDeltaAt)) }

// IsInLeaderEpoch reports whether the byte at a position of a batch belongs to that field.
func IsInLeaderEpoch(position int64) bool {
	return leaderEpochAt <= position && position < leaderEpochAt+4
}

// LeaderEpoch is the epoch of the leader that appended the batch.
func (b Batch) LeaderEpoch() int32 { return b.int32At(leaderEpochAt) }

// FirstTimestamp is the time in milliseconds that the records' own are relative to.
func (b Batch) FirstTimestamp() int64 { return b.int64At(firstTimestampAt) }

// MaxTimestamp is the latest of the records' times, in milliseconds.
func (b Batch) MaxTimestamp() int64 { return b.int64At(maxTimestampAt) }

// ProducerID is negative unless the producer is idempotent.
func (b Batch) ProducerID() int64 { return b.int64At(producerIDAt) }

// ProducerEpoch is the epoch of the producer's id.
func (b Batch) ProducerEpoch() int16 { return int16(binary.BigEndian.Uint16(b[producerEpochAt:])) }

// BaseSequence is the sequence number of the first record.
func (b Batch) BaseSequence() int32 { return b.int32At(baseSequenceAt) }

// LastSequence is the sequence number of the last record. Sequences wrap from the largest int32 to 0.
func (b Batch) LastSequence() int32 {
	if b.BaseSequence() < 0 {
		return -1
	}
	return (b.BaseSequence() + b.int32At(lastDeltaAt)) & math.MaxInt32
}

// Count is the number of records.
func (b Batch) Count() int { return int(b.int32At(countAt)) }

// Codec is how the records are compressed.
func (b Batch) Codec() Codec { return Codec(b.flags() & codecMask) }

// HasAppendTime reports whether MaxTimestamp is the broker's time, and stands for every record's own.
func (b Batch) HasAppendTime() bool { return b.flags()&appendTimeBit != 0 }

// IsTransactional reports whether the batch belongs to a transaction.
func (b Batch) IsTransactional() bool { return b.flags()&transactionalBit != 0 }

// IsControl reports whether the batch holds a marker instead of data.
func (b Batch) IsControl() bool { return b.flags()&controlBit != 0 }

// Place gives the batch its position in a log. The CRC does not cover it.
func (b Batch) Place(baseOffset int64, leaderEpoch int32) {
	b.putInt64(0, baseOffset)
	b.putInt32(leaderEpochAt, leaderEpoch)
}

// StampAppendTime gives every record the broker's time.
func (b Batch) StampAppendTime(ms int64) {
	b[attributesAt+1] = b.flags()&^unusedBit | appendTimeBit
	b.putInt64(maxTimestampAt, ms)
	b.seal()
}

// seal brings the length and the CRC up to date.
func (b Batch) seal() {
	b.putInt32(lengthAt, int32(len(b)-leaderEpochAt))
	b.putInt32(crcAt, int32(b.checksum()))
}

func (b Batch) checksum() uint32         { return crc32.Checksum(b[attributesAt:], castagnoli) }
func (b Batch) flags() byte              { return b[attributesAt+1] }
func (b Batch) int32At(at int) int32     { return int32(binary.BigEndian.Uint32(b[at:])) }
func (b Batch) int64At(at int) int64     { return int64(binary.BigEndian.Uint64(b[at:])) }
func (b Batch) putInt32(at int, v int32) { binary.BigEndian.PutUint32(b[at:], uint32(v)) }
func (b Batch) putInt64(at int, v int64) { binary.BigEndian.PutUint64(b[at:], uint64(v)) }

// refusal is an error whose text is the cause alone, fit for a response's error message.
type refusal struct {
	code  *kerr.Error
	cause string
}

func (r *refusal) Error() string { return r.cause }
func (r *refusal) Unwrap() error { return r.code }

func corrupt(format string, args ...any) error {
	return &refusal{kerr.CorruptMessage, fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) error {
	return &refusal{kerr.InvalidRecord, fmt.Sprintf(format, args...)}
}
