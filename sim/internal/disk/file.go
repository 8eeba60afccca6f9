package disk

import (
	"io"
	"io/fs"

	"github.com/brokerlab/brokerlab/internal/host"
)

// file is an open file. It implements host.File.
type file struct {
	view   *view
	inode  *inode
	name   string
	closed bool
}

func (f *file) Size() int64 { return int64(f.inode.data.size()) }

func (f *file) Close() { f.closed = true }

// edit applies a change to the contents.
func (f *file) edit(change func()) {
	d := f.view.disk
	f.inode.touch(d.scheduler.Now(), d.writebackAfter)
	change()
	if f.view.process == nil {
		f.inode.sync(f.inode.data.size())
	}
}

func (f *file) Append(p []byte) error {
	if f.closed {
		return pathError("write", f.name, fs.ErrClosed)
	}
	err := f.view.spend(0)
	if err != nil || len(p) == 0 {
		return pathError("write", f.name, err)
	}
	if f.view.full() {
		p, err = p[:f.view.disk.random.IntN(len(p))], host.ErrDiskFull
	}
	f.edit(func() { f.inode.data.add(p) })
	return pathError("write", f.name, err)
}

func (f *file) ReadAt(p []byte, offset int64) (int, error) {
	if f.closed {
		return 0, pathError("read", f.name, fs.ErrClosed)
	}
	if offset < 0 {
		return 0, pathError("read", f.name, fs.ErrInvalid)
	}
	if err := f.view.spend(0); err != nil {
		return 0, pathError("read", f.name, err)
	}
	n := f.inode.data.read(p, int(min(offset, f.Size())))
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

func (f *file) Truncate(size int64) error {
	if f.closed {
		return pathError("truncate", f.name, fs.ErrClosed)
	}
	if size < 0 {
		return pathError("truncate", f.name, fs.ErrInvalid)
	}
	if err := f.view.spendOnFreeing(int(f.Size() - size)); err != nil {
		return pathError("truncate", f.name, err)
	}
	f.edit(func() { f.inode.resize(int(size)) })
	return nil
}

func (f *file) Sync() error {
	if f.closed {
		return pathError("sync", f.name, fs.ErrClosed)
	}
	sizeBytes, cuts := f.inode.data.size(), f.inode.cuts
	if err := f.view.spendOnSync(); err != nil {
		return pathError("sync", f.name, err)
	}
	if f.inode.cuts != cuts {
		sizeBytes = f.inode.data.size() // the length that was asked for no longer means those bytes
	}
	f.inode.sync(sizeBytes)
	return nil
}
