package cluster

import (
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/internal/event"
)

// Borrowed describes a cluster that someone else runs, and that holds other people's topics. Its brokers are named
// after their ids, whatever those are, but a fault's broker-N and "to" count them from 1 in order of id.
type Borrowed struct {
	// IDs is the brokers' ids, lowest first.
	IDs []int32
	// Partitions is the run's own. An election reaches no others.
	Partitions []event.TopicPartition
	// Inject acts on a broker with a verb for which a Server has no method. Undo is for the verbs that a Start does
	// not undo. Both are called in the director's turns.
	Inject func(id int32, verb string, by time.Duration) (undo func())
}

// BrokerID is the id of the broker that a scenario calls broker-N.
func (s Spec) BrokerID(number int32) int32 {
	if s.Borrowed == nil {
		return number
	}
	return s.Borrowed.IDs[number-1]
}

func (s Spec) serverName(id int32) string {
	if s.Borrowed == nil {
		return nameOf(id)
	}
	return nodeName(brokerGroup, int(id))
}

// selectedName is the name of the node that a selector with a number means.
func (s Spec) selectedName(one selector) string {
	if one.group == brokerGroup {
		return nodeName(brokerGroup, int(s.BrokerID(int32(one.number))))
	}
	return nodeName(one.group, one.number)
}

// electable is the partitions that an election may reach. Nil means all.
func (s Spec) electable() []event.TopicPartition {
	if s.Borrowed == nil {
		return nil
	}
	return s.Borrowed.Partitions
}

// inject leaves to the owner of a borrowed cluster the faults that would need the lab's own disks, clocks or links.
func (c *Cluster) inject(f *firing) error {
	verb, all := f.plan.verb, f.nodes
	if c.spec.Borrowed == nil || len(all) == 0 || slices.Contains([]string{"kill", "stop", "pause", verbStart}, verb.Name) {
		return verb.inject(c, f)
	}
	defer func() { f.nodes = all }()
	clients := filter(all, (*node).isClient)
	f.nodes = without(all, clients)
	for _, n := range f.nodes {
		f.onUndo(c.spec.Borrowed.Inject(n.id, verb.Name, f.fault.By))
	}
	switch {
	case verb.OnLinks:
		f.record.Others = without(append(namesOf(c.nodes), c.spec.Onlookers...), f.record.Nodes)
	case verb.Name == "power-loss" || verb.Name == "wipe":
		if err := takeDown((*node).kill)(c, f); err != nil {
			return err
		}
	}
	if f.nodes = clients; len(clients) == 0 {
		return nil
	}
	return verb.inject(c, f)
}
