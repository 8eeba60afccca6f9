package files

import (
	"io/fs"
	"os"
	"sync/atomic"

	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/transport"
)

// file is a handle on an inode. It implements host.File.
type file struct {
	disk   *Disk
	inode  *inode
	closed atomic.Bool
}

// with runs fn on a borrowed descriptor.
func (f *file) with(fn func(*os.File) error) error {
	if f.closed.Load() {
		return fs.ErrClosed
	}
	if _, err := f.inode.Borrow(); err != nil {
		return err
	}
	defer f.inode.Return()
	return fn(f.inode.descriptor)
}

func (f *file) Size() int64 { return f.inode.size.Load() }

func (f *file) Append(p []byte) error {
	f.disk.charge()
	return f.disk.grow(func() error {
		return f.with(func(*os.File) error { return f.inode.append(p) })
	})
}

func (f *file) ReadAt(p []byte, offset int64) (n int, err error) {
	f.disk.charge()
	err = f.with(func(descriptor *os.File) error {
		n, err = descriptor.ReadAt(p, offset)
		return err
	})
	return n, err
}

func (f *file) Truncate(size int64) error {
	f.disk.charge()
	return f.disk.change(func() error {
		return f.with(func(descriptor *os.File) error {
			if err := descriptor.Truncate(size); err != nil {
				return err
			}
			f.inode.table.mu.Lock()
			defer f.inode.table.mu.Unlock()
			f.inode.noteCut(size)
			return nil
		})
	})
}

func (f *file) Sync() error {
	f.disk.charge()
	return nameFullDisk(f.with(func(*os.File) error { return f.inode.sync() }))
}

func (f *file) Close() {
	if f.closed.Swap(true) {
		return
	}
	f.disk.mu.Lock()
	delete(f.disk.handles, f)
	f.disk.mu.Unlock()
	f.inode.release()
}

// Retain turns a range of one of this package's files into a piece that stays readable until Release.
func Retain(r host.Range) (transport.Piece, error) {
	f := r.File.(*file)
	f.disk.charge()
	if !f.inode.retain() {
		return transport.Piece{}, fs.ErrClosed
	}
	return transport.Piece{File: f.inode, Offset: r.Offset, Length: r.Length, Cached: f.inode.fresh.holds(r.Offset, f.inode.table.now())}, nil
}

// Release undoes Retain. It does nothing to a piece of bytes.
func Release(p transport.Piece) {
	if p.File != nil {
		p.File.(*inode).release()
	}
}
