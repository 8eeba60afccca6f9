package load

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	appendsInFlight = 5
	produceVersion  = 7
	// Places in a batch's header.
	lengthAt, lengthEnd, checksumAt, checksumEnd, lastDeltaAt, lastDeltaEnd = 8, 12, 17, 21, 23, 27
)

// Batch is an encoded, uncompressed batch of no producer, which can be appended again and again.
type Batch []byte

// NewBatch makes a batch of that many records, each with a value of recordBytes.
func NewBatch(records, recordBytes int) Batch {
	now := time.Now().UnixMilli()
	batch := kmsg.RecordBatch{
		PartitionLeaderEpoch: -1, Magic: 2, FirstTimestamp: now, MaxTimestamp: now,
		ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1, LastOffsetDelta: int32(records - 1), NumRecords: int32(records),
	}
	for i := range records {
		record := kmsg.Record{OffsetDelta: int32(i), Value: payload(i, recordBytes)}
		// A length of zero takes one byte.
		record.Length = int32(len(record.AppendTo(nil)) - 1)
		batch.Records = record.AppendTo(batch.Records)
	}
	encoded := batch.AppendTo(nil)
	binary.BigEndian.PutUint32(encoded[lengthAt:], uint32(len(encoded)-lengthEnd))
	binary.BigEndian.PutUint32(encoded[checksumAt:], crc32.Checksum(encoded[checksumEnd:], crc32.MakeTable(crc32.Castagnoli)))
	return encoded
}

func (b Batch) records() int64 { return int64(binary.BigEndian.Uint32(b[lastDeltaAt:])) + 1 }

// Append writes the batch count times with acks=all, one to a request and five requests in flight. It returns the
// offset after the last record, once all are acknowledged.
func (c *Conn) Append(batch Batch, count int) (end int64, err error) {
	frame := c.frame(&kmsg.ProduceRequest{
		Version: produceVersion, Acks: -1, TimeoutMillis: int32(patience.Milliseconds()),
		Topics: []kmsg.ProduceRequestTopic{{
			Topic: c.topic, Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: c.partition, Records: batch}},
		}},
	})
	answer := kmsg.ProduceResponse{Version: produceVersion}
	for sent, acked := 0, 0; acked < count; acked++ {
		for ; sent < min(count, acked+appendsInFlight); sent++ {
			if err := c.write(frame); err != nil {
				return 0, err
			}
		}
		if err := c.receive(&answer); err != nil {
			return 0, err
		}
		if len(answer.Topics) != 1 || len(answer.Topics[0].Partitions) != 1 {
			return 0, errNotAnswered
		}
		result := answer.Topics[0].Partitions[0]
		if err := kerr.ErrorForCode(result.ErrorCode); err != nil {
			return 0, fmt.Errorf("appending to %s: %w", c.topic, err)
		}
		end = result.BaseOffset + batch.records()
	}
	return end, nil
}
