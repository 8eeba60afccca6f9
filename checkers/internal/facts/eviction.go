package facts

import (
	"slices"
	"sort"
	"time"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
)

// IsOver reports whether, by a time, the member had revoked the partition, asked to leave, or been restarted,
// or an administrator had asked to remove it.
func (t *Ownership) IsOver(at time.Duration) bool {
	m := t.Member
	if (t.Revoke != nil && t.Revoke.Time <= at) || (m.Successor != nil && m.Successor.Time <= at) {
		return true
	}
	if slices.ContainsFunc(m.Evictions, func(f *fold.Fault) bool { return f.From <= at && f.Member == t.Assign.Member }) {
		return true
	}
	leaves := Before(m.Leaves, at+1)
	return len(leaves) > 0 && leaves[len(leaves)-1].Invoke.Time >= t.Assign.Time
}

// Renewals are the member's renewals up to the end of the ownership.
func (t *Ownership) Renewals() []*Request {
	if t.Revoke == nil {
		return t.Member.Renewals
	}
	return Before(t.Member.Renewals, t.Revoke.Time)
}

// MayBeEvicted reports whether a timeout can have removed the member by a time, given its renewals. One that was
// sent after that time shows that none had. With no renewal at all, nothing bounds the session.
func (t *Ownership) MayBeEvicted(at time.Duration, renewals []*Request) bool {
	if len(renewals) == 0 {
		return true
	}
	last, settings := renewals[len(renewals)-1], t.Member.Settings
	if last.Invoke.Time+settings.SessionTimeout <= at {
		return true
	}
	if last.Invoke.Time > at {
		return false
	}
	// The rebalance timeout runs from a moment after the member's last join, or under the consumer protocol after
	// its last assignment was asked for.
	for _, r := range slices.Backward(renewals) {
		if r.Invoke.Time+settings.MaxPollInterval <= at {
			return true
		}
		if r.Invoke.Op == history.OpJoin || (settings.ConsumerProtocol && r.Done.Generation > r.Invoke.Generation) {
			break
		}
	}
	return false
}

// GenerationsBefore is the part of Generations from before a time.
func (g *Group) GenerationsBefore(t time.Duration) []*history.Entry {
	return g.Generations[:sort.Search(len(g.Generations), func(i int) bool { return g.Generations[i].Time >= t })]
}
