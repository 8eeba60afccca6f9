package security

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/brokerlab/brokerlab/internal/settings"
)

// store is the contents of a key store or a trust store.
type store struct {
	data           []byte
	kind, password string
}

// readStore tells JKS from PKCS12 by the contents, as Java does: its keytool writes PKCS12 even into a file named .jks.
func readStore(location, kind, password string) (s store, err error) {
	s.kind, s.password = strings.ToUpper(kind), password
	if s.kind != "PEM" && s.kind != "JKS" && s.kind != "PKCS12" {
		return s, fmt.Errorf("the type %.50q is not supported: use JKS, PKCS12 or PEM", kind)
	}
	switch s.data, err = os.ReadFile(location); {
	case s.kind == "PEM":
	case bytes.HasPrefix(s.data, []byte{0xfe, 0xed, 0xfe, 0xed}):
		s.kind = "JKS"
	case bytes.Contains(s.data, []byte("-----BEGIN ")):
		err = errors.New("it is a PEM file, so the store's type must be PEM")
	default:
		s.kind = "PKCS12"
	}
	return s, err
}

func (s store) jks() (keystore.KeyStore, error) {
	entries := keystore.New(keystore.WithOrderedAliases())
	if err := entries.Load(bytes.NewReader(s.data), []byte(s.password)); err != nil {
		return entries, fmt.Errorf("its password is missing or wrong, or it is damaged: %w", err)
	}
	return entries, nil
}

