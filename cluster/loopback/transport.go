package loopback

import (
	"context"
	"net"
	"sync"
	"syscall"

	"github.com/brokerlab/brokerlab/net/tcp"
	"github.com/brokerlab/brokerlab/net/transport"
)

// nodeTransport is a node's way to the network. A node knows only the address that others dial: if the proxy stands
// there, the node is given a listener behind it.
type nodeTransport struct {
	network *network
	machine string
	inner   transport.Transport
}

func (n *network) transport(machine string) transport.Transport {
	if n.proxy == nil {
		return nodeTransport{n, machine, tcp.Transport{}}
	}
	return nodeTransport{n, machine, n.proxy.Transport(machine)}
}

// Dial waits for a node that has yet to listen for the first time. Nodes start together, and one that was refused
// would back off for longer than the whole start takes.
func (t nodeTransport) Dial(ctx context.Context, addr string) (transport.Stream, error) {
	if p := t.network.port(addr); p != nil {
		select {
		case <-p.opened:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return t.inner.Dial(ctx, addr)
}

func (t nodeTransport) Listen(addr string) (l transport.Listener, err error) {
	p := t.network.port(addr)
	if p != nil && t.network.proxy != nil {
		l, err = t.listenBehindProxy(p)
	} else {
		l, err = t.inner.Listen(addr)
	}
	if p != nil && err == nil {
		p.markOpened()
	}
	return l, err
}

func (t nodeTransport) listenBehindProxy(p *port) (transport.Listener, error) {
	backend, err := t.inner.Listen(anyPort)
	if err != nil {
		return nil, err
	}
	stopRelay, err := t.network.proxy.Relay(t.machine, p.addr, backend.Addr())
	if err != nil {
		backend.Close()
		return nil, err
	}
	t.network.setBackend(p, backend.Addr())
	return proxiedListener{backend, p.addr.String(), sync.OnceFunc(func() {
		t.network.setBackend(p, "")
		stopRelay()
		backend.Close()
	})}, nil
}

type proxiedListener struct {
	transport.Listener
	addr  string
	close func()
}

func (l proxiedListener) Addr() string { return l.addr }
func (l proxiedListener) Close()       { l.close() }

func (n *network) setBackend(p *port, addr string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	p.backend = addr
}

func (n *network) backend(p *port) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return p.backend
}

// Dial is for the lab's own clients. It goes past the proxy, so that no fault on links blinds them.
func (c *Cluster) Dial(ctx context.Context, network, addr string) (net.Conn, error) {
	return c.target.dialPastProxy(ctx, network, addr)
}

func (n *network) dialPastProxy(ctx context.Context, network, addr string) (net.Conn, error) {
	var dialer net.Dialer
	p := n.port(addr)
	if p == nil || n.proxy == nil {
		return dialer.DialContext(ctx, network, addr)
	}
	if backend := n.backend(p); backend != "" {
		conn, err := dialer.DialContext(ctx, network, backend)
		if err != nil || n.backend(p) == backend {
			return conn, err
		}
		_ = conn.Close() // The node has gone meanwhile, and the port may be somebody else's.
	}
	return nil, &net.OpError{Op: "dial", Net: network, Addr: p.addr, Err: syscall.ECONNREFUSED}
}

// bypass is Cluster.Dial for the director.
type bypass struct {
	tcp.Transport
	network *network
}

func (b bypass) Dial(ctx context.Context, addr string) (transport.Stream, error) {
	conn, err := b.network.dialPastProxy(ctx, "tcp", addr)
	if err != nil {
		return nil, err
	}
	return b.Adopt(conn.(*net.TCPConn))
}
