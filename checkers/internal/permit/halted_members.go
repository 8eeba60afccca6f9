package permit

import (
	"cmp"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
)

var byInstanceID = declare("group.instance.id", "KIP-345", nil)

// disbanded permits a partition to have no reader, if each of its readers had reason to be told something that Kafka's
// client takes for fatal: that its group does not exist, or that its instance id is taken.
func (g *Group) disbanded(stall *history.Line) Grant {
	var first Grant
	for _, m := range g.seen.Members {
		if m.Successor != nil || !mustRead(m.Settings, stall) {
			continue
		}
		granted := cmp.Or(g.disowned(m), g.shutOut(m))
		if !granted.Granted() || isAlive(m, stall.Time) {
			return Grant{}
		}
		first = cmp.Or(first, granted)
	}
	return first
}

// disowned decides on a member of the consumer protocol that was told that its group does not exist. The coordinator
// must have lost the group, or removed the member and then the group, which it does once that is empty and has no offsets.
func (g *Group) disowned(m *facts.Member) Grant {
	const stops = "members stop when they are told that their group does not exist, and "
	told := m.ToldNoGroup
	if told == nil || !m.Settings.ConsumerProtocol {
		return Grant{}
	}
	renewals, at := facts.Before(m.Renewals, told.Invoke.Time), told.Done.Time
	if granted := g.offsets.lossBetween(joinedAt(m, told.Invoke.Time), at); granted.Granted() {
		return granted.after(stops)
	}
	if removed := g.safeUntil(m, renewals); removed <= at && g.mayBeEmpty(removed, at) && !g.keptOffsets(removed, at) {
		return grant(byEmptyGroup, stops+"the coordinator deletes a group that has no members and no offsets")
	}
	return Grant{}
}

// keptOffsets reports whether a read after one time showed an offset that can only have been committed before another.
func (g *Group) keptOffsets(from, to time.Duration) bool {
	return slices.ContainsFunc(g.seen.Partitions, func(s *facts.GroupPartition) bool {
		i := slices.IndexFunc(s.Reads, func(read facts.GroupOffset) bool { return read.Invoke.Time > to })
		return i >= 0 && s.Reads[i].Offset >= 0 && !g.offsets.Evidence.wasDeposed(s.Reads[i].Request, true) &&
			!slices.ContainsFunc(s.Commits, func(c facts.GroupOffset) bool { return g.rules.mayLand(c.Request, from, s.Reads[i].Done.Time) })
	})
}

// shutOut decides on a static member that was told that another member id held its instance id.
func (g *Group) shutOut(m *facts.Member) Grant {
	if m.Fenced == nil {
		return Grant{}
	}
	for _, rival := range g.seen.Members {
		if (rival == m || rival.IsTwinOf(m)) && (g.mayHaveTaken(rival, m) || g.mayHaveKept(rival, m)) {
			return grant(byInstanceID, "%s stopped at %s, when it was told that another join held its instance id", m.Client, history.Seconds(m.Fenced.Time))
		}
	}
	return Grant{}
}

// mayHaveTaken reports whether a join by a member itself or its twin can have taken the instance id from it. A
// coordinator that never heard of its claim can also go back to the holder before.
func (g *Group) mayHaveTaken(rival, m *facts.Member) bool {
	joins, at := facts.Before(m.Joins, m.Fenced.Time+1), m.Fenced.Time
	// The member's own claim is its last join as a newcomer. Under the classic protocol that is one without a member id.
	isClaim := func(join *facts.Request) bool { return m.Settings.ConsumerProtocol || join.Invoke.Member == "" }
	var own *facts.Request
	for _, join := range joins {
		if isClaim(join) {
			own = join
		}
	}
	if own == nil {
		return false
	}
	forgotten := g.offsets.mayHaveMoved(own.Invoke.Time, at) || own.Outcome() == history.OK && g.offsets.Evidence.wasDeposed(own, true)
	return slices.ContainsFunc(facts.Before(rival.Joins, at), func(join *facts.Request) bool {
		return join != own && isClaim(join) && (g.rules.mayLand(join, own.Invoke.Time, at) || forgotten && join.Outcome() != history.Fail)
	})
}

// mayHaveKept reports whether a member or its twin can still have been in the group when it joined, which the consumer
// protocol refuses. A leave frees the instance id, and so does the end of a session.
func (g *Group) mayHaveKept(rival, m *facts.Member) bool {
	joins, at := facts.Before(m.Joins, m.Fenced.Time+1), m.Fenced.Time
	if !m.Settings.ConsumerProtocol || len(joins) == 0 {
		return false
	}
	refused, renewed := joins[len(joins)-1], LongAgo
	var last *facts.Request
	for _, r := range facts.Before(rival.Attempts, at) {
		if r != refused && r.Outcome() != history.Fail {
			last, renewed = r, max(renewed, g.rules.arrivesBy(r))
		}
	}
	if last == nil {
		return false
	}
	left := slices.ContainsFunc(rival.Leaves, func(leave *facts.Request) bool {
		return leave.Outcome() == history.OK && leave.Invoke.Time >= renewed && leave.Done.Time <= refused.Invoke.Time
	})
	if left {
		return g.offsets.lossBetween(last.Invoke.Time, at).Granted()
	}
	return renewed >= refused.Invoke.Time-rival.Settings.SessionTimeout || g.offsets.mayHaveMoved(last.Invoke.Time, at)
}
