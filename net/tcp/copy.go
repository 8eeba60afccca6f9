package tcp

import (
	"sync"

	"golang.org/x/sys/unix"

	"github.com/brokerlab/brokerlab/internal/direct"
)

// copyBytes is small enough to stay in the processor's cache, and to waste little when the socket fills.
const copyBytes = 128 << 10

var copyBuffers = sync.Pool{New: func() any { return new([copyBytes]byte) }}

// copyRange does the work of sendfile through a buffer. It stops short when the socket is full or the file ends.
func copyRange(socket, file int, offset int64, length int) (sent int, err error) {
	buffer := copyBuffers.Get().(*[copyBytes]byte)
	defer copyBuffers.Put(buffer)
	for sent < length {
		read, position := min(copyBytes, length-sent), offset+int64(sent)
		if !direct.ReadCached(file, buffer[:read], position) {
			if read, err = unix.Pread(file, buffer[:read], position); read <= 0 {
				return sent, err
			}
		}
		written, err := direct.Writev(socket, [][]byte{buffer[:read]})
		sent += max(written, 0)
		if written < read {
			return sent, err
		}
	}
	return sent, nil
}
