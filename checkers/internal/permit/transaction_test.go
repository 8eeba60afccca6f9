package permit_test

import (
	"strings"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/placement"
)

// transact is write inside one of the shop's transactions.
func (s *story) transact(number, offset int64, words string) *story {
	for _, r := range records(offset, words) {
		s.send(r.ID).with(func(e *history.Entry) { e.Transaction = number }).ack(r.Offset, r.ID)
	}
	return s
}

func (s *story) endBy(client string, number int64, abort bool, outcome history.Type) *story {
	s.operations++
	e := history.Entry{
		Type: history.Invoke, Op: history.OpEnd, ID: s.operations, Client: client, Transaction: number, Abort: abort,
		BumpsEpoch: s.Header.Config["transaction.version"] != "1",
	}
	s.add(e)
	e.Type = outcome
	return s.add(e)
}

func (s *story) commits(number int64, outcome history.Type) *story {
	return s.endBy("shop", number, false, outcome)
}
func (s *story) aborts(number int64) *story { return s.endBy("shop", number, true, history.OK) }
func (s *story) isolated() *story           { return s.with(func(e *history.Entry) { e.ReadCommitted = true }) }
func (s *story) shows(words string) *story  { return s.final(0, words).isolated() }

// bumping has the last request to end a transaction use the newer protocol.
func (s *story) bumping() *story {
	s.Entries[len(s.Entries)-2].BumpsEpoch = true
	return s
}

// coordinatedBy elects a leader for the partition that holds the shop's transactional id.
func (s *story) coordinatedBy(broker, epoch int32, how event.Election) *story {
	p := event.TopicPartition{Topic: "__transaction_state", Partition: placement.PartitionFor("shop", 50)}
	s.event(event.PartitionChanged{TopicPartition: p, Leader: broker, LeaderEpoch: epoch, Replicas: []int32{1, 2, 3}, ISR: []int32{broker}, Election: how})
	return s.event(event.BecameLeader{TopicPartition: p, Broker: broker, Epoch: epoch})
}

// secondAborted commits a, at the second attempt if the first has another outcome, and then aborts x and y.
func secondAborted(version string, first history.Type) *story {
	s := newStory().cluster("transaction.version="+version).transact(1, 0, "a")
	return s.commits(1, first).commits(1, history.OK).transact(2, 2, "x - y").aborts(2)
}

func TestTornTransactions(t *testing.T) {
	two := func() *story { return newStory().coordinatedBy(1, 0, event.ElectedAtCreation).transact(1, 0, "a b") }
	lateAbort := func() *story {
		return newStory().cluster("transaction.version=1").transact(1, 0, "a").endBy("shop", 1, true, history.Unknown).aborts(1).transact(2, 2, "x - y")
	}
	cases{
		"all visible":                     {two().commits(1, history.OK).shows("a b"), ""},
		"none visible":                    {two().commits(1, history.Unknown).shows(""), ""},
		"half of a committed one":         {two().commits(1, history.OK).shows("a"), "1 unpermitted"},
		"half of an undecided one":        {two().commits(1, history.Unknown).shows("- b"), "1 unpermitted"},
		"half removed by retention":       {two().commits(1, history.OK).final(1, "b").isolated().expiring(), ""},
		"half removed by compaction":      {newStory().cluster("log.cleanup.policy=compact").transact(1, 0, "a1 a2").commits(1, history.OK).shows("- a2"), ""},
		"a late commit":                   {secondAborted("1", history.Unknown).shows("a - x"), "1 by KAFKA-17754"},
		"a late commit that is fenced":    {secondAborted("2", history.Unknown).shows("a - x"), "1 unpermitted"},
		"every EndTxn answered":           {secondAborted("1", history.Fail).shows("a - x"), "1 unpermitted"},
		"a late abort":                    {lateAbort().commits(2, history.OK).shows("- - - - y"), "1 by KAFKA-17754"},
		"a late abort commits nothing":    {lateAbort().aborts(2).shows("- - x"), "1 unpermitted"},
		"a clean election":                {two().commits(1, history.OK).elect(2, event.ElectedFromISR, 1).shows("a"), "1 unpermitted"},
		"an unclean election":             {two().cluster("unclean.leader.election.enable=true").commits(1, history.OK).elect(2, event.ElectedUnclean, 1).shows("a"), "1 by unclean.leader.election.enable=true"},
		"a coordinator that moved":        {two().commits(1, history.OK).coordinatedBy(2, 1, event.ElectedFromISR).shows("a"), "1 unpermitted"},
		"a coordinator that lost its log": {two().commits(1, history.OK).fault("power-loss", 1, 2).coordinatedBy(2, 1, event.ElectedLastKnown).shows("a"), "1 by more crashes than min.insync.replicas=2 tolerates"},
	}.run(t, checkers.TornTransaction)
}

