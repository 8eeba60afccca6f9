package permit_test

import (
	"strings"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

func TestPhantom(t *testing.T) {
	read := func(change func(*history.Record)) *story {
		return newStory().write(0, "a").fault("corrupt", 1).poll(0, "a").with(func(e *history.Entry) { change(&e.Records[0]) })
	}
	cases{
		"a send that never completed": {newStory().send("a").poll(0, "a").final(0, "a"), ""},
		"a sum left out":              {read(func(r *history.Record) { r.Sum = 0 }), ""},
		"never sent, read twice":      {newStory().poll(0, "a").final(0, "a"), "1 unpermitted"},
		"not sent yet":                {newStory().poll(0, "a").write(0, "a"), "1 unpermitted"},
		"another key":                 {read(func(r *history.Record) { r.Key = "z" }), "1 unpermitted"},
		"another value":               {read(func(r *history.Record) { r.Sum++ }), "1 unpermitted"},
		"CRCs unchecked":              {read(func(r *history.Record) { r.Sum++ }).consumer("check.crcs=false"), "1 by a corrupted log"},
		"damage further up":           {newStory().consumer("check.crcs=false").corrupts(1, 5).poll(0, "a"), "1 unpermitted"},
		"another partition":           {newStory().write(0, "a").poll(0, "a").with(func(e *history.Entry) { e.Partition = 1 }), "1 unpermitted"},
	}.run(t, checkers.Phantom)
}

func TestAbortedRead(t *testing.T) {
	cases{
		"failed and absent":   {newStory().send("a").fail("a").final(0, ""), ""},
		"unknown and present": {newStory().send("a").giveUp("a").poll(0, "a").final(0, "a"), ""},
		"failed and present":  {newStory().send("a").fail("a").poll(0, "a").final(0, "a"), "1 unpermitted"},
	}.run(t, checkers.AbortedRead)
}

func readUpToB() *story {
	return newStory().write(0, "a b c d e").seek(0, history.SeekStart).poll(0, "a b")
}

var reassigned = history.Entry{Type: history.Assign, Client: "audit", Topic: "orders"}

func TestPollSkip(t *testing.T) {
	const whole = "a b c d e"
	cases{
		"every record":            {readUpToB().poll(2, "c d e").final(0, whole), ""},
		"between polls":           {readUpToB().poll(4, "e").final(0, whole), "2 unpermitted"},
		"within a poll":           {readUpToB().poll(2, "c - e").final(0, whole), "1 unpermitted"},
		"in the first poll":       {newStory().write(0, "a b").seek(0, history.SeekStart).poll(1, "b").final(0, "a b"), "1 unpermitted"},
		"no final read":           {readUpToB().poll(4, "e"), "2 unpermitted"},
		"a gap in the log":        {newStory().write(0, "a - c").poll(0, "a - c").final(0, "a - c"), ""},
		"a late start":            {newStory().write(0, "a b").seek(1, history.SeekStart).poll(1, "b").final(0, "a b"), ""},
		"a new assignment":        {readUpToB().add(reassigned).poll(4, "e").final(0, whole), ""},
		"its own seek":            {readUpToB().seek(4, "").poll(4, "e").final(0, whole), ""},
		"retention overtook it":   {readUpToB().seek(4, history.SeekOutOfRange).poll(4, "e").final(4, "e").expiring(), "2 by retention"},
		"too soon for retention":  {readUpToB().seek(4, history.SeekOutOfRange).poll(4, "e").wait(time.Hour).final(4, "e").cluster("log.retention.ms=60000"), "2 unpermitted"},
		"they were deleted":       {readUpToB().deletes(4).seek(4, history.SeekOutOfRange).poll(4, "e").final(4, "e"), "2 by delete-records"},
		"only one was":            {readUpToB().deletes(3).seek(4, history.SeekOutOfRange).poll(4, "e").final(4, "e").consumer("auto.offset.reset=earliest"), "2 unpermitted"},
		"they were deleted later": {readUpToB().seek(4, history.SeekOutOfRange).poll(4, "e").deletes(4).final(4, "e"), "2 unpermitted"},
		"compacted":               {compacted("").write(0, "a b1 b2").poll(0, "a - b2").final(0, "a - b2"), ""},
		"compacted only later":    {compacted("").write(0, "a b1 c").poll(0, "a - c").write(3, "b2").final(0, "a - c b2"), "1 unpermitted"},
		"it was never told":       {readUpToB().poll(4, "e").final(4, "e"), "2 unpermitted"},
		"it was told wrongly":     {readUpToB().seek(4, history.SeekOutOfRange).poll(4, "e").final(0, whole), "2 unpermitted"},
		"past its reset":          {readUpToB().seek(3, history.SeekOutOfRange).poll(4, "e").final(3, "d e"), "2 unpermitted"},
	}.run(t, checkers.PollSkip)
}

func TestNonmonotonicPoll(t *testing.T) {
	rewound := func(how event.Election) *story {
		return readUpToB().cluster(uncleanOn).elect(2, how, 1).write(1, "f")
	}
	// further has the consumer go back to the first of two new records, and get only the second.
	further := func(words string) *story {
		s := readUpToB().poll(2, "c d e").cluster(uncleanOn).elect(2, unclean, 1).write(1, words)
		s.event(event.BecameFollower{TopicPartition: orders, Broker: 1, Leader: 2, Epoch: 1})
		return s.seek(1, history.SeekTruncation).poll(2, strings.Fields(words)[1]).final(0, "a "+words)
	}
	// fellBack has broker 1 move its start past the consumer, which then resets at a leader.
	fellBack := func(leader int32, to int64, faults ...string) *story {
		s := readUpToB().expiring().event(event.LogStartMoved{TopicPartition: orders, Broker: 1, To: to, Reason: event.StartByRetentionTime})
		for _, verb := range faults {
			if verb == "wait" {
				s.wait(2 * time.Minute)
			} else {
				s.fault(verb, 1)
			}
		}
		return s.elect(leader, isr, 5).seek(0, history.SeekOutOfRange).with(func(e *history.Entry) { e.Node = history.NodeOf(leader) }).poll(0, "a")
	}
	cases{
		"a new leader's start is lower":  {fellBack(2, 4), "1 by retention"},
		"the same leader's is":           {fellBack(1, 4), "1 unpermitted"},
		"it was killed in between":       {fellBack(1, 4, "kill"), "1 by retention"},
		"it was killed after the saving": {fellBack(1, 4, "wait", "kill"), "1 unpermitted"},
		"it was stopped in between":      {fellBack(1, 4, "stop"), "1 unpermitted"},
		"the start had not passed it":    {fellBack(2, 2), "1 unpermitted"},
		"forwards":                       {readUpToB().poll(2, "c"), ""},
		"the same again":                 {readUpToB().poll(1, "b c"), "1 unpermitted"},
		"within a poll":                  {readUpToB().poll(2, "c d").with(func(e *history.Entry) { e.Records[1] = records(0, "a")[0] }), "1 unpermitted"},
		"a restart":                      {readUpToB().poll(0, "a").with(func(e *history.Entry) { e.Incarnation = 1 }), ""},
		"a new assignment":               {readUpToB().add(reassigned).poll(0, "a"), ""},
		"an unclean election":            {rewound(unclean).seek(1, history.SeekTruncation).poll(1, "f").final(0, "a f"), "1 by " + uncleanOn},
		"a reset to the start":           {rewound(unclean).seek(0, history.SeekOutOfRange).poll(0, "a f").final(0, "a f"), "1 by " + uncleanOn},
		"then a compacted gap":           {further("f f2").cluster("log.cleanup.policy=compact"), "1 by " + uncleanOn},
		"then a skipped key":             {further("f g").cluster("log.cleanup.policy=compact"), "1 unpermitted"},
		"then a gap, uncompacted":        {further("f f2"), "1 unpermitted"},
		"further than the cut":           {rewound(unclean).seek(0, history.SeekTruncation).poll(0, "a f").final(0, "a f"), "1 unpermitted"},
		"before the election":            {readUpToB().cluster(uncleanOn).seek(1, history.SeekTruncation).poll(1, "b").elect(2, unclean, 1).final(0, "a"), "1 unpermitted"},
		"without events": {
			readUpToB().cluster(uncleanOn).seek(1, history.SeekTruncation).with(func(e *history.Entry) { e.Node = history.NodeOf(2) }).poll(1, "b").withoutEvents(), doubted,
		},
		"without a seek":   {rewound(unclean).poll(1, "f").final(0, "a f"), "1 unpermitted"},
		"a clean election": {rewound(isr).seek(1, history.SeekTruncation).poll(1, "f").final(0, "a f"), "1 unpermitted"},
	}.run(t, checkers.NonmonotonicPoll)
}

func TestStuck(t *testing.T) {
	leaderless := func() *story { return newStory().write(0, "a").halts(1).decide(event.NoLeader, "", 1) }
	cases{
		"drained":                {newStory().stall("audit").with(func(e *history.Entry) { e.Type = history.OK }), ""},
		"with a leader":          {newStory().stall("audit"), "1 unpermitted"},
		"the only member halted": {leaderless().stall("lab"), "1 by no electable replica"},
		"it came back":           {leaderless().event(event.NodeReady{Node: 1}).stall("lab"), "1 unpermitted"},
		"any replica would do":   {leaderless().cluster(uncleanOn).stall("lab"), "1 unpermitted"},
		"the last leader halted": {newStory().halts(1).decide(event.NoLeader, "").stall("lab"), "1 by no electable replica"},
		"a corrupted leader":     {newStory().fault("corrupt", 1).stall("audit"), "1 by a corrupted log"},
		"no reset policy":        {newStory().consumer("auto.offset.reset=none").stall("audit"), "1 by auto.offset.reset=none"},
	}.run(t, checkers.Stuck)
}

func TestInvariant(t *testing.T) {
	cases{
		"a warning":     {newStory().event(event.Warning{Text: "slow"}), ""},
		"a broken rule": {uncleanStory().event(event.InvariantBroken{Rule: "replicas differ"}), "1 unpermitted"},
	}.run(t, checkers.Invariant)
}
