package stage

import (
	"fmt"
	"time"

	"github.com/brokerlab/brokerlab/internal/live"
	"github.com/brokerlab/brokerlab/net/proxy"
	"github.com/brokerlab/brokerlab/scenarios/internal/director"
)

// links is the network between the machines of a run.
type links struct {
	*proxy.Proxy
	// latency is added to each link that has a server at an end, in each direction.
	latency time.Duration
	servers map[string]int32
}

func newLinks(servers map[string]int32, latency time.Duration) *links {
	names := map[int32]string{}
	for name, id := range servers {
		names[id] = name
	}
	identify := func(clientID string) string {
		if id, ok := proxy.NodeID(clientID); ok {
			return names[id]
		}
		return ""
	}
	l := &links{Proxy: proxy.New(identify), latency: latency, servers: servers}
	for from := range servers {
		for to := range servers {
			l.slow(from, to)
		}
	}
	return l
}

func (l *links) slow(from, to string) {
	if l.latency > 0 && from != to {
		l.Delay(from, to, l.latency)
	}
}

// connect joins a machine of this program to the network.
func (l *links) connect(name string) live.Options {
	if _, isServer := l.servers[name]; !isServer && name != director.WatcherName {
		for server := range l.servers {
			l.slow(name, server)
			l.slow(server, name)
		}
	}
	return live.Options{Transport: l.Transport(name)}
}

// front returns the address at which others reach a server's listener.
func (l *links) front(server, backend string) (string, error) {
	addr, err := l.Front(server, "127.0.0.1:0", backend)
	if err != nil {
		return "", fmt.Errorf("cannot put a proxy in front of %s: %w", server, err)
	}
	return addr, nil
}
