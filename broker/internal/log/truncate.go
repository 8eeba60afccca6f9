package log

import (
	"cmp"
	"slices"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/rare"
	"github.com/brokerlab/brokerlab/net/batch"
)

// Truncate drops the batch that holds offset and all after it. The offsets and epochs change at once, and the
// caller makes no append until done. As in Kafka, it makes no record durable. So a crash before done, or a power loss
// before the next sync, may leave any prefix of the log as it was that holds what was both durable and kept.
func (l *Log) Truncate(offset int64, done func()) {
	if offset < l.firstBase() {
		l.host.Emit(rare.TruncationBelowFirstSegment)
		l.Reset(offset, done)
		return
	}
	if offset >= l.EndOffset() {
		l.epochs.dropFrom(l.EndOffset())
		l.whenIdle(done)
		return
	}
	if offset < l.highWatermark {
		l.host.Emit(rare.TruncationBelowHighWatermark)
	}
	l.countCut(offset)
	i := l.segmentAt(offset)
	if i < len(l.segments)-1 {
		l.host.Emit(rare.TruncationDropsSegments)
	}
	s := l.segments[i]
	if l.fatal(s.reopen(l.dir)) != nil || l.fatal(s.rewind(offset, l.config.IndexIntervalBytes)) != nil {
		return
	}
	l.cutAfter(i)
	l.rebuildProducers()
	l.finishCut(done)
}

// Reset empties the log and has it begin at startOffset, on the terms of Truncate.
func (l *Log) Reset(startOffset int64, done func()) { l.reset(startOffset, event.StartByLeader, done) }

func (l *Log) reset(startOffset int64, reason string, done func()) {
	dropped, oldStart := l.segments, l.StartOffset()
	l.segments = nil
	first := l.addSegment(startOffset)
	l.epochs.dropFrom(0)
	l.producers, l.ended = producers{}, ended{}
	l.flush.lowerTo(0)
	l.noteCut()
	l.enqueue(func() []step {
		// The snapshot tells recovery that the log is meant to begin here, so it comes before the segment.
		snapshot := l.dir.replacement(numbered(startOffset, snapshotSuffix), new(producers).encode())
		l.flush.namesChanged = true
		return l.whileCutting(slices.Concat(l.planPointRemoval(-1), l.planDrop(dropped), snapshot, []step{
			l.planSync(nil),
			inTurn(func() error {
				l.points.offsets, l.store.recoveryPoints.stale = []int64{startOffset}, true
				l.noteDurable(startOffset)
				return first.create(l.dir)
			}),
		}))
	}, func() { closeAll(dropped) })
	l.finishCut(done)
	if startOffset > oldStart {
		l.announceStart(oldStart, reason, true)
	}
}

// cutAfter drops what lies past a segment's end in memory, and then on disk. A file that was cut takes no more
// appends, since bytes sent from it may still point into the page cache: a new segment follows it.
func (l *Log) cutAfter(i int) {
	s := l.segments[i]
	cut, end, sizeBytes, indexes := s.file, s.end, s.sizeBytes, s.writer.indexes
	if sizeBytes > 0 {
		i++
	}
	dropped := slices.Clone(l.segments[i:])
	l.segments = slices.Delete(l.segments, i, len(l.segments))
	next := l.addSegment(s.end)
	l.epochs.dropFrom(s.end)
	l.ended.cutAt(s.end)
	l.noteCut()

	l.enqueue(func() []step {
		steps := l.planPointRemoval(s.base)
		if sizeBytes == 0 {
			return l.whileCutting(slices.Concat(steps, l.planDrop(dropped[1:]), l.planReplaceByEmpty(s, next)))
		}
		steps = slices.Concat(steps, l.planDrop(dropped), []step{
			inTurn(func() error { return next.create(l.dir) }),
			inJob(func() error { return cut.Truncate(sizeBytes) }), inJob(indexes.trim),
		})
		// No later flush would touch a file whose records are all durable. If a power loss then brought its tail back,
		// recovery would drop the segments after it, synced or not.
		if end <= l.flush.durable {
			steps = append(steps, inJob(cut.Sync))
		}
		return l.whileCutting(steps)
	}, func() { closeAll(dropped) })
}

// planReplaceByEmpty gives a new segment the name of an old one, which is never missing meanwhile: it may be all
// that says where the log begins.
func (l *Log) planReplaceByEmpty(old, s *segment) []step {
	return slices.Concat(
		l.dir.removal(old.indexNames()),
		l.dir.replacement(numbered(s.base, logSuffix), nil),
		[]step{inTurn(func() error { return s.open(l.dir) })})
}

