package chain

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/internal/event"
)

// weight is how much a fault or an event tells. The lightest give way when a chain would grow too long.
type weight int

const (
	unrelated weight = iota
	background
	related
	decisive
)

const forever time.Duration = math.MaxInt64

type cause struct {
	entry  *history.Entry
	weight weight
}

// causes picks the faults and events that tell the most, and among equals those nearest to a step.
func (s *Story) causes() []Step {
	replicas := s.replicas()
	found := append(s.faults(replicas), s.events(replicas)...)
	slices.SortStableFunc(found, func(a, b cause) int {
		return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(s.distance(a.entry.Time), s.distance(b.entry.Time)))
	})
	found = found[:min(len(found), maxCauses)]
	var steps []Step
	for _, e := range slices.Concat(s.run.Faults, s.run.Events) { // which keeps the order of those at one instant
		switch {
		case !slices.ContainsFunc(found, func(c cause) bool { return c.entry == e }):
		case e.Fault != nil:
			steps = append(steps, Step{e.Time, s.tellFault(e)})
		default:
			steps = append(steps, Step{e.Time, s.tellEvent(e)})
		}
	}
	return steps
}

func (s *Story) distance(at time.Duration) time.Duration {
	nearest := forever
	for _, step := range s.steps {
		nearest = min(nearest, (step.At - at).Abs())
	}
	return nearest
}

// replicas names the brokers that held the story's partitions. It is empty without the cluster's events.
func (s *Story) replicas() []string {
	var names []string
	for _, p := range s.partitions {
		for _, at := range []time.Duration{s.from, s.to} {
			state, _ := s.stateAt(p, at)
			for _, id := range state.Replicas {
				names = append(names, machineOf(id))
			}
		}
	}
	return names
}

func (s *Story) faults(replicas []string) []cause {
	var found []cause
	for _, e := range s.run.Faults {
		f := e.Fault
		if f.Phase != history.Injected || e.Time > s.to || s.endOf(e) < s.from {
			continue
		}
		switch {
		case f.Topic != "" && !slices.Contains(s.partitions, event.TopicPartition{Topic: f.Topic, Partition: f.Partition}):
		case f.Topic != "" || overlap(f.Nodes, s.actors):
			found = append(found, cause{e, decisive})
		case overlap(f.Nodes, replicas) || overlap(f.Others, s.actors) || slices.ContainsFunc(f.Nodes, s.isMember):
			found = append(found, cause{e, related})
		case len(replicas) == 0 || slices.ContainsFunc(f.Nodes, func(name string) bool { return strings.HasPrefix(name, "controller-") }):
			found = append(found, cause{e, background})
		}
	}
	return found
}

// endOf is when a fault stopped acting.
func (s *Story) endOf(injected *history.Entry) time.Duration {
	f := injected.Fault
	if f.Traits().Momentary {
		return injected.Time
	}
	if undone := first(s.run.Faults, func(e *history.Entry) bool { return e.Fault.ID == f.ID && e.Fault.Phase == history.Undone }); undone != nil {
		return undone.Time
	}
	return forever
}

// faultOn is the last fault of some verbs that was acting on a node at a time, or nil.
func (s *Story) faultOn(node string, at time.Duration, verbs ...string) *history.Entry {
	return last(s.run.Faults, func(e *history.Entry) bool {
		f := e.Fault
		return f.Phase == history.Injected && e.Time <= at && slices.Contains(verbs, f.Verb) && slices.Contains(f.Nodes, node) && s.endOf(e) >= at
	})
}

func (s *Story) isMember(client string) bool {
	return s.group != nil && slices.ContainsFunc(s.group.Members, func(m *facts.Member) bool { return m.Client == client })
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(name string) bool { return slices.Contains(b, name) })
}

func (s *Story) events(replicas []string) []cause {
	var found []cause
	// An ISR that had shrunk before the story began is part of it.
	if state, entry := s.stateAt(s.extent.TopicPartition, s.from-1); entry != nil && len(state.ISR) < len(state.Replicas) {
		found = append(found, cause{entry, related})
	}
	decided := map[event.TopicPartition]event.PartitionChanged{}
	for _, e := range s.run.Events {
		if e.Time-s.lag() > s.to {
			break
		}
		if c, ok := e.Event.(event.PartitionChanged); ok {
			before, met := decided[c.TopicPartition]
			if met && c.PartitionEpoch <= before.PartitionEpoch {
				continue // a new controller repeats it
			}
			decided[c.TopicPartition] = c
			if before.Leader == event.NoLeader && c.Leader == event.NoLeader {
				continue
			}
		}
		if e.Time < max(s.from, 0) || slices.Contains(s.told, e) {
			continue
		}
		if w := s.weigh(e, replicas); w != unrelated {
			found = append(found, cause{e, w})
		}
	}
	return found
}

// lag is how late the history's events can be.
func (s *Story) lag() time.Duration {
	if s.run.Header.Polled {
		return facts.PollLag
	}
	return 0
}

func (s *Story) weigh(entry *history.Entry, replicas []string) weight {
	if s.lacksOffset(entry.Event) {
		return decisive
	}
	in := func(p event.TopicPartition) bool {
		return slices.Contains(s.partitions, p) || len(s.partitions) == 0 && slices.Contains(s.actors, entry.Client)
	}
	switch e := entry.Event.(type) {
	case event.PartitionChanged:
		switch {
		case isLossy(e.Election):
			return decisive.when(in(e.TopicPartition))
		case e.Leader == event.NoLeader, s.run.Header.Polled && e.Election != "":
			return related.when(in(e.TopicPartition))
		}
		return background.when(in(e.TopicPartition) && e.Election == "") // an election shows in its winner's event
	case event.BecameLeader:
		return related.when(in(e.TopicPartition))
	case event.LogTruncated:
		return related.when(in(e.TopicPartition))
	case event.LogRecovered:
		return background.when(in(e.TopicPartition))
	case event.LogStartMoved:
		return related.when(in(e.TopicPartition) && e.Reason != event.StartByLeader && e.From <= s.extent.LastOffset && s.extent.FirstOffset < e.To)
	case event.BrokerFenced:
		return background.when(slices.Contains(replicas, machineOf(e.Broker)))
	case event.ControllerElected:
		return background.when(len(s.partitions) == 0)
	case event.NodeExited:
		return related.when(e.Error != "" && (slices.Contains(replicas, entry.Client) || slices.Contains(s.actors, entry.Client)))
	case event.MemberRemoved:
		return max(related.when(s.isGroup(e.Group)), decisive.when(s.isGroup(e.Group) && slices.Contains(s.actors, e.ClientID)))
	case event.GroupRebalanced:
		return background.when(s.isGroup(e.Group))
	}
	return unrelated
}

func (w weight) when(holds bool) weight {
	if holds {
		return w
	}
	return unrelated
}

func (s *Story) isGroup(name string) bool { return s.group != nil && s.group.Name == name }

func isLossy(e event.Election) bool { return e == event.ElectedUnclean || e == event.ElectedLastKnown }

func machineOf(broker int32) string { return fmt.Sprint("broker-", broker) }
