// Package tcp is the transport on real sockets. Bytes leave through writev, and ranges of files through sendfile.
//
// A Fetch answer is a little framing around long stretches of segment files. With sendfile the kernel moves those from
// the page cache to the socket, and the broker never copies them. Writes do not wait for the peer: one sends what fits,
// and its caller awaits room for the rest.
package tcp

import (
	"context"
	"net"

	"github.com/brokerlab/brokerlab/net/transport"
)

// Transport is TCP, with host:port addresses.
type Transport struct {
	// NoSendfile makes ranges of files leave through a buffer, by read and write. It shows what sendfile saves.
	NoSendfile bool
}

// Listen binds a host:port.
func (t Transport) Listen(addr string) (transport.Listener, error) {
	var config net.ListenConfig
	config.SetMultipathTCP(false)
	bound, err := config.Listen(context.Background(), "tcp", addr)
	if err != nil {
		return nil, err
	}
	return listener{bound, t}, nil
}

// Dial connects to a host:port.
func (t Transport) Dial(ctx context.Context, addr string) (transport.Stream, error) {
	var dialer net.Dialer
	return t.newStream(dialer.DialContext(ctx, "tcp", addr))
}

// Adopt makes a stream of an open connection, which it owns from then on.
func (t Transport) Adopt(conn *net.TCPConn) (transport.Stream, error) { return t.newStream(conn, nil) }

type listener struct {
	bound     net.Listener
	transport Transport
}

func (l listener) Accept() (transport.Stream, error) { return l.transport.newStream(l.bound.Accept()) }
func (l listener) Addr() string                      { return l.bound.Addr().String() }
func (l listener) Close()                            { _ = l.bound.Close() }
