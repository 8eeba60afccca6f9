package properties

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/broker/internal/authorizer"
	"github.com/brokerlab/brokerlab/net/security"
)

const (
	plaintext = string(security.Plaintext)

	interBrokerMechanism = "sasl.mechanism.inter.broker.protocol"
	controllerMechanism  = "sasl.mechanism.controller.protocol"
)

// Security is whom a node lets in, and who it says it is.
type Security struct {
	// ByListener has what each listener asks of its clients.
	ByListener map[string]security.Listener
	// ToBrokers and ToControllers are nil where the node calls in plain text.
	ToBrokers, ToControllers *security.Client
	// Policy is nil without an authorizer.
	Policy *authorizer.Policy
}

// protocolOf takes a listener that the map leaves out for plain text, unless its name says that more was meant.
func (n *Node) protocolOf(listener string) (security.Protocol, error) {
	const setting = "listener.security.protocol.map"
	protocols := map[string]string{}
	for entry := range strings.SplitSeq(strings.ToUpper(n.Values.String(setting)), ",") {
		name, protocol, ok := strings.Cut(entry, ":")
		if !ok && strings.TrimSpace(entry) != "" {
			return "", fmt.Errorf("%s: %.100q is not NAME:PROTOCOL", setting, entry)
		}
		protocols[strings.TrimSpace(name)] = protocol
	}
	text, mapped := protocols[listener]
	if !mapped && (strings.Contains(listener, "SSL") || strings.Contains(listener, "TLS") || strings.Contains(listener, "SASL")) {
		return "", fmt.Errorf("listener %.100s is not in %s: give it its protocol there, as in %.100[1]s:SASL_SSL", listener, setting)
	}
	protocol, err := security.ParseProtocol(cmp.Or(text, plaintext))
	if err != nil {
		return "", fmt.Errorf("%s: %w", setting, err)
	}
	return protocol, nil
}

func (n *Node) parseSecurity() (err error) {
	n.ByListener = map[string]security.Listener{}
	for _, endpoint := range n.Listeners() {
		protocol, err := n.protocolOf(endpoint.Listener)
		if err != nil {
			return err
		}
		if n.ByListener[endpoint.Listener], err = security.ParseListener(endpoint.Listener, protocol, n.Values); err != nil {
			return fmt.Errorf("listener %s: %w", endpoint.Listener, err)
		}
	}
	if n.IsBroker {
		n.ToBrokers, err = n.clientOf(n.InterBrokerListener, interBrokerMechanism)
	}
	if err == nil {
		n.ToControllers, err = n.clientOf(strings.ToUpper(n.controllerNames()[0]), controllerMechanism)
	}
	if err == nil {
		n.Policy, err = authorizer.ParsePolicy(n.Values)
	}
	return err
}

// clientOf is how the node calls a listener on other nodes.
func (n *Node) clientOf(listener, mechanismSetting string) (*security.Client, error) {
	protocol, err := n.protocolOf(listener)
	if err != nil {
		return nil, err
	}
	client, err := security.ParseNode(listener, protocol, n.Values, mechanismSetting)
	own, hasIt := n.ByListener[listener]
	switch {
	case err != nil:
		return nil, fmt.Errorf("to call listener %s on other nodes: %w", listener, err)
	case hasIt && protocol.HasSASL() && !slices.Contains(own.Mechanisms, client.Mechanism()):
		return nil, fmt.Errorf("%s is %s, which is not among the sasl.enabled.mechanisms of listener %s", mechanismSetting, client.Mechanism(), listener)
	}
	return client, nil
}

// Restricts reports whether the node tells its clients apart, or keeps any out.
func (s Security) Restricts() bool {
	for _, listener := range s.ByListener {
		if listener.Authenticates() {
			return true
		}
	}
	return s.Policy != nil
}
