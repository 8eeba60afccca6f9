package permit_test

import (
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
)

func TestAGroupStuckWithoutACoordinator(t *testing.T) {
	cases{
		"with a coordinator":  {annOwns("").giveUp().story, "1 unpermitted"},
		"with none electable": {annOwns("").leaderless().giveUp().story, "1 by no electable replica"},
	}.run(t, checkers.Stuck)
}

func TestAGroupStuckBehindASlowMember(t *testing.T) {
	slow := func(seconds int) *groupStory {
		return annBegan("max.poll.interval.ms=5000").fetch("ann", 0, "a").idle(seconds).finish("ann", 0, "a")
	}
	elsewhere := func(g *groupStory) *story { return g.giveUp().with(func(e *history.Entry) { e.Partition = 1 }) }
	const slowly = "max.poll.interval.ms=5000 group.protocol=consumer"
	incremental := func() *groupStory {
		return annBegan(slowly).fetch("ann", 0, "a").idle(5).finish("ann", 0, "a")
	}
	cases{
		"too slow to take up another partition": {elsewhere(incremental()), "1 by max.poll.interval.ms"},
		"another member was long gone":          {elsewhere(annBegan(slowly).beat("bob").idle(200).fetch("ann", 0, "a").idle(5).finish("ann", 0, "a")), "1 by max.poll.interval.ms"},
		"another member could have":             {elsewhere(incremental().beat("bob")), "1 unpermitted"},
		"too slow ever to poll":                 {slow(5).giveUp().story, "1 by max.poll.interval.ms"},
		"just fast enough":                      {slow(4).giveUp().story, "1 unpermitted"},
		"slow once, long ago":                   {slow(5).idle(60).giveUp().story, "1 unpermitted"},
		"slow in another place":                 {slow(5).giveUp().with(func(e *history.Entry) { e.Partition = 1 }), "1 unpermitted"},
	}.run(t, checkers.Stuck)
}

func TestAGroupStuckWithoutAPosition(t *testing.T) {
	const none = "auto.offset.reset=none"
	cases{
		"nothing was committed": {annOwns(none).told("ann", -1).giveUp().story, "1 by " + none},
		"it has a position":     {annOwns(none).resume("ann", 1).giveUp().final(0, whole), "1 unpermitted"},
		"retention passed that": {annOwns(none).resume("ann", 1).giveUp().final(2, "c d").expiring(), "1 by " + none},
		"nobody was given it":   {newGroup(none).join("ann", 1).giveUp().story, "1 unpermitted"},
	}.run(t, checkers.Stuck)
}

func TestAnAssignmentDatedInTheFutureHoldsUpTheNext(t *testing.T) {
	jumped := func(settings string, by time.Duration, broker int) *groupStory {
		return newGroup(settings).join("ann", 1).suffers("clock-jump", by, broker).rebalancing().recovers("clock-jump").idle(60)
	}
	const postponed = "1 by group.consumer.assignment.interval.ms"
	cases{
		"the coordinator's clock":         {jumped(kip848, time.Hour, 1).giveUp().story, postponed},
		"the same, by polling":            {jumped(kip848, time.Hour, 1).giveUp().byPolling(), postponed},
		"another broker's clock":          {jumped(kip848, time.Hour, 2).giveUp().story, "1 unpermitted"},
		"a jump made up for":              {jumped(kip848, 10*time.Second, 1).giveUp().story, "1 unpermitted"},
		"a jump back":                     {jumped(kip848, -time.Hour, 1).giveUp().story, "1 unpermitted"},
		"a jump before any join":          {newGroup(kip848).suffers("clock-jump", time.Hour, 1).recovers("clock-jump").join("ann", 1).rebalancing().giveUp().story, "1 unpermitted"},
		"the classic protocol":            {jumped("", time.Hour, 1).giveUp().story, "1 unpermitted"},
		"the rebalance ended":             {jumped(kip848, time.Hour, 1).settled(1).giveUp().story, "1 unpermitted"},
		"a later coordinator did not say": {jumped(kip848, time.Hour, 1).settled(1).moveTo(2, isr).giveUp().story, postponed},
		"the partition is owned":          {jumped(kip848, time.Hour, 1).beat("ann").assign("ann").giveUp().story, "1 unpermitted"},
	}.run(t, checkers.Stuck)
}

func TestAGroupStuckBehindALateRequest(t *testing.T) {
	joined := func(settings string, first history.Type) *groupStory {
		return newGroup(settings).attempt("ann", history.OpJoin, first).join("ann", 1)
	}
	beaten := func() *groupStory {
		return newGroup(kip848).join("ann", 1).attempt("ann", history.OpHeartbeat, history.Unknown)
	}
	cases{
		"the first join got no answer": {joined(kip848, history.Unknown).giveUp().story, "1 by a late join"},
		"it left after the stall":      {joined(kip848, history.Unknown).rebalancing().settled(1).giveUp().rebalancing().story, "1 by a late join"},
		"the first join was refused":   {joined(kip848, history.Fail).giveUp().story, "1 unpermitted"},
		"the classic protocol":         {joined("", history.Unknown).giveUp().story, "1 unpermitted"},
		"a new epoch long after it":    {joined(kip848, history.Unknown).idle(60).join("ann", 2).giveUp().story, "1 unpermitted"},
		"another owns the partition":   {joined(kip848, history.Unknown).own("bob", 1).giveUp().story, "1 unpermitted"},
		"the member is gone":           {joined(kip848, history.Unknown).idle(60).giveUp().story, "1 unpermitted"},
		"nothing was ever assigned":    {joined(kip848, history.Unknown).rebalancing().giveUp().story, "1 unpermitted"},
		"a heartbeat got no answer":    {beaten().beat("ann").giveUp().story, "1 by a late heartbeat"},
		"its coordinator had moved":    {beaten().because("NOT_COORDINATOR").beat("ann").giveUp().story, "1 unpermitted"},
		"its epoch is long past":       {beaten().join("ann", 2).join("ann", 3).giveUp().story, "1 unpermitted"},
	}.run(t, checkers.Stuck)
}

