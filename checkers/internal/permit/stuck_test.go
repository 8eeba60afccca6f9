package permit_test

import (
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

func TestStuckWithAMinorityDown(t *testing.T) {
	killed := func(settings string, leader int32, isr ...int32) *story {
		s := newStory().cluster(settings).decide(1, event.ElectedAtCreation, 1, 2, 3)
		s.Header.Duration = 0
		return s.fault("kill", 1).decide(leader, "", isr...)
	}
	healed := func(s *story) *story {
		return s.fault("kill", 1).with(func(e *history.Entry) { e.Fault.Phase = history.Undone })
	}
	const two, three = "min.insync.replicas=2", "min.insync.replicas=3"
	cases{
		"enough replicas live":      {healed(killed(two, 2, 2, 3).stall("lab")), "1 unpermitted"},
		"a follower never rejoined": {healed(killed(two, 2, 2).stall("lab")), "1 unpermitted"},
		"the dead leader stayed":    {healed(killed(two, 1, 1).stall("lab")), "1 unpermitted"},
		"too few replicas live":     {healed(killed(three, 2, 2, 3).stall("lab")), "1 by too few live replicas"},
		"the minority was back":     {healed(killed(three, 2, 2, 3)).wait(time.Minute).stall("lab"), "1 unpermitted"},
		"only the dead may lead":    {healed(killed(two, event.NoLeader, 1).stall("lab")), "1 by no electable replica"},
		"a live one may lead":       {healed(killed(two, event.NoLeader, 2).stall("lab")), "1 unpermitted"},
		"any replica may lead":      {healed(killed(uncleanOn, event.NoLeader, 1).stall("lab")), "1 unpermitted"},
	}.run(t, checkers.Stuck)
}
