package log

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/batch"
)

// round is one compaction of a log's first segments. It learns the keys of the dirty ones, and then replaces each
// group of segments with a filtered copy. It goes from the oldest on, so a tombstone never goes before what it deletes.
//
// Reading and copying are jobs beside the log's tasks, so that no sync waits for them. They may meet files that were
// cut or deleted meanwhile, and then their work, and their errors, are thrown away.
type round struct {
	log    *Log
	cuts   int
	filter *recordFilter
	// left are the segments that have yet to be replaced.
	left []view
	done func()
}

func startRound(l *Log, segments int, done func()) {
	r := &round{log: l, cuts: l.cuts, filter: newRecordFilter(l), left: l.views()[:segments], done: done}
	r.mapOffsets(r.left[l.segmentAt(r.filter.end):])
}

// isStale means that the round no longer speaks of the log as it is, or that the store is closing.
func (r *round) isStale() bool {
	return r.log.deleted || r.log.cuts != r.cuts || r.log.store.cleaner.stopped != nil
}

// job runs work in the background, and then either next or, if the round is over, abandon.
func (r *round) job(work func() error, next, abandon func()) {
	var err error
	r.log.host.Background(func() { err = work() }, func() {
		switch {
		case r.isStale():
			abandon()
		case err != nil:
			r.log.giveUpCleaning(err)
			abandon()
		default:
			next()
		}
	})
}

func (l *Log) giveUpCleaning(err error) {
	l.cleaning.damaged = true
	if isDamage(l.fatal(err)) {
		l.host.Emit(event.Warning{Text: fmt.Sprintf("the log of %s is no longer compacted: %v", l.name.Name(), err)})
	}
}

func (r *round) mapOffsets(dirty []view) {
	if len(dirty) == 0 || r.filter.isFull() {
		r.replaceNextGroup()
		return
	}
	r.job(func() error { return dirty[0].eachBatch(r.filter.mapOffsets) }, func() { r.mapOffsets(dirty[1:]) }, r.done)
}

func (r *round) replaceNextGroup() {
	l := r.log
	switch {
	case r.isStale():
		r.done()
	case len(r.left) == 0 || r.left[0].base >= r.filter.end:
		l.setCleanedUpTo(r.filter.end)
		l.store.cleanedOffsets.save(nil)
		r.done()
	default:
		group := r.takeGroup()
		if c, err := newCopy(l, group[0].base, group[len(group)-1].end, r.filter.end); l.fatal(err) == nil {
			r.fill(c, group)
		}
	}
}

// takeGroup takes as many segments as would fit in one, with its indexes, even if nothing were dropped.
func (r *round) takeGroup() []view {
	c := &r.log.config
	roomBytes := min(c.SegmentBytes, c.IndexMaxBytes/timeEntryBytes*max(c.IndexIntervalBytes, batch.HeaderBytes))
	first, n := r.left[0], 1
	for roomBytes -= first.sizeBytes; n < len(r.left); n++ {
		v := r.left[n]
		if roomBytes -= v.sizeBytes; roomBytes < 0 || v.end-first.base > math.MaxInt32 || v.base >= r.filter.end {
			break
		}
	}
	group := r.left[:n]
	r.left = r.left[n:]
	return group
}

func (r *round) fill(c *cleanedCopy, sources []view) {
	discard := func() { r.log.enqueue(c.planDiscard, func() { c.close(); c.closeAbortIndex(); r.done() }) }
	if len(sources) == 0 {
		r.job(c.finish, func() { r.swap(c, discard) }, discard)
		return
	}
	filter := func(b batch.Batch) error {
		switch kept, err := r.filter.apply(b); {
		case kept != nil:
			return c.add(kept)
		case err == nil && b.LastOffset()+1 == c.finalEnd:
			// Recovery takes a segment that stops short of the next one for one that lost its tail.
			return c.add(b.Filler())
		default:
			return err
		}
	}
	copyFirst := func() error {
		if sources[0].base == c.base {
			if err := r.filter.passSnapshot(c.dir, c.base); err != nil {
				return err
			}
		}
		return sources[0].eachBatch(filter)
	}
	r.job(copyFirst, func() { r.fill(c, sources[1:]) }, discard)
}

// cleanedCopy is a segment in the making, under names that recovery throws away.
type cleanedCopy struct {
	*segment
	dir                folder
	finalEnd           int64
	indexIntervalBytes int64
	unwritten          []byte
	// filteredEnd is the offset below which the copy holds no aborted record, and needs no entry for one.
	filteredEnd int64
	abortIndex  host.File
}

func newCopy(l *Log, base, end, filteredEnd int64) (*cleanedCopy, error) {
	c := &cleanedCopy{segment: newSegment(base), dir: l.dir, finalEnd: end, indexIntervalBytes: l.config.IndexIntervalBytes}
	c.filteredEnd = min(filteredEnd, end)
	c.hasAbortIndex = slices.ContainsFunc(l.segments[l.segmentAt(base):l.segmentAt(end)], func(s *segment) bool { return s.hasAbortIndex })
	var logErr, offsetsErr, timesErr, abortsErr error
	if c.hasAbortIndex {
		kept := encodeAborted(endingWithin(l.ended.aborted, c.filteredEnd, end))
		c.abortIndex, abortsErr = l.dir.write(cleanedName(base, abortIndexSuffix), kept)
	}
	c.file, logErr = l.dir.write(cleanedName(base, logSuffix), nil)
	c.writer.offsets.file, offsetsErr = l.dir.write(cleanedName(base, indexSuffix), nil)
	c.writer.times.file, timesErr = l.dir.write(cleanedName(base, timeIndexSuffix), nil)
	return c, cmp.Or(logErr, offsetsErr, timesErr, abortsErr)
}

func (c *cleanedCopy) closeAbortIndex() {
	if c.abortIndex != nil {
		c.abortIndex.Close()
		c.abortIndex = nil
	}
}

func (c *cleanedCopy) add(b batch.Batch) error {
	c.extend(b, c.indexIntervalBytes)
	if c.unwritten = append(c.unwritten, b...); len(c.unwritten) < scanReadBytes {
		return nil
	}
	err := c.file.Append(c.unwritten)
	c.unwritten = c.unwritten[:0]
	return cmp.Or(err, c.spillIndexes(c.dir))
}

// finish makes the files whole and durable. It blocks.
func (c *cleanedCopy) finish() error {
	if c.abortIndex != nil {
		if err := c.abortIndex.Sync(); err != nil {
			return err
		}
	}
	w := c.writer
	return cmp.Or(c.file.Append(c.unwritten), c.completeIndexes(c.dir), c.file.Sync(), w.offsets.file.Sync(), w.times.file.Sync())
}