// whileCutting marks the folder for as long as the steps take, and then syncs it. The mark itself needs no sync:
// bytes in flight can outlive a kill, but not a power loss.
func (l *Log) whileCutting(steps []step) []step {
	mark := inTurn(func() error { return l.dir.put(cuttingFile, nil) })
	return slices.Concat([]step{mark}, steps, l.dir.removal([]string{cuttingFile}), []step{inJob(l.dir.sync)})
}

func (l *Log) noteCut() {
	l.cuts++
	l.points.next = nil
	l.flush.lowerTo(l.EndOffset())
	if l.start > l.EndOffset() {
		l.setStart(l.EndOffset())
		l.startFell = true
	}
	l.setCleanedUpTo(min(l.cleaning.upTo, l.EndOffset()))
	if old := l.highWatermark; old < l.StartOffset() || old > l.EndOffset() {
		l.SetHighWatermark(old)
		l.store.watermarks.save(nil)
	}
}

// planDrop durably removes the last segments. The first of them goes last, so that a crash cannot make the log
// seem to begin later than it did.
func (l *Log) planDrop(segments []*segment) []step {
	if len(segments) == 0 {
		return nil
	}
	var steps []step
	for _, group := range [][]*segment{segments[1:], segments[:1]} {
		var names []string
		for _, s := range slices.Backward(group) {
			names = append(names, s.fileNames()...)
		}
		if len(names) > 0 {
			steps = append(append(steps, l.dir.removal(names)...), inJob(l.dir.sync))
		}
	}
	return steps
}

// finishCut seals the segment that was cut and saves the epochs, unless a later truncation is under way and will.
func (l *Log) finishCut(done func()) {
	cuts := l.cuts
	l.whenIdle(func() {
		if cuts == l.cuts && !l.deleted {
			if n := len(l.segments); n > 1 && l.segments[n-2].writer != nil &&
				l.fatal(l.segments[n-2].completeIndexes(l.dir)) != nil {
				return
			}
			l.saveEpochs()
			l.settledCuts = cuts
		}
		if l.store.loading {
			done()
		} else {
			l.awaitOffsetsThatCutsLower(done)
		}
	})
}

// awaitOffsetsThatCutsLower comes between a truncation and the next appends, which after a crash would otherwise
// count as cleaned or as deleted.
func (l *Log) awaitOffsetsThatCutsLower(done func()) {
	l.store.cleanedOffsets.save(func() {
		if !l.startFell {
			done()
			return
		}
		cuts := l.cuts
		l.store.startOffsets.save(func() {
			l.startFell = l.startFell && cuts != l.cuts
			done()
		})
	})
}

// rebuildProducers replays the batches' headers on top of the newest snapshot.
func (l *Log) rebuildProducers() {
	cuts := l.cuts
	l.enqueue(func() []step {
		if cuts != l.cuts {
			return nil
		}
		dir, snapshots, views := l.dir, l.points.offsets, l.views()
		var rebuilt producers
		return []step{
			inJob(func() (err error) {
				rebuilt, err = replay(dir, snapshots, views)
				return err
			}),
			inTurn(func() error {
				if cuts == l.cuts {
					l.producers, l.nextExpiry = rebuilt, 0
					l.ended.unreplicated = endingWithin(l.ended.unreplicated, 0, l.EndOffset())
				}
				return nil
			}),
		}
	}, nil)
}

func replay(dir folder, snapshots []int64, views []view) (producers, error) {
	ps, snapshots, err := newestSnapshot(dir, snapshots)
	if err != nil {
		return ps, err
	}
	from := lastOr(snapshots, 0)
	for _, v := range views {
		if v.end <= from {
			continue
		}
		err := v.scan(0, scanReadBytes, func(s *scanner) error {
			var markerErr error
			err := s.each(func(b batch.Batch) bool {
				if b.BaseOffset() < from {
					return true
				}
				if b.IsControl() {
					if b, markerErr = s.whole(); markerErr != nil {
						return false
					}
				}
				ps.record(b)
				return true
			})
			return cmp.Or(err, markerErr)
		})
		// Damage hides the rest of its segment from every reader, and so from this one.
		if err != nil && !isDamage(err) {
			return ps, err
		}
	}
	return ps, nil
}

func closeAll(segments []*segment) {
	for _, s := range segments {
		s.close()
	}
}
