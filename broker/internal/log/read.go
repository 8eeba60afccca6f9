package log

import (
	"fmt"
	"sort"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/batch"
)

// Read returns batches of one segment, from the one that holds or follows offset, all of them below limit. As in
// Kafka, it stops at maxBytes even inside a batch, unless that is the first: that one comes whole with atLeastOne,
// and otherwise not at all.
//
// The filler that ends a compacted segment is left out, since Kafka has no such batch and some clients cannot get
// past one. It comes only if nothing follows it below limit, as a reader's sole way to reach the limit.
func (l *Log) Read(offset, limit int64, maxBytes int, atLeastOne bool) (host.Range, error) {
	if offset < l.StartOffset() || offset > l.EndOffset() {
		return host.Range{}, fmt.Errorf("offset %d is outside %d to %d: %w", offset, l.StartOffset(), l.EndOffset(), kerr.OffsetOutOfRange)
	}
	for limit = min(limit, l.EndOffset()); offset < limit && (maxBytes > 0 || atLeastOne); {
		f := finder{segment: l.segments[l.segmentAt(offset)], dir: l.dir}
		if err := f.open(l.dir); err != nil {
			return host.Range{}, l.fatal(err)
		}
		from, to := f.positionOf(offset), f.sizeBytes
		if limit < f.end {
			to = max(from, f.positionOf(limit))
		} else if limit > f.end && f.hasFiller() {
			if to -= batch.HeaderBytes; to <= from && f.err == nil {
				f.close()
				offset = f.end
				continue
			}
		}
		to = f.cut(from, to, int64(max(maxBytes, 0)), atLeastOne)
		if f.close(); f.err != nil || to == from {
			return host.Range{}, l.fatal(f.err)
		}
		return host.Range{File: f.file, Offset: from, Length: int(to - from)}, nil
	}
	return host.Range{}, nil
}

// finder looks up positions in a segment: among its recent batches if it can, or else through its offset index.
// It keeps the first error, after which its answers mean nothing.
type finder struct {
	*segment
	dir    folder
	opened index
	err    error
}

// cut is where a read of the batches between two positions ends.
func (f *finder) cut(from, to, maxBytes int64, atLeastOne bool) int64 {
	if to-from <= maxBytes {
		return to
	}
	switch firstEnd := f.boundaryAfter(from); {
	case firstEnd <= from+maxBytes:
		return from + maxBytes
	case atLeastOne:
		return firstEnd
	default:
		return from
	}
}

// hasFiller reports whether the segment's last batch is a filler. Damage there must not keep readers from what lies
// before it.
func (f *finder) hasFiller() bool {
	if f.checkedBytes != f.sizeBytes && f.err == nil {
		last := f.positionOf(f.end - 1)
		f.endsInFiller, f.checkedBytes = false, f.sizeBytes
		if last == f.sizeBytes-batch.HeaderBytes {
			b := f.headerAt(last)
			f.endsInFiller = b != nil && b.IsFiller()
		}
		if isDamage(f.err) {
			f.err = nil
		}
	}
	return f.endsInFiller
}

// positionOf is where the first batch that ends at or after offset begins.
func (f *finder) positionOf(offset int64) int64 {
	if i := sort.Search(len(f.recent), func(i int) bool { return f.recent[i].offset > offset }); i > 0 {
		return f.recent[i-1].position
	}
	from := f.indexed(func(e entry) bool { return f.base+e.key <= offset })
	return f.walk(from, func(b batch.Batch, _ int64) bool { return b.LastOffset() < offset })
}

// boundaryAfter is the end of the batch that begins at position.
func (f *finder) boundaryAfter(position int64) int64 {
	if i := f.recentPast(position); i > 0 && i < len(f.recent) {
		return f.recent[i].position
	}
	if b := f.headerAt(position); b != nil {
		return position + int64(b.Size())
	}
	return position
}

// headerAt is nil at the segment's end, and after an error.
func (f *finder) headerAt(position int64) (b batch.Batch) {
	if f.err == nil {
		b, f.err = newScanner(f.file, position, f.sizeBytes, batch.HeaderBytes).header()
	}
	return b
}

func (f *finder) recentPast(position int64) int {
	return sort.Search(len(f.recent), func(i int) bool { return f.recent[i].position > position })
}

func (f *finder) offsetIndex() *index {
	x := &f.opened
	if f.writer != nil {
		x = &f.writer.offsets
	} else if x.entryBytes == 0 && f.err == nil {
		x.entryBytes = offsetEntryBytes
		f.err = x.open(f.dir, numbered(f.base, indexSuffix))
	}
	return x
}

// indexed is the position of the last indexed batch within a bound.
func (f *finder) indexed(within func(entry) bool) int64 {
	var last entry
	if x := f.offsetIndex(); f.err == nil {
		_, last, f.err = x.prefix(within)
	}
	return last.value
}

// walk returns the position of the first batch that is not to be passed.
func (f *finder) walk(from int64, pass func(b batch.Batch, position int64) bool) int64 {
	s := newScanner(f.file, from, f.sizeBytes, lookupReadBytes)
	if f.err == nil {
		f.err = s.each(func(b batch.Batch) bool { return pass(b, s.position) })
	}
	return s.position
}

func (f *finder) close() { f.opened.close() }
