package permit

import (
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
)

var (
	byDeposedCoordinator   = declare("a deposed coordinator", reasoning, nil)
	byLateLeave            = declare("a late leave", reasoning, nil)
	byReplacedStaticMember = declare("a replaced static member", "KIP-345", nil)
	byEmptyGroup           = declare("an empty group", "ClassicGroup", nil)
	byOffsetsRetention     = declare("offsets.retention.minutes", "run: offsets-expired", cureOffsetsRetention)
)

// Group answers for one group.
type Group struct {
	rules *Rules
	seen  *facts.Group
	past  *fold.Group
	// offsets is the partition of the offsets topic that holds the group.
	offsets *Partition
	// deliveries is filled as records are asked about.
	deliveries map[delivered]deliveries
}

// Group is the rules as they apply to one group.
func (r *Rules) Group(g *facts.Group) *Group {
	return &Group{rules: r, seen: g, past: r.account.Group(g.Name), offsets: r.For(r.run.OffsetsPartition(g.Name)), deliveries: map[delivered]deliveries{}}
}

// Corruption decides on an answer that only a damaged offsets topic could give.
func (g *Group) Corruption(at time.Duration) Grant { return g.offsets.Corruption(at) }

// LostCommit decides on a read that misses what a node, or any if it is 0, committed since a time.
func (g *Group) LostCommit(node history.Node, since time.Duration, read facts.GroupOffset) Grant {
	at := read.Done.Time
	old := at-since >= g.rules.run.OffsetsRetention() || g.rules.clockJumps.Any(LongAgo, at)
	if read.Offset < 0 && old && g.mayBeEmpty(since, at) {
		return grant(byOffsetsRetention, "group %s was left empty, and by its coordinator's clock the offset had expired", g.seen.Name)
	}
	return g.offsets.lossOf(node, since, at)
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
func (g *Group) wasLoading(r *facts.Request) bool {
	return slices.ContainsFunc(g.offsets.Loads, func(l fold.Load) bool {
		return r.Done.Node.Is(l.Broker) && l.From <= r.Done.Time && l.Until >= r.Invoke.Time
	})
}

// DoubleOwnership decides on an ownership that began while an older one's member still seemed to be in the group.
func (g *Group) DoubleOwnership(old, next *facts.Ownership) Grant {
	at := next.Assign.Time
	if leftInVain(old) {
		return grant(byLateLeave, "%s got no answer to a leave and joined again under the same id, so the leave could still remove it", old.Member.Client)
	}
	for _, t := range []*facts.Ownership{old, next} {
		if t == next && next.Assign.Generation > old.Assign.Generation {
			break
		}
		if twin := g.replacedBy(t, at); twin != nil {
			return grant(byReplacedStaticMember, "%s joined with the group.instance.id of %s, which works on until it is told", twin.Client, t.Member.Client)
		}
		if t.MayBeEvicted(at, g.heeded(t, next)) {
			return grant(byDeposedCoordinator, "%s renewed its session with a broker that was not serving the group, while the coordinator evicted it", t.Member.Client)
		}
	}
	return g.offsets.lossBetween(min(joinedAt(old.Member, old.Assign.Time), joinedAt(next.Member, at)), at)
}

// leftInVain reports whether a member's last leave before an ownership got no answer. Under the consumer protocol a
// member keeps its id for life, so the coordinator cannot tell that leave from a new one.
func leftInVain(t *facts.Ownership) bool {
	leaves := facts.Before(t.Member.Leaves, t.Assign.Time)
	if !t.Member.Settings.ConsumerProtocol || len(leaves) == 0 {
		return false
	}
	last := leaves[len(leaves)-1]
	return last.Done == nil || last.Done.Type == history.Unknown
}

// replacedBy finds a member that may have taken an ownership's group.instance.id by a time. The coordinator renews the
// old member's session no more after that.
func (g *Group) replacedBy(t *facts.Ownership, at time.Duration) *facts.Member {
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

// heeded is an ownership's renewals without the last ones, if the true coordinator never saw those. Without the
// cluster's events, that is taken to be the node that last answered the rival before its assignment.
func (g *Group) heeded(t, rival *facts.Ownership) []*facts.Request {
	known := facts.Before(rival.Member.Renewals, rival.Assign.Time)
	unheeded := func(r *facts.Request) bool {
		seemsDeposed := t != rival && len(known) > 0 && r.Done.Node != known[len(known)-1].Done.Node
		return g.offsets.Evidence.wasDeposed(r, seemsDeposed) || g.wasLoading(r)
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
func (g *Group) ZombieCommit(commit, successor *history.Entry, seenAt time.Duration) Grant {
	if commit.Generation <= 0 && g.mayBeEmpty(commit.Time, seenAt) {
		return grant(byEmptyGroup, "%s had left and named no generation, and a group without members takes such a commit from anyone", commit.Client)
	}
	joined := joinedAt(g.seen.Member(commit), commit.Time)
	if successor.Type == history.Assign {
		joined = min(joined, joinedAt(g.seen.Member(successor), successor.Time))
	}
	return g.offsets.lossBetween(joined, seenAt)
}

func (g *Group) mayBeEmpty(from, to time.Duration) bool {
	return g.offsets.Evidence.mayBeEmpty(g.past, from, to)
}
