package properties

import (
	"fmt"
	"slices"
	"strings"
)

const plaintext = "PLAINTEXT"

// refuseSecurity keeps a listener that was meant to be encrypted or authenticated from being served without. A
// protocol that is named only in the map is no reason to refuse.
func (n *Node) refuseSecurity() error {
	const cure = "brokerlab has no TLS or SASL, and will not use plain text in their place"
	protocols := map[string]string{}
	for entry := range strings.SplitSeq(strings.ToUpper(n.Values.String("listener.security.protocol.map")), ",") {
		name, protocol, ok := strings.Cut(entry, ":")
		if !ok && strings.TrimSpace(entry) != "" {
			return fmt.Errorf("listener.security.protocol.map: %.100q is not NAME:PROTOCOL", entry)
		}
		protocols[strings.TrimSpace(name)] = strings.TrimSpace(protocol)
	}
	for _, entry := range slices.Concat(n.listenerEntries(), n.Values.List("advertised.listeners"), n.controllerNames()) {
		name, _, _ := strings.Cut(strings.ToUpper(entry), "://")
		protocol, mapped := protocols[name]
		switch {
		case mapped && protocol != plaintext:
			return fmt.Errorf("listener %s uses %s: %s; remove it, or make it a PLAINTEXT listener", name, protocol, cure)
		case !mapped && (strings.Contains(name, "SSL") || strings.Contains(name, "TLS") || strings.Contains(name, "SASL")):
			return fmt.Errorf("listener %s: %s; remove it, or make it a PLAINTEXT listener", name, cure)
		}
	}
	if protocol := n.Values.String("security.inter.broker.protocol"); protocol != plaintext {
		return fmt.Errorf("security.inter.broker.protocol=%s: %s; remove that line", protocol, cure)
	}
	return nil
}
