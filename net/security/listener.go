package security

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/xdg-go/scram"

	"github.com/brokerlab/brokerlab/internal/settings"
)

// Listener is what a listener asks of its clients. The zero value asks nothing.
type Listener struct {
	// TLS is nil for plain text.
	TLS *tls.Config
	// Mechanisms is empty unless clients must log in.
	Mechanisms []string
	// MaxTokenBytes is the longest frame before a login, and FailureDelay how long the news of a failed one is kept back.
	MaxTokenBytes int
	FailureDelay  time.Duration
	// Lifetimes has, for each mechanism, how long a login lasts. Zero is for ever.
	Lifetimes map[string]time.Duration

	// passwords has the hash of each PLAIN user's, so that comparing takes as long whatever their lengths.
	passwords      map[string][sha256.Size]byte
	principalRules []principalRule
}

// ParseListener reads a broker's settings for the listener of a name.
func ParseListener(name string, protocol Protocol, broker settings.Values) (l Listener, err error) {
	if protocol.HasTLS() {
		clientAuth := broker.Of(name).String("ssl.client.auth")
		if protocol.HasSASL() {
			// Beside SASL, only the listener's own setting asks for certificates (KIP-684).
			clientAuth = broker.OwnOf(name).String("ssl.client.auth")
		}
		err = l.parseTLS(broker.Of(name), strings.ToLower(clientAuth))
	}
	if protocol.HasSASL() && err == nil {
		err = l.parseSASL(name, broker.Of(name))
	}
	return l, err
}

func (l *Listener) parseTLS(v settings.Values, clientAuth string) (err error) {
	if l.TLS, err = parseTLS(v); err != nil {
		return err
	}
	if len(l.TLS.Certificates) == 0 {
		return errors.New("TLS needs a key and its certificate: set ssl.keystore.location")
	}
	l.TLS.ClientAuth = map[string]tls.ClientAuthType{"required": tls.RequireAndVerifyClientCert, "requested": tls.VerifyClientCertIfGiven}[clientAuth]
	l.principalRules, err = parsePrincipalRules(v.String("ssl.principal.mapping.rules"))
	return err
}

func (l *Listener) parseSASL(name string, v settings.Values) error {
	l.MaxTokenBytes, l.FailureDelay = v.Int("sasl.server.max.receive.size"), v.Millis("connection.failed.authentication.delay.ms")
	l.Mechanisms, l.Lifetimes = v.List("sasl.enabled.mechanisms"), map[string]time.Duration{}
	if len(l.Mechanisms) == 0 {
		return checkMechanism("sasl.enabled.mechanisms", "")
	}
	for _, mechanism := range l.Mechanisms {
		own := v.Of(name + "." + mechanism)
		l.Lifetimes[mechanism] = own.Millis("connections.max.reauth.ms")
		err := cmp.Or(checkMechanism("sasl.enabled.mechanisms", mechanism),
			refuseClasses(own, "sasl.server.callback.handler.class", "sasl.login.callback.handler.class", "sasl.login.class"))
		if err == nil && mechanism == Plain {
			err = l.parsePasswords(name, own.String("sasl.jaas.config"))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func checkMechanism(setting, mechanism string) error {
	if mechanism == Plain || scramHashes[mechanism] != nil {
		return nil
	}
	name := cmp.Or(map[string]string{"GSSAPI": "GSSAPI, which is Kerberos and Kafka's default", "": "no mechanism"}[mechanism], mechanism)
	return fmt.Errorf("%s names %.100s, and brokerlab has only PLAIN, SCRAM-SHA-256 and SCRAM-SHA-512", setting, name)
}

func (l *Listener) parsePasswords(name, jaas string) error {
	if jaas == "" {
		return fmt.Errorf(`PLAIN needs its users, as user_NAME="PASSWORD" in listener.name.%s.plain.sasl.jaas.config; a JAAS file is not read`, strings.ToLower(name))
	}
	options, err := parseJAAS(jaas)
	l.passwords = map[string][sha256.Size]byte{}
	for option, password := range options {
		if user, ok := strings.CutPrefix(option, "user_"); ok {
			l.passwords[user] = sha256.Sum256([]byte(password))
		}
	}
	return err
}

// Authenticates reports whether any client must or may say who it is.
func (l *Listener) Authenticates() bool {
	return len(l.Mechanisms) > 0 || l.TLS != nil && l.TLS.ClientAuth != tls.NoClientCert
}

// Verifier is the server's side of one login. It answers each of the client's tokens, and names the user with its last
// answer. An error, which is in Kafka's words and fit for the client, ends the login.
type Verifier func(token []byte) (answer []byte, user string, err error)

// Credentials finds a user's for a SCRAM mechanism.
type Credentials func(user, mechanism string) (Credential, bool)

// CredentialsOf finds them among some passwords.
func CredentialsOf(passwords []SaltedPassword) Credentials {
	return func(user, mechanism string) (Credential, bool) {
		for _, p := range passwords {
			if p.User == user && p.Mechanism == mechanism {
				return p.Credential(), true
			}
		}
		return Credential{}, false
	}
}

//nolint:staticcheck // Kafka's words
var (
	errPlainSyntax   = errors.New("Invalid SASL/PLAIN response: expected 3 tokens")
	errPlainPassword = errors.New("Authentication failed: Invalid username or password")
	errOtherIdentity = errors.New("Authentication failed: Client requested an authorization id that is different from username")
)

// Verifier takes one of the listener's mechanisms.
func (l *Listener) Verifier(mechanism string, credentials Credentials) Verifier {
	if mechanism == Plain {
		return l.verifyPlain
	}
	invalid := fmt.Errorf("Authentication failed during authentication due to invalid credentials with SASL mechanism %s", mechanism) //nolint:staticcheck // Kafka's words
	server, _ := scramHashes[mechanism].NewServer(func(user string) (scram.StoredCredentials, error) {                                // It never fails.
		c, ok := credentials(user, mechanism)
		if !ok {
			return scram.StoredCredentials{}, invalid
		}
		return scram.StoredCredentials{KeyFactors: scram.KeyFactors{Salt: string(c.Salt), Iters: int(c.Iterations)}, StoredKey: c.StoredKey, ServerKey: c.ServerKey}, nil
	})
	conversation := server.NewConversation()
	return func(token []byte) ([]byte, string, error) {
		switch answer, err := conversation.Step(string(token)); {
		case err != nil:
			return nil, "", invalid
		case conversation.AuthzID() != "" && conversation.AuthzID() != conversation.Username():
			return nil, "", errOtherIdentity
		case conversation.Valid():
			return []byte(answer), conversation.Username(), nil
		default:
			return []byte(answer), "", nil
		}
	}
}

// verifyPlain reads the one token of RFC 4616.
func (l *Listener) verifyPlain(token []byte) ([]byte, string, error) {
	parts := strings.SplitN(string(token), "\x00", 4)
	if len(parts) != 3 {
		return nil, "", errPlainSyntax
	}
	identity, user, given := parts[0], parts[1], sha256.Sum256([]byte(parts[2]))
	if want := l.passwords[user]; subtle.ConstantTimeCompare(want[:], given[:]) != 1 || user == "" || parts[2] == "" {
		return nil, "", errPlainPassword
	}
	if identity != "" && identity != user {
		return nil, "", errOtherIdentity
	}
	return []byte{}, user, nil
}
