package live

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/brokerlab/brokerlab/net/tlsstream"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/live/internal/files"
	"github.com/brokerlab/brokerlab/net/transport"
)

// conn implements host.Conn. It has one goroutine that reads, and a second only while its peer is behind.
type conn struct {
	node       *node
	remoteAddr string
	accepted   bool
	receiver   host.Receiver
	cancelDial context.CancelFunc
	// wake tells the reader that what it waits for may have changed.
	wake chan struct{}

	// The node's lock guards these.
	opened, held, closed, unflushed bool
	// tlsConfig is set in the turn that dials or accepts, and peer before the next.
	tlsConfig *tls.Config
	peer      *x509.Certificate
	// maxFrameBytes is read as each frame begins, when a turn may be running.
	maxFrameBytes atomic.Int64

	out outbox
}

func newConn(n *node, remoteAddr string, maxFrameBytes int) *conn {
	c := &conn{node: n, remoteAddr: remoteAddr, wake: make(chan struct{}, 1)}
	c.LimitFrames(maxFrameBytes)
	return c
}

func (c *conn) RemoteAddr() string { return c.remoteAddr }
func (c *conn) Hold()              { c.held = true }

func (c *conn) Encrypt(config *tls.Config)         { c.tlsConfig = config }
func (c *conn) PeerCertificate() *x509.Certificate { return c.peer }
func (c *conn) LimitFrames(maxBytes int)           { c.maxFrameBytes.Store(int64(maxBytes)) }

// shakeHands returns the stream that carries frames: the same one, unless Encrypt was called.
func (c *conn) shakeHands(ctx context.Context, stream transport.Stream) (transport.Stream, error) {
	if c.tlsConfig == nil {
		return stream, nil
	}
	ctx, cancel := context.WithTimeout(ctx, c.node.machine.options.StallTimeout)
	defer cancel()
	encrypted := tlsstream.Over(stream, c.tlsConfig, c.accepted)
	if err := encrypted.Handshake(ctx); err != nil {
		stream.Close()
		return nil, fmt.Errorf("%w: %w", host.ErrHandshake, err)
	}
	c.peer = encrypted.PeerCertificate()
	return encrypted, nil
}

func (c *conn) Resume() {
	if c.held {
		c.held = false
		signal(c.wake)
	}
}

func (c *conn) Send(parts ...host.Part) {
	if c.closed {
		return
	}
	var few [8]transport.Piece
	prefix := make([]byte, sizePrefixBytes)
	pieces, frameBytes := append(few[:0], transport.Piece{Bytes: prefix}), 0
	for _, part := range parts {
		frameBytes += part.Len()
		if len(part.Bytes) > 0 {
			pieces = append(pieces, transport.Piece{Bytes: part.Bytes})
		} else if part.Range.Length > 0 {
			piece, err := files.Retain(part.Range)
			if err != nil {
				releaseAll(pieces)
				c.reset()
				return
			}
			pieces = append(pieces, piece)
		}
	}
	binary.BigEndian.PutUint32(prefix, uint32(frameBytes))
	c.enqueue(pieces)
	c.flushAfterTurn()
}

func (c *conn) Close() {
	if c.closed {
		return
	}
	c.closed = true
	signal(c.wake)
	if !c.opened {
		// The receiver will never hear Opened, and so may count on nothing having reached a socket.
		c.cancelDial()
		c.end(transport.Stream.Close)
		return
	}
	c.endWhenSent()
	c.flushAfterTurn()
}

func (c *conn) flushAfterTurn() {
	if !c.unflushed {
		c.unflushed = true
		c.node.unflushed = append(c.node.unflushed, c)
	}
}

// receive delivers frames until the connection ends. It reads the next one only after the turn of the last.
func (c *conn) receive(stream transport.Stream) {
	frames := newFrameReader(c, stream)
	defer frames.refund()
	for {
		frame, err := frames.next()
		if err != nil {
			frames.refund()
			if !errors.Is(err, host.ErrFrameTooLarge) {
				err = fmt.Errorf("%w (%w)", host.ErrReset, err)
			}
			c.deliverClose(err)
			return
		}
		var turn func()
		if failure := catch(func() { turn = c.receiver.Prepare(frame) }); failure != nil {
			// Prepare does not touch the node, so whatever a frame did to it costs only this connection.
			c.node.take(func() { c.node.Emit(event.InvariantBroken{Rule: failure.Error() + "\n" + failure.Stack}) })
			c.deliverClose(failure)
			return
		}
		if !c.deliver(turn) {
			return
		}
		frames.refund()
		// Only one side may wait for the other to read, or two that both have much to send would wait for ever.
		for c.accepted && c.isBehind() {
			if !c.node.await(c.wake) {
				return
			}
		}
	}
}

// deliver runs a turn once the connection is not held. It reports false if the receiver is to hear nothing more.
func (c *conn) deliver(turn func()) bool {
	for c.node.enter() {
		held, closed := c.held, c.closed
		if !held && !closed && turn != nil {
			c.node.run(turn)
			closed = c.closed
		}
		c.node.leave()
		if closed || !held {
			return !closed
		}
		c.node.await(c.wake)
	}
	return false
}

func (c *conn) deliverClose(err error) {
	c.deliver(func() {
		c.Close()
		c.receiver.Closed(err)
	})
}
