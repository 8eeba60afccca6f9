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

func TestStuckBehindABrokerThatIsOut(t *testing.T) {
	leaderless := func(s *story) *story { return s.decide(event.NoLeader, "", 1).stall("lab") }
	registers := func(s *story, broker int32) *story { return s.event(event.BrokerRegistered{Broker: broker}) }
	twice := func(broker int32) *story {
		return registers(registers(newStory().fault("kill", int(broker)), broker), broker)
	}
	cases{
		"it halts for no reason":     {leaderless(newStory().haltsUnprovoked(1)), "1 unpermitted"},
		"another's disk is full":     {leaderless(newStory().fault("disk-full", 2).haltsUnprovoked(1)), "1 unpermitted"},
		"its disk fills later":       {leaderless(newStory().haltsUnprovoked(1).fault("disk-full", 1)), "1 unpermitted"},
		"its log was damaged":        {leaderless(newStory().fault("corrupt", 1).haltsUnprovoked(1)), "1 by no electable replica"},
		"an earlier life registered": {leaderless(twice(1)), "1 by a late registration"},
		"it has had one life":        {leaderless(registers(registers(newStory(), 1), 1)), "1 unpermitted"},
		"it served again":            {leaderless(twice(1).event(event.NodeReady{Node: 1})), "1 unpermitted"},
		"another could lead":         {leaderless(twice(2)), "1 unpermitted"},
		"enough others could follow": {twice(2).decide(1, "", 1).stall("lab"), "1 unpermitted"},
		"too few could":              {twice(2).cluster("min.insync.replicas=3").decide(1, "", 1, 3).stall("lab"), "1 by a late registration"},
	}.run(t, checkers.Stuck)
}

func TestStuckWithoutAFollowerWhoseEpochIsDamaged(t *testing.T) {
	damaged := func(minISR string, inEpoch ...int32) *story {
		return newStory().cluster("min.insync.replicas="+minISR).decide(1, event.ElectedAtCreation, 1, 2, 3).fault("corrupt", 2).with(func(e *history.Entry) {
			e.Fault.Topic, e.Fault.InEpoch = "orders", inEpoch
		})
	}
	restarted := func(s *story) *story { return s.fault("kill", 2).event(event.NodeReady{Node: 2}).decide(1, "", 1, 3) }
	cases{
		"the ISR needs it":          {restarted(damaged("3", 2)).stall("lab"), "1 by a damaged leader epoch"},
		"the ISR can do without it": {restarted(damaged("2", 2)).stall("lab"), "1 unpermitted"},
		"another byte was hit":      {restarted(damaged("3")).stall("lab"), "1 unpermitted"},
		"it has not read its log":   {damaged("3", 2).decide(1, "", 1, 3).stall("lab"), "1 unpermitted"},
		"it has been wiped since":   {restarted(damaged("3", 2).fault("wipe", 2)).stall("lab"), "1 unpermitted"},
		"it is back in the ISR":     {restarted(damaged("3", 2)).decide(1, "", 1, 2, 3).stall("lab"), "1 unpermitted"},
	}.run(t, checkers.Stuck)
}

func TestAStallThatOnlyEventsCouldExplainIsUndecided(t *testing.T) {
	displaced := func(verb string) *story {
		s := newStory().fault(verb, 1).fault("kill", 1).decide(event.NoLeader, "", 2)
		s.Header.Polled = true
		return s
	}
	for name, test := range map[string]struct {
		story *story
		want  checkers.Verdict
	}{
		"a full disk, without events":     {newStory().fault("disk-full", 1).withoutEvents(), checkers.Unknown},
		"a full disk, with events":        {newStory().fault("disk-full", 1), checkers.Fail},
		"a kill, without events":          {newStory().fault("kill", 1).withoutEvents(), checkers.Fail},
		"a delay and a kill, by polling":  {displaced("delay"), checkers.Unknown},
		"a pause and a kill, by polling":  {displaced("pause"), checkers.Fail},
		"polls show that the broker came": {displaced("delay").decide(1, isr, 1, 2), checkers.Fail},
	} {
		if result := test.story.stall("audit").check(t); result.Verdict != test.want {
			t.Errorf("%s: got %s, want %s: %q", name, result.Verdict, test.want, result.Reasons)
		}
	}
}

func TestStuckWithoutAPosition(t *testing.T) {
	placed := func() *story {
		return newStory().consumer("auto.offset.reset=none").write(0, "a b c").seek(0, "own").poll(0, "a")
	}
	cases{
		"it has one":            {placed().stall("audit").final(0, "a b c"), "1 unpermitted"},
		"retention passed it":   {placed().stall("audit").final(2, "c").expiring(), "1 by auto.offset.reset=none"},
		"the log was cut below": {placed().cluster(uncleanOn).elect(2, unclean, 0).stall("audit").final(0, ""), "1 by auto.offset.reset=none"},
	}.run(t, checkers.Stuck)
}
