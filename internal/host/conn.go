package host

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
)

// Reasons that Receiver.Closed gives, possibly wrapped.
var (
	ErrRefused       = errors.New("connection refused")
	ErrReset         = errors.New("connection closed by the peer")
	ErrHandshake     = errors.New("the TLS handshake failed")
	ErrFrameTooLarge = errors.New("frame is too large")
)

// Listener is a bound address.
type Listener interface {
	// Addr is the address with its port filled in.
	Addr() string
	// Close stops accepting. Open connections stay open.
	Close()
}

// Conn is an ordered connection that carries frames. The host adds and strips the four-byte size before each.
type Conn interface {
	// Send queues one frame made of the given parts. The host owns the parts from then on.
	Send(parts ...Part)
	// Hold stops the delivery of frames, and of the peer's close, until Resume.
	Hold()
	// Resume undoes Hold.
	Resume()
	// Close ends the connection after what has been queued. The local receiver hears nothing more.
	Close()
	// RemoteAddr is the peer's host:port.
	RemoteAddr() string

	// Encrypt puts TLS under every frame. It belongs in the turn that dialled or accepted, before any Send. The simulator,
	// where nobody can listen in, ignores it.
	Encrypt(*tls.Config)
	// PeerCertificate is nil unless the peer has shown one. It is known from the first frame on.
	PeerCertificate() *x509.Certificate
	// LimitFrames makes each later frame that is longer close the connection unread.
	LimitFrames(maxBytes int)
}

// Recycler is a Conn that can read later frames into the memory of earlier ones.
type Recycler interface {
	// Recycle gives back a whole frame that Prepare got. Nothing may use any slice of it from then on.
	Recycle(frame []byte)
}

// Recycle gives a frame back to the connection that brought it, if that is a Recycler.
func Recycle(conn Conn, frame []byte) {
	if r, ok := conn.(Recycler); ok {
		r.Recycle(frame)
	}
}

// Part is a piece of a frame: Bytes, or else a Range.
type Part struct {
	Bytes []byte
	Range Range
}

// Len is the number of bytes that the part puts on the wire.
func (p Part) Len() int { return len(p.Bytes) + p.Range.Length }

// Range is a stretch of a file. Once queued, it keeps the file readable past Close and Remove. If the file is
// truncated under it, the peer gets zeros or a closed connection.
type Range struct {
	File   File
	Offset int64
	Length int
}

// Receiver is the node's end of a connection.
type Receiver interface {
	// Prepare does the stateless work on a frame, which it owns from then on, and returns the turn that acts on it.
	// Prepare itself may run outside the node's turns, so it must not touch the node.
	Prepare(frame []byte) (turn func())
	// Closed is the connection's last turn, after every frame that arrived.
	Closed(err error)
}

// DialReceiver is the receiver of an outgoing connection.
type DialReceiver interface {
	Receiver
	// Opened is the first turn of a connection that was established. Until then nothing has reached a socket.
	Opened()
}
