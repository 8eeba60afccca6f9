// Package cluster runs brokers, controllers and clients by name on any [Target], and injects faults into them.
//
// A cluster is itself node code. It lives in the turns of a director: a machine that no fault touches. Every method
// must be called in one of those turns, and every callback comes in one. That is why a run in the simulator replays,
// faults and all, and why the same code can serve a live cluster: package loopback only lets other goroutines wait for
// the director's turns.
//
// A fault comes by hand, through [Cluster.Inject], or from a scenario, through [Cluster.Schedule]. Either way the engine
// parses it, asks the target whether it can, resolves its selectors against the [fold.State] of the moment, carries it out,
// and records it. Most verbs act on machines and links at once. An administrator's verbs are requests in Kafka's
// protocol, and take time.
package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/broker"
	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/workloads/admin"
)

// Cluster is a set of running nodes, and the faults that are upon them.
type Cluster struct {
	spec     Spec
	scope    fault.Scope
	target   Target
	can      Abilities
	director host.Host
	post     func(func())
	// listener takes each event and each phase of a fault. It may inject faults.
	listener func(history.Entry)

	nodes []*node
	view  *fold.State
	// controller is the incarnation that was elected in the view's latest term.
	controller *incarnation
	invariants invariants
	// cuts counts the faults that cut each link between two nodes.
	cuts map[[2]string]int
	// externalCuts match the links to and from external clients that faults have cut.
	externalCuts []*func(from, to string) bool

	active    []*firing
	lastFault int
	schedules []*Schedule
	jobs      []*admin.Client
	// guestsLeaving counts, by group, the guests whose fault is undone and who are members still.
	guestsLeaving map[string]int
	// denials counts the revokes in force that need each ACL.
	denials map[fault.ACL]int
	// onExit is called whenever a node has ended by itself.
	onExit func()
}

// Start boots the brokers and controllers. Director is the host of the target's machine DirectorName. Record takes
// each event and each phase of a fault, with its time on the target's clock.
func Start(spec Spec, target Target, director host.Host, record func(history.Entry)) (*Cluster, error) {
	if err := spec.Check(); err != nil {
		return nil, err
	}
	c := &Cluster{
		spec: spec, scope: spec.Scope(), target: target, can: target.Abilities(),
		director: director, post: target.Machine(DirectorName).Post, listener: record,
		view: fold.NewState(), invariants: newInvariants(), cuts: map[[2]string]int{}, guestsLeaving: map[string]int{},
		denials: map[fault.ACL]int{}, onExit: func() {},
	}
	c.scope.ExternalClients = c.can.ExternalClients
	for _, server := range spec.Servers() {
		if err := c.addServer(server); err != nil {
			return nil, fmt.Errorf("%s: %w", server.Name, err)
		}
	}
	for _, n := range c.nodes {
		n.boot()
	}
	if c.can.Polled {
		c.startWatcher()
	}
	if c.can.Simulated {
		c.auditLater()
	}
	return c, nil
}

func (c *Cluster) addServer(server Server) error {
	properties, err := c.spec.Properties(server, c.can.Simulated, c.target.Realm(), c.target.Place)
	if err != nil {
		return err
	}
	n := c.newNode(server)
	n.place, _ = c.target.Place(server) // It has just given one.
	if n.program = c.target.Program(server, properties); n.program != nil {
		n.machine = programMachine{n.machine, n.program}
	} else {
		config, err := broker.ParseConfig(properties)
		if err = cmp.Or(err, n.machine.Disk().MkdirAll(n.place.DataDir)); err != nil {
			return err
		}
		n.run = func(h host.Host, life *incarnation) {
			life.broker = broker.Start(h, config.WithBugs(c.spec.Bugs))
			life.stop = life.broker.Shutdown
			if c.can.Simulated {
				n.auditor = broker.NewAuditor(life.broker, n.auditor)
			}
		}
	}
	c.nodes = append(c.nodes, n)
	return nil
}

func (c *Cluster) addClient(clients Clients, number int) *node {
	n := c.newNode(Server{Name: fault.NodeName(clients.Name, number)})
	if n.service = clients.Service; clients.Program != nil {
		n.program = clients.Program(n.Name)
		n.machine = programMachine{n.machine, n.program}
	} else {
		n.run = func(h host.Host, life *incarnation) {
			life.stop = clients.Boot(c.As(h, fault.UserOf(n.Name)), n.Name, life.number)
		}
	}
	c.nodes = append(c.nodes, n)
	return n
}

