package cluster

import (
	"cmp"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
)

// State is what a node's process is doing.
type State string

// The states of a node.
const (
	Running  State = "running"
	Starting State = "starting"
	Stopping State = "stopping"
	Paused   State = "paused"
	Down     State = "down"
)

func (n *node) state() State {
	switch {
	case n.life == nil:
		return Down
	case n.pauses > 0:
		return Paused
	case n.life.stopping:
		return Stopping
	case n.life.ready || n.seenServing || n.cluster.can.Polled && !n.Broker:
		return Running
	}
	return Starting
}

// ServerStatus is how a broker or controller stands.
type ServerStatus struct {
	Name string `json:"name"`
	ID   int32  `json:"id"`
	// Addr is where a broker serves clients, or where a separate controller serves brokers.
	Addr             string `json:"addr"`
	Broker           bool   `json:"broker"`
	Voter            bool   `json:"voter"`
	ActiveController bool   `json:"active_controller"`
	State            State  `json:"state"`
	Zone             string `json:"zone,omitempty"`
	// Faults is the ids of those in force on it.
	Faults []int `json:"faults"`
	// CutFrom names the servers and the external clients whose link with it is cut, in either direction.
	CutFrom []string `json:"cut_from"`
	// ReachesQuorum says that it and a majority of the voters run unpaused, with no cut between it and them.
	ReachesQuorum bool `json:"reaches_quorum"`
}

// Servers lists the brokers and controllers by id. The controller that was elected last counts as active only while it
// reaches a quorum, without which it can decide nothing.
func (c *Cluster) Servers() (servers []ServerStatus) {
	all := filter(c.nodes, func(n *node) bool { return !n.isClient() })
	slices.SortFunc(all, func(a, b *node) int { return cmp.Compare(a.ID, b.ID) })
	awake := filter(all, func(n *node) bool { return n.state() != Down && n.state() != Paused })
	controller := c.activeController()
	for _, n := range all {
		cut := filter(all, func(other *node) bool { return c.isCut(n, other) })
		voters := filter(without(awake, cut), func(other *node) bool { return other.Voter })
		quorate := slices.Contains(awake, n) && len(voters) > c.scope.Voters/2
		servers = append(servers, ServerStatus{
			Name: n.Name, ID: n.ID, Addr: cmp.Or(n.place.Addr, n.place.ControllerAddr), Broker: n.Broker, Voter: n.Voter,
			ActiveController: n == controller && quorate, State: n.state(), Zone: n.zone, Faults: c.faultsOn(n),
			CutFrom: append(append([]string{}, namesOf(cut)...), c.clientsCutFrom(n)...), ReachesQuorum: quorate,
		})
	}
	return servers
}

// IsStopping reports whether a node was told to stop, and has yet to.
func (c *Cluster) IsStopping(name string) bool { return c.Running(name) && c.named(name).life.stopping }

func (c *Cluster) faultsOn(n *node) []int {
	ids := []int{}
	for _, f := range c.active {
		if slices.Contains(f.upon(), n.Name) {
			ids = append(ids, f.record.ID)
		}
	}
	return ids
}

// Standing is a fault that has been injected. Its Nodes leave out those that a start has taken from it.
type Standing struct {
	history.FaultRecord
	// Since is on the target's clock. For is 0 if it lasts until it is undone.
	Since, For time.Duration
	Permanent  bool
	// Connections is how many a fault on links has met so far, and Requests how many one on single requests has.
	Connections, Requests *int
	// Warning says why the fault may not be doing what was meant.
	Warning string
	// Armed says that it still waits for its event.
	Armed bool
}

// InForce counts the faults in force.
func (c *Cluster) InForce() int { return len(c.active) }

// Faults lists the faults in force, oldest first.
func (c *Cluster) Faults() []Standing {
	faults := make([]Standing, len(c.active))
	for i, f := range c.active {
		faults[i] = c.standing(f)
	}
	return faults
}

func (c *Cluster) standing(f *firing) Standing {
	standing := Standing{FaultRecord: f.record, Since: f.since, For: f.Fault.For, Permanent: f.Verb.Permanent, Armed: f.armed}
	standing.Nodes, standing.Warning = f.upon(), c.absentClients(f)
	if f.Fault.IsOnRequests() {
		standing.Requests = new(f.requests)
	} else if f.tallies != nil {
		standing.Connections = new(0)
		for _, count := range f.tallies {
			*standing.Connections += count()
		}
	}
	return standing
}

func (f *firing) upon() []string {
	if !f.holdsDown {
		return slices.Clone(f.record.Nodes)
	}
	return namesOf(filter(f.nodes, func(n *node) bool { return slices.Contains(n.heldDownBy, f) }))
}
