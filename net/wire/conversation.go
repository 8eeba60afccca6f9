package wire

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Exchange is a request and what its client got for it.
type Exchange struct {
	Request kmsg.Request
	// Response is nil if the connection ended first, or the request takes no answer.
	Response    kmsg.Response
	Sent, Ended time.Duration
}

// Conversation follows one connection on its client's side, where an answer that a fault drops is never seen. It
// passes over what it cannot decode.
type Conversation struct {
	Clock   func() time.Duration
	Observe func(Exchange)
	// Readdress, unless it is nil, gives the address that the client is told in place of each broker's.
	Readdress func(host string, port int32) (string, int32)

	open []openRequest
}

type openRequest struct {
	Overheard
	sent time.Duration
}

// Request takes a frame that the client sent, and keeps it.
func (c *Conversation) Request(frame []byte) {
	switch o, err := Overhear(frame); {
	case err != nil:
	case o.IsAnswered():
		c.open = append(c.open, openRequest{o, c.Clock()})
	default:
		c.end(openRequest{o, c.Clock()}, nil)
	}
}

// Answer takes a frame on its way to the client, and returns the one that the client is to get.
func (c *Conversation) Answer(frame []byte) []byte {
	if len(c.open) == 0 || !c.open[0].isAnsweredBy(frame) {
		return frame
	}
	r := c.open[0]
	c.open = slices.Delete(c.open, 0, 1)
	resp, err := r.ReadAnswer(frame)
	if err != nil {
		return frame
	}
	if c.Readdress != nil && readdress(resp, c.Readdress) {
		frame = r.AnswerFrame(resp)
	}
	c.end(r, resp)
	return frame
}

// Close ends the requests that have no answer yet.
func (c *Conversation) Close() {
	for _, r := range c.open {
		c.end(r, nil)
	}
	c.open = nil
}

func (c *Conversation) end(r openRequest, resp kmsg.Response) {
	c.Observe(Exchange{Request: r.Request, Response: resp, Sent: r.sent, Ended: c.Clock()})
}
