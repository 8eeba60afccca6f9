package permit

import (
	"cmp"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
)

// lateRequest is a request that can take a member's place from it, once. It is the member's own or a twin's, or else
// the nth that an evict left unanswered.
type lateRequest struct {
	request *facts.Request
	evict   *fold.Fault
	nth     int
}

// removedUnawares decides whether a request can have ended an ownership's membership by a time. The coordinator renews
// the session no more after that.
func (g *Group) removedUnawares(t *facts.Ownership, at time.Duration) Grant {
	m, renewals := t.Member, g.heeded(t, t)
	if len(renewals) == 0 || renewals[len(renewals)-1].Invoke.Time > at {
		return Grant{}
	}
	renewed, membership := renewals[len(renewals)-1], m.JoinBy(t.Assign.Time)
	for _, twin := range g.seen.Members {
		// Under the consumer protocol a twin is refused for as long as the member stays.
		if twin.IsTwinOf(m) && !m.Settings.ConsumerProtocol && g.spend(g.joinsLanding(twin, renewed.Invoke.Time, at), membership) {
			return grant(byReplacedStaticMember, "%s joined with the group.instance.id of %s, which works on until it is told", twin.Client, m.Client)
		}
	}
	if g.spend(g.lateLeaves(m, renewed.Done.Member, renewed.Invoke.Time, at), membership) {
		return grant(byLateLeave, "a request to remove %s got no answer, and its member id stayed the same, so the request could still remove it", m.Client)
	}
	return Grant{}
}

// spend charges the end of a membership to one of some requests, in order of time, unless each has ended another. It
// takes the latest, which leaves the most for earlier memberships.
func (g *Group) spend(requests []lateRequest, membership *facts.Request) bool {
	if slices.ContainsFunc(requests, func(r lateRequest) bool { ended, spent := g.spent[r]; return spent && ended == membership }) {
		return true
	}
	for _, r := range slices.Backward(requests) {
		if _, spent := g.spent[r]; !spent {
			g.spent[r] = membership
			return true
		}
	}
	return false
}

// arrivesBy is when a request has reached its broker, if it ever does.
func (r *Rules) arrivesBy(request *facts.Request) time.Duration {
	sent, end := request.Invoke, cmp.Or(request.Done, request.Invoke)
	if !wentUnanswered(request) {
		return end.Time
	}
	return r.released(way{sent.Client, end.Node, defaultTransit}, sent.Time, end.Time)
}

// mayLand reports whether a request can have taken effect between two times.
func (r *Rules) mayLand(request *facts.Request, from, to time.Duration) bool {
	return request.Invoke.Time <= to && request.Outcome() != history.Fail && r.arrivesBy(request) >= from
}
func (g *Group) joinsLanding(m *facts.Member, from, to time.Duration) (late []lateRequest) {
	for _, join := range m.Joins {
		if g.rules.mayLand(join, from, to) {
			late = append(late, lateRequest{request: join})
		}
	}
	return late
}

// lateLeaves lists the requests to remove a member id that were still on their way when it was last renewed. Under the
// consumer protocol a member keeps its id for life, and the coordinator cannot tell an old leave from a new one.
func (g *Group) lateLeaves(m *facts.Member, id string, renewed, by time.Duration) (late []lateRequest) {
	for _, f := range m.Evictions {
		// One that never fired is recorded at the end of the workload, long after it was asked for.
		if f.Member == id && (f.From <= by || !f.Fired()) && g.rules.released(administrator, f.From, f.From+f.Took) >= renewed {
			for nth := range min(f.Unanswered, len(m.Joins)) {
				late = append(late, lateRequest{evict: f, nth: nth})
			}
		}
	}
	for _, leave := range facts.Before(m.Leaves, renewed) {
		if m.Settings.ConsumerProtocol && g.rules.mayLand(leave, renewed, by) {
			late = append(late, lateRequest{request: leave})
		}
	}
	return late
}

// MayLand reports whether one of the group's requests can have taken effect between two times.
func (g *Group) MayLand(request *facts.Request, from, to time.Duration) bool {
	return g.rules.mayLand(request, from, to)
}
