// Package spec is the scenario format: its types, and how they are read, validated and written.
package spec

import (
	"cmp"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/cluster"
)

// Scenario is an experiment. Here and in its parts, a field left at zero takes its default. That is why a file may
// not give zero for a field that is tagged positive: it would silently mean something else.
type Scenario struct {
	Name        string `yaml:"name,omitempty"`
	Description string `yaml:"description,omitempty"`
	// Duration is how long the workload runs, 30 s by default. Healing and draining follow it.
	Duration time.Duration `yaml:"duration,omitempty" spec:"positive"`
	// WarmUp is how long the workload runs before time 0. Its latency, lag and outages do not count.
	WarmUp time.Duration `yaml:"warm-up,omitempty"`
	// Seed is 1 in a file that leaves it out.
	Seed uint64 `yaml:"seed"`
	// MaxSteps, unless it is 0, cuts a simulated run off after so many steps of the simulator, which is a storm.
	MaxSteps  int        `yaml:"max-steps,omitempty" spec:"positive"`
	Cluster   Cluster    `yaml:"cluster,omitempty"`
	Network   Network    `yaml:"network,omitempty"`
	Disk      Disk       `yaml:"disk,omitempty"`
	Topics    []Topic    `yaml:"topics,omitempty"`
	Producers []Producer `yaml:"producers,omitempty"`
	Consumers []Consumer `yaml:"consumers,omitempty"`
	Pipelines []Pipeline `yaml:"pipelines,omitempty"`
	Services  []Service  `yaml:"services,omitempty"`
	// ACLs, if there are any, are all that the clients are allowed.
	ACLs   []ACL   `yaml:"acls,omitempty"`
	Quotas []Quota `yaml:"quotas,omitempty"`
	Faults []Fault `yaml:"faults,omitempty"`
	// Budget holds back a fault for as long as it would make too much of the cluster faulty at once.
	Budget cluster.Budget `yaml:"budget,omitempty,flow"`
	// Heal is how the faults end: HealAll, the default, or HealMajority.
	Heal string `yaml:"heal,omitempty"`
	// Expect is the kinds of anomaly that must appear, and Allow those that may.
	Expect []string `yaml:"expect,omitempty,flow"`
	Allow  []string `yaml:"allow,omitempty,flow"`
	// Objectives hold for the topics and consumers that have no limit of their own on a figure.
	Objectives Objectives `yaml:"objectives,omitempty,flow"`
}

// The ways to heal.
const (
	// HealAll undoes every fault when the workload ends.
	HealAll = "all"
	// HealMajority first keeps a minority of the nodes down, and requires progress without them.
	HealMajority = "majority"
)

// Config holds settings under Kafka's own names.
type Config = map[string]string

// Objectives are upper limits on what happens to the messages. One that is missed fails the run.
type Objectives = history.Objectives

// Cluster is the nodes.
type Cluster struct {
	// Brokers is 3 by default. Their ids start at 1.
	Brokers int `yaml:"brokers,omitempty" spec:"positive"`
	// IDs gives the brokers other ids than 1 to Brokers.
	IDs []int32 `yaml:"ids,omitempty,flow"`
	// Controllers is how many separate controllers there are. With none, the first three brokers vote.
	Controllers int   `yaml:"controllers,omitempty"`
	Zones       Zones `yaml:"zones,omitempty,flow"`
	// StartTime is how long a restarted broker or controller takes before it can serve, RecoveryTime what an unclean end
	// adds to that, and RequestTime the mean time that one takes over a request. In the simulator, each is Kafka's if nil.
	StartTime    *time.Duration `yaml:"start-time,omitempty"`
	RecoveryTime *RecoveryTime  `yaml:"recovery-time,omitempty,flow"`
	RequestTime  *time.Duration `yaml:"request-time,omitempty"`
	Config       Config         `yaml:"config,omitempty"`
	// Secure makes every connection SASL_SSL, and leaves it to a service to log in. The simulator leaves out the TLS.
	Secure bool `yaml:"secure,omitempty"`
	// Nodes holds what is particular to a broker or controller, by its name.
	Nodes map[string]Node `yaml:"nodes,omitempty"`
	// Bugs names safeguards to take out of the broker, to see whether the lab notices.
	Bugs []string `yaml:"bugs,omitempty,flow"`
}

