package permit_test

import (
	"testing"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

func TestProducerEpochHandedOutTwice(t *testing.T) {
	const permitted = "1 by more crashes than min.insync.replicas=2 tolerates"
	begin := func() *story { return newStory().coordinatedBy(1, 0, event.ElectedAtCreation) }
	first := func(s *story) *story { return s.transact(1, 0, "a").commits(1, history.OK) }
	move := func(s *story, how event.Election) *story { return s.fault("power-loss", 1, 2).coordinatedBy(2, 1, how) }
	second := func(s *story, offset int64) *story { return s.transact(2, offset, "x").commits(2, history.OK) }
	unanswered := func() *story {
		return begin().send("a").with(func(e *history.Entry) { e.Transaction = 1 }).giveUp("a")
	}
	lose := func(s *story) *story { return move(s, event.ElectedLastKnown) }
	cases{
		"the coordinator lost its log": {second(lose(first(begin())), 0).shows("a"), permitted},
		"the coordinator only moved":   {second(move(first(begin()), event.ElectedFromISR), 0).shows("a"), "1 unpermitted"},
		"the loss came before both":    {second(first(lose(begin())), 0).shows("a"), "1 unpermitted"},
		"the loss came after both":     {lose(second(first(begin()), 0)).shows("a"), "1 unpermitted"},
		"the new record was read":      {second(lose(first(begin())), 0).poll(0, "x").shows("a"), "1 unpermitted"},
		"the old record is gone":       {second(lose(first(begin())), 0).shows("x"), "1 unpermitted"},
		"within one transaction":       {lose(begin().transact(1, 0, "a")).transact(1, 0, "x").shows("a"), "1 unpermitted"},
	}.run(t, checkers.InconsistentOffsets)
	cases{
		"at the old record's offset": {second(lose(first(begin())), 0).shows("a"), permitted},
		"at an offset of its own":    {second(lose(first(begin())), 2).shows("a"), "1 unpermitted"},
	}.run(t, checkers.LostWrite)
	cases{
		"the coordinator lost its log":  {second(lose(first(begin())), 0).shows("a"), permitted},
		"the coordinator only moved":    {second(move(first(begin()), event.ElectedFromISR), 0).shows("a"), "1 unpermitted"},
		"the old record had no answer":  {second(lose(unanswered().latest(1)), 0).shows(""), permitted},
		"no answer, and no loss":        {second(move(unanswered().latest(1), event.ElectedFromISR), 0).shows(""), "1 unpermitted"},
		"the old record stood below it": {second(lose(first(begin()).latest(3)), 2).shows("a"), "1 unpermitted"},
	}.run(t, checkers.NotLinearizable)
}
