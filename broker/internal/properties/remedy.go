package properties

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
)

// maxProbes bounds the search for a free port or folder.
const maxProbes = 100

// Availability tells what a node could use on its machine.
type Availability interface {
	AddrIsFree(addr string) bool
	FolderIsFree(dir string) bool
}

// running lists the unfenced brokers. The image is nil if no cluster answered.
func running(image *metadata.Image) []*metadata.Broker {
	if image == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(image.Brokers()), func(b *metadata.Broker) bool { return b.Fenced })
}

// Clashes finds running brokers that share only this node's id, or only its address. One that shares both may be
// this node's last run.
func (n Node) Clashes(image *metadata.Image) []error {
	var clashes []error
	for _, b := range running(image) {
		at := slices.IndexFunc(n.Advertised, func(e metadata.Endpoint) bool { return holdsAddr(b.Endpoints, e) })
		switch {
		case b.ID == n.ID && at < 0 && len(b.Endpoints) > 0:
			clashes = append(clashes, fmt.Errorf("the broker at %s has node.id=%d (if it has just died, its id is free after broker.session.timeout.ms)",
				b.Endpoints[0].Addr(), n.ID))
		case b.ID != n.ID && at >= 0:
			clashes = append(clashes, fmt.Errorf("broker %d already advertises %s", b.ID, n.Advertised[at].Addr()))
		}
	}
	return clashes
}

func holdsAddr(endpoints []metadata.Endpoint, wanted metadata.Endpoint) bool {
	return slices.ContainsFunc(endpoints, func(e metadata.Endpoint) bool {
		return e.Port == wanted.Port && canonicalHost(e.Host) == canonicalHost(wanted.Host)
	})
}

// Remedy is the lines to change so that the node gets out of the others' way, and whether it then joins them.
func (n Node) Remedy(image *metadata.Image, available Availability) (lines []string, joins bool) {
	idIsLive := slices.ContainsFunc(running(image), func(b *metadata.Broker) bool { return b.ID == n.ID })
	joins = n.copied || idIsLive || image != nil && len(n.Voters) <= 1
	r := &remedy{Node: n, image: image, available: available}
	if joins {
		r.becomeBroker(idIsLive)
	}
	r.moveListeners()
	for i := max(r.ID, 2); i < r.ID+maxProbes && !available.FolderIsFree(r.Dir); i++ {
		r.Dir = fmt.Sprintf("%s-%d", path.Clean(n.Dir), i)
	}
	if r.Dir != n.Dir {
		r.write("log.dirs", r.Dir)
	}
	return r.lines, joins
}

// remedy is a copy of a node, and the lines that have changed it.
type remedy struct {
	Node
	image     *metadata.Image
	available Availability
	lines     []string
	// relisten means that the listeners line must change.
	relisten bool
}

func (r *remedy) write(name, value string) { r.lines = append(r.lines, name+"="+value) }

func (r *remedy) becomeBroker(idIsLive bool) {
	if len(r.Values.List("controller.quorum.voters")) == 0 {
		r.Voters = nil // It only took itself for the voter.
	}
	if r.IsController && r.Values.IsSet("process.roles") {
		r.write("process.roles", "broker")
	}
	r.relisten, r.ControllerListeners = len(r.ControllerListeners) > 0, nil
	if len(r.BrokerListeners) == 0 {
		r.BrokerListeners = []metadata.Endpoint{{Listener: plaintext, Host: loopback, Port: defaultPort}}
		r.Advertised = r.BrokerListeners
	}
	if !idIsLive && !r.isVoter(r.ID) {
		return
	}
	for r.ID++; r.isVoter(r.ID) || r.image != nil && r.image.Broker(r.ID) != nil; {
		r.ID++
	}
	for _, name := range []string{"node.id", "broker.id"} {
		if r.Values.IsSet(name) {
			r.write(name, strconv.Itoa(int(r.ID)))
		}
	}
}

func (r *remedy) moveListeners() {
	listeners, advertised := r.Listeners(), slices.Clone(r.Advertised)
	var others []metadata.Endpoint
	for _, b := range running(r.image) {
		if b.ID != r.ID {
			others = append(others, b.Endpoints...)
		}
	}
	for i, old := range listeners {
		moved := r.vacate(old, slices.Concat(others, listeners[:i], listeners[i+1:]))
		listeners[i], r.relisten = moved, r.relisten || moved != old
		switch {
		case i >= len(advertised):
			r.moveVoter(old, moved)
		case holdsAddr(others, advertised[i]) && !isWildcard(moved.Host):
			advertised[i] = moved
		case holdsAddr(others, advertised[i]) || advertised[i].Port == old.Port:
			advertised[i].Port = moved.Port
		}
	}
	if r.relisten {
		r.write("listeners", formatListeners(listeners))
	}
	isGiven := r.Values.IsSet("advertised.listeners") || r.Values.IsSet("advertised.port")
	if isGiven && (r.relisten || !slices.Equal(advertised, r.Advertised)) {
		r.write("advertised.listeners", formatListeners(advertised))
	}
}

// vacate moves a listener to the first free port from its own.
func (r *remedy) vacate(listener metadata.Endpoint, taken []metadata.Endpoint) metadata.Endpoint {
	for range maxProbes {
		if !holdsAddr(taken, listener) && r.available.AddrIsFree(listener.Addr()) {
			break
		}
		listener.Port = cmp.Or((listener.Port+1)%(math.MaxUint16+1), defaultPort)
	}
	return listener
}

// moveVoter keeps the quorum's address in step with this node's controller listener.
func (r *remedy) moveVoter(old, moved metadata.Endpoint) {
	if moved == old || old != r.ControllerListeners[0] {
		return
	}
	var voters []string
	for _, voter := range r.Voters {
		if voter.ID == r.ID {
			moved.Host, _, _ = splitAddr(voter.Addr)
			voter.Addr = moved.Addr()
		}
		voters = append(voters, fmt.Sprintf("%d@%s", voter.ID, voter.Addr))
	}
	if len(r.Values.List("controller.quorum.voters")) > 0 {
		r.write("controller.quorum.voters", strings.Join(voters, ","))
	} else {
		r.write("controller.quorum.bootstrap.servers", moved.Addr())
	}
}

func formatListeners(listeners []metadata.Endpoint) string {
	entries := make([]string, len(listeners))
	for i, listener := range listeners {
		entries[i] = listener.Listener + "://" + listener.Addr()
	}
	return strings.Join(entries, ",")
}
