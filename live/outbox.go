package live

import (
	"sync"
	"time"

	"github.com/brokerlab/brokerlab/live/internal/files"
	"github.com/brokerlab/brokerlab/net/transport"
)

const (
	// behindBytes is how much may be queued for a peer, beyond the kernel's buffer, before its frames are left unread.
	behindBytes = 64 << 10
	// maxSparePieces bounds the capacity that an idle connection keeps from one large frame.
	maxSparePieces = 256
)

// outbox is what a connection has yet to send.
type outbox struct {
	mu sync.Mutex
	// stream is nil until a dialled connection opens, and never changes once anything has been sent.
	stream transport.Stream
	// queue is what no writer has taken yet. It trades places with spare.
	queue, spare []transport.Piece
	// queuedBytes is all that is unsent, and memoryBytes the part of it that is not in files.
	queuedBytes, memoryBytes int
	// writing is set while a goroutine has taken pieces. That goroutine goes on until the queue is empty.
	writing bool
	// deadline is set once the connection is to end after what is queued.
	deadline *time.Timer
	ended    bool
}

// attach gives a connection its stream, unless it has ended.
func (c *conn) attach(stream transport.Stream) bool {
	c.out.mu.Lock()
	defer c.out.mu.Unlock()
	if !c.out.ended {
		c.out.stream = stream
	}
	return !c.out.ended
}

func (c *conn) enqueue(pieces []transport.Piece) {
	o := &c.out
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.ended {
		releaseAll(pieces)
		return
	}
	o.queue = append(o.queue, pieces...)
	for _, p := range pieces {
		o.queuedBytes += p.Len()
		o.memoryBytes += len(p.Bytes)
	}
}

func (c *conn) isBehind() bool {
	c.out.mu.Lock()
	defer c.out.mu.Unlock()
	return c.out.queuedBytes > behindBytes && !c.out.ended
}

// flush writes what is queued without waiting for the peer, and leaves the rest to a goroutine.
func (c *conn) flush() {
	o := &c.out
	o.mu.Lock()
	if o.writing || o.ended || o.stream == nil {
		o.mu.Unlock()
		return
	}
	o.writing = true
	o.mu.Unlock()
	for taken := c.takeQueue(nil); taken != nil; taken = c.takeQueue(taken) {
		if rest := c.write(taken); len(rest) > 0 {
			c.catchUpLater(taken, rest)
			return
		}
	}
}

// catchUpLater goes on as the connection's writer, at the pace of its peer.
func (c *conn) catchUpLater(taken, rest []transport.Piece) {
	c.node.machine.goroutines.Go(func() {
		debt := unsentDebt{conn: c}
		defer c.node.unsent.settle(&debt)
		for ; taken != nil; rest = taken {
			for len(rest) > 0 {
				if c.accepted {
					c.node.unsent.charge(&debt, c.unsentMemory())
				}
				if err := c.out.stream.AwaitRoom(); err != nil {
					c.abandon(rest)
					break
				}
				rest = c.write(rest)
			}
			taken = c.takeQueue(taken)
		}
	})
}

func (c *conn) unsentMemory() int {
	c.out.mu.Lock()
	defer c.out.mu.Unlock()
	return c.out.memoryBytes
}

// takeQueue gives the writer its next pieces in exchange for those it is done with. Nil ends its work.
func (c *conn) takeQueue(done []transport.Piece) []transport.Piece {
	o := &c.out
	o.mu.Lock()
	if done != nil && cap(done) <= maxSparePieces {
		o.spare = done[:0]
	}
	if taken := o.queue; len(taken) > 0 {
		o.queue, o.spare = o.spare, nil
		o.mu.Unlock()
		return taken
	}
	o.writing = false
	closing := o.deadline != nil
	o.mu.Unlock()
	if closing {
		c.end(transport.Stream.Close)
	}
	return nil
}

// write makes one attempt, and returns the pieces that are left.
func (c *conn) write(pieces []transport.Piece) []transport.Piece {
	o := &c.out
	sentBytes, err := o.stream.Write(pieces)
	if err != nil {
		c.abandon(pieces)
		return nil
	}
	rest, freedBytes := advance(pieces, sentBytes)
	o.mu.Lock()
	caughtUp := o.queuedBytes > behindBytes && o.queuedBytes-sentBytes <= behindBytes
	o.queuedBytes -= sentBytes
	o.memoryBytes -= freedBytes
	o.mu.Unlock()
	if caughtUp {
		signal(c.wake)
	}
	return rest
}

// advance drops n bytes from the front of pieces, and says how many of those were in memory.
func advance(pieces []transport.Piece, n int) (rest []transport.Piece, memoryBytes int) {
	for n > 0 {
		p := &pieces[0]
		step := min(n, p.Len())
		n -= step
		if p.File == nil {
			p.Bytes = p.Bytes[step:]
			memoryBytes += step
		} else {
			p.Offset += int64(step)
			p.Length -= step
		}
		if p.Len() == 0 {
			releaseAll(pieces[:1])
			pieces = pieces[1:]
		}
	}
	return pieces, memoryBytes
}

// abandon ends a connection that cannot be written to. Its reader then tells the receiver.
func (c *conn) abandon(unsent []transport.Piece) {
	releaseAll(unsent)
	c.reset()
}

// endWhenSent makes the writer end the connection once the queue is empty.
func (c *conn) endWhenSent() {
	c.out.mu.Lock()
	defer c.out.mu.Unlock()
	if !c.out.ended {
		c.out.deadline = time.AfterFunc(c.node.machine.options.StallTimeout, c.reset)
	}
}

func (c *conn) reset() { c.end(transport.Stream.Reset) }

// end drops what is queued and ends the stream in the given way. Only the first call counts.
func (c *conn) end(endStream func(transport.Stream)) {
	o := &c.out
	o.mu.Lock()
	if o.ended {
		o.mu.Unlock()
		return
	}
	o.ended = true
	releaseAll(o.queue)
	o.queue = nil
	if o.deadline != nil {
		o.deadline.Stop()
	}
	stream := o.stream
	o.mu.Unlock()
	c.node.sockets.remove(c)
	if stream != nil {
		endStream(stream)
	}
	signal(c.wake)
}

func releaseAll(pieces []transport.Piece) {
	for _, p := range pieces {
		files.Release(p)
	}
	clear(pieces)
}
