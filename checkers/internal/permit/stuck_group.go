package permit

import (
	"cmp"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/internal/fault"
)

var (
	byPollInterval        = declare("max.poll.interval.ms", "KIP-62", curePollInterval)
	byAssignmentInterval  = declare("group.consumer.assignment.interval.ms", "GroupMetadataManager", nil)
	byUnfinishedRebalance = declare("an unfinished cooperative rebalance", "GroupMetadataManager", nil)
	byLateJoin            = declare("a late join", "GroupMetadataManager", nil)
	byLateHeartbeat       = declare("a late heartbeat", "GroupMetadataManager", nil)
)

// stuck decides on a group that made no progress although its partition could be read.
func (g *Group) stuck(stall *history.Line) Grant {
	at := stall.Time
	granted := cmp.Or(g.tooSlow(stall), g.disbanded(stall), g.cannotWrite(stall),
		g.offsets.Unreadable(at).after("the group is kept in %s, and ", g.offsets.name.Name()))
	if granted.Granted() {
		return granted
	}
	if t := g.ownerAt(stall); t != nil {
		return g.rules.For(stall.TopicPartition()).withoutPosition(t.Member.Life, t, at)
	}
	return cmp.Or(g.postponed(at), g.halfHandedOver(stall), g.neverTold(stall))
}

// mustRead reports whether a client is one of those that a stalled partition waits for. A guest has left by then.
func mustRead(c *facts.Client, stall *history.Line) bool {
	return !fault.IsGuest(c.Name) && (stall.Topic == "" || len(c.Topics) == 0 || slices.Contains(c.Topics, stall.Topic))
}

// ownershipsBy lists those of a stall's partition that had begun by then.
func (g *Group) ownershipsBy(stall *history.Line) []*facts.Ownership {
	return cmp.Or(g.seen.Partition(stall.Topic, stall.Partition), &facts.GroupPartition{}).OwnershipsBy(stall.Time)
}

// ownerAt is the ownership of a member that still held a stall's partition and kept up its session, or nil.
func (g *Group) ownerAt(stall *history.Line) *facts.Ownership {
	for _, t := range slices.Backward(g.ownershipsBy(stall)) {
		if !t.IsOver(stall.Time) && isAlive(t.Member, stall.Time) {
			return t
		}
	}
	return nil
}

// isAlive reports whether a member had renewed its session within that long of a time.
func isAlive(m *facts.Member, at time.Duration) bool {
	known := facts.Before(m.Renewals, at)
	return len(known) > 0 && known[len(known)-1].Invoke.Time+m.Settings.SessionTimeout > at
}

// mayBe reports whether the events leave room for the group to have been stable at a time, or else in a rebalance. A
// coordinator does not announce the state that it loads.
func (g *Group) mayBe(stable bool, at time.Duration) bool {
	for _, began := range slices.Backward(g.past.Rebalances) {
		if began > at {
			continue
		}
		if settled := g.past.Settled.First(began, at); settled != fold.Never {
			return stable || g.offsets.mayHaveMoved(settled, at)
		}
		return !stable || g.offsets.mayHaveMoved(began, at)
	}
	return true
}

// tooSlow permits a partition to stand still while its owners are evicted again and again. A turn of that takes at most
// a poll, and a rebalance that waits for a session or a poll, so an overrun from before then explains nothing.
//
// Under the consumer protocol a member takes up a partition only in a poll. If every member overruns on those that it
// was given first, the rest get no owner at all.
func (g *Group) tooSlow(stall *history.Line) Grant {
	turnOf := func(m *facts.Member) time.Duration {
		return 2 * (m.Settings.MaxPollInterval + m.Settings.SessionTimeout)
	}
	overruns := func(m *facts.Member) bool {
		return m.Overrun != nil && m.OverranUntil >= max(g.rules.run.Header.Duration, stall.Time-turnOf(m))
	}
	somePolls := slices.ContainsFunc(g.seen.Members, func(m *facts.Member) bool {
		isPresent := len(facts.Before(m.Attempts, stall.Time-turnOf(m))) < len(m.Attempts)
		return isPresent && !overruns(m)
	})
	for _, m := range g.seen.Members {
		if !overruns(m) {
			continue
		}
		recent := slices.DeleteFunc(slices.Clone(g.ownershipsBy(stall)), func(t *facts.Ownership) bool {
			return t.IsOver(stall.Time - 2*turnOf(m) - (m.OverranUntil - m.Overrun.Time))
		})
		if stall.Topic == "" || slices.ContainsFunc(recent, func(t *facts.Ownership) bool { return t.Member == m }) ||
			len(recent) == 0 && m.Settings.ConsumerProtocol && !somePolls {
			return grant(byPollInterval, "even after the faults, %s took longer than that over one poll, so it was evicted before it could commit", m.Client)
		}
	}
	return Grant{}
}

