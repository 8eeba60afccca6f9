package tcp

import "golang.org/x/sys/unix"

// cork holds back partial packets while on. If it fails, so does the write beside it.
func cork(socket int, on bool) {
	value := 0
	if on {
		value = 1
	}
	_ = unix.SetsockoptInt(socket, unix.IPPROTO_TCP, unix.TCP_CORK, value)
}
