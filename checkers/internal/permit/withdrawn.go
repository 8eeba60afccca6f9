package permit

import (
	"cmp"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
)

var byWithdrawnAssignment = declare("a withdrawn assignment", "CurrentAssignmentBuilder", nil)

// withdrawn decides whether the coordinator can have taken a partition back before its member took it up. Under the
// consumer protocol it takes a partition for revoked as soon as a heartbeat does not list it:
//
//	ann is told to take partition 2, and first commits what she has
//	bob joins, and partition 2 is now meant for him
//	ann's heartbeat lists what she owns, so she moves to the next epoch and bob is given 2
//	ann's commit ends, and she takes 2 until she acts on the answer to that heartbeat
func (g *Group) withdrawn(t, rival *facts.Ownership) Grant {
	m, at := t.Member, t.Assign.Time
	if !m.Settings.ConsumerProtocol {
		return Grant{}
	}
	// The coordinator takes any join, and heartbeats in the member's last two epochs.
	var oldest int32
	if raised := len(facts.Before(m.Renewals, joinedAt(m, at))); raised < len(m.Renewals) {
		oldest = m.Renewals[raised].Invoke.Generation
	}
	for _, h := range facts.Before(m.Attempts, min(at, rival.Assign.Time)+1) {
		late := h.Outcome() == history.Unknown && (h.Invoke.Op == history.OpJoin || h.Invoke.Generation >= oldest)
		movedOn := late || h.Outcome() == history.OK && h.Done.Generation > h.Invoke.Generation
		if movedOn && h.Invoke.Generation < rival.Assign.Generation && (g.rules.arrivesBy(h) > at || g.waitedForCommit(t, h)) {
			return grant(byWithdrawnAssignment, "%s had yet to take the partition up when it listed its partitions at %s, so the coordinator took it for revoked",
				m.Client, history.Seconds(h.Invoke.Time))
		}
	}
	return Grant{}
}

// waitedForCommit reports whether the automatic commit that comes before an assignment, with its retries, was under way
// when a heartbeat was answered. The client then still takes up the assignment that it had before that answer.
func (g *Group) waitedForCommit(t *facts.Ownership, h *facts.Request) bool {
	answered, last := g.rules.arrivesBy(h), true
	for _, c := range slices.Backward(facts.Before(g.seen.Commits, t.Assign.Time)) {
		if c.Invoke.Life() != t.Member.Life {
			continue
		}
		if c.Done == nil || c.Done.Time < h.Invoke.Time || !last && c.Outcome() == history.OK {
			break
		}
		if last = false; c.Invoke.Time < answered {
			return t.Member.Settings.AutoCommit
		}
	}
	return false
}

// committedByTwo decides whether two members can both have had offsets of a partition accepted between two times. A
// member whose assignment was withdrawn is still in the group, and ConsumerGroup.validateOffsetCommit looks at no
// partition of a commit that carries the member's present epoch. So the group does not fence its transactions.
func (g *Group) committedByTwo(s *facts.GroupPartition, from, to time.Duration) Grant {
	owners := s.OwnershipsBy(to)
	for i, next := range owners {
		for _, old := range owners[:i] {
			bothCommitted := old.Member != next.Member && old.Committed >= 0 && next.Committed >= 0
			if !bothCommitted || old.IsOver(max(from, next.Assign.Time)) || next.IsOver(from) {
				continue
			}
			if granted := cmp.Or(g.withdrawn(old, next), g.withdrawn(next, old)); granted.Granted() {
				return granted.after("%s and %s both held the partition, and both were members, since ", old.Member.Client, next.Member.Client)
			}
		}
	}
	return Grant{}
}