// loadKeys is empty if the settings name no key.
func loadKeys(v settings.Values) ([]tls.Certificate, error) {
	location, password := v.String("ssl.keystore.location"), v.String("ssl.key.password")
	s, source := store{kind: "PEM", data: []byte(v.String("ssl.keystore.key") + v.String("ssl.keystore.certificate.chain"))}, "ssl.keystore.key"
	var err error
	switch {
	case location == "" && len(s.data) == 0:
		return nil, nil
	case location != "" && len(s.data) > 0:
		return nil, errors.New("give either ssl.keystore.location, or ssl.keystore.key and ssl.keystore.certificate.chain")
	case location != "":
		s, err = readStore(location, v.String("ssl.keystore.type"), v.String("ssl.keystore.password"))
		source = "ssl.keystore.location " + location
	}
	var pair tls.Certificate
	if err == nil {
		pair, err = s.keyPair(cmp.Or(password, s.password))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	return []tls.Certificate{pair}, nil
}

// keyPair turns any store into PEM, in which crypto/tls checks that the key is the certificate's.
func (s store) keyPair(keyPassword string) (tls.Certificate, error) {
	blocks, err := map[string]func(string) ([]*pem.Block, error){"PEM": s.pemKey, "JKS": s.jksKey, "PKCS12": s.pkcs12Key}[s.kind](keyPassword)
	if err != nil {
		return tls.Certificate{}, err
	}
	var text []byte
	for _, block := range blocks {
		text = append(text, pem.EncodeToMemory(block)...)
	}
	return tls.X509KeyPair(text, text)
}

func keyBlock(key crypto.PrivateKey) (*pem.Block, error) {
	der, err := x509.MarshalPKCS8PrivateKey(key)
	return &pem.Block{Type: "PRIVATE KEY", Bytes: der}, err
}

func certificateBlock(der []byte) *pem.Block { return &pem.Block{Type: "CERTIFICATE", Bytes: der} }

// pemBlocks also reads PEM from a properties file, whose lines have been joined.
func (s store) pemBlocks() (blocks []*pem.Block) {
	rest := pemMarker.ReplaceAll(s.data, []byte("\n$0\n"))
	for {
		var block *pem.Block
		if block, rest = pem.Decode(rest); block == nil {
			return blocks
		}
		blocks = append(blocks, block)
	}
}

var pemMarker = regexp.MustCompile(`-----(BEGIN|END) [A-Z0-9 ]+-----`)

func (s store) pemKey(password string) ([]*pem.Block, error) {
	blocks := s.pemBlocks()
	for i, block := range blocks {
		if block.Type != "ENCRYPTED PRIVATE KEY" {
			continue
		}
		key, err := pkcs8.ParsePKCS8PrivateKey(block.Bytes, []byte(password))
		if err == nil {
			blocks[i], err = keyBlock(key)
		}
		if err != nil {
			return nil, fmt.Errorf("ssl.key.password does not open its key, which must be PKCS #8 under PBES2: %w", err)
		}
	}
	return blocks, nil
}

func (s store) jksKey(password string) ([]*pem.Block, error) {
	entries, err := s.jks()
	if err != nil {
		return nil, err
	}
	for _, alias := range entries.Aliases() {
		if !entries.IsPrivateKeyEntry(alias) {
			continue
		}
		entry, err := entries.GetPrivateKeyEntry(alias, []byte(password))
		if err != nil {
			return nil, fmt.Errorf("ssl.key.password does not open its key %.100q: %w", alias, err)
		}
		blocks := []*pem.Block{{Type: "PRIVATE KEY", Bytes: entry.PrivateKey}}
		for _, certificate := range entry.CertificateChain {
			blocks = append(blocks, certificateBlock(certificate.Content))
		}
		return blocks, nil
	}
	return nil, errors.New("it holds no private key")
}

func (s store) pkcs12Key(string) ([]*pem.Block, error) {
	key, leaf, issuers, err := pkcs12.DecodeChain(s.data, s.password)
	if err != nil {
		return nil, err
	}
	block, err := keyBlock(key)
	blocks := []*pem.Block{block, certificateBlock(leaf.Raw)}
	for _, issuer := range issuers {
		blocks = append(blocks, certificateBlock(issuer.Raw))
	}
	return blocks, err
}

// loadTrust is nil, which stands for the system's authorities, if the settings name none.
func loadTrust(v settings.Values) (*x509.CertPool, error) {
	location := v.String("ssl.truststore.location")
	s, source := store{kind: "PEM", data: []byte(v.String("ssl.truststore.certificates"))}, "ssl.truststore.certificates"
	var err error
	switch {
	case location == "" && len(s.data) == 0:
		return nil, nil
	case location != "" && len(s.data) > 0:
		return nil, errors.New("give either ssl.truststore.location or ssl.truststore.certificates")
	case location != "":
		s, err = readStore(location, v.String("ssl.truststore.type"), v.String("ssl.truststore.password"))
		source = "ssl.truststore.location " + location
	}
	var certificates []*x509.Certificate
	if err == nil {
		certificates, err = s.trusted()
	}
	if err == nil && len(certificates) == 0 {
		err = errors.New("it holds no certificate")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	pool := x509.NewCertPool()
	for _, certificate := range certificates {
		pool.AddCert(certificate)
	}
	return pool, nil
}

// trusted includes the certificates that come with a key, since people use one file as both stores.
func (s store) trusted() ([]*x509.Certificate, error) {
	var der []byte
	switch s.kind {
	case "PKCS12":
		if _, leaf, issuers, err := pkcs12.DecodeChain(s.data, s.password); err == nil {
			return append(issuers, leaf), nil
		}
		return pkcs12.DecodeTrustStore(s.data, s.password)
	case "JKS":
		entries, err := s.jks()
		if err != nil {
			return nil, err
		}
		for _, alias := range entries.Aliases() {
			// An entry is of one of the two kinds, and gives nothing as the other.
			entry, _ := entries.GetTrustedCertificateEntry(alias)
			der = append(der, entry.Certificate.Content...)
			if chain, _ := entries.GetPrivateKeyEntryCertificateChain(alias); len(chain) > 0 {
				der = append(der, chain[0].Content...)
			}
		}
	default:
		for _, block := range s.pemBlocks() {
			if block.Type == "CERTIFICATE" {
				der = append(der, block.Bytes...)
			}
		}
	}
	return x509.ParseCertificates(der)
}
