// Package rig is for tests only: a simulated cluster of whole nodes, driven by single requests.
//
// A test of one part of the broker sends what a client would, and reads the answers and the nodes' events. Time is
// simulated, so a test may wait out a session timeout or a week of retention, and every run is the same. Since the
// rig imports the broker, such a test belongs in its package's external test package.
package rig

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/broker"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/sim"
)

// Cluster is some brokers, numbered from 1, and a controller of its own.
type Cluster struct {
	T     *testing.T
	World *sim.World
	// Settings are laid over the properties of the next nodes to start, and Wrap, if set, stands between those and their hosts.
	Settings map[string]string
	Wrap     func(host.Host) host.Host
	// Nodes are those that run, and Ready those that have begun to serve.
	Nodes map[int32]*broker.Node
	Ready map[int32]bool
	// Client is the host from which requests are sent.
	Client host.Host
	Events []event.Event
	// State is the controller's latest word on each partition.
	State map[event.TopicPartition]event.PartitionChanged
}

const (
	// ControllerID is the node that is the controller.
	ControllerID int32 = 100
	// Topic is the topic that requests name.
	Topic = "t"
	// Patience is how much simulated time any wait may take.
	Patience = 2 * time.Minute
	// AcksAll is the acks of a write that waits for the ISR.
	AcksAll int16 = -1
)

// Partition0 is the first partition, to which requests go unless they name another.
var Partition0 = event.TopicPartition{Topic: Topic}

// Pairs reads settings of the form NAME=VALUE.
func Pairs(lines []string) map[string]string {
	settings := map[string]string{}
	for _, line := range lines {
		name, value, _ := strings.Cut(line, "=")
		settings[name] = value
	}
	return settings
}

// Start returns a cluster that serves, and ends with the test.
func Start(t *testing.T, brokers int32, settings ...string) *Cluster {
	t.Helper()
	return StartSeeded(t, 1, brokers, settings...)
}

// StartSeeded is Start under another seed.
func StartSeeded(t *testing.T, seed uint64, brokers int32, settings ...string) *Cluster {
	t.Helper()
	c := &Cluster{
		T: t, World: sim.NewWorld(sim.Options{Seed: seed}), Settings: Pairs(settings),
		Nodes: map[int32]*broker.Node{}, Ready: map[int32]bool{}, State: map[event.TopicPartition]event.PartitionChanged{},
	}
	t.Cleanup(c.World.Close)
	c.World.Machine("client").Start(host.Process{Boot: func(h host.Host) { c.Client = h }})
	c.Start(ControllerID)
	for id := range brokers {
		c.Start(id + 1)
	}
	c.World.RunFor(50 * time.Millisecond)
	return c
}

// Name is a node's machine.
func Name(id int32) string { return fmt.Sprintf("node-%d", id) }

// Machine is where a node runs.
func (c *Cluster) Machine(id int32) host.Machine { return c.World.Machine(Name(id)) }

// Start boots a node and waits until it serves.
func (c *Cluster) Start(id int32) {
	c.T.Helper()
	properties := Pairs([]string{
		fmt.Sprintf("node.id=%d", id), "process.roles=broker", "log.dirs=/data", "listeners=PLAINTEXT://" + Name(id) + ":9092",
		"controller.listener.names=CONTROLLER", "controller.quorum.voters=100@node-100:9093",
	})
	if id == ControllerID {
		properties["process.roles"], properties["listeners"] = "controller", "CONTROLLER://node-100:9093"
	}
	maps.Copy(properties, c.Settings)
	config, err := broker.ParseConfig(properties)
	if err != nil {
		c.T.Fatal(err)
	}
	c.Ready[id] = false
	c.Machine(id).Start(host.Process{
		Boot: func(h host.Host) {
			if c.Wrap != nil {
				h = c.Wrap(h)
			}
			c.Nodes[id] = broker.Start(h, config)
		},
		Events: c.Observe,
		Exited: func(err error) {
			delete(c.Nodes, id)
			if err != nil {
				c.T.Errorf("node %d halted: %+v", id, err)
			}
		},
	})
	c.Await(fmt.Sprintf("node %d serves", id), func() bool { return c.Ready[id] })
}

// Observe takes in an event of a node.
func (c *Cluster) Observe(e event.Event) {
	c.Events = append(c.Events, e)
	switch e := e.(type) {
	case event.NodeReady:
		c.Ready[e.Node] = true
	case event.PartitionChanged:
		c.State[e.TopicPartition] = e
	}
}

// Kill ends a node without warning.
func (c *Cluster) Kill(id int32) {
	c.Machine(id).Kill()
	delete(c.Nodes, id)
}

// Stop shuts a node down cleanly.
func (c *Cluster) Stop(id int32) {
	c.T.Helper()
	c.Machine(id).Post(c.Nodes[id].Shutdown)
	c.Await("the node stops", func() bool { return c.Nodes[id] == nil })
}

// Cut stalls both directions between one node and each of the others.
func (c *Cluster) Cut(id int32, others ...int32) (heal func()) {
	var undos []func()
	for _, other := range others {
		undos = append(undos, c.World.Network().Cut(Name(id), Name(other)), c.World.Network().Cut(Name(other), Name(id)))
	}
	return func() {
		for _, undo := range undos {
			undo()
		}
	}
}

// Await runs the world until done, and fails the test if that takes too long.
func (c *Cluster) Await(what string, done func() bool) {
	c.T.Helper()
	if !c.World.RunUntil(done, Patience) {
		for _, e := range c.Events {
			c.T.Log(e)
		}
		c.T.Fatalf("waited in vain until %s", what)
	}
}

// AwaitState waits for the controller's decision on the first partition, and for the brokers to hear of it.
func (c *Cluster) AwaitState(leader int32, isr ...int32) {
	c.T.Helper()
	c.Await(fmt.Sprintf("broker %d leads with ISR %v", leader, isr), func() bool {
		state := c.State[Partition0]
		return state.Leader == leader && slices.Equal(slices.Sorted(slices.Values(state.ISR)), isr)
	})
	c.World.RunFor(20 * time.Millisecond)
}

// RequireAgreement requires the replicas of each partition to hold the same committed records.
func (c *Cluster) RequireAgreement() {
	c.T.Helper()
	if err := broker.Agreement(slices.Collect(maps.Values(c.Nodes))); err != nil {
		c.T.Fatal(err)
	}
}

// Single is one broker, with a topic of two partitions.
func Single(t *testing.T, topicConfig ...string) *Cluster {
	t.Helper()
	c := Start(t, 1)
	c.CreateTopic([][]int32{{1}, {1}}, topicConfig...)
	return c
}

// Replicated is three brokers and one partition that broker 1 leads, with min.insync.replicas=2.
func Replicated(t *testing.T, settings ...string) *Cluster {
	t.Helper()
	c := Start(t, 3, append([]string{"min.insync.replicas=2"}, settings...)...)
	c.CreateTopic([][]int32{{1, 2, 3}})
	return c
}
