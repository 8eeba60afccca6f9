package cluster

import (
	"fmt"
	"maps"
	"slices"

	"github.com/brokerlab/brokerlab/broker"
	"github.com/brokerlab/brokerlab/internal/event"
)

// invariants holds what is needed to check the rules that span nodes. It grows with the number of elections and ISR changes.
type invariants struct {
	leaders     map[partitionEpoch]int32
	controllers map[uint64]int32
	// proposed has the brokers that a leader has asked to have in the ISR, by the partition epoch in which it asked.
	proposed map[partitionEpoch][]int32
	// brokerEpochs holds the incarnation of each broker that registered last.
	brokerEpochs map[int32]int64
	// reported has the rules that were found broken between turns. They tend to stay so, and once is enough.
	reported map[string]bool
	damage   broker.Damage
}

type partitionEpoch struct {
	event.TopicPartition
	epoch int32
}

func newInvariants() invariants {
	return invariants{
		leaders: map[partitionEpoch]int32{}, controllers: map[uint64]int32{}, brokerEpochs: map[int32]int64{},
		proposed: map[partitionEpoch][]int32{},
		reported: map[string]bool{}, damage: broker.Damage{Corrupted: map[event.TopicPartition]bool{}},
	}
}

// observe checks that a partition has one leader an epoch, and the quorum one active controller a term.
func (v *invariants) observe(e event.Event) error {
	switch e := e.(type) {
	case event.BecameLeader:
		return v.claim(partitionEpoch{e.TopicPartition, e.Epoch}, e.Broker)
	case event.PartitionChanged:
		if e.Leader != event.NoLeader {
			return v.claim(partitionEpoch{e.TopicPartition, e.LeaderEpoch}, e.Leader)
		}
	case event.ISRProposed:
		at := partitionEpoch{e.TopicPartition, e.PartitionEpoch}
		v.proposed[at] = append(v.proposed[at], without(e.ISR, v.proposed[at])...)
	case event.BrokerRegistered:
		v.brokerEpochs[e.Broker] = e.Epoch
	case event.TopicDeleted:
		maps.DeleteFunc(v.leaders, func(at partitionEpoch, _ int32) bool { return at.Topic == e.Topic })
	case event.ControllerElected:
		if first, ok := v.controllers[e.Term]; ok && first != e.Controller {
			return fmt.Errorf("nodes %d and %d were both the active controller in term %d", first, e.Controller, e.Term)
		}
		v.controllers[e.Term] = e.Controller
	}
	return nil
}

func (v *invariants) claim(at partitionEpoch, leader int32) error {
	if first, ok := v.leaders[at]; ok && first != leader {
		return fmt.Errorf("brokers %d and %d both led %s in epoch %d", first, leader, at.Name(), at.epoch)
	}
	v.leaders[at] = leader
	return nil
}

// checkExpansion checks the brokers which an event has put in an ISR under the same leader. That leader must have asked
// for them in the state that the event replaces, and they must hold what was committed, unless
// the request came late, which Kafka does not guard against.
func (c *Cluster) checkExpansion(e event.Event, before *event.PartitionChanged) error {
	after, _ := e.(event.PartitionChanged)
	if before == nil || before.PartitionEpoch+1 != after.PartitionEpoch || before.Leader != after.Leader {
		return nil
	}
	for _, id := range without(after.ISR, before.ISR) {
		if !slices.Contains(c.invariants.proposed[partitionEpoch{after.TopicPartition, before.PartitionEpoch}], id) {
			return fmt.Errorf("broker %d entered the ISR of %s, and no leader had asked for that in partition epoch %d", id, after.Name(), before.PartitionEpoch)
		}
		_, brokers := c.runningBrokers()
		if err := broker.Completeness(brokers, after, id, c.invariants.brokerEpochs[id]); err != nil && c.view.LateJoin(after.TopicPartition, id) == nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) runningBrokers() (running []*node, brokers []*broker.Node) {
	running = filter(c.nodes, func(n *node) bool { return n.isBroker() && n.life != nil && n.life.broker != nil })
	for _, n := range running {
		brokers = append(brokers, n.life.broker)
	}
	return running, brokers
}
