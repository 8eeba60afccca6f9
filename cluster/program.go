package cluster

import (
	"time"

	"github.com/brokerlab/brokerlab/net/security"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/workloads"
)

// Program is a node that is not the lab's own code: a process, or a guest of the simulator. Its methods are called in the director's turns.
type Program interface {
	// Start runs it. If it then ends, other than by Kill, exited is called on any goroutine: with nil after a Stop.
	Start(exited func(error))
	// Stop begins a graceful shutdown.
	Stop()
	// Kill returns once it has let go of its files. It does nothing to one that is not running.
	Kill()
	Pause()
	Resume()
}

// Commanded is what a Program must also be, if its target declares Commands for which a Program has no method.
type Commanded interface {
	// Do brings a verb about. Undo is for the verbs that a Start does not undo.
	Do(verb string, by time.Duration) (undo func())
}

// programMachine is a machine whose node is a Program. The files are those of the machine within.
type programMachine struct {
	host.Machine
	program Program
}

func (m programMachine) Start(p host.Process) { m.program.Start(p.Exited) }
func (m programMachine) Kill()                { m.program.Kill() }
func (m programMachine) PowerLoss()           { m.Machine.PowerLoss(); m.program.Kill() }
func (m programMachine) Pause()               { m.program.Pause() }
func (m programMachine) Resume()              { m.program.Resume() }

// command leaves a fault's servers to their programs, and its clients to the lab's own means.
func (c *Cluster) command(f *firing, inject func(*Cluster, *firing) error) error {
	all := f.nodes
	defer func() { f.nodes = all }()
	clients := filter(all, (*node).isClient)
	f.nodes = without(all, clients)
	for _, n := range f.nodes {
		f.onUndo(n.program.(Commanded).Do(f.Verb.Name, f.Fault.By))
	}
	if f.Verb.Control == fault.Links {
		f.record.Others = without(c.everyone(), f.record.Nodes)
	}
	if f.Verb.EndsProcess {
		c.holdDown(f, (*node).kill)
	}
	if f.nodes = clients; len(clients) == 0 {
		return nil
	}
	return inject(c, f)
}

// startWatcher polls from a machine of its own, which no fault cuts off.
func (c *Cluster) startWatcher() {
	var topics []string
	for _, t := range c.spec.Topics {
		topics = append(topics, t.Name)
	}
	groups, bootstrap := c.scope.Groups(), c.Bootstrap()
	c.target.Machine(WatcherName).Start(host.Process{
		Boot: func(h host.Host) {
			env := workloads.Env{Host: c.As(h, security.LabUser), Name: WatcherName, Incarnation: 1, Bootstrap: bootstrap}
			workloads.StartWatcher(env, topics, groups, func(e event.Event) { c.post(func() { c.observePolled(e) }) })
		},
		Exited: func(err error) { c.post(func() { c.director.Exit(err) }) },
	})
}

func (c *Cluster) observePolled(e event.Event) {
	var announcer *incarnation
	switch e := e.(type) {
	case event.ControllerElected:
		if n := c.server(e.Controller); n != nil {
			announcer = n.life
		}
	case event.NodeReady:
		if n := c.server(e.Node); n != nil {
			n.seenServing = true
		}
	}
	c.announce(history.Entry{Time: c.target.Clock(), Type: history.Event, Client: WatcherName, Event: e}, announcer)
}
