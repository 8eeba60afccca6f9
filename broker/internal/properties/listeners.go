package properties

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
)

// loopback is where a listener with no host binds, and what is advertised for one that has none to give.
const loopback = "127.0.0.1"

const defaultPort = 9092

// Listeners are the broker's listeners and then the controller's.
func (n Node) Listeners() []metadata.Endpoint {
	return slices.Concat(n.BrokerListeners, n.ControllerListeners)
}

func (n *Node) controllerNames() []string {
	if names := n.Values.List("controller.listener.names"); len(names) > 0 {
		return names
	}
	return []string{"CONTROLLER"}
}

func (n *Node) isControllerName(listener string) bool {
	return slices.ContainsFunc(n.controllerNames(), func(name string) bool { return strings.EqualFold(name, listener) })
}

func (n *Node) parseListeners() error {
	listeners, err := endpoints("listeners", n.listenerEntries())
	if err != nil {
		return err
	}
	for _, listener := range listeners {
		listener.Host = cmp.Or(listener.Host, loopback)
		if holdsAddr(n.Listeners(), listener) {
			return fmt.Errorf("listeners has %s twice: give each listener a port of its own", listener.Addr())
		}
		if n.isControllerName(listener.Listener) {
			n.ControllerListeners = append(n.ControllerListeners, listener)
		} else {
			n.BrokerListeners = append(n.BrokerListeners, listener)
		}
	}
	n.parseRoles()
	switch {
	case !n.IsBroker && len(n.BrokerListeners) > 0:
		return fmt.Errorf("listener %s is not in controller.listener.names: name it there, or add broker to process.roles", n.BrokerListeners[0].Listener)
	case !n.IsBroker:
		return nil
	case len(n.BrokerListeners) == 0:
		return errors.New("a broker needs a listener that is not in controller.listener.names, such as listeners=PLAINTEXT://:9092")
	}
	return n.parseAdvertised()
}

func (n *Node) parseAdvertised() error {
	advertised, err := endpoints("advertised.listeners", n.Values.List("advertised.listeners"))
	if err != nil {
		return err
	}
	for _, listener := range advertised {
		if indexOf(n.BrokerListeners, listener.Listener) < 0 && !n.isControllerName(listener.Listener) {
			return fmt.Errorf("advertised.listeners names %.100s, and listeners has none of that name", listener.Listener)
		}
	}
	for _, listener := range n.BrokerListeners {
		if at := indexOf(advertised, listener.Listener); at >= 0 {
			listener = advertised[at]
		} else if len(advertised) == 0 && listener.Listener == plaintext {
			listener.Host = cmp.Or(n.Values.String("advertised.host.name"), listener.Host)
			listener.Port = cmp.Or(int32(n.Values.Int("advertised.port")), listener.Port)
		}
		if isWildcard(listener.Host) {
			return fmt.Errorf("clients cannot connect to %s: give their address for this broker, as in advertised.listeners=%s://HOST:%d",
				listener.Host, listener.Listener, listener.Port)
		}
		listener.Host = cmp.Or(listener.Host, loopback)
		n.Advertised = append(n.Advertised, listener)
	}
	n.InterBrokerListener = strings.ToUpper(cmp.Or(n.Values.String("inter.broker.listener.name"), n.Values.String("security.inter.broker.protocol")))
	if indexOf(n.Advertised, n.InterBrokerListener) < 0 {
		return fmt.Errorf("there is no listener %s for brokers to reach each other on: set inter.broker.listener.name=%s",
			n.InterBrokerListener, n.Advertised[0].Listener)
	}
	return nil
}

func indexOf(endpoints []metadata.Endpoint, listener string) int {
	return slices.IndexFunc(endpoints, func(e metadata.Endpoint) bool { return e.Listener == listener })
}

func isWildcard(host string) bool { return net.ParseIP(host).IsUnspecified() }

func canonicalHost(host string) string {
	if strings.EqualFold(host, "localhost") {
		return loopback
	}
	return strings.ToLower(host)
}

func endpoints(setting string, entries []string) ([]metadata.Endpoint, error) {
	var endpoints []metadata.Endpoint
	for _, entry := range entries {
		name, addr, named := strings.Cut(entry, "://")
		host, port, ok := splitAddr(addr)
		if !named || !ok || name == "" {
			return nil, fmt.Errorf("%s: %q is not NAME://HOST:PORT, with a port from 1 to 65535", setting, entry)
		}
		name = strings.ToUpper(name)
		if indexOf(endpoints, name) >= 0 {
			return nil, fmt.Errorf("%s has two listeners named %s", setting, name)
		}
		endpoints = append(endpoints, metadata.Endpoint{Listener: name, Host: host, Port: port})
	}
	return endpoints, nil
}

func splitAddr(addr string) (host string, port int32, ok bool) {
	host, digits, err := net.SplitHostPort(addr)
	if err != nil {
		return "", 0, false
	}
	number, err := strconv.ParseUint(digits, 10, 16)
	return host, int32(number), err == nil && number > 0
}
