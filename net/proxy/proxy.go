// Package proxy puts the simulator's network faults on real sockets, and needs no privileges.
//
// Each listener of a cluster gets a front, whose address the node advertises in place of its own. The proxy relays
// Kafka's frames between a front and its backend, and stalls, delays or drops them by who is calling whom.
//
// Kafka's clients connect wherever Metadata tells them to, which is why a proxy in front of the bootstrap address alone
// would be bypassed. All callers come from one address, so the proxy names them by the client id of their first
// request. A cut stalls bytes and closes nothing, as a real partition does: both ends learn of it only by their
// timeouts.
package proxy

import (
	"context"
	"crypto/tls"
	"maps"
	"slices"
	"sync"

	"github.com/brokerlab/brokerlab/net/security"

	"github.com/brokerlab/brokerlab/internal/host"
)

// maxUnknownCallers bounds the client ids that UnknownCallers remembers.
const maxUnknownCallers = 64

// Stranger stands for a caller that nobody could name. Since it might be any machine, it suffers every cut and the
// longest delay between any machine and its listener. Interceptions see it under this name.
const Stranger = "stranger"

// Proxy is all the links between some machines. It implements host.Network, and is safe for concurrent use.
type Proxy struct {
	identify Identify
	ctx      context.Context
	cancel   context.CancelFunc
	running  sync.WaitGroup
	// realm is nil for a cluster in plain text, and serverTLS for one without TLS.
	realm     *security.Realm
	serverTLS *tls.Config

	mu             sync.Mutex
	fronts         map[string]*front
	links          map[link]*faults
	patterns       []*pattern
	healed         chan struct{} // closed and replaced whenever a cut ends
	interceptions  []*interception
	unknownCallers map[string]bool
	callers        map[string]bool
	// open counts the connections on each link, by who dialled whom.
	open    map[link]int
	tallies []*tally
}

var _ host.Network = (*Proxy)(nil)

// New returns a proxy with no fronts. It asks identify about the callers that do not come through Transport.
func New(identify Identify) *Proxy {
	ctx, cancel := context.WithCancel(context.Background())
	return &Proxy{
		identify: identify, ctx: ctx, cancel: cancel,
		fronts: map[string]*front{}, links: map[link]*faults{}, healed: make(chan struct{}), unknownCallers: map[string]bool{},
		callers: map[string]bool{}, open: map[link]int{},
	}
}

// UnknownCallers returns the client ids of the callers that nobody could name, sorted.
func (p *Proxy) UnknownCallers() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Sorted(maps.Keys(p.unknownCallers))
}

// Close ends every connection, and returns once the fronts' addresses are free.
func (p *Proxy) Close() {
	p.mu.Lock()
	p.cancel()
	p.mu.Unlock()
	p.running.Wait()
}
