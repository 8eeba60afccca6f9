package load

import (
	"encoding/binary"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Fetched is what one fetch brought.
type Fetched struct {
	// Bytes counts the batches' bytes, with those of a last one that was cut short. It is 0 at the end of the log.
	Bytes int64
	// Next is the offset after the last whole batch, provided that the batches are alike, as Append makes them.
	Next int64
}

// Fetch asks for up to maxBytes from an offset without waiting, checks that the first batch holds that offset, and
// discards the rest unread.
func (c *Conn) Fetch(offset int64, maxBytes int) (Fetched, error) {
	wanted := kmsg.NewFetchRequestTopicPartition()
	wanted.Partition, wanted.FetchOffset, wanted.PartitionMaxBytes = c.partition, offset, int32(maxBytes)
	request := kmsg.NewPtrFetchRequest()
	request.Version, request.ReplicaID, request.MaxBytes = 4, -1, int32(maxBytes)
	request.Topics = []kmsg.FetchRequestTopic{{Topic: c.topic, Partitions: []kmsg.FetchRequestTopicPartition{wanted}}}
	if err := c.write(c.frame(request)); err != nil {
		return Fetched{}, err
	}

	// Before the error code: size, correlation id, throttle, topic count, name, partition count and index. After it:
	// two offsets, a count of aborted transactions that is never above 0 here, and the size of the batches.
	errorAt := 4 + 4 + 4 + 4 + 2 + len(c.topic) + 4 + 4
	head, err := c.read(errorAt + 2 + 8 + 8 + 4 + 4)
	if err != nil {
		return Fetched{}, err
	}
	if err := kerr.ErrorForCode(int16(binary.BigEndian.Uint16(head[errorAt:]))); err != nil {
		return Fetched{}, fmt.Errorf("fetching offset %d of %s: %w", offset, c.topic, err)
	}
	size := max(0, int64(int32(binary.BigEndian.Uint32(head[len(head)-4:]))))
	if int64(binary.BigEndian.Uint32(head))+4 != int64(len(head))+size {
		return Fetched{}, errNotAnswered
	}
	if size < lastDeltaEnd {
		return Fetched{Bytes: size, Next: offset}, Discard(c.socket, size)
	}

	first, err := c.read(lastDeltaEnd)
	if err != nil {
		return Fetched{}, err
	}
	base, records := int64(binary.BigEndian.Uint64(first)), Batch(first).records()
	if offset < base || offset >= base+records {
		return Fetched{}, fmt.Errorf("a fetch of offset %d brought offsets %d to %d", offset, base, base+records-1)
	}
	whole := size / (lengthEnd + int64(binary.BigEndian.Uint32(first[lengthAt:])))
	return Fetched{Bytes: size, Next: base + whole*records}, Discard(c.socket, size-lastDeltaEnd)
}
