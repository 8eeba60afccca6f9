package permit

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
)

var (
	byDeposedCoordinator   = declare("a deposed coordinator", "CoordinatorRuntime", nil)
	byLateLeave            = declare("a late leave", "GroupMetadataManager", nil)
	byReplacedStaticMember = declare("a replaced static member", "KIP-345", nil)
	byAbsentStaticMember   = declare("a static member that missed a rebalance", "GroupMetadataManager", nil)
	byEmptyGroup           = declare("an empty group", "ClassicGroup", nil)
)

// Group answers for one group.
type Group struct {
	rules *Rules
	seen  *facts.Group
	past  *fold.Group
	// offsets is the partition of the offsets topic that holds the group.
	offsets *Partition
	// These are filled on first use.
	deliveries map[delivered][]delivery
	vacant     map[string][]span
	// spent holds, for each late request that has explained something, the join of the membership that it ended.
	spent map[lateRequest]*facts.Request
}

// Group is the rules as they apply to one group.
func (r *Rules) Group(g *facts.Group) *Group {
	if r.groups[g] == nil {
		r.groups[g] = &Group{
			rules: r, seen: g, past: r.account.Group(g.Name), offsets: r.For(r.run.OffsetsPartition(g.Name)),
			deliveries: map[delivered][]delivery{}, vacant: map[string][]span{}, spent: map[lateRequest]*facts.Request{},
		}
	}
	return r.groups[g]
}

// Corruption decides on an answer that only a damaged offsets topic could give.
func (g *Group) Corruption(at time.Duration) Grant { return g.offsets.Corruption(at) }

// LostCommit decides on a read that misses what was committed since a time. The witness, unless it is nil, is the last
// request to which a coordinator vouched for that. Whatever the commit had survived by then explains nothing.
func (g *Group) LostCommit(s *facts.GroupPartition, since time.Duration, witness *facts.Request, read facts.GroupOffset) Grant {
	at := read.Done.Time
	c := Claim{Offset: math.MaxInt64, Written: since, Asked: since, Answered: at, Committed: true}
	if witness != nil {
		c.Node, c.Asked, c.Answered = witness.Done.Node, witness.Invoke.Time, witness.Done.Time
	}
	granted := g.offsets.Evidence.lossBy(c, at)
	if read.Offset < 0 && !granted.Granted() {
		return g.expired(s, since, span{c.Asked, at})
	}
	return granted
}

// StaleRead decides on an answer from a node, after another had answered as coordinator. Without the cluster's
// events it goes by seemsDeposed.
func (g *Group) StaleRead(read *facts.Request, seemsDeposed bool) Grant {
	if !g.offsets.Evidence.wasDeposed(read, seemsDeposed) {
		return Grant{}
	}
	return grant(byDeposedCoordinator, "%s goes on answering until it hears that it was replaced", read.Done.Node)
}

// wasLoading reports whether the node that answered a request can have been loading the group. It then answers a
// classic heartbeat without looking.
func (g *Group) wasLoading(m *facts.Member, r *facts.Request) bool {
	return !m.Settings.ConsumerProtocol && r.Invoke.Op == history.OpHeartbeat && slices.ContainsFunc(g.offsets.Loads, func(l fold.Load) bool {
		return r.Done.Node.Is(l.Broker) && l.From <= r.Done.Time && l.Until >= r.Invoke.Time
	})
}

// DoubleOwnership decides on an ownership that began while an older one's member still seemed to be in the group.
func (g *Group) DoubleOwnership(old, next *facts.Ownership) Grant {
	at, removed := next.Assign.Time, []*facts.Ownership{old}
	if next.Assign.Generation <= old.Assign.Generation {
		// An assignment can reach a member after its removal.
		removed = append(removed, next)
	}
	for _, t := range removed {
		if heeded := g.heeded(t, next); len(heeded) < len(t.Renewals()) && t.MayBeEvicted(at, heeded) {
			return grant(byDeposedCoordinator, "%s renewed its session with a broker that was not serving the group, while the coordinator evicted it", t.Member.Client)
		}
	}
	if granted := g.offsets.lossBetween(min(joinedAt(old.Member, old.Assign.Time), joinedAt(next.Member, at)), at); granted.Granted() {
		return granted
	}
	for _, t := range removed {
		if kept, loss := g.beforeLoss(g.heeded(t, next), at); loss.Granted() && t.MayBeEvicted(at, kept) {
			return loss.after("%s can have been evicted and then brought back, since ", t.Member.Client)
		}
	}
	for _, t := range removed {
		if granted := g.removedUnawares(t, at); granted.Granted() {
			return granted
		}
	}
	if granted := cmp.Or(g.withdrawn(old, next), g.withdrawn(next, old)); granted.Granted() {
		return granted
	}
	if missedRebalance(old, next) {
		return grant(byAbsentStaticMember, "%s did not join within the rebalance timeout, and a static member then stays in the group while its partitions are given away", old.Member.Client)
	}
	return Grant{}
}

