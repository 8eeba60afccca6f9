package wire

import (
	"bytes"
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/host"
)

// maxScratchBytes bounds the encoding buffer that is kept between messages.
const maxScratchBytes = 256 << 10

const sizePrefixBytes = 4

// Call is a request that is being served. Exactly one of Reply, ReplyFetch, NoReply and Drop ends it.
type Call struct {
	*Session
	// Caller is the session's client, unless a step has found that a broker sent the request on another's behalf.
	Caller Identity
	Route  *Route
	// Request is for the chain. It is nil once the handler has had its first turn.
	Request kmsg.Request

	conn     *serverConn
	frame    []byte
	header   RequestHeader
	clientID []byte
	// steps counts the steps of the chain that the call has reached.
	steps      int
	handle     func(*Call)
	amendments []func(kmsg.Response)
	throttle   time.Duration
	held       bool
	ended      bool
}

func (c *Call) read() error {
	c.Request = c.Route.NewRequest()
	c.Request.SetVersion(c.header.Version)
	clientID, body, err := splitRequest(c.frame, c.Request.IsFlexible())
	if err != nil {
		return err
	}
	c.clientID = clientID
	if err := c.conn.layouts.checkEntries(c.header, body); err != nil {
		return err
	}
	return c.Request.ReadFrom(body)
}

// Next passes the call to the next step of the chain, and after the last to its route's handler.
func (c *Call) Next() {
	if chain := c.conn.server.service.Chain; c.steps < len(chain) && !c.Route.skipsChain {
		c.steps++
		chain[c.steps-1](c)
		return
	}
	c.handle(c)
	if c.Route.recyclesFrames {
		c.clientID = nil
		host.Recycle(c.conn.conn, c.frame)
	}
	c.Request, c.frame, c.handle = nil, nil, nil
}

// ClientID is the name that the client gave itself.
func (c *Call) ClientID() string { return string(c.clientID) }

// RequestBytes is the request's size. Like Request, it is for the chain.
func (c *Call) RequestBytes() int { return sizePrefixBytes + len(c.frame) }

// Amend lets a step change the answer that is given to Reply. The last to be added comes first.
func (c *Call) Amend(amend func(kmsg.Response)) { c.amendments = append(c.amendments, amend) }

// Throttle has the answer name a time, for which the connection is then not read (KIP-219). The longest time counts, and
// is returned.
func (c *Call) Throttle(d time.Duration) time.Duration {
	c.throttle = max(c.throttle, min(d, math.MaxInt32*time.Millisecond).Round(time.Millisecond))
	return c.throttle
}

// Reply sends the answer, in the request's version.
func (c *Call) Reply(resp kmsg.Response) {
	resp.SetVersion(c.header.Version)
	for _, amend := range slices.Backward(c.amendments) {
		amend(resp)
	}
	if throttled, ok := resp.(kmsg.SetThrottleResponse); ok && c.throttle > 0 {
		throttled.SetThrottle(int32(c.throttle.Milliseconds()))
	}
	encoded := resp.AppendTo(c.responseHeader(hasHeaderTags(resp)))
	c.conn.conn.Send(host.Part{Bytes: detach(encoded, &c.conn.server.scratch)})
	c.NoReply()
}

// NoReply ends a request that takes no answer.
func (c *Call) NoReply() {
	if c.ended {
		panic("wire: a " + kmsg.NameForKey(c.header.Key) + " call was ended twice")
	}
	c.ended = true
	switch {
	case c.throttle > 0:
		c.conn.use()
		c.conn.conn.Hold()
		c.conn.server.host.After(c.throttle, c.conn.conn.Resume)
	case c.held:
		c.conn.use()
		c.conn.conn.Resume()
	}
}

// Drop closes the connection in place of an answer.
func (c *Call) Drop() {
	c.ended = true
	c.conn.close()
}

func (c *Call) responseHeader(tags bool) []byte {
	dst := kbin.AppendInt32(c.conn.server.scratch[:0], c.header.CorrelationID)
	if tags {
		dst = append(dst, 0)
	}
	return dst
}

// detach takes a message that was encoded into *scratch, and returns it in memory of its own. Encoding into a kept
// buffer and copying once costs less than growing a new buffer for each message.
func detach(encoded []byte, scratch *[]byte) []byte {
	if cap(encoded) > maxScratchBytes {
		return encoded
	}
	*scratch = encoded
	return bytes.Clone(encoded)
}

// ReplyAfter starts each part of a request, and sends resp once all of them have called done.
func (c *Call) ReplyAfter(resp kmsg.Response, parts int, start func(part int, done func())) {
	Gather(parts, start, func() { c.Reply(resp) })
}

// Gather starts each part of some work, and calls then, perhaps before it returns, once all of them have called done.
func Gather(parts int, start func(part int, done func()), then func()) {
	left := parts + 1
	done := func() {
		if left--; left == 0 {
			then()
		}
	}
	for i := range parts {
		start(i, done)
	}
	done()
}

// Code is an error as an answer carries it: 0 for none.
func Code(err *kerr.Error) int16 {
	if err == nil {
		return 0
	}
	return err.Code
}
