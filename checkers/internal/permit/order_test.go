package permit_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/internal/event"
)

func manyWords(n int) string {
	var words strings.Builder
	for i := range n {
		fmt.Fprintf(&words, "r%d ", i)
	}
	return words.String()
}

// deposed has broker 2 take over and commit b, while broker 1 answers on.
func deposed() *story {
	return newStory().write(0, "a").latest(1).elect(2, isr, 1).write(1, "b").from(1, 0)
}

func TestNotLinearizable(t *testing.T) {
	cases{
		"one after another":           {newStory().latest(0).write(0, "a b").latest(2).final(0, "a b"), ""},
		"reads around a pending send": {newStory().send("a").latest(0).latest(1).ack(0, "a").final(0, "a"), ""},
		"a slow read":                 {newStory().ask("lab").write(0, "a b").answer("lab", 0), ""},
		"concurrent sends":            {newStory().send("a").sendBy("other", "b").ack(0, "b").ack(1, "a"), ""},
		"an unknown send lands late":  {newStory().send("a").giveUp("a").latest(0).write(0, "b").latest(2).final(0, "b a"), ""},
		"acks=1 runs ahead":           {acksOne().write(0, "a b").latest(0).final(0, "a b"), ""},
		"a stale read":                {deposed().latest(1), ""},

		"a read misses an append":    {newStory().write(0, "a b").latest(1), "1 unpermitted"},
		"the latest offset falls":    {newStory().send("a").latest(1).latest(0), "1 unpermitted"},
		"it falls at a new leader":   {newStory().write(0, "a").latest(1).elect(2, isr, 1).latest(0), "1 unpermitted"},
		"a read from the future":     {newStory().latest(1).write(0, "a"), "1 unpermitted"},
		"so for an unknown send":     {newStory().latest(1).send("a").final(0, "a"), "1 unpermitted"},
		"an append below an earlier": {newStory().write(1, "a").write(0, "b"), "1 unpermitted"},
		"one offset twice":           {newStory().send("a b").ack(0, "a").ack(0, "b"), "1 unpermitted"},
		"many windows apart":         {newStory().write(0, manyWords(1000)).latest(3), "1 unpermitted"},
		"an unclean election":        {uncleanStory().write(0, "a b").latest(2).elect(2, unclean, 0).latest(0).write(0, "c").final(0, "c"), "3 by " + uncleanOn},
		"a leader that knew better":  {deposed().event(event.BecameFollower{TopicPartition: orders, Broker: 1, Leader: 2, Epoch: 1}).latest(1), "1 unpermitted"},
		"before an unclean election": {uncleanStory().write(0, "a").latest(0).elect(2, unclean, 0).final(0, ""), "1 unpermitted"},
		"after an unclean election":  {uncleanStory().elect(2, unclean, 0).write(0, "a").latest(0).final(0, "a"), "1 unpermitted"},
	}.run(t, checkers.NotLinearizable)
}

func TestStaleRead(t *testing.T) {
	cases{
		"after the successor answered": {deposed().latest(1).latest(1), "2 by a deposed leader"},
		"the producer took the successor for an older leader": {
			newStory().write(0, "a").elect(2, isr, 1).elect(3, isr, 1).from(3, 0).write(1, "b").from(2, 1).latest(1), "1 by a deposed leader",
		},
		"the writer had no later epoch": {newStory().write(0, "a").elect(2, isr, 1).from(3, 0).write(1, "b").from(2, 1).latest(1), ""},
		"without events":                {deposed().latest(1).withoutEvents(), "1 by a deposed leader"},
		"before it answered":            {newStory().write(0, "a").elect(2, isr, 1).from(1, 0).latest(1), ""},
		"from the same leader":          {newStory().write(0, "a").latest(0), ""},
		"once it knew":                  {deposed().event(event.BecameFollower{TopicPartition: orders, Broker: 1, Leader: 2, Epoch: 1}).latest(1), ""},
		"from the successor":            {newStory().write(0, "a").elect(2, isr, 1).latest(0).withoutEvents(), ""},
	}.run(t, checkers.StaleRead)
}

func TestTheViewShowsTheOperationsThatFitNoOrder(t *testing.T) {
	result := newStory().write(0, "a b").latest(1).final(0, "a b").check(t)
	var page strings.Builder
	if err := result.Anomalies[0].WriteView(&page); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"<html", "append at 1", "latest offset is 1"} {
		if !strings.Contains(page.String(), want) {
			t.Errorf("the view lacks %q", want)
		}
	}
}

func TestASearchThatCannotFinishIsUnknown(t *testing.T) {
	s := newStory().write(0, "a")
	for reader := range strings.FieldsSeq(manyWords(40)) {
		s.ask(reader)
	}
	for reader := range strings.FieldsSeq(manyWords(40)) {
		s.answer(reader, 1)
	}
	result := s.write(1, "b").latest(1).final(0, "a b").check(t)
	if result.Verdict != checkers.Unknown || !strings.Contains(result.Reasons[0], "orders/0 gave up") {
		t.Errorf("got %+v", result)
	}
}
