package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/brokerlab/brokerlab/internal/event"
)

// The checks in this file return what is amiss, or nil. They know of the faults, and so object to a node that is down,
// paused or cut off even before the controller has noticed. Of a broker that joined from another process, they take
// the controller's word.

// CheckReady objects unless every server serves, and one of them is the active controller.
func (c *Cluster) CheckReady() error {
	for _, n := range c.nodes {
		if n.isClient() {
			continue
		}
		if err := c.checkServes(n); err != nil {
			return err
		}
	}
	if !c.can.Polled && c.activeController() == nil { // Polls may never show one.
		return errors.New("there is no active controller")
	}
	return nil
}

// CheckLed objects unless a partition has a leader that acts as one.
func (c *Cluster) CheckLed(tp event.TopicPartition) error {
	p, exists := c.view.Partition(tp)
	leader := c.server(p.Leader)
	switch {
	case !exists:
		return fmt.Errorf("there is no partition %.300q", tp.Name())
	case p.Leader == event.NoLeader:
		return errors.New(p.String())
	case leader == nil:
		return nil
	}
	if err := c.checkServes(leader); err != nil {
		return fmt.Errorf("%s, but %w", p, err)
	}
	if !c.can.Polled && !c.view.HasTakenUp(tp, leader.life.number) {
		return fmt.Errorf("%s, but %s has yet to take it up", p, leader.Name)
	}
	return nil
}

// CheckInSync objects unless each partition of a topic, or with "" of every topic, is led and has all its replicas in sync.
func (c *Cluster) CheckInSync(topic string) error {
	topics := []string{topic}
	if topic == "" {
		topics = slices.Sorted(maps.Keys(c.view.Topics()))
	} else if c.view.Topics()[topic] == 0 {
		return fmt.Errorf("there is no topic %.300q", topic)
	}
	for _, topic := range topics {
		for _, tp := range c.view.PartitionsOf(topic) {
			p, _ := c.view.Partition(tp)
			if err := cmp.Or(c.CheckLed(tp), c.checkFollowers(p)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *Cluster) checkFollowers(p event.PartitionChanged) error {
	for _, id := range p.Replicas {
		follower := c.server(id)
		if err := c.checkServes(follower); err != nil {
			return fmt.Errorf("%s, but %w", p, err)
		}
		if !slices.Contains(p.ISR, id) {
			return fmt.Errorf("%s, of replicas %v", p, p.Replicas)
		}
		if c.isCut(follower, c.server(p.Leader)) {
			return fmt.Errorf("%s, but %s is cut off from the leader", p, follower.Name)
		}
	}
	return nil
}

func (c *Cluster) checkRuns(n *node) error {
	switch {
	case n.state() != Running:
		return fmt.Errorf("%s is %s", n.Name, n.state())
	case c.view.IsFenced(n.ID):
		return fmt.Errorf("%s is fenced", n.Name)
	}
	return nil
}

// checkServes also objects to a node that is about to be fenced.
func (c *Cluster) checkServes(n *node) error {
	if n == nil {
		return nil
	}
	if err := c.checkRuns(n); err != nil {
		return err
	}
	if controller := c.activeController(); c.isCut(n, controller) || controller == nil && !c.reachesQuorum(n) {
		return fmt.Errorf("%s is cut off from the controllers", n.Name)
	}
	return nil
}

// activeController is nil if there is none, or it is cut off from its quorum.
func (c *Cluster) activeController() *node {
	if id, ok := c.ActiveController(); ok && c.reachesQuorum(c.server(id)) {
		return c.server(id)
	}
	return nil
}

// reachesQuorum reports whether a node's links to a majority of the voters are open.
func (c *Cluster) reachesQuorum(n *node) bool {
	reached := 0
	for _, voter := range c.nodes {
		if voter.Voter && !c.isCut(n, voter) {
			reached++
		}
	}
	return reached > c.scope.Voters/2
}

func (c *Cluster) isCut(a, b *node) bool {
	return a != nil && b != nil && c.cuts[[2]string{a.Name, b.Name}]+c.cuts[[2]string{b.Name, a.Name}] > 0
}

// Informants lists the running, unpaused and unfenced brokers whose metadata is most likely to be current: those that
// can reach the active controller, and of them those with the fewest faults.
func (c *Cluster) Informants() (ids []int32) {
	fewest := math.MaxInt
	for _, n := range c.nodes {
		if !n.Broker || c.checkRuns(n) != nil {
			continue
		}
		troubles := len(c.faultsOn(n))
		if c.checkServes(n) != nil {
			troubles += len(c.active) + 1
		}
		if troubles < fewest {
			ids, fewest = nil, troubles
		}
		if troubles == fewest {
			ids = append(ids, n.ID)
		}
	}
	return ids
}

// Halts names the servers that have ended by themselves and not served since, unless a fault may have caused that.
// It also reports whether every broker is among them.
func (c *Cluster) Halts() (allBrokers bool, halts error) {
	allBrokers = true
	for _, n := range c.nodes {
		if n.halt != nil && !n.isClient() {
			halts = errors.Join(halts, fmt.Errorf("%s halted: %w", n.Name, n.halt))
		}
		allBrokers = allBrokers && (!n.Broker || n.halt != nil)
	}
	return allBrokers, halts
}
