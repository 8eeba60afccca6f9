package security

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/xdg-go/scram"

	"github.com/brokerlab/brokerlab/internal/settings"
)

// Client is how a client secures its connections. A nil Client speaks plain text, and logs in as nobody.
type Client struct {
	tls          *tls.Config
	verifiesHost bool

	mechanism, user, password string
	// scram remembers the keys that it has derived, which take milliseconds.
	scram *scram.Client
}

// ParseClient reads a client's properties, and passes over those that are not about security.
func ParseClient(properties map[string]string) (*Client, error) {
	v := settings.Consumer.Values(properties)
	protocol, err := ParseProtocol(v.String("security.protocol"))
	if err != nil {
		return nil, fmt.Errorf("security.protocol: %w", err)
	}
	return parseClient(protocol, v, "sasl.mechanism")
}

// ParseNode reads how a node is to call the listener of a name on other nodes. The setting names its SASL mechanism.
func ParseNode(listener string, protocol Protocol, broker settings.Values, mechanismSetting string) (*Client, error) {
	return parseClient(protocol, broker.Of(listener).Of(listener+"."+broker.String(mechanismSetting)), mechanismSetting)
}

func parseClient(protocol Protocol, v settings.Values, mechanismSetting string) (c *Client, err error) {
	if protocol == Plaintext {
		return nil, nil
	}
	c = &Client{verifiesHost: v.String("ssl.endpoint.identification.algorithm") != ""}
	if protocol.HasTLS() {
		c.tls, err = parseTLS(v)
	}
	if protocol.HasSASL() && err == nil {
		c.mechanism = v.String(mechanismSetting)
		err = cmp.Or(checkMechanism(mechanismSetting, c.mechanism),
			refuseClasses(v, "sasl.client.callback.handler.class", "sasl.login.callback.handler.class", "sasl.login.class"), c.parseUser(v))
	}
	return c, err
}

func (c *Client) parseUser(v settings.Values) error {
	options, err := parseJAAS(v.String("sasl.jaas.config"))
	if c.user, c.password = options["username"], options["password"]; err == nil && (c.user == "" || c.password == "") {
		return errors.New("sasl.jaas.config needs a username and a password")
	}
	if hash := scramHashes[c.mechanism]; hash != nil && err == nil {
		c.scram, err = hash.NewClientUnprepped(c.user, c.password, "")
	}
	return err
}

// Mechanism is empty for a client that does not log in.
func (c *Client) Mechanism() string {
	if c == nil {
		return ""
	}
	return c.mechanism
}

// Prover is the client's side of one login. It is first given nil, and then each of the server's answers. It returns the
// next token, or nil once the login is complete.
type Prover func(answer []byte) (token []byte, err error)

// Prover is for a client that has a Mechanism.
func (c *Client) Prover() Prover {
	if c.scram == nil {
		token := []byte("\x00" + c.user + "\x00" + c.password)
		return func([]byte) (next []byte, err error) {
			next, token = token, nil
			return next, nil
		}
	}
	conversation := c.scram.NewConversation()
	return func(answer []byte) ([]byte, error) {
		token, err := conversation.Step(string(answer))
		if err != nil || conversation.Done() {
			return nil, err
		}
		return []byte(token), nil
	}
}

// dialTimeout is franz-go's own.
const dialTimeout = 10 * time.Second

// DialFunc opens a connection, as net.Dialer's DialContext does.
type DialFunc = func(ctx context.Context, network, addr string) (net.Conn, error)

// Dialer is dial, followed by the TLS handshake if the client has one.
func (c *Client) Dialer(dial DialFunc) DialFunc {
	return func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := dial(ctx, network, addr)
		config := c.TLS(addr)
		if err != nil || config == nil {
			return conn, err
		}
		ctx, cancel := context.WithTimeout(ctx, HandshakeTimeout)
		defer cancel()
		encrypted := tls.Client(conn, config)
		if err := encrypted.HandshakeContext(ctx); err != nil {
			_ = conn.Close()
			return nil, err
		}
		return encrypted, nil
	}
}

// Options secures a franz-go client. Dial, unless it is nil, opens its connections.
func (c *Client) Options(dial DialFunc) []kgo.Opt {
	if dial == nil {
		dial = (&net.Dialer{Timeout: dialTimeout}).DialContext
	}
	options := []kgo.Opt{kgo.Dialer(c.Dialer(dial))}
	if c.Mechanism() != "" {
		options = append(options, kgo.SASL(kgoMechanism{c}))
	}
	return options
}

type kgoMechanism struct{ *Client }

func (m kgoMechanism) Name() string { return m.mechanism }

func (m kgoMechanism) Authenticate(context.Context, string) (sasl.Session, []byte, error) {
	prover := m.Prover()
	token, err := prover(nil)
	return prover, token, err
}

// Challenge implements franz-go's sasl.Session.
func (p Prover) Challenge(answer []byte) (done bool, token []byte, err error) {
	token, err = p(answer)
	return token == nil, token, err
}
