package connect

import (
	"crypto/tls"
	"errors"
	"io"
	"strings"
	"syscall"

	"github.com/spf13/pflag"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/net/security"
)

// Security reads security.protocol, and the properties of TLS and SASL. It is nil for plain text.
func (p *Properties) Security() *security.Client {
	given := map[string]string{}
	for name := range p.values {
		// What a broker acts on, a client does.
		if d, _ := settings.Broker.Lookup(name); d.Is(settings.Security) || name == "security.protocol" || name == "sasl.mechanism" {
			given[name], p.read[name] = p.values[name], p.read[name] || d.Is(settings.Effective) || d.Name == ""
		}
	}
	client, err := security.ParseClient(given)
	if err != nil {
		p.Refusef("%w", err)
	}
	return client
}

// SecurityFlag is --command-config, for a command whose clients take from the file only how to connect.
type SecurityFlag struct{ file string }

// Register declares the flag.
func (f *SecurityFlag) Register(flags *pflag.FlagSet) {
	flags.StringVar(&f.file, "command-config", "", "connect to --bootstrap-server with the TLS and SASL of the client properties in `FILE`")
}

// Client is nil for plain text. The flag is refused unless the command was given a cluster's address.
func (f SecurityFlag) Client(bootstrap []string) (*security.Client, error) {
	if f.file != "" && len(bootstrap) == 0 {
		return nil, Invalidf("--command-config needs --bootstrap-server")
	}
	p, err := Load(f.file, "", nil)
	if err != nil {
		return nil, err
	}
	client := p.Security()
	return client, p.Err()
}

// isRefusedForGood reports whether the first contact failed in a way that only other properties can mend.
func isRefusedForGood(err error) bool {
	_, distrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return distrusted || security.IsAlert(err) ||
		errors.Is(err, kerr.SaslAuthenticationFailed) || errors.Is(err, kerr.UnsupportedSaslMechanism) || errors.Is(err, kerr.IllegalSaslState)
}

// contactAdvice says what to try after the first contact has failed.
func contactAdvice(err error) string {
	_, hungUp := errors.AsType[*kgo.ErrFirstReadEOF](err)
	if hungUp || isRefusedForGood(err) || errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || strings.Contains(err.Error(), "tls") {
		return "Check security.protocol, and the properties of TLS and SASL, in --command-config"
	}
	return "Check the address, or start one with: brokerlab serve"
}
