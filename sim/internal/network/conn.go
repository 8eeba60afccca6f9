package network

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/sim/internal/sched"
)

// conn is one end of a connection. It implements host.Conn.
type conn struct {
	port       *Port
	index      int // in port.conns
	peer       *conn
	out        pipe
	remoteAddr string
	thread     *sched.Thread
	receiver   host.Receiver

	inbox   sched.Queue[packet]
	waking  bool // a turn is on its way to the inbox
	held    bool
	opened  bool
	severed bool // the connection is over, and the node has yet to hear it
	closed  bool
	// resetInBoot is the boot of this machine that told the peer of the end, or 0.
	resetInBoot int
	// maxFrameBytes is 0 for no limit.
	maxFrameBytes int

	// On the dialling end.
	dialled host.DialReceiver
	early   [][]byte // frames sent before the connection opened
	spare   []byte   // memory for the next answer

	// On the accepting end.
	number   string
	listener *listener
	awaited  host.Awaited
}

func (c *conn) RemoteAddr() string { return c.remoteAddr }

func (*conn) Encrypt(*tls.Config) {}

func (*conn) PeerCertificate() *x509.Certificate { return nil }

func (c *conn) LimitFrames(maxBytes int) { c.maxFrameBytes = maxBytes }

func (c *conn) Hold() { c.held = true }

func (c *conn) Resume() {
	c.held = false
	c.wakeLater()
}

func (c *conn) Close() {
	if !c.closed {
		c.shut(c.thread.Now())
	}
}

func (c *conn) Send(parts ...host.Part) {
	if c.closed || c.severed {
		return
	}
	data, ok := c.join(parts)
	if ok && len(c.awaited) > 0 {
		var mute time.Duration
		data, mute = c.awaited.Apply(data)
		ok, c.peer.out.mutedUntil = data != nil, max(c.peer.out.mutedUntil, c.thread.Now()+mute)
	}
	switch {
	case !ok:
		c.sever()
	case !c.opened:
		c.early = append(c.early, data)
	default:
		c.sendFrame(data)
	}
}

// maxSpareBytes bounds what a connection keeps between two answers.
const maxSpareBytes = 64 << 10

// Recycle implements host.Recycler, for answers. A request may have been kept by whoever overheard it.
func (c *conn) Recycle(frame []byte) {
	if c.dialled != nil && cap(c.spare) < cap(frame) && cap(frame) <= maxSpareBytes {
		c.spare = frame[:0]
	}
}

// join makes a frame of its parts. It fails if a range reaches past its file.
func (c *conn) join(parts []host.Part) (data []byte, ok bool) {
	if len(parts) == 1 && parts[0].Range.Length == 0 {
		return slices.Clip(parts[0].Bytes), true
	}
	size := 0
	for _, part := range parts {
		size += part.Len()
	}
	data, c.peer.spare = slices.Grow(c.peer.spare, size)[:size], nil
	rest := data
	for _, part := range parts {
		rest = rest[copy(rest, part.Bytes):]
		if r := part.Range; r.Length > 0 {
			if n, _ := r.File.ReadAt(rest[:r.Length], r.Offset); n < r.Length {
				return nil, false
			}
			rest = rest[r.Length:]
		}
	}
	return data, true
}

func (c *conn) sendFrame(data []byte) {
	var hold time.Duration
	if network := c.port.network; c.dialled != nil && len(network.interceptions) > 0 {
		data, hold = network.intercept(c, data)
	}
	c.out.send(packet{frame, data}, c.thread.Now(), hold)
}

// sever resets the connection under both of its nodes.
func (c *conn) sever() {
	c.severed = true
	c.sendReset(c.thread.Now())
	c.inbox = sched.Queue[packet]{}
	c.inbox.Push(packet{kind: reset})
	c.wakeLater()
}

// giveUp ends a connection whose packets never got through. The peer learns of it with its next bytes.
func (c *conn) giveUp() {
	c.resetInBoot = 0
	if !c.closed {
		c.deliver(packet{kind: timedOut})
		c.severed = true
	}
}

// shut closes this end, after what it has sent.
func (c *conn) shut(at time.Duration) {
	c.closed = true
	c.inbox, c.early, c.awaited = sched.Queue[packet]{}, nil, nil
	c.port.detach(c)
	c.sendReset(at)
}

func (c *conn) sendReset(at time.Duration) {
	if !c.port.off && c.resetInBoot != c.port.boot {
		c.resetInBoot = c.port.boot
		c.out.send(packet{kind: reset}, at, 0)
	}
}

// arrive is the kernel's handling of a packet, which goes on while the node is paused.
func (c *conn) arrive(pk packet) {
	now := c.port.network.scheduler.Now()
	switch {
	case pk.kind == connect:
		c.answerConnect(now)
	case c.thread == nil: // the connection never came to be on this end
	case !c.closed && !c.severed:
		if pk.kind == reset || pk.kind == refused {
			c.resetInBoot = c.port.boot // the peer's end is gone, and needs no telling
		}
		c.deliver(pk)
	case pk.kind == frame || pk.kind == accepted:
		c.sendReset(now)
	}
}

func (c *conn) answerConnect(now time.Duration) {
	c.listener = c.port.listeners[c.number]
	if c.listener == nil {
		c.closed = true
		c.out.send(packet{kind: refused}, now, 0)
		return
	}
	c.opened = true
	c.port.attach(c, c.listener.thread)
	c.out.send(packet{kind: accepted}, now, 0)
	c.deliver(packet{kind: connect})
}

func (c *conn) deliver(pk packet) {
	c.inbox.Push(pk)
	if !c.waking && c.deliverable() {
		c.waking = true
		c.thread.Offer((*connTurn)(c))
	}
}

func (c *conn) deliverable() bool {
	return c.inbox.Len() > 0 && (!c.held || c.inbox.At(0).kind == accepted)
}

func (c *conn) wakeLater() {
	if !c.waking && c.deliverable() {
		c.waking = true
		c.port.network.scheduler.At(c.thread.Now(), (*connWake)(c))
	}
}

type (
	connWake conn
	connTurn conn
)

func (w *connWake) Run() { w.thread.Offer((*connTurn)(w)) }

// Run hands the node the first packet in the inbox.
func (t *connTurn) Run() {
	c := (*conn)(t)
	c.waking = false
	if c.deliverable() {
		c.handle(c.inbox.Pop())
		c.wakeLater()
	}
}

func (c *conn) handle(pk packet) {
	switch pk.kind {
	case connect:
		if !c.listener.open() {
			c.Close()
			return
		}
		c.maxFrameBytes = c.listener.maxFrameBytes
		c.receiver = c.listener.accept(c)
	case accepted:
		c.opened = true
		for _, data := range c.early {
			c.sendFrame(data)
		}
		c.early = nil
		c.dialled.Opened()
	case frame:
		if c.maxFrameBytes > 0 && len(pk.data) > c.maxFrameBytes {
			c.fail(host.ErrFrameTooLarge)
		} else if turn := c.receiver.Prepare(pk.data); turn != nil {
			turn()
		}
	case refused:
		c.fail(host.ErrRefused)
	case reset:
		c.fail(host.ErrReset)
	case timedOut:
		c.fail(fmt.Errorf("no answer to retransmissions: %w", host.ErrReset))
	}
}

func (c *conn) fail(err error) {
	c.Close()
	c.receiver.Closed(err)
}
