package guest

import (
	"cmp"
	"errors"
	"hash/fnv"
	"io"
	"io/fs"
	"path"
	"slices"

	"github.com/brokerlab/brokerlab/internal/host"
)

// maxWrittenBytes is what one process may write to files, since a simulated disk is the lab's memory.
const maxWrittenBytes = 256 << 20

// file is an open file or folder on the host's disk.
type file struct {
	process *Process
	path    string
	// contents is nil for a folder, whose entries are listed as the guest begins to read them.
	contents               host.File
	entries                []host.DirEntry
	offset                 int64
	writes, appends, syncs bool
}

func errnoOf(err error) errno {
	switch {
	case err == nil:
		return success
	case errors.Is(err, fs.ErrNotExist):
		return notFound
	case errors.Is(err, fs.ErrExist):
		return exists
	case errors.Is(err, host.ErrDiskFull):
		return noSpace
	}
	return invalid
}

func (f *file) join(address, length uint64) string {
	return path.Join(f.path, string(f.process.memory.at(address, length)))
}

func (f *file) fileType() byte { return typeOf(f.contents == nil) }

func typeOf(isDir bool) byte {
	if isDir {
		return folderType
	}
	return regularFile
}

func (f *file) close() {
	if f.contents != nil {
		f.contents.Close()
	}
}

func (f *file) read(into []byte) (int, errno) {
	n, err := f.readFrom(into, f.offset)
	f.offset += int64(n)
	return n, err
}

