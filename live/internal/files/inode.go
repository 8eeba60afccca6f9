package files

import (
	"container/list"
	"io/fs"
	"os"
	"sync/atomic"
	"time"

	"github.com/brokerlab/brokerlab/internal/direct"
	"github.com/brokerlab/brokerlab/internal/host"
)

// inode is one file, whatever its name and however many handles it has. The table's lock guards all but its atomic fields.
type inode struct {
	table *Table
	size  atomic.Int64
	fresh freshTail

	path     string
	nameless bool
	// references counts handles, queued ranges and borrowers.
	references int
	borrowers  int

	descriptor *os.File
	fd         int
	place      *list.Element

	syncedBytes int64
	// dirtySince is when the oldest append that is not durable was made, on the table's clock, or 0 if there is none.
	// Appends read it without the lock.
	dirtySince atomic.Int64
	// cuts counts truncations, so that a sync that overlapped one does not vouch for bytes written since.
	cuts int
}

// Borrow keeps the descriptor open until Return.
func (n *inode) Borrow() (int, error) {
	n.table.mu.Lock()
	defer n.table.mu.Unlock()
	if n.references == 0 {
		return 0, fs.ErrClosed
	}
	if err := n.openIfReferred(); err != nil {
		return 0, err
	}
	if n.place != nil {
		n.table.cached.MoveToFront(n.place)
	}
	n.borrowers++
	n.references++
	return n.fd, nil
}

// Return undoes Borrow.
func (n *inode) Return() {
	n.table.mu.Lock()
	defer n.table.mu.Unlock()
	n.borrowers--
	n.dropReference()
}

// retain adds a reference, unless the file has been given up.
func (n *inode) retain() bool {
	n.table.mu.Lock()
	defer n.table.mu.Unlock()
	if n.references == 0 {
		return false
	}
	n.references++
	return true
}

func (n *inode) release() {
	n.table.mu.Lock()
	defer n.table.mu.Unlock()
	n.dropReference()
}

func (n *inode) dropReference() {
	if n.references--; n.references > 0 {
		return
	}
	n.closeDescriptor()
	if !n.nameless && n.syncedBytes >= n.size.Load() {
		delete(n.table.byPath, n.path)
	}
}

func (n *inode) openIfReferred() error {
	if n.descriptor != nil || n.references == 0 {
		return nil
	}
	descriptor, err := openFile(n.path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	n.table.cache(n, descriptor)
	return nil
}

func (n *inode) loseName() {
	delete(n.table.byPath, n.path)
	n.nameless = true
	n.leaveCache()
}

func (n *inode) leaveCache() {
	if n.place != nil {
		n.table.cached.Remove(n.place)
		n.place = nil
	}
}

func (n *inode) closeDescriptor() {
	descriptor := n.descriptor
	if descriptor == nil {
		return
	}
	n.leaveCache()
	n.descriptor = nil
	if n.nameless {
		// The last close of a removed file frees its blocks, which is as slow as removing it.
		n.table.closing.Go(func() { _ = descriptor.Close() })
		return
	}
	_ = descriptor.Close()
}

// append needs a borrowed descriptor.
func (n *inode) append(p []byte) error {
	offset, now := n.size.Load(), n.table.now()
	n.fresh.noteAppend(offset, now)
	if n.dirtySince.Load() == 0 || n.isDueForWriteback(now) {
		n.table.mu.Lock()
		n.writeBack(now)
		n.dirtySince.CompareAndSwap(0, int64(now))
		n.table.mu.Unlock()
	}
	written, err := direct.Pwrite(n.fd, p, offset)
	if err != nil {
		written = 0
	}
	// The os package finishes a write that was short or interrupted, and names the file if it fails again.
	rest, err := n.descriptor.WriteAt(p[written:], offset+int64(written))
	n.size.Add(int64(written + rest))
	return err
}

// sync needs a borrowed descriptor.
func (n *inode) sync() error {
	n.table.mu.Lock()
	size, cuts, began := n.size.Load(), n.cuts, n.table.now()
	n.table.mu.Unlock()
	if err := n.table.fsync(n.descriptor); err != nil {
		return err
	}
	n.table.mu.Lock()
	defer n.table.mu.Unlock()
	if cuts == n.cuts {
		n.syncedBytes = max(n.syncedBytes, size)
		if n.dirtySince.Store(0); n.syncedBytes < n.size.Load() {
			n.dirtySince.Store(int64(began))
		}
	}
	return nil
}

func (n *inode) isDueForWriteback(now time.Duration) bool {
	since := time.Duration(n.dirtySince.Load())
	return since != 0 && now-since >= host.DefaultWriteback
}

// writeBack does what the kernel would have done by now, by the simulator's rule: a whole file becomes durable once
// its oldest change is old enough. It comes before each append and each power loss, and needs the table's lock.
func (n *inode) writeBack(now time.Duration) {
	if n.isDueForWriteback(now) {
		n.syncedBytes = n.size.Load()
		n.dirtySince.Store(0)
	}
}

// noteCut records a truncation. It needs the table's lock.
func (n *inode) noteCut(size int64) {
	n.size.Store(size)
	n.syncedBytes = min(n.syncedBytes, size)
	n.cuts++
}
