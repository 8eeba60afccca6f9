package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync/atomic"
	"time"
)

// largestPageBytes is the largest unit in which Linux caches a file.
const largestPageBytes = 2 << 20

// Faults is what is wrong with a disk. The zero value is a healthy one.
type Faults struct {
	full  atomic.Bool
	delay atomic.Int64
}

// SetFull makes appends and the creation of files fail.
func (f *Faults) SetFull(full bool) { f.full.Store(full) }

// SetDelay adds to the time of each read, write and sync.
func (f *Faults) SetDelay(delay time.Duration) { f.delay.Store(int64(delay)) }

// LoseUnsynced cuts every file back to what a sync or writeback has made durable. Names stay as they are.
func (t *Table) LoseUnsynced() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	var failures []error
	for path, n := range t.byPath {
		if n.writeBack(t.now()); n.syncedBytes >= n.size.Load() {
			continue
		}
		if err := t.cutToFreshPage(path, n.syncedBytes); err != nil && !errors.Is(err, fs.ErrNotExist) {
			failures = append(failures, err)
			continue
		}
		n.noteCut(n.syncedBytes)
		n.dirtySince.Store(0)
		if n.references == 0 {
			delete(t.byPath, path)
		}
	}
	return errors.Join(failures...)
}

// cutToFreshPage truncates a file so that it is safe to append to. Bytes that sendfile has sent point into the page
// cache until the peer reads them, and a plain cut would leave the last page in place for the next node to write
// over. So that page is dropped as well, and what it held is written again.
func (t *Table) cutToFreshPage(path string, size int64) error {
	descriptor, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer descriptor.Close()
	tail := make([]byte, size%largestPageBytes)
	boundary := size - int64(len(tail))
	if _, err := descriptor.ReadAt(tail, boundary); err != nil {
		return err
	}
	if err := descriptor.Truncate(boundary); err != nil {
		return err
	}
	if _, err := descriptor.WriteAt(tail, boundary); err != nil || size == 0 {
		return err
	}
	return t.fsync(descriptor)
}

// FlipByte inverts one byte of a file.
func FlipByte(path string, offset int64) error {
	descriptor, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer descriptor.Close()
	var b [1]byte
	if _, err := descriptor.ReadAt(b[:], offset); err != nil {
		return fmt.Errorf("read byte %d of %s: %w", offset, path, err)
	}
	b[0] ^= 0xff
	_, err = descriptor.WriteAt(b[:], offset)
	return err
}
