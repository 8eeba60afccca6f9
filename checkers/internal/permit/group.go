package permit

import (
	"math"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
)

const byDeposedCoordinator = "a deposed coordinator"

// Group answers for one group.
type Group struct {
	rules *Rules
	seen  *facts.Group
	// home is the partition of the offsets topic that holds the group.
	home *Partition
	// deliveries is filled as records are asked about.
	deliveries map[delivered]deliveries
}

// Group is the rules as they apply to one group.
func (r *Rules) Group(g *facts.Group) *Group {
	return &Group{rules: r, seen: g, home: r.For(r.run.HomeOf(g.Name)), deliveries: map[delivered]deliveries{}}
}

// lossBetween decides whether the partition may have given up, by one time, what it had committed since another.
// It serves where clients cannot know the offset of what was written.
func (p *Partition) lossBetween(from, to time.Duration) Permit { return p.lossOf(0, from, to) }

// lossOf is lossBetween for what one node had committed. Node 0 stands for any.
func (p *Partition) lossOf(node int32, from, to time.Duration) Permit {
	c := Claim{Offset: math.MaxInt64, Written: from, Asked: from, Answered: to, Committed: true}
	if len(p.reigns) == 0 && !p.isPolled() {
		return p.lossWithoutEvents(c)
	}
	if c.Node = node; p.isPolled() {
		permit := p.lossFromPolls(c, to)
		if permit.Granted() {
			permit.Because = "in " + p.name.Name() + ", " + permit.Because
		}
		return permit
	}
	if first := slices.IndexFunc(p.reigns, func(g *reign) bool { return g.mayHaveMade(c) }); first >= 0 {
		for _, successor := range p.reigns[first+1:] {
			if permit := p.lossyElection(p.reigns[first].Epoch, successor, from); successor.from <= to && permit.Granted() {
				permit.Because = "in " + p.name.Name() + ", " + permit.Because
				return permit
			}
		}
	}
	return p.Corruption(to)
}

// Corruption decides on an answer that only a damaged offsets topic could give.
func (g *Group) Corruption(at time.Duration) Permit { return g.home.Corruption(at) }

// LostCommit decides on a read that misses what a node, or any if it is 0, committed since a time.
func (g *Group) LostCommit(node int32, since time.Duration, read facts.Mark) Permit {
	at := read.Done.Time
	old := at-since >= g.rules.run.OffsetsRetention() || anyIn(g.rules.clockJumps, LongAgo, at)
	if read.Offset < 0 && old && g.mayBeEmpty(since, at) {
		return grant("offsets.retention.minutes", "group %s was left empty, and by its coordinator's clock the offset had expired", g.seen.Name)
	}
	return g.home.lossOf(node, since, at)
}

// StaleRead decides on an answer from a node, after another had answered as coordinator. Without the cluster's
// events it goes by seemsDeposed.
func (g *Group) StaleRead(read *facts.Request, seemsDeposed bool) Permit {
	if len(g.home.reigns) > 0 {
		seemsDeposed = g.wasDeposed(read)
	}
	if !seemsDeposed {
		return Permit{}
	}
	return grant(byDeposedCoordinator, "broker %d goes on answering until it hears that it was replaced", read.Done.Node)
}

// wasDeposed reports whether the node that answered a request can have done so after another had begun a later epoch.
func (g *Group) wasDeposed(r *facts.Request) bool {
	reigns := g.home.reigns
	own := slices.IndexFunc(reigns, func(own *reign) bool {
		return own.mayHaveMade(Claim{Node: r.Done.Node, Asked: r.Invoke.Time, Answered: r.Done.Time})
	})
	return own >= 0 && slices.ContainsFunc(reigns[own+1:], func(later *reign) bool {
		return later.Broker != r.Done.Node && later.from <= min(r.Done.Time, reigns[own].until)
	})
}

