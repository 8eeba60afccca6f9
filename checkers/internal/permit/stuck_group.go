package permit

import (
	"cmp"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
)

var (
	byPollInterval        = declare("max.poll.interval.ms", "KIP-62", curePollInterval)
	byInstanceID          = declare("group.instance.id", "KIP-345", nil)
	byAssignmentInterval  = declare("group.consumer.assignment.interval.ms", "GroupMetadataManager", nil)
	byUnfinishedRebalance = declare("an unfinished cooperative rebalance", reasoning, nil)
	byLateJoin            = declare("a late join", reasoning, nil)
)

// stuck decides on a group that made no progress although its partition could be read.
func (g *Group) stuck(stall *history.Entry) Grant {
	at := stall.Time
	if poll := g.seen.Overrun; poll != nil && poll.Time >= g.rules.run.Header.Duration {
		return grant(byPollInterval, "even after the faults, %s took longer than that over one poll, so it was evicted before it could commit", poll.Client)
	}
	return cmp.Or(g.disbanded(at), g.cannotWrite(at), g.postponed(at), g.halfHandedOver(stall), g.neverTold(stall),
		g.offsets.Unreadable(at).after("the group is kept in %s, and ", g.offsets.name.Name()))
}

// disbanded permits a group to have no member at a time, if its members were told something that Kafka's client
// takes for fatal under the consumer protocol: that their group does not exist, or that their instance id is taken.
func (g *Group) disbanded(at time.Duration) Grant {
	var granted Grant
	for _, m := range g.seen.Members {
		if known := facts.Before(m.Renewals, at); len(known) > 0 && known[len(known)-1].Invoke.Time+m.Settings.SessionTimeout > at {
			return Grant{}
		}
		if m.ToldNoGroup != nil && m.Settings.ConsumerProtocol && !granted.Granted() {
			granted = g.offsets.lossBetween(joinedAt(m, m.ToldNoGroup.Invoke.Time), m.ToldNoGroup.Done.Time).
				after("members stop when they are told that their group does not exist, and ")
		}
		if m.Fenced != nil && m.Successor == nil && !granted.Granted() && g.joinedTwice(m) {
			granted = grant(byInstanceID, "%s stopped at %s, when it was told that another join held its instance id",
				m.Client, history.Seconds(m.Fenced.Time))
		}
	}
	return granted
}

// joinedTwice reports whether a member's instance id had been used in more than one join before it was shut out: by
// an earlier life, or by a retry of its own. The coordinator then holds only one of them to be the instance.
func (g *Group) joinedTwice(m *facts.Member) bool {
	joins := 0
	for _, other := range g.seen.Members {
		if other == m || other.IsTwinOf(m) {
			joins += len(facts.Before(other.Joins, m.Fenced.Time))
		}
	}
	return joins > 1
}

// postponed permits a group of the consumer protocol to stay in a rebalance, if a broker coordinated it after its clock
// had jumped. The time of an assignment is stored, and no coordinator makes the next until its own clock has passed it.
func (g *Group) postponed(at time.Duration) Grant {
	began := g.past.Rebalances
	if len(began) == 0 || g.past.Settled.Any(began[len(began)-1], at) || g.rules.run.Header.Config["group.consumer.assignment.interval.ms"] == "0" ||
		!slices.ContainsFunc(g.seen.Members, func(m *facts.Member) bool { return m.Settings.ConsumerProtocol }) {
		return Grant{}
	}
	for _, leadership := range g.offsets.Leaderships {
		if jumped := g.rules.account.Broker(leadership.Broker).ClockJumps.First(LongAgo, min(leadership.Until, at)); jumped != fold.Never {
			return grant(byAssignmentInterval, "the clock of broker %d jumped at %s, so the group's last assignment "+
				"can be dated in the future, and the next waits for that time", leadership.Broker, history.Seconds(jumped))
		}
	}
	return Grant{}
}

// halfHandedOver permits a partition to have no owner, if a static member kept it into a later generation, lost it,
// and came back to that same generation. A cooperative rebalance gives a moving partition to nobody, and relies on
// its owner to revoke it and ask for a second round. A static member that returns owning nothing asks for none.
func (g *Group) halfHandedOver(stall *history.Entry) Grant {
	t := g.lastOwnership(stall)
	if t == nil || t.Revoke == nil || t.Revoke.Reason != history.RevokeLost {
		return Grant{}
	}
	m := t.Member
	before, after := m.JoinBy(t.Revoke.Time), m.JoinBy(stall.Time)
	if m.Settings.Instance == "" || m.Settings.ConsumerProtocol || before == after || !sameGenerationPast(t.Assign.Generation, before, after) {
		return Grant{}
	}
	return grant(byUnfinishedRebalance, "%s lost the partition before it could hand it over, and as a static member came back without a rebalance", m.Client)
}

func sameGenerationPast(generation int32, a, b *facts.Request) bool {
	return a != nil && b != nil && a.Done.Generation > generation && a.Done.Generation == b.Done.Generation
}

// neverTold permits a partition to have no owner, if a member that has been given nothing since it last joined had
// got no answer to the join before. The coordinator announces an assignment once, and that join can still arrive
// and take the announcement to a connection that nobody reads.
func (g *Group) neverTold(stall *history.Entry) Grant {
	if t := g.lastOwnership(stall); t != nil && (t.Revoke == nil || t.Revoke.Time > stall.Time) {
		return Grant{}
	}
	for _, m := range g.seen.Members {
		joins := facts.Before(m.Joins, stall.Time)
		if !m.Settings.ConsumerProtocol || m.Successor != nil || len(joins) < 2 {
			continue
		}
		late, last := joins[len(joins)-2], joins[len(joins)-1]
		if late.Done != nil && late.Done.Type == history.Unknown && last == m.JoinBy(stall.Time) && !g.assignedSince(m, last.Invoke.Time) {
			return grant(byLateJoin, "%s got no answer to a join and joined again, so the first could still arrive and be answered with its assignment", m.Client)
		}
	}
	return Grant{}
}

func (g *Group) assignedSince(m *facts.Member, since time.Duration) bool {
	return slices.ContainsFunc(g.seen.Partitions, func(s *facts.GroupPartition) bool {
		return slices.ContainsFunc(s.Ownerships, func(t *facts.Ownership) bool { return t.Member == m && t.Assign.Time >= since })
	})
}

// lastOwnership is the last that had begun, in the partition of a stall and by its time, or nil.
func (g *Group) lastOwnership(stall *history.Entry) *facts.Ownership {
	if s := g.seen.Partition(stall.Topic, stall.Partition); s != nil {
		if begun := s.OwnershipsBy(stall.Time); len(begun) > 0 {
			return begun[len(begun)-1]
		}
	}
	return nil
}