func TestReadCommitted(t *testing.T) {
	open := func() *story { return newStory().cluster("unclean.leader.election.enable=true").transact(1, 0, "a") }
	reissued := func(epoch int16, how event.Election) *story {
		s := open().coordinatedBy(1, 0, event.ElectedAtCreation).commits(1, history.OK).under(5).fault("power-loss", 1, 2).elect(2, how, 1).wait(time.Minute).transact(2, 1, "b").commits(2, history.Fail).under(epoch)
		return s.bumping().transact(3, 2, "c").commits(3, history.OK).shows("a b c")
	}
	abandoned := func(how event.Election, between func(*story) *story) *story {
		s := open().coordinatedBy(1, 0, event.ElectedAtCreation).fault("power-loss", 1, 2).coordinatedBy(2, 1, how).wait(time.Minute)
		return between(s).transact(3, 3, "c").transact(4, 4, "d").commits(4, history.OK).final(1, "b - c d").isolated().expiring()
	}
	refused := func(s *story) *story { return s.write(1, "b") }
	committed := func(s *story) *story { return s.transact(2, 1, "b").commits(2, history.OK).bumping() }
	afterPolledElection := func(s *story) *story { return s.transact(2, 1, "b").commits(2, history.OK).shows("a b") }
	cases{
		"it joined one that the coordinator forgot": {abandoned(event.ElectedLastKnown, refused), "1 by more crashes than min.insync.replicas=2 tolerates"},
		"the coordinator forgot nothing":            {abandoned(event.ElectedFromISR, refused), "1 unpermitted"},
		"a marker had closed the forgotten one":     {abandoned(event.ElectedLastKnown, committed), "1 unpermitted"},
		"polls show an unclean election after it": {
			afterPolledElection(polled(uncleanOn).seen(1, 0, 1).transact(1, 0, "a").aborts(1).seen(2, 1, 2)), "1 by " + uncleanOn,
		},
		"polls show one before it": {
			afterPolledElection(polled(uncleanOn).seen(1, 0, 1).seen(2, 1, 2).wait(time.Hour).transact(1, 0, "a").aborts(1)), "1 unpermitted",
		},
		"it joined one whose marker was lost": {reissued(5, event.ElectedLastKnown), "1 by more crashes than min.insync.replicas=2 tolerates"},
		"it had an epoch of its own":          {reissued(6, event.ElectedLastKnown), "1 unpermitted"},
		"no marker can have been lost":        {reissued(5, event.ElectedFromISR), "1 unpermitted"},
		"committed":                           {open().commits(1, history.OK).poll(0, "a").isolated(), ""},
		"may have committed":                  {open().commits(1, history.Unknown).poll(0, "a").isolated(), ""},
		"aborted, read_uncommitted":           {open().aborts(1).poll(0, "a").final(0, "a"), ""},
		"aborted":                             {open().aborts(1).poll(0, "a").isolated(), "1 unpermitted"},
		"refused":                             {open().commits(1, history.Fail).shows("a"), "1 unpermitted"},
		"still open":                          {open().poll(0, "a").isolated().commits(1, history.OK), "1 unpermitted"},
		"a late commit":                       {secondAborted("1", history.Unknown).shows("a - x"), "1 by KAFKA-17754"},
		"its marker was lost":                 {open().aborts(1).elect(2, event.ElectedUnclean, 1).transact(2, 1, "b").commits(2, history.OK).shows("a b"), "1 by unclean.leader.election.enable=true"},
		"its marker was kept":                 {open().aborts(1).transact(2, 2, "b").commits(2, history.OK).elect(2, event.ElectedUnclean, 3).shows("a - b"), "1 unpermitted"},
	}.run(t, checkers.AbortedRead)
	cases{
		"aborted":                {open().aborts(1).shows(""), ""},
		"may have aborted":       {open().commits(1, history.Unknown).shows(""), ""},
		"committed":              {open().commits(1, history.OK).shows(""), "1 unpermitted"},
		"read, and so committed": {open().commits(1, history.Unknown).poll(0, "a").isolated().shows(""), "1 unpermitted"},
	}.run(t, checkers.LostWrite)
	refilled := func(how event.Election) *story {
		return open().commits(1, history.OK).write(2, "b").poll(0, "a - b").isolated().elect(2, how, 0).write(0, "c d").shows("c d")
	}
	around := func(abort bool) *story {
		return newStory().write(0, "a").transact(1, 1, "x").endBy("shop", 1, abort, history.OK).write(3, "b").poll(0, "a - - b").isolated()
	}
	cases{
		"over an aborted record":            {around(true).shows("a - - b"), ""},
		"over one that retention has taken": {around(true).final(3, "b").isolated().expiring(), ""},
		"over one that the final read has":  {around(true).final(0, "a x - b"), ""},
		"over a committed record":           {around(false).shows("a x - b"), "1 unpermitted"},
		"over an aborted one that took the place of a lost one": {
			compacted(uncleanOn).write(0, "a y").elect(2, unclean, 1).transact(1, 1, "x").aborts(1).write(3, "b").poll(0, "a - - b").isolated().shows("a - - b"), "",
		},
		"over a marker of a log that was lost": {refilled(event.ElectedUnclean), ""},
		"over a record of a log that was kept": {refilled(event.ElectedFromISR), "1 unpermitted"},
	}.run(t, checkers.PollSkip)
}