// wasLoading reports whether the node that answered a request can have been loading the group. It then answers a
// classic heartbeat without looking.
func (g *Group) wasLoading(r *facts.Request) bool {
	return slices.ContainsFunc(g.home.loads, func(l load) bool {
		return l.broker == r.Done.Node && l.from <= r.Done.Time && l.until >= r.Invoke.Time
	})
}

// DoubleOwnership decides on a tenure that began while an older one's member still seemed to be in the group.
func (g *Group) DoubleOwnership(old, next *facts.Tenure) Permit {
	at := next.Assign.Time
	if leftInVain(old) {
		return grant("a late leave", "%s got no answer to a leave and joined again under the same id, so the leave could still remove it", old.Member.Client)
	}
	for _, t := range []*facts.Tenure{old, next} {
		if t == next && next.Assign.Generation > old.Assign.Generation {
			break
		}
		if twin := g.replacedBy(t, at); twin != nil {
			return grant("a replaced static member", "%s joined with the group.instance.id of %s, which works on until it is told", twin.Client, t.Member.Client)
		}
		if t.MayBeEvicted(at, g.heeded(t, next)) {
			return grant(byDeposedCoordinator, "%s renewed its session with a broker that was not serving the group, while the coordinator evicted it", t.Member.Client)
		}
	}
	return g.home.lossBetween(min(joinedAt(old.Member, old.Assign.Time), joinedAt(next.Member, at)), at)
}

// leftInVain reports whether a member's last leave before a tenure got no answer. Under the consumer protocol a
// member keeps its id for life, so the coordinator cannot tell that leave from a new one.
func leftInVain(t *facts.Tenure) bool {
	leaves := facts.Before(t.Member.Leaves, t.Assign.Time)
	if !t.Member.Settings.ConsumerProtocol || len(leaves) == 0 {
		return false
	}
	last := leaves[len(leaves)-1]
	return last.Done == nil || last.Done.Type == history.Unknown
}

// replacedBy finds a member that may have taken a tenure's group.instance.id by a time. The coordinator renews the
// old member's session no more after that.
func (g *Group) replacedBy(t *facts.Tenure, at time.Duration) *facts.Member {
	renewals := g.heeded(t, t)
	if len(renewals) == 0 {
		return nil
	}
	renewed := renewals[len(renewals)-1].Invoke.Time
	for _, twin := range g.seen.Members {
		if twin.IsTwinOf(t.Member) && renewed <= at && slices.ContainsFunc(facts.Before(twin.Joins, at+1), func(join *facts.Request) bool {
			return join.Done == nil || join.Done.Type == history.Unknown || (join.Done.Type == history.OK && join.Done.Time >= renewed)
		}) {
			return twin
		}
	}
	return nil
}

// heeded is a tenure's renewals without the last ones, if the true coordinator never saw those. Without the
// cluster's events, that is taken to be the node that last answered the rival before its assignment.
func (g *Group) heeded(t, rival *facts.Tenure) []*facts.Request {
	unheeded := func(r *facts.Request) bool { return g.wasDeposed(r) || g.wasLoading(r) }
	if known := facts.Before(rival.Member.Renewals, rival.Assign.Time); len(g.home.reigns) == 0 && len(known) > 0 && t != rival {
		unheeded = func(r *facts.Request) bool { return r.Done.Node != known[len(known)-1].Done.Node }
	}
	renewals := t.Renewals()
	for len(renewals) > 1 && unheeded(renewals[len(renewals)-1]) {
		renewals = renewals[:len(renewals)-1]
	}
	return renewals
}

// joinedAt is a time before the coordinator stored the membership that a member had at another.
func joinedAt(m *facts.Member, at time.Duration) time.Duration {
	if join := m.JoinBy(at); join != nil && !m.Settings.ConsumerProtocol {
		return join.Invoke.Time
	}
	for _, r := range slices.Backward(facts.Before(m.Renewals, at)) {
		if r.Done.Time <= at && r.Done.Generation > r.Invoke.Generation {
			return r.Invoke.Time
		}
	}
	return LongAgo
}

