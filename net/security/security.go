// Package security is TLS and SASL under Kafka's settings, for a [Listener] and for a [Client].
//
// A security protocol says which of the two a connection has. TLS comes first, and may carry a client's certificate. SASL
// then runs inside Kafka's own requests: the client names a mechanism, and the two sides trade tokens until the server knows
// the user. This package makes and judges the tokens, and package wire carries them.
//
// Files are read when settings are parsed, so a node's turns touch none. No error holds a password or a key.
package security

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/internal/settings"
)

// HandshakeTimeout is how long the two sides may take over TLS, and again over a login.
const HandshakeTimeout = 30 * time.Second

// Protocol is a value of security.protocol.
type Protocol string

// The security protocols.
const (
	Plaintext     Protocol = "PLAINTEXT"
	SSL           Protocol = "SSL"
	SASLPlaintext Protocol = "SASL_PLAINTEXT"
	SASLSSL       Protocol = "SASL_SSL"
)

// ParseProtocol takes any letter case.
func ParseProtocol(text string) (Protocol, error) {
	p := Protocol(strings.ToUpper(strings.TrimSpace(text)))
	if !slices.Contains([]Protocol{Plaintext, SSL, SASLPlaintext, SASLSSL}, p) {
		return "", fmt.Errorf("%.100q is no security protocol: use PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL", text)
	}
	return p, nil
}

// HasTLS reports whether connections are encrypted.
func (p Protocol) HasTLS() bool { return p == SSL || p == SASLSSL }

// HasSASL reports whether clients log in.
func (p Protocol) HasSASL() bool { return p == SASLPlaintext || p == SASLSSL }

// refuseClasses keeps a Java class that was meant to decide who gets in from being passed over.
func refuseClasses(v settings.Values, names ...string) error {
	for _, name := range names {
		if v.String(name) != "" {
			return fmt.Errorf("%s names a Java class, which brokerlab cannot run: leave it out", name)
		}
	}
	return nil
}
