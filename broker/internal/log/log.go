package log

import (
	"errors"
	"fmt"
	"sort"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
)

// Log is one replica of one partition.
type Log struct {
	host    host.Host
	store   *Store
	name    event.TopicPartition
	topicID [16]byte
	config  Config
	dir     folder

	// segments is never empty. The last takes the appends.
	segments []*segment
	// start is where the log begins, if that is past its first segment's base.
	start int64
	// startFell means that a truncation has lowered the start, and its checkpoint may not say so yet.
	startFell bool
	// announcedStart is the start that the log was loaded with or last announced. It is for audits alone.
	announcedStart int64
	highWatermark  int64
	epochs         epochs
	producers      producers
	ended          ended
	nextExpiry     time.Duration

	flush  flushState
	points recoveryPoints
	tasks  []task
	// cuts counts truncations, so that work planned before one can tell.
	cuts int
	// settledCuts is behind cuts while a truncation is under way.
	settledCuts int
	// cutSequences has the last sequence of each producer that the latest truncation took batches from. Only a rare path reads it.
	cutSequences map[int64]int32
	cleaning     cleaningState
	retention    retentionState
	deleted      bool
}

// Name is the log's partition.
func (l *Log) Name() event.TopicPartition { return l.name }

// TopicID tells the log from one of an earlier topic with the same name.
func (l *Log) TopicID() [16]byte { return l.topicID }

// Configure applies to later appends. Under flush.messages=1 it also has what a killed process left synced: Kafka
// syncs within the append, so its logs hardly ever hold a record that is not.
func (l *Log) Configure(c Config) {
	if l.config = c; c.FlushMessages == 1 {
		l.applyFlushPolicy()
	}
}

// EndOffset is the offset after the last record.
func (l *Log) EndOffset() int64 { return l.active().end }

// SizeBytes is the size of all batches.
func (l *Log) SizeBytes() int64 { return sizeOf(l.segments) }

func sizeOf(segments []*segment) int64 {
	var total int64
	for _, s := range segments {
		total += s.sizeBytes
	}
	return total
}

// HighWatermark is what SetHighWatermark stored, or after a restart its last checkpoint.
func (l *Log) HighWatermark() int64 { return l.highWatermark }

// SetHighWatermark stores the offset, brought within the log, for the next checkpoint.
func (l *Log) SetHighWatermark(offset int64) {
	if offset = min(max(offset, l.StartOffset()), l.EndOffset()); offset != l.highWatermark {
		l.highWatermark = offset
		l.store.watermarks.stale = true
		l.ended.unreplicated = l.ended.unreplicated[endingFrom(l.ended.unreplicated, offset):]
	}
}

func (l *Log) active() *segment { return l.segments[len(l.segments)-1] }

// segmentAt is the position of the first segment that ends after offset, or else of the last.
func (l *Log) segmentAt(offset int64) int {
	return sort.Search(len(l.segments)-1, func(i int) bool { return l.segments[i].end > offset })
}

// fatal ends the node if err is the disk's, and returns err with the partition's name.
func (l *Log) fatal(err error) error {
	if err == nil {
		return nil
	}
	err = fmt.Errorf("log of %s: %w", l.name.Name(), err)
	if !isDamage(err) {
		l.host.Exit(err)
	}
	return err
}

// isDamage tells bad bytes from a disk that failed to read or write them.
func isDamage(err error) bool {
	var code *kerr.Error
	return errors.As(err, &code)
}
