// Package simulated is the target whose machines, links and clocks are the simulator's.
package simulated

import (
	"time"

	"github.com/brokerlab/brokerlab/net/security"

	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/sim"
)

// Abilities is all that needs no real socket.
var Abilities = cluster.Abilities{
	Name: "sim", Servers: fault.AllControls, Clients: fault.AllControls, Features: cluster.AllFeatures &^ cluster.Sidecars, Simulated: true,
}

// Target implements cluster.Target.
type Target struct {
	*sim.World
	cluster.InRealm
}

// New is the target for a cluster in a world. Its passwords are the same in every run, and guard nothing that can be reached.
func New(world *sim.World, declared cluster.Security) Target {
	t := Target{World: world}
	if declared.IsOn() {
		t.Secrets = &security.Realm{Secret: "simulated"}
	}
	return t
}

func (Target) Abilities() cluster.Abilities                              { return Abilities }
func (t Target) Clock() time.Duration                                    { return t.Now() }
func (Target) Place(server cluster.Server) (cluster.Place, error)        { return cluster.OwnMachine(server) }
func (Target) Program(cluster.Server, map[string]string) cluster.Program { return nil }