func TestSkipOfRecordsWhoseAbortMarkerWasLost(t *testing.T) {
	// The marker of x is at offset 2, and the next transaction's record at 3.
	passed := func(abort, readCommitted bool) *story {
		s := newStory().cluster("unclean.leader.election.enable=true").write(0, "a").transact(1, 1, "x").endBy("shop", 1, abort, history.OK)
		return s.transact(2, 3, "b").commits(2, history.OK).poll(0, "a - - b").with(func(e *history.Entry) { e.ReadCommitted = readCommitted })
	}
	cut := func(s *story) *story {
		return s.elect(2, event.ElectedUnclean, 2).transact(3, 2, "c").commits(3, history.OK).shows("a x c")
	}
	cases{
		"the marker was lost":       {cut(passed(true, true)), "1 by unclean.leader.election.enable=true"},
		"the marker was kept":       {passed(true, true).elect(2, event.ElectedUnclean, 5).shows("a x - b"), "1 unpermitted"},
		"the transaction committed": {cut(passed(false, true)), "1 unpermitted"},
		"its commit marker was lost before": {
			uncleanStory().transact(1, 0, "a x").commits(1, history.OK).poll(0, "a").isolated().elect(2, unclean, 2).transact(2, 2, "y").aborts(2).
				write(4, "b").poll(4, "b").isolated().shows("a x - - b"), "1 by " + uncleanOn,
		},
		"under read_uncommitted": {cut(passed(true, false)), "1 unpermitted"},
	}.run(t, checkers.PollSkip)
}

