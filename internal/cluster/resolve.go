package cluster

import (
	"errors"
	"fmt"
	"slices"

	"github.com/brokerlab/brokerlab/internal/event"
)

// ErrNobody says that a fault has nothing to act on at present, such as the leader of a partition that has none.
var ErrNobody = errors.New("nobody to act on")

// resolve returns the nodes that selectors mean now, each once. Every selector must mean somebody. If starting, a
// selector that chooses among nodes chooses a dead one, and otherwise a live one.
func (c *Cluster) resolve(selectors []selector, texts []string, starting bool) ([]*node, error) {
	var nodes []*node
	for i, s := range selectors {
		found := c.selected(s, starting)
		if len(found) == 0 {
			return nil, fmt.Errorf("%w: %s", ErrNobody, texts[i])
		}
		known := namesOf(nodes)
		nodes = append(nodes, filter(found, func(n *node) bool { return !slices.Contains(known, n.name) })...)
	}
	return nodes, nil
}

func (c *Cluster) selected(s selector, starting bool) []*node {
	fits := func(n *node) bool { return n.isUp() != starting }
	switch s.word {
	case allBrokers:
		return filter(c.nodes, (*node).isBroker)
	case allControllers:
		return c.byID(c.spec.voters()...)
	case allClients:
		clients := filter(c.nodes, (*node).isClient)
		if c.spec.Outsiders {
			clients = append(clients, outsiderNode(allClients))
		}
		return clients
	case outsiderOf:
		return []*node{outsiderNode(OutsiderName(s.clientID))}
	case anyBroker:
		return c.pickOne(filter(filter(c.nodes, (*node).isBroker), fits))
	case activeController:
		id, _ := c.view.ActiveController()
		return c.byID(id)
	case leaderOf, followerOf, followersOf:
		return c.replicas(s, fits)
	}
	switch {
	case s.group == controllerGroup:
		return c.byID(c.spec.voters()[s.number-1])
	case s.number == 0:
		return filter(c.nodes, func(n *node) bool { return n.group == s.group })
	}
	return filter(c.nodes, func(n *node) bool { return n.name == c.spec.selectedName(s) })
}

func (c *Cluster) replicas(s selector, fits func(*node) bool) []*node {
	state, ok := c.view.Partition(s.partition)
	if !ok || state.Leader == event.NoLeader {
		return nil
	}
	leader := c.byID(state.Leader)
	followers := without(c.byID(state.Replicas...), leader)
	switch s.word {
	case leaderOf:
		return filter(leader, fits)
	case followersOf:
		return followers
	}
	followers = filter(followers, fits)
	if inSync := filter(followers, func(n *node) bool { return slices.Contains(state.ISR, n.id) }); len(inSync) > 0 {
		return c.pickOne(inSync)
	}
	return c.pickOne(followers)
}

func (c *Cluster) byID(ids ...int32) []*node {
	return filter(c.nodes, func(n *node) bool { return !n.isClient() && slices.Contains(ids, n.id) })
}

func (c *Cluster) pickOne(nodes []*node) []*node {
	if len(nodes) == 0 {
		return nil
	}
	return []*node{nodes[c.env.Director.Rand().IntN(len(nodes))]}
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
		names = append(names, n.name)
	}
	return names
}
