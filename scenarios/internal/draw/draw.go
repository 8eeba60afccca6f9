// Package draw makes scenarios from seeds. It knows what can go wrong and when a cluster is delicate, and nothing
// of any particular bug.
//
// Each seed leaves most kinds of fault out and aims the rest at a few nodes. Runs that differ in this way reach
// further than runs that all have a little of everything. Most seeds also have an aim: a state that takes several faults
// in the right order, and that chance alone seldom reaches.
package draw

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/cluster"

	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

const topicName = "orders"

// Limits narrow the faults that are drawn. The zero value narrows nothing.
type Limits struct {
	// Budget, unless it is zero, takes the place of the scenario's.
	Budget cluster.Budget
	// Verbs, unless it is empty, lists the only ones to draw.
	Verbs []string
}

// Scenario draws a short run with short timeouts, so that much happens in it. It allows every anomaly, and so fails
// only on one that Kafka does not permit.
func Scenario(seed uint64, limits Limits) spec.Scenario {
	d, aim := newDice(seed, clusterStream), aimOf(seed)
	session := time.Duration(oneOf(d, 600, 800, 1000, 1500)) * time.Millisecond
	s := spec.Scenario{
		Name: "drawn", Duration: time.Duration(d.between(10, 16)) * time.Second,
		Cluster: d.cluster(session),
		Network: spec.Network{Latency: oneOf(d, 0, 0, 2*time.Millisecond, 5*time.Millisecond)},
		Disk:    spec.Disk{Writeback: oneOf(d, 0, 0, time.Second)},
	}
	s.Cluster.Brokers = max(s.Cluster.Brokers, aim.replicas+aim.spareBrokers)
	// Kafka's own start would outlast these short sessions, and no node would ever return within its own.
	s.Cluster.StartTime = new(oneOf(newDice(seed, startStream), 0, 0, 0, session/3))
	if d := newDice(seed, idStream); d.chance(20) {
		s.Cluster.IDs = oneOf(d, []int32{0, 1, 2, 3, 4}, []int32{0, 7, 101, 1001, 1002})[:s.Cluster.Brokers]
	}
	topic := d.topic(s.Cluster.Brokers)
	topic.Replication = max(topic.Replication, aim.replicas)
	if aim.compaction {
		d.compact(&topic)
	}
	s.Topics = []spec.Topic{topic}
	s.Producers = []spec.Producer{d.producer("shop", topic, session)}
	if d.chance(20) {
		s.Producers = append(s.Producers, d.producer("till", topic, session))
	}
	if d.chance(25) || aim.group {
		s.Consumers = append(s.Consumers, d.group(&s.Cluster, session))
	}
	if d.chance(40) {
		s.Consumers = append(s.Consumers, spec.Consumer{Name: "audit", Config: consumerConfig(session)})
	}
	if d.chance(25) {
		s.Heal = spec.HealMajority
	}
	if d := newDice(seed, transactionStream); d.chance(transactionalPercent) || aim.transactions {
		d.addTransactions(&s, session)
	}
	if aim.shape != nil {
		aim.shape(d, &s, session)
	}
	newDice(seed, cleaningStream).addCleaning(&s)
	newDice(seed, rivalStream).addRival(&s)
	newDice(seed, rewritingStream).addRewriting(&s)
	newDice(seed, zoneStream).addZones(&s)
	if s = Faults(spec.Tolerant(s), seed, limits); len(limits.Verbs) == 0 {
		newDice(seed, expiryStream).addExpiry(&s, session)
	}
	return s
}

// Faults returns a scenario with its faults drawn afresh. What it expected, it now only allows.
func Faults(base spec.Scenario, seed uint64, limits Limits) spec.Scenario {
	base.Budget = cmp.Or(limits.Budget, base.Budget)
	base.Seed, base.Faults = seed, drawFaults(newDice(seed, faultStream), aimOf(seed), spec.WithDefaults(base), limits.Verbs)
	base.Allow = slices.Clone(base.Allow)
	for _, kind := range base.Expect {
		if !slices.Contains(base.Allow, kind) {
			base.Allow = append(base.Allow, kind)
		}
	}
	base.Expect = nil
	return base
}

func (d dice) cluster(session time.Duration) spec.Cluster {
	config := spec.Config{
		"broker.session.timeout.ms":             millis(session),
		"broker.heartbeat.interval.ms":          millis(session / 3),
		"controller.quorum.fetch.timeout.ms":    millis(session / 2),
		"controller.quorum.election.timeout.ms": millis(session / 4),
		"controller.quorum.request.timeout.ms":  millis(session / 2),
		"controller.socket.timeout.ms":          millis(session / 2),
		"replica.lag.time.max.ms":               millis(oneOf(d, session, session, 3*session)),
		"replica.fetch.backoff.ms":              oneOf(d, "20", "200"),
		"replica.socket.timeout.ms":             millis(2 * session),
		"min.insync.replicas":                   oneOf(d, "1", "2", "2", "2", "2", "3"),
	}
	for _, option := range []struct {
		percent     int
		name, value string
	}{
		{25, "unclean.leader.election.enable", "true"},
		{10, "eligible.leader.replicas.version", "0"},
		{10, "log.flush.interval.messages", "1"},
		{5, "log.flush.scheduler.interval.ms", "200"},
		{30, "log.flush.start.offset.checkpoint.interval.ms", "500"},
		{30, "replica.high.watermark.checkpoint.interval.ms", "500"},
		{30, "leader.imbalance.check.interval.seconds", "2"},
		{20, "metadata.log.max.record.bytes.between.snapshots", "1000"},
		{30, "replica.fetch.max.bytes", "300"},
		{30, "log.index.interval.bytes", "200"},
		{5, "max.incremental.fetch.session.cache.slots", "1"},
		{5, "controlled.shutdown.enable", "false"},
	} {
		if d.chance(option.percent) {
			config[option.name] = option.value
		}
	}
	config["log.retention.check.interval.ms"], config["log.initial.task.delay.ms"], config["log.cleaner.backoff.ms"] = "1000", "0", "1000"
	return spec.Cluster{Brokers: oneOf(d, 1, 2, 2, 3, 3, 3, 3, 3, 3, 3, 4, 5), Controllers: oneOf(d, 0, 0, 1, 1, 1, 3), Config: config}
}

