package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"sync"
	"syscall"
	"time"

	"github.com/brokerlab/brokerlab/internal/host"
)

var errRevoked = errors.New("the node has ended")

// Disk is one user's access to a table's files. It implements host.Disk.
type Disk struct {
	table  *Table
	faults *Faults

	// gate is held for reading through each change, so that Revoke can wait for those under way.
	gate    sync.RWMutex
	revoked chan struct{}

	mu      sync.Mutex
	handles map[*file]struct{}
}

// NewDisk returns a disk that suffers the given faults.
func (t *Table) NewDisk(faults *Faults) *Disk {
	return &Disk{table: t, faults: faults, revoked: make(chan struct{}), handles: map[*file]struct{}{}}
}

// Revoke closes the disk's files. Once it returns, nothing changes through this disk again. Call it once.
func (d *Disk) Revoke() {
	d.gate.Lock()
	close(d.revoked)
	d.gate.Unlock()
	d.mu.Lock()
	handles := d.handles
	d.handles = nil
	d.mu.Unlock()
	for f := range handles {
		f.Close()
	}
}

// change runs fn unless the disk is revoked.
func (d *Disk) change(fn func() error) error {
	d.gate.RLock()
	defer d.gate.RUnlock()
	select {
	case <-d.revoked:
		return errRevoked
	default:
		return nameFullDisk(fn())
	}
}

// grow is change for what takes up space.
func (d *Disk) grow(fn func() error) error {
	if d.faults.full.Load() {
		return host.ErrDiskFull
	}
	return d.change(fn)
}

func nameFullDisk(err error) error {
	if err != nil && (errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)) {
		return fmt.Errorf("%w (%w)", host.ErrDiskFull, err)
	}
	return err
}

// charge waits as long as a slow disk would.
func (d *Disk) charge() {
	if delay := time.Duration(d.faults.delay.Load()); delay > 0 {
		select {
		case <-time.After(delay):
		case <-d.revoked:
		}
	}
}

// Create makes a new file rather than emptying an old one, whose handles and ranges keep what they had.
func (d *Disk) Create(name string) (created host.File, err error) {
	name = path.Clean(name)
	err = d.grow(func() error {
		if err := d.table.disown(name); err != nil {
			return err
		}
		if err := syscall.Unlink(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return &fs.PathError{Op: "replace", Path: name, Err: err}
		}
		created, err = d.open(name, os.O_CREATE|os.O_EXCL)
		return err
	})
	return created, err
}

func (d *Disk) Open(name string) (opened host.File, err error) {
	err = d.change(func() error {
		opened, err = d.open(path.Clean(name), 0)
		return err
	})
	return opened, err
}

func (d *Disk) open(name string, flags int) (host.File, error) {
	n, err := d.table.refer(name, flags)
	if err != nil {
		return nil, err
	}
	f := &file{disk: d, inode: n}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.handles[f] = struct{}{}
	return f, nil
}

func (d *Disk) MkdirAll(dir string) error {
	return d.change(func() error { return os.MkdirAll(dir, 0o755) })
}

func (d *Disk) Restrict(dir string) error {
	return d.change(func() error {
		d.table.mu.Lock()
		defer d.table.mu.Unlock()
		d.table.restricted = append(d.table.restricted, path.Clean(dir))
		return os.Chmod(dir, 0o700)
	})
}

func (d *Disk) List(dir string) ([]host.DirEntry, error) {
	names, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	entries := make([]host.DirEntry, 0, len(names))
	for _, name := range names {
		if name.IsDir() { // A link to a folder is not known for one until it is followed, below.
			entries = append(entries, host.DirEntry{Name: name.Name(), IsDir: true})
			continue
		}
		info, err := os.Stat(path.Join(dir, name.Name()))
		switch {
		case errors.Is(err, fs.ErrNotExist): // A job removed it meanwhile.
		case err != nil:
			return nil, err
		case info.IsDir():
			entries = append(entries, host.DirEntry{Name: name.Name(), IsDir: true})
		default:
			entries = append(entries, host.DirEntry{Name: name.Name(), Size: info.Size()})
		}
	}
	return entries, nil
}

func (d *Disk) Rename(from, to string) error {
	return d.change(func() error { return d.table.rename(path.Clean(from), path.Clean(to)) })
}

func (d *Disk) Remove(name string) error {
	d.charge()
	return d.change(func() error {
		if err := d.table.disown(path.Clean(name)); err != nil {
			return err
		}
		return os.RemoveAll(name)
	})
}

func (d *Disk) SyncDir(dir string) error {
	d.charge()
	folder, err := openFile(dir, os.O_RDONLY, 0)
	if err != nil {
		return err
	}
	defer folder.Close()
	return nameFullDisk(d.table.fsync(folder))
}
