// Package chain tells how an anomaly came about. It follows one instance: the entries in which clients saw it, the
// faults and events that bear on those, and the setting that would have prevented it. It decides nothing.
package chain

import (
	"cmp"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/detect"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/internal/event"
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
	// Steps are in order of time.
	Steps []Step
	// Cure says what another setting would have done. It is empty if none is the cure.
	Cure string
}

// Plot picks what clients saw of the earliest instance in a story's extent. There is one for each kind of anomaly.
type Plot func(*Story)

// Story is a chain in the making.
type Story struct {
	run    *facts.Run
	extent detect.Extent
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
	told  []*history.Entry
}

// Tell gives the chain of a finding's first instance.
func Tell(run *facts.Run, plot Plot, f *detect.Finding) Chain {
	extent := f.Extents[0]
	s := &Story{run: run, extent: extent, offset: -1, log: cmp.Or(run.Partition(extent.Topic, extent.Partition), &facts.Partition{})}
	if extent.Topic != "" {
		s.partitions = append(s.partitions, extent.TopicPartition)
	}
	plot(s)
	if !s.dated {
		s.cover(extent.From)
	}
	if run.Header.Polled {
		s.coverPolledLoss()
	} else {
		s.coverLoss()
	}
	steps := append(s.causes(), s.steps...)
	slices.SortStableFunc(steps, func(a, b Step) int { return cmp.Compare(a.At, b.At) })
	return Chain{Steps: steps, Cure: s.cure(f.Permit.By)}
}

// cover widens the time in which causes are looked for.
func (s *Story) cover(at time.Duration) {
	if !s.dated {
		s.from, s.to, s.dated = at, at, true
	}
	s.from, s.to = min(s.from, at), max(s.to, at)
}

// add makes an entry a step, once. The final read comes long after any cause, and so does not widen the search.
func (s *Story) add(e *history.Entry, text string) {
	if slices.Contains(s.told, e) {
		return
	}
	s.told, s.steps = append(s.told, e), append(s.steps, Step{e.Time, text})
	if e.Type == history.FinalRead {
		return
	}
	s.cover(e.Time)
	s.actors = append(s.actors, e.Client)
	if e.Node != 0 {
		s.actors = append(s.actors, machineOf(e.Node))
		s.coverSuccessor(e)
	}
}

// coverSuccessor looks back to the election that had replaced the broker which gave an answer, if one had.
func (s *Story) coverSuccessor(answer *history.Entry) {
	election := last(s.run.Events, func(entry *history.Entry) bool {
		e, ok := entry.Event.(event.PartitionChanged)
		return ok && entry.Time <= answer.Time && e.Election != "" && e.TopicPartition == s.ledBy(answer)
	})
	if election != nil && election.Event.(event.PartitionChanged).Leader != answer.Node {
		s.cover(election.Time)
	}
}

// ledBy is the partition that a broker had to lead to give an answer.
func (s *Story) ledBy(answer *history.Entry) event.TopicPartition {
	if s.group != nil && (answer.Op.IsGroupRequest() || answer.Type == history.Assign || answer.Reason == history.SeekCommitted) {
		return s.run.HomeOf(s.group.Name)
	}
	return s.extent.TopicPartition
}

// about makes the story one of a group, and so of the partition that stores the group.
func (s *Story) about(g *facts.Group) {
	s.group = g
	s.partitions = append(s.partitions, s.run.HomeOf(g.Name))
}

// coverLoss looks on until the followed offset was cut from a log, which can be long after clients last heard of it.
// If no log was cut, it looks as far as the first leader that began without the offset.
func (s *Story) coverLoss() {
	var firstLack *history.Entry
	for _, entry := range s.run.Events {
		if entry.Time < s.from || !s.lacksOffset(entry.Event) {
			continue
		}
		if _, cut := entry.Event.(event.LogTruncated); cut {
			s.cover(entry.Time)
			return
		}
		if _, led := entry.Event.(event.BecameLeader); led && firstLack == nil {
			firstLack = entry
		}
	}
	if firstLack != nil {
		s.cover(firstLack.Time)
	}
}

// coverPolledLoss looks on as far as the election that can have lost the followed offset, if the final log has
// another record there or none: the next that gives up records, or else the next of any kind.
func (s *Story) coverPolledLoss() {
	if _, stands := s.log.At(s.offset); s.offset < 0 || stands && !s.log.IsContested(s.offset) {
		return
	}
	next := func(fits func(event.Election) bool) *history.Entry {
		return first(s.run.Events, func(entry *history.Entry) bool {
			e, ok := entry.Event.(event.PartitionChanged)
			return ok && entry.Time >= s.from && e.TopicPartition == s.extent.TopicPartition && fits(e.Election)
		})
	}
	if election := cmp.Or(next(isLossy), next(func(e event.Election) bool { return e != "" })); election != nil {
		s.cover(election.Time)
	}
}

// lacksOffset reports whether an event shows a log without the followed offset.
func (s *Story) lacksOffset(e event.Event) bool {
	switch e := e.(type) {
	case event.BecameLeader:
		return e.TopicPartition == s.extent.TopicPartition && e.EndOffset <= s.offset
	case event.LogRecovered:
		return e.TopicPartition == s.extent.TopicPartition && e.EndOffset <= s.offset
	case event.LogTruncated:
		return e.TopicPartition == s.extent.TopicPartition && e.To <= s.offset && s.offset < e.From
	}
	return false
}

// stateAt is the controller's last decision on a partition up to a time. Its entry is nil if there is none.
func (s *Story) stateAt(p event.TopicPartition, at time.Duration) (state event.PartitionChanged, entry *history.Entry) {
	for _, e := range s.run.Events {
		if e.Time > at {
			break
		}
		if c, ok := e.Event.(event.PartitionChanged); ok && c.TopicPartition == p && (entry == nil || c.PartitionEpoch > state.PartitionEpoch) {
			state, entry = c, e
		}
	}
	return state, entry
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
