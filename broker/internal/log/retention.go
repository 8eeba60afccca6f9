package log

import (
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/net/batch"
)

// retentionState keeps retention and compaction, which both remove segments, from working on a log at once.
type retentionState struct {
	removing bool
	// overdue means that a check fell in a round of compaction, and is to follow it.
	overdue bool
}

func (s *Store) checkRetention() {
	// A slow disk draws the turn out, and its events are dated from its start. So must its decisions be.
	now := s.host.Wall()
	for _, l := range s.sorted() {
		l.applyRetentionAt(now)
	}
}

// applyRetention moves the start past the segments that have expired, and begins to remove those below it.
func (l *Log) applyRetention() { l.applyRetentionAt(l.host.Wall()) }

func (l *Log) applyRetentionAt(now time.Time) {
	if l.deleted || l.store.closing || l.cuts != l.settledCuts {
		return
	}
	if l.retention.overdue = l.cleaning.inRound; l.retention.overdue {
		return
	}
	if l.config.Delete {
		l.expireBySize()
		if l.fatal(l.expireByTime(now)) != nil {
			return
		}
		if s := l.active(); s.sizeBytes > 0 && s.end <= l.StartOffset() && l.fatal(l.roll()) != nil {
			return
		}
	}
	if !l.retention.removing {
		l.removeSegmentsBelowStart()
	}
}

// readable is the segments from the one that holds the start.
func (l *Log) readable() []*segment { return l.segments[l.segmentAt(l.StartOffset()):] }

func (l *Log) mayExpire(s *segment) bool { return s.sizeBytes > 0 && s.end <= l.highWatermark }

// expireBySize never takes the log below retention.bytes.
//
// For example, with segments of 100, 100 and 50 bytes and a limit of 120, only the first goes, and 150 bytes stay.
func (l *Log) expireBySize() {
	if l.config.RetentionBytes < 0 {
		return
	}
	var start int64
	excessBytes := sizeOf(l.readable()) - l.config.RetentionBytes
	for _, s := range l.readable() {
		if !l.mayExpire(s) || s.sizeBytes > excessBytes {
			break
		}
		start, excessBytes = s.end, excessBytes-s.sizeBytes
	}
	l.raiseStart(start, event.StartByRetentionSize)
}

func (l *Log) expireByTime(now time.Time) error {
	if l.config.Retention < 0 {
		return nil
	}
	var start int64
	oldestMs := now.UnixMilli() - l.config.Retention.Milliseconds()
	for _, s := range l.readable() {
		if !l.mayExpire(s) {
			break
		}
		ms, err := l.dateOf(s)
		if err != nil {
			return err
		} else if ms >= oldestMs {
			break
		}
		start = s.end
	}
	l.raiseStart(start, event.StartByRetentionTime)
	return nil
}

// firstSeen is when a segment without timestamps was first seen at some size.
type firstSeen struct{ sizeBytes, ms int64 }

// dateOf is a segment's latest timestamp. One that compaction emptied has it in its headers. One that never had
// any dates from the first check that saw it at its present size.
func (l *Log) dateOf(s *segment) (int64, error) {
	v := l.viewOf(s)
	ms, err := v.latest()
	if s.maxTimestamp = v.maxTimestamp; err != nil || ms > batch.NoTimestamp {
		return ms, err
	}
	err = v.scan(0, lookupReadBytes, func(in *scanner) error {
		return in.each(func(b batch.Batch) bool {
			ms = max(ms, b.MaxTimestamp())
			return b.Count() == 0
		})
	})
	if err != nil && !isDamage(err) || ms > batch.NoTimestamp && err == nil {
		return ms, err
	}
	if s.undated == nil || s.undated.sizeBytes != s.sizeBytes {
		s.undated = &firstSeen{s.sizeBytes, l.host.Wall().UnixMilli()}
	}
	return s.undated.ms, nil
}

func (l *Log) firstIsRemovable() bool {
	return len(l.segments) > 1 && l.segments[0].end <= l.StartOffset() && l.cuts == l.settledCuts && !l.deleted && !l.store.closing
}

// removeSegmentsBelowStart takes one segment a task, so that a crash leaves no hole and a sync never waits long.
func (l *Log) removeSegmentsBelowStart() {
	if l.retention.removing = l.firstIsRemovable(); !l.retention.removing {
		return
	}
	first := l.segments[0]
	l.enqueue(l.planRemoveFirst, func() {
		switch {
		case l.segments[0] != first:
			l.removeSegmentsBelowStart()
		case l.firstIsRemovable() && l.recoveryPoint() < first.end: // A truncation sealed it, and synced nothing.
			l.flushAll(l.removeSegmentsBelowStart)
		default:
			l.retention.removing = false
		}
	})
}

// planRemoveFirst begins with a durable snapshot at the second segment's base. That tells recovery that the log is
// meant to begin there, and lets the producers' state outlive their records (KIP-360).
func (l *Log) planRemoveFirst() []step {
	first, dir, cuts := l.segments[0], l.dir, l.cuts
	if !l.firstIsRemovable() || first.writer != nil {
		return nil
	}
	base, views := first.end, []view{l.viewOf(first)}
	earlier := l.points.offsets[:countUpTo(l.points.offsets, base)]
	var state producers
	var obsolete []string
	return slices.Concat(
		[]step{inJob(func() (err error) {
			state, err = replay(dir, earlier, views)
			return err
		})},
		dir.replacementBy(numbered(base, snapshotSuffix), func() []byte { return state.encode() }),
		[]step{
			inTurn(func() error {
				if i, found := slices.BinarySearch(l.points.offsets, base); !found {
					l.points.offsets = slices.Insert(l.points.offsets, i, base)
				}
				return nil
			}),
			inJob(dir.sync),
			inTurn(func() error {
				if cuts != l.cuts {
					return nil
				}
				obsolete = l.forgetFirst()
				return dir.markForDeletion([]string{numbered(first.base, logSuffix)})
			}),
			// The indexes and the old snapshot are needed for as long as a power loss could bring the segment back.
			inJob(dir.sync),
			inTurn(func() error { return dir.markForDeletion(obsolete) }),
			inJob(func() error { return dir.removeMarked(obsolete) }),
		})
}

// forgetFirst drops the first segment from memory, and names the files that are of no more use.
func (l *Log) forgetFirst() (obsolete []string) {
	first := l.segments[0]
	first.close()
	l.segments[0] = nil
	l.segments = l.segments[1:]
	l.epochs.dropBefore(first.end - 1)
	l.ended.aborted = l.ended.aborted[endingFrom(l.ended.aborted, first.end):]
	stale := countUpTo(l.points.offsets, first.end-1)
	obsolete = append(first.fileNames(), snapshotNames(l.points.offsets[:stale])...)
	l.points.offsets = l.points.offsets[stale:]
	return obsolete
}
