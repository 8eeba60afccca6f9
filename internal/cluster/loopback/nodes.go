package loopback

import (
	"cmp"
	"slices"

	"github.com/brokerlab/brokerlab/internal/cluster"
)

// The states of a node.
const (
	Running  = "running"
	Starting = "starting"
	Stopping = "stopping"
	Paused   = "paused"
	Down     = "down"
)

// Node is a broker or a controller.
type Node struct {
	Name string `json:"name"`
	ID   int32  `json:"id"`
	// Addr is where a broker serves clients, or where a separate controller serves brokers.
	Addr             string `json:"addr"`
	Broker           bool   `json:"broker"`
	Voter            bool   `json:"voter"`
	ActiveController bool   `json:"active_controller"`
	State            string `json:"state"`
	// Faults is the ids of those in force on it.
	Faults []int `json:"faults"`
}

func stateOf(server cluster.ServerStatus) string {
	switch {
	case server.Incarnation == 0:
		return Down
	case server.Paused:
		return Paused
	case server.Stopping:
		return Stopping
	case !server.Ready:
		return Starting
	}
	return Running
}

// Nodes lists the brokers and controllers by id.
func (c *Cluster) Nodes() (nodes []Node) {
	c.look(func(s survey) {
		faults := c.inner.Faults()
		for _, server := range s.servers {
			place := c.network.place(server.Name, server.ID)
			nodes = append(nodes, Node{
				Name: server.Name, ID: server.ID, Addr: cmp.Or(place.Addr, place.ControllerAddr),
				Broker: isBroker(server), Voter: c.spec.Votes(server.ID), ActiveController: server.Name == s.controller,
				State: stateOf(server), Faults: faultsOn(server.Name, faults),
			})
		}
	})
	return nodes
}

func faultsOn(name string, faults []cluster.Standing) []int {
	ids := []int{}
	for _, fault := range faults {
		if slices.Contains(fault.Nodes, name) {
			ids = append(ids, fault.ID)
		}
	}
	return ids
}

// Informant returns a running, unpaused and unfenced broker, whose metadata is likely to be current. It prefers one
// that can reach the active controller, and then the one with the fewest faults.
func (c *Cluster) Informant() (id int32, ok bool) {
	c.look(func(s survey) {
		faults, fewest := c.inner.Faults(), 0
		for _, server := range s.servers {
			if !isBroker(server) || s.runs(server) != nil {
				continue
			}
			troubles := len(faultsOn(server.Name, faults))
			if s.serves(server) != nil {
				troubles += len(faults) + 1
			}
			if !ok || troubles < fewest {
				id, ok, fewest = server.ID, true, troubles
			}
		}
	})
	return id, ok
}

// look calls fn in a turn of the director, unless closing has begun.
func (c *Cluster) look(fn func(survey)) {
	c.turn(func() {
		if c.ctx.Err() == nil {
			fn(c.survey())
		}
	})
}
