package cluster

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/suggest"
)

// The verbs in this file are an administrator's requests, which go through Kafka's protocol.

const (
	preferredElection = "preferred"
	uncleanElection   = "unclean"
)

func (c *Cluster) reassign(f *firing) error {
	f.record.Topic, f.record.Partition = f.plan.partition.Topic, f.plan.partition.Partition
	var to []int32
	for _, number := range f.fault.To {
		to = append(to, c.spec.BrokerID(number))
	}
	f.onUndo(c.operator.Reassign(f.plan.partition, to, c.awaitTaken(f)))
	return nil
}

func (c *Cluster) elect(f *firing) error {
	f.onUndo(c.operator.Elect(f.fault.Who[0] == uncleanElection, c.spec.electable(), c.awaitTaken(f)))
	return nil
}

// awaitTaken puts off recording a fault until the cluster has taken its request, when the returned function is
// called. It is recorded at the time of asking, which comes before any of its effects.
func (c *Cluster) awaitTaken(f *firing) func() {
	f.awaitsRequest = true
	asked := c.env.Clock()
	return func() {
		f.awaitsRequest = false
		c.active = slices.DeleteFunc(c.active, func(other *firing) bool { return other == f })
		c.recordFault(f.record, history.Injected, asked)
	}
}

func checkElection(f Fault) error {
	kinds := []string{preferredElection, uncleanElection}
	if len(f.Who) == 1 && slices.Contains(kinds, f.Who[0]) {
		return nil
	}
	return fmt.Errorf("elect takes preferred or unclean%s", suggest.Hint(strings.Join(f.Who, ","), kinds))
}

// CheckDestination refuses a "to" that repeats a broker, or names one that the cluster lacks.
func (s Scope) CheckDestination(to []int32) error {
	for i, id := range to {
		if slices.Contains(to[:i], id) {
			return fmt.Errorf("broker %d is listed twice", id)
		}
		name := nodeName(brokerGroup, int(id))
		if id < 1 || int(id) > s.Spec.Brokers && !slices.Contains(s.Started, name) {
			return fmt.Errorf("there is no broker %d; the ids are 1 to %d, and \"start: %s\" adds the next",
				id, s.Spec.Brokers, nodeName(brokerGroup, s.Spec.Brokers+1))
		}
	}
	return nil
}
