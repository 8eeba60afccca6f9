package wire

import (
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
)

// Anonymous is the principal of a client that has not authenticated, as Kafka names it.
const Anonymous = "User:ANONYMOUS"

// Identity is who sent a request, as ACLs and quotas know it.
type Identity struct {
	Principal string
	// Host is the client's address, without its port.
	Host string
}

// Session is what a server knows of the client on one connection. Every call of that connection shares it, and only
// the node's turns may use it.
type Session struct {
	// Listener is the name of the listener that took the connection.
	Listener string
	// RemoteAddr is the client's host:port.
	RemoteAddr string
	Identity
	// SoftwareName and SoftwareVersion are the client's library, once an ApiVersions request has named it (KIP-511).
	SoftwareName, SoftwareVersion string
}

// serverConn is the server's end of a connection.
type serverConn struct {
	session Session
	server  *Server
	conn    host.Conn
	login
	// deadline ends a connection that is idle, or that takes too long to log in.
	deadline *host.Alarm
	// lastUsed orders connections by their last request or answer.
	lastUsed         uint64
	admitted, closed bool
	// layouts belongs to Prepare, which sees one frame at a time.
	layouts layouts
}

func (s *Server) accept(conn host.Conn) host.Receiver {
	c := &serverConn{server: s, conn: conn, session: Session{Listener: s.service.Listener, RemoteAddr: conn.RemoteAddr()}}
	c.session.Principal = Anonymous
	c.session.Host, _, _ = net.SplitHostPort(conn.RemoteAddr())
	c.deadline = host.NewAlarm(s.host, c.close)
	c.secure()
	s.service.Connections.add(c)
	return c
}

func (c *serverConn) Prepare(frame []byte) func() {
	if c.awaits == bareToken {
		return func() { c.takeBareToken(frame) }
	}
	call := &Call{Session: &c.session, conn: c, frame: frame}
	if err := c.server.decode(call); err != nil {
		return func() { c.refuse(err) }
	}
	return func() {
		if err := c.identify(call); err != nil {
			c.refuse(err)
			return
		}
		c.use()
		if call.Next(); !call.ended {
			call.held = true
			c.conn.Hold()
		}
	}
}

// use puts off the end of an idle connection, and never that of a login.
func (c *serverConn) use() {
	c.lastUsed = c.server.service.Connections.tick()
	if idle := c.server.service.MaxIdle; c.awaits == anyRequest && idle > 0 && !c.closed {
		c.deadline.Set(idle)
	}
}

func (c *serverConn) warn(why error) {
	c.server.host.Emit(event.Warning{Text: fmt.Sprintf("closed the connection from %s: %v", c.session.RemoteAddr, why)})
}

func (c *serverConn) refuse(why error) {
	c.warn(why)
	c.close()
}

func (c *serverConn) close() {
	if !c.closed {
		c.closed = true
		c.deadline.Stop()
		c.conn.Close()
		c.server.service.Connections.remove(c)
	}
}

// Closed says nothing of a caller that only looked whether the port is open.
func (c *serverConn) Closed(err error) {
	if errors.Is(err, host.ErrHandshake) && !errors.Is(err, io.EOF) && !errors.Is(err, net.ErrClosed) {
		c.warn(err)
	}
	c.close()
}
