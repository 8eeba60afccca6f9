package facts

import (
	"slices"
	"sort"
	"time"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
)

// GivenUp is when the member revoked the partition, asked to leave or was restarted, or else fold.Never.
func (t *Ownership) GivenUp() time.Duration {
	m, at := t.Member, fold.Never
	for _, end := range []*history.Line{t.Revoke, m.Successor} {
		if end != nil {
			at = min(at, end.Time)
		}
	}
	if earlier := len(Before(m.Leaves, t.Assign.Time)); earlier < len(m.Leaves) {
		at = min(at, m.Leaves[earlier].Invoke.Time)
	}
	return at
}

// IsOver reports whether the member had given the partition up by a time.
func (t *Ownership) IsOver(at time.Duration) bool { return t.GivenUp() <= at }

// Renewals are the member's renewals up to the end of the ownership.
func (t *Ownership) Renewals() []*Request {
	if t.Revoke == nil {
		return t.Member.Renewals
	}
	return Before(t.Member.Renewals, t.Revoke.Time)
}

// MayBeEvicted reports whether a timeout or an administrator can have removed the member by a time, given its renewals.
func (t *Ownership) MayBeEvicted(at time.Duration, renewals []*Request) bool {
	return t.Member.SafeUntil(renewals) <= at
}

// SafeUntil is the first time at which a timeout or an administrator can have removed the member. That is never before
// it sent the last of its renewals. With no renewal at all, nothing bounds the session.
func (m *Member) SafeUntil(renewals []*Request) time.Duration {
	if len(renewals) == 0 {
		return -fold.Never
	}
	last := renewals[len(renewals)-1]
	until := last.Invoke.Time + m.Settings.SessionTimeout
	// The rebalance timeout runs from a moment after the member's last join, or under the consumer protocol after
	// its last assignment was asked for.
	for _, r := range slices.Backward(renewals) {
		until = min(until, r.Invoke.Time+m.Settings.MaxPollInterval)
		if until <= last.Invoke.Time || r.Invoke.Op == history.OpJoin || (m.Settings.ConsumerProtocol && r.Done.Generation > r.Invoke.Generation) {
			break
		}
	}
	// A member id can outlive an eviction, and a renewal that was sent after the answer shows that this one has.
	for _, f := range m.Evictions {
		if f.Fired() && f.Member == last.Done.Member && f.From+f.Took >= last.Invoke.Time {
			until = min(until, f.From)
		}
	}
	return max(until, last.Invoke.Time)
}

// GenerationsBefore is the part of Generations from before a time.
func (g *Group) GenerationsBefore(t time.Duration) []*history.Line {
	return g.Generations[:sort.Search(len(g.Generations), func(i int) bool { return g.Generations[i].Time >= t })]
}
