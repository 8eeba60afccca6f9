package wire

// SaslHandshake, versions 0 and 1, and SaslAuthenticate, 0 to 2: the server's side of a login. After a handshake of version 0
// the tokens come as bare frames. A second handshake renews a login (KIP-368), and must end in the same user.

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/security"
)

const (
	// maxRequestsBeforeLogin is twice what any client needs.
	maxRequestsBeforeLogin = 10
	// maxUserBytes lets a principal travel with a forwarded request.
	maxUserBytes = 4096
)

// awaited is what a connection may send next.
type awaited uint8

const (
	anyRequest awaited = iota
	handshake
	token
	bareToken
	nothing
)

// login is how far a connection has come in saying who it is. Prepare reads awaits, so only a frame's own turn may change that.
type login struct {
	awaits awaited
	// requests counts those since the login began.
	requests  int
	mechanism string
	verify    security.Verifier
	// expires is 0 for a login that lasts.
	expires                   time.Duration
	loggedIn, certificateRead bool
}

func (c *serverConn) security() *security.Listener { return &c.server.service.Security }

// secure runs as a connection is accepted.
func (c *serverConn) secure() {
	if config := c.security().TLS; config != nil {
		c.conn.Encrypt(config)
	}
	if len(c.security().Mechanisms) > 0 {
		c.beginLogin(handshake)
	}
	c.use()
}

func (c *serverConn) beginLogin(first awaited) {
	c.awaits, c.requests = first, 0
	c.conn.LimitFrames(min(c.security().MaxTokenBytes, c.server.service.MaxRequestBytes))
	c.deadline.Set(security.HandshakeTimeout)
}

// allows is asked before a request is decoded.
func (a awaited) allows(key int16) bool {
	switch kmsg.Key(key) {
	case kmsg.ApiVersions, kmsg.SASLHandshake:
		return a <= handshake
	case kmsg.SASLAuthenticate:
		return a == anyRequest || a == token
	}
	return a == anyRequest
}

// identify gives a call its caller, or says why the connection must end.
func (c *serverConn) identify(call *Call) error {
	if c.awaits != anyRequest {
		if c.requests++; c.requests > maxRequestsBeforeLogin {
			return errors.New("it sent too many requests before logging in")
		}
	} else if c.expires > 0 && c.server.host.Now() > c.expires && call.header.Key != int16(kmsg.SASLHandshake) {
		return errors.New("its login is older than connections.max.reauth.ms")
	}
	if !c.certificateRead {
		c.certificateRead = true
		if certificate := c.conn.PeerCertificate(); certificate != nil && len(c.security().Mechanisms) == 0 {
			user, err := c.security().UserOf(certificate)
			if err != nil || len(user) > maxUserBytes {
				return cmp.Or(err, errLongUser)
			}
			c.session.Principal = "User:" + user
		}
	}
	call.Caller = c.session.Identity
	return nil
}

var errLongUser = fmt.Errorf("a user's name may have at most %d bytes", maxUserBytes)

func saslHandshake(call *Call, req *kmsg.SASLHandshakeRequest) {
	c := call.conn
	resp := &kmsg.SASLHandshakeResponse{SupportedMechanisms: c.security().Mechanisms}
	switch {
	case len(resp.SupportedMechanisms) == 0:
		resp.ErrorCode = kerr.IllegalSaslState.Code
	case !slices.Contains(resp.SupportedMechanisms, req.Mechanism) || c.mechanism != "" && req.Mechanism != c.mechanism:
		resp.ErrorCode = kerr.UnsupportedSaslMechanism.Code
		c.failLogin(fmt.Errorf("it asked for the SASL mechanism %.50q", req.Mechanism), func() { call.Reply(resp) })
		return
	default:
		if c.awaits == anyRequest {
			c.beginLogin(token)
		}
		c.mechanism, c.verify, c.awaits = req.Mechanism, c.security().Verifier(req.Mechanism, c.server.service.Credentials), token
		if req.Version == 0 {
			c.awaits = bareToken
		}
	}
	call.Reply(resp)
}

func saslAuthenticate(call *Call, req *kmsg.SASLAuthenticateRequest) {
	c := call.conn
	if c.awaits != token {
		call.Reply(&kmsg.SASLAuthenticateResponse{
			ErrorCode: kerr.IllegalSaslState.Code, ErrorMessage: new("SaslAuthenticate request received after successful authentication"),
		})
		return
	}
	answer, err := c.takeToken(req.SASLAuthBytes)
	if err != nil {
		c.failLogin(err, func() {
			call.Reply(&kmsg.SASLAuthenticateResponse{ErrorCode: kerr.SaslAuthenticationFailed.Code, ErrorMessage: new(err.Error())})
		})
		return
	}
	resp := &kmsg.SASLAuthenticateResponse{SASLAuthBytes: answer}
	if c.awaits == anyRequest {
		resp.SessionLifetimeMillis = max(0, c.security().Lifetimes[c.mechanism].Milliseconds())
	}
	call.Reply(resp)
}

func (c *serverConn) takeBareToken(frame []byte) {
	if answer, err := c.takeToken(frame); err != nil {
		c.conn.Hold()
		c.failLogin(err, func() {})
	} else {
		c.conn.Send(host.Part{Bytes: answer})
	}
}

func (c *serverConn) takeToken(given []byte) (answer []byte, err error) {
	answer, user, err := c.verify(given)
	switch principal := "User:" + user; {
	case user == "":
		return answer, err
	case len(user) > maxUserBytes:
		return nil, errLongUser
	case c.loggedIn && principal != c.session.Principal:
		return nil, fmt.Errorf("Cannot change principals during re-authentication from %s: %s", c.session.Principal, principal) //nolint:staticcheck // Kafka's words
	default:
		c.session.Principal, c.loggedIn, c.awaits, c.verify = principal, true, anyRequest, nil
	}
	if lifetime := c.security().Lifetimes[c.mechanism]; lifetime > 0 {
		c.expires = c.server.host.Now() + lifetime
	}
	c.conn.LimitFrames(c.server.service.MaxRequestBytes)
	c.deadline.Clear()
	c.use()
	return answer, nil
}

// failLogin keeps the news back for a while, which slows the guessing of passwords, and then ends the connection.
func (c *serverConn) failLogin(why error, tell func()) {
	c.awaits = nothing
	c.warn(why)
	c.server.host.After(c.security().FailureDelay, func() {
		tell()
		c.close()
	})
}
