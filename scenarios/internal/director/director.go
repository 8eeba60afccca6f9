// Package director plays a scenario on any host. It is a node of its own, which no fault touches: it starts the
// cluster, creates the topics, runs the workload and its faults, heals, drains, and hands over the history.
package director

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/cluster"
	"github.com/brokerlab/brokerlab/internal/cluster/schedule"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
	"github.com/brokerlab/brokerlab/workloads"
)

// The lab's own machines and clients. Every other name ends in a number.
const (
	labName    = "lab"
	proberName = "prober"
	// WatcherName is the machine that polls outside servers.
	WatcherName = "watcher"
)

const (
	// setupTimeout bounds the wait for the cluster to serve, and then the wait for its topics.
	setupTimeout = 5 * time.Minute
	// checkPeriod is how often the director looks at something that it waits for.
	checkPeriod = 20 * time.Millisecond
)

// World is what a target provides.
type World struct {
	// Target is its name in the history.
	Target string
	// Machine returns the same machine each time it is given the same name.
	Machine func(name string) host.Machine
	Network host.Network
	// Server, if set, runs the brokers and controllers outside this program, and their events are found by polling.
	Server func(name string, id int32, properties map[string]string) cluster.Server
	// Place and Bootstrap say where the servers are, unless they have the simulator's addresses.
	Place     func(name string, id int32) cluster.Place
	Bootstrap []string
	// Borrowed is set if someone else runs the servers.
	Borrowed *cluster.Borrowed
	// Clock is monotonic, and is called from the turns of every machine.
	Clock func() time.Duration
	// Simulated says that no two machines ever take turns at once.
	Simulated bool
	// Observe, if set, hears each entry as it is recorded, on the world's clock.
	Observe func(history.Entry)
	// Began, if set, hears when the workload starts.
	Began func(timeZero time.Duration)
}

type director struct {
	scenario spec.Scenario
	world    World
	machine  host.Machine
	done     func(*history.History, error)
	journal  *journal
	nodes    cluster.Spec

	host    host.Host
	cluster *cluster.Cluster
	faults  *schedule.Schedule
	clients []*client

	lastLeaders     map[event.TopicPartition]int32
	sentinelWriters int
	// brokersServe and serverFailed say how the start of outside servers has gone.
	brokersServe, serverFailed bool
	// timeZero is on the world's clock. It is set before any client boots, so their turns may read it.
	timeZero time.Duration
	// prober belongs to the turns of its own machine.
	prober *workloads.Prober
}

// Start plays a valid scenario. It calls done once, with the history or with why there is none. The caller must
// then end the world's machines.
func Start(s spec.Scenario, world World, done func(*history.History, error)) {
	d := &director{
		scenario: spec.WithDefaults(s), world: world, machine: world.Machine(labName), done: done,
		journal: &journal{clock: world.Clock, observe: world.Observe}, lastLeaders: map[event.TopicPartition]int32{},
	}
	d.nodes = d.declareNodes()
	d.machine.Start(host.Process{Boot: d.boot, Exited: d.exited})
}

// exited hears of every way in which a run can fail, since each ends the director.
func (d *director) exited(err error) {
	if panicked, ok := errors.AsType[*host.PanicError](err); ok {
		err = fmt.Errorf("%w\n%s", err, panicked.Stack)
	}
	if err != nil {
		d.done(nil, err)
	}
}

func (d *director) boot(h host.Host) {
	d.host = h
	d.faults = d.scheduleFaults()
	var err error
	d.cluster, err = cluster.Start(d.nodes, cluster.Env{
		Director: h, Post: d.machine.Post, Clock: d.world.Clock, Machine: d.world.Machine, Network: d.world.Network,
		Server: d.world.Server, Simulated: d.world.Simulated,
		Record: func(entry history.Entry) {
			d.journal.add(entry)
			if entry.Type == history.Event {
				d.faults.Observe(entry.Event)
				d.noteLeader(entry.Event)
				d.noteExit(entry.Event)
			}
		},
	})
	if err != nil {
		h.Exit(err)
		return
	}
	if d.world.Server != nil {
		d.startWatcher()
	}
	deadline := h.Now() + setupTimeout
	d.await(func() bool { return d.ready() || d.serverFailed || h.Now() > deadline }, d.createTopics)
}

