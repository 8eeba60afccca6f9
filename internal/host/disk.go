package host

import (
	"errors"
	"time"
)

// ErrDiskFull is what a write to a full disk returns, possibly wrapped. A missing path gives fs.ErrNotExist.
var ErrDiskFull = errors.New("no space left on device")

// DefaultWriteback is how long a write that nothing syncs stays in the page cache alone, as on Linux.
const DefaultWriteback = 30 * time.Second

// Disk is a file system with slash-separated paths.
//
// Changes reach the page cache, which survives a kill. Only what was synced is sure to survive a power loss: a
// file's bytes through File.Sync, and the creation, renaming or removal of a name through SyncDir on its folder.
// The methods marked "blocks" belong in background jobs. The others return at once and may be called anywhere.
type Disk interface {
	// Create makes an empty file, replacing any that had the name.
	Create(path string) (File, error)
	// Open opens an existing file for reading and appending.
	Open(path string) (File, error)
	// MkdirAll makes a folder and its parents.
	MkdirAll(dir string) error
	// Restrict keeps other users of the computer out of a folder, and out of the files that are created in it from now on.
	Restrict(dir string) error
	// List returns a folder's entries, sorted by name.
	List(dir string) ([]DirEntry, error)
	// Rename moves a file or a folder atomically, replacing a file at the new path. Open files follow it.
	Rename(from, to string) error
	// Remove deletes a file, or a folder with all in it. A missing path is no error. It blocks.
	Remove(path string) error
	// SyncDir makes a folder's entries durable. It blocks.
	SyncDir(dir string) error
}

// DirEntry is a name in a folder.
type DirEntry struct {
	Name  string
	IsDir bool
	Size  int64
}

// File is an append-only file. Holding one costs no descriptor: the host opens and closes those as it needs to.
// A job may read or sync a file while turns append to it.
type File interface {
	// Size is the file's length.
	Size() int64
	// Append adds p at the end, and does not keep p. After an error, a part of p may have been added.
	Append(p []byte) error
	// ReadAt follows io.ReaderAt.
	ReadAt(p []byte, offset int64) (int, error)
	// Truncate cuts the file to size. Never append to a file that was cut after a Range of it was sent: bytes
	// in flight still point into the page cache, so a slow peer would read the new ones. It blocks.
	Truncate(size int64) error
	// Sync makes durable the bytes and the length that the file had when it was called. It blocks.
	Sync() error
	// Close gives the file up.
	Close()
}
