package admin

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

// Committed is a group's offsets, in order of topic and partition. Those of an open transaction do not count yet.
func (a *Client) Committed(group string) ([]history.PartitionOffset, error) {
	offsets := []history.PartitionOffset{}
	req := &kmsg.OffsetFetchRequest{Groups: []kmsg.OffsetFetchRequestGroup{{Group: group, MemberEpoch: -1}}}
	resp, err := ask[*kmsg.OffsetFetchResponse](a, a.toCoordinator(group), req)
	if errors.Is(err, ErrNotFound) { // Before the first group there is no offsets topic.
		return offsets, nil
	}
	if err == nil {
		err = refusal(resp.Groups[0].ErrorCode, nil)
	}
	if err != nil {
		return nil, err
	}
	for _, topic := range resp.Groups[0].Topics {
		for _, p := range topic.Partitions {
			if p.Offset >= 0 {
				offsets = append(offsets, history.PartitionOffset{Topic: topic.Topic, Partition: p.Partition, Offset: p.Offset})
			}
		}
	}
	slices.SortFunc(offsets, func(a, b history.PartitionOffset) int { return a.TopicPartition().Compare(b.TopicPartition()) })
	return offsets, nil
}

// CheckConsumed objects, as passing trouble, while a topic has a record that a group has not committed past. With no
// topic it looks at those that the group's members subscribe to, and those that it has offsets in.
func (a *Client) CheckConsumed(group, topic string) error {
	offsets, err := a.Committed(group)
	topics := []string{topic}
	if err == nil && topic == "" {
		topics, err = a.topicsOf(group, offsets)
	}
	if err != nil {
		return err
	}
	for _, topic := range topics {
		partitions := a.Partitions(topic)
		if len(partitions) == 0 {
			return notYet("there is no topic %.300q", topic)
		}
		for _, p := range partitions {
			r := reading{Client: a, tp: p.TopicPartition, isolation: readCommitted, from: history.OffsetIn(offsets, p.TopicPartition), peeks: true}
			if err := r.readAll(); err != nil {
				return err
			}
			if len(r.records) > 0 {
				return notYet("it has not committed past offset %d of %s", r.records[0].Offset, p.Name())
			}
		}
	}
	return nil
}

func (a *Client) topicsOf(group string, offsets []history.PartitionOffset) (topics []string, err error) {
	g, err := a.DescribeGroup(group)
	if err != nil {
		return nil, Passing(err)
	}
	for _, m := range g.Members {
		topics = slices.AppendSeq(append(topics, m.topics...), maps.Keys(m.Partitions))
	}
	for _, o := range offsets {
		topics = append(topics, o.Topic)
	}
	if slices.Sort(topics); len(topics) == 0 {
		return nil, notYet("it reads no topic")
	}
	return slices.Compact(topics), nil
}

// HasOpenTransaction reports whether one keeps readers under read_committed from the end of a partition.
func (a *Client) HasOpenTransaction(tp event.TopicPartition) (bool, error) {
	state, err := a.Partition(tp)
	if err != nil {
		return false, err
	}
	r := reading{Client: a, tp: tp, epoch: state.LeaderEpoch}
	end, err := r.listOffset(latestOffset, readUncommitted)
	stable, failure := r.listOffset(latestOffset, readCommitted)
	return stable < end, cmp.Or(err, failure)
}