// missedRebalance reports whether the generation of an ownership can have begun without the static member that had the
// partition before. The rebalance timeout runs from a moment after that member's last join.
//
// A coordinator that is being replaced can grant a generation which it never stores, and whose number its successor then
// uses. So a join does not count if another node granted it, and no heartbeat confirmed it.
func missedRebalance(old, next *facts.Ownership) bool {
	m, at := old.Member, next.Assign.Time
	joined, rival := m.JoinBy(at), next.Member.JoinBy(at)
	isVoid := func(join *facts.Request) bool {
		return rival != nil && join.Done.Node.Differs(rival.Done.Node) && join.Done.Time < rival.Invoke.Time &&
			!slices.ContainsFunc(m.Renewals, func(r *facts.Request) bool { return r.Invoke.Time > join.Invoke.Time && r.Invoke.Time < at })
	}
	tookPart := func(join *facts.Request) bool {
		// One that was sent afterwards is only told of the generation.
		return join.Outcome() == history.OK && join.Done.Generation == next.Assign.Generation && join.Invoke.Time <= at && !isVoid(join)
	}
	return m.Settings.Instance != "" && !m.Settings.ConsumerProtocol && joined != nil && (joined.Done.Generation < next.Assign.Generation || isVoid(joined)) &&
		joined.Invoke.Time+m.Settings.MaxPollInterval <= at && !slices.ContainsFunc(m.Joins, tookPart)
}

// heeded is an ownership's renewals without the last ones, if the true coordinator never saw those. Without the
// cluster's events, that is taken to be the node that last answered the rival before its assignment.
func (g *Group) heeded(t, rival *facts.Ownership) []*facts.Request {
	known := facts.Before(rival.Member.Renewals, rival.Assign.Time)
	unheeded := func(r *facts.Request) bool {
		seemsDeposed := t != rival && len(known) > 0 && r.Done.Node != known[len(known)-1].Done.Node
		return g.offsets.Evidence.wasDeposed(r, seemsDeposed) || g.wasLoading(t.Member, r)
	}
	renewals := t.Renewals()
	for len(renewals) > 1 && unheeded(renewals[len(renewals)-1]) {
		renewals = renewals[:len(renewals)-1]
	}
	return renewals
}

// beforeLoss is the part of some renewals that came before the group's state can have been lost, since a time, and that
// loss. A later one shows nothing of the time before, as the coordinator can have gone back on an eviction.
func (g *Group) beforeLoss(renewals []*facts.Request, since time.Duration) ([]*facts.Request, Grant) {
	loss := func(i int) Grant {
		if renewals[i].Done.Time < since {
			return Grant{}
		}
		return g.offsets.lossBetween(since, renewals[i].Done.Time)
	}
	if kept := sort.Search(len(renewals), func(i int) bool { return loss(i).Granted() }); kept < len(renewals) {
		return renewals[:kept], loss(kept)
	}
	return renewals, Grant{}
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
// names a generation needs a coordinator that has lost the record of the successor's joining.
func (g *Group) ZombieCommit(commit, successor *history.Line, seenAt time.Duration) Grant {
	if commit.Generation <= 0 && g.mayBeEmpty(commit.Time, seenAt) {
		return grant(byEmptyGroup, "%s had left and named no generation, and a group without members takes such a commit from anyone", commit.Client)
	}
	return g.offsets.lossBetween(joinedAt(g.seen.Member(successor), successor.Time), seenAt)
}

// mayHaveMoved reports whether the partition can have had more than one coordinator between two times, in turn or at
// once. A new one forgets what was not stored and begins every session again, and a deposed one goes its own way.
func (p *Partition) mayHaveMoved(from, to time.Duration) bool {
	before, known := p.Changes.At(from - p.rules.account.Lag)
	after, _ := p.Changes.At(to + p.rules.account.Lag)
	return !known || after.LeaderEpoch != before.LeaderEpoch ||
		slices.ContainsFunc(p.Loads, func(l fold.Load) bool { return from <= l.Until && l.Until <= to }) ||
		slices.ContainsFunc(p.Leaderships, func(l *fold.Leadership) bool { return l.Broker != before.Leader && l.Overlaps(from, to) })
}
