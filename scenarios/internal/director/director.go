// Package director plays a scenario on any host. It is a node of its own, which no fault touches: it starts the
// cluster, creates the topics, runs the workload and its faults, heals, drains, and hands over the history.
package director

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/net/security"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
	"github.com/brokerlab/brokerlab/workloads"
)

// proberName is the machine of the lab's client that reads offsets throughout a run.
const proberName = "prober"

const (
	// setupTimeout bounds the wait for the cluster to serve, and then the wait for its topics.
	setupTimeout = 5 * time.Minute
	// checkPeriod is how often the director looks at something that it waits for.
	checkPeriod = 20 * time.Millisecond
)

// Hooks let a caller follow a run, and take part in it. Any may be left out.
type Hooks struct {
	// Observe hears each entry as it is recorded, on the target's clock.
	Observe func(history.Entry)
	// Began hears, as the workload starts, when time 0 is.
	Began func(timeZero time.Duration)
	// Service is the code of the scenario's service, if it has one.
	Service Code
}

type director struct {
	scenario spec.Scenario
	target   cluster.Target
	hooks    Hooks
	machine  host.Machine
	done     func(*history.History, error)
	journal  *history.Journal
	nodes    cluster.Spec

	host      host.Host
	cluster   *cluster.Cluster
	bootstrap []string
	faults    *cluster.Schedule
	clients   []*client
	// service is nil if the scenario has none.
	service         *served
	sentinelWriters int
	// unsettledUntil is when the last session that the faults can have starved has ended.
	unsettledUntil time.Duration

	// timeZero is on the target's clock. It is set before any client boots, so their turns may read it.
	timeZero time.Duration
	// prober belongs to the turns of its own machine.
	prober *workloads.Prober
}

// Play is a scenario that is being played.
type Play struct{ director *director }

// Start plays a valid scenario. It calls done once, with the history or with why there is none. The caller must
// then end the target's machines, and after that call Release.
func Start(s spec.Scenario, target cluster.Target, hooks Hooks, done func(*history.History, error)) Play {
	d := &director{
		scenario: spec.WithDefaults(s), target: target, hooks: hooks, machine: target.Machine(cluster.DirectorName), done: done,
		journal: &history.Journal{Clock: target.Clock, Observe: hooks.Observe},
	}
	d.nodes = d.declareNodes()
	d.machine.Start(host.Process{Boot: d.boot, Exited: d.exited})
	return Play{d}
}

// Release frees what the end of the machines leaves behind.
func (p Play) Release() {
	if c := p.director.cluster; c != nil {
		c.CancelJobs(cluster.ErrEnded)
	}
}

// CutOff takes the place of done: it returns the history so far, which ends with the cause. No turn may follow it.
func (p Play) CutOff(cause event.Event) *history.History {
	d := p.director
	d.journal.Record(history.Entry{Type: history.Event, Event: cause})
	return d.history()
}

func (d *director) history() *history.History {
	return &history.History{Header: d.header(), Lines: d.journal.Close(d.timeZero)}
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
	var err error
	if d.cluster, err = cluster.Start(d.nodes, d.target, h, d.journal.Add); err != nil {
		h.Exit(err)
		return
	}
	d.bootstrap = d.cluster.Bootstrap()
	deadline := h.Now() + setupTimeout
	d.await(func() bool {
		_, halts := d.cluster.Halts()
		return d.cluster.CheckReady() == nil || halts != nil || h.Now() > deadline
	}, d.createTopics)
}

func (d *director) createTopics() {
	if err := d.cluster.CheckReady(); err != nil {
		d.failSetup(err)
		return
	}
	d.setUp(func(err error) {
		if err != nil {
			d.failSetup(err)
			return
		}
		if d.service != nil {
			d.service.start(d.runWorkload)
			return
		}
		d.runWorkload()
	})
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
	return workloads.Env{Host: h, Name: name, Incarnation: incarnation, Bootstrap: d.bootstrap, Record: d.journal.Record}
}

// labEnv is for one of the lab's own clients, which no ACL stops.
func (d *director) labEnv(h host.Host, name string, incarnation int) workloads.Env {
	return d.env(d.cluster.As(h, security.LabUser), name, incarnation)
}

