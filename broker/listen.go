package broker

import (
	"fmt"
	"math"
	"time"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/net/security"
	"github.com/brokerlab/brokerlab/net/wire"
)

func (n *Node) listen(h host.Host, listeners []metadata.Endpoint, service wire.Service) []*wire.Server {
	service.MaxRequestBytes, service.MaxIdle = n.config.Values.Int("socket.request.max.bytes"), n.config.Values.Millis("connections.max.idle.ms")
	var servers []*wire.Server
	for _, listener := range listeners {
		service.Listener, service.Security = listener.Listener, n.config.ByListener[listener.Listener]
		server, err := wire.Serve(h, listener.Addr(), service)
		if err != nil {
			n.host.Exit(fmt.Errorf("listener %s: %w", listener.Listener, err))
			return nil
		}
		servers = append(servers, server)
	}
	return servers
}

func closeAll(servers []*wire.Server) {
	for _, server := range servers {
		server.Close()
	}
}

// connectionLimits are for the listeners of one role, which share them.
func (n *Node) connectionLimits(v settings.Values, listeners []metadata.Endpoint) wire.ConnectionLimits {
	limits := wire.ConnectionLimits{Total: v.Int("max.connections"), PerHost: v.Int("max.connections.per.ip"), PerListener: map[string]int{}}
	limits.Overrides, _ = settings.ConnectionOverrides(v.String("max.connections.per.ip.overrides")) // It has been checked.
	for _, listener := range listeners {
		limits.PerListener[listener.Listener] = v.OwnOf(listener.Listener).Int("max.connections")
	}
	if len(listeners) > 1 {
		limits.Protected = n.config.InterBrokerListener
	}
	return limits
}

// loginWarningPause keeps a node that tries again and again from filling its log.
const loginWarningPause = 10 * time.Second

// calling is the host for the parts that call one listener of other nodes.
func calling(h host.Host, client *security.Client) host.Host {
	quietUntil := time.Duration(math.MinInt64)
	return wire.Secured(h, client, func(addr string, err error) {
		if h.Now() >= quietUntil {
			quietUntil = h.Now() + loginWarningPause
			h.Emit(event.Warning{Text: fmt.Sprintf("cannot call %s: %v", addr, err)})
		}
	})
}