func (c *Cluster) newNode(server Server) *node {
	family, _, _ := fault.SplitName(server.Name)
	n := &node{Server: server, cluster: c, family: family, zone: c.spec.ZoneOf(server.Name), machine: c.target.Machine(server.Name)}
	for _, other := range c.nodes {
		if c.spec.ZoneLatency > 0 && Crosses(n.zone, other.zone) {
			c.target.Network().Delay(n.Name, other.Name, c.spec.ZoneLatency)
			c.target.Network().Delay(other.Name, n.Name, c.spec.ZoneLatency)
		}
	}
	return n
}

// server is nil if no broker or controller of this cluster has the id.
func (c *Cluster) server(id int32) *node {
	if found := c.byID(id); len(found) > 0 {
		return found[0]
	}
	return nil
}

// StartClients boots those of the declared clients that are a user's service, or else the others.
func (c *Cluster) StartClients(services bool) {
	for _, clients := range c.spec.Clients {
		for number := 1; number <= clients.Count && services == (clients.Service != nil); number++ {
			if c.named(fault.NodeName(clients.Name, number)) == nil {
				c.addClient(clients, number).boot()
			}
		}
	}
}

// EndServices kills every instance of a user's service, for good.
func (c *Cluster) EndServices() {
	for _, n := range c.nodes {
		if n.service != nil {
			n.retired = true
			n.kill()
		}
	}
}

// Bootstrap lists the addresses of the declared brokers.
func (c *Cluster) Bootstrap() (addrs []string) {
	for _, n := range c.nodes[:c.spec.Brokers] {
		addrs = append(addrs, n.place.Addr)
	}
	return addrs
}

// Director is the host in whose turns the cluster lives.
func (c *Cluster) Director() host.Host { return c.director }

// Target is what the cluster runs on.
func (c *Cluster) Target() Target { return c.target }

func (c *Cluster) named(name string) *node {
	if i := slices.IndexFunc(c.nodes, func(n *node) bool { return n.Name == name }); i >= 0 {
		return c.nodes[i]
	}
	return nil
}

// Running reports whether a node has a process, be it paused or on its way to a stop.
func (c *Cluster) Running(name string) bool {
	n := c.named(name)
	return n != nil && n.life != nil
}

// View is the cluster's state, as far as its events have told it.
func (c *Cluster) View() *fold.State { return c.view }

// ActiveController returns the id of the controller with the latest term, unless its process has ended or is stopping.
func (c *Cluster) ActiveController() (id int32, ok bool) {
	if c.controller == nil || c.controller.node.life != c.controller || c.controller.stopping {
		return 0, false
	}
	return c.view.Controller(), true
}

// Shutdown lifts every fault without restarting anyone, and stops the nodes gracefully: clients, then brokers,
// and then the separate controllers, which the brokers need until they have gone.
func (c *Cluster) Shutdown(done func()) {
	for _, n := range c.nodes {
		n.retired = true
	}
	c.HealAll()
	c.onExit = func() {
		for _, stage := range []func(*node) bool{(*node).isClient, (*node).isBroker, (*node).isSeparateController} {
			running := filter(c.nodes, func(n *node) bool { return stage(n) && n.life != nil })
			for _, n := range running {
				n.stop()
			}
			if len(running) > 0 {
				return
			}
		}
		c.director.After(0, done)
	}
	c.onExit()
}

func (life *incarnation) entry(at time.Duration, e event.Event) history.Entry {
	return history.Entry{Time: at, Type: history.Event, Client: life.node.Name, Incarnation: life.number, Event: e}
}

// Abandon kills every node for good, lifts every fault, and cancels every administrator's job.
func (c *Cluster) Abandon() {
	for _, n := range c.nodes {
		n.retired = true
		n.kill()
	}
	c.HealAll()
	c.CancelJobs(ErrEnded)
}

// observe takes in an event that an incarnation emitted at a time.
func (c *Cluster) observe(life *incarnation, at time.Duration, e event.Event) {
	if _, ok := e.(event.NodeReady); ok {
		life.ready, life.node.halt = true, nil
	}
	life.node.strainBy(e)
	if u := c.announce(life.entry(at, e), life); !u.Repeated && c.can.Simulated {
		if err := cmp.Or(c.invariants.observe(e), c.checkExpansion(e, u.Before)); err != nil {
			c.announce(life.entry(at, event.InvariantBroken{Rule: err.Error()}), life)
		}
	}
}

// announce folds an event about an incarnation into the view. Unless it is a repeat, the history and the schedules
// hear of it.
func (c *Cluster) announce(entry history.Entry, about *incarnation) fold.Update {
	u := c.view.Apply(&entry)
	if u.Repeated {
		return u
	}
	if _, elected := entry.Event.(event.ControllerElected); elected && !u.Superseded {
		c.controller = about
	}
	c.record(entry)
	for _, s := range c.schedules {
		s.observe(&entry, u)
	}
	return u
}

func (c *Cluster) record(entry history.Entry) {
	c.listener(entry)
	for _, job := range c.jobs {
		job.Wake()
	}
}
