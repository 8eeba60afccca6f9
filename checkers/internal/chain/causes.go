package chain

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/fault"
)

// weight is how much a fault or an event tells. The lightest give way when a chain would grow too long.
type weight int

const (
	unrelated weight = iota
	background
	related
	decisive
)

type cause struct {
	entry  *history.Line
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
	// At one instant faults come before events, and each in the order of the history.
	var steps []Step
	isFound := func(e *history.Line) bool {
		return slices.ContainsFunc(found, func(c cause) bool { return c.entry == e })
	}
	for _, f := range s.run.Account.Faults {
		if isFound(f.Entry) {
			steps = append(steps, Step{f.From, tellFault(f)})
		}
	}
	for _, e := range s.run.Account.Events {
		if isFound(e) {
			steps = append(steps, Step{e.Time, s.tellEvent(e)})
		}
	}
	return steps
}

func (s *Story) distance(at time.Duration) time.Duration {
	nearest := fold.Never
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
				names = append(names, fault.BrokerName(id))
			}
		}
	}
	return names
}

func (s *Story) faults(replicas []string) []cause {
	var found []cause
	for _, f := range s.run.Account.Faults {
		switch e := f.Entry; {
		case !f.Overlaps(s.from, s.to):
		case f.Topic != "" && !slices.Contains(s.partitions, event.TopicPartition{Topic: f.Topic, Partition: f.Partition}):
		case f.Topic != "" || overlap(f.Nodes, s.actors):
			found = append(found, cause{e, decisive})
		case overlap(f.Nodes, replicas) || overlap(f.Others, s.actors) || slices.ContainsFunc(f.Nodes, s.isMember):
			found = append(found, cause{e, related})
		case len(replicas) == 0 || slices.ContainsFunc(f.Nodes, func(name string) bool { return strings.HasPrefix(name, fault.ControllerFamily+"-") }):
			found = append(found, cause{e, background})
		}
	}
	return found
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
	if state, known := s.stateAt(s.extent.TopicPartition, s.from-1); known && len(state.ISR) < len(state.Replicas) {
		found = append(found, cause{state.Entry, related})
	}
	// A change that came late, or left a partition as leaderless as it was, tells nothing.
	tells := map[*history.Line]bool{}
	for _, c := range s.run.Account.Changes {
		tells[c.Entry] = c.Leader != event.NoLeader || c.Before == nil || c.Before.Leader != event.NoLeader
	}
	for _, e := range s.run.Account.Events {
		if e.Time-s.run.Account.Lag > s.to {
			break
		}
		if _, isChange := e.Event.(event.PartitionChanged); isChange && !tells[e] || e.Time < max(s.from, 0) || slices.Contains(s.told, e) {
			continue
		}
		if w := s.weigh(e, replicas); w != unrelated {
			found = append(found, cause{e, w})
		}
	}
	return found
}

func (s *Story) weigh(entry *history.Line, replicas []string) weight {
	if s.lacksOffset(entry.Event) {
		return decisive
	}
	in := func(p event.TopicPartition) bool {
		return slices.Contains(s.partitions, p) || len(s.partitions) == 0 && slices.Contains(s.actors, entry.Client)
	}
	switch e := entry.Event.(type) {
	case event.PartitionChanged:
		switch {
		case e.Election.IsLossy():
			return decisive.when(in(e.TopicPartition))
		case e.Leader == event.NoLeader, s.showsOnlyHere(e):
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
		return background.when(slices.Contains(replicas, fault.BrokerName(e.Broker)))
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