func TestAGroupStuckHalfwayThroughAHandOver(t *testing.T) {
	const unfinished = "1 by an unfinished cooperative rebalance"
	returned := func(settings string, before, after int32) *story {
		return annOwns(settings).join("ann", before).revoke("ann").because(history.RevokeLost).idle(1).join("ann", after).giveUp().story
	}
	cases{
		"no rebalance followed":   {returned(static, 2, 2), unfinished},
		"a rebalance followed":    {returned(static, 2, 3), "1 unpermitted"},
		"nothing was being moved": {returned(static, 1, 1), "1 unpermitted"},
		"a dynamic member":        {returned("", 2, 2), "1 unpermitted"},
		"killed once it revoked":  {annOwns(static).join("ann", 2).revoke("ann").kill("ann").join("ann", 2).giveUp().story, unfinished},
		"killed while it joined":  {annOwns(static).begin("ann", history.OpJoin).join("bob", 2).kill("ann").join("ann", 2).giveUp().story, unfinished},
		"back for that rebalance": {annOwns(static).begin("ann", history.OpJoin).kill("ann").join("ann", 2).giveUp().story, "1 unpermitted"},
		"an eager member":         {annOwns(static).revoke("ann").join("ann", 2).kill("ann").join("ann", 2).giveUp().story, "1 unpermitted"},
	}.run(t, checkers.Stuck)
}

func TestAGroupWhoseMembersWereToldThatItDoesNotExist(t *testing.T) {
	told := func(g *groupStory) *groupStory {
		g.cluster(uncleanOn)
		return g.attempt("ann", history.OpHeartbeat, history.Fail).because(history.ReasonNoGroup).idle(60)
	}
	lost := func() *groupStory { return told(annOwns(kip848).moveTo(2, unclean)) }
	cases{
		"the group was lost":     {lost().giveUp().story, "1 by " + uncleanOn},
		"lost for no reason":     {told(annOwns(kip848).moveTo(2, isr)).giveUp().story, "1 unpermitted"},
		"another member lives":   {lost().own("bob", 1).giveUp().story, "1 unpermitted"},
		"another cannot join":    {lost().attempt("bob", history.OpJoin, history.Fail).giveUp().story, "1 unpermitted"},
		"deleted once empty":     {told(annOwns(kip848).idle(10).settled(0)).probe(-1).giveUp().story, "1 by an empty group"},
		"deleted in the session": {told(annOwns(kip848).idle(9).settled(0)).probe(-1).giveUp().story, "1 unpermitted"},
		"it still has offsets":   {told(annOwns(kip848).commit("ann", 1).idle(10).settled(0)).probe(1).giveUp().story, "1 unpermitted"},
	}.run(t, checkers.Stuck)
}

func TestAGroupWhoseStaticMemberWasShutOut(t *testing.T) {
	const shutOut = "1 by group.instance.id"
	halted := func(g *groupStory, reason string) *story {
		return g.by("ann", history.Entry{Type: history.Fail, Op: history.OpHalt, Reason: reason}).idle(60).giveUp().story
	}
	claim := func(g *groupStory, outcome history.Type) *groupStory {
		return g.begin("ann", history.OpJoin).anonymously().end("ann", outcome)
	}
	fenced := func(g *groupStory) *story { return halted(g, history.ReasonInstanceFenced) }
	refused := func(g *groupStory) *story {
		return halted(g.attempt("ann", history.OpJoin, history.Fail), history.ReasonInstanceTaken)
	}
	restarted := func() *groupStory { return claim(claim(newGroup(static), history.OK).kill("ann"), history.OK) }
	const both = static + " " + kip848
	cases{
		"its own first join came late":    {fenced(claim(claim(newGroup(static), history.Unknown), history.OK)), shutOut},
		"it only joined again":            {fenced(claim(newGroup(static), history.OK).join("ann", 2)), "1 unpermitted"},
		"a new coordinator went back":     {fenced(restarted().moveTo(2, isr)), shutOut},
		"the same coordinator did":        {fenced(restarted()), "1 unpermitted"},
		"its earlier life has a session":  {refused(annOwns(both).kill("ann").idle(9)), shutOut},
		"that session had ended":          {refused(annOwns(both).kill("ann").idle(11)), "1 unpermitted"},
		"a new coordinator began it anew": {refused(annOwns(both).kill("ann").idle(9).moveTo(2, isr).idle(9)), shutOut},
		"its earlier life had left":       {refused(annOwns(both).leave("ann").kill("ann")), "1 unpermitted"},
	}.run(t, checkers.Stuck)
}

func TestAGroupThatHadFinishedIsNotStuck(t *testing.T) {
	setBack := func(first history.Type, last int64) *story {
		return annBegan("").work("ann", 0, whole).try("ann", 1, first).commit("ann", last).probe(1).giveUp().final(0, whole)
	}
	cases{
		"a late commit set it back": {setBack(history.Unknown, 4), ""},
		"it had not finished":       {setBack(history.Unknown, 3), "1 unpermitted"},
		"no commit was late":        {setBack(history.OK, 4), "1 unpermitted"},
	}.run(t, checkers.Stuck)
}
