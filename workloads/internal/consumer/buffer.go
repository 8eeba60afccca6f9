package consumer

import (
	"errors"
	"fmt"
	"slices"

	"github.com/brokerlab/brokerlab/net/batch"
	"github.com/brokerlab/brokerlab/workloads/internal/client"
)

// buffer is what has been fetched from one partition and not yet given to the application.
type buffer struct {
	// data is the batches still to be opened.
	data []byte
	// open is the batch being read, if any, and records what is left of it.
	open    batch.Batch
	records []batch.Record
	aborted aborted
	// from is the broker that served it.
	from *client.Node
}

func (b *buffer) isEmpty() bool { return len(b.data) == 0 && b.open == nil }

// collect takes up to max.poll.records from the buffers, oldest first.
func (c *Consumer) collect() []Fetched {
	c.fetched = c.fetched[:0]
	emptied := 0
	for room := c.config.maxPollRecords; room > 0 && emptied < len(c.buffered); {
		a := c.buffered[emptied]
		f := Fetched{TopicPartition: a.name, Position: a.offset, Node: a.buffer.from.ID, FromFollower: a.buffer.from != a.leader, Epoch: a.leaderEpoch}
		f.ReadCommitted = c.config.isolation == readCommitted
		var err error
		f.Records, err = a.read(room, c.config.checkCRCs)
		if len(f.Records) > 0 {
			c.fetched, room = append(c.fetched, f), room-len(f.Records)
		}
		c.moved = c.moved || a.offset != f.Position
		if err != nil {
			a.buffer, a.retryAt = buffer{}, c.host.Now()+c.config.Retry.Max
			c.hooks.Failed(a.name, fmt.Errorf("corrupt batch at offset %d on broker %d: %w", a.offset, f.Node, err))
		}
		if a.buffer.isEmpty() {
			emptied++
		}
	}
	c.buffered = slices.Delete(c.buffered, 0, emptied)
	return c.fetched
}

// read takes up to limit records and moves the position past them. The records before a bad batch come with its error.
func (a *assignment) read(limit int, checkCRCs bool) (records []batch.Record, err error) {
	b := &a.buffer
	for len(records) < limit && !b.isEmpty() {
		if b.open == nil {
			if err := b.openNext(a.offset, checkCRCs); err != nil {
				return records, err
			}
			continue
		}
		count := min(limit-len(records), len(b.records))
		if records == nil {
			records = b.records[:count:count]
		} else {
			records = append(records, b.records[:count]...)
		}
		if b.records = b.records[count:]; len(b.records) > 0 {
			a.offset, a.offsetEpoch = records[len(records)-1].Offset+1, b.open.LeaderEpoch()
			break
		}
		// Compaction can leave a batch that ends past its last record.
		if end := b.open.LastOffset() + 1; end > a.offset {
			a.offset, a.offsetEpoch = end, b.open.LeaderEpoch()
		}
		b.open = nil
	}
	return records, nil
}

// openNext decodes the next batch, less the records before an offset. A fetch may end in part of a batch.
func (b *buffer) openNext(from int64, checkCRC bool) error {
	next, rest, err := batch.Next(b.data)
	if errors.Is(err, batch.ErrPartial) {
		b.data = nil
		return nil
	}
	if err == nil && checkCRC {
		err = next.CheckCRC()
	}
	if b.records = nil; err == nil && !b.aborted.hides(next) && !next.IsControl() {
		b.records, err = next.Records()
	}
	if err != nil {
		return err
	}
	for len(b.records) > 0 && b.records[0].Offset < from {
		b.records = b.records[1:]
	}
	b.open, b.data = next, rest
	return nil
}