func (d *director) ready() bool {
	if d.world.Server != nil {
		return d.brokersServe
	}
	return d.cluster.Ready()
}

// await calls then once a condition holds.
func (d *director) await(holds func() bool, then func()) {
	d.host.After(checkPeriod, func() {
		if holds() {
			then()
		} else {
			d.await(holds, then)
		}
	})
}

func (d *director) env(h host.Host, name string, incarnation int) workloads.Env {
	return workloads.Env{Host: h, Name: name, Incarnation: incarnation, Bootstrap: d.nodes.Bootstrap(), Record: d.journal.record}
}

func (d *director) createTopics() {
	if d.serverFailed {
		d.failSetup(errors.New("a node ended"))
		return
	}
	if !d.ready() {
		d.failSetup(fmt.Errorf("its nodes were not all serving within %v", setupTimeout))
		return
	}
	var topics []workloads.TopicSpec
	for _, t := range d.scenario.Topics {
		topics = append(topics, workloads.TopicSpec{
			Name: t.Name, Partitions: int32(t.Partitions), Replication: t.Replication, Replicas: t.Replicas, Config: t.Config,
		})
	}
	workloads.CreateTopics(d.env(d.host, labName, 1), topics, setupTimeout, func(err error) {
		if err != nil {
			d.failSetup(err)
			return
		}
		d.awaitCoordinators(func() { d.awaitView(d.runWorkload) })
	})
}

func (d *director) failSetup(err error) {
	if trouble, ok := d.journal.firstTrouble(); ok {
		err = fmt.Errorf("%w; %s reported: %s", err, trouble.Client, trouble.Event)
	}
	d.host.Exit(fmt.Errorf("the cluster did not start: %w", err))
}

func (d *director) runWorkload() {
	d.timeZero = d.world.Clock()
	if d.world.Began != nil {
		d.world.Began(d.timeZero)
	}
	d.world.Machine(proberName).Start(host.Process{
		Boot:   func(h host.Host) { d.prober = workloads.StartProber(d.env(h, proberName, 1), d.topics(), d.groups()) },
		Exited: func(err error) { d.machine.Post(func() { d.host.Exit(err) }) },
	})
	d.cluster.StartClients()
	d.host.After(d.scenario.Duration, d.heal)
	d.faults.Start(d.inject)
}

func (d *director) heal() {
	d.stopFaults()
	// Producers are told first, so that they make no record past the end, and a job meets no later incarnation.
	d.finish((*client).isProducer, (*client).flush)
	patience := workloads.Patience(d.scenario.Cluster.Config, d.declaredClients())
	if d.scenario.Heal == spec.HealMajority {
		d.healMajority(patience, func() { d.end(patience) })
	} else {
		d.cluster.HealAll()
		d.end(patience)
	}
	d.world.Machine(proberName).Post(func() { d.prober.Stop() })
}

// end follows the healing of the last fault.
func (d *director) end(patience time.Duration) {
	d.flushProducers(patience, func() {
		if len(d.scenario.Pipelines) > 0 {
			d.drainPipelines(patience)
			return
		}
		workloads.WriteSentinels(d.sentinelEnv(), d.topics(), patience, func(ends []workloads.End) { d.drain(nil, ends, patience) })
	})
}

// sentinelEnv makes each writer of sentinels a new incarnation, so that no two of their records share an id.
func (d *director) sentinelEnv() workloads.Env {
	d.sentinelWriters++
	return d.env(d.host, labName, d.sentinelWriters)
}

// drain reads the logs up to the unread ends, and has the consumers reach those and the ends already read.
func (d *director) drain(read, unread []workloads.End, patience time.Duration) {
	groupsDrained, readEnds, ends := false, slices.Clone(unread), slices.Concat(read, unread)
	workloads.FinalRead(d.env(d.host, labName, 1), readEnds, patience, func() {
		d.drainGroups(slices.Concat(read, readEnds), patience, func() { groupsDrained = true })
	})
	drain := func(c *client, done func()) { c.consumer.Drain(ends, patience, done) }
	d.await(func() bool { return len(d.finish((*client).readsAlone, drain)) == 0 && groupsDrained }, func() {
		d.cluster.CheckAgreement()
		d.done(&history.History{Header: d.header(), Entries: d.journal.close(d.timeZero)}, nil)
		d.host.Exit(nil)
	})
}
