package cluster

import (
	"slices"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
)

// Server is a broker or controller that runs outside this program. Its methods are called in the director's turns.
type Server interface {
	// Start runs it. If it then ends, other than by Kill, exited is called on any goroutine: with nil after a Stop.
	Start(exited func(error))
	// Stop begins a graceful shutdown.
	Stop()
	// Kill returns once the server has let go of its files. It does nothing to one that is not running.
	Kill()
	Pause()
	Resume()
}

// serverMachine is a machine whose node is a Server. The files are those of the machine within.
type serverMachine struct {
	host.Machine
	server Server
}

func (m serverMachine) Start(p host.Process) { m.server.Start(p.Exited) }
func (m serverMachine) Kill()                { m.server.Kill() }
func (m serverMachine) Pause()               { m.server.Pause() }
func (m serverMachine) Resume()              { m.server.Resume() }

// Observe takes in an event that was found by polling, which is how a cluster of Servers learns its state.
func (c *Cluster) Observe(poller string, e event.Event) {
	var announcer *incarnation
	if elected, ok := e.(event.ControllerElected); ok {
		for _, n := range c.byID(elected.Controller) {
			announcer = n.life
		}
	}
	c.view.update(announcer, e)
	c.env.Record(history.Entry{Time: c.env.Clock(), Type: history.Event, Client: poller, Event: e})
}

// ServerIDs maps the name of each broker and controller to its id: the declared ones, and those that faults start.
func (s Spec) ServerIDs(faults []Fault) map[string]int32 {
	ids := map[string]int32{}
	for i := range int32(s.Brokers) {
		ids[nameOf(1+i)] = 1 + i
	}
	for _, id := range s.voters() {
		ids[nameOf(id)] = id
	}
	for _, f := range faults {
		for _, who := range f.Who {
			if named, err := (Scope{Spec: s}).parseSelector(who, true); err == nil && f.Verb == verbStart && named.group == brokerGroup {
				ids[nameOf(int32(named.number))] = int32(named.number)
			}
		}
	}
	return ids
}

// Votes reports whether the node of an id is one of the controllers.
func (s Spec) Votes(id int32) bool { return slices.Contains(s.voters(), id) }
