package direct

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Cached reports whether the kernel says that a short range of a file is all in the page cache. Linux tells from 6.5 on.
func Cached(file int, offset int64, length int) bool {
	if length > maxFileBytes {
		return false
	}
	span, counts := unix.CachestatRange{Off: uint64(offset), Len: uint64(length)}, unix.Cachestat_t{}
	_, _, errno := unix.RawSyscall6(unix.SYS_CACHESTAT, uintptr(file), uintptr(unsafe.Pointer(&span)), uintptr(unsafe.Pointer(&counts)), 0, 0, 0)
	page := uint64(os.Getpagesize())
	return errno == 0 && counts.Cache == (span.Off+span.Len-1)/page-span.Off/page+1
}

// ReadCached fills p from the page cache, or reports that it cannot. It never waits for the disk.
func ReadCached(file int, p []byte, offset int64) bool {
	if !wide || len(p) > maxFileBytes {
		return false
	}
	vector := unix.Iovec{Base: unsafe.SliceData(p)}
	vector.SetLen(len(p))
	n, err := result(unix.RawSyscall6(unix.SYS_PREADV2, uintptr(file), uintptr(unsafe.Pointer(&vector)), 1, uintptr(offset), 0, unix.RWF_NOWAIT))
	return err == nil && n == len(p)
}
