package log

import (
	"fmt"
	"sort"
	"strconv"
)

// epochs is where each leader epoch begins. Both fields rise from each entry to the next.
type epochs struct {
	starts []epochStart
	// changed means that the entries differ from those last handed to the disk.
	changed bool
	// unwritten is the next contents of the file.
	unwritten []byte
}

type epochStart struct {
	epoch  int32
	offset int64
}

// BeginEpoch records that this replica leads from the end of the log, before it has written anything.
func (l *Log) BeginEpoch(epoch int32) { l.epochs.assign(epoch, l.EndOffset()) }

// LastEpoch is the latest leader epoch, or -1.
func (l *Log) LastEpoch() int32 {
	if n := len(l.epochs.starts); n > 0 {
		return l.epochs.starts[n-1].epoch
	}
	return -1
}

// EndOfEpoch returns the largest known epoch that is not above the given one, and the offset where the next begins
// (KIP-279). An epoch before all known ones ends where the first begins. One after them all gives -1, -1.
//
// For example, if epoch 1 begins at offset 0 and epoch 4 at 10, and the log ends at 15, then epochs 1 to 3 give (1, 10)
// and epoch 4 gives (4, 15).
func (l *Log) EndOfEpoch(epoch int32) (found int32, end int64) {
	starts := l.epochs.starts
	next := sort.Search(len(starts), func(i int) bool { return starts[i].epoch > epoch })
	switch {
	case epoch < 0 || epoch > l.LastEpoch():
		return -1, -1
	case next == len(starts):
		return epoch, l.EndOffset()
	case next == 0:
		return epoch, starts[0].offset
	}
	return starts[next-1].epoch, starts[next].offset
}

// EpochAt is the leader epoch that an offset falls in, or -1.
func (l *Log) EpochAt(offset int64) int32 {
	if n := l.epochs.countBelow(offset + 1); n > 0 {
		return l.epochs.starts[n-1].epoch
	}
	return -1
}

func (e *epochs) countBelow(offset int64) int {
	return sort.Search(len(e.starts), func(i int) bool { return e.starts[i].offset >= offset })
}

// assign records a new epoch, in place of any entries that contradict it.
func (e *epochs) assign(epoch int32, offset int64) {
	n := len(e.starts)
	if epoch < 0 || n > 0 && e.starts[n-1].epoch == epoch && e.starts[n-1].offset <= offset {
		return
	}
	for n > 0 && (e.starts[n-1].epoch >= epoch || e.starts[n-1].offset >= offset) {
		n--
	}
	e.starts, e.changed = append(e.starts[:n], epochStart{epoch, offset}), true
}

// dropFrom forgets the epochs that begin at or after offset.
func (e *epochs) dropFrom(offset int64) {
	if n := e.countBelow(offset); n < len(e.starts) {
		e.starts, e.changed = e.starts[:n], true
	}
}

// dropBefore forgets the epochs before the one that offset falls in.
func (e *epochs) dropBefore(offset int64) {
	if n := e.countBelow(offset + 1); n > 1 {
		e.starts, e.changed = e.starts[n-1:], true
	}
}

// parse loads the file, and reports whether it was sound.
func (e *epochs) parse(data []byte) bool {
	cells, ok := parseTable(data, 2)
	for ; ok && len(cells) > 0; cells = cells[2:] {
		epoch, epochErr := strconv.ParseInt(cells[0], 10, 32)
		offset, offsetErr := strconv.ParseInt(cells[1], 10, 64)
		ok = epochErr == nil && offsetErr == nil
		e.assign(int32(epoch), offset)
	}
	e.changed = false
	return ok
}

// saveEpochs has the file rewritten if it is behind. Nothing waits for that but the next recovery point, since
// recovery reads later epochs from the batches. It must not be called while a truncation is under way.
func (l *Log) saveEpochs() {
	e := &l.epochs
	if !e.changed {
		return
	}
	queued := e.unwritten != nil
	e.changed, e.unwritten = false, fmt.Appendf(nil, "0\n%d\n", len(e.starts))
	for _, start := range e.starts {
		e.unwritten = fmt.Appendf(e.unwritten, "%d %d\n", start.epoch, start.offset)
	}
	if !queued {
		l.enqueue(l.planEpochFile, nil)
	}
}

func (l *Log) planEpochFile() []step {
	data := l.epochs.unwritten
	if data == nil {
		return nil
	}
	l.epochs.unwritten = nil
	return l.dir.replacement(epochFile, data)
}
