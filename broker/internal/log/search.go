package log

import (
	"cmp"
	"math"

	"github.com/brokerlab/brokerlab/net/batch"
)

// Found is a record that a lookup by time found. Every field is -1 if there is none.
type Found struct {
	Offset, Timestamp int64
	Epoch             int32
}

func notFound() Found { return Found{-1, -1, -1} }

// FindTime finds the first record from the start, and below limit, whose timestamp is ms or later.
func (l *Log) FindTime(ms, limit int64, done func(Found, error)) {
	l.search(func(views []view) (Found, error) { return firstAtOrAfter(views, ms, limit) }, done)
}

// FindMaxTimestamp finds the first record with the latest timestamp, among the batches that lie below limit.
func (l *Log) FindMaxTimestamp(limit int64, done func(Found, error)) {
	l.search(func(views []view) (Found, error) {
		latest := int64(batch.NoTimestamp)
		for i := 0; i < len(views) && views[i].base < limit; i++ {
			ms, err := views[i].latestReadable(limit)
			if err != nil {
				return notFound(), err
			}
			latest = max(latest, ms)
		}
		if latest == batch.NoTimestamp {
			return notFound(), nil
		}
		return firstAtOrAfter(views, latest, limit)
	}, done)
}

func firstAtOrAfter(views []view, ms, limit int64) (Found, error) {
	for i := 0; i < len(views) && views[i].base < limit; i++ {
		found, err := views[i].firstAtOrAfter(ms)
		if err != nil || found.Offset >= limit {
			return notFound(), err
		} else if found.Offset >= 0 {
			return found, nil
		}
	}
	return notFound(), nil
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

// latestBelow is the latest timestamp of the batches that end below limit.
func (v *view) latestBelow(limit int64) (int64, error) {
	if v.end <= limit && v.maxTimestamp != unknownTime {
		return v.maxTimestamp, nil
	}
	last, from, err := v.lookUp(
		func(e entry) bool { return v.base+e.value < limit },
		func(entry) int64 { return limit - 1 - v.base })
	if err != nil {
		return 0, err
	}
	latest := last.key
	if v.end <= limit {
		v.maxTimestamp = latest
		return latest, nil
	}
	err = v.scan(from, lookupReadBytes, func(s *scanner) error { return raiseToLatest(&latest, s, limit) })
	return latest, err
}

func (v *view) firstAtOrAfter(ms int64) (Found, error) {
	found := notFound()
	if latest, err := v.latestBelow(math.MaxInt64); err != nil || latest < ms || v.end <= v.start {
		return found, err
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
	return found, err
}

// latestReadable is latestBelow without the records below the start. It walks the segment only if one of those
// has its latest timestamp.
func (v *view) latestReadable(limit int64) (int64, error) {
	if v.end <= v.start {
		return batch.NoTimestamp, nil
	}
	latest, err := v.latestBelow(limit)
	if err != nil || v.start <= v.base {
		return latest, err
	}
	if found, err := v.firstAtOrAfter(latest); err != nil || found.Timestamp == latest && v.end <= limit {
		return latest, err
	}
	latest = batch.NoTimestamp
	_, from, err := v.lookUp(func(entry) bool { return false }, func(entry) int64 { return v.start - v.base })
	if err != nil {
		return 0, err
	}
	err = v.scan(from, scanReadBytes, func(s *scanner) error {
		if err := s.each(func(b batch.Batch) bool { return b.LastOffset() < v.start }); err != nil {
			return err
		}
		first, err := s.whole()
		if first == nil || err != nil || first.LastOffset() >= limit {
			return err
		}
		err = first.Timestamps(func(offset, timestamp int64) {
			if offset >= v.start {
				latest = max(latest, timestamp)
			}
		})
		s.position += int64(len(first))
		return cmp.Or(err, raiseToLatest(&latest, s, limit))
	})
	return latest, err
}

// raiseToLatest takes in the timestamps of the next batches that end below limit.
func raiseToLatest(latest *int64, s *scanner, limit int64) error {
	return s.each(func(b batch.Batch) bool {
		if b.LastOffset() < limit {
			*latest = max(*latest, latestRecordTime(b))
		}
		return b.LastOffset() < limit
	})
}
