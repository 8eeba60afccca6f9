package log

import (
	"path"
	"time"

	"github.com/brokerlab/brokerlab/internal/host"
)

type flushState struct {
	// Records below durable survive a power loss. Those below requested soon will, and flush.messages insists on
	// those below demanded.
	durable, requested, demanded int64
	queued                       bool
	// loadedWatermark is the high watermark that the log was loaded with. It is for audits alone.
	loadedWatermark int64
	// waiters holds at most one for each request that the broker has in progress.
	waiters []flushWaiter
	// namesChanged means that the folder may not be durable, and rooted that its own name and its topic id are.
	namesChanged, rooted bool
	// syncedAt is when durable last rose, or else when the log was opened.
	syncedAt time.Time
}

type flushWaiter struct {
	offset int64
	fn     func()
}

// FlushPending reports whether flush.messages demands a sync that has not finished.
func (l *Log) FlushPending() bool { return l.flush.durable < l.flush.demanded }

// WhenFlushed runs fn after the sync that is pending, or inline if none is.
func (l *Log) WhenFlushed(fn func()) {
	if !l.FlushPending() {
		fn()
		return
	}
	l.flush.waiters = append(l.flush.waiters, flushWaiter{l.flush.demanded, fn})
}

func (l *Log) applyFlushPolicy() {
	f := &l.flush
	if l.EndOffset()-max(f.requested, f.durable) >= l.config.FlushMessages {
		f.demanded = l.EndOffset()
		l.requestFlush()
	}
}

// flushOverdueLogs is all that obeys flush.ms. By default Kafka's scheduler runs it only once.
func (s *Store) flushOverdueLogs() {
	now := s.host.Wall()
	for _, l := range s.sorted() {
		if f := &l.flush; l.EndOffset() > max(f.requested, f.durable) && now.Sub(f.syncedAt) >= l.config.FlushAfter {
			l.requestFlush()
		}
	}
}

// requestFlush has everything appended so far synced. Appends that arrive during one sync share the next.
func (l *Log) requestFlush() {
	f := &l.flush
	f.requested = l.EndOffset()
	if f.queued {
		return
	}
	f.queued = true
	var upTo int64
	l.enqueue(func() []step {
		f.queued, upTo = false, l.EndOffset()
		var files []host.File
		for _, s := range l.segments[l.segmentAt(f.durable):] {
			if s.end > f.durable && s.sizeBytes > 0 {
				files = append(files, s.file)
			}
		}
		return []step{l.planSync(files)}
	}, func() { l.noteDurable(upTo) })
}

// planSync makes files durable, along with all that it takes to find them again.
func (l *Log) planSync(files []host.File) step {
	dir, names, root := l.dir, l.flush.namesChanged, !l.flush.rooted
	l.flush.namesChanged, l.flush.rooted = false, true
	return inJob(func() error {
		if err := syncAll(files); err != nil || !names && !root {
			return err
		}
		if root {
			metadata, err := dir.disk.Open(dir.join(metadataFile))
			if err != nil {
				return err
			}
			defer metadata.Close()
			if err := metadata.Sync(); err != nil {
				return err
			}
			if err := dir.disk.SyncDir(path.Dir(dir.path)); err != nil {
				return err
			}
		}
		return dir.sync()
	})
}

// noteDurable releases the waiters below offset, and those whose records were truncated or deleted meanwhile.
func (l *Log) noteDurable(offset int64) {
	f := &l.flush
	if offset = min(offset, l.EndOffset()); l.deleted {
		f.durable = l.EndOffset()
	} else if offset > f.durable {
		f.durable, f.syncedAt = offset, l.host.Wall()
	}
	for len(f.waiters) > 0 && f.waiters[0].offset <= f.durable {
		fn := f.waiters[0].fn
		f.waiters[0] = flushWaiter{}
		f.waiters = f.waiters[1:]
		fn()
	}
}

// lowerTo follows a truncation.
func (f *flushState) lowerTo(end int64) {
	f.durable, f.requested, f.demanded = min(f.durable, end), min(f.requested, end), min(f.demanded, end)
	f.loadedWatermark = min(f.loadedWatermark, end)
	for i := range f.waiters {
		f.waiters[i].offset = min(f.waiters[i].offset, end)
	}
}
