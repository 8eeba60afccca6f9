package log

import (
	"slices"

	"github.com/brokerlab/brokerlab/internal/host"
)

// AbortedIn lists the aborted transactions that overlap the whole batches that Read has just returned for offset.
// It reads the disk only if a transaction was aborted after that offset.
func (l *Log) AbortedIn(offset int64, read host.Range) ([]Transaction, error) {
	if read.Length == 0 || endingFrom(l.ended.aborted, offset) == len(l.ended.aborted) {
		return nil, nil
	}
	from := l.segments[l.segmentAt(offset):]
	f := finder{segment: from[slices.IndexFunc(from, func(s *segment) bool { return s.file == read.File })], dir: l.dir}
	defer f.close()
	end := f.end
	if position := read.Offset + int64(read.Length); position < f.sizeBytes {
		if next := f.headerAt(f.boundaryUpTo(position)); next != nil {
			end = next.BaseOffset()
		} else if f.err != nil && !isDamage(f.err) {
			return nil, l.fatal(f.err)
		}
	}
	return l.Aborted(offset, end), nil
}
