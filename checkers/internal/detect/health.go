package detect

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/chain"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/checkers/internal/permit"
	"github.com/brokerlab/brokerlab/internal/event"
)

// Stalls finds the clients that gave up on a partition after every fault was healed.
//
// It does not check how long recovery took, and it leaves to the client how long to wait.
func (d *Detector) Stalls() Findings {
	var found Findings
	for _, e := range d.run.Stalls {
		if finishedAndSetBack(d.run, e) {
			continue
		}
		name := e.TopicPartition()
		found.add(instance(name, noOffset, e.Time), d.rules.For(name).Stuck(e), func(story *chain.Story) string {
			story.Stuck(e)
			what := name.Name()
			if e.Topic == "" && e.Group != "" {
				what = "group " + e.Group
			}
			return fmt.Sprintf("%s gave up on %s at %s%s", cmp.Or(e.Client, "a client"), what, history.Seconds(e.Time), history.Aside(e.Reason))
		})
	}
	return found
}

// finishedAndSetBack reports whether a group had committed past the end of a partition, before a commit that it had
// given up on arrived and set the offset back. The lab then waits in vain, for a group that has nothing left to do.
func finishedAndSetBack(run *facts.Run, stall *history.Line) bool {
	g, p := run.Group(run.GroupOf(stall)), run.Partition(stall.Topic, stall.Partition)
	if g == nil || p == nil || len(p.Log) == 0 {
		return false
	}
	s, end := g.Partition(stall.Topic, stall.Partition), p.Log[len(p.Log)-1]
	if s == nil || len(s.Reads) == 0 {
		return false
	}
	read := s.Reads[len(s.Reads)-1]
	return read.Offset <= end.Offset && slices.ContainsFunc(s.Commits, func(c facts.GroupOffset) bool {
		return c.Stored == history.OK && c.Offset > end.Offset && c.Invoke.Time > when(end) && c.Done.Time < read.Invoke.Time
	}) && slices.ContainsFunc(s.Commits, func(c facts.GroupOffset) bool { return c.Stored == history.Unknown && c.Offset == read.Offset })
}

// Invariants finds the rules that a broker or the simulator reported broken. Nothing permits one.
//
// Of its own it checks only elections, and it finds nothing in a history without the cluster's events.
func (d *Detector) Invariants() Findings {
	var found Findings
	for _, entry := range d.run.Account.Events {
		if e, broken := entry.Event.(event.InvariantBroken); broken {
			found.add(instance(event.TopicPartition{}, noOffset, entry.Time), permit.Grant{}, func(story *chain.Story) string {
				story.Invariant(entry, e)
				return fmt.Sprintf("%s reported at %s: %s", cmp.Or(entry.Client, "the simulator"), history.Seconds(entry.Time), e.Rule)
			})
		}
	}
	for _, e := range d.rules.IllegalElections() {
		found.add(instance(e.TopicPartition, noOffset, e.At), permit.Grant{}, func(story *chain.Story) string {
			story.Election(e.Change)
			return fmt.Sprintf("at %s the controller elected broker %d to lead %s, although %s", history.Seconds(e.At), e.Leader, e.Name(), e.Why)
		})
	}
	return found
}

// Storms finds a run that the simulator cut off. Nothing permits that.
//
// It does not say which nodes took the steps. A trace of the run's last moments shows them.
func (d *Detector) Storms() Findings {
	var found Findings
	for _, entry := range d.run.Account.Events {
		if e, exhausted := entry.Event.(event.StepsExhausted); exhausted {
			found.add(instance(event.TopicPartition{}, noOffset, entry.Time), permit.Grant{}, func(story *chain.Story) string {
				story.CutOff(entry)
				return fmt.Sprintf("%s, at %s", e, history.Seconds(entry.Time))
			})
		}
	}
	return found
}
