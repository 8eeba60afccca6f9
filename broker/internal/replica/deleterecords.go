package replica

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/broker/internal/log"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/batch"
)

// upToHighWatermark is the offset that asks for every committed record to be deleted.
const upToHighWatermark int64 = -1

// delayedDelete is a deletion of records that waits for the replicas. A request in progress has one for each partition.
type delayedDelete struct {
	offset int64
	timer  host.Timer
	done   func(lowWatermark int64, err error)
}

// DeleteRecords moves a leader's start to offset, and calls done, perhaps before it returns, once every live replica
// has followed. After a timeout the records stay deleted.
func (p *Partition) DeleteRecords(offset int64, timeout time.Duration, done func(lowWatermark int64, err error)) {
	if offset == upToHighWatermark {
		offset = p.log.HighWatermark()
	}
	if err := p.log.DeleteBefore(offset); err != nil {
		done(-1, err)
		return
	}
	waiting := &delayedDelete{offset: offset, done: done}
	waiting.timer = p.manager.host.After(max(timeout, 0), func() {
		p.delayedDeletes = slices.DeleteFunc(p.delayedDeletes, func(other *delayedDelete) bool { return other == waiting })
		if low := p.lowWatermark(); low < offset {
			done(low, kerr.RequestTimedOut)
		} else {
			done(low, nil)
		}
	})
	p.delayedDeletes = append(p.delayedDeletes, waiting)
	p.startOffsetsChanged()
}

// lowWatermark is the least start offset of the replicas on unfenced brokers, in or out of the ISR.
func (p *Partition) lowWatermark() int64 {
	low, image := p.log.StartOffset(), p.manager.cluster.Image()
	for _, f := range p.leading.followers {
		if broker := image.Broker(f.id); broker != nil && !broker.Fenced {
			low = min(low, f.start)
		}
	}
	return low
}

// startOffsetsChanged answers, in turns of their own, the deletions that are over.
func (p *Partition) startOffsetsChanged() {
	if len(p.delayedDeletes) == 0 {
		return
	}
	low, err := int64(-1), error(kerr.NotLeaderForPartition)
	if p.leading != nil {
		low, err = p.lowWatermark(), nil
	}
	p.delayedDeletes = slices.DeleteFunc(p.delayedDeletes, func(waiting *delayedDelete) bool {
		over := err != nil || low >= waiting.offset
		if over {
			waiting.timer.Stop()
			p.manager.host.After(0, func() { waiting.done(low, err) })
		}
		return over
	})
}

// startMoved passes a log's new start on to those who fetch from it, and to its leader.
func (m *Manager) startMoved(l *log.Log) {
	p := m.partitions[l.Name()]
	if p == nil {
		return
	}
	p.wakeWatchers(everyone)
	if p.following != nil {
		p.following.fetcher.markChanged(p.following)
	}
	m.runDeferredSoon.Set(0)
}

// restartAtBatch handles an empty log that begins at its leader's start, when that lies inside a batch. The log
// begins again where the batch does, and keeps its start. It reports whether that was the case.
func (f *following) restartAtBatch(records []byte) bool {
	p, l := f.partition, f.partition.log
	start := l.EndOffset()
	b, _, err := batch.Next(records)
	if err != nil || b.BaseOffset() >= start || b.BaseOffset() < 0 || b.LastOffset() < start || l.SizeBytes() > 0 || b.CheckCRC() != nil {
		return false
	}
	b, release := slices.Clone(b), f.pause()
	l.Reset(b.BaseOffset(), func() {
		if !p.retired && l.AppendAsFollower(b) == nil {
			l.SetHighWatermark(start)
			l.AdvanceStart(start)
		}
		l.WhenFlushed(release)
	})
	return true
}

// Dir is the directory that holds the logs.
func (m *Manager) Dir() string { return m.store.Dir() }
