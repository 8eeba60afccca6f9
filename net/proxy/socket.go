package proxy

import (
	"crypto/tls"
	"io"
	"net"

	"github.com/brokerlab/brokerlab/net/security"
)

// Terminate makes the proxy stand at the end of each TLS connection, and open another to its backend, so that it still sees
// whose each connection is, and each request. It must come before any front. It does nothing for a realm without TLS.
func (p *Proxy) Terminate(realm *security.Realm) (err error) {
	p.realm = realm
	p.serverTLS, err = realm.ServerTLS()
	return err
}

// socket is one end of a relay. Reads and writes go through TLS if the proxy has that, whose handshake comes with the first.
type socket struct {
	io.ReadWriter
	tcp *net.TCPConn
}

func (p *Proxy) accepted(conn *net.TCPConn) *socket {
	if p.serverTLS == nil {
		return &socket{conn, conn}
	}
	return &socket{tls.Server(conn, p.serverTLS), conn}
}

func (p *Proxy) dialled(conn *net.TCPConn) *socket {
	if p.serverTLS == nil {
		return &socket{conn, conn}
	}
	return &socket{tls.Client(conn, p.realm.Client(security.LabUser).TLS(conn.RemoteAddr().String())), conn}
}

func (s *socket) closeWrite() {
	if encrypted, ok := s.ReadWriter.(*tls.Conn); ok {
		_ = encrypted.CloseWrite()
	}
	_ = s.tcp.CloseWrite()
}

func (s *socket) close() { _ = s.tcp.Close() }
func (s *socket) reset() { reset(s.tcp) }
