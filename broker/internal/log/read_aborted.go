package log

import (
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/batch"
)

// AbortedIn lists the aborted transactions that overlap what Read has just returned for offset. It reads the disk
// only if a transaction was aborted after that offset.
func (l *Log) AbortedIn(offset int64, read host.Range) ([]Transaction, error) {
	if read.Length == 0 || endingFrom(l.ended.aborted, offset) == len(l.ended.aborted) {
		return nil, nil
	}
	s := l.segments[l.segmentAt(offset)]
	end := s.end
	if position := read.Offset + int64(read.Length); position < s.sizeBytes {
		next, err := newScanner(read.File, position, s.sizeBytes, batch.HeaderBytes).header()
		if err != nil && !isDamage(err) {
			return nil, l.fatal(err)
		}
		if next != nil {
			end = next.BaseOffset()
		}
	}
	return l.Aborted(offset, end), nil
}
