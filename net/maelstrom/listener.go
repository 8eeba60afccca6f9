package maelstrom

import (
	"fmt"
	"math"
	"net"
	"slices"
	"strconv"
	"sync"

	"github.com/brokerlab/brokerlab/net/maelstrom/internal/link"
	"github.com/brokerlab/brokerlab/net/transport"
)

const (
	// maxBacklog is how many streams may wait for Accept. Further dials are refused.
	maxBacklog = 1024
	// freePorts is how many of the highest ports stand for listeners on port 0, and for the ends that dialed.
	freePorts = 1 << 14
)

type listener struct {
	network *Network
	port    uint16
	backlog []*stream
	changed sync.Cond
	closed  bool
}

// Listen binds a node:port, whose node must be this one. Port 0 picks a free port.
func (n *Network) Listen(addr string) (transport.Listener, error) {
	node, port, err := splitAddress(addr)
	if err != nil {
		return nil, fmt.Errorf("listen %s: %w", addr, err)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if port == 0 {
		for port = math.MaxUint16; n.listeners[port] != nil && port > math.MaxUint16-freePorts; {
			port--
		}
	}
	switch {
	case n.closed:
		return nil, fmt.Errorf("listen %s: %w", addr, net.ErrClosed)
	case node != n.self:
		return nil, fmt.Errorf("listen %s: this node is %s", addr, n.self)
	case n.listeners[port] != nil:
		return nil, fmt.Errorf("listen %s: address already in use", addr)
	}
	l := &listener{network: n, port: port, changed: sync.Cond{L: &n.mu}}
	n.listeners[port] = l
	return l, nil
}

// admit hands a stream that the peer dialed to its listener.
func (p *peer) admit(end *link.Stream) bool {
	l := p.network.listeners[end.Port()]
	if l == nil || len(l.backlog) == maxBacklog {
		return false
	}
	l.backlog = append(l.backlog, p.newStream(end, joinAddress(p.node, math.MaxUint16-int(end.Number()%freePorts))))
	l.changed.Signal()
	return true
}

func joinAddress(node string, port int) string { return net.JoinHostPort(node, strconv.Itoa(port)) }

func (l *listener) Addr() string { return joinAddress(l.network.self, int(l.port)) }

func (l *listener) Accept() (transport.Stream, error) {
	l.network.mu.Lock()
	defer l.network.mu.Unlock()
	for len(l.backlog) == 0 {
		if l.closed {
			return nil, fmt.Errorf("accept %s: %w", l.Addr(), net.ErrClosed)
		}
		l.changed.Wait()
	}
	s := l.backlog[0]
	l.backlog = slices.Delete(l.backlog, 0, 1)
	return s, nil
}

func (l *listener) Close() {
	l.network.mu.Lock()
	defer l.network.mu.Unlock()
	l.close()
}

func (l *listener) close() {
	if l.closed {
		return
	}
	delete(l.network.listeners, l.port)
	for _, s := range l.backlog {
		s.reset()
	}
	l.closed, l.backlog = true, nil
	l.changed.Broadcast()
}
