package permit_test

import (
	"testing"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

func TestATransactionDatedInTheFutureDoesNotTimeOut(t *testing.T) {
	jump := func(broker int, by string) *story {
		return newStory().coordinatedBy(1, 0, event.ElectedAtCreation).
			fault("clock-jump", broker).with(func(e *history.Entry) { e.Fault.Text += " by " + by })
	}
	undo := func(s *story) *story {
		return s.fault("clock-jump").with(func(e *history.Entry) { e.Fault.Phase = history.Undone })
	}
	cases{
		"the coordinator's clock": {undo(jump(1, "2h").transact(1, 0, "a")).stall("audit"), "1 by transaction.timeout.ms"},
		"another broker's clock":  {undo(jump(2, "2h").transact(1, 0, "a")).stall("audit"), "1 unpermitted"},
		"a clock that was behind": {undo(jump(1, "-2h").transact(1, 0, "a")).stall("audit"), "1 unpermitted"},
		"a jump long made up for": {undo(jump(1, "1ns").transact(1, 0, "a")).stall("audit"), "1 unpermitted"},
		"a jump undone before":    {undo(jump(1, "2h")).transact(1, 0, "a").stall("audit"), "1 unpermitted"},
		"the transaction ended":   {undo(jump(1, "2h").transact(1, 0, "a").aborts(1)).stall("audit"), "1 unpermitted"},
	}.run(t, checkers.Stuck)
}
