// Package transport says what the live host needs from a network: ordered streams of bytes between addresses.
//
// The host cuts streams into frames, and a transport only moves bytes. The packages tcp and maelstrom are transports,
// and the proxy wraps the first. What is sent is a list of [Piece]s, which may be ranges of files, so that a transport
// can send records without reading them.
package transport

import (
	"context"
	"io"
)

// Transport opens streams.
type Transport interface {
	// Listen binds an address.
	Listen(addr string) (Listener, error)
	// Dial waits until a stream to addr is open, or ctx is done.
	Dial(ctx context.Context, addr string) (Stream, error)
}

// Listener is a bound address.
type Listener interface {
	// Accept waits for a stream. After Close its error wraps net.ErrClosed. Any other error may pass.
	Accept() (Stream, error)
	// Addr is the address with its port filled in.
	Addr() string
	// Close frees the address before it returns.
	Close()
}

// Stream is one end of a connection. One goroutine may read it while another writes, and any may end it.
type Stream interface {
	io.Reader
	// Write sends as much of the pieces as it can without waiting for the peer, and says how many bytes that was.
	Write(pieces []Piece) (int, error)
	// AwaitRoom waits until Write can send more, or would fail.
	AwaitRoom() error
	// Mute makes reads and writes fail, those under way included, and tells the peer nothing.
	Mute()
	// Close ends the stream after what was written.
	Close()
	// Reset ends the stream at once.
	Reset()
	// RemoteAddr is the peer's address.
	RemoteAddr() string
}

// Piece is something to send: Bytes, or else Length bytes of File from Offset on. It is never empty.
type Piece struct {
	Bytes  []byte
	File   File
	Offset int64
	Length int
	// Cached says that the bytes of File are likely in memory, so that sending them will not wait for a disk.
	Cached bool
}

// Len is the number of bytes in the piece.
func (p Piece) Len() int { return len(p.Bytes) + p.Length }

// File lends out its descriptor, so that a piece that waits to be sent holds none.
type File interface {
	// Borrow returns a descriptor that stays open until Return. It is shared: read it at explicit offsets.
	Borrow() (fd int, err error)
	// Return follows each Borrow that succeeded.
	Return()
}
