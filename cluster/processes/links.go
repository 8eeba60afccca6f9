package processes

import (
	"fmt"
	"time"

	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/live"
	"github.com/brokerlab/brokerlab/net/proxy"
)

// links is the network between the machines of a run.
type links struct {
	*proxy.Proxy
	// latency is added to each link that has a server at an end, in each direction.
	latency time.Duration
	servers map[string]int32
}

func newLinks(all []cluster.Server, latency time.Duration) *links {
	names, servers := map[int32]string{}, map[string]int32{}
	for _, server := range all {
		names[server.ID], servers[server.Name] = server.Name, server.ID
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
	if _, isServer := l.servers[name]; !isServer && name != cluster.WatcherName {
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
