// Package assignor is the Java client's ways to share partitions out among a classic group, and the bytes in which
// members tell each other of subscriptions and assignments.
package assignor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/internal/event"
)

// Assignor is a strategy, under its name in the protocol.
type Assignor string

// The assignors. Only CooperativeSticky lets members keep their partitions through a rebalance.
const (
	Range             Assignor = "range"
	RoundRobin        Assignor = "roundrobin"
	CooperativeSticky Assignor = "cooperative-sticky"
)

// ForClass returns the assignor that a Java class implements.
func ForClass(class string) (Assignor, error) {
	const javaPackage = "org.apache.kafka.clients.consumer."
	switch strings.TrimPrefix(class, "class ") {
	case javaPackage + "RangeAssignor":
		return Range, nil
	case javaPackage + "RoundRobinAssignor":
		return RoundRobin, nil
	case javaPackage + "CooperativeStickyAssignor":
		return CooperativeSticky, nil
	}
	return "", fmt.Errorf("%.200q is not one of %sRangeAssignor, RoundRobinAssignor and CooperativeStickyAssignor", class, javaPackage)
}

// Member is a member's subscription, and its share.
type Member struct {
	ID       string
	Instance *string
	Topics   []string
	// Owned is what it held in Generation, and holds still.
	Owned      []event.TopicPartition
	Generation int32

	Assigned []event.TopicPartition
}

// Topic is a topic and the number of its partitions.
type Topic struct {
	Name       string
	Partitions int32
}

// Assign fills in each member's Assigned. It sorts both lists.
func (a Assignor) Assign(members []*Member, topics []Topic) {
	slices.SortFunc(topics, func(a, b Topic) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(members, compareMembers)
	switch a {
	case Range:
		assignRanges(members, topics)
	case RoundRobin:
		assignInTurn(members, topics)
	case CooperativeSticky:
		assignSticky(members, topics)
	}
}

// compareMembers puts static members first, in an order that a restart does not change.
func compareMembers(a, b *Member) int {
	switch {
	case a.Instance != nil && b.Instance != nil:
		return cmp.Compare(*a.Instance, *b.Instance)
	case a.Instance != nil:
		return -1
	case b.Instance != nil:
		return 1
	}
	return cmp.Compare(a.ID, b.ID)
}

func subscribers(members []*Member, topic Topic) []*Member {
	return slices.DeleteFunc(slices.Clone(members), func(m *Member) bool { return !slices.Contains(m.Topics, topic.Name) })
}

func partitionsOf(topics ...Topic) (all []event.TopicPartition) {
	for _, topic := range topics {
		for partition := range topic.Partitions {
			all = append(all, event.TopicPartition{Topic: topic.Name, Partition: partition})
		}
	}
	return all
}

func assignRanges(members []*Member, topics []Topic) {
	for _, topic := range topics {
		left, takers := partitionsOf(topic), subscribers(members, topic)
		for i, m := range takers {
			share := (len(left) + len(takers) - i - 1) / (len(takers) - i)
			m.Assigned, left = append(m.Assigned, left[:share]...), left[share:]
		}
	}
}

func assignInTurn(members []*Member, topics []Topic) {
	turn := 0
	for _, tp := range partitionsOf(topics...) {
		for range members {
			m := members[turn%len(members)]
			turn++
			if slices.Contains(m.Topics, tp.Topic) {
				m.Assigned = append(m.Assigned, tp)
				break
			}
		}
	}
}
