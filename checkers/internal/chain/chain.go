// Package chain tells how an anomaly came about. It follows one instance: the entries in which clients saw it, the
// faults and events that bear on those, and the setting that would have prevented it. It decides nothing.
//
// A detector's [Plot] adds what clients saw to a [Story]. Each entry widens the story's time and names more
// actors. The causes are then picked from the run's account by that time, those actors and the story's partitions:
//
//	 5.0 s  isolate broker-1                                               a fault on an actor
//	 5.1 s  broker 1 acknowledged offsets 500-900 alone (acks=1)           from the plot
//	14.0 s  broker 2 led orders/0 from offset 500, without the record      an event that lacks the offset
package chain

import (
	"cmp"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/internal/blame"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/checkers/internal/permit"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/fault"
)

// maxCauses is the most faults and events in a chain.
const maxCauses = 8

// Step is something that happened.
type Step struct {
	At   time.Duration
	Text string
}

// Chain is the account of one instance.
type Chain struct {
	Example string
	// Steps are in order of time.
	Steps []Step
	Cure  permit.Cure
}

// Plot hands what clients saw of an instance to the story's method for its kind, and returns it in one clause.
type Plot func(*Story) (example string)

// Story is a chain in the making.
type Story struct {
	run    *facts.Run
	rules  *permit.Rules
	extent facts.Extent
	// log is what clients saw of the extent's partition. It may be empty.
	log *facts.Partition
	// offset is the one whose fate the story follows, or -1.
	offset int64
	// group is nil if the story is not about one.
	group *facts.Group
	// partitions are those whose events matter, and actors the nodes and clients that the steps name.
	partitions []event.TopicPartition
	actors     []string
	// from and to bound the time in which to look for causes, once dated is set.
	from, to time.Duration
	dated    bool

	steps []Step
	told  []*history.Line
}

// Tell gives the chain of the first instance in an extent.
func Tell(run *facts.Run, rules *permit.Rules, plot Plot, extent facts.Extent, grant permit.Grant) Chain {
	s := &Story{run: run, rules: rules, extent: extent, offset: -1, log: cmp.Or(run.Partition(extent.Topic, extent.Partition), &facts.Partition{})}
	if extent.Topic != "" {
		s.partitions = append(s.partitions, extent.TopicPartition)
	}
	example := plot(s)
	if !s.dated {
		s.cover(extent.From)
	}
	p := rules.For(extent.TopicPartition)
	if loss := p.Evidence.ShowsLoss(s.offset, s.from); loss != nil {
		s.cover(loss.Time)
	}
	steps := append(s.causes(), s.steps...)
	slices.SortStableFunc(steps, func(a, b Step) int { return cmp.Compare(a.At, b.At) })
	return Chain{example, steps, grant.Cure(permit.Case{Partition: p, From: s.from, To: s.to, Group: s.group, Actors: s.actors})}
}

// cover widens the time in which causes are looked for.
func (s *Story) cover(at time.Duration) {
	if !s.dated {
		s.from, s.to, s.dated = at, at, true
	}
	s.from, s.to = min(s.from, at), max(s.to, at)
}

// add makes an entry a step, once. The final read comes long after any cause, and so does not widen the search.
func (s *Story) add(e *history.Line, text string) {
	if slices.Contains(s.told, e) {
		return
	}
	s.told, s.steps = append(s.told, e), append(s.steps, Step{e.Time, text})
	if e.Type == history.FinalRead {
		return
	}
	s.cover(e.Time)
	s.actors = append(s.actors, e.Client)
	if e.Node.IsNamed() {
		s.actors = append(s.actors, fault.BrokerName(e.Node.ID()))
		s.coverSuccessor(e)
	}
}

// Diagnosed tells of a user's service.
func (s *Story) Diagnosed(d blame.Diagnosis) string {
	for _, step := range d.Steps {
		s.told, s.steps, s.actors = append(s.told, step.Entry), append(s.steps, Step{step.At, step.Text}), append(s.actors, step.Entry.Client)
		if step.Entry.Type != history.Settled {
			s.cover(step.At)
		}
		if step.Entry.Topic != "" && !slices.Contains(s.partitions, step.Entry.TopicPartition()) {
			s.partitions = append(s.partitions, step.Entry.TopicPartition())
		}
		if step.Entry.Reason != "" && step.Entry.Node.IsNamed() {
			s.actors = append(s.actors, fault.BrokerName(step.Entry.Node.ID()))
		}
	}
	if s.dated {
		s.cover(d.Until)
	}
	return d.Example
}

// coverSuccessor looks back to the election that had replaced the broker which gave an answer, if one had.
func (s *Story) coverSuccessor(answer *history.Line) {
	changes := s.run.Account.Partition(s.ledBy(answer)).Changes.By(answer.Time)
	if election := last(changes, func(c fold.Change) bool { return c.Election != "" }); election.Entry != nil && !answer.Node.Is(election.Leader) {
		s.cover(election.At)
	}
}

// ledBy is the partition that a broker had to lead to give an answer.
func (s *Story) ledBy(answer *history.Line) event.TopicPartition {
	if s.group != nil && (answer.Op.IsGroupRequest() || answer.Type == history.Assign || answer.Reason == history.SeekCommitted) {
		return s.run.OffsetsPartition(s.group.Name)
	}
	return s.extent.TopicPartition
}

// about makes the story one of a group, and so of the partition that stores the group. It returns the group's dealings
// with the extent's partition, or nil.
func (s *Story) about(g *facts.Group) *facts.GroupPartition {
	s.group, s.partitions = g, append(s.partitions, s.run.OffsetsPartition(g.Name))
	return g.Partition(s.extent.Topic, s.extent.Partition)
}

// lacksOffset reports whether an event shows a log without the followed offset.
func (s *Story) lacksOffset(e event.Event) bool {
	return event.ShowsLogWithout(e, s.extent.TopicPartition, s.offset)
}

func (s *Story) stateAt(p event.TopicPartition, at time.Duration) (fold.Change, bool) {
	return s.run.Account.Partition(p).Changes.At(at)
}

// first is the first of some values that fits, or the zero value.
func first[T any](values []T, fits func(T) bool) (found T) {
	if i := slices.IndexFunc(values, fits); i >= 0 {
		found = values[i]
	}
	return found
}

// last is the last of some values that fits, or the zero value.
func last[T any](values []T, fits func(T) bool) (found T) {
	for _, v := range slices.Backward(values) {
		if fits(v) {
			return v
		}
	}
	return found
}
