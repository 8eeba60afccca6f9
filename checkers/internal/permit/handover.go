package permit

import (
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
)

// halfHandedOver permits a partition to have no owner, if a static member kept it into a later generation, lost it,
// and came back to that same generation. A cooperative rebalance gives a moving partition to nobody, and relies on
// its owner to revoke it and ask for a second round. A static member that returns owning nothing asks for none.
func (g *Group) halfHandedOver(stall *history.Entry) Permit {
	t := g.lastTenure(stall)
	if t == nil || t.Revoke == nil || t.Revoke.Reason != history.RevokeLost {
		return Permit{}
	}
	m := t.Member
	before, after := m.JoinBy(t.Revoke.Time), m.JoinBy(stall.Time)
	if m.Settings.Instance == "" || m.Settings.ConsumerProtocol || before == after || !sameGenerationPast(t.Assign.Generation, before, after) {
		return Permit{}
	}
	return grant("an unfinished cooperative rebalance", "%s lost the partition before it could hand it over, and as a static member came back without a rebalance", m.Client)
}

func sameGenerationPast(generation int32, a, b *facts.Request) bool {
	return a != nil && b != nil && a.Done.Generation > generation && a.Done.Generation == b.Done.Generation
}

// neverTold permits a partition to have no owner, if a member that has been given nothing since it last joined had
// got no answer to the join before. The coordinator announces an assignment once, and that join can still arrive
// and take the announcement to a connection that nobody reads.
func (g *Group) neverTold(stall *history.Entry) Permit {
	if t := g.lastTenure(stall); t != nil && (t.Revoke == nil || t.Revoke.Time > stall.Time) {
		return Permit{}
	}
	for _, m := range g.seen.Members {
		joins := facts.Before(m.Joins, stall.Time)
		if !m.Settings.ConsumerProtocol || m.Successor != nil || len(joins) < 2 {
			continue
		}
		late, last := joins[len(joins)-2], joins[len(joins)-1]
		if late.Done != nil && late.Done.Type == history.Unknown && last == m.JoinBy(stall.Time) && !g.assignedSince(m, last.Invoke.Time) {
			return grant("a late join", "%s got no answer to a join and joined again, so the first could still arrive and be answered with its assignment", m.Client)
		}
	}
	return Permit{}
}

func (g *Group) assignedSince(m *facts.Member, since time.Duration) bool {
	return slices.ContainsFunc(g.seen.Shares, func(s *facts.Share) bool {
		return slices.ContainsFunc(s.Tenures, func(t *facts.Tenure) bool { return t.Member == m && t.Assign.Time >= since })
	})
}

// lastTenure is the last that had begun, in the partition of a stall and by its time, or nil.
func (g *Group) lastTenure(stall *history.Entry) *facts.Tenure {
	for _, s := range g.seen.Shares {
		if tenures := s.TenuresBy(stall.Time); s.Topic == stall.Topic && s.Partition == stall.Partition && len(tenures) > 0 {
			return tenures[len(tenures)-1]
		}
	}
	return nil
}
