package wire

import (
	"bytes"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/host"
)

// maxScratchBytes bounds the encoding buffer that is kept between messages.
const maxScratchBytes = 256 << 10

// Call is a request that is being served. Exactly one of Reply, ReplyFetch, NoReply and Drop ends it.
type Call struct {
	conn     *serverConn
	header   RequestHeader
	clientID []byte
	borrows  bool
	held     bool
	ended    bool
}

// read fills req, whose version is set, from a whole frame.
func (c *Call) read(req kmsg.Request, frame []byte) error {
	clientID, body, err := splitRequest(frame, req.IsFlexible())
	if err != nil {
		return err
	}
	c.clientID = clientID
	if err := c.conn.layouts.checkEntries(c.header, body); err != nil {
		return err
	}
	return req.ReadFrom(body)
}

// ClientID is the name that the client gave itself.
func (c *Call) ClientID() string { return string(c.clientID) }

// RemoteAddr is the client's host:port.
func (c *Call) RemoteAddr() string { return c.conn.conn.RemoteAddr() }

// Listener is the name of the listener that took the request.
func (c *Call) Listener() string { return c.conn.server.service.Listener }

// Reply sends the answer, in the request's version.
func (c *Call) Reply(resp kmsg.Response) {
	resp.SetVersion(c.header.Version)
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
	if c.held {
		c.conn.conn.Resume()
	}
}

// Drop closes the connection in place of an answer.
func (c *Call) Drop() {
	c.ended = true
	c.conn.conn.Close()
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
