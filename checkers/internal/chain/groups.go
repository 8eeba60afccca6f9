package chain

import (
	"fmt"
	"iter"
	"slices"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
)

// groups yields each group that dealt with the extent's partition.
func (s *Story) groups() iter.Seq2[*facts.Group, *facts.GroupPartition] {
	return func(yield func(*facts.Group, *facts.GroupPartition) bool) {
		for _, g := range s.run.Groups {
			if gp := g.Partition(s.extent.Topic, s.extent.Partition); gp != nil && !yield(g, gp) {
				return
			}
		}
	}
}

// Unseen follows a record until the group's position had passed it.
func Unseen(s *Story) {
	record, _ := s.log.At(s.extent.FirstOffset)
	for g, gp := range s.groups() {
		if slices.ContainsFunc(g.Work, func(e *history.Entry) bool { return holds(e, record.Record.ID) }) {
			continue
		}
		s.about(g)
		s.addObservation(first(s.observations(), func(seen facts.Observation) bool { return seen.Record.ID == record.Record.ID }))
		if poll := first(s.observations(), func(seen facts.Observation) bool {
			return seen.Entry.Op == history.OpPoll && g.Member(seen.Entry) != nil
		}); poll.Entry != nil {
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
		return
	}
	noOutput(s, record)
}

// Redelivery follows a record through the two members that processed it.
func Redelivery(s *Story) {
	for g, gp := range s.groups() {
		for i, again := range g.Work {
			if again.Time != s.extent.From || !s.isHere(again) {
				continue
			}
			for _, record := range again.Records {
				if before := last(g.Work[:i], func(e *history.Entry) bool { return holds(e, record.ID) }); before != nil {
					s.about(g)
					s.addHandover(gp, before, again)
					s.add(before, fmt.Sprintf("%s processed record %s of %s", before.Client, record.ID, gp.Name()))
					s.add(again, fmt.Sprintf("%s processed it again, at offset %d", again.Client, record.Offset))
					return
				}
			}
		}
	}
}

// addHandover tells of the later of the ownerships in which two entries were made, and of the commit that it began from.
// The later ownership does the earlier work if its predecessor is a zombie.
func (s *Story) addHandover(gp *facts.GroupPartition, a, b *history.Entry) {
	older, newer := gp.OwnershipOf(a), gp.OwnershipOf(b)
	if older == nil || newer == nil || older == newer {
		return
	}
	if older.Assign.Time > newer.Assign.Time {
		older, newer = newer, older
	}
	s.addCommit(last(gp.Commits, func(c facts.GroupOffset) bool { return isAnswered(c) && c.Done.Time <= newer.Assign.Time }))
	s.addOwnership(newer)
	s.actors = append(s.actors, older.Member.Client)
}

// DoubleOwnership follows two members that held a partition at once.
func DoubleOwnership(s *Story) {
	for g, gp := range s.groups() {
		i := slices.IndexFunc(gp.Ownerships, func(t *facts.Ownership) bool { return t.Assign.Time == s.extent.From })
		if i < 0 {
			continue
		}
		next := gp.Ownerships[i]
		old := last(gp.Ownerships[:i], func(t *facts.Ownership) bool { return !t.IsOver(next.Assign.Time) })
		if old == nil {
			continue
		}
		s.about(g)
		s.addAssign(old.Assign, "")
		if renewal := last(old.Renewals(), func(r *facts.Request) bool { return r.Done.Time <= next.Assign.Time }); renewal != nil {
			s.add(renewal.Done, fmt.Sprintf("%s renewed the session of %s%s", renewal.Done.Answerer(), old.Member.Client, s.condition(renewal.Done)))
		}
		s.addAssign(next.Assign, fmt.Sprintf(", while %s still held it", old.Member.Client))
		return
	}
}

// ZombieCommit follows a member from its assignment, past its replacement, to its commit.
func ZombieCommit(s *Story) {
	for g, gp := range s.groups() {
		commit, read := first(gp.Commits, s.isFirstInstance), facts.GroupOffset{}
		if commit.Request == nil {
			// The commit showed only when it was read back.
			if read = first(gp.Reads, s.isFirstInstance); read.Request == nil {
				continue
			}
			commit = last(gp.Commits, func(c facts.GroupOffset) bool {
				return c.Stored != history.Fail && c.Offset == read.Offset && c.Invoke.Time <= read.Done.Time
			})
		}
		if commit.Request == nil {
			continue
		}
		s.about(g)
		sent := commit.Invoke
		since := sent.Time
		if own := gp.OwnershipOf(sent); own != nil {
			since = own.Assign.Time
			s.addAssign(own.Assign, "")
		}
		replaces := func(e *history.Entry) bool {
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
		return
	}
}

// LostCommit follows a commit to the first read that missed it.
func LostCommit(s *Story) {
	for g, gp := range s.groups() {
		if commit := first(gp.Commits, s.isFirstInstance); commit.Request != nil {
			s.about(g)
			s.addCommit(commit)
			s.addCommitted(first(gp.Reads, func(r facts.GroupOffset) bool { return r.Invoke.Time > commit.Done.Time && r.Offset != commit.Offset }))
			return
		}
	}
}

func (s *Story) isFirstInstance(m facts.GroupOffset) bool {
	return isAnswered(m) && m.Done.Time == s.extent.From && m.Offset <= s.extent.LastOffset
}

func isAnswered(m facts.GroupOffset) bool {
	return m.Outcome() == history.OK && m.Stored != history.Fail
}

func holds(e *history.Entry, id string) bool {
	return slices.ContainsFunc(e.Records, func(r history.Record) bool { return r.ID == id })
}

func (s *Story) addAssign(e *history.Entry, remark string) {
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
		s.add(c.Done, fmt.Sprintf("%s accepted a commit of offset %d of %s from %s%s", c.Done.Answerer(), c.Offset, s.extent.Name(), c.Invoke.Client, s.condition(c.Done)))
		s.cover(c.Invoke.Time)
	default:
		s.add(c.Invoke, fmt.Sprintf("%s sent a commit of offset %d of %s, and got no answer", c.Invoke.Client, c.Offset, s.extent.Name()))
	}
}

// addCommitted tells of a read of the committed offset, unless there is none.
func (s *Story) addCommitted(r facts.GroupOffset) {
	if r.Request == nil {
		return
	}
	answer := fmt.Sprint("offset ", r.Offset)
	if r.Offset < 0 {
		answer = "no offset"
	}
	s.add(r.Done, fmt.Sprintf("%s told %s that group %s had committed %s of %s%s", r.Done.Answerer(), r.Done.Client, s.group.Name, answer, s.extent.Name(), s.condition(r.Done)))
}