func (f *file) readFrom(into []byte, offset int64) (int, errno) {
	if f.contents == nil {
		return 0, isFolder
	}
	n, err := f.contents.ReadAt(into, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return n, errnoOf(err)
}

func (f *file) write(data []byte) errno {
	if f.appends {
		f.offset = f.contents.Size()
	}
	err := f.writeTo(data, f.offset)
	if err == success {
		f.offset += int64(len(data))
	}
	return err
}

// writeTo overwrites by cutting the file and adding the rest again, since the host's files only grow. It then syncs, or
// else a power loss could take bytes that the guest had synced and not touched.
func (f *file) writeTo(data []byte, offset int64) errno {
	if !f.writes {
		return badDescriptor
	}
	size := f.contents.Size()
	if err := f.charge(offset, int64(len(data))+max(offset-size, 0)); err != success {
		return err
	}
	var err error
	if offset < size {
		rest := make([]byte, max(size-offset-int64(len(data)), 0))
		_, _ = f.contents.ReadAt(rest, offset+int64(len(data))) // They are there.
		data = slices.Concat(data, rest)
	}
	if offset != size {
		err = f.contents.Truncate(offset)
	}
	if err = cmp.Or(err, f.contents.Append(data)); err == nil && (f.syncs || offset < size) {
		err = f.contents.Sync()
	}
	return errnoOf(err)
}

func (f *file) charge(offset, sizeBytes int64) errno {
	if offset < 0 {
		return invalid
	}
	if offset > maxWrittenBytes || int64(f.process.writtenBytes)+sizeBytes > maxWrittenBytes {
		return noSpace
	}
	f.process.writtenBytes += int(sizeBytes)
	return success
}

func (p *Process) readAt(f *file, a arguments) errno {
	return p.readInto(a[1], a[4], func(into []byte) (int, errno) { return f.readFrom(into, int64(a[3])) })
}

func (p *Process) writeAt(f *file, a arguments) errno {
	return p.writeFrom(a[1], a[4], func(data []byte) errno { return f.writeTo(data, int64(a[3])) })
}

func (p *Process) seek(f *file, a arguments) errno {
	if f.contents == nil || a[2] > io.SeekEnd {
		return invalid
	}
	offset := int64(a[1]) + []int64{0, f.offset, f.contents.Size()}[a[2]]
	if offset < 0 {
		return invalid
	}
	f.offset = offset
	order.PutUint64(p.memory[a[3]:], uint64(offset))
	return success
}

// sync makes a file's name durable with its bytes, as ext4 does.
func (p *Process) sync(f *file, _ arguments) errno {
	if f.contents == nil {
		return errnoOf(p.host.Disk().SyncDir(f.path))
	}
	err := f.contents.Sync()
	for dir := f.path; dir != "/"; {
		dir = path.Dir(dir)
		_ = p.host.Disk().SyncDir(dir) // It may have been removed or renamed since.
	}
	return errnoOf(err)
}

func (p *Process) truncate(f *file, a arguments) errno {
	if !f.writes {
		return badDescriptor
	}
	if err := f.charge(int64(a[1]), max(int64(a[1])-f.contents.Size(), 0)); err != success {
		return err
	}
	return errnoOf(f.contents.Truncate(int64(a[1])))
}

func (p *Process) describeRoot(a arguments) errno {
	if a[0] != rootDescriptor {
		return badDescriptor
	}
	p.putSize(a[1], 0)
	return p.putSize(a[1]+4, len("/"))
}

// find returns an open file that is not yet a descriptor.
func (p *Process) find(name string) (*file, errno) {
	contents, err := p.host.Disk().Open(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		_, err = p.host.Disk().List(name)
	}
	return &file{process: p, path: name, contents: contents}, errnoOf(err)
}

func (p *Process) openPath(in *file, a arguments) errno {
	const (
		create, folderOnly, exclusive, cut = 1, 2, 4, 8
		writeRight                         = 1 << 6
		appendFlag, syncFlag               = 1, 16
	)
	how, writes := a[4], a[5]&writeRight != 0
	f, result := p.find(in.join(a[2], a[3]))
	var err error
	switch {
	case result == notFound && how&create != 0:
		f.contents, err = p.host.Disk().Create(f.path)
	case result != success:
		return result
	case how&exclusive != 0:
		return exists
	case f.contents == nil && writes:
		return isFolder
	case f.contents != nil && how&folderOnly != 0:
		return notFolder
	case writes && how&cut != 0:
		err = f.contents.Truncate(0)
	}
	if err != nil {
		return errnoOf(err)
	}
	f.writes, f.appends, f.syncs = writes, writes && a[7]&appendFlag != 0, a[7]&syncFlag != 0
	return p.open(f, a[8])
}

func (p *Process) statPath(in *file, a arguments) errno {
	f, err := p.find(in.join(a[2], a[3]))
	if err != success {
		return err
	}
	return p.statDescriptor(f, arguments{0, a[4]})
}

func (p *Process) statDescriptor(d descriptor, a arguments) errno {
	stat := p.memory.at(a[1], 64)
	clear(stat)
	stat[16], stat[24] = d.fileType(), 1
	if f, ok := d.(*file); ok {
		inode := fnv.New64()
		_, _ = io.WriteString(inode, f.path) // A hash never fails.
		if order.PutUint64(stat[8:], inode.Sum64()); f.contents != nil {
			order.PutUint64(stat[32:], uint64(f.contents.Size()))
		}
	}
	return success
}

// listFolder fills the guest's buffer, and cuts the last entry short if there are more.
func (p *Process) listFolder(f *file, a arguments) errno {
	var err error
	if a[3] == 0 {
		if f.entries, err = p.host.Disk().List(f.path); err != nil {
			return notFolder
		}
	}
	var listed []byte
	for i := a[3]; i < uint64(len(f.entries)) && uint64(len(listed)) < a[2]; i++ {
		e := f.entries[i]
		listed = order.AppendUint64(order.AppendUint64(listed, i+1), i+1)
		listed = append(order.AppendUint32(order.AppendUint32(listed, uint32(len(e.Name))), uint32(typeOf(e.IsDir))), e.Name...)
	}
	return p.putSize(a[4], copy(p.memory.at(a[1], a[2]), listed))
}

func (p *Process) makeFolder(in *file, a arguments) errno {
	name := in.join(a[1], a[2])
	if _, err := p.find(name); err == success {
		return exists
	}
	if _, err := p.host.Disk().List(path.Dir(name)); err != nil {
		return errnoOf(err)
	}
	return errnoOf(p.host.Disk().MkdirAll(name))
}

func (p *Process) remove(name string, folder bool) errno {
	f, err := p.find(name)
	entries, _ := p.host.Disk().List(name)
	switch {
	case err != success:
		return err
	case folder && f.contents != nil:
		return notFolder
	case !folder && f.contents == nil:
		return isFolder
	case len(entries) > 0:
		return notEmpty
	}
	return errnoOf(p.host.Disk().Remove(name))
}

func (p *Process) rename(in *file, a arguments) errno {
	into, ok := p.descriptor(a[3]).(*file)
	if !ok {
		return badDescriptor
	}
	return errnoOf(p.host.Disk().Rename(in.join(a[1], a[2]), into.join(a[4], a[5])))
}
