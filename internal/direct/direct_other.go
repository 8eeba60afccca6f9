//go:build !linux

package direct

import "golang.org/x/sys/unix"

// Read reads from a non-blocking socket.
func Read(socket int, p []byte) (int, error) { return unix.Read(socket, p) }

// Writev writes to a non-blocking socket.
func Writev(socket int, buffers [][]byte) (int, error) { return unix.Writev(socket, buffers) }

// Sendfile sends bytes that are in the page cache to a non-blocking socket.
func Sendfile(socket, file int, offset int64, length int) (int, error) {
	return unix.Sendfile(socket, file, &offset, length)
}

// Pwrite writes to the page cache.
func Pwrite(file int, p []byte, offset int64) (int, error) { return unix.Pwrite(file, p, offset) }
