//go:build !linux

package load

import (
	"io"
	"net"
)

// Discard drops the next n bytes of a TCP connection, as [Conn.Fetch] does. On Linux they never leave the kernel.
func Discard(conn net.Conn, n int64) error {
	_, err := io.CopyN(io.Discard, conn, n)
	return err
}
