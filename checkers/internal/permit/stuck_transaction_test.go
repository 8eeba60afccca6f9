package permit_test

import (
	"testing"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

const readsCommitted = "isolation.level=read_committed"

func TestATransactionHangsWithoutItsMarker(t *testing.T) {
	cut := func(settings string) *story {
		return newStory().cluster(uncleanOn).consumer(settings).transact(1, 0, "a").aborts(1).elect(2, unclean, 1)
	}
	goesOnAs := func(id int64) *story {
		s := cut(readsCommitted).event(event.BecameFollower{TopicPartition: orders, Broker: 1}).transact(2, 1, "b").aborts(2)
		for i := range s.Entries {
			if e := &s.Entries[i]; e.Op == history.OpEnd {
				e.Producer = &history.Producer{ID: id * (e.Transaction - 1)}
			}
		}
		return s.stall("audit")
	}
	cases{
		"its marker was lost":          {cut(readsCommitted).stall("audit"), "1 by " + uncleanOn},
		"the reader does not wait":     {cut("").stall("audit"), "1 unpermitted"},
		"the next marker closed it":    {goesOnAs(0), "1 unpermitted"},
		"that had another producer id": {goesOnAs(1000), "1 by " + uncleanOn},
	}.run(t, checkers.Stuck)
}

func TestATransactionDatedInTheFutureDoesNotTimeOut(t *testing.T) {
	jump := func(broker int, by string) *story {
		return newStory().consumer(readsCommitted).coordinatedBy(1, 0, event.ElectedAtCreation).
			fault("clock-jump", broker).with(func(e *history.Entry) { e.Fault.Text += " by " + by })
	}
	undo := func(s *story) *story {
		return s.fault("clock-jump").with(func(e *history.Entry) { e.Fault.Phase = history.Undone })
	}
	cases{
		"the coordinator's clock":  {undo(jump(1, "2h").transact(1, 0, "a")).stall("audit"), "1 by transaction.timeout.ms"},
		"the same, without events": {undo(jump(1, "2h").transact(1, 0, "a")).stall("audit").withoutEvents(), "1 by transaction.timeout.ms"},
		"another broker's clock":   {undo(jump(2, "2h").transact(1, 0, "a")).stall("audit"), "1 unpermitted"},
		"a clock that was behind":  {undo(jump(1, "-2h").transact(1, 0, "a")).stall("audit"), "1 unpermitted"},
		"a jump long made up for":  {undo(jump(1, "1ns").transact(1, 0, "a")).stall("audit"), "1 unpermitted"},
		"a jump undone before":     {undo(jump(1, "2h")).transact(1, 0, "a").stall("audit"), "1 unpermitted"},
		"the transaction ended":    {undo(jump(1, "2h").transact(1, 0, "a").aborts(1)).stall("audit"), "1 unpermitted"},
	}.run(t, checkers.Stuck)
}
