package runpage

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/internal/figure"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

// maxCauses is how many causes one rebalance names.
const maxCauses = 4

// rebalance is a generation that members saw, or the return of a static member to one.
type rebalance struct {
	Began, Ended time.Duration
	Generation   int32
	Cause        string
	// Assigned counts the partitions that were handed out, and Moved those of them that changed hands.
	Assigned, Moved            int
	LongestUnread, TotalUnread time.Duration
	// memberIDs has the id under which each client took part.
	memberIDs map[string]string
}

func (r *rebalance) add(h handover) {
	r.Assigned++
	if h.moved {
		r.Moved++
	}
	r.LongestUnread, r.TotalUnread = max(r.LongestUnread, h.unread), r.TotalUnread+h.unread
}

type cause struct {
	at   time.Duration
	text string
	// ends is the generation that a coordinator said it ended.
	ends int32
}

// rebalances gathers those of one group.
type rebalances struct {
	all []*rebalance
	// These wait for their rebalance. What the members did serves only if no coordinator announced a cause.
	announced, suspected []cause
}

func (rs *rebalances) announce(at time.Duration, e event.GroupRebalancing) {
	rs.announced = append(rs.announced, cause{at, e.Cause, e.Generation})
}

// announceLate takes a polled announcement, which can come after its rebalance has ended. It serves only where the
// members show no cause, as when one was evicted.
func (rs *rebalances) announceLate(at time.Duration, e event.GroupRebalancing) {
	late := len(rs.all) > 0 && at-rs.all[len(rs.all)-1].Ended < time.Second
	if !late && len(rs.suspected) == 0 {
		rs.suspect(at, e.Cause)
	}
}

func (rs *rebalances) suspect(at time.Duration, text string) {
	rs.suspected = append(rs.suspected, cause{at: at, text: text})
}

// of returns the rebalance that a join or an assignment is part of. A client that comes to a generation again under
// another member id begins a new one: it is a static member that restarted, or the group was lost and counts anew.
func (rs *rebalances) of(e *history.Line) *rebalance {
	r := rs.latestIn(e.Generation)
	if r == nil {
		r = rs.begin(e.Time, e.Generation)
	} else if id, tookPart := r.memberIDs[e.Client]; tookPart && id != e.Member {
		stayed := r.memberIDs
		r = rs.begin(e.Time, e.Generation)
		maps.Copy(r.memberIDs, stayed)
	}
	r.Ended, r.memberIDs[e.Client] = e.Time, e.Member
	return r
}

func (rs *rebalances) latestIn(generation int32) *rebalance {
	for _, r := range slices.Backward(rs.all) {
		if r.Generation == generation {
			return r
		}
	}
	return nil
}

func (rs *rebalances) begin(at time.Duration, generation int32) *rebalance {
	later := slices.IndexFunc(rs.announced, func(c cause) bool { return c.ends >= generation })
	if later < 0 {
		later = len(rs.announced)
	}
	causes := rs.announced[:later]
	if len(causes) == 0 {
		causes = rs.suspected
	}
	rs.announced, rs.suspected = rs.announced[later:], nil
	r := &rebalance{Began: at, Generation: generation, Cause: joinCauses(causes), memberIDs: map[string]string{}}
	if len(causes) > 0 {
		r.Began = causes[0].at
	}
	rs.all = append(rs.all, r)
	return r
}

func joinCauses(causes []cause) string {
	var texts []string
	for _, c := range first(maxCauses, causes).Rows {
		texts = append(texts, c.text)
	}
	if len(causes) > maxCauses {
		texts = append(texts, "and "+figure.Count(len(causes)-maxCauses)+" more")
	}
	return strings.Join(texts, "; ")
}
