package log

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/net/batch"
)

// Appended is where a batch stands in the log.
type Appended struct {
	First, Last int64
	// Timestamp is the batch's MaxTimestamp.
	Timestamp int64
	// Duplicate means that the batch was a retry, and that the rest describes the original.
	Duplicate bool
}

// AppendAsLeader gives a validated batch its offsets and epoch, in place, and appends it unless it is a retry.
// A marker, and a coordinator's batch with base sequence -1, are checked for their epochs alone.
func (l *Log) AppendAsLeader(b batch.Batch, epoch int32) (Appended, error) {
	return l.AppendVerified(b, epoch, nil)
}

// AppendVerified is AppendAsLeader with a check of the caller's, which a retry is spared. As in Kafka, even a batch
// that its producer's state keeps out may end a segment.
func (l *Log) AppendVerified(b batch.Batch, epoch int32, verify func() error) (Appended, error) {
	if int64(len(b)) > l.config.SegmentBytes {
		return Appended{}, fmt.Errorf("a batch of %d bytes exceeds segment.bytes, which is %d: %w",
			len(b), l.config.SegmentBytes, kerr.RecordListTooLarge)
	}
	b.Place(l.EndOffset(), epoch)
	if l.mustRoll(b) {
		if err := l.roll(); err != nil {
			return Appended{}, l.fatal(err)
		}
	}
	l.expireProducers()
	original, err := l.producers.check(b)
	if verify != nil && !original.Duplicate {
		err = cmp.Or(verify(), err)
	}
	l.countProducerPath(b, original.Duplicate, err != nil)
	if err != nil || original.Duplicate {
		return original, err
	}
	l.extend(b)
	return Appended{First: b.BaseOffset(), Last: b.LastOffset(), Timestamp: b.MaxTimestamp()}, l.fatal(l.write(b))
}

// AppendAsFollower appends a leader's batches as they are, up to a partial or a bad one.
func (l *Log) AppendAsFollower(data []byte) error {
	l.expireProducers()
	// The first accepted bytes of data are accounted for and not yet written.
	accepted := 0
	for {
		b, _, err := batch.Next(data[accepted:])
		if errors.Is(err, batch.ErrPartial) {
			return l.fatal(l.write(data[:accepted]))
		}
		if err == nil {
			err = cmp.Or(b.CheckCRC(), checkOffsets(b, l.EndOffset()))
		}
		if err != nil {
			refusal := fmt.Errorf("after offset %d: %v: %w", l.EndOffset()-1, err, kerr.CorruptMessage)
			return cmp.Or(l.fatal(l.write(data[:accepted])), refusal)
		}
		if l.mustRoll(b) {
			if err := cmp.Or(l.write(data[:accepted]), l.roll()); err != nil {
				return l.fatal(err)
			}
			data, accepted = data[accepted:], 0
		}
		l.extend(b)
		accepted += len(b)
	}
}

func checkOffsets(b batch.Batch, end int64) error {
	if b.BaseOffset() < end || b.LastOffset() < b.BaseOffset() || b.LastOffset() == math.MaxInt64 {
		return fmt.Errorf("a batch has offsets %d to %d", b.BaseOffset(), b.LastOffset())
	}
	return nil
}

// extend accounts for a batch that is, or is about to be, at the end of the active segment.
func (l *Log) extend(b batch.Batch) {
	l.active().extend(b, l.config.IndexIntervalBytes)
	l.epochs.assign(b.LeaderEpoch(), b.BaseOffset())
	l.noteProducer(b)
}

func (l *Log) write(data []byte) error {
	if len(data) == 0 {
		return nil
	}
	s := l.active()
	if err := s.file.Append(data); err != nil {
		return err
	}
	l.applyFlushPolicy()
	l.saveEpochs()
	return s.spillIndexes(l.dir)
}

func (l *Log) mustRoll(b batch.Batch) bool {
	s, c := l.active(), &l.config
	w := s.writer
	if s.sizeBytes == 0 {
		return false
	}
	ageMs := b.MaxTimestamp() - w.firstTimestamp
	if w.firstTimestamp < 0 {
		ageMs = (l.host.Now() - w.openedAt).Milliseconds()
	}
	return s.sizeBytes+int64(len(b)) > c.SegmentBytes ||
		ageMs > (c.maxSegmentAge()-w.jitter).Milliseconds() ||
		w.offsets.sizeBytes()+offsetEntryBytes > c.IndexMaxBytes ||
		w.times.sizeBytes()+2*timeEntryBytes > c.IndexMaxBytes ||
		!s.canIndex(b)
}

func (l *Log) roll() error {
	if err := l.active().completeIndexes(l.dir); err != nil {
		return err
	}
	next := l.addSegment(l.EndOffset())
	if err := next.create(l.dir); err != nil {
		return err
	}
	l.flush.namesChanged = true
	l.markRecoveryPoint()
	return nil
}

// addSegment begins a segment, in memory.
func (l *Log) addSegment(base int64) *segment {
	// Readers at the tail may still be in the segment that ends here, but hardly in the one before.
	if n := len(l.segments); n >= 2 {
		l.segments[n-2].recent = nil
	}
	s := newSegment(base)
	s.writer.openedAt = l.host.Now()
	if c := &l.config; c.SegmentJitter > 0 {
		s.writer.jitter = time.Duration(l.host.Rand().Int64N(int64(min(c.SegmentJitter, c.maxSegmentAge()))))
	}
	l.segments = append(l.segments, s)
	return s
}
