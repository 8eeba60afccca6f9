package permit_test

import (
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
)

func TestALateLeaveRemovesAMemberOnce(t *testing.T) {
	const late = "1 by a late leave"
	back := func(settings string, leave history.Type) *groupStory {
		return annOwns(settings+" max.poll.interval.ms=9000000").revoke("ann").attempt("ann", history.OpLeave, leave).own("ann", 2)
	}
	again := func(g *groupStory) *story { return g.revoke("ann").leave("bob").own("ann", 4).own("bob", 5).story }
	cases{
		"it got no answer":        {back(kip848, history.Unknown).own("bob", 3).story, late},
		"it was answered":         {back(kip848, history.OK).own("bob", 3).story, "1 unpermitted"},
		"a new member id":         {back("", history.Unknown).own("bob", 3).story, "1 unpermitted"},
		"still a member after it": {back(kip848, history.Unknown).own("bob", 3).beat("ann").story, "1 unpermitted"},
		"twice by one leave":      {again(back(kip848, history.Unknown).own("bob", 3)), late + ", 1 unpermitted"},
		"an hour later":           {back(kip848, history.Unknown).idle(3600).beat("ann").own("bob", 3).story, "1 unpermitted"},
		"another broker was slow": {back(kip848, history.Unknown).suffers("delay", time.Hour, 2).recovers("delay").idle(3600).beat("ann").own("bob", 3).story, "1 unpermitted"},
		"held up for an hour":     {back(kip848, history.Unknown).suffers("delay", time.Hour, 1).recovers("delay").idle(3600).beat("ann").own("bob", 3).story, late},
	}.run(t, checkers.DoubleOwnership)
}

func TestAnEvictionEndsOneMembership(t *testing.T) {
	evicted := func(member string, unanswered int) *groupStory {
		g := annOwns(kip848).suffers("evict", 0)
		f := g.last().Fault
		f.Groups, f.Member, f.Took, f.Unanswered = []string{"billing"}, member, time.Second, unanswered
		return g
	}
	rejoined := func(unanswered int) *groupStory {
		return evicted("ann", unanswered).idle(2).revoke("ann").own("ann", 2)
	}
	cases{
		"evicted":                  {evicted("ann", 0).own("bob", 2).story, ""},
		"renewed while it waited":  {evicted("ann", 0).beat("ann").own("bob", 2).story, ""},
		"renewed after its answer": {evicted("ann", 0).idle(2).beat("ann").own("bob", 2).story, "1 unpermitted"},
		"another was evicted":      {evicted("eve", 0).own("bob", 2).story, "1 unpermitted"},
		"back under the same id":   {rejoined(0).own("bob", 3).story, "1 unpermitted"},
		"a request was still out":  {rejoined(1).own("bob", 3).story, "1 by a late leave"},
	}.run(t, checkers.DoubleOwnership)
}

func TestATwinsJoinReplacesOneMember(t *testing.T) {
	// bob is ann's twin, and eve takes the partition.
	ghost := func() *groupStory {
		return newGroup(static).attempt("bob", history.OpJoin, history.Unknown).own("ann", 1).own("eve", 2)
	}
	cases{
		"once":  {ghost().story, "1 by a replaced static member"},
		"twice": {ghost().revoke("ann").revoke("eve").own("ann", 3).own("eve", 4).story, "1 by a replaced static member, 1 unpermitted"},
	}.run(t, checkers.DoubleOwnership)
}

func TestAnAssignmentIsWithdrawnBeforeItIsTakenUp(t *testing.T) {
	const withdrawn = "1 by a withdrawn assignment"
	// answered gives ann's heartbeat, which was sent before some steps, its answer in an epoch.
	answered := func(g *groupStory, epoch int32, steps func(*groupStory)) *groupStory {
		heartbeat := g.begin("ann", history.OpHeartbeat).open["ann"]
		steps(g)
		g.open["ann"], g.generations["ann"] = heartbeat, epoch
		return g.end("ann", history.OK)
	}
	joined := func(settings string) *groupStory { return newGroup(settings).join("ann", 1) }
	takes := func(g *groupStory) { g.assign("ann") }
	commits := func(g *groupStory) { g.commit("ann", 0) }
	cases{
		"its heartbeat was under way": {answered(joined(kip848), 2, takes).own("bob", 2).story, withdrawn},
		"it got no answer":            {joined(kip848).attempt("ann", history.OpHeartbeat, history.Unknown).assign("ann").own("bob", 4).story, withdrawn},
		"two epochs ago":              {joined(kip848).attempt("ann", history.OpHeartbeat, history.Unknown).join("ann", 2).own("ann", 3).own("bob", 4).story, "1 unpermitted"},
		"that left its epoch":         {answered(joined(kip848), 1, takes).own("bob", 2).story, "1 unpermitted"},
		"it was sent afterwards":      {answered(joined(kip848).assign("ann"), 2, func(*groupStory) {}).own("bob", 2).story, "1 unpermitted"},
		"the classic protocol":        {answered(joined(""), 2, takes).own("bob", 2).story, "1 unpermitted"},
		"it was committing":           {answered(joined(kip848), 2, commits).own("bob", 2).assign("ann").story, withdrawn},
		"it committed afterwards":     {answered(joined(kip848), 2, func(*groupStory) {}).commit("ann", 0).own("bob", 2).assign("ann").story, "1 unpermitted"},
	}.run(t, checkers.DoubleOwnership)
}
