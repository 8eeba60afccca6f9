package security

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"
)

// certificateLife outlasts any lab.
const certificateLife = 10 * 365 * 24 * time.Hour

// Authority signs certificates for a cluster on loopback. Its key is never written anywhere.
type Authority struct {
	// Certificate is in PEM, for trust stores.
	Certificate string

	parsed *x509.Certificate
	key    *ecdsa.PrivateKey
}

// NewAuthority makes one that nobody trusts yet.
func NewAuthority() (*Authority, error) {
	a := &Authority{}
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "brokerlab"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	der, key, err := a.sign(template)
	if err != nil {
		return nil, err
	}
	a.Certificate, a.key = string(pem.EncodeToMemory(certificateBlock(der))), key
	a.parsed, err = x509.ParseCertificate(der)
	return a, err
}

// Issue makes a key and its certificate, in PEM. They suit a server on loopback, and a client whose principal is User:CN=name.
func (a *Authority) Issue(name string) (keyPEM, certificatePEM string, err error) {
	der, key, err := a.sign(&x509.Certificate{
		Subject: pkix.Name{CommonName: name}, DNSNames: []string{"localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback},
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	})
	if err != nil {
		return "", "", err
	}
	block, err := keyBlock(key)
	return string(pem.EncodeToMemory(block)), string(pem.EncodeToMemory(certificateBlock(der))), err
}

// sign gives a template a new key. The first certificate signs itself.
func (a *Authority) sign(template *x509.Certificate) (der []byte, key *ecdsa.PrivateKey, err error) {
	if key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader); err != nil {
		return nil, nil, err
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(certificateLife)
	der, err = x509.CreateCertificate(rand.Reader, template, cmp.Or(a.parsed, template), &key.PublicKey, cmp.Or(a.key, key))
	return der, key, err
}
