// Package files is the live host's disk: the real file system, behind a cache of descriptors, with a record of how
// much of each file is synced.
package files

import (
	"container/list"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// Table is what a machine knows of its files. It outlives the nodes on the machine, as the page cache does.
type Table struct {
	maxOpen int
	origin  time.Time
	// SkipFsync makes syncs complete without fsync(2). Set it before the table is used.
	SkipFsync bool
	closing   sync.WaitGroup

	mu sync.Mutex
	// byPath holds the files that are referred to or have unsynced bytes.
	byPath map[string]*inode
	// restricted lists the folders whose new files only their owner may read.
	restricted []string
	// cached holds the files that have a descriptor and a name to open it by again, most recently used first.
	cached list.List
}

// NewTable returns a table that keeps at most maxOpen descriptors, apart from those in a system call and those of
// removed files that are still referred to.
func NewTable(maxOpen int) *Table {
	return &Table{maxOpen: maxOpen, origin: time.Now(), byPath: map[string]*inode{}}
}

// now is never 0.
func (t *Table) now() time.Duration { return time.Since(t.origin) + 1 }

// Wait returns once every descriptor that was given up is closed.
func (t *Table) Wait() { t.closing.Wait() }

func (t *Table) fsync(descriptor *os.File) error {
	if t.SkipFsync {
		return nil
	}
	return descriptor.Sync()
}

// refer opens a file with the given extra flags, and counts a reference to it.
func (t *Table) refer(path string, flags int) (*inode, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	n := t.byPath[path]
	if n != nil && n.references > 0 {
		n.references++
		return n, nil
	}
	mode := os.FileMode(0o644)
	if slices.Contains(t.restricted, filepath.Dir(path)) {
		mode = 0o600
	}
	descriptor, err := openFile(path, os.O_RDWR|flags, mode)
	if err != nil {
		return nil, err
	}
	info, err := descriptor.Stat()
	if err != nil {
		_ = descriptor.Close()
		return nil, err
	}
	if n == nil {
		n = &inode{table: t, path: path, syncedBytes: info.Size()}
		t.byPath[path] = n
	}
	n.size.Store(info.Size())
	n.syncedBytes = min(n.syncedBytes, info.Size())
	n.references++
	t.cache(n, descriptor)
	return n, nil
}

func (t *Table) cache(n *inode, descriptor *os.File) {
	for e := t.cached.Back(); e != nil && t.cached.Len() >= t.maxOpen; {
		oldest := e.Value.(*inode)
		e = e.Prev()
		if oldest.borrowers == 0 {
			oldest.closeDescriptor()
		}
	}
	n.descriptor, n.fd, n.place = descriptor, int(descriptor.Fd()), t.cached.PushFront(n)
}

// within lists the known files at or below path. It asks the folder, which holds far fewer than the table may.
func (t *Table) within(path string) (found []*inode, err error) {
	if n := t.byPath[path]; n != nil {
		return []*inode{n}, nil
	}
	err = filepath.WalkDir(path, func(name string, _ fs.DirEntry, err error) error {
		if n := t.byPath[name]; n != nil {
			found = append(found, n)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	return found, err
}

// disown comes before the removal of path. Files that are still referred to keep a descriptor from then on.
func (t *Table) disown(path string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	doomed, err := t.within(path)
	if err != nil {
		return err
	}
	for _, n := range doomed {
		if err := n.openIfReferred(); err != nil {
			return err
		}
		n.loseName()
	}
	return nil
}

func (t *Table) rename(from, to string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	moved, err := t.within(from)
	if err != nil {
		return err
	}
	replaced := t.byPath[to]
	if replaced != nil {
		if err := replaced.openIfReferred(); err != nil {
			return err
		}
	}
	if err := os.Rename(from, to); err != nil || from == to {
		return err
	}
	if replaced != nil {
		replaced.loseName()
	}
	for _, n := range moved {
		delete(t.byPath, n.path)
		n.path = to + n.path[len(from):]
		t.byPath[n.path] = n
	}
	return nil
}