func (d dice) topic(brokers int) spec.Topic {
	topic := spec.Topic{
		Name: topicName, Partitions: oneOf(d, 1, 1, 1, 2, 3), Replication: min(brokers, oneOf(d, 1, 2, 2, 3, 3, 3, 3, 3, 3, 5)),
		Config: spec.Config{},
	}
	if d.chance(35) {
		topic.Config["segment.ms"] = oneOf(d, "200", "500", "2000")
		switch roll := d.IntN(100); {
		case roll < 35:
			topic.Config["retention.ms"] = oneOf(d, "2000", "6000")
		case roll < 50:
			topic.Config["retention.bytes"] = oneOf(d, "1000", "4000")
		case roll < 65:
			d.compact(&topic)
		}
	}
	return topic
}

func (d dice) compact(topic *spec.Topic) {
	topic.Config["cleanup.policy"], topic.Config["segment.ms"] = "compact", oneOf(d, "200", "500", "2000")
	topic.Config["min.cleanable.dirty.ratio"] = oneOf(d, "0.01", "0.5")
}

func (d dice) producer(name string, topic spec.Topic, session time.Duration) spec.Producer {
	timeout := oneOf(d, session/2, session, 2*session)
	p := spec.Producer{Name: name, Rate: oneOf(d, 8.0, 10, 10, 20), Size: 20, Config: spec.Config{
		"request.timeout.ms":  millis(timeout),
		"delivery.timeout.ms": millis(oneOf(d, 2*timeout, 10*time.Second)),
		"max.block.ms":        "2000",
		"metadata.max.age.ms": "2000",
	}}
	if topic.Config["cleanup.policy"] == "compact" || d.chance(50) {
		p.Keys = 8
	}
	if d.chance(25) {
		p.Config["enable.idempotence"], p.Config["acks"] = "false", oneOf(d, "0", "1", "1", "all", "all")
	}
	if d.chance(15) {
		p.Config["max.in.flight.requests.per.connection"] = "1"
	}
	if d.chance(15) {
		p.Config["linger.ms"] = "250"
	}
	if d.chance(5) {
		p.Config["compression.type"] = oneOf(d, "snappy", "lz4")
	}
	return p
}

func consumerConfig(session time.Duration) spec.Config {
	return spec.Config{"request.timeout.ms": millis(2 * session), "metadata.max.age.ms": "2000"}
}

// group draws the members of a group, and shortens the cluster's timeouts for them.
func (d dice) group(cluster *spec.Cluster, session time.Duration) spec.Consumer {
	c := spec.Consumer{
		Name: "billing", Group: "billing", Count: d.between(1, 3), Processing: oneOf(d, 0, 5*time.Millisecond, 40*time.Millisecond),
		Config: consumerConfig(session),
	}
	c.Config["max.poll.interval.ms"], c.Config["default.api.timeout.ms"] = millis(3*session), "5000"
	c.Config["max.poll.records"] = oneOf(d, "5", "500")
	if d.chance(50) {
		c.Config["enable.auto.commit"] = "false"
	} else {
		c.Config["auto.commit.interval.ms"], c.HandOff = oneOf(d, "200", "1000"), d.chance(20)
	}
	if d.chance(20) {
		c.Config["group.instance.id"] = "static"
	}
	if d.chance(10) {
		c.Config["auto.offset.reset"] = "latest"
	}
	cluster.Config["offsets.topic.num.partitions"] = fmt.Sprint(d.between(1, 2))
	cluster.Config["offsets.commit.timeout.ms"] = millis(session)
	timeout, heartbeat := millis(3*session/2), millis(session/2)
	// In some groups a rebalance runs out of time before a session does.
	if d.chance(25) {
		timeout, c.Config["max.poll.interval.ms"] = millis(4*session), millis(session)
	}
	if d.chance(35) {
		c.Config["group.protocol"] = "consumer"
		cluster.Config["group.consumer.session.timeout.ms"], cluster.Config["group.consumer.min.session.timeout.ms"] = timeout, timeout
		cluster.Config["group.consumer.heartbeat.interval.ms"], cluster.Config["group.consumer.min.heartbeat.interval.ms"] = heartbeat, heartbeat
		return c
	}
	c.Config["session.timeout.ms"], c.Config["heartbeat.interval.ms"] = timeout, heartbeat
	if d.chance(50) {
		c.Config["partition.assignment.strategy"] = "org.apache.kafka.clients.consumer.CooperativeStickyAssignor"
	}
	cluster.Config["group.min.session.timeout.ms"], cluster.Config["group.initial.rebalance.delay.ms"] = timeout, oneOf(d, "0", "300")
	return c
}
