package kafkaapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/jsonhttp"
	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/observe"
	"github.com/brokerlab/brokerlab/net/batch"
)

const (
	fetchBytes = 256 << 10
	// pageBudget is how many bytes of batches, and of what they decompress to, a page may go through before it ends short.
	pageBudget = 16 << 20
)

// reader reads one page from a partition's leader, with no group and no fetch session.
type reader struct {
	leader    kmsg.Requestor
	topic     *observe.Topic
	partition *observe.Partition
	limit     int
	budget    int
	// isolation is 1 under read_committed. Aborted then holds the transactions that the last fetch named, until their markers.
	isolation int8
	aborted   []kmsg.FetchResponseTopicPartitionAbortedTransaction
}

// keepToCommitted ends the partition at its first open transaction, and leaves out the records of aborted ones.
func (r *reader) keepToCommitted(ctx context.Context) error {
	r.isolation = 1
	answer, err := r.ask(ctx, r.partition.Start, 1)
	stable := *r.partition
	stable.End, r.partition = answer.LastStableOffset, &stable
	return err
}

// isAborted must see every batch of a fetch, in order.
func (r *reader) isAborted(b batch.Batch) bool {
	holdsIt := func(t kmsg.FetchResponseTopicPartitionAbortedTransaction) bool {
		return b.IsTransactional() && t.ProducerID == b.ProducerID() && t.FirstOffset <= b.LastOffset()
	}
	if b.IsControl() {
		r.aborted = slices.DeleteFunc(r.aborted, holdsIt)
	}
	return slices.ContainsFunc(r.aborted, holdsIt)
}

// from returns the records from an offset on, and the offset of the page after them. If a page meets an error
// after some records, it ends there, and the next page reports it.
func (r *reader) from(ctx context.Context, offset int64) ([]Record, int64, error) {
	page, end := []Record{}, r.partition.End
	next, err := r.scan(ctx, offset, end, func(b batch.Batch, records []batch.Record) bool {
		records = between(records, offset, end)
		page = append(page, r.show(b, records[:min(len(records), r.limit-len(page))])...)
		return len(page) < r.limit
	})
	if len(page) == r.limit {
		next = page[len(page)-1].Offset + 1
	}
	if len(page) > 0 {
		err = nil
	}
	return page, next, err
}

// last returns the final records. Compaction and markers leave offsets with no record, so it goes back in growing
// steps until it has enough.
func (r *reader) last(ctx context.Context) ([]Record, error) {
	page, start := []Record{}, r.partition.Start
	for end, step := r.partition.End, int64(1); end > start && len(page) < r.limit; step *= 2 {
		var found []Record
		from, room := max(start, end-step), r.limit-len(page)
		reached, err := r.scan(ctx, from, end, func(b batch.Batch, records []batch.Record) bool {
			from = min(from, b.BaseOffset())
			found = tail(append(found, r.show(b, tail(between(records, start, end), room))...), room)
			return true
		})
		if err != nil && len(page) == 0 {
			return nil, err
		}
		if reached < end {
			break // What was found does not adjoin the page.
		}
		page, end = slices.Insert(page, 0, found...), from
	}
	return page, nil
}

// scan visits the batches that hold offsets from one up to another, until visit has had enough or the budget is
// spent. It returns the offset after the last one visited. A marker has no records.
func (r *reader) scan(ctx context.Context, offset, end int64, visit func(batch.Batch, []batch.Record) bool) (int64, error) {
	var data []byte
	for offset < end && r.budget > 0 {
		b, rest, err := batch.Next(data)
		if len(data) == 0 || errors.Is(err, batch.ErrPartial) {
			if data, err = r.fetch(ctx, offset); err != nil {
				return offset, err
			}
			if len(data) == 0 {
				return end, nil
			}
			b, rest, err = batch.Next(data)
		}
		if err == nil && b.LastOffset() < offset {
			err = fmt.Errorf("the batch there claims to end at %d", b.LastOffset())
		}
		if err != nil {
			return offset, jsonhttp.Errorf(http.StatusBadGateway, "the log is damaged at offset %d: %s", offset, err)
		}
		if b.BaseOffset() >= end {
			return end, nil
		}
		records, err := r.decode(b)
		if err != nil {
			return offset, jsonhttp.Errorf(http.StatusBadGateway, "the batch at offsets %d to %d is damaged: %s", b.BaseOffset(), b.LastOffset(), err)
		}
		if data, offset = rest, b.LastOffset()+1; !visit(b, records) {
			break
		}
	}
	return min(offset, end), nil
}

func (r *reader) decode(b batch.Batch) ([]batch.Record, error) {
	r.budget -= len(b)
	if err := b.CheckCRC(); err != nil || r.isAborted(b) || b.IsControl() {
		return nil, err
	}
	records, err := b.Records()
	if b.Codec() != batch.None {
		for _, record := range records {
			r.budget -= len(record.Key) + len(record.Value)
		}
	}
	return records, err
}

func (r *reader) fetch(ctx context.Context, offset int64) ([]byte, error) {
	answer, err := r.ask(ctx, offset, fetchBytes)
	r.aborted = answer.AbortedTransactions
	return answer.RecordBatches, err
}

func (r *reader) ask(ctx context.Context, offset int64, maxBytes int32) (answer kmsg.FetchResponseTopicPartition, err error) {
	asked := kmsg.NewFetchRequestTopicPartition()
	asked.Partition, asked.CurrentLeaderEpoch, asked.FetchOffset, asked.PartitionMaxBytes = r.partition.Partition, r.partition.Epoch, offset, maxBytes
	req := kmsg.NewPtrFetchRequest()
	req.IsolationLevel = r.isolation
	req.Topics = []kmsg.FetchRequestTopic{{Topic: r.topic.Name, TopicID: r.topic.UUID, Partitions: []kmsg.FetchRequestTopicPartition{asked}}}
	resp, err := req.RequestWith(ctx, r.leader)
	if err == nil {
		err = kerr.ErrorForCode(resp.ErrorCode)
	}
	if err == nil {
		err = kerr.ErrorForCode(resp.Topics[0].Partitions[0].ErrorCode)
	}
	if err != nil {
		return answer, fmt.Errorf("reading %s-%d from broker %d: %w", r.topic.Name, r.partition.Partition, r.partition.Leader, err)
	}
	return resp.Topics[0].Partitions[0], nil
}

func between(records []batch.Record, from, end int64) []batch.Record {
	return slices.DeleteFunc(records, func(record batch.Record) bool { return record.Offset < from || record.Offset >= end })
}

func tail[T any](items []T, count int) []T { return items[max(len(items)-count, 0):] }
