package tcp

import (
	"golang.org/x/sys/unix"

	"github.com/brokerlab/brokerlab/internal/direct"
)

// cork holds back partial packets while on. If it fails, so does the write beside it.
func cork(socket int, on bool) {
	var value int32
	if on {
		value = 1
	}
	_ = direct.SetTCPOption(socket, unix.TCP_CORK, value)
}
