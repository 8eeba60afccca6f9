package wire

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/internal/settings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/security"
)

// ErrLogin marks a connection that ended because its server would not have the client, or the client its server.
var ErrLogin = errors.New("authentication failed")

const (
	// loginCorrelationID tells a login's answers from those of the requests in flight. Clients count up from 0.
	loginCorrelationID = -17
	// renewalPercent is how much of a login's lifetime passes before it is renewed.
	renewalPercent = 85
)

// Secured returns a host whose Dial has a client's TLS and logs in, so that the code which dials need know of neither.
// Failed, unless it is nil, hears why either went wrong.
func Secured(h host.Host, client *security.Client, failed func(addr string, err error)) host.Host {
	if client == nil {
		return h
	}
	return securedHost{h, client, failed}
}

type securedHost struct {
	host.Host
	client *security.Client
	failed func(string, error)
}

func (h securedHost) Dial(addr string, r host.DialReceiver) host.Conn {
	c := &securedConn{host: h, addr: addr, receiver: r}
	c.Conn = h.Host.Dial(addr, c)
	if config := h.client.TLS(addr); config != nil {
		c.Encrypt(config)
	}
	return c
}

// securedConn stands between a connection and its owner. It logs in when the first request is sent, under that request's client
// id, by which a proxy knows the caller.
type securedConn struct {
	host.Conn
	host     securedHost
	addr     string
	receiver host.DialReceiver
	// prove is set while a login is under way, and kept holds the frames that wait for it.
	prove    security.Prover
	kept     [][]host.Part
	clientID string
	awaited  kmsg.Response
	// renewal is when the next login is due.
	renewal time.Duration
}

func (c *securedConn) Opened() { c.receiver.Opened() }

func (c *securedConn) Send(parts ...host.Part) {
	if c.prove == nil && c.host.client.Mechanism() != "" && c.host.Now() >= c.renewal {
		c.prove, c.clientID = c.host.client.Prover(), ClientIDOf(parts[0].Bytes)
		c.ask(&kmsg.SASLHandshakeRequest{Version: 1, Mechanism: c.host.client.Mechanism()})
	}
	if c.prove != nil {
		c.kept = append(c.kept, slices.Clone(parts))
	} else {
		c.Conn.Send(parts...)
	}
}

func (c *securedConn) ask(req kmsg.Request) {
	c.awaited = req.ResponseKind()
	c.Conn.Send(host.Part{Bytes: appendRequest(nil, req, loginCorrelationID, c.clientID)})
}

func (c *securedConn) Prepare(frame []byte) func() {
	if len(frame) < 4 || int32(binary.BigEndian.Uint32(frame)) != loginCorrelationID {
		return c.receiver.Prepare(frame)
	}
	return func() {
		if err := c.step(frame); err != nil {
			c.Close()
			c.Closed(fmt.Errorf("%w: %w", ErrLogin, err))
		}
	}
}

func (c *securedConn) step(frame []byte) error {
	if c.prove == nil || readResponse(c.awaited, frame, loginCorrelationID) != nil {
		return errors.New("the answer cannot be read")
	}
	var challenge []byte
	lifetime := settings.Forever
	switch resp := c.awaited.(type) {
	case *kmsg.SASLHandshakeResponse:
		if resp.ErrorCode != 0 {
			return fmt.Errorf("%s, and the listener has the mechanisms %q", kerr.TypedErrorForCode(resp.ErrorCode).Message, resp.SupportedMechanisms)
		}
	case *kmsg.SASLAuthenticateResponse:
		if resp.ErrorCode != 0 {
			return fmt.Errorf("%s: %.300s", kerr.TypedErrorForCode(resp.ErrorCode).Message, *cmp.Or(resp.ErrorMessage, new("")))
		}
		if challenge = resp.SASLAuthBytes; resp.SessionLifetimeMillis > 0 {
			lifetime = time.Duration(min(resp.SessionLifetimeMillis, lifetime.Milliseconds())) * time.Millisecond / 100 * renewalPercent
		}
	}
	token, err := c.prove(challenge)
	switch {
	case err != nil:
		return err
	case token != nil:
		c.ask(&kmsg.SASLAuthenticateRequest{Version: 1, SASLAuthBytes: token})
	default:
		for _, parts := range c.kept {
			c.Conn.Send(parts...)
		}
		c.prove, c.kept, c.renewal = nil, nil, c.host.Now()+lifetime
	}
	return nil
}

func (c *securedConn) Closed(err error) {
	if c.host.failed != nil && (errors.Is(err, ErrLogin) || errors.Is(err, host.ErrHandshake)) {
		c.host.failed(c.addr, err)
	}
	c.receiver.Closed(err)
}