// postponed permits a group of the consumer protocol to stay in a rebalance, if a coordinator's clock has read later
// than it does now. The time of an assignment is stored, and none makes the next until its own clock has passed it.
func (g *Group) postponed(at time.Duration) Grant {
	joined := fold.Never
	for _, m := range g.seen.Members {
		if m.Settings.ConsumerProtocol && len(m.Joins) > 0 {
			joined = min(joined, m.Joins[0].Invoke.Time)
		}
	}
	if joined > at || g.rules.run.Header.Config["group.consumer.assignment.interval.ms"] == "0" || !g.mayBe(false, at) {
		return Grant{}
	}
	latest, now := g.offsets.clocks(span{joined, at}).to, g.offsets.clocks(span{at, at}).from
	if latest <= now {
		return Grant{}
	}
	return grant(byAssignmentInterval, "a coordinator's clock has read %v later than at the end, so the group's last assignment "+
		"can be dated in the future, and the next waits for that time", (latest - now).Round(time.Second))
}

// halfHandedOver permits a partition to have no owner, if a static member claimed it in the last rebalance and then
// came back without it. A cooperative rebalance gives a moving partition to nobody, and relies on its owner to revoke
// it and ask for a second round. A static member that returns to a stable group starts none:
//
//	generation 1  ann owns partitions 0 and 1
//	generation 2  bob joins. Ann is to keep 0, and bob gets nothing yet. Ann dies before she joins again
//	generation 2  ann returns, is given 0, and has nothing to revoke. Nobody owns 1
func (g *Group) halfHandedOver(stall *history.Line) Grant {
	for _, t := range slices.Backward(g.ownershipsBy(stall)) {
		m := t.Member
		claims := facts.Before(m.Joins, min(t.GivenUp(), stall.Time))
		if m.Settings.Instance == "" || m.Settings.ConsumerProtocol || len(claims) == 0 || claims[len(claims)-1].Invoke.Time < t.Assign.Time {
			continue
		}
		for _, heir := range g.seen.Members {
			back := heir.JoinBy(stall.Time)
			if (heir == m || heir.IsTwinOf(m)) && isAlive(heir, stall.Time) && back != nil && back.Invoke.Time >= t.GivenUp() &&
				back.Done.Generation > t.Assign.Generation && g.madeGeneration(claims, t, back) {
				return grant(byUnfinishedRebalance, "%s was to hand the partition over, and as a static member came back without it and without a rebalance", m.Client)
			}
		}
	}
	return Grant{}
}

// madeGeneration reports whether a join that claimed an ownership can be part of the generation that a later one found.
func (g *Group) madeGeneration(claims []*facts.Request, t *facts.Ownership, back *facts.Request) bool {
	inIt := func(join *facts.Request) bool {
		return join != back && join.Outcome() == history.OK && join.Done.Generation == back.Done.Generation && join.Done.Time < back.Done.Time
	}
	return slices.ContainsFunc(claims[len(facts.Before(claims, t.Assign.Time)):], func(claim *facts.Request) bool {
		return inIt(claim) || claim.Outcome() == history.Unknown &&
			slices.ContainsFunc(g.seen.Members, func(m *facts.Member) bool { return slices.ContainsFunc(m.Joins, inIt) })
	})
}

// neverTold permits a partition to have no owner, if a live member of the consumer protocol had given up on a request.
// The coordinator announces an assignment once, and that request can still arrive and take the announcement to a
// connection that nobody reads. The coordinator then takes the group to be stable. A later epoch repeats it.
func (g *Group) neverTold(stall *history.Line) Grant {
	at := stall.Time
	if !g.mayBe(true, at) {
		return Grant{}
	}
	for _, m := range g.seen.Members {
		if !m.Settings.ConsumerProtocol || !mustRead(m.Settings, stall) || !isAlive(m, at) {
			continue
		}
		known := facts.Before(m.Renewals, at)
		raised := joinedAt(m, at)
		// The coordinator takes heartbeats in the member's last two epochs.
		epochs := []int32{known[len(known)-1].Done.Generation, known[len(facts.Before(known, raised))].Invoke.Generation}
		for _, r := range slices.Backward(facts.Before(m.Attempts, known[len(known)-1].Invoke.Time)) {
			switch {
			case !wentUnanswered(r) || g.rules.arrivesBy(r) < raised:
			case r.Invoke.Op == history.OpJoin:
				return grant(byLateJoin, "%s got no answer to a join and joined again, so the first could still arrive and be answered with its assignment", m.Client)
			case slices.Contains(epochs, r.Invoke.Generation):
				return grant(byLateHeartbeat, "%s got no answer to a heartbeat at %s, which could still arrive and be answered with its assignment",
					m.Client, history.Seconds(r.Invoke.Time))
			}
		}
	}
	return Grant{}
}