func TestSkipOfAnOffsetThatHeldALostRecordAndThenAnAbortedOne(t *testing.T) {
	// Offset 1 held y, which was lost, and then x. Retention has taken both from the final log.
	skipped := func(second event.Election) *story {
		s := uncleanStory().expiring().write(0, "a y").elect(2, unclean, 1).event(event.BecameFollower{TopicPartition: orders, Broker: 1, Leader: 2, Epoch: 1})
		s.transact(1, 1, "x").commits(1, history.OK).poll(0, "a").isolated()
		return s.elect(3, second, 2).transact(2, 2, "z").aborts(2).write(4, "b").poll(4, "b").isolated().final(4, "b").isolated()
	}
	cases{
		"the marker of x was lost": {skipped(unclean), ""},
		"it was kept":              {skipped(isr), "1 unpermitted"},
	}.run(t, checkers.PollSkip)
}

func TestAGroupPassesARecordWhoseCommitMarkerWasLost(t *testing.T) {
	// The marker of x is at offset 5. Broker 2 lacks it, so the abort of y takes x with it there.
	passed := func(how event.Election, readCommitted bool) *story {
		g := newGroup("").own("ann", 1).reset("ann", 0)
		g.cluster(uncleanOn).transact(1, 4, "x").commits(1, history.OK)
		g.work("ann", 0, "a b c d").elect(2, how, 5).transact(2, 5, "y").aborts(2).write(7, "z")
		g.fetch("ann", 7, "z").last().ReadCommitted = readCommitted
		return g.finish("ann", 7, "z").shows("a b c d x - - z")
	}
	cases{
		"the marker was lost":    {passed(unclean, true), "1 by " + uncleanOn},
		"the election was clean": {passed(isr, true), "1 unpermitted"},
		"under read_uncommitted": {passed(unclean, false), "1 unpermitted"},
	}.run(t, checkers.Unseen)
}

func TestSkipOverAMarkerOfALeaderBetweenTwoPolls(t *testing.T) {
	// Broker 2 can have served the marker of x at offset 1, where broker 3 has the record a.
	skipped := func(how event.Election) *story {
		s := newStory().cluster("unclean.leader.election.enable=true").transact(1, 0, "x").commits(1, history.OK).poll(0, "x")
		return s.elect(2, event.ElectedFromISR, 1).elect(3, how, 1).write(1, "a b").poll(2, "b").shows("x a b")
	}
	cases{
		"that leader's log was lost": {skipped(event.ElectedUnclean), ""},
		"every election was clean":   {skipped(event.ElectedFromISR), "1 unpermitted"},
	}.run(t, checkers.PollSkip)
}

// newPipeline has ann and bob copy orders to invoices, and ann own the partition.
func newPipeline(exactlyOnce bool) *groupStory {
	g := newGroup("")
	for i := range g.Header.Clients {
		if c := &g.Header.Clients[i]; c.Group != "" {
			c.Output, c.ExactlyOnce = "invoices", exactlyOnce
		}
	}
	return g.own("ann", 1).reset("ann", 0)
}

// copies processes inputs from an offset on, and writes outputs from another. The output of "a" is "a1" or "a2".
func (g *groupStory) copies(client string, transaction, from, to int64, outputs string) *groupStory {
	for i, word := range strings.Fields(outputs) {
		g.work(client, from+int64(i), word[:1]).sendBy(client, word)
		e := g.last()
		e.Topic, e.Transaction, e.Records[0].Source = "invoices", transaction, word[:1]
		g.sends[word] = *e
		g.ack(to+int64(i), word)
	}
	return g
}

func (g *groupStory) settles(client string, transaction, offset int64, abort bool, outcome history.Type) *groupStory {
	g.begin(client, history.OpCommit, offset).last().Transaction = transaction
	g.end(client, history.OK).endBy(client, transaction, abort, outcome)
	return g
}

func (g *groupStory) invoices(words string) *story {
	return g.shows("a b c d").shows(words).with(func(e *history.Entry) { e.Topic = "invoices" })
}

