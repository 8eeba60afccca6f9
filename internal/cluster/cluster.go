// Package cluster runs brokers, controllers and clients by name on any host, and injects faults into them.
//
// A cluster is itself node code. It lives in the turns of a director: a host of the caller's that no fault touches.
// Every method must be called in one of those turns, and every callback comes in one.
package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/broker"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/workloads"
)

// Env is the world that a cluster runs in.
type Env struct {
	Director host.Host
	// Post is the Post of the director's machine.
	Post func(func())
	// Clock is the lab's time. It is called from the turns of every machine.
	Clock func() time.Duration
	// Machine returns the machine for a node. It is called once for each name.
	Machine func(name string) host.Machine
	// Server, if set, provides each broker and controller from its server.properties, and the caller must feed
	// Observe. Otherwise they are nodes on their machines.
	Server func(name string, id int32, properties map[string]string) Server
	// Network may be nil, and then the verbs that act on links are refused.
	Network host.Network
	// Record takes each event and each phase of a fault, with its Time set from Clock. It may inject faults.
	Record func(history.Entry)
	// Simulated says that no two machines ever take turns at once, so that invariants can be checked across them.
	Simulated bool
	// EndsSpentFaults undoes a fault that has nothing left to do, such as a kill whose nodes have all been started.
	EndsSpentFaults bool
}

// Cluster is a set of running nodes, and the faults that are upon them.
type Cluster struct {
	spec       Spec
	env        Env
	nodes      []*node
	view       View
	invariants invariants
	active     []*firing
	lastFault  int
	operator   *workloads.Operator
	// onExit is called whenever a node has ended by itself.
	onExit func()
}

// Start boots the brokers and controllers.
func Start(spec Spec, env Env) (*Cluster, error) {
	if err := spec.Check(); err != nil {
		return nil, err
	}
	c := &Cluster{spec: spec, env: env, view: newView(), invariants: newInvariants(), onExit: func() {}}
	c.operator = workloads.NewOperator(workloads.Env{Host: env.Director, Name: "operator", Bootstrap: spec.Bootstrap()})
	var ids []int32
	for i := range int32(spec.Brokers) {
		ids = append(ids, spec.BrokerID(1+i))
	}
	for i := range int32(spec.Controllers) {
		ids = append(ids, FirstControllerID+i)
	}
	for _, id := range ids {
		if err := c.addServer(id); err != nil {
			return nil, err
		}
	}
	for _, n := range c.nodes {
		n.boot()
	}
	return c, nil
}

func (c *Cluster) addServer(id int32) error {
	if c.env.Server != nil {
		n := c.newServerNode(id)
		n.server = c.env.Server(n.name, id, c.spec.Properties(id))
		n.machine = serverMachine{n.machine, n.server}
		c.nodes = append(c.nodes, n)
		return nil
	}
	config, err := broker.ParseConfig(c.spec.Properties(id))
	if err != nil {
		return fmt.Errorf("%s: %w", c.spec.serverName(id), err)
	}
	n := c.newServerNode(id)
	n.run = func(h host.Host, life *incarnation) {
		life.broker = broker.Start(h, config.WithBugs(c.spec.Bugs))
		life.stop = life.broker.Shutdown
	}
	if err := n.machine.Disk().MkdirAll(n.dataDir); err != nil {
		return fmt.Errorf("%s: %w", n.name, err)
	}
	c.nodes = append(c.nodes, n)
	return nil
}

func (c *Cluster) newServerNode(id int32) *node {
	n := c.newNode(c.spec.serverName(id))
	n.id, n.dataDir = id, c.spec.place(id).DataDir
	return n
}

func (c *Cluster) addClient(group ClientGroup, number int) *node {
	n := c.newNode(nodeName(group.Name, number))
	n.run = func(h host.Host, life *incarnation) { life.stop = group.Boot(h, n.name, life.number) }
	c.nodes = append(c.nodes, n)
	return n
}

func (c *Cluster) newNode(name string) *node {
	group := name[:strings.LastIndexByte(name, '-')]
	return &node{cluster: c, name: name, group: group, machine: c.env.Machine(name)}
}

func (c *Cluster) named(name string) *node {
	if i := slices.IndexFunc(c.nodes, func(n *node) bool { return n.name == name }); i >= 0 {
		return c.nodes[i]
	}
	return nil
}

// StartClients boots the declared clients.
func (c *Cluster) StartClients() {
	for _, group := range c.spec.Clients {
		for number := 1; number <= group.Count; number++ {
			if c.named(nodeName(group.Name, number)) == nil {
				c.addClient(group, number).boot()
			}
		}
	}
}

// Ready reports whether every broker and controller is running and serves.
func (c *Cluster) Ready() bool {
	return !slices.ContainsFunc(c.nodes, func(n *node) bool { return !n.isClient() && (n.life == nil || !n.life.ready) })
}

// Running reports whether a node has a process, be it paused or on its way to a stop.
func (c *Cluster) Running(name string) bool {
	n := c.named(name)
	return n != nil && n.life != nil
}

// View is the cluster's state, as far as its events have told it.
func (c *Cluster) View() *View { return &c.view }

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
		c.env.Director.After(0, done)
	}
	c.onExit()
}

// Abandon kills every node for good, and lifts every fault.
func (c *Cluster) Abandon() {
	for _, n := range c.nodes {
		n.retired = true
		n.kill()
	}
	c.HealAll()
}

// observe takes in an event that an incarnation emitted at a time.
func (c *Cluster) observe(life *incarnation, at time.Duration, e event.Event) {
	joiners := c.view.joiners(e)
	if !c.view.apply(life, e) {
		return
	}
	if _, ok := e.(event.NodeReady); ok {
		life.ready, life.node.halt = true, nil
	}
	c.recordEvent(life, at, e)
	if c.env.Simulated {
		if err := cmp.Or(c.invariants.observe(e), c.checkCompleteness(e, joiners)); err != nil {
			c.recordEvent(life, at, event.InvariantBroken{Rule: err.Error()})
		}
	}
}

func (c *Cluster) recordEvent(life *incarnation, at time.Duration, e event.Event) {
	c.env.Record(history.Entry{Time: at, Type: history.Event, Client: life.node.name, Incarnation: life.number, Event: e})
}
