package cluster

import (
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
)

// ServerStatus is how a broker or controller stands.
type ServerStatus struct {
	Name string
	ID   int32
	// Incarnation counts the node's processes from 1. It is 0 while none runs.
	Incarnation int
	// Ready means that this incarnation has begun to serve.
	Ready, Stopping, Paused, Fenced bool
	// Halt is why the node last ended by itself, unless a fault may have caused that, or it has served since.
	Halt error
}

// Servers lists the brokers and controllers by id.
func (c *Cluster) Servers() []ServerStatus {
	var servers []ServerStatus
	for _, n := range c.nodes {
		if n.isClient() {
			continue
		}
		status := ServerStatus{Name: n.name, ID: n.id, Fenced: c.view.fenced[n.id], Halt: n.halt}
		if life := n.life; life != nil {
			status.Incarnation, status.Ready, status.Stopping, status.Paused = life.number, life.ready, life.stopping, n.pauses > 0
		}
		servers = append(servers, status)
	}
	slices.SortFunc(servers, func(a, b ServerStatus) int { return int(a.ID - b.ID) })
	return servers
}

// Standing is a fault that has been injected. Its Nodes leave out those that a start has taken from it.
type Standing struct {
	history.FaultRecord
	// Since is on Env.Clock.
	Since     time.Duration
	Permanent bool
	// Connections is how many a fault on links has met so far, and Requests how many one on single requests has.
	Connections, Requests *int
	// Warning says why the fault may not be doing what was meant.
	Warning string
}

// Faults lists the faults in force, oldest first.
func (c *Cluster) Faults() []Standing {
	faults := make([]Standing, len(c.active))
	for i, f := range c.active {
		faults[i] = c.standing(f)
	}
	return faults
}

func (c *Cluster) standing(f *firing) Standing {
	standing := Standing{FaultRecord: f.record, Since: f.since, Permanent: f.plan.verb.Permanent}
	standing.Nodes, standing.Warning = f.upon(), c.absentClients(f)
	if f.fault.API != "" {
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
