package security

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/internal/settings"
)

// parseTLS reads what both sides share. The trust store is in RootCAs and in ClientCAs.
func parseTLS(v settings.Values) (config *tls.Config, err error) {
	if err := refuseClasses(v, "ssl.engine.factory.class", "security.providers"); err != nil {
		return nil, err
	}
	config = &tls.Config{MinVersion: tls.VersionTLS13, MaxVersion: tls.VersionTLS12}
	protocols, suites := v.List("ssl.enabled.protocols"), v.List("ssl.cipher.suites")
	for _, suite := range tls.CipherSuites() {
		if len(suites) > 0 && !slices.Contains(suites, suite.Name) {
			continue
		}
		if slices.Contains(suite.SupportedVersions, tls.VersionTLS13) && slices.Contains(protocols, "TLSv1.3") {
			config.MaxVersion = tls.VersionTLS13
		}
		if slices.Contains(suite.SupportedVersions, tls.VersionTLS12) && slices.Contains(protocols, "TLSv1.2") {
			config.MinVersion, config.CipherSuites = tls.VersionTLS12, append(config.CipherSuites, suite.ID)
		}
	}
	if config.MinVersion > config.MaxVersion {
		return nil, errors.New("ssl.enabled.protocols and ssl.cipher.suites leave nothing to speak: there are TLSv1.2 and TLSv1.3, with the suites of Go's crypto/tls")
	}
	if config.Certificates, err = loadKeys(v); err != nil {
		return nil, err
	}
	config.RootCAs, err = loadTrust(v)
	config.ClientCAs = config.RootCAs
	return config, err
}

// TLS is the config for a connection to an address. It is nil if the client speaks plain text.
func (c *Client) TLS(addr string) *tls.Config {
	if c == nil || c.tls == nil {
		return nil
	}
	config := c.tls.Clone()
	config.ServerName, _, _ = net.SplitHostPort(addr)
	// Go's own check cannot leave the name out, and knows no certificate that has only a common name. Java's does both.
	config.InsecureSkipVerify = true
	config.VerifyConnection = func(state tls.ConnectionState) error { return c.verify(state.PeerCertificates, config.ServerName) }
	return config
}

func (c *Client) verify(chain []*x509.Certificate, host string) error {
	leaf, options := chain[0], x509.VerifyOptions{Roots: c.tls.RootCAs, Intermediates: x509.NewCertPool()}
	for _, issuer := range chain[1:] {
		options.Intermediates.AddCert(issuer)
	}
	isCommonName := len(leaf.DNSNames) == 0 && net.ParseIP(host) == nil && strings.EqualFold(leaf.Subject.CommonName, host)
	if c.verifiesHost && !isCommonName {
		options.DNSName = host
	}
	if _, err := leaf.Verify(options); err != nil {
		return &tls.CertificateVerificationError{UnverifiedCertificates: chain, Err: err}
	}
	return nil
}

// IsAlert reports whether the peer ended a TLS connection with a reason, as one does that distrusts a certificate.
func IsAlert(err error) bool {
	failure, ok := errors.AsType[*net.OpError](err)
	return ok && failure.Op == "remote error"
}
