package security

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/magiconair/properties"

	"github.com/brokerlab/brokerlab/internal/settings"
)

// LabUser is the super user as whom a realm's nodes, and the lab's own clients, log in.
const LabUser = "lab"

// Realm is the secrets of a cluster that the lab lays out itself. A nil Realm is a cluster in plain text.
type Realm struct {
	// Secret gives each user a password.
	Secret string `json:"secret"`
	// Authority, and the Key and Certificate that all nodes share, are in PEM. They are empty without TLS.
	Authority   string `json:"authority,omitempty"`
	Key         string `json:"key,omitempty"`
	Certificate string `json:"certificate,omitempty"`
}

// NewRealm makes new secrets.
func NewRealm(withTLS bool) (*Realm, error) {
	r := &Realm{Secret: rand.Text()}
	if !withTLS {
		return r, nil
	}
	authority, err := NewAuthority()
	if err != nil {
		return nil, err
	}
	r.Authority = authority.Certificate
	r.Key, r.Certificate, err = authority.Issue("localhost")
	return r, err
}

// HasTLS is false for a nil Realm.
func (r *Realm) HasTLS() bool { return r != nil && r.Authority != "" }

func (r *Realm) protocol() Protocol {
	if r.HasTLS() {
		return SASLSSL
	}
	return SASLPlaintext
}

// Password is a user's, under every mechanism.
func (r *Realm) Password(user string) string {
	mac := hmac.New(sha256.New, []byte(r.Secret))
	mac.Write([]byte(user))
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

// NodeSettings suit brokerlab and Apache Kafka alike. The users can log in with PLAIN, and with SCRAM once they have been given
// their credentials. Brokers have one listener, which is named after its protocol.
func (r *Realm) NodeSettings(users []string) map[string]string {
	protocol, plain := string(r.protocol()), strings.TrimSuffix(JAAS(Plain, LabUser, r.Password(LabUser)), ";")
	for _, user := range append(slices.Clip(users), LabUser) {
		plain += fmt.Sprintf(` "user_%s"="%s"`, quoteJAAS(user), r.Password(user))
	}
	given := map[string]string{
		"listener.security.protocol.map": protocol + ":" + protocol + ",CONTROLLER:" + protocol, "inter.broker.listener.name": protocol,
		"sasl.mechanism.inter.broker.protocol": Plain, "sasl.mechanism.controller.protocol": Plain,
		"sasl.enabled.mechanisms": strings.Join([]string{Plain, ScramSHA256, ScramSHA512}, ","),
		"authorizer.class.name":   settings.StandardAuthorizer,
	}
	for _, listener := range []string{strings.ToLower(protocol), "controller"} {
		given["listener.name."+listener+".plain.sasl.jaas.config"] = plain + ";"
		for _, mechanism := range ScramMechanisms[1:] {
			given["listener.name."+listener+"."+strings.ToLower(mechanism)+".sasl.jaas.config"] = "org.apache.kafka.common.security.scram.ScramLoginModule required;"
		}
	}
	if r.HasTLS() {
		given["ssl.keystore.type"], given["ssl.keystore.key"], given["ssl.keystore.certificate.chain"] = "PEM", r.Key, r.Certificate
		given["ssl.truststore.type"], given["ssl.truststore.certificates"] = "PEM", r.Authority
	}
	return given
}

// Client logs in as a user with PLAIN, which draws no random number and so replays.
func (r *Realm) Client(user string) *Client {
	if r == nil {
		return nil
	}
	c := &Client{mechanism: Plain, user: user, password: r.Password(user), verifiesHost: true}
	if r.HasTLS() {
		c.tls = &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: x509.NewCertPool()}
		c.tls.RootCAs.AppendCertsFromPEM([]byte(r.Authority))
	}
	return c
}

// ServerTLS is for a proxy that stands in for the nodes. It is nil without TLS.
func (r *Realm) ServerTLS() (*tls.Config, error) {
	if !r.HasTLS() {
		return nil, nil
	}
	pair, err := tls.X509KeyPair([]byte(r.Certificate), []byte(r.Key))
	return &tls.Config{MinVersion: tls.VersionTLS12, Certificates: []tls.Certificate{pair}}, err
}

// Login is all that a client needs to connect to a secure cluster as one user.
type Login struct {
	// Protocol is SASL_SSL, and Mechanism SCRAM-SHA-512. The password is also good for SCRAM-SHA-256 and PLAIN.
	Protocol, Mechanism, User, Password string
	// CAFile holds the certificate to trust, in PEM. TLS trusts it.
	CAFile string
	TLS    *tls.Config
	// PropertiesFile has these settings for Java's clients, and for --command-config. Only its owner can read it.
	PropertiesFile string
}

// WriteLogin puts a user's files in a folder. The realm must have TLS.
func (r *Realm) WriteLogin(dir, user string) (l Login, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return l, err
	}
	l = Login{
		Protocol: string(SASLSSL), Mechanism: ScramSHA512, User: user, Password: r.Password(user), TLS: r.Client(user).tls,
		CAFile: filepath.Join(dir, "ca.pem"), PropertiesFile: filepath.Join(dir, url.PathEscape(user)+".properties"),
	}
	file := properties.LoadMap(map[string]string{
		"security.protocol": l.Protocol, "sasl.mechanism": l.Mechanism, "sasl.jaas.config": JAAS(l.Mechanism, user, l.Password),
		"ssl.truststore.type": "PEM", "ssl.truststore.location": l.CAFile,
	})
	file.Sort()
	file.WriteSeparator = "="
	var text bytes.Buffer
	_, err = file.Write(&text, properties.ISO_8859_1)
	return l, errors.Join(err, os.MkdirAll(dir, 0o700), os.WriteFile(l.CAFile, []byte(r.Authority), 0o600), os.WriteFile(l.PropertiesFile, text.Bytes(), 0o600))
}

// Env is the login as variables, under librdkafka's names for its settings.
func (l Login) Env() []string {
	return []string{
		"KAFKA_SECURITY_PROTOCOL=" + l.Protocol, "KAFKA_SASL_MECHANISM=" + l.Mechanism, "KAFKA_SASL_USERNAME=" + l.User,
		"KAFKA_SASL_PASSWORD=" + l.Password, "KAFKA_SSL_CA_LOCATION=" + l.CAFile, "KAFKA_CLIENT_PROPERTIES=" + l.PropertiesFile,
	}
}
