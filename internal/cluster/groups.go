package cluster

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/broker"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/internal/suggest"
)

// guestSuffix follows the name of the clients that a guest is modelled on, as in billing.guest-1. Guests are numbered
// apart from those clients, so that none takes a name that a later start fault means.
const guestSuffix = ".guest"

// IsGuest reports whether a node is one that a rebalance fault adds to a consumer group.
func IsGuest(name string) bool {
	group, _, ok := splitName(name)
	return ok && strings.HasSuffix(group, guestSuffix)
}

// ConsumerGroups lists the consumer groups of the declared clients, each once, in the order of their declaration.
func (s Spec) ConsumerGroups() []string {
	var groups []string
	for _, clients := range s.Clients {
		if clients.ConsumerGroup != "" && !slices.Contains(groups, clients.ConsumerGroup) {
			groups = append(groups, clients.ConsumerGroup)
		}
	}
	return groups
}

func (s Spec) checkConsumerGroup(group string) error {
	switch groups := s.ConsumerGroups(); {
	case slices.Contains(groups, group):
		return nil
	case len(groups) == 0:
		return fmt.Errorf("unknown group %.60q: no consumer has a \"group\"", group)
	default:
		return fmt.Errorf("unknown group %.60q%s", group, suggest.Hint(group, groups))
	}
}

// parseCoordinator reads the argument of coordinator(GROUP), which is the leader of the group's offsets partition.
func (s Scope) parseCoordinator(group string) (selector, error) {
	if group == "" {
		return selector{}, fmt.Errorf("%[1]s needs a group, as in %[1]s(GROUP)", coordinatorOf)
	}
	if s.Topics != nil {
		if err := s.Spec.checkConsumerGroup(group); err != nil {
			return selector{}, err
		}
	}
	return selector{word: leaderOf, partition: s.Spec.OffsetsPartition(group)}, nil
}

// OffsetsPartition is the partition whose leader coordinates a group.
func (s Spec) OffsetsPartition(group string) event.TopicPartition {
	partitions := settings.Broker.Values(s.Config).Int("offsets.topic.num.partitions")
	return event.TopicPartition{Topic: broker.OffsetsTopic, Partition: broker.GroupPartition(group, partitions)}
}

// parseModels returns, for each consumer group that a rebalance names, the first clients that are declared in it.
func (s Scope) parseModels(f Fault) ([]ClientGroup, error) {
	if len(f.Who) == 0 || len(f.Sides) > 0 {
		return nil, fmt.Errorf("%s takes the name of a consumer group", f.Verb)
	}
	var models []ClientGroup
	for _, group := range f.Who {
		if err := s.Spec.checkConsumerGroup(group); err != nil {
			return nil, err
		}
		i := slices.IndexFunc(s.Spec.Clients, func(clients ClientGroup) bool { return clients.ConsumerGroup == group })
		models = append(models, s.Spec.Clients[i])
	}
	return models, nil
}

// rebalance starts a guest in each group, and stops it gracefully when it is undone.
func (c *Cluster) rebalance(f *firing) error {
	for _, model := range f.plan.models {
		guest := c.idleGuest(model)
		if guest == nil {
			return fmt.Errorf("%w: group %s has %d guests already", ErrNobody, model.ConsumerGroup, MaxClients)
		}
		guest.retired = false
		guest.boot()
		f.record.Nodes = append(f.record.Nodes, guest.name)
		f.onUndo(func() {
			guest.retired = true
			guest.stop()
		})
	}
	f.record.Text = fmt.Sprintf("%s by adding %s", f.fault, strings.Join(f.record.Nodes, ", "))
	return nil
}

// idleGuest returns a guest that has left, or else a new one, or nil at the limit.
func (c *Cluster) idleGuest(model ClientGroup) *node {
	model.Name += guestSuffix
	guests := filter(c.nodes, func(n *node) bool { return n.group == model.Name })
	for _, n := range guests {
		if n.retired && n.life == nil && len(n.heldDownBy) == 0 {
			return n
		}
	}
	if len(guests) == MaxClients {
		return nil
	}
	return c.addClient(model, len(guests)+1)
}
