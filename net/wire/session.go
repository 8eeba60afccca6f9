package wire

import (
	"fmt"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
)

// Anonymous is the principal of a client that has not authenticated, as Kafka names it.
const Anonymous = "User:ANONYMOUS"

// Session is what a server knows of the client on one connection. Every call of that connection shares it, and only
// the node's turns may use it.
type Session struct {
	// Listener is the name of the listener that took the connection.
	Listener string
	// RemoteAddr is the client's host:port.
	RemoteAddr string
	Principal  string
	// SoftwareName and SoftwareVersion are the client's library, once an ApiVersions request has named it (KIP-511).
	SoftwareName, SoftwareVersion string
}

// serverConn is the server's end of a connection.
type serverConn struct {
	session Session
	server  *Server
	conn    host.Conn
	// layouts belongs to Prepare, which sees one frame at a time.
	layouts layouts
}

func (c *serverConn) Prepare(frame []byte) func() {
	call := &Call{Session: &c.session, conn: c, frame: frame}
	if err := c.server.decode(call); err != nil {
		return func() {
			c.server.host.Emit(event.Warning{Text: fmt.Sprintf("closed the connection from %s: %v", call.RemoteAddr, err)})
			c.conn.Close()
		}
	}
	return func() {
		if call.Next(); !call.ended {
			call.held = true
			c.conn.Hold()
		}
	}
}

func (c *serverConn) Closed(error) { c.conn.Close() }
