package live

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/brokerlab/brokerlab/internal/host"
)

const (
	sizePrefixBytes = 4
	// readAheadBytes lets one system call bring a small frame with its size. Larger ones are read in place.
	readAheadBytes = 2 << 10
	// smallFrameBytes is the buffer that any frame gets for the asking. It is outside the machine's budget, so that
	// heartbeats and fetches pass when that is used up.
	smallFrameBytes = 32 << 10
	// growthFactor bounds a buffer by the bytes that its peer has shown it will send.
	growthFactor = 4
)

// frameReader cuts a stream into frames.
type frameReader struct {
	conn   *conn
	source *bufio.Reader
	// provenBytes is the most that the peer has sent of any one frame. A busy connection's frames thus get their
	// whole buffer at once, while a bare claim of a large size gets next to nothing.
	provenBytes int
	debt        unreadDebt
}

func newFrameReader(c *conn, stream io.Reader) *frameReader {
	return &frameReader{conn: c, source: bufio.NewReaderSize(stream, readAheadBytes)}
}

// next returns a frame that stays charged to the machine's budget until refund.
func (r *frameReader) next() ([]byte, error) {
	prefix, err := r.source.Peek(sizePrefixBytes)
	if err != nil {
		return nil, err
	}
	size := int(int32(binary.BigEndian.Uint32(prefix)))
	if limit := r.conn.maxFrameBytes.Load(); size < 0 || int64(size) > limit {
		return nil, fmt.Errorf("%w: it claims %d bytes, and the limit is %d", host.ErrFrameTooLarge, uint32(size), limit)
	}
	_, _ = r.source.Discard(sizePrefixBytes) // They are buffered.

	frame := []byte{}
	var deadline *time.Timer
	for len(frame) < size {
		arrived := len(frame)
		limit := max(smallFrameBytes, growthFactor*r.provenBytes)
		length := min(size, limit)
		capacity := bufferBytes(length, limit)
		if capacity > smallFrameBytes && r.conn.accepted {
			if !r.conn.node.unread.charge(&r.debt, capacity, r.conn.node.await) {
				return nil, net.ErrClosed
			}
			if r.debt.overdrawn && deadline == nil {
				deadline = time.AfterFunc(r.conn.node.machine.options.StallTimeout, r.conn.reset)
				defer deadline.Stop()
			}
		}
		grown := takeBuffer(capacity)[:length]
		copy(grown, frame)
		frame = grown
		if _, err := io.ReadFull(r.source, frame[arrived:]); err != nil {
			return nil, err
		}
		r.provenBytes = max(r.provenBytes, length)
	}
	return frame, nil
}

func (r *frameReader) refund() {
	if r.debt != (unreadDebt{}) {
		r.conn.node.unread.settle(&r.debt)
	}
}
