package log

import (
	"cmp"

	"github.com/brokerlab/brokerlab/net/batch"
)

// Found is a record that a lookup by time found. Every field is -1 if there is none.
type Found struct {
	Offset, Timestamp int64
	Epoch             int32
}

func notFound() Found { return Found{-1, -1, -1} }

// FindTime finds the first record from the start whose timestamp is ms or later, if it lies below limit.
//
// Like Kafka, it looks in one segment only: the first that has such a time, even in a record that has been deleted.
// A segment without timestamps counts as of the present, unless compaction may have taken them.
func (l *Log) FindTime(ms, limit int64, done func(Found, error)) {
	nowMs, mayBeEmptied := l.host.Wall().UnixMilli(), l.config.Compact
	l.search(func(views []view) (Found, error) {
		for i := range views {
			latest, err := views[i].latest()
			if err != nil {
				return notFound(), err
			}
			if latest >= ms || latest < 0 && nowMs >= ms && !mayBeEmptied {
				return views[i].firstAtOrAfter(ms, limit)
			}
		}
		return notFound(), nil
	}, done)
}

// FindMaxTimestamp finds the first record with the log's latest timestamp, if it lies below limit. As in Kafka, it may
// lie below the start, while its segment is still there.
func (l *Log) FindMaxTimestamp(limit int64, done func(Found, error)) {
	l.search(func(views []view) (Found, error) {
		holder := &views[0]
		for i := range views {
			if latest, err := views[i].latest(); err != nil {
				return notFound(), err
			} else if latest > holder.maxTimestamp {
				holder = &views[i]
			}
		}
		holder.start = holder.base
		return holder.firstAtOrAfter(holder.maxTimestamp, limit)
	}, done)
}

// search is a task, so that no truncation reaches the files while its job reads them.
func (l *Log) search(find func([]view) (Found, error), done func(Found, error)) {
	var (
		segments []*segment
		views    []view
		cuts     int
		found    Found
		err      error
	)
	l.enqueue(func() []step {
		segments, views, cuts = l.segments, l.views(), l.cuts
		return []step{inJob(func() error {
			found, err = find(views)
			return nil
		})}
	}, func() {
		switch {
		case l.deleted:
			done(notFound(), nil)
		case cuts != l.cuts:
			l.search(find, done)
		default:
			for i, s := range segments {
				if s.maxTimestamp == unknownTime {
					s.maxTimestamp = views[i].maxTimestamp
				}
			}
			done(found, l.fatal(err))
		}
	})
}

// view is a segment as it stood, for a job to read while the log goes on.
type view struct {
	dir                                folder
	base, end, sizeBytes, maxTimestamp int64
	// start is the log's. Lookups by time pass over what lies below it.
	start int64
	// growing is nil if the index files are complete.
	growing *indexes
}

func (l *Log) views() []view {
	views := make([]view, 0, len(l.segments))
	for _, s := range l.segments {
		views = append(views, l.viewOf(s))
	}
	return views
}

func (l *Log) viewOf(s *segment) view {
	v := view{dir: l.dir, base: s.base, end: s.end, sizeBytes: s.sizeBytes, maxTimestamp: s.maxTimestamp, start: l.StartOffset()}
	if s.writer != nil {
		v.growing = new(s.writer.indexes)
	}
	return v
}

// lookUp returns the last entry of the time index within a bound, and a position at or before the batch that
// holds the offset that resumeAt picks.
func (v *view) lookUp(within func(entry) bool, resumeAt func(entry) int64) (last entry, position int64, err error) {
	x := v.growing
	if x == nil {
		opened, err := openIndexes(v.dir, v.base)
		defer opened.close()
		if err != nil {
			return last, 0, err
		}
		x = &opened
	}
	count, last, err := x.times.prefix(within)
	if count == 0 {
		last.key = batch.NoTimestamp
	}
	relative := resumeAt(last)
	_, indexed, indexErr := x.offsets.prefix(func(e entry) bool { return e.key <= relative })
	return last, indexed.value, cmp.Or(err, indexErr)
}

func (v *view) scan(from int64, readBytes int, use func(*scanner) error) error {
	if v.sizeBytes == 0 {
		return nil
	}
	file, err := v.dir.disk.Open(v.dir.join(numbered(v.base, logSuffix)))
	if err != nil {
		return err
	}
	defer file.Close()
	return use(newScanner(file, from, v.sizeBytes, readBytes))
}

// latest is the segment's latest timestamp.
func (v *view) latest() (int64, error) {
	if v.maxTimestamp == unknownTime {
		last, _, err := v.lookUp(func(entry) bool { return true }, func(entry) int64 { return 0 })
		if err != nil {
			return 0, err
		}
		v.maxTimestamp = last.key
	}
	return v.maxTimestamp, nil
}

func (v *view) firstAtOrAfter(ms, limit int64) (Found, error) {
	found := notFound()
	if v.end <= v.start {
		return found, nil
	}
	_, from, err := v.lookUp(func(e entry) bool { return e.key <= ms }, func(e entry) int64 { return max(e.value, v.start-v.base) })
	if err != nil {
		return found, err
	}
	err = v.scan(from, lookupReadBytes, func(s *scanner) error {
		for found.Offset < 0 {
			if err := s.each(func(b batch.Batch) bool { return latestRecordTime(b) < ms || b.LastOffset() < v.start }); err != nil {
				return err
			}
			b, err := s.whole()
			if b == nil || err != nil {
				return err
			}
			err = b.Timestamps(func(offset, timestamp int64) {
				if timestamp >= ms && offset >= v.start && found.Offset < 0 {
					found = Found{offset, timestamp, b.LeaderEpoch()}
				}
			})
			if err != nil {
				return err
			}
			s.position += int64(len(b))
		}
		return nil
	})
	if found.Offset >= limit {
		return notFound(), err
	}
	return found, err
}
