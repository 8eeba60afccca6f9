package loopback

import (
	"fmt"
	"maps"
	"math"
	"net"
	"path/filepath"
	"slices"
	"sync"

	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/ports"
	"github.com/brokerlab/brokerlab/net/proxy"
)

const anyPort = "127.0.0.1:0"

// network is the nodes' addresses, which it holds from first to last, and the proxy between them.
type network struct {
	options Options
	// proxy is nil without Options.Links.
	proxy *proxy.Proxy

	mu     sync.Mutex
	places map[int32]cluster.Place
	ports  map[string]*port
}

// port is an address of a node.
type port struct {
	addr    *net.TCPAddr
	release func()
	// opened is closed when the node first listens.
	opened     chan struct{}
	markOpened func()
	// backend is where the node listens at present, if that is behind the proxy. The network's lock guards it.
	backend string
}

func newNetwork(options Options) *network {
	n := &network{options: options, places: map[int32]cluster.Place{}, ports: map[string]*port{}}
	if options.Links {
		// The nodes come through the proxy's own transport, so whoever must be named by a client id is not one.
		n.proxy = proxy.New(fault.ExternalClientName)
	}
	return n
}

// reserveDeclared takes the addresses that were asked for before it picks any, which might be among them.
func (n *network) reserveDeclared() error {
	servers, voters, quorum := n.options.Spec.Servers(), n.options.Spec.Voters(), n.options.Quorum
	if len(quorum) != 0 && len(quorum) != len(voters) {
		return fmt.Errorf("the cluster has %d voters, but %d addresses were given for them", len(voters), len(quorum))
	}
	for _, server := range servers {
		if n.options.Port == 0 {
			break
		}
		if _, err := n.Place(server); err != nil {
			return fmt.Errorf("%s: %w", server.Name, err)
		}
	}
	for i, voter := range voters {
		addr := anyPort
		if len(quorum) > 0 {
			addr = quorum[i]
		}
		if err := n.reserve(voter.ID, addr, func(p *cluster.Place) *string { return &p.ControllerAddr }); err != nil {
			return fmt.Errorf("controller %d: %w", voter.ID, err)
		}
	}
	return nil
}

// reserve fills in one of a node's addresses, unless that has been done.
func (n *network) reserve(id int32, addr string, field func(*cluster.Place) *string) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	place := n.places[id]
	if *field(&place) != "" {
		return nil
	}
	if n.ports[addr] != nil {
		return fmt.Errorf("%s belongs to another node of the cluster", addr)
	}
	held, release, err := ports.Hold(addr)
	if err != nil {
		return err
	}
	opened := make(chan struct{})
	n.ports[held.String()] = &port{addr: held, release: release, opened: opened, markOpened: sync.OnceFunc(func() { close(opened) })}
	*field(&place) = held.String()
	n.places[id] = place
	return nil
}

// Place gives a broker an address, if it has none. Fixed ports follow one another as the brokers' ids do.
func (n *network) Place(server cluster.Server) (cluster.Place, error) {
	if server.Broker {
		ids, number := n.options.Spec.BrokerIDs(), 0
		if n.options.Port != 0 {
			before, _ := slices.BinarySearch(ids, server.ID)
			number = n.options.Port + before + max(0, int(server.ID-ids[len(ids)-1])-1)
		}
		if number < 0 || number > math.MaxUint16 {
			return cluster.Place{}, fmt.Errorf("there is no port %d", number)
		}
		if err := n.reserve(server.ID, fmt.Sprint("127.0.0.1:", number), func(p *cluster.Place) *string { return &p.Addr }); err != nil {
			return cluster.Place{}, err
		}
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	place := n.places[server.ID]
	place.DataDir = filepath.Join(n.options.Dir, server.Name)
	return place, nil
}

// Addrs is the brokers' addresses, by id. It includes brokers that are down, and those that were added.
func (c *Cluster) Addrs() []string {
	n := c.target.network
	n.mu.Lock()
	defer n.mu.Unlock()
	var addrs []string
	for _, id := range slices.Sorted(maps.Keys(n.places)) {
		if addr := n.places[id].Addr; addr != "" {
			addrs = append(addrs, addr)
		}
	}
	return addrs
}

// port returns nil for an address that is not one of the nodes'.
func (n *network) port(addr string) *port {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.ports[addr]
}

func (n *network) close() {
	if n.proxy != nil {
		n.proxy.Close()
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, p := range n.ports {
		p.release()
	}
}
