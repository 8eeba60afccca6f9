package direct

import (
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// maxFileBytes is the largest transfer that counts as short. Beside a larger one, an ordinary call costs little.
const maxFileBytes = 1 << 20

// onFile is set during a direct call on a file. Even the page cache can stall, and that must hold one processor only.
var onFile atomic.Bool

func enterFile(bytes int) bool { return bytes <= maxFileBytes && onFile.CompareAndSwap(false, true) }
func leaveFile()               { onFile.Store(false) }

// Read reads from a non-blocking socket.
func Read(socket int, p []byte) (int, error) {
	return result(unix.RawSyscall(unix.SYS_READ, uintptr(socket), uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p))))
}

// Writev writes to a non-blocking socket.
func Writev(socket int, buffers [][]byte) (int, error) {
	vectors := make([]unix.Iovec, 0, 8)
	for _, buffer := range buffers {
		vector := unix.Iovec{Base: unsafe.SliceData(buffer)}
		vector.SetLen(len(buffer))
		vectors = append(vectors, vector)
	}
	return result(unix.RawSyscall(unix.SYS_WRITEV, uintptr(socket), uintptr(unsafe.Pointer(unsafe.SliceData(vectors))), uintptr(len(vectors))))
}

// Sendfile sends bytes that are in the page cache to a non-blocking socket.
func Sendfile(socket, file int, offset int64, length int) (int, error) {
	if !wide || !enterFile(length) {
		return unix.Sendfile(socket, file, &offset, length)
	}
	defer leaveFile()
	return result(unix.RawSyscall6(unix.SYS_SENDFILE, uintptr(socket), uintptr(file), uintptr(unsafe.Pointer(&offset)), uintptr(length), 0, 0))
}

// Pwrite writes to the page cache.
func Pwrite(file int, p []byte, offset int64) (int, error) {
	if !wide || !enterFile(len(p)) {
		return unix.Pwrite(file, p, offset)
	}
	defer leaveFile()
	return result(unix.RawSyscall6(unix.SYS_PWRITE64, uintptr(file), uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)), uintptr(offset), 0, 0))
}

// SetTCPOption sets an option of a TCP socket.
func SetTCPOption(socket, option int, value int32) error {
	if !wide {
		return unix.SetsockoptInt(socket, unix.IPPROTO_TCP, option, int(value))
	}
	_, err := result(unix.RawSyscall6(unix.SYS_SETSOCKOPT, uintptr(socket), unix.IPPROTO_TCP, uintptr(option), uintptr(unsafe.Pointer(&value)), unsafe.Sizeof(value), 0))
	return err
}

// wide is false on 32-bit processors, each of which passes these arguments in a way of its own.
const wide = unix.SizeofPtr == 8

func result(n, _ uintptr, errno unix.Errno) (int, error) {
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}
