package wire

import (
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/host"
)

// Why a request got no answer, besides the reasons of host.Receiver. Test with errors.Is.
var (
	ErrTimeout = errors.New("request timed out")
	ErrClosed  = errors.New("connection closed by this side")
	// ErrNotSent comes along with another reason when the connection never opened, so that no byte reached a socket.
	ErrNotSent = errors.New("never sent")
)

// Client sends requests to one address, over a connection that it dials when it needs one. Requests are pipelined,
// and the caller bounds how many. As in Kafka's clients, one that times out closes the connection and fails the rest.
type Client struct {
	// OnOpen and OnClose hear when a connection opens, and when one ends or fails to open. OnClose comes before the
	// failures of the requests in flight, and does not come for Close. Either may be nil.
	OnOpen  func()
	OnClose func(error)
	// RecyclesFrames promises that an answer's byte slices are not used once its callback has returned, so that the frame's
	// memory can be used again.
	RecyclesFrames bool
	// ClientID goes with each request, and may change between them.
	ClientID string

	host          host.Host
	addr          string
	conn          *clientConn
	timeout       *host.Alarm
	correlationID int32
	scratch       []byte
}

type clientConn struct {
	client   *Client
	conn     host.Conn
	open     bool
	inFlight []inFlight
}

type inFlight struct {
	correlationID int32
	deadline      time.Duration
	response      kmsg.Response
	done          func(kmsg.Response, error)
}

// NewClient returns a client that has not dialled yet.
func NewClient(h host.Host, addr, clientID string) *Client {
	c := &Client{host: h, addr: addr, ClientID: clientID}
	c.timeout = host.NewAlarm(h, func() { c.lose(ErrTimeout) })
	return c
}

// Addr is the address that the client dials.
func (c *Client) Addr() string { return c.addr }

// IsOpen reports whether the client has an established connection.
func (c *Client) IsOpen() bool { return c.conn != nil && c.conn.open }

// InFlight is the number of requests that await an answer.
func (c *Client) InFlight() int {
	if c.conn == nil {
		return 0
	}
	return len(c.conn.inFlight)
}

// Connect dials, unless there is a connection already.
func (c *Client) Connect() {
	if c.conn == nil {
		c.conn = &clientConn{client: c}
		c.conn.conn = c.host.Dial(c.addr, c.conn)
	}
}

// Send sends a request that takes no answer: a Produce with acks=0.
func (c *Client) Send(req kmsg.Request) {
	c.Connect()
	c.correlationID++
	c.conn.conn.Send(host.Part{Bytes: detach(appendRequest(c.scratch[:0], req, c.correlationID, c.ClientID), &c.scratch)})
}

// Do sends a request, in the version that is set on it, and does not keep it. Done is called once, never from
// inside Do, and in the order of the requests.
func (c *Client) Do(req kmsg.Request, timeout time.Duration, done func(kmsg.Response, error)) {
	c.Send(req)
	response := req.ResponseKind()
	response.SetVersion(req.GetVersion())
	c.conn.inFlight = append(c.conn.inFlight, inFlight{c.correlationID, c.host.Now() + timeout, response, done})
	c.timeout.SetIfSooner(timeout)
}

// Ask is Do with the answer in its own type, which is nil on an error.
func Ask[R kmsg.Response](c *Client, req kmsg.Request, timeout time.Duration, done func(R, error)) {
	c.Do(req, timeout, func(resp kmsg.Response, err error) {
		typed, _ := resp.(R)
		done(typed, err)
	})
}

// Close ends the connection, and fails the requests in flight before it returns. The client may be used again.
func (c *Client) Close() {
	if conn := c.hangUp(); conn != nil {
		conn.failAll(ErrClosed)
	}
}

func (c *Client) hangUp() *clientConn {
	conn := c.conn
	if conn != nil {
		c.conn = nil
		c.timeout.Stop()
		conn.conn.Close()
	}
	return conn
}

func (c *Client) lose(err error) {
	conn := c.hangUp()
	if c.OnClose != nil {
		c.OnClose(err)
	}
	conn.failAll(err)
}

func (c *clientConn) failAll(err error) {
	if !c.open {
		err = fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	for _, request := range c.inFlight {
		request.done(nil, err)
	}
}

func (c *clientConn) Opened() {
	c.open = true
	if c.client.conn == c && c.client.OnOpen != nil {
		c.client.OnOpen()
	}
}

func (c *clientConn) Prepare(frame []byte) func() {
	return func() {
		if c.client.conn == c {
			c.receive(frame)
		}
	}
}

func (c *clientConn) receive(frame []byte) {
	if len(c.inFlight) == 0 {
		c.client.lose(fmt.Errorf("%s answered a request that was not sent", c.client.addr))
		return
	}
	oldest := c.inFlight[0]
	if err := readResponse(oldest.response, frame, oldest.correlationID); err != nil {
		c.client.lose(fmt.Errorf("bad %s answer from %s: %w", kmsg.NameForKey(oldest.response.Key()), c.client.addr, err))
		return
	}
	last := copy(c.inFlight, c.inFlight[1:])
	c.inFlight[last] = inFlight{}
	c.inFlight = c.inFlight[:last]
	c.client.timeout.Clear()
	for _, request := range c.inFlight {
		c.client.timeout.SetIfSooner(max(0, request.deadline-c.client.host.Now()))
	}
	oldest.done(oldest.response, nil)
	if c.client.RecyclesFrames {
		host.Recycle(c.conn, frame)
	}
}

func (c *clientConn) Closed(err error) {
	if c.client.conn == c {
		c.client.lose(err)
	}
}
