package log

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/internal/event"
)

// StartOffset is the first offset that may be read. It may lie inside a segment, and inside a batch.
func (l *Log) StartOffset() int64 { return max(l.start, l.firstBase()) }

func (l *Log) firstBase() int64 { return l.segments[0].base }

// OnStartMoved has fn called, in the same turn, whenever a log's start has risen.
func (s *Store) OnStartMoved(fn func(*Log)) { s.startMoved = fn }

// AdvanceStart takes over a leader's start offset, as far as this replica knows it to be committed.
func (l *Log) AdvanceStart(offset int64) {
	l.raiseStart(min(offset, l.highWatermark), event.StartByLeader)
}

// DeleteBefore gives up the records below offset at once, and their segments at the next check of retention.
// As in Kafka, a crash before that, and before the next checkpoint of start offsets, brings them back.
func (l *Log) DeleteBefore(offset int64) error {
	if l.config.Compact && !l.config.Delete {
		return fmt.Errorf("cleanup.policy does not include delete: %w", kerr.PolicyViolation)
	}
	if offset < 0 || offset > l.highWatermark {
		return fmt.Errorf("offset %d is outside 0 to %d: %w", offset, l.highWatermark, kerr.OffsetOutOfRange)
	}
	l.raiseStart(offset, event.StartByDeleteRecords)
	return nil
}

func (l *Log) raiseStart(offset int64, reason string) {
	if from := l.StartOffset(); offset > from {
		l.setStart(offset)
		if !l.flush.rooted { // A saved start means nothing to a folder that has lost its topic id, which Kafka syncs at once.
			l.enqueue(func() []step { return []step{l.planSync(nil)} }, nil)
		}
		l.announceStart(from, reason, false)
	}
}

func (l *Log) announceStart(from int64, reason string, emptied bool) {
	l.announcedStart = l.StartOffset()
	l.host.Emit(event.LogStartMoved{
		TopicPartition: l.name, Broker: l.store.config.Broker, From: from, To: l.StartOffset(), Reason: reason, Emptied: emptied,
	})
	if l.store.startMoved != nil {
		l.store.startMoved(l)
	}
}

func (l *Log) setStart(offset int64) {
	if offset != l.start {
		l.start, l.store.startOffsets.stale = offset, true
	}
}

// startCheckpoint is negative for a log whose start never moved, which leaves it out of the file.
func (l *Log) startCheckpoint() int64 {
	if l.start == 0 {
		return -1
	}
	return l.start
}
