package permit_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

// polled starts a story whose events come from polls. The first shows broker 1 leading a full ISR.
func polled(settings string) *story {
	s := newStory().cluster(settings).withoutEvents()
	s.Header.Polled = true
	return s.seen(1, 0, 1, 2, 3)
}

// seen is a poll, some seconds on, that shows a state. Its leader answers from then on.
func (s *story) seen(leader, epoch int32, isr ...int32) *story {
	change := event.PartitionChanged{
		TopicPartition: orders, Leader: leader, LeaderEpoch: epoch, PartitionEpoch: int32(len(s.Entries)), Replicas: []int32{1, 2, 3}, ISR: isr,
	}
	if leader != s.node && leader != event.NoLeader {
		change.Election = event.ElectedFromISR
	}
	return s.wait(5*time.Second).event(change).from(leader, epoch)
}

func TestWhatPollsPermitOfAnUncommittedWrite(t *testing.T) {
	start := func() *story { return polled("").producer("acks=1") }
	written := func() *story { return start().write(0, "a") }
	cases{
		"another leader":          {written().seen(2, 1, 2, 3).final(0, ""), "1 by acks=1"},
		"the old leader went on":  {start().seen(2, 1, 2, 3).from(1, 0).write(0, "a").final(0, ""), "1 by acks=1"},
		"a term that no poll saw": {start().from(2, 1).write(0, "a").seen(3, 2, 3).final(0, ""), "1 by acks=1"},
		"after the last poll":     {written().final(0, "").with(func(e *history.Entry) { e.Node, e.Epoch = history.NodeOf(2), 1 }), "1 by acks=1"},
		"a skipped successor":     {written().seen(1, 2, 1, 2, 3).final(0, ""), "1 by acks=1"},
		"the leader was wiped":    {written().fault("wipe", 1).seen(event.NoLeader, 1).seen(1, 2, 1).final(0, ""), "1 by acks=1"},

		"the leader was killed":  {written().fault("kill", 1).seen(event.NoLeader, 1).seen(1, 2, 1).final(0, ""), "1 unpermitted"},
		"only the ISR shrank":    {written().fault("kill", 3).seen(1, 0, 1, 2).final(0, ""), "1 unpermitted"},
		"only the epoch rose":    {written().seen(1, 1, 1, 2, 3).final(0, ""), "1 unpermitted"},
		"its election came late": {start().from(2, 1).write(0, "a").seen(2, 1, 2, 3).final(0, ""), "1 unpermitted"},
		"it was seen committed":  {written().latest(1).seen(2, 1, 2, 3).final(0, ""), "1 unpermitted"},
		"one of two was":         {written().write(1, "b").latest(1).seen(2, 1, 2, 3).final(0, ""), "1 unpermitted, 1 by acks=1"},
	}.run(t, checkers.LostWrite)
}

func TestWhatPollsPermitOfACommittedWrite(t *testing.T) {
	const (
		noELR       = "eligible.leader.replicas.version=0"
		minOne      = "min.insync.replicas=1"
		tooManyFor1 = "more crashes than min.insync.replicas=1 tolerates"
	)
	written := func(settings string) *story { return polled(settings).write(0, "a") }
	lastStanding := func(settings, verb string) *story {
		return written(settings).seen(1, 0, 1).fault(verb, 1).seen(event.NoLeader, 1).seen(1, 2, 1).final(0, "")
	}
	cases{
		"a healthy cluster": {written(uncleanOn).final(0, ""), "1 unpermitted"},
		"a clean election":  {written(uncleanOn).fault("kill", 1).seen(2, 1, 2, 3).final(0, ""), "1 unpermitted"},

		"from outside the ISR":     {written(uncleanOn).seen(1, 0, 1).seen(2, 1, 2).final(0, ""), "1 by " + uncleanOn},
		"it crashed between polls": {written(uncleanOn).fault("power-loss", 2).seen(2, 1, 2).final(0, ""), "1 by " + uncleanOn},
		"which nothing allowed":    {written("").seen(1, 0, 1).seen(2, 1, 2).final(0, ""), "1 unpermitted"},
		"on request":               {written("").seen(1, 0, 1).fault("elect").seen(2, 1, 2).final(0, ""), "1 by an unclean election on request"},
		"before the write":         {polled(uncleanOn).seen(1, 0, 1).seen(2, 1, 2, 3).write(0, "a").seen(3, 2, 3).final(0, ""), "1 unpermitted"},
		"the last replica, wiped":  {lastStanding(minOne, "wipe"), "1 by " + tooManyFor1},
		"the last replica, killed": {lastStanding(minOne, "kill"), "1 unpermitted"},
		"without ELR":              {lastStanding(noELR, "wipe"), "1 by " + noELR},
		"with ELR":                 {lastStanding("", "wipe"), "1 unpermitted"},

		"all wiped, and back between polls": {written("").fault("wipe", 1, 2, 3).seen(3, 4, 2, 3).final(0, ""), "1 by " + tooManyFor2},
		"wiped, and seen long after":        {written(minOne).fault("wipe", 1).final(0, "").seen(1, 4, 1), "1 by " + tooManyFor1},
		"all killed":                        {written("").fault("kill", 1, 2, 3).seen(3, 4, 2, 3).final(0, ""), "1 unpermitted"},
		"the leader wiped":                  {written(minOne).fault("wipe", 1).seen(2, 1, 2, 3).final(0, ""), "1 unpermitted"},
		"a wiped follower that caught up": {
			written(minOne).fault("wipe", 2).seen(1, 0, 1).seen(1, 0, 1, 2).seen(2, 1, 2).final(0, ""), "1 unpermitted",
		},

		"a corrupted leader":   {written("").fault("corrupt", 1).final(0, ""), "1 by a corrupted log"},
		"a corrupted follower": {written("").fault("corrupt", 2).final(0, ""), "1 unpermitted"},
	}.run(t, checkers.LostWrite)
}

func TestAPolledChainTellsTheElection(t *testing.T) {
	s := polled("").producer("acks=1").write(0, "a").fault("kill", 1).seen(2, 1, 2, 3).final(0, "")
	chain := s.check(t).Anomalies[0].Chain
	for _, want := range []string{"broker 1 was killed", "broker 2 was elected to lead orders/0 in epoch 1, with ISR [2 3]"} {
		if !slices.ContainsFunc(chain, func(step checkers.Step) bool { return strings.Contains(step.Text, want) }) {
			t.Errorf("no step says %q: %+v", want, chain)
		}
	}
}

func TestAPolledChainDoesNotCallANewLeaderDeposed(t *testing.T) {
	s := polled("").from(2, 1).write(0, "a").seen(2, 1, 2, 3).final(0, "")
	for _, step := range s.check(t).Anomalies[0].Chain {
		if strings.Contains(step.Text, "deposed") {
			t.Errorf("a step says %q", step.Text)
		}
	}
}
