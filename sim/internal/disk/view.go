package disk

import (
	"errors"
	"io/fs"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/internal/host"
)

// What the blocking calls cost on a healthy disk.
const (
	fastestSync   = 500 * time.Microsecond
	slowestSync   = 1500 * time.Microsecond
	freeCost      = 100 * time.Microsecond
	freeCostAByte = time.Nanosecond
)

var errDead = errors.New("the process has ended")

// Process is whoever makes the calls on a view.
type Process interface {
	// Spend lets d pass for the caller, and reports whether the process is still alive.
	Spend(d time.Duration) bool
}

// view is the disk as one process sees it, or with no process, as its operator does.
type view struct {
	disk    *Disk
	process Process
}

// For returns the disk as a process sees it: with its costs and its faults.
func (d *Disk) For(p Process) host.Disk { return &view{d, p} }

// Direct returns a view that never waits and never faults, and whose changes are durable at once.
func (d *Disk) Direct() host.Disk { return &view{disk: d} }

// spend is the wait of a call that reads, writes or syncs.
func (v *view) spend(cost time.Duration) error {
	if v.process != nil && !v.process.Spend(cost+v.disk.Delay) {
		return errDead
	}
	return nil
}

func (v *view) dead() bool { return v.process != nil && !v.process.Spend(0) }

func (v *view) full() bool { return v.process != nil && v.disk.Full }

func (v *view) spendOnSync() error {
	if v.process == nil {
		return nil
	}
	return v.spend(fastestSync + time.Duration(v.disk.random.Int64N(int64(slowestSync-fastestSync))))
}

func (v *view) spendOnFreeing(sizeBytes int) error {
	return v.spend(freeCost + time.Duration(max(sizeBytes, 0))*freeCostAByte)
}

func (v *view) move(moved *inode, from, to slot) {
	v.disk.move(moved, from, to)
	if v.process == nil {
		changed := to.folder
		if changed == nil {
			changed = from.folder
		}
		changed.store(v.disk.lastChange)
	}
}

func (v *view) Create(name string) (host.File, error) {
	place, err := v.disk.findSlot(name)
	switch {
	case v.dead():
		err = errDead
	case err != nil:
	case v.full():
		err = host.ErrDiskFull
	case place.occupant() != nil && place.occupant().isFolder():
		err = errIsFolder
	}
	if err != nil {
		return nil, pathError("create", name, err)
	}
	created := &inode{}
	v.move(created, slot{}, place)
	return &file{view: v, inode: created, name: name}, nil
}

func (v *view) Open(name string) (host.File, error) {
	found, err := v.disk.find(name)
	switch {
	case v.dead():
		err = errDead
	case err == nil && found.isFolder():
		err = errIsFolder
	}
	if err != nil {
		return nil, pathError("open", name, err)
	}
	return &file{view: v, inode: found, name: name}, nil
}

// Restrict has nothing to do: a simulated machine has one user.
func (*view) Restrict(string) error { return nil }

func (v *view) MkdirAll(dir string) error {
	if v.dead() {
		return pathError("mkdir", dir, errDead)
	}
	at := v.disk.root
	for step := range strings.SplitSeq(clean(dir), "/") {
		if step == "." {
			break
		}
		if at.entries[step] == nil {
			if v.full() {
				return pathError("mkdir", dir, host.ErrDiskFull)
			}
			v.move(newFolder(), slot{}, slot{at, step})
		}
		if at = at.entries[step]; !at.isFolder() {
			return pathError("mkdir", dir, errNotFolder)
		}
	}
	return nil
}

func (v *view) List(dir string) ([]host.DirEntry, error) {
	folder, err := v.disk.findFolder(dir)
	if v.dead() {
		err = errDead
	}
	if err != nil {
		return nil, pathError("list", dir, err)
	}
	entries := make([]host.DirEntry, 0, len(folder.entries))
	for _, name := range folder.names() {
		child := folder.entries[name]
		entries = append(entries, host.DirEntry{Name: name, IsDir: child.isFolder(), Size: int64(child.data.size())})
	}
	return entries, nil
}

func (v *view) Rename(from, to string) error { return pathError("rename", from, v.rename(from, to)) }

func (v *view) rename(from, to string) error {
	if v.dead() {
		return errDead
	}
	source, err := v.disk.findSlot(from)
	if err != nil {
		return err
	}
	target, err := v.disk.findSlot(to)
	if err != nil {
		return err
	}
	moved, replaced := source.occupant(), target.occupant()
	switch {
	case moved == nil:
		return fs.ErrNotExist
	case moved == replaced:
		return nil
	case replaced != nil && (replaced.isFolder() || moved.isFolder()):
		return fs.ErrExist
	case strings.HasPrefix(clean(to), clean(from)+"/"):
		return fs.ErrInvalid
	}
	v.move(moved, source, target)
	return nil
}

func (v *view) Remove(name string) error {
	sizeBytes := 0
	if found, err := v.disk.find(name); err == nil {
		sizeBytes = found.totalBytes()
	}
	if err := v.spendOnFreeing(sizeBytes); err != nil {
		return pathError("remove", name, err)
	}
	place, err := v.disk.findSlot(name)
	if err == nil && place.occupant() != nil {
		v.move(place.occupant(), place, slot{})
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return pathError("remove", name, err)
}

func (v *view) SyncDir(dir string) error {
	folder, err := v.disk.findFolder(dir)
	upTo := v.disk.lastChange
	if err == nil {
		err = v.spendOnSync()
	}
	if err == nil {
		folder.store(upTo)
	}
	return pathError("sync", dir, err)
}
