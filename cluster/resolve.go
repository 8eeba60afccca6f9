package cluster

import (
	"fmt"
	"slices"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/fault"
)

// resolveAll gives a fault its nodes. A verb on disks passes over the clients of a zone, which have none.
func (c *Cluster) resolveAll(f *firing, starting bool) (err error) {
	if f.nodes, err = c.resolve(f.Who, starting); err != nil {
		return err
	}
	if f.Verb.Control&(fault.Files|fault.Disks) != 0 {
		f.nodes = without(f.nodes, filter(f.nodes, (*node).isClient))
	}
	f.sides = make([][]*node, len(f.Sides))
	for i, selectors := range f.Sides {
		if f.sides[i], err = c.resolve(selectors, false); err != nil {
			return err
		}
	}
	f.far, err = c.resolve(f.From, false)
	return err
}

// resolve returns the nodes that selectors mean now, each once. Every selector must mean somebody. If starting, a
// selector that chooses among nodes chooses a dead one, and otherwise a live one.
func (c *Cluster) resolve(selectors []fault.Selector, starting bool) ([]*node, error) {
	var nodes []*node
	for _, s := range selectors {
		found := c.selected(s, starting)
		if len(found) == 0 {
			return nil, fmt.Errorf("%w: %s", ErrNobody, s)
		}
		known := namesOf(nodes)
		nodes = append(nodes, filter(found, func(n *node) bool { return !slices.Contains(known, n.Name) })...)
	}
	return nodes, nil
}

func (c *Cluster) selected(s fault.Selector, starting bool) []*node {
	fits := func(n *node) bool { return n.isUp() != starting }
	voters := filter(c.nodes, func(n *node) bool { return n.Voter })
	switch s.Kind {
	case fault.Brokers:
		return filter(c.nodes, func(n *node) bool { return n.isBroker() && (s.Name == "" || n.zone == s.Name) })
	case fault.Zone:
		return filter(c.nodes, func(n *node) bool { return n.zone == s.Name })
	case fault.AnyZone:
		return c.selected(fault.Selector{Kind: fault.Zone, Name: c.scope.Zones[c.director.Rand().IntN(len(c.scope.Zones))]}, starting)
	case fault.Controllers:
		return voters
	case fault.Clients:
		clients := filter(c.nodes, (*node).isClient)
		if c.can.ExternalClients {
			clients = append(clients, externalNode(s))
		}
		return clients
	case fault.ExternalClient:
		return []*node{externalNode(s)}
	case fault.AnyBroker:
		return c.pickOne(filter(filter(c.nodes, (*node).isBroker), fits))
	case fault.ActiveController:
		if id, ok := c.ActiveController(); ok {
			return c.byID(id)
		}
		return nil
	case fault.Leader, fault.Follower, fault.Followers, fault.Coordinator:
		return c.replicas(s, fits)
	case fault.Family:
		return filter(c.nodes, func(n *node) bool { return n.family == s.Name })
	}
	if s.Name == fault.ControllerFamily {
		return voters[s.Number-1 : s.Number]
	}
	return filter(c.nodes, func(n *node) bool { return n.Name == s.String() })
}

// partitionOf is the partition that a selector goes by. It has no topic if there is none.
func (c *Cluster) partitionOf(s fault.Selector) event.TopicPartition {
	if s.Kind == fault.Coordinator {
		return directory{c}.OffsetsPartition(s.Name)
	}
	return s.Partition
}

func (c *Cluster) replicas(s fault.Selector, fits func(*node) bool) []*node {
	state, ok := c.view.Partition(c.partitionOf(s))
	if !ok || state.Leader == event.NoLeader {
		return nil
	}
	leader := c.byID(state.Leader)
	followers := without(c.byID(state.Replicas...), leader)
	switch s.Kind {
	case fault.Leader, fault.Coordinator:
		return filter(leader, fits)
	case fault.Followers:
		return followers
	}
	followers = filter(followers, fits)
	if inSync := filter(followers, func(n *node) bool { return slices.Contains(state.ISR, n.ID) }); len(inSync) > 0 {
		return c.pickOne(inSync)
	}
	return c.pickOne(followers)
}

func (c *Cluster) byID(ids ...int32) []*node {
	return filter(c.nodes, func(n *node) bool { return !n.isClient() && slices.Contains(ids, n.ID) })
}

func (c *Cluster) pickOne(nodes []*node) []*node {
	if len(nodes) == 0 {
		return nil
	}
	return []*node{nodes[c.director.Rand().IntN(len(nodes))]}
}

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

func without[T comparable](items, unwanted []T) []T {
	return filter(items, func(item T) bool { return !slices.Contains(unwanted, item) })
}

func namesOf(nodes []*node) []string {
	var names []string
	for _, n := range nodes {
		names = append(names, n.Name)
	}
	return names
}
