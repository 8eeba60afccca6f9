package loopback

import (
	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/live"
)

// Abilities is what a cluster with Options.Links can do. Its clients are the user's programs, which only links reach.
var Abilities = cluster.Abilities{
	Name: "cluster", Servers: fault.AllControls, Clients: fault.Links, Features: cluster.BugSwitches | cluster.OwnNodes | cluster.StartTimes, ExternalClients: true,
}

// target implements cluster.Target.
type target struct {
	*live.Machines
	*network
}

func (t target) Abilities() cluster.Abilities {
	can := Abilities
	if t.proxy == nil {
		can.Servers, can.Clients = can.Servers&^fault.Links, 0
	}
	return can
}

func (t target) Network() host.Network {
	if t.proxy == nil {
		return nil
	}
	return t.proxy
}

func (target) Program(cluster.Server, map[string]string) cluster.Program { return nil }
