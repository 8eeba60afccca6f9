package permit_test

import (
	"slices"
	"testing"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/placement"
)

func TestEachFurtherOutputNeedsItsOwnCause(t *testing.T) {
	done := func() *groupStory {
		return newPipeline(true).then(func(s *story) { s.cluster(uncleanOn) }).copies("ann", 1, 0, 0, "a1 b1 c1 d1").settles("ann", 1, 4, false, history.OK)
	}
	redo := func(g *groupStory, transaction int64, output string) *groupStory {
		return g.resume("ann", 3).copies("ann", transaction, 3, 2*transaction+1, output).settles("ann", transaction, 4, false, history.OK)
	}
	lost := func() *groupStory { return redo(done().moveTo(2, unclean).resigns(1), 2, "d2") }
	deposed := func(node int32) *groupStory {
		g := newPipeline(true).moveTo(2, isr).copies("ann", 1, 0, 0, "a1 b1 c1 d1").settles("ann", 1, 4, false, history.OK)
		return g.via(node).resume("ann", 3).via(2).copies("ann", 2, 3, 5, "d2").settles("ann", 2, 4, false, history.OK)
	}
	const twice, thrice = "a1 b1 c1 d1 - d2", "a1 b1 c1 d1 - d2 - d3"
	polled := deposed(1)
	polled.invoices(twice)
	retried := func(g *groupStory) *groupStory {
		for i := range g.Entries {
			g.Entries[i].Attempts *= 2
		}
		return g.then(func(s *story) { s.producer("enable.idempotence=false") })
	}
	moved := func() *groupStory {
		return retried(done()).copies("ann", 2, 4, 5, "d2").settles("ann", 2, 5, false, history.OK)
	}
	together := retried(newPipeline(true)).fetch("ann", 3, "d d")
	polls := len(together.Entries)
	together.copies("ann", 1, 3, 0, "d1 d2").settles("ann", 1, 5, false, history.OK)
	together.Entries = append(together.Entries[:polls], slices.DeleteFunc(together.Entries[polls:], func(e history.Entry) bool { return e.Op == history.OpPoll })...)
	cases{
		"one loss, one repeat":    {lost().invoices(twice), "1 by " + uncleanOn},
		"one loss, two repeats":   {redo(lost(), 3, "d3").invoices(thrice), "1 by " + uncleanOn + ", 1 unpermitted"},
		"a loss after the repeat": {redo(done(), 2, "d2").moveTo(2, unclean).invoices(twice), "1 unpermitted"},
		"a deposed coordinator":   {deposed(1).invoices(twice), "1 by a deposed coordinator"},
		"the same, by polling":    {polled.byPolling(), "1 by a deposed coordinator"},
		"the true coordinator":    {deposed(2).invoices(twice), "1 unpermitted"},
		"the input stands twice":  {moved().invoices(twice), "1 by enable.idempotence=false, 1 by a duplicate"},
		"twice in one poll":       {together.invoices("d1 d2"), "1 by enable.idempotence=false, 1 by a duplicate"},
		"and has three outputs":   {moved().copies("ann", 3, 4, 7, "d3").settles("ann", 3, 5, false, history.OK).invoices(thrice), "1 by enable.idempotence=false, 1 by a duplicate, 1 unpermitted"},
	}.run(t, checkers.Duplicate)
}

