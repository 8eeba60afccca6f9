package live

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"sync"
	"time"

	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/transport"
)

// acceptBackoff is the wait after a failure to accept, which mostly means that descriptors ran out.
const acceptBackoff = 50 * time.Millisecond

// sockets is all that a node has open on the network.
type sockets struct {
	mu        sync.Mutex
	closed    bool
	conns     map[*conn]struct{}
	listeners map[*listener]struct{}
	accepted  int
}

// add reports false if the node is dead, or has accepted as many connections as it may.
func (s *sockets) add(c *conn, maxAccepted int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || c.accepted && s.accepted >= maxAccepted {
		return false
	}
	if c.accepted {
		s.accepted++
	}
	s.conns[c] = struct{}{}
	return true
}

func (s *sockets) remove(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.conns, c)
	if c.accepted {
		s.accepted--
	}
}

func (s *sockets) closeAll(endStream func(transport.Stream)) {
	s.mu.Lock()
	s.closed = true
	conns, listeners := s.conns, s.listeners
	s.conns, s.listeners = nil, nil
	s.mu.Unlock()
	for l := range listeners {
		l.bound.Close()
	}
	for c := range conns {
		c.end(endStream)
	}
}

type listener struct {
	node          *node
	bound         transport.Listener
	maxFrameBytes int
	accept        func(host.Conn) host.Receiver
	// closed is guarded by the node's lock.
	closed bool
}

func (n *node) Listen(addr string, maxFrameBytes int, accept func(host.Conn) host.Receiver) (host.Listener, error) {
	// The lock spans the binding, so that a node that is killed meanwhile cannot keep the port from the next.
	n.sockets.mu.Lock()
	defer n.sockets.mu.Unlock()
	if n.sockets.closed {
		return nil, net.ErrClosed
	}
	bound, err := n.machine.options.Transport.Listen(addr)
	if err != nil {
		return nil, err
	}
	l := &listener{node: n, bound: bound, maxFrameBytes: maxFrameBytes, accept: accept}
	n.sockets.listeners[l] = struct{}{}
	n.machine.goroutines.Go(l.acceptAll)
	return l, nil
}

func (l *listener) Addr() string { return l.bound.Addr() }

func (l *listener) Close() {
	l.closed = true
	l.bound.Close()
	l.node.sockets.mu.Lock()
	defer l.node.sockets.mu.Unlock()
	delete(l.node.sockets.listeners, l)
}

func (l *listener) acceptAll() {
	n := l.node
	for {
		stream, err := l.bound.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(acceptBackoff)
			continue
		}
		c := newConn(n, stream.RemoteAddr(), l.maxFrameBytes)
		c.accepted, c.out.stream = true, stream
		if !n.sockets.add(c, n.machine.options.MaxConnections) {
			stream.Reset()
			continue
		}
		n.machine.goroutines.Go(func() { l.serve(c, stream) })
	}
}

func (l *listener) serve(c *conn, stream transport.Stream) {
	l.node.take(func() {
		if l.closed {
			c.reset()
			return
		}
		c.opened = true
		c.receiver = l.accept(c)
	})
	if c.receiver == nil {
		return
	}
	if stream, err := c.shakeHands(l.node.life, stream); err != nil {
		c.deliverClose(err)
	} else {
		c.attach(stream)
		c.receive(stream)
	}
}

func (n *node) Dial(addr string, r host.DialReceiver) host.Conn {
	c := newConn(n, addr, math.MaxInt32)
	c.receiver = r
	ctx, cancel := context.WithCancel(n.life)
	c.cancelDial = cancel
	if !n.sockets.add(c, 0) {
		c.closed = true
		return c
	}
	n.machine.goroutines.Go(func() {
		stream, err := n.machine.options.Transport.Dial(ctx, addr)
		if err == nil {
			n.take(func() {}) // The turn that dialled may yet call Encrypt.
			stream, err = c.shakeHands(ctx, stream)
		}
		cancel()
		if err != nil {
			c.deliverClose(fmt.Errorf("%w (%w)", host.ErrRefused, err))
			return
		}
		n.take(func() {
			if c.opened = c.attach(stream); c.opened {
				c.flushAfterTurn()
				r.Opened()
			}
		})
		if !c.opened {
			stream.Close()
			return
		}
		c.receive(stream)
	})
	return c
}
