package launch

import (
	"slices"

	"github.com/brokerlab/brokerlab/net/security"
)

// listenWithTLS gives each node one more listener, at its place in addrs, on which clients speak TLS and do not log in.
// The nodes go on calling each other in plain text.
func (c *Cluster) listenWithTLS(addrs []string) error {
	authority, err := security.NewAuthority()
	if err != nil {
		return err
	}
	key, certificate, err := authority.Issue("localhost")
	if err != nil {
		return err
	}
	for i, p := range c.processes {
		given, listener := p.properties, ",SSL://"+addrs[i]
		given["listeners"] += listener
		given["advertised.listeners"] += listener
		given["listener.security.protocol.map"] = "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SSL:SSL"
		given["ssl.keystore.type"], given["ssl.keystore.key"], given["ssl.keystore.certificate.chain"] = "PEM", key, certificate
	}
	c.tlsAddrs = addrs
	c.tlsClient, err = security.ParseClient(map[string]string{
		"security.protocol": string(security.SSL), "ssl.truststore.type": "PEM", "ssl.truststore.certificates": authority.Certificate,
	})
	return err
}

// TLSBootstrap is where the nodes serve clients over TLS, and a client that trusts them. Both are nil without ClusterSpec.TLS.
func (c *Cluster) TLSBootstrap() ([]string, *security.Client) {
	return slices.Clone(c.tlsAddrs), c.tlsClient
}
