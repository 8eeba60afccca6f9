package load

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"

	"golang.org/x/sys/unix"
)

// unwritten only gives recvfrom a length: with MSG_TRUNC, TCP drops the bytes and copies none.
var unwritten [4 << 20]byte

// Discard drops the next n bytes of a TCP connection, as [Conn.Fetch] does. On Linux they never leave the kernel.
func Discard(conn net.Conn, n int64) error {
	socket, ok := conn.(*net.TCPConn)
	if !ok {
		return fmt.Errorf("cannot discard from a %T: it is not a TCP connection", conn)
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return err
	}
	var failure error
	err = raw.Read(func(fd uintptr) bool {
		for n > 0 && failure == nil {
			dropped, _, err := unix.Recvfrom(int(fd), unwritten[:min(n, int64(len(unwritten)))], unix.MSG_TRUNC)
			switch {
			case errors.Is(err, unix.EAGAIN):
				return false
			case errors.Is(err, unix.EINTR):
			case err != nil:
				failure = err
			case dropped == 0:
				failure = io.ErrUnexpectedEOF
			default:
				n -= int64(dropped)
			}
		}
		return true
	})
	return cmp.Or(err, failure)
}
