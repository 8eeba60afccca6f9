package gateway

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/batch"
	"github.com/brokerlab/brokerlab/workloads/internal/consumer"
)

// tail follows every partition of the topic, and sorts what it reads by key.
type tail struct {
	host     host.Host
	consumer *consumer.Consumer
	logs     map[string][]Message

	committed map[string]int64
	// commitsEnd is the offset after the last commit read.
	commitsEnd int64
	listings   []*listing
}

// listing is a question about committed offsets that waits for the tail to pass an offset.
type listing struct {
	offset  int64
	keys    []string
	done    func(map[string]int64, error)
	timeout host.Timer
}

func startTail(h host.Host, config consumer.Config, found func(partitions int32)) *tail {
	t := &tail{host: h, logs: map[string][]Message{}, committed: map[string]int64{}}
	// The consumer tries again after a failure, and the records that follow a move say where it went.
	t.consumer = consumer.New(h, config, consumer.Hooks{Moved: func(consumer.Move) {}, Failed: func(event.TopicPartition, error) {}})
	t.consumer.Partitions(topic, func(partitions int32) {
		if partitions < 2 {
			h.Exit(fmt.Errorf("topic %s has one partition, and needs one for commits and one for keys", topic))
			return
		}
		for partition := range partitions {
			t.consumer.Assign(event.TopicPartition{Topic: topic, Partition: partition})
		}
		t.consumer.Poll(t.take)
		found(partitions)
	})
	return t
}

func (t *tail) take(fetched []consumer.Fetched) {
	for _, f := range fetched {
		for _, record := range f.Records {
			if f.Partition == commitsPartition {
				t.takeCommit(record)
			} else {
				t.takeMessage(record)
			}
		}
	}
	t.answerListings()
	t.consumer.Poll(t.take)
}

// takeMessage keeps a log sorted even if an unclean election has sent the consumer back.
func (t *tail) takeMessage(record batch.Record) {
	log := t.logs[string(record.Key)]
	t.logs[string(record.Key)] = append(log[:indexOf(log, record.Offset)], Message{record.Offset, bytes.Clone(record.Value)})
}

func (t *tail) takeCommit(record batch.Record) {
	var offsets map[string]int64
	if err := json.Unmarshal(record.Value, &offsets); err != nil {
		t.host.Exit(fmt.Errorf("the commit at offset %d: %w", record.Offset, err))
	}
	for key, offset := range offsets {
		if old, known := t.committed[key]; !known || offset > old {
			t.committed[key] = offset
		}
	}
	t.commitsEnd = record.Offset + 1
}

func indexOf(log []Message, offset int64) int {
	i, _ := slices.BinarySearchFunc(log, offset, func(m Message, offset int64) int { return cmp.Compare(m.Offset, offset) })
	return i
}

func (t *tail) read(key string, from int64) []Message {
	log := t.logs[key]
	return log[indexOf(log, from):]
}

func (t *tail) committedAt(offset int64, keys []string, patience time.Duration, done func(map[string]int64, error)) {
	l := &listing{offset: offset, keys: keys, done: done}
	l.timeout = t.host.After(max(0, patience), func() {
		t.listings = slices.DeleteFunc(t.listings, func(other *listing) bool { return other == l })
		done(nil, unavailable("the latest commits have not reached this node"))
	})
	t.listings = append(t.listings, l)
	t.answerListings()
}

func (t *tail) answerListings() {
	t.listings = slices.DeleteFunc(t.listings, func(l *listing) bool {
		if l.offset >= t.commitsEnd {
			return false
		}
		offsets := map[string]int64{}
		for _, key := range l.keys {
			if offset, known := t.committed[key]; known {
				offsets[key] = offset
			}
		}
		l.timeout.Stop()
		l.done(offsets, nil)
		return true
	})
}
