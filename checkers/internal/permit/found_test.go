package permit_test

import (
	"testing"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

// Campaigns found these in runs of a sound broker. Each needs a coincidence that no scenario brings about reliably.

func TestARetryIsRenumberedByALeaderThatLackedItsPredecessor(t *testing.T) {
	twice := func(end int64) *story {
		s := newStory().cluster(uncleanOn).write(0, "a").send("b").elect(2, unclean, end).elect(1, unclean, 2)
		return s.ack(2, "b").retried().final(0, "a b b")
	}
	cases{
		"it lacked the record before": {twice(0), "1 by " + uncleanOn},
		"it had that":                 {twice(1), "1 unpermitted"},
	}.run(t, checkers.Duplicate)
}

func TestAStaleLeaderCommitsOnAReplicaThatACrashMadeIneligible(t *testing.T) {
	change := func(s *story, isr ...int32) *story {
		return s.event(event.PartitionChanged{TopicPartition: orders, Leader: 1, Replicas: []int32{1, 2, 3}, ISR: isr})
	}
	lost := func(s *story) *story {
		return s.write(0, "a").fault("power-loss", 1).returns(1).elect(1, event.ElectedLastKnown, 0).final(0, "")
	}
	crashed := func() *story { return change(change(newStory(), 1, 2), 1).fault("kill", 2).returns(2) }
	cases{
		"it crashed while the ISR was short": {lost(crashed()), "1 by more crashes than min.insync.replicas=2 tolerates"},
		"it had rejoined since":              {lost(change(crashed(), 1, 2)), "1 unpermitted"},
	}.run(t, checkers.LostWrite)
}

func TestADamagedBaseOffsetMakesAReadPassItsBatch(t *testing.T) {
	passed := func(broker int) *story {
		return newStory().write(0, "a b c").fault("corrupt", broker).poll(0, "a - c").final(0, "a b c")
	}
	cases{
		"on the leader": {passed(1), "1 by a corrupted log"},
		"on a follower": {passed(2), "1 unpermitted"},
	}.run(t, checkers.PollSkip)
}

func TestAGroupPassesAbortedRecordsWhoseMarkerIsThenLost(t *testing.T) {
	// The marker of x is at offset 5, and the marker of y commits both.
	passed := func(how event.Election) *story {
		g := annBegan(readsCommitted).then(func(s *story) { s.cluster(uncleanOn).transact(1, 4, "x").aborts(1) }).work("ann", 0, whole)
		g.elect(2, how, 5).transact(2, 5, "y").commits(2, history.OK)
		return g.work("ann", 5, "y").shows(whole + " x y")
	}
	cases{
		"an unclean election": {passed(unclean), "1 by " + uncleanOn},
		"a clean one":         {passed(isr), "1 unpermitted"},
	}.run(t, checkers.Unseen)
}

func TestAPollPassesAnAbortedRecordThatALaterOneIsTakenFor(t *testing.T) {
	// The marker of x is at offset 2. The next transaction's record gets the answer that x got, and its marker commits x.
	passed := func(how event.Election) *story {
		s := uncleanStory().write(0, "a").transact(1, 1, "x").aborts(1).write(3, "b").poll(0, "a - - b").isolated()
		return s.elect(2, how, 2).transact(2, 1, "y").commits(2, history.OK).shows("a x")
	}
	cases{
		"an unclean election": {passed(unclean), ""}, // It is told as part of the loss.
		"a clean one":         {passed(isr), "1 unpermitted"},
	}.run(t, checkers.PollSkip)
}
