// Package permit decides whether Kafka itself allows one instance of an anomaly, given what happened in the run.
// It is the only part of the checkers that reads faults and the cluster's events. A setting alone permits nothing:
// each rule also needs the cause to have happened, to this partition and to this record.
package permit

import (
	"fmt"
	"math"
	"time"

	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/internal/event"
)

// Permit is the reason why Kafka allows an instance. The zero Permit means that it does not.
type Permit struct {
	// By is the same for all instances with a like cause.
	By string
	// Because tells this instance's cause, as a clause.
	Because string
}

// Granted reports whether Kafka allows the instance.
func (p Permit) Granted() bool { return p.By != "" }

func grant(by, format string, args ...any) Permit {
	return Permit{By: by, Because: fmt.Sprintf(format, args...)}
}

const (
	// LongAgo stands for a time that is not known, and may be any.
	LongAgo time.Duration = math.MinInt64
	never   time.Duration = math.MaxInt64
)

// Rules answers for one run.
type Rules struct {
	run        *facts.Run
	partitions map[event.TopicPartition]*Partition
	brokers    map[int32]*broker
	// firstFault is when the first fault was injected.
	firstFault time.Duration
	// elections are the elect faults, by which an operator may force an unclean election.
	elections   []time.Duration
	corruptions []corruption
	clockJumps  []time.Duration
	// clientEnds holds when each client crashed, and emptied when each group was left without members.
	clientEnds, emptied map[string][]time.Duration
	// rebalances holds when each group began one, and settled when it ended one with members.
	rebalances, settled map[string][]time.Duration
}

// Partition answers for one partition.
type Partition struct {
	rules *Rules
	name  event.TopicPartition
	topic facts.Topic
	// seen is nil if no client mentioned the partition.
	seen *facts.Partition
	// reigns are in order of epoch.
	reigns  []*reign
	changes []change
	starts  []startMove
	// loads are those of the coordinators, in a partition of the offsets topic.
	loads []load
	// terms take the place of reigns in a polled history. lastReads, filled on first use, has each leader's last.
	terms     []term
	lastReads map[leader]facts.Read
	// lastAcks holds when each leader last acknowledged a send. It is filled on first use.
	lastAcks map[leader]time.Duration
	// falseStarts is filled on first use too.
	falseStarts map[facts.Process]falseStart
}

type leader struct{ node, epoch int32 }

// New reads a run's faults and events.
func New(run *facts.Run) *Rules {
	r := &Rules{
		run:        run,
		partitions: map[event.TopicPartition]*Partition{},
		brokers:    map[int32]*broker{},
		firstFault: never,
		clientEnds: map[string][]time.Duration{},
		rebalances: map[string][]time.Duration{},
		settled:    map[string][]time.Duration{},
		emptied:    map[string][]time.Duration{},
	}
	r.readFaults()
	r.readEvents()
	return r
}

// For is the rules as they apply to one partition.
func (r *Rules) For(name event.TopicPartition) *Partition {
	if r.partitions[name] == nil {
		r.partitions[name] = &Partition{
			rules: r,
			name:  name,
			topic: r.run.Topic(name.Topic),
			seen:  r.run.Partition(name.Topic, name.Partition),
		}
	}
	return r.partitions[name]
}
