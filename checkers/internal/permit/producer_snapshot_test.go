package permit_test

import (
	"testing"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

func TestDuplicateAfterAProducerSnapshot(t *testing.T) {
	const permitted, unpermitted = "2 by a producer snapshot", "2 unpermitted"
	sent := func() *story { return newStory().send("a b") }
	twice := func(s *story) *story { return s.ack(2, "a").retried().ack(3, "b").retried().final(0, "a b a b") }
	cut := event.LogTruncated{TopicPartition: orders, Broker: 2, From: 3, To: 2}
	undo := func(e *history.Entry) { e.Fault.Phase = history.Undone }
	inOneBatch := func(e *history.Entry) { e.Batch = 1 }
	cases{
		"the leader was killed":     {twice(sent().fault("kill", 1).elect(1, isr, 2)), permitted},
		"it was stopped":            {twice(sent().fault("stop", 1).fault("stop", 1).with(undo).elect(1, isr, 2)), permitted},
		"it halted":                 {twice(sent().halts(1).elect(1, isr, 2)), permitted},
		"the next leader truncated": {twice(sent().event(cut).elect(2, isr, 2)), permitted},
		"another truncated":         {twice(sent().event(cut).elect(3, isr, 2)), unpermitted},
		"another took over":         {twice(sent().fault("kill", 1).elect(2, isr, 2)), unpermitted},
		"it was wiped":              {twice(sent().fault("wipe", 2).elect(2, isr, 2)), unpermitted},
		"it restarted before":       {twice(newStory().fault("kill", 1).elect(1, isr, 0).send("a b")), unpermitted},
		"it restarted between them": {twice(newStory().send("a").fault("kill", 1).elect(1, isr, 1).send("b")), unpermitted},
		"it restarted afterwards":   {twice(sent()).fault("kill", 1).elect(1, isr, 4), unpermitted},
		"one request in flight":     {twice(sent().producer("max.in.flight.requests.per.connection=1").fault("kill", 1).elect(1, isr, 2)), unpermitted},
		"one batch": {
			sent().fault("kill", 1).elect(1, isr, 2).ack(2, "a").retried().with(inOneBatch).ack(3, "b").retried().with(inOneBatch).final(0, "a b a b"), unpermitted,
		},
	}.run(t, checkers.Duplicate)
}
