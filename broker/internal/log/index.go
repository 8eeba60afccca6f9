package log

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"slices"
	"sort"

	"github.com/brokerlab/brokerlab/internal/host"
)

const (
	offsetEntryBytes = 8
	timeEntryBytes   = 12
	// indexBufferBytes of entries are collected before they cost a write.
	indexBufferBytes = 2048
)

// entry is a line of either index. Both fields rise from each entry to the next.
type entry struct {
	// key is a batch's last offset, less the segment's base, or in the time index a timestamp.
	key int64
	// value is that batch's position, or in the time index its last offset less the base.
	value int64
}

// index is a sparse index: the start of a file, followed by a buffer. A copy stays valid while the original grows.
type index struct {
	entryBytes int
	// file is nil until there is one.
	file     host.File
	stored   int
	buffered []byte
}

// open attaches the file, if it exists.
func (x *index) open(dir folder, name string) error {
	file, err := dir.disk.Open(dir.join(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	x.file, x.stored = file, int(file.Size())/x.entryBytes
	return nil
}

func (x *index) close() {
	if x.file != nil {
		x.file.Close()
	}
}

func (x *index) len() int         { return x.stored + len(x.buffered)/x.entryBytes }
func (x *index) sizeBytes() int64 { return int64(x.len() * x.entryBytes) }

func (x *index) add(e entry) {
	if x.entryBytes == timeEntryBytes {
		x.buffered = binary.BigEndian.AppendUint32(x.buffered, uint32(e.key>>32))
	}
	x.buffered = binary.BigEndian.AppendUint32(x.buffered, uint32(e.key))
	x.buffered = binary.BigEndian.AppendUint32(x.buffered, uint32(e.value))
}

func (x *index) decode(data []byte) entry {
	value := int64(binary.BigEndian.Uint32(data[x.entryBytes-4:]))
	if x.entryBytes == timeEntryBytes {
		return entry{int64(binary.BigEndian.Uint64(data)), value}
	}
	return entry{int64(binary.BigEndian.Uint32(data)), value}
}

// store writes the buffer out, creating the file if need be.
func (x *index) store(dir folder, name string) (err error) {
	if x.file == nil {
		if x.file, err = dir.disk.Create(dir.join(name)); err != nil {
			return err
		}
	}
	if len(x.buffered) > 0 {
		err = x.file.Append(x.buffered)
		x.stored, x.buffered = x.len(), nil
	}
	return err
}

func (x *index) at(i int) (entry, error) {
	if i >= x.stored {
		return x.decode(x.buffered[(i-x.stored)*x.entryBytes:]), nil
	}
	data, err := host.Range{File: x.file, Offset: int64(i * x.entryBytes), Length: x.entryBytes}.Read()
	if err != nil {
		return entry{}, err
	}
	return x.decode(data), nil
}

// prefix counts the leading entries that are within a bound, and returns the last of them, or the zero entry.
func (x *index) prefix(within func(entry) bool) (count int, last entry, err error) {
	low, high := 0, x.len()
	// Most lookups are near the end, where they need not read the file.
	if x.stored < high && within(x.decode(x.buffered)) {
		low = x.stored
	}
	count = low + sort.Search(high-low, func(i int) bool {
		e, readErr := x.at(low + i)
		if readErr != nil {
			err = readErr
		} else if within(e) {
			last = e
			return false
		}
		return true
	})
	return count, last, err
}

// keep forgets all but the first entries. The file must be trimmed before the next store.
func (x *index) keep(count int) {
	x.stored = min(x.stored, count)
	x.buffered = slices.Clone(x.buffered[:(count-x.stored)*x.entryBytes])
}

// keepSound forgets the entries from the first that does not rise or is not within a bound. Unlike prefix, it is
// not misled by a torn tail.
func (x *index) keepSound(within func(entry) bool) error {
	data, err := host.Range{File: x.file, Length: x.stored * x.entryBytes}.Read()
	count, previous := 0, entry{-1, -1}
	for ; len(data) > 0; data = data[x.entryBytes:] {
		e := x.decode(data)
		if e.key <= previous.key || e.value <= previous.value || !within(e) {
			break
		}
		count, previous = count+1, e
	}
	x.keep(count)
	return err
}

// trim cuts what was forgotten off the file. It blocks.
func (x *index) trim() error {
	if size := int64(x.stored * x.entryBytes); x.file != nil && x.file.Size() > size {
		return x.file.Truncate(size)
	}
	return nil
}

// indexes is a segment's pair.
type indexes struct{ offsets, times index }

func newIndexes() indexes {
	return indexes{index{entryBytes: offsetEntryBytes}, index{entryBytes: timeEntryBytes}}
}

func openIndexes(dir folder, base int64) (indexes, error) {
	x := newIndexes()
	err := errors.Join(x.offsets.open(dir, numbered(base, indexSuffix)), x.times.open(dir, numbered(base, timeIndexSuffix)))
	return x, err
}

func (x *indexes) store(dir folder, base int64) error {
	return errors.Join(x.offsets.store(dir, numbered(base, indexSuffix)), x.times.store(dir, numbered(base, timeIndexSuffix)))
}

func (x *indexes) trim() error { return errors.Join(x.offsets.trim(), x.times.trim()) }

func (x *indexes) close() {
	x.offsets.close()
	x.times.close()
}
