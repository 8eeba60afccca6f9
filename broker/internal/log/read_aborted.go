package log

import (
	"slices"

	"github.com/brokerlab/brokerlab/internal/host"
)

// AbortedIn lists the aborted transactions that overlap what Read has just returned for offset. Like Kafka, it takes that
// to reach as far as the next entry of the offset index, so it may list later ones too.
// It reads the disk only if a transaction was aborted after that offset.
func (l *Log) AbortedIn(offset int64, read host.Range) ([]Transaction, error) {
	if endingFrom(l.ended.aborted, offset) == len(l.ended.aborted) {
		return nil, nil
	}
	from := l.segments[l.segmentAt(offset):]
	f := finder{segment: from[0], dir: l.dir}
	defer f.close()
	if read.Length > 0 {
		f.segment = from[slices.IndexFunc(from, func(s *segment) bool { return s.file == read.File })]
	} else if f.err = f.open(l.dir); f.err == nil {
		read.Offset = f.positionOf(offset)
	}
	end, x := f.end, f.offsetIndex()
	if f.err == nil {
		var count int
		count, _, f.err = x.prefix(func(e entry) bool { return e.value < read.Offset+int64(read.Length) })
		if f.err == nil && count < x.len() {
			var next entry
			next, f.err = x.at(count)
			end = f.base + next.key
		}
	}
	if f.err != nil && !isDamage(f.err) {
		return nil, l.fatal(f.err)
	}
	return l.Aborted(offset, end), nil
}
