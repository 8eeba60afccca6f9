package maelstrom

import (
	"encoding/json"
	"time"

	"github.com/brokerlab/brokerlab/net/maelstrom/internal/link"
)

// gather is how long a write waits for others to share its message.
const gather = time.Millisecond

// peer gives a link its clock and its goroutine.
type peer struct {
	network *Network
	node    string
	link    *link.Link
	timer   *time.Timer
	wakeAt  time.Duration
	stop    chan struct{}
}

// peer needs the lock.
func (n *Network) peer(node string) *peer {
	if p := n.peers[node]; p != nil {
		return p
	}
	p := &peer{network: n, node: node, timer: time.NewTimer(0), stop: make(chan struct{})}
	if node == n.self {
		p.link = link.New(0, p.admit)
	} else {
		p.link = link.New(gather, p.admit)
	}
	n.peers[node] = p
	go p.run()
	return p
}

// schedule follows each call to the link or its streams, under the lock.
func (p *peer) schedule() {
	if deadline := p.link.Deadline(); deadline < p.wakeAt {
		p.wakeAt = deadline
		p.timer.Reset(deadline - p.network.now())
	}
}

func (p *peer) run() {
	defer p.timer.Stop()
	for {
		select {
		case <-p.stop:
			return
		case <-p.timer.C:
		}
		for _, message := range p.poll() {
			if raw, err := json.Marshal(body{MessageType, message}); err == nil {
				_ = p.network.send(p.node, raw) // The link sends again whatever is lost.
			}
		}
	}
}

// poll returns the messages that have to leave the node.
func (p *peer) poll() []link.Message {
	n := p.network
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.closed {
		return nil
	}
	messages := p.link.Poll(n.now())
	if p.node == n.self {
		for _, message := range messages {
			p.link.Receive(n.now(), message)
		}
		messages = nil
	}
	p.wakeAt = link.Never
	p.schedule()
	return messages
}