// ZombieCommit decides on a commit that was found stored, at a time, although its member had been replaced. One that
// names a generation needs a coordinator that has lost the record of the replacement. A member acts on an
// assignment only when it polls, so the successor's may come from a generation that was lost before the other joined.
func (g *Group) ZombieCommit(commit, successor *history.Entry, seenAt time.Duration) Permit {
	if commit.Generation <= 0 && g.mayBeEmpty(commit.Time, seenAt) {
		return grant("an empty group", "%s had left and named no generation, and a group without members takes such a commit from anyone", commit.Client)
	}
	joined := joinedAt(g.seen.Member(commit), commit.Time)
	if successor.Type == history.Assign {
		joined = min(joined, joinedAt(g.seen.Member(successor), successor.Time))
	}
	return g.home.lossBetween(joined, seenAt)
}

// mayBeEmpty reports whether the group can have had no member at some time between two.
func (g *Group) mayBeEmpty(from, to time.Duration) bool {
	if g.home.isPolled() {
		return !g.keptMembers(from, to)
	}
	return len(g.home.reigns) == 0 || slices.ContainsFunc(g.rules.emptied[g.seen.Name], func(emptied time.Duration) bool {
		return emptied <= to && !anyIn(g.rules.rebalances[g.seen.Name], emptied+1, from)
	})
}

// disbanded permits a group to have no member at a time, if its members were told something that Kafka's client
// takes for fatal under the consumer protocol: that their group does not exist, or that their instance id is taken.
func (g *Group) disbanded(at time.Duration) Permit {
	var permit Permit
	for _, m := range g.seen.Members {
		if known := facts.Before(m.Renewals, at); len(known) > 0 && known[len(known)-1].Invoke.Time+m.Settings.SessionTimeout > at {
			return Permit{}
		}
		if m.Disowned != nil && m.Settings.ConsumerProtocol && !permit.Granted() {
			permit = g.home.lossBetween(joinedAt(m, m.Disowned.Invoke.Time), m.Disowned.Done.Time)
			if permit.Granted() {
				permit.Because = "members stop when they are told that their group does not exist, and " + permit.Because
			}
		}
		if m.ShutOut != nil && m.Successor == nil && !permit.Granted() && g.joinedTwice(m) {
			permit = grant("group.instance.id", "%s stopped at %s, when it was told that another join held its instance id",
				m.Client, facts.Seconds(m.ShutOut.Time))
		}
	}
	return permit
}

// joinedTwice reports whether a member's instance id had been used in more than one join before it was shut out: by
// an earlier life, or by a retry of its own. The coordinator then holds only one of them to be the instance.
func (g *Group) joinedTwice(m *facts.Member) bool {
	joins := 0
	for _, other := range g.seen.Members {
		if other == m || other.IsTwinOf(m) {
			joins += len(facts.Before(other.Joins, m.ShutOut.Time))
		}
	}
	return joins > 1
}

// stuck decides on a group that made no progress although its partition could be read.
func (g *Group) stuck(stall *history.Entry) Permit {
	at := stall.Time
	if poll := g.seen.Overrun; poll != nil && poll.Time >= g.rules.run.Header.Duration {
		return grant("max.poll.interval.ms", "even after the faults, %s took longer than that over one poll, so it was evicted before it could commit", poll.Client)
	}
	if permit := g.disbanded(at); permit.Granted() {
		return permit
	}
	if permit := g.cannotWrite(at); permit.Granted() {
		return permit
	}
	if permit := g.postponed(at); permit.Granted() {
		return permit
	}
	if permit := g.halfHandedOver(stall); permit.Granted() {
		return permit
	}
	if permit := g.neverTold(stall); permit.Granted() {
		return permit
	}
	permit := g.home.Unreadable(at)
	if permit.Granted() {
		permit.Because = "the group is kept in " + g.home.name.Name() + ", and " + permit.Because
	}
	return permit
}
