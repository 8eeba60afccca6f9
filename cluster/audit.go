package cluster

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/broker"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

// A simulated cluster is audited 20 times a second, or less often so as to look at 250 partitions a second at most.
const (
	auditPeriod       = 50 * time.Millisecond
	auditPerPartition = 4 * time.Millisecond
)

func (c *Cluster) auditLater() {
	partitions := 0
	for _, count := range c.view.Topics() {
		partitions += count
	}
	c.director.After(max(auditPeriod, time.Duration(partitions)*auditPerPartition), func() {
		c.betweenTurns(func() { c.audit(false) })
		c.auditLater()
	})
}

// CheckAgreement records a broken invariant unless the running replicas agree below their high watermarks. It reads
// whole logs. Undoing a fault calls it first, since healing can hide the evidence. Outside a simulator it does nothing.
func (c *Cluster) CheckAgreement() {
	c.betweenTurns(func() {
		_, brokers := c.runningBrokers()
		c.report(broker.Agreement(brokers))
	})
}

// CheckAll is for the end of a run. It reads every log, for every rule.
func (c *Cluster) CheckAll() {
	c.CheckAgreement()
	c.betweenTurns(func() { c.audit(true) })
}

func (c *Cluster) betweenTurns(check func()) {
	if !c.can.Simulated {
		return
	}
	for _, n := range c.nodes {
		n.machine.SetDiskDelay(0) // or the node would be charged for the check's reads
	}
	check()
	for _, n := range c.nodes {
		n.machine.SetDiskDelay(n.diskDelay)
	}
}

func (c *Cluster) audit(allLogs bool) {
	for _, n := range c.nodes {
		if n.life != nil && n.life.broker != nil {
			c.report(n.auditor.Check(c.invariants.damage, allLogs))
		}
	}
	running, brokers := c.runningBrokers()
	c.report(broker.Hearing(brokers))
	c.report(leakedConnections(running))
	for _, topic := range slices.Sorted(maps.Keys(c.view.Topics())) {
		for _, name := range c.view.PartitionsOf(topic) {
			if decision, _ := c.view.Partition(name); !c.invariants.damage.Corrupted[name] {
				if joinedLate := func(id int32) bool { return c.view.LateJoin(name, id) != nil }; slices.ContainsFunc(decision.Replicas, joinedLate) {
					decision.ISR, decision.ELR = slices.DeleteFunc(slices.Clone(decision.ISR), joinedLate), slices.DeleteFunc(slices.Clone(decision.ELR), joinedLate)
				}
				c.report(broker.Commitment(brokers, decision, c.invariants.brokerEpochs))
			}
		}
	}
}

// dialler is a simulated machine.
type dialler interface {
	// ConnectionsTo counts those that the machine has dialled to an address, and not closed.
	ConnectionsTo(addr string) int
}

func leakedConnections(brokers []*node) error {
	for _, from := range brokers {
		for _, to := range brokers {
			if machine, ok := from.machine.(dialler); ok && machine.ConnectionsTo(to.place.Addr) > broker.MaxConnectionsToPeer {
				return fmt.Errorf("%s keeps more connections to %s than it can use", from.Name, to.Name)
			}
		}
	}
	return nil
}

func (c *Cluster) report(broken error) {
	if broken != nil && !c.invariants.reported[broken.Error()] {
		c.invariants.reported[broken.Error()] = true
		c.record(history.Entry{Time: c.target.Clock(), Type: history.Event, Event: event.InvariantBroken{Rule: broken.Error()}})
	}
}
