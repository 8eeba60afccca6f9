package log

import (
	"slices"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
)

// recoveryPoints tracks recovery points: the offsets that have a producer snapshot, below which nothing needs checking.
type recoveryPoints struct {
	// offsets are the snapshots on disk, in order. All but the last are at the base of a segment.
	offsets []int64
	// next is the point to be made. A later one replaces it if the disk is slow.
	next *pendingRecoveryPoint
}

type pendingRecoveryPoint struct {
	offset   int64
	snapshot []byte
}

func (l *Log) recoveryPoint() int64 { return lastOr(l.points.offsets, l.firstBase()) }

// markRecoveryPoint arranges for the present end of the log to become a recovery point. The indexes of the
// segments below it must be complete, and no truncation under way.
func (l *Log) markRecoveryPoint() {
	l.queueRecoveryPoint(&pendingRecoveryPoint{l.EndOffset(), l.producers.encode()})
}

func (l *Log) queueRecoveryPoint(p *pendingRecoveryPoint) {
	l.saveEpochs()
	queued := l.points.next != nil
	l.points.next = p
	if !queued {
		l.enqueue(l.planRecoveryPoint, nil)
	}
}

// flushAll makes the whole log durable, so that the next start has nothing to check.
func (l *Log) flushAll(done func()) {
	if l.EndOffset() > l.recoveryPoint() {
		if s := l.active(); s.sizeBytes > 0 && l.fatal(s.completeIndexes(l.dir)) != nil {
			return
		}
		l.markRecoveryPoint()
	}
	l.whenIdle(done)
}

func (l *Log) planRecoveryPoint() []step {
	p := l.points.next
	if p == nil {
		return nil
	}
	l.points.next = nil
	l.host.Emit(event.LogSyncing{TopicPartition: l.name, Broker: l.store.config.Broker, Offset: p.offset})

	var files []host.File
	var sealed []*segment
	var sealedBytes []int64
	for _, s := range l.segments {
		if s.writer != nil && s.sizeBytes > 0 && s.base < p.offset {
			files = append(files, s.file, s.writer.offsets.file, s.writer.times.file)
			if s != l.active() {
				sealed, sealedBytes = append(sealed, s), append(sealedBytes, s.sizeBytes)
			}
		}
	}
	l.flush.namesChanged = true
	steps := append(l.planEpochFile(), l.planSync(files))
	steps = slices.Concat(steps, l.planAbortIndexes(p.offset), l.planSnapshot(p))
	return append(steps, inTurn(func() error {
		for i, s := range sealed {
			if s.sizeBytes == sealedBytes[i] { // Otherwise a truncation has taken it up again.
				s.releaseWriter()
			}
		}
		l.noteDurable(p.offset)
		return nil
	}))
}

// planSnapshot needs no sync: a snapshot that is lost or torn only makes recovery check more.
func (l *Log) planSnapshot(p *pendingRecoveryPoint) []step {
	offsets := l.points.offsets
	previous := lastOr(offsets, -1)
	if previous == p.offset {
		return nil
	}
	var superseded []int64
	if previous >= 0 && l.segments[l.segmentAt(previous)].base != previous {
		offsets, superseded = offsets[:len(offsets)-1], []int64{previous}
	}
	write := inTurn(func() error {
		l.points.offsets = append(offsets, p.offset)
		l.store.recoveryPoints.stale = true
		return l.dir.put(numbered(p.offset, snapshotSuffix), p.snapshot)
	})
	return slices.Insert(l.dir.removal(snapshotNames(superseded)), 0, write)
}

// planPointRemoval durably withdraws the recovery points past offset.
func (l *Log) planPointRemoval(offset int64) []step {
	kept := countUpTo(l.points.offsets, offset)
	names := snapshotNames(l.points.offsets[kept:])
	l.points.offsets = l.points.offsets[:kept]
	l.store.recoveryPoints.stale = true
	return append(l.dir.removal(names), inJob(l.dir.sync))
}