func (d *director) failSetup(err error) {
	if trouble, ok := d.journal.FirstTrouble(); ok {
		err = fmt.Errorf("%w; %s reported: %s", err, trouble.Client, trouble.Event)
	}
	d.host.Exit(fmt.Errorf("the cluster did not start: %w", err))
}

func (d *director) runWorkload() {
	d.timeZero = d.target.Clock() + d.scenario.WarmUp
	if d.hooks.Began != nil {
		d.hooks.Began(d.timeZero)
	}
	d.target.Machine(proberName).Start(host.Process{
		Boot: func(h host.Host) {
			d.prober = workloads.StartProber(d.labEnv(h, proberName, 1), d.topics(), d.groups())
		},
		Exited: func(err error) { d.machine.Post(func() { d.host.Exit(err) }) },
	})
	if d.cluster.StartClients(false); d.scenario.WarmUp > 0 {
		d.host.After(d.scenario.WarmUp, d.runFaults)
	} else {
		d.runFaults()
	}
}

func (d *director) runFaults() {
	d.host.After(d.scenario.Duration, d.heal)
	var err error
	d.faults, err = d.cluster.Schedule(d.scenario.Faults, func(_ int, err error) {
		if !errors.Is(err, cluster.ErrNobody) {
			d.host.Exit(err)
		}
	})
	if err != nil {
		d.host.Exit(err)
	}
}

func (d *director) heal() {
	d.faults.Stop()
	// Producers are told first, so that they make no record past the end, and a job meets no later incarnation.
	d.finish((*client).isProducer, (*client).flush)
	patience := workloads.Patience(d.scenario.Cluster.Config, d.declaredClients()) + spec.ClusterSpec(d.scenario).StartTime
	if d.scenario.Heal == spec.HealMajority {
		d.healMajority(patience, func() { d.end(patience) })
	} else {
		d.cluster.HealAll()
		d.end(patience)
	}
	d.target.Machine(proberName).Post(func() { d.prober.Stop() })
}

// end follows the healing of the last fault.
func (d *director) end(patience time.Duration) {
	if len(d.scenario.Faults) > 0 {
		d.unsettledUntil = d.host.Now() + settings.Broker.Values(d.nodes.Config).Millis("broker.session.timeout.ms")
	}
	if d.service != nil {
		d.service.settle(patience, func() { d.endWorkload(patience) })
		return
	}
	d.endWorkload(patience)
}

func (d *director) endWorkload(patience time.Duration) {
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
	env := d.labEnv(d.host, cluster.DirectorName, d.sentinelWriters)
	env.MayBeDeposed = func(tp event.TopicPartition, leader history.Node, epoch int32) bool {
		now, known := d.cluster.View().Partition(tp)
		return known && now.LeaderEpoch > epoch && now.Leader != event.NoLeader && !leader.MayBe(now.Leader) ||
			d.host.Now() < d.unsettledUntil && d.electsUncleanly(tp.Topic)
	}
	return env
}

func (d *director) electsUncleanly(topic string) bool {
	return slices.ContainsFunc(d.nodes.Topics, func(t history.Topic) bool {
		return t.Name == topic && settings.TopicValues(t.Config, d.nodes.Config).Bool("unclean.leader.election.enable")
	})
}

// drain reads the logs up to the unread ends, which can move them, and then has the consumers reach those and the
// ends already read.
func (d *director) drain(read, unread []workloads.End, patience time.Duration) {
	workloads.FinalRead(d.sentinelEnv, unread, patience, func() {
		groupsDrained, ends := false, slices.Concat(read, unread)
		d.drainGroups(slices.Clone(ends), patience, func() { groupsDrained = true })
		drain := func(c *client, done func()) { c.consumer.Drain(ends, patience, done) }
		d.await(func() bool { return len(d.finish((*client).readsAlone, drain)) == 0 && groupsDrained }, func() {
			d.cluster.CheckAll()
			d.done(d.history(), nil)
			d.host.Exit(nil)
		})
	})
}
