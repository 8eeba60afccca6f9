package permit_test

import (
	"encoding/json"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
)

func TestAWriteOutageIsAWaitWithoutAnAcknowledgement(t *testing.T) {
	const pause = 10 * time.Second
	for name, c := range map[string]struct {
		story   *story
		seconds float64
	}{
		"an idle partition":            {newStory().write(0, "a").wait(pause).write(1, "b"), 0},
		"a send that waits":            {newStory().send("a").wait(pause).ack(0, "a"), 10},
		"one that is given up":         {newStory().write(0, "a").send("b").wait(pause).giveUp("b"), 10},
		"others pass it":               {newStory().send("a").wait(pause).sendBy("till", "b").ack(0, "b").wait(pause/2).ack(1, "a"), 10},
		"sends that are refused":       {newStory().send("a").fail("a").wait(pause).send("b").fail("b").wait(pause).send("c").fail("c"), 20},
		"one refusal, and then idling": {newStory().send("a").fail("a").wait(pause).write(0, "b"), 0},
		"the lab's own sends":          {newStory().write(0, "a").sendBy("lab", "b").wait(pause).ack(1, "b"), 0},
	} {
		if r := c.story.check(t); math.Abs(r.Outcome.WriteOutageSeconds-c.seconds) > 0.1 || r.UnavailableSeconds != r.Outcome.WriteOutageSeconds {
			t.Errorf("%s: %v s, want %v s", name, r.Outcome.WriteOutageSeconds, c.seconds)
		}
	}
}

func TestAReadOutageIsAWaitOfARecordThatIsThere(t *testing.T) {
	const pause = 10 * time.Second
	for name, c := range map[string]struct {
		story   *story
		seconds float64
		lag     int
	}{
		"an idle partition": {newStory().write(0, "a").poll(0, "a").wait(pause).write(1, "b").poll(1, "b"), 0, 1},
		"a late poll":       {newStory().write(0, "a b c").wait(pause).poll(0, "a b c"), 10, 3},
		"a slow reader":     {newStory().write(0, "a b").wait(pause).poll(0, "a").wait(pause/2).poll(1, "b"), 10, 2},
		"a record that was lost": {
			acksOne().write(0, "a").poll(0, "a").write(1, "b").elect(2, isr, 1).wait(pause).write(1, "c").poll(1, "c").final(0, "a c"), 0, 1,
		},
	} {
		if o := c.story.check(t).Outcome; math.Abs(o.ReadOutageSeconds-c.seconds) > 0.1 || o.PeakLag != c.lag {
			t.Errorf("%s: %+v, want %v s and a lag of %d", name, o, c.seconds, c.lag)
		}
	}
}

func TestALossIsToldOnceAndAnObjectiveJudgesIt(t *testing.T) {
	loses := func(limit *int) checkers.Result {
		s := acksOne().write(0, "a b").elect(2, isr, 0).write(0, "c").final(0, "c")
		s.Header.Objectives = history.Objectives{Lost: limit}
		return s.check(t)
	}
	r := loses(nil)
	if len(r.Anomalies) != 2 || r.Anomalies[1].FollowsFrom != checkers.LostWrite || len(r.Reasons) != 1 || r.Headline != "2 acknowledged records LOST" {
		t.Errorf("without an objective: %q, %q, %+v", r.Headline, r.Reasons, r.Anomalies)
	}
	if r := loses(new(2)); r.Verdict != checkers.Pass {
		t.Errorf("within its limit: %q", r.Reasons)
	}
	r = loses(new(1))
	text, _ := json.Marshal(r)
	if r.Verdict != checkers.Fail || len(r.Reasons) != 1 || !strings.Contains(string(text), `"objectives":[{"name":"lost","limit":1,"measured":2,"met":false}]`) {
		t.Errorf("over its limit: %s", text)
	}
}

func TestAnObjectiveExcusesNoBug(t *testing.T) {
	s := newStory().write(0, "a b").final(0, "a")
	s.Header.Objectives.Lost = new(100)
	if r := s.check(t); r.Verdict != checkers.Fail || r.Headline != "1 acknowledged record LOST, which Kafka does not permit" {
		t.Errorf("%s: %s", r.Verdict, r.Headline)
	}
}