// Node is one broker or controller.
type Node struct {
	// Config overrules the cluster's.
	Config Config `yaml:"config,omitempty"`
}

// Network is every link between two machines.
type Network struct {
	// Latency is one way, 0.5 ms by default.
	Latency time.Duration `yaml:"latency,omitempty" spec:"positive"`
	// Jitter is 0.1 ms if nil.
	Jitter *time.Duration `yaml:"jitter,omitempty"`
	// Bandwidth is 1 Gbit/s by default.
	Bandwidth Bandwidth `yaml:"bandwidth,omitempty" spec:"positive"`
	// BetweenZones overrules those three on the links that cross zones.
	BetweenZones Link `yaml:"between-zones,omitempty,flow"`
}

// Link is some of the links. What it leaves at zero is as in its Network.
type Link struct {
	Latency   time.Duration  `yaml:"latency,omitempty" spec:"positive"`
	Jitter    *time.Duration `yaml:"jitter,omitempty"`
	Bandwidth Bandwidth      `yaml:"bandwidth,omitempty" spec:"positive"`
}

// WithinZones is the links that cross no zone.
func (n Network) WithinZones() Link { return Link{n.Latency, n.Jitter, n.Bandwidth} }

// Disk is every machine's disk.
type Disk struct {
	// Writeback is how long a write that nothing syncs stays at the mercy of a power loss, 30 s by default.
	Writeback time.Duration `yaml:"writeback,omitempty" spec:"positive"`
}

// Topic is created before time 0.
type Topic struct {
	Name string `yaml:"name"`
	// Partitions is 1 by default.
	Partitions int `yaml:"partitions,omitempty" spec:"positive"`
	// Replication is by default 3, or the number of brokers if that is less.
	Replication int `yaml:"replication,omitempty" spec:"positive"`
	// Replicas places each partition on brokers, by id, with its preferred leader first. It implies the two above.
	// Some partitions may have fewer replicas than others, as after a reassignment.
	Replicas   [][]int32  `yaml:"replicas,omitempty,flow"`
	Config     Config     `yaml:"config,omitempty"`
	Objectives Objectives `yaml:"objectives,omitempty,flow"`
}

func (t Topic) mostReplicas() (most int) {
	for _, ids := range t.Replicas {
		most = max(most, len(ids))
	}
	return most
}

// Producer is Count alike producers, which are called Name-1, Name-2 and so on.
type Producer struct {
	// Name is "producer" by default.
	Name  string `yaml:"name,omitempty"`
	Count int    `yaml:"count,omitempty" spec:"positive"`
	// Topic may be left out if there is only one.
	Topic string `yaml:"topic,omitempty"`
	// Topics takes the place of Topic. They get the records in turn.
	Topics []string `yaml:"topics,omitempty,flow"`
	// RoundRobin gives the records to every partition in turn, whatever the partitioner would choose.
	RoundRobin bool `yaml:"round-robin,omitempty"`
	// Partition, if not nil, takes every record, whatever the partitioner would choose.
	Partition *int32 `yaml:"partition,omitempty"`
	// Rate is the records a second that each sends, 100 by default.
	Rate float64 `yaml:"rate,omitempty" spec:"positive"`
	// Size is the bytes in a value, 100 by default.
	Size int `yaml:"size,omitempty" spec:"positive"`
	// Keys is how many different keys there are. With none, records have no key.
	Keys int `yaml:"keys,omitempty"`
	// Tombstones is the share of records that have a null value, from 0 to 1.
	Tombstones float64 `yaml:"tombstones,omitempty"`
	// Transaction, if not nil, makes it send in transactions.
	Transaction *Transaction `yaml:"transaction,omitempty,flow"`
	// Config may have a transactional.id, to which each producer adds its own name.
	Config Config `yaml:"config,omitempty"`
}