func TestPipelines(t *testing.T) {
	all := func(abort bool) *groupStory {
		return newPipeline(true).copies("ann", 1, 0, 0, "a1 b1 c1 d1").settles("ann", 1, 4, abort, history.OK)
	}
	redone := all(true).moves("ann", 0, history.SeekCommitted).copies("ann", 2, 0, 5, "a2 b2 c2 d2").settles("ann", 2, 4, false, history.OK).probe(4).invoices("- - - - - a2 b2 c2 d2")
	if result := redone.check(t); result.Verdict != checkers.Pass || len(result.Anomalies) > 0 {
		t.Errorf("work that was aborted and done again: %+v", result)
	}
	again := func(g *groupStory) *story {
		return g.revoke("ann").own("bob", 2).resume("bob", 3).copies("bob", 1, 3, 5, "d2").settles("bob", 1, 4, false, history.OK).invoices("a1 b1 c1 d1 - d2")
	}
	lossy := all(false).then(func(s *story) { s.cluster("unclean.leader.election.enable=true") }).moveTo(2, event.ElectedUnclean)
	cases{
		"once":                  {all(false).invoices("a1 b1 c1 d1"), ""},
		"twice":                 {again(all(false)), "1 unpermitted"},
		"the coordinator moved": {again(all(false).moveTo(2, event.ElectedFromISR)), "1 unpermitted"},
		"the offsets were lost": {again(lossy), "1 by unclean.leader.election.enable=true"},
		"at least once":         {again(newPipeline(false).copies("ann", 0, 0, 0, "a1 b1 c1 d1")), ""},
	}.run(t, checkers.Duplicate)
	cases{
		"once":                {all(false).invoices("a1 b1 c1 d1"), ""},
		"aborted, not redone": {all(true).invoices(""), "4 unpermitted"},
		"an output is gone":   {all(false).invoices("a1 b1 c1"), "1 unpermitted"},
		"no output was sent":  {newPipeline(false).copies("ann", 0, 0, 0, "a1 b1 c1").work("ann", 3, "d").invoices("a1 b1 c1"), "1 unpermitted"},
	}.run(t, checkers.Unseen)
	once := func() *groupStory { return newPipeline(false).copies("ann", 0, 0, 0, "a1 b1") }
	cases{
		"back to the commit":     {once().resume("ann", 1).work("ann", 1, "b").story, "1 by at-least-once delivery"},
		"back past the commit":   {once().told("ann", 1).moves("ann", 0, history.SeekCommitted).work("ann", 0, "a").story, "1 unpermitted"},
		"twice after one return": {once().resume("ann", 1).work("ann", 1, "b").work("ann", 1, "b").story, "1 by at-least-once delivery, 1 unpermitted"},
	}.run(t, checkers.Redelivery)
	cases{
		"committed":        {all(false).probe(-1).story, "1 unpermitted"},
		"aborted":          {all(true).probe(-1).story, ""},
		"may have aborted": {newPipeline(true).settles("ann", 1, 4, false, history.Unknown).probe(-1).story, ""},
	}.run(t, checkers.LostCommit)
	cases{
		"aborted offsets are read":   {all(true).probe(4).story, "1 unpermitted"},
		"committed offsets are read": {all(false).probe(4).story, ""},
	}.run(t, checkers.NotLinearizable)
}

func TestLostRecordsOfAProducerThatWasReplaced(t *testing.T) {
	replaced := func(how event.Election, offset int64) *story {
		first := func(e *history.Entry) { e.Batch = 1 }
		s := newStory().cluster("unclean.leader.election.enable=true").transact(1, 0, "a").with(first).transact(1, 1, "b").with(first)
		return s.elect(2, how, 0).transact(2, offset, "x").with(first)
	}
	cases{
		"a lost record is overtaken": {replaced(event.ElectedUnclean, 0), "1 by unclean.leader.election.enable=true"},
		"after a clean election":     {replaced(event.ElectedFromISR, 0), "1 unpermitted"},
	}.run(t, checkers.NonmonotonicSend)
}
