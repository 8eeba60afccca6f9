package director

import (
	"cmp"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
	"github.com/brokerlab/brokerlab/workloads"
)

// client is one incarnation of a producer, consumer or pipeline.
type client struct {
	history.Client

	// These belong to the director's turns.
	toldToFinish, finished bool

	// These belong to the client's turns. A producer that boots after the workload has ended starts nothing.
	producer *workloads.Producer
	consumer *workloads.Consumer
	pipeline *workloads.Pipeline
	stopping bool
}

func (c *client) isProducer() bool { return c.Role == history.RoleProducer }
func (c *client) isPipeline() bool { return c.Output != "" }
func (c *client) isMember() bool   { return c.Group != "" && !c.isPipeline() }
func (c *client) readsAlone() bool { return c.Role == history.RoleConsumer && c.Group == "" }

func (d *director) declareNodes() cluster.Spec {
	nodes := spec.ClusterSpec(d.scenario)
	nodes.Observers = []string{proberName}
	if d.target.Abilities().Features&cluster.Bandwidth != 0 {
		nodes.ZoneLatency = 0 // Its links were built with all of between-zones.
	}
	producers, consumers := nodes.Clients[:len(d.scenario.Producers)], nodes.Clients[len(d.scenario.Producers):]
	for i, p := range d.scenario.Producers {
		producers[i].Boot = func(h host.Host, name string, incarnation int) func() {
			return d.bootProducer(d.env(h, name, incarnation), p)
		}
	}
	for i, c := range d.scenario.Consumers {
		consumers[i].Boot = func(h host.Host, name string, incarnation int) func() {
			return d.bootConsumer(d.env(h, name, incarnation), c)
		}
	}
	pipelines := consumers[len(d.scenario.Consumers):]
	for i, p := range d.scenario.Pipelines {
		pipelines[i].Boot = func(h host.Host, name string, incarnation int) func() {
			return d.bootPipeline(d.env(h, name, incarnation), p)
		}
	}
	if len(d.scenario.Services) > 0 {
		d.service = d.declareService(&nodes.Clients[len(nodes.Clients)-1])
	}
	return nodes
}

func (d *director) bootProducer(env workloads.Env, p spec.Producer) (stop func()) {
	c := &client{Client: history.Client{
		Name: env.Name, Role: history.RoleProducer, Topic: p.Topic, Topics: p.Topics, Config: p.Config, Zone: d.nodes.ZoneOf(env.Name),
	}}
	var transaction workloads.TransactionSpec
	if p.Transaction != nil {
		transaction, c.Config = workloads.TransactionSpec(*p.Transaction), withTransactionalID(cmp.Or(p.Transaction.ID, env.Name), p.Config)
	}
	var err error
	if d.target.Clock() < d.timeZero+d.scenario.Duration {
		c.producer, err = workloads.StartProducer(env, workloads.ProducerSpec{
			Destinations: d.destinations(p), Rate: p.Rate, Size: p.Size, Keys: p.Keys, Tombstones: p.Tombstones,
			Config: p.Config, Transaction: transaction,
		})
	}
	d.machine.Post(func() { d.enrol(c, err) })
	return func() {
		c.stopping = true
		c.flush(func() { env.Host.Exit(nil) })
	}
}

func (d *director) destinations(p spec.Producer) (all []workloads.Destination) {
	for _, name := range p.AllTopics() {
		if !p.RoundRobin {
			all = append(all, workloads.Destination{Topic: name, Partition: p.Partition})
			continue
		}
		topic := d.nodes.Topics[slices.IndexFunc(d.nodes.Topics, func(t history.Topic) bool { return t.Name == name })]
		for partition := range topic.Partitions {
			all = append(all, workloads.Destination{Topic: name, Partition: &partition})
		}
	}
	return all
}

func (d *director) bootConsumer(env workloads.Env, s spec.Consumer) (stop func()) {
	config := d.consumerConfig(env.Name, s.Config)
	c := &client{Client: history.Client{
		Name: env.Name, Role: history.RoleConsumer, Topic: s.Topic, Topics: s.Topics, Config: effectiveConfig(env.Name, config),
		Zone: d.nodes.ZoneOf(env.Name), Group: s.Group, HandOff: s.HandOff, Objectives: s.Objectives,
	}}
	var err error
	c.consumer, err = workloads.StartConsumer(env, workloads.ConsumerSpec{
		Topics: s.AllTopics(), Processing: s.Processing, Config: config, Group: s.Group, HandOff: s.HandOff,
	})
	d.machine.Post(func() { d.enrol(c, err) })
	return func() {
		c.stopping = true
		c.consumer.Close(func() { env.Host.Exit(nil) })
	}
}

func (c *client) flush(done func()) {
	if c.producer == nil {
		done()
		return
	}
	c.producer.Stop(done)
}

// enrol puts an incarnation in its predecessor's place.
func (d *director) enrol(c *client, bootErr error) {
	if bootErr != nil {
		d.host.Exit(bootErr)
	} else if i := slices.IndexFunc(d.clients, func(old *client) bool { return old.Name == c.Name }); i >= 0 {
		d.clients[i] = c
	} else {
		d.clients = append(d.clients, c)
	}
}

// finish gives each running client of a kind its last job, once, and returns those that have not done it yet.
// A client that a fault is still stopping ignores the job, and the incarnation that follows it gets it.
func (d *director) finish(ofKind func(*client) bool, job func(c *client, done func())) (unfinished []*client) {
	for _, c := range d.clients {
		if !ofKind(c) || c.finished || !d.cluster.Running(c.Name) {
			continue
		}
		unfinished = append(unfinished, c)
		if c.toldToFinish {
			continue
		}
		c.toldToFinish = true
		d.target.Machine(c.Name).Post(func() {
			if !c.stopping {
				job(c, func() { d.machine.Post(func() { c.finished = true }) })
			}
		})
	}
	return unfinished
}

// flushProducers waits until every send has its result. A producer may be set to retry for weeks, so once no send
// has completed for as long as patience, those that are left are killed, and their sends count as unknown.
func (d *director) flushProducers(patience time.Duration, then func()) {
	began := d.target.Clock()
	d.finishOrKill((*client).isProducer, (*client).flush, func() time.Duration { return max(began, d.journal.LastResult()) + patience }, then)
}

// finishOrKill waits for finish, and kills the clients that have not done their job by a deadline, which may move.
func (d *director) finishOrKill(ofKind func(*client) bool, job func(c *client, done func()), deadline func() time.Duration, then func()) {
	var unfinished []*client
	d.await(func() bool {
		unfinished = d.finish(ofKind, job)
		return len(unfinished) == 0 || d.target.Clock() > deadline()
	}, func() {
		for _, c := range unfinished {
			d.target.Machine(c.Name).Kill()
		}
		then()
	})
}
