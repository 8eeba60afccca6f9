// Package maelstrom is the transport on Maelstrom's messages, which may be delayed, reordered, repeated or lost. All
// the streams between two nodes share one numbered sequence of messages, which are sent until acknowledged.
//
// Maelstrom runs each node as a process that reads and writes lines of JSON, and injects faults between them. A broker
// needs ordered streams of bytes, so this package stands where TCP would. The protocol is in internal/link. Here are
// the goroutines, the clock and the ports.
package maelstrom

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"strconv"
	"sync"
	"time"

	"github.com/brokerlab/brokerlab/net/maelstrom/internal/link"
	"github.com/brokerlab/brokerlab/net/transport"
)

// MessageType is the type of every body that peers exchange. No such body has msg_id, in_reply_to, code or text.
const MessageType = "streams"

type body struct {
	Type string `json:"type"`
	link.Message
}

// Network is one node's transport. Its addresses are a node and a port, such as "n1:9092".
// A node must keep the same Network for as long as its peers keep theirs.
type Network struct {
	self    string
	send    func(dest string, body json.RawMessage) error
	started time.Time

	// mu guards the fields below, and those of every peer, listener and stream.
	mu        sync.Mutex
	peers     map[string]*peer
	listeners map[uint16]*listener
	closed    bool
}

// NewNetwork returns the transport of the node self. It calls send from one goroutine for each peer, and never for self.
// A message whose send fails counts as lost.
func NewNetwork(self string, send func(dest string, body json.RawMessage) error) *Network {
	return &Network{
		self: self, send: send, started: time.Now(),
		peers: map[string]*peer{}, listeners: map[uint16]*listener{},
	}
}

func (n *Network) now() time.Duration { return time.Since(n.started) }

// Deliver takes a body that src sent. Any goroutine may call it. A body that is not of this transport counts as lost.
func (n *Network) Deliver(src string, raw json.RawMessage) {
	var b body
	if json.Unmarshal(raw, &b) != nil || b.Type != MessageType || src == n.self {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if !n.closed {
		p := n.peer(src)
		p.link.Receive(n.now(), b.Message)
		p.schedule()
	}
}

// Close ends every listener and stream, and tells the peers nothing. It does not wait for a send that is under way.
func (n *Network) Close() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.closed {
		return
	}
	n.closed = true
	for _, l := range n.listeners {
		l.close()
	}
	for _, p := range n.peers {
		p.link.Abandon()
		close(p.stop)
	}
}

// Dial opens a stream to a node:port. It fails if the node answers that nothing listens there.
func (n *Network) Dial(ctx context.Context, addr string) (transport.Stream, error) {
	s, err := n.dial(ctx, addr)
	if err != nil {
		return nil, fmt.Errorf("dial %s: %w", addr, err)
	}
	return s, nil
}

func (n *Network) dial(ctx context.Context, addr string) (*stream, error) {
	node, port, err := splitAddress(addr)
	if err != nil {
		return nil, err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.closed {
		return nil, net.ErrClosed
	}
	p := n.peer(node)
	s := p.newStream(p.link.Dial(n.now(), port), addr)
	p.schedule()
	defer context.AfterFunc(ctx, func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		s.changed.Broadcast()
	})()
	for ctx.Err() == nil {
		if open, err := s.end.Open(); open || err != nil {
			return s, err
		}
		s.changed.Wait()
	}
	s.reset()
	return nil, ctx.Err()
}

func splitAddress(addr string) (node string, port uint16, err error) {
	node, digits, err := net.SplitHostPort(addr)
	if err != nil {
		return "", 0, err
	}
	number, err := strconv.ParseUint(digits, 10, 16)
	if err != nil || node == "" {
		return "", 0, fmt.Errorf("address %q is not a node and a port from 0 to 65535", addr)
	}
	return node, uint16(number), nil
}
