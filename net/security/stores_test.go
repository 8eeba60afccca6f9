package security_test

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/net/security"
)

type config = map[string]string

const storePassword = "s3cret-of-the-store"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func joined(configs ...config) config {
	all := config{}
	for _, one := range configs {
		maps.Copy(all, one)
	}
	return all
}

// storesOf is a new key for a name and the trust in its authority, in each form that people keep them in.
func storesOf(t *testing.T, authority *security.Authority, name string) map[string]config {
	keyPEM, certificatePEM, _ := authority.Issue(name)
	pair := must(tls.X509KeyPair([]byte(certificatePEM), []byte(keyPEM)))
	key, _ := pem.Decode([]byte(keyPEM))
	issuer, _ := pem.Decode([]byte(authority.Certificate))
	files := func(kind string, keys, trust []byte) config {
		given := config{}
		for store, data := range map[string][]byte{"ssl.keystore.": keys, "ssl.truststore.": trust} {
			path := filepath.Join(t.TempDir(), "store")
			if err := os.WriteFile(path, data, 0o600); err != nil {
				t.Fatal(err)
			}
			given[store+"location"], given[store+"type"], given[store+"password"] = path, kind, storePassword
		}
		return given
	}
	var jksKeys, jksTrust bytes.Buffer
	keys, trust := keystore.New(), keystore.New()
	must(0, keys.SetPrivateKeyEntry("own", keystore.PrivateKeyEntry{
		CreationTime: time.Now(), PrivateKey: key.Bytes, CertificateChain: []keystore.Certificate{{Type: "X509", Content: pair.Leaf.Raw}},
	}, []byte(storePassword)))
	must(0, trust.SetTrustedCertificateEntry("ca", keystore.TrustedCertificateEntry{Certificate: keystore.Certificate{Type: "X509", Content: issuer.Bytes}}))
	must(0, errors.Join(keys.Store(&jksKeys, []byte(storePassword)), trust.Store(&jksTrust, []byte(storePassword))))
	p12Keys := must(pkcs12.Modern.Encode(pair.PrivateKey, pair.Leaf, nil, storePassword))
	p12Trust := must(pkcs12.Modern.EncodeTrustStore(must(x509.ParseCertificates(issuer.Bytes)), storePassword))
	encrypted := pem.EncodeToMemory(&pem.Block{Type: "ENCRYPTED PRIVATE KEY", Bytes: must(pkcs8.MarshalPrivateKey(pair.PrivateKey, []byte(storePassword), nil))})
	oneLine, windows := strings.NewReplacer("\n", " ").Replace, strings.NewReplacer("\n", "\r\n").Replace
	return map[string]config{
		"JKS":                 files("JKS", jksKeys.Bytes(), jksTrust.Bytes()),
		"PKCS12":              files("pkcs12", p12Keys, p12Trust),
		"PKCS12 taken as JKS": files("JKS", p12Keys, p12Trust),
		"PEM from Windows":    files("PEM", []byte(windows(keyPEM+certificatePEM)), []byte(windows(authority.Certificate))),
		"encrypted PEM":       joined(files("PEM", append(encrypted, certificatePEM...), []byte(authority.Certificate)), config{"ssl.key.password": storePassword}),
		"PEM in properties": {
			"ssl.keystore.key": oneLine(keyPEM), "ssl.keystore.certificate.chain": oneLine(certificatePEM), "ssl.truststore.certificates": oneLine(authority.Certificate),
		},
	}
}

// shake returns the user for whom a listener takes a client, or why they did not connect.
func shake(server, client config, addr string) string {
	listener, err := security.ParseListener("SSL", security.SSL, settings.Broker.Values(server))
	if err != nil {
		return err.Error()
	}
	caller := must(security.ParseClient(joined(client, config{"security.protocol": "SSL"})))
	socket := must(net.Listen("tcp", "127.0.0.1:0"))
	defer socket.Close()
	near := must(net.Dial("tcp", socket.Addr().String()))
	defer near.Close()
	far := must(socket.Accept())
	refusal := make(chan error)
	go func() {
		err := tls.Client(near, caller.TLS(addr)).Handshake()
		_, _ = io.Copy(io.Discard, near)
		refusal <- err
	}()
	accepted := tls.Server(far, listener.TLS)
	err = accepted.Handshake()
	_ = far.Close()
	if err = errors.Join(<-refusal, err); err != nil {
		return err.Error()
	}
	user, err := listener.UserOf(accepted.ConnectionState().PeerCertificates[0])
	return fmt.Sprint(user, " ", err)
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) || strings.Contains(got, "s3cret") {
		t.Errorf("got %q, want %q and no password", got, want)
	}
}

var asksForCertificates = config{"ssl.client.auth": "required"}

func TestEveryFormOfStoreServesBothSides(t *testing.T) {
	authority := must(security.NewAuthority())
	clients := storesOf(t, authority, "Shop")
	for form, server := range storesOf(t, authority, "broker") {
		t.Run(form, func(t *testing.T) {
			wantText(t, shake(joined(server, asksForCertificates), clients[form], "localhost:1"), "CN=Shop <nil>")
		})
	}
}

func TestAHandshakeHoldsToItsSettings(t *testing.T) {
	authority := must(security.NewAuthority())
	servers, client := storesOf(t, authority, "broker"), storesOf(t, authority, "Shop")["JKS"]
	stranger := storesOf(t, must(security.NewAuthority()), "Shop")["JKS"]
	for name, c := range map[string]struct {
		server, client config
		addr, want     string
	}{
		"another host":            {addr: "elsewhere:1", want: "not elsewhere"},
		"any host will do":        {addr: "elsewhere:1", client: config{"ssl.endpoint.identification.algorithm": ""}, want: "CN=Shop"},
		"but not any authority":   {client: joined(stranger, config{"ssl.endpoint.identification.algorithm": ""}), want: "unknown authority"},
		"a stranger's key":        {client: config{"ssl.keystore.location": stranger["ssl.keystore.location"]}, want: "unknown authority"},
		"no key":                  {client: config{"ssl.keystore.location": ""}, want: "didn't provide a certificate"},
		"no common version":       {server: config{"ssl.enabled.protocols": "TLSv1.2"}, client: config{"ssl.enabled.protocols": "TLSv1.3"}, want: "version"},
		"a rule":                  {server: config{"ssl.principal.mapping.rules": "RULE:^OU=(.*)$/x/, RULE:^CN=(.*)$/$1@lab/L, DEFAULT"}, want: "shop@lab <nil>"},
		"no rule fits":            {server: config{"ssl.principal.mapping.rules": "RULE:CN=S/x/"}, want: "none of ssl.principal.mapping.rules"},
		"a wrong password":        {server: config{"ssl.keystore.password": "s3cret-typo"}, want: "password is missing or wrong"},
		"a wrong key password":    {server: joined(servers["encrypted PEM"], config{"ssl.key.password": "s3cret-typo"}), want: "ssl.key.password does not open"},
		"PEM of the default type": {server: config{"ssl.keystore.location": servers["encrypted PEM"]["ssl.keystore.location"]}, want: "must be PEM"},
		"the stores mixed up":     {server: config{"ssl.keystore.location": servers["JKS"]["ssl.truststore.location"]}, want: "holds no private key"},
	} {
		t.Run(name, func(t *testing.T) {
			wantText(t, shake(joined(servers["JKS"], asksForCertificates, c.server), joined(client, c.client), cmp.Or(c.addr, "127.0.0.1:1")), c.want)
		})
	}
}
