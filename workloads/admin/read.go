package admin

import (
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/event"
)

const (
	fetchBytes = 4 << 20
	// The timestamps by which ListOffsets asks for the ends of a log.
	latestOffset, earliestOffset = -1, -2
	// The isolation levels of ListOffsets and Fetch.
	readUncommitted, readCommitted int8 = 0, 1
)

// Read returns what a new consumer would find in a topic, by partition and then by offset. With committedOnly that
// leaves out aborted transactions and ends at the first open one, and it has all whose commit has returned.
// It waits for a partition that has no leader.
func (a *Client) Read(topic string, committedOnly bool) (records []*kgo.Record, err error) {
	partitions := a.Partitions(topic)
	if len(partitions) == 0 {
		return nil, fmt.Errorf("read: %w", wordedRefusal{kerr.UnknownTopicOrPartition, fmt.Sprintf("there is no topic %.300q", topic)})
	}
	for _, p := range partitions {
		r := reading{Client: a, tp: p.TopicPartition}
		if committedOnly {
			r.isolation = readCommitted
		}
		// After a change of leader it starts over, since an unclean one may have another log.
		if err := a.Persist(r.readAll); err != nil {
			return nil, fmt.Errorf("read %s: %w", p.Name(), err)
		}
		records = append(records, r.records...)
	}
	return records, nil
}

// reading is one partition, as its leader has it in one epoch.
type reading struct {
	*Client
	tp        event.TopicPartition
	isolation int8
	// from is where to begin, unless the log starts later. peeks ends the reading with the first records.
	from    int64
	peeks   bool
	topicID [16]byte
	epoch   int32
	records []*kgo.Record
}

func (r *reading) readAll() error {
	state, err := r.Partition(r.tp)
	if err != nil {
		return err
	}
	if r.topicID, err = r.topicIDAt(r.toLeader(r.tp), r.tp.Topic); err != nil {
		return err
	}
	r.epoch, r.records = state.LeaderEpoch, nil
	end, err := r.end()
	if err != nil {
		return err
	}
	offset, err := r.listOffset(earliestOffset, r.isolation)
	for offset = max(offset, r.from); err == nil && offset < end && (!r.peeks || len(r.records) == 0); {
		offset, err = r.fetch(offset, end)
	}
	if errors.Is(err, kerr.OffsetOutOfRange) || errors.Is(err, kerr.FencedLeaderEpoch) {
		return passing{err}
	}
	return err
}

func (r *reading) end() (int64, error) {
	highWatermark, err := r.listOffset(latestOffset, readUncommitted)
	if err != nil || r.isolation == readUncommitted {
		return highWatermark, err
	}
	stable, err := r.listOffset(latestOffset, readCommitted)
	if err != nil || stable >= highWatermark {
		return stable, err
	}
	if err := r.awaitMarkers(); err != nil {
		return 0, err
	}
	return r.listOffset(latestOffset, readCommitted)
}

func (r *reading) listOffset(timestamp int64, isolation int8) (int64, error) {
	req := kmsg.NewPtrListOffsetsRequest()
	req.IsolationLevel = isolation
	req.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: r.tp.Topic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{
		{Partition: r.tp.Partition, CurrentLeaderEpoch: r.epoch, Timestamp: timestamp},
	}}}
	resp, err := ask[*kmsg.ListOffsetsResponse](r.Client, r.toLeader(r.tp), req)
	if err != nil {
		return 0, err
	}
	answer := resp.Topics[0].Partitions[0]
	return answer.Offset, refusal(answer.ErrorCode, nil)
}

// fetch adds records from offset up to end. The next offset also passes markers, aborted records and compacted gaps.
func (r *reading) fetch(offset, end int64) (next int64, err error) {
	asked := kmsg.NewFetchRequestTopicPartition()
	asked.Partition, asked.CurrentLeaderEpoch, asked.FetchOffset, asked.PartitionMaxBytes = r.tp.Partition, r.epoch, offset, fetchBytes
	req := kmsg.NewPtrFetchRequest()
	req.ReplicaID, req.IsolationLevel = -1, r.isolation
	req.Topics = []kmsg.FetchRequestTopic{{Topic: r.tp.Topic, TopicID: r.topicID, Partitions: []kmsg.FetchRequestTopicPartition{asked}}}
	resp, err := ask[*kmsg.FetchResponse](r.Client, r.toLeader(r.tp), req)
	if err == nil {
		err = refusal(resp.ErrorCode, nil)
	}
	if err != nil {
		return 0, err
	}
	answer := &resp.Topics[0].Partitions[0]
	if err := refusal(answer.ErrorCode, nil); err != nil {
		return 0, err
	}
	if answer.HighWatermark < end {
		return 0, notYet("its high watermark went back from %d to %d", end, answer.HighWatermark)
	}
	if len(answer.RecordBatches) == 0 {
		return end, nil // Compaction has removed all that stood between here and the end.
	}
	options := kgo.ProcessFetchPartitionOpts{Offset: offset, Topic: r.tp.Topic, Partition: r.tp.Partition}
	if r.isolation == readCommitted {
		options.IsolationLevel = kgo.ReadCommitted()
	}
	fetched, next := kgo.ProcessFetchPartition(options, answer, kgo.DefaultDecompressor(), nil)
	switch {
	case fetched.Err != nil:
		return 0, fmt.Errorf("at offset %d: %v", next, fetched.Err)
	case next <= offset:
		return 0, fmt.Errorf("the batch at offset %d is damaged", offset)
	}
	r.records = append(r.records, slices.DeleteFunc(fetched.Records, func(record *kgo.Record) bool { return record.Offset >= end })...)
	return next, nil
}
