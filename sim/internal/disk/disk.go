// Package disk simulates a file system with a page cache: what a process sees, and what a power loss leaves of it.
package disk

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/sim/internal/sched"
)

var (
	errIsFolder  = errors.New("is a directory")
	errNotFolder = errors.New("not a directory")
)

// Disk is one machine's file system.
type Disk struct {
	// Full makes the writes of processes fail.
	Full bool
	// Delay is added to each read, write and sync of a process.
	Delay time.Duration

	scheduler      *sched.Scheduler
	random         *rand.Rand
	writebackAfter time.Duration
	root           *inode
	// journal holds the changes of names since the oldest that is not yet durable. Writeback bounds their age.
	journal    []*change
	lastChange uint64
}

// New returns an empty disk.
func New(s *sched.Scheduler, random *rand.Rand, writebackAfter time.Duration) *Disk {
	return &Disk{scheduler: s, random: random, writebackAfter: writebackAfter, root: newFolder()}
}

// inode is a folder if it has entries, and otherwise a file.
type inode struct {
	contents
	entries map[string]*inode
	// stored is the entries as they stand on the disk.
	stored map[string]*inode
	// unstored holds the changes that lead from those to the entries, oldest first.
	unstored []*change
}

func newFolder() *inode { return &inode{entries: map[string]*inode{}, stored: map[string]*inode{}} }

func (n *inode) isFolder() bool { return n.entries != nil }

func (n *inode) names() []string { return slices.Sorted(maps.Keys(n.entries)) }

func (n *inode) totalBytes() int {
	total := n.data.size()
	for _, child := range n.entries {
		total += child.totalBytes()
	}
	return total
}

// clean makes a path relative to the root, which is the working directory and is itself ".".
func clean(name string) string {
	if name = strings.TrimPrefix(path.Clean(name), "/"); strings.HasPrefix(name, "..") {
		name = path.Clean("/" + name)[1:]
	}
	return cmp.Or(name, ".")
}

func (d *Disk) find(name string) (*inode, error) {
	at := d.root
	for step := range strings.SplitSeq(clean(name), "/") {
		if step == "." {
			break
		}
		if !at.isFolder() {
			return nil, errNotFolder
		}
		if at = at.entries[step]; at == nil {
			return nil, fs.ErrNotExist
		}
	}
	return at, nil
}

func (d *Disk) findFolder(name string) (*inode, error) {
	found, err := d.find(name)
	if err == nil && !found.isFolder() {
		return nil, errNotFolder
	}
	return found, err
}

// findSlot returns the place for a name, whether or not anything stands there.
func (d *Disk) findSlot(name string) (slot, error) {
	dir, base := path.Split(clean(name))
	if base == "." {
		return slot{}, fs.ErrInvalid
	}
	folder, err := d.findFolder(dir)
	return slot{folder, base}, err
}

// FlipByte inverts one byte of a file, on the disk and in the page cache.
func (d *Disk) FlipByte(name string, offset int64) error {
	file, err := d.find(name)
	if err == nil && (offset < 0 || offset >= int64(file.data.size())) {
		err = fs.ErrInvalid
	}
	if err != nil {
		return pathError("flip a byte of", name, err)
	}
	file.flip(int(offset))
	return nil
}

// PowerLoss keeps what is durable, and a seeded part of the rest.
func (d *Disk) PowerLoss() {
	d.loseChanges()
	d.reload(d.root)
}

func (d *Disk) reload(n *inode) {
	if !n.isFolder() {
		n.writeBack(d.scheduler.Now(), d.writebackAfter)
		n.tear(d.random)
		return
	}
	n.entries = maps.Clone(n.stored)
	for _, name := range n.names() {
		d.reload(n.entries[name])
	}
}

func pathError(op, name string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: name, Err: err}
}
