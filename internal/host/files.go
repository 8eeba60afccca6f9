package host

import (
	"errors"
	"io"
	"path"
)

// ReadFile returns the whole of a file.
func ReadFile(disk Disk, name string) ([]byte, error) {
	file, err := disk.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Range{File: file, Length: int(file.Size())}.Read()
}

// Read copies the range out of its file.
func (r Range) Read() ([]byte, error) {
	if r.Length == 0 {
		return nil, nil
	}
	data := make([]byte, r.Length)
	if n, err := r.File.ReadAt(data, r.Offset); n < len(data) {
		return nil, errors.Join(io.ErrUnexpectedEOF, err)
	}
	return data, nil
}

// ReplaceFile writes a file durably, so that a crash at any point leaves either the old contents or the new.
// It blocks, and two calls for one name must not overlap.
func ReplaceFile(disk Disk, name string, data []byte) error {
	temporary := name + ".tmp"
	file, err := disk.Create(temporary)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := file.Append(data); err != nil {
		return err
	}
	if err := file.Sync(); err != nil {
		return err
	}
	if err := disk.Rename(temporary, name); err != nil {
		return err
	}
	return disk.SyncDir(path.Dir(name))
}