// Consumer is Count alike consumers, named as producers are.
type Consumer struct {
	// Name is "consumer" by default.
	Name  string `yaml:"name,omitempty"`
	Count int    `yaml:"count,omitempty" spec:"positive"`
	// Topic may be left out if there is only one.
	Topic string `yaml:"topic,omitempty"`
	// Topics takes the place of Topic.
	Topics []string `yaml:"topics,omitempty,flow"`
	// Group is the consumer group that they join. Without one, each reads every partition.
	Group string `yaml:"group,omitempty"`
	// Processing is the time that the application spends on a record.
	Processing time.Duration `yaml:"processing,omitempty"`
	// HandOff makes a member pass its records to a worker and poll on, so that it can commit work that is not done.
	HandOff bool `yaml:"hand-off,omitempty"`
	// Config may have a group.instance.id, to which each consumer adds its own name.
	Config Config `yaml:"config,omitempty"`
	// Objectives are for their group, or for each of them if they have none.
	Objectives Objectives `yaml:"objectives,omitempty,flow"`
}

// AllTopics lists those that a producer with its defaults writes.
func (p Producer) AllTopics() []string {
	return history.Client{Topic: p.Topic, Topics: p.Topics}.AllTopics()
}

// AllTopics lists those that a consumer with its defaults reads.
func (c Consumer) AllTopics() []string {
	return history.Client{Topic: c.Topic, Topics: c.Topics}.AllTopics()
}

// WithDefaults is a copy of s with the defaults written in. It shares the maps and inner lists of s.
func WithDefaults(s Scenario) Scenario {
	s = withoutPasswords(s)
	s.Name = cmp.Or(s.Name, "scenario")
	s.Duration = cmp.Or(s.Duration, 30*time.Second)
	s.Cluster.Brokers = cmp.Or(s.Cluster.Brokers, len(s.Cluster.IDs), 3)
	onlyTopic := ""
	if len(s.Topics) == 1 {
		onlyTopic = s.Topics[0].Name
	}
	s.Topics = slices.Clone(s.Topics)
	for i := range s.Topics {
		t := &s.Topics[i]
		t.Replication = cmp.Or(t.Replication, t.mostReplicas())
		t.Partitions = cmp.Or(t.Partitions, len(t.Replicas), 1)
		t.Replication = cmp.Or(t.Replication, min(3, s.Cluster.Brokers))
	}
	for i := range s.Producers {
		p := &s.Producers[i]
		if p.Name, p.Count = cmp.Or(p.Name, "producer"), cmp.Or(p.Count, 1); len(p.Topics) == 0 {
			p.Topic = cmp.Or(p.Topic, onlyTopic)
		}
		p.Rate, p.Size = cmp.Or(p.Rate, 100), cmp.Or(p.Size, 100)
		if t := p.Transaction; t != nil {
			p.Transaction = &Transaction{Records: cmp.Or(t.Records, 10), Aborts: t.Aborts}
		}
	}
	for i := range s.Consumers {
		c := &s.Consumers[i]
		if c.Name, c.Count = cmp.Or(c.Name, "consumer"), cmp.Or(c.Count, 1); len(c.Topics) == 0 {
			c.Topic = cmp.Or(c.Topic, onlyTopic)
		}
	}
	for i := range s.Pipelines {
		p := &s.Pipelines[i]
		p.Name, p.Count = cmp.Or(p.Name, "pipeline"), cmp.Or(p.Count, 1)
		p.Group, p.Guarantee = cmp.Or(p.Group, p.Name), cmp.Or(p.Guarantee, AtLeastOnce)
	}
	s.Services = slices.Clone(s.Services)
	for i := range s.Services {
		s.Services[i].setDefaults()
	}
	return s
}

// Tolerant is s, expecting no anomaly and allowing every kind that needs it.
func Tolerant(s Scenario) Scenario {
	s.Expect, s.Allow = nil, nil
	for _, kind := range checkers.Kinds() {
		if !kind.IsNote() {
			s.Allow = append(s.Allow, string(kind))
		}
	}
	return s
}
