package load

import (
	"context"
	"errors"
	"fmt"
	"math/bits"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// consumer reads every partition from its start, with no group.
type consumer struct {
	*run
	client *kgo.Client
	ledger ledger
}

func newConsumer(r *run) *consumer {
	return &consumer{run: r, ledger: ledger{r.Partitions, r.RecordBytes, make([]uint32, r.streams())}}
}

// readUntil reads until that many records have arrived in all. The first call connects.
func (c *consumer) readUntil(ctx context.Context, total int64) (err error) {
	if c.client == nil {
		starts := map[int32]kgo.Offset{}
		for partition := range int32(c.Partitions) {
			starts[partition] = kgo.NewOffset().At(0)
		}
		c.client, err = kgo.NewClient(c.clientOptions(
			kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{c.Topic: starts}),
			kgo.FetchMaxWait(500*time.Millisecond),
			// Decoded records take several times their bytes, so a consumer that is behind reads in small steps.
			kgo.FetchMaxBytes(4<<20),
			kgo.WithPools(&fetchPools{}),
		)...)
		if err != nil {
			return err
		}
	}
	for c.received.Load() < total {
		waiting, cancel := context.WithTimeout(ctx, patience)
		err := c.poll(waiting)
		cancel()
		if err != nil {
			return fmt.Errorf("%d of %d records arrived: %w", c.received.Load(), total, err)
		}
	}
	return nil
}

// follow reads until ctx ends.
func (c *consumer) follow(ctx context.Context) {
	for ctx.Err() == nil {
		if err := c.poll(ctx); err != nil && !errors.Is(err, context.Canceled) {
			c.fail(err)
		}
	}
}

// finish reads the rest, and checks that the logs hold what was sent and no more.
func (c *consumer) finish(ctx context.Context, sent []uint32) error {
	var total, stored int64
	for _, count := range sent {
		total += int64(count)
	}
	if err := c.readUntil(ctx, total); err != nil {
		return err
	}
	ends, err := kadm.NewClient(c.client).ListEndOffsets(ctx, c.Topic)
	if err = errors.Join(err, ends.Error()); err != nil {
		return fmt.Errorf("listing the ends of the logs: %w", err)
	}
	ends.Each(func(end kadm.ListedOffset) { stored += end.Offset })
	if stored != total {
		return fmt.Errorf("the logs hold %d records, but %d were sent", stored, total)
	}
	return c.ledger.settle(sent)
}

func (c *consumer) poll(ctx context.Context) error {
	fetches := c.client.PollFetches(ctx)
	now := c.now()
	for _, fetch := range fetches {
		for _, topic := range fetch.Topics {
			for _, partition := range topic.Partitions {
				if err := c.take(partition.Records, now); err != nil {
					return err
				}
			}
		}
	}
	return fetches.Err()
}

func (c *consumer) take(records []*kgo.Record, now time.Duration) error {
	// Neighbours often share a scheduled time, and are then counted in one step.
	due, alike := unscheduled, 0
	count := func() {
		if c.inWindow(due) && c.Consume {
			observe(c.outcome.EndToEnd, now-due, alike)
		}
	}
	for _, record := range records {
		s, err := c.ledger.admit(record.Partition, record.Value)
		if err != nil {
			return fmt.Errorf("partition %d, offset %d: %w", record.Partition, record.Offset, err)
		}
		if s.due != due {
			count()
			due, alike = s.due, 0
		}
		alike++
		record.Recycle()
	}
	count()
	c.received.Add(int64(len(records)))
	return nil
}

func (c *consumer) close() {
	if c.client != nil {
		c.client.Close()
	}
}

// fetchPools lends the client the slices that it decodes and decompresses into.
type fetchPools struct {
	records shelf[kgo.Record]
	bytes   shelf[byte]
}

func (p *fetchPools) GetRecords(n int) []kgo.Record   { return p.records.get(n) }
func (p *fetchPools) PutRecords(records []kgo.Record) { p.records.put(records) }
func (p *fetchPools) PutDecompressBytes(bytes []byte) { p.bytes.put(bytes) }

func (p *fetchPools) GetDecompressBytes(compressed []byte, _ kgo.CompressionCodecType) []byte {
	return p.bytes.get(4 * len(compressed))
}

// shelf keeps slices by the power of two of their capacity. The client clears a slice's whole capacity when it gives
// it back, so a small batch must not get a large one.
type shelf[T kgo.Record | byte] struct {
	lock  sync.Mutex
	sizes [64][][]T
}

func (s *shelf[T]) get(n int) []T {
	size := bits.Len(uint(max(n, 1) - 1))
	s.lock.Lock()
	defer s.lock.Unlock()
	kept := s.sizes[size]
	if len(kept) == 0 {
		return make([]T, n, 1<<size)
	}
	s.sizes[size] = kept[:len(kept)-1]
	return kept[len(kept)-1][:n]
}

func (s *shelf[T]) put(slice []T) {
	size := bits.Len(uint(cap(slice))) - 1
	s.lock.Lock()
	defer s.lock.Unlock()
	if len(s.sizes[size]) < mostShelved {
		s.sizes[size] = append(s.sizes[size], slice)
	}
}

// mostShelved bounds the slices of one size, since a decompressor that outgrows its slice gives back another.
const mostShelved = 4096
