package chain

import (
	"fmt"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
)

// Unseen follows a record until the group's position had passed it.
func (s *Story) Unseen(g *facts.Group, record facts.Observation) {
	gp, seen := s.about(g), s.log.Observed(record.Offset)
	s.addObservation(first(seen, func(o facts.Observation) bool { return o.Record.ID == record.Record.ID }))
	if poll := first(seen, g.WasGiven); poll.Entry != nil {
		s.addObservation(poll)
		if poll.Record.ID != record.Record.ID {
			s.offset = record.Offset
		}
	}
	passed := first(gp.Commits, func(c facts.GroupOffset) bool { return c.Stored != history.Fail && c.Offset > record.Offset })
	if reset := first(gp.Resets, func(r facts.Reset) bool { return r.Seek.Offset > record.Offset }); reset.Seek != nil {
		s.addSeek(reset.Seek)
	} else if passed.Request != nil {
		s.addCommit(passed)
		s.addOwnership(first(gp.Ownerships, func(t *facts.Ownership) bool { return t.Start != nil && t.Start.Offset > record.Offset }))
	} else {
		s.cover(s.run.End)
	}
	s.steps = append(s.steps, Step{s.run.End, fmt.Sprintf("the run ended, and no member of group %s had processed record %s", g.Name, record.Record.ID)})
}

// Redelivery follows a record through the two members that processed it. It tells of the later ownership, and of the
// commit that it began from. The later one does the earlier work if its predecessor is a zombie.
func (s *Story) Redelivery(g *facts.Group, record history.Placed, before, again *history.Line) {
	gp := s.about(g)
	if older, newer := gp.OwnershipOf(before), gp.OwnershipOf(again); older != nil && newer != nil && older != newer {
		if older.Assign.Time > newer.Assign.Time {
			older, newer = newer, older
		}
		s.addCommit(last(gp.Commits, func(c facts.GroupOffset) bool { return isAnswered(c) && c.Done.Time <= newer.Assign.Time }))
		s.addOwnership(newer)
		s.actors = append(s.actors, older.Member.Client)
	}
	s.add(before, fmt.Sprintf("%s processed record %s of %s", before.Client, record.ID, gp.Name()))
	s.add(again, fmt.Sprintf("%s processed it again, at offset %d", again.Client, record.Offset))
}

// DoubleOwnership follows two members that held a partition at once.
func (s *Story) DoubleOwnership(g *facts.Group, old, next *facts.Ownership) {
	s.about(g)
	s.addAssign(old.Assign, "")
	if renewal := last(old.Renewals(), func(r *facts.Request) bool { return r.Done.Time <= next.Assign.Time }); renewal != nil {
		s.add(renewal.Done, fmt.Sprintf("%s renewed the session of %s%s", renewal.Done.Node, old.Member.Client, s.condition(renewal.Done)))
	}
	s.addAssign(next.Assign, fmt.Sprintf(", while %s still held it", old.Member.Client))
}

// ZombieCommit follows a member from its assignment, past its replacement, to its commit and to the read, if it took
// one, that showed the commit stored.
func (s *Story) ZombieCommit(g *facts.Group, commit, read facts.GroupOffset) {
	gp := s.about(g)
	sent := commit.Invoke
	since := sent.Time
	if own := gp.OwnershipOf(sent); own != nil {
		since = own.Assign.Time
		s.addAssign(own.Assign, "")
	}
	replaces := func(e *history.Line) bool {
		return since < e.Time && e.Time <= s.extent.From && e.Generation > sent.Generation
	}
	if next := first(gp.Ownerships, func(t *facts.Ownership) bool { return replaces(t.Assign) }); next != nil {
		s.addAssign(next.Assign, "")
	} else if assign := first(g.Generations, replaces); assign != nil {
		s.add(assign, fmt.Sprintf("%s began work in generation %d", assign.Client, assign.Generation))
	}
	s.add(sent, fmt.Sprintf("%s sent a commit of offset %d in generation %d", sent.Client, commit.Offset, sent.Generation))
	s.addCommit(commit)
	if read.Request != nil {
		s.addCommit(last(gp.Commits, func(c facts.GroupOffset) bool { return isAnswered(c) && c.Done.Time < read.Invoke.Time }))
		s.addCommitted(read)
	}
}

// LostCommit follows a commit to the read that missed it.
func (s *Story) LostCommit(g *facts.Group, commit, read facts.GroupOffset) {
	s.about(g)
	s.addCommit(commit)
	s.addCommitted(read)
}

// OldCommitted follows a read of the committed offset that falls short of an earlier answer.
func (s *Story) OldCommitted(g *facts.Group, read facts.GroupOffset) {
	gp := s.about(g)
	before := func(m facts.GroupOffset) bool {
		return isAnswered(m) && m.Done.Time < read.Done.Time && m.Offset != read.Offset
	}
	commit, other := last(gp.Commits, before), last(gp.Reads, before)
	if other.Request != nil && (commit.Request == nil || other.Done.Time > commit.Done.Time) {
		s.addCommitted(other)
	}
	s.addCommit(commit)
	s.addCommitted(read)
}

func isAnswered(m facts.GroupOffset) bool {
	return m.Outcome() == history.OK && m.Stored != history.Fail
}

func (s *Story) addAssign(e *history.Line, remark string) {
	s.add(e, fmt.Sprintf("%s was given %s in generation %d%s", e.Client, s.extent.Name(), e.Generation, remark))
}

// addOwnership tells of an assignment and of where the member began, unless there is none.
func (s *Story) addOwnership(t *facts.Ownership) {
	switch {
	case t == nil:
	case t.Start == nil:
		s.addAssign(t.Assign, "")
	default:
		s.addAssign(t.Assign, fmt.Sprintf(", and began at offset %d%s", t.Start.Offset, seekWords[t.Start.Reason]))
	}
}

// addCommit tells of a commit, unless there is none.
func (s *Story) addCommit(c facts.GroupOffset) {
	switch {
	case c.Request == nil:
	case isAnswered(c):
		s.add(c.Done, fmt.Sprintf("%s accepted a commit of offset %d of %s from %s%s", c.Done.Node, c.Offset, s.extent.Name(), c.Invoke.Client, s.condition(c.Done)))
		s.cover(c.Invoke.Time)
	default:
		s.add(c.Invoke, fmt.Sprintf("%s sent a commit of offset %d of %s, and got no answer", c.Invoke.Client, c.Offset, s.extent.Name()))
	}
}

// addCommitted tells of a read of the committed offset.
func (s *Story) addCommitted(r facts.GroupOffset) {
	answer := fmt.Sprint("offset ", r.Offset)
	if r.Offset < 0 {
		answer = "no offset"
	}
	s.add(r.Done, fmt.Sprintf("%s told %s that group %s had committed %s of %s%s", r.Done.Node, r.Done.Client, s.group.Name, answer, s.extent.Name(), s.condition(r.Done)))
}
