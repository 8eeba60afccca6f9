package maelstromtest

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"
)

// network carries the messages of nodes and clients, and keeps each breach of Maelstrom's rules.
type network struct {
	// inputs is complete before any node's output is read.
	inputs map[string]io.Writer
	// latency is the mean of the exponential delay between nodes. The delays reorder messages.
	latency                      time.Duration
	lastID                       atomic.Int64
	peerMessages, clientMessages atomic.Int64

	mu       sync.Mutex
	severed  map[link]bool
	open     map[link]call
	breaches []error
}

type link struct{ src, dest string }

type call struct {
	asked    request
	answered chan reply
}

// noReply stands in for a reply that is missing or malformed: the outcome is unknown.
var noReply = reply{Type: "error", Text: "no valid reply"}

func newNetwork(latency time.Duration) *network {
	return &network{inputs: map[string]io.Writer{}, latency: latency, open: map[link]call{}}
}

func (n *network) breach(err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	const enough = 10
	if len(n.breaches) < enough {
		n.breaches = append(n.breaches, err)
	}
}

func (n *network) err() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	return errors.Join(n.breaches...)
}

// sever drops whatever arrives over these links from now on, and heals the rest.
func (n *network) sever(links map[link]bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.severed = links
}

// listen routes a node's output until it ends.
func (n *network) listen(node string, output io.Reader) {
	for lines := bufio.NewReader(output); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		if err := n.route(node, line); err != nil {
			n.breach(fmt.Errorf("%s printed %.200q: %w", node, line, err))
		}
	}
}

func (n *network) route(node string, line []byte) error {
	e, err := parseEnvelope(node, line)
	if err != nil {
		return err
	}
	if n.inputs[e.Dest] != nil {
		n.peerMessages.Add(1)
		return n.deliver(e, time.Duration(rand.ExpFloat64()*float64(n.latency)))
	}
	n.clientMessages.Add(1)
	c, waiting := n.take(link{e.Dest, node})
	if !waiting {
		return fmt.Errorf("%q is no node, and awaits no reply from it", e.Dest)
	}
	r, err := parseReply(c.asked, e.Body)
	if err != nil {
		r = noReply
	}
	c.answered <- r
	return err
}

func (n *network) take(l link) (call, bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	c, waiting := n.open[l]
	delete(n.open, l)
	return c, waiting
}

func (n *network) deliver(e envelope, delay time.Duration) error {
	e.ID = n.lastID.Add(1)
	line, err := json.Marshal(e)
	if err != nil {
		return err
	}
	if len(line) > maxLineBytes {
		return fmt.Errorf("a line of %d bytes is too long for %s to read", len(line), e.Dest)
	}
	time.AfterFunc(delay, func() {
		n.mu.Lock()
		dropped := n.severed[link{e.Src, e.Dest}]
		n.mu.Unlock()
		if !dropped {
			// A file takes one write at a time. A write fails only if the node has ended, which its owner reports.
			_, _ = n.inputs[e.Dest].Write(append(line, '\n'))
		}
	})
	return nil
}

// call makes a client's one request in flight. Silence is a breach, since a later reply would stop Maelstrom
// from reading that node for good.
func (n *network) call(client, node string, asked request, timeout time.Duration) reply {
	asked.MsgID = n.lastID.Add(1)
	c := call{asked, make(chan reply, 1)}
	n.mu.Lock()
	n.open[link{client, node}] = c
	n.mu.Unlock()
	n.clientMessages.Add(1)
	body, err := json.Marshal(asked)
	if err == nil {
		err = n.deliver(envelope{Src: client, Dest: node, Body: body}, 0)
	}
	if err != nil {
		n.breach(err)
	}
	select {
	case r := <-c.answered:
		return r
	case <-time.After(timeout):
		n.take(link{client, node})
		n.breach(fmt.Errorf("%s did not answer %s within %s", node, body, timeout))
		return noReply
	}
}
