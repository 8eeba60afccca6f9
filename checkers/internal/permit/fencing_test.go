package permit_test

import (
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

// as gives the last operation, its invoke and its completion, to a life of its client.
func (s *story) as(incarnation int) *story {
	for i := len(s.Entries) - 2; i < len(s.Entries); i++ {
		s.Entries[i].Incarnation = incarnation
	}
	return s
}

// under gives the last end of a transaction a producer epoch.
func (s *story) under(epoch int16) *story {
	s.Entries[len(s.Entries)-2].Producer = &history.Producer{ID: 7, Epoch: epoch}
	return s
}

func TestAFencedProducerThatCommits(t *testing.T) {
	begun := func() *story { return newStory().coordinatedBy(1, 0, event.ElectedAtCreation).transact(1, 0, "a") }
	overtaken := func() *story { return begun().transact(1, 2, "x").as(1) }
	inTurn := func(rivals, own int16) *story {
		s := begun().commits(1, history.OK).under(0).transact(1, 2, "x").as(1).commits(1, history.OK).as(1).under(rivals)
		return s.transact(2, 4, "b").commits(2, history.OK).under(own)
	}
	cases{
		"it is refused":                {overtaken().commits(1, history.Fail), ""},
		"it had asked before":          {begun().commits(1, history.Unknown).transact(1, 2, "x").as(1).commits(1, history.OK), ""},
		"it took the id back":          {inTurn(1, 2), ""},
		"while its rival is served":    {overtaken().commits(1, history.OK), "1 unpermitted"},
		"under its old epoch":          {inTurn(2, 1), "1 unpermitted"},
		"the coordinator moved":        {overtaken().coordinatedBy(2, 1, isr).commits(1, history.OK), "1 unpermitted"},
		"the coordinator lost its log": {overtaken().fault("power-loss", 1, 2).coordinatedBy(2, 1, lastKnown).commits(1, history.OK), "1 by " + tooManyFor2},
	}.run(t, checkers.FencedCommit)
}

func TestALateEndTxnArrivesOnceAndSoon(t *testing.T) {
	const late = "1 by KAFKA-17754"
	unanswered := func() *story {
		return newStory().cluster("transaction.version=1").transact(1, 0, "a").commits(1, history.Unknown).under(0).commits(1, history.OK)
	}
	exposes := func(s *story) *story { return s.transact(2, 2, "x").aborts(2) }
	cases{
		"in the next transaction": {exposes(unanswered()).under(0).shows("a - x"), late},
		"in two":                  {exposes(unanswered()).transact(3, 4, "y").aborts(3).shows("a - x - y"), late + ", 1 unpermitted"},
		"under a later epoch":     {exposes(unanswered()).under(1).shows("a - x"), "1 unpermitted"},
		"minutes later":           {exposes(unanswered().wait(5 * time.Minute)).shows("a - x"), "1 unpermitted"},
		"its broker was paused":   {exposes(unanswered().fault("pause", 1).wait(time.Hour)).shows("a - x"), late},
		"on a real network":       {exposes(unanswered().wait(5 * time.Minute)).shows("a - x").withoutEvents(), doubted},
		"an hour later, there":    {exposes(unanswered().wait(time.Hour)).shows("a - x").withoutEvents(), "1 unpermitted"},
	}.run(t, checkers.AbortedRead)
}

func TestALateProduceNeedsALaterCommit(t *testing.T) {
	givenUp := func(version string) *story {
		return newStory().cluster("transaction.version=" + version).send("x").with(func(e *history.Entry) { e.Transaction = 1 }).giveUp("x").aborts(1)
	}
	next := func(s *story) *story { return s.transact(2, 1, "a").commits(2, history.OK).shows("- a x") }
	cases{
		"the next one commits":     {next(givenUp("1")), "1 by a late produce"},
		"the next one aborts":      {givenUp("1").transact(2, 1, "a").aborts(2).shows("- - x"), "1 unpermitted"},
		"it comes an hour later":   {next(givenUp("1").wait(time.Hour)), "1 unpermitted"},
		"each end bumps the epoch": {next(givenUp("2")), "1 unpermitted"},
	}.run(t, checkers.AbortedRead)
}

func TestAMarkerThatAReplicaMissed(t *testing.T) {
	exposed := func(settings string) *story {
		s := newStory().cluster(settings).inSync(1, 2).transact(1, 0, "x").aborts(1).wait(time.Hour).elect(3, isr, 2)
		return s.transact(2, 2, "b").commits(2, history.OK).shows("x - b")
	}
	cases{
		"the cleaner had dropped it": {exposed("log.cleanup.policy=compact log.cleaner.delete.retention.ms=60000"), "1 by delete.retention.ms"},
		"it keeps them for a day":    {exposed("log.cleanup.policy=compact"), "1 unpermitted"},
		"there is no cleaner":        {exposed("log.cleaner.delete.retention.ms=60000"), "1 unpermitted"},
	}.run(t, checkers.AbortedRead)
}