func TestLateOffsetsMoveOnlyWhatTheyHold(t *testing.T) {
	unanswered := func(version string, offset int64) *groupStory {
		g := newPipeline(true).then(func(s *story) { s.cluster("transaction.version=" + version) }).copies("ann", 1, 0, 0, "a1 b1")
		g.begin("ann", history.OpCommit, offset).last().Transaction = 1
		return g.end("ann", history.Unknown)
	}
	skipped := func(g *groupStory) *story {
		g.endBy("ann", 1, true, history.OK)
		return g.copies("ann", 2, 2, 3, "c1 d1").settles("ann", 2, 4, false, history.OK).invoices("- - - c1 d1")
	}
	cases{
		"they pass aborted work": {skipped(unanswered("1", 2)), "2 by a late offset commit"},
		"they pass only some":    {skipped(unanswered("1", 1)), "1 by a late offset commit, 1 unpermitted"},
		"they would be fenced":   {skipped(unanswered("2", 2)), "2 unpermitted"},
	}.run(t, checkers.Unseen)
	repeated := func(told int64) *story {
		g := unanswered("1", 2).settles("ann", 1, 2, false, history.OK).copies("ann", 2, 2, 3, "c1 d1").settles("ann", 2, 4, false, history.OK)
		return g.resume("ann", told).copies("ann", 3, 3, 6, "d2").settles("ann", 3, 4, false, history.OK).invoices("a1 b1 - c1 d1 - d2")
	}
	cases{
		"they take the group back": {repeated(2), "1 by a late offset commit"},
		"it went back elsewhere":   {repeated(3), "1 unpermitted"},
	}.run(t, checkers.Duplicate)
}

func TestAStalledPipelineOwesWhatItCommitted(t *testing.T) {
	aborted := func() *groupStory {
		return newPipeline(true).copies("ann", 1, 0, 0, "a1 b1 c1 d1").settles("ann", 1, 4, true, history.OK)
	}
	elsewhere := aborted().leaderless().giveUp()
	elsewhere.last().Partition = 1
	cases{
		"it could not go on":        {aborted().leaderless().giveUp().invoices(""), "4 by no electable replica"},
		"it had committed past one": {aborted().probe(1).leaderless().giveUp().invoices(""), "1 unpermitted, 3 by no electable replica"},
		"another partition stalled": {elsewhere.invoices(""), "4 unpermitted"},
	}.run(t, checkers.Unseen)
}

func TestAPipelineIsStuckIfNoMemberCanWrite(t *testing.T) {
	without := func(clients ...string) *story {
		g := newPipeline(true)
		g.halts(3)
		for _, client := range clients {
			state := event.TopicPartition{Topic: "__transaction_state", Partition: placement.PartitionFor(client, 50)}
			g.event(event.PartitionChanged{TopicPartition: state, Leader: event.NoLeader, Replicas: []int32{3}, ISR: []int32{3}})
		}
		return g.giveUp().story
	}
	cases{
		"neither has a coordinator": {without("ann", "bob"), "1 by no electable replica"},
		"one could take over":       {without("ann"), "1 unpermitted"},
	}.run(t, checkers.Stuck)
}

func TestTwoMembersCommitOnePartition(t *testing.T) {
	shared := func(protocol string, heartbeat history.Type, between func(*groupStory)) *story {
		g := newPipeline(true)
		for _, c := range g.Header.Clients[3:] {
			c.Config["group.protocol"] = protocol
		}
		g.revoke("ann").attempt("ann", history.OpHeartbeat, heartbeat).assign("ann").reset("ann", 0)
		between(g.copies("ann", 1, 0, 0, "a1 b1 c1 d1").settles("ann", 1, 4, false, history.OK))
		return g.own("bob", 4).resume("bob", 3).copies("bob", 1, 3, 5, "d2").settles("bob", 1, 4, false, history.OK).invoices("a1 b1 c1 d1 - d2")
	}
	goesOn, revokes := func(*groupStory) {}, func(g *groupStory) { g.revoke("ann") }
	cases{
		"one's assignment was withdrawn": {shared("consumer", history.Unknown, goesOn), "1 by a withdrawn assignment"},
		"it had given the partition up":  {shared("consumer", history.Unknown, revokes), "1 unpermitted"},
		"nothing withdrew it":            {shared("consumer", history.OK, goesOn), "1 unpermitted"},
		"the classic protocol":           {shared("classic", history.Unknown, goesOn), "1 unpermitted"},
	}.run(t, checkers.Duplicate)
}
