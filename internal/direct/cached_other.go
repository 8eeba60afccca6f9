//go:build !linux

package direct

// Cached is false here, where the kernel does not tell.
func Cached(int, int64, int) bool { return false }

// ReadCached is false here, where any read may wait for the disk.
func ReadCached(int, []byte, int64) bool { return false }
