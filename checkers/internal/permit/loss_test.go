package permit_test

import (
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

const (
	isr       = event.ElectedFromISR
	unclean   = event.ElectedUnclean
	lastKnown = event.ElectedLastKnown

	uncleanOn     = "unclean.leader.election.enable=true"
	noIdempotence = "enable.idempotence=false"
	tooManyFor2   = "more crashes than min.insync.replicas=2 tolerates"
)

func acksOne() *story      { return newStory().producer("acks=1") }
func uncleanStory() *story { return newStory().cluster(uncleanOn) }

func TestLostWrite(t *testing.T) {
	cases{
		"all there":             {newStory().write(0, "a b").final(0, "a b"), ""},
		"gone":                  {newStory().write(0, "a b c").final(0, "a"), "2 unpermitted"},
		"never acknowledged":    {newStory().send("a b c").giveUp("a").fail("b").final(0, ""), ""},
		"below the log's start": {newStory().write(0, "a b c").final(2, "c").expiring(), ""},
		"at the log's start":    {newStory().write(0, "a b c").final(1, "- c").expiring(), "1 unpermitted"},
		"compacted":             {newStory().cluster("log.cleanup.policy=compact").write(0, "a1 b a2").final(0, "- b a2"), ""},
		"the last of its key":   {newStory().cluster("log.cleanup.policy=compact").write(0, "a1 b a2").final(0, "a1 b"), "1 unpermitted"},
		"not a compacted topic": {newStory().write(0, "a1 b a2").final(0, "- b a2"), "1 unpermitted"},
	}.run(t, checkers.LostWrite)
}

func TestWhatPermitsTheLossOfAnUncommittedWrite(t *testing.T) {
	acksZero := func() *story { return newStory().producer("acks=0").send("a b").ack(-1, "a").ack(-1, "b") }
	cases{
		"the next leader lacked it": {acksOne().write(0, "a b").elect(2, isr, 1).final(0, "a"), "1 by acks=1"},
		"the old leader went on":    {acksOne().elect(2, isr, 0).from(1, 0).write(0, "a").final(0, ""), "1 by acks=1"},
		"no leader changed":         {acksOne().write(0, "a b").fault("kill", 3).final(0, "a"), "1 unpermitted"},
		"the next leader had one":   {acksOne().write(0, "a b").elect(2, isr, 1).final(0, ""), "1 unpermitted, 1 by acks=1"},
		"the change came before":    {acksOne().elect(2, isr, 0).write(0, "a").final(0, ""), "1 unpermitted"},
		"only the epoch rose":       {acksOne().send("a").elect(1, "", 0).ack(0, "a").final(0, ""), "1 unpermitted"},
		"the leader lost power":     {acksOne().write(0, "a").fault("power-loss", 1).elect(1, lastKnown, 0).final(0, ""), "1 by acks=1"},
		"a consumer had read it":    {acksOne().write(0, "a").poll(0, "a").elect(2, isr, 0).final(0, ""), "1 unpermitted"},
		"leaders alternated": {
			acksOne().write(0, "a").elect(2, isr, 0).write(0, "b").elect(1, isr, 1).final(0, "a"), "1 by acks=1",
		},
		"leaders alternated, and retention took the evidence": {
			acksOne().write(0, "a").elect(2, isr, 0).write(0, "b c").elect(1, isr, 2).
				event(event.LogTruncated{TopicPartition: orders, Broker: 2, From: 2, To: 0}).final(1, "").expiring(), "1 by acks=1",
		},
		"acks=0 and a fault":             {acksZero().fault("kill", 1).final(0, "a"), "1 by acks=0"},
		"acks=0 and a follower's fault":  {acksZero().fault("kill", 3).final(0, "a"), "1 unpermitted"},
		"acks=0 and a fault long after":  {acksZero().wait(time.Hour).fault("kill", 1).final(0, "a"), "1 unpermitted"},
		"acks=0 and a new leader":        {acksZero().elect(2, isr, 1).final(0, "a"), "1 by acks=0"},
		"acks=0 and one that had them":   {acksZero().wait(time.Hour).elect(2, isr, 2).final(0, "- b"), "1 unpermitted"},
		"acks=0 to a follower":           {newStory().producer("acks=0").from(2, 0).send("a").ack(-1, "a").final(0, ""), "1 by acks=0"},
		"acks=0 and a revoke":            {acksZero().revoke("shop", "write", "topic:ord*").final(0, "a"), "1 by acks=0"},
		"acks=0 and another's revoke":    {acksZero().revoke("till", "", "").final(0, "a"), "1 unpermitted"},
		"acks=0 and a revoke of reading": {acksZero().revoke("shop", "read", "").final(0, "a"), "1 unpermitted"},
		"acks=0 and a revoke elsewhere":  {acksZero().revoke("shop", "", "topic:other").final(0, "a"), "1 unpermitted"},
		"acks=0 and a small limit":       {acksZero().cluster("message.max.bytes=100").final(0, "a"), "1 by acks=0"},
		"acks=0 and a large one":         {acksZero().cluster("message.max.bytes=100000").final(0, "a"), "1 unpermitted"},
		"acks=0 and no fault":            {acksZero().final(0, "a"), "1 unpermitted"},
		"acks=0 and retention":           {acksZero().final(1, "b").expiring(), ""},
		"no events, a new leader": {
			acksOne().write(0, "a").from(2, 1).write(0, "b").final(0, "b").withoutEvents(), "1 by acks=1",
		},
		"no events, no nodes":                   {acksOne().from(-1, 0).write(0, "a").fault("kill", 1).final(0, "").withoutEvents(), doubted},
		"no events, no nodes, a client's fault": {acksOne().from(-1, 0).write(0, "a").fault("kill").final(0, "").withoutEvents(), "1 unpermitted"},
		"no events, one leader":                 {acksOne().fault("kill", 3).write(0, "a b").final(0, "a").withoutEvents(), "1 unpermitted"},
	}.run(t, checkers.LostWrite)
}

func TestWhatPermitsTheLossOfACommittedWrite(t *testing.T) {
	written := func() *story { return newStory().write(0, "a") }
	lastStanding := func(settings, verb string) *story {
		return written().cluster(settings).fault(verb, 1).decide(event.NoLeader, "", 1).returns(1).elect(1, isr, 0).final(0, "")
	}
	const noELR = "eligible.leader.replicas.version=0"
	cases{
		"a clean election":            {uncleanStory().write(0, "a").elect(2, isr, 0).final(0, ""), "1 unpermitted"},
		"an unclean election":         {uncleanStory().write(0, "a").elect(2, unclean, 0).final(0, ""), "1 by " + uncleanOn},
		"one that began above":        {uncleanStory().write(0, "a").elect(2, unclean, 1).final(0, ""), "1 unpermitted"},
		"a clean one after that":      {uncleanStory().write(0, "a").elect(2, unclean, 1).elect(3, isr, 0).final(0, ""), "1 unpermitted"},
		"its winner then lost power":  {uncleanStory().write(0, "a").elect(2, unclean, 1).fault("power-loss", 2).elect(2, lastKnown, 0).final(0, ""), "1 by " + uncleanOn},
		"one after the final read":    {uncleanStory().write(0, "a").final(0, "").elect(2, unclean, 0).latest(0), "1 unpermitted"},
		"one that came before":        {uncleanStory().elect(2, unclean, 0).write(0, "a").elect(3, isr, 0).final(0, ""), "1 unpermitted"},
		"one whose winner died first": {uncleanStory().write(0, "a").decide(2, unclean, 2).elect(2, isr, 0).final(0, ""), "1 by " + uncleanOn},
		"one that nothing allowed":    {written().elect(2, unclean, 0).final(0, ""), "1 unpermitted"},
		"one on request":              {written().fault("elect").elect(2, unclean, 0).final(0, ""), "1 by an unclean election on request"},

		"every replica lost power": {written().fault("power-loss", 1, 2, 3).elect(1, lastKnown, 0).final(0, ""), "1 by " + tooManyFor2},
		"a kill and a wipe":        {written().fault("kill", 2).fault("wipe", 1).elect(1, lastKnown, 0).final(0, ""), "1 by " + tooManyFor2},
		"a crash of no replica":    {written().fault("kill", 4).fault("wipe", 1).elect(1, lastKnown, 0).final(0, ""), "1 unpermitted"},
		"one power loss":           {written().fault("power-loss", 1).elect(1, lastKnown, 0).final(0, ""), "1 unpermitted"},
		"kills alone":              {written().fault("kill", 1, 2, 3).elect(1, lastKnown, 0).final(0, ""), "1 unpermitted"},
		"power losses before it":   {newStory().fault("power-loss", 1, 2, 3).elect(1, lastKnown, 0).write(0, "a").elect(2, lastKnown, 0).final(0, ""), "1 unpermitted"},
		"every write was synced": {
			written().cluster("log.flush.interval.messages=1").fault("power-loss", 1, 2, 3).elect(1, lastKnown, 0).final(0, ""), "1 unpermitted",
		},

		"last replica standing, no ELR":    {lastStanding(noELR, "power-loss"), "1 by " + noELR},
		"last replica standing, with ELR":  {lastStanding("", "power-loss"), "1 unpermitted"},
		"last replica standing, killed":    {lastStanding(noELR, "kill"), "1 unpermitted"},
		"last replica standing, min ISR 1": {lastStanding("min.insync.replicas=1", "wipe"), "1 by more crashes than min.insync.replicas=1 tolerates"},
		"a wiped replica let into the ISR": {written().cluster(noELR).fault("wipe", 3).returns(3).fault("kill", 1).elect(3, isr, 0).final(0, ""), "1 unpermitted"},

		"a corrupted leader":    {written().fault("corrupt", 1).final(0, ""), "1 by a corrupted log"},
		"damage at the record":  {written().write(1, "b").corrupts(1, 1).final(0, "a"), "1 by a corrupted log"},
		"damage above it":       {written().write(1, "b").corrupts(1, 1).final(0, "- b"), "1 unpermitted"},
		"damage that was wiped": {written().fault("corrupt", 2).fault("wipe", 2).elect(2, isr, 1).final(0, ""), "1 unpermitted"},
		"a corrupted follower":  {written().fault("corrupt", 2).final(0, ""), "1 unpermitted"},
		"another partition corrupted": {
			written().fault("corrupt", 1).with(func(e *history.Entry) { e.Fault.Topic = "other" }).final(0, ""), "1 unpermitted",
		},

		"no events, two wipes":             {written().fault("wipe", 1, 2).from(2, 1).latest(0).final(0, "").withoutEvents(), "1 by " + tooManyFor2},
		"no events, one may be no replica": {written().fault("wipe", 1, 2).final(0, "").withoutEvents(), doubted},
		"no events, one wipe":              {written().fault("wipe", 1).final(0, "").withoutEvents(), "1 unpermitted"},
		"no events, unclean":               {uncleanStory().write(0, "a").from(2, 1).write(0, "b").final(0, "b").withoutEvents(), doubted},
		"no events, unclean, one leader":   {uncleanStory().write(0, "a").write(1, "b").final(0, "- b").withoutEvents(), "1 unpermitted"},
		"no events, a kill and a wipe":     {written().fault("kill", 2).fault("wipe", 1).final(0, "").withoutEvents(), doubted},
		"no events, wipes of others":       {written().fault("wipe", 4, 5).final(0, "").withoutEvents(), "1 unpermitted"},
		"no events, a corrupted leader":    {newStory().fault("corrupt", 1).write(0, "a").final(0, "").withoutEvents(), "1 by a corrupted log"},
		"no events, another corrupted":     {written().fault("corrupt", 2).final(0, "").withoutEvents(), doubted},
	}.run(t, checkers.LostWrite)
}

func TestDuplicate(t *testing.T) {
	plain := func() *story { return newStory().producer(noIdempotence).send("a") }
	movedStart := func(to int64, emptied bool) *story {
		moved := event.LogStartMoved{TopicPartition: orders, Broker: 2, To: to, Reason: event.StartByLeader, Emptied: emptied}
		return newStory().expiring().write(0, "x").send("a").poll(0, "x a").event(moved).elect(2, isr, 2).ack(2, "a").retried().final(2, "a")
	}
	// superseded has a, whose first copy was read, followed by a record with the key of a word.
	superseded := func(word string) *story {
		return newStory().cluster("log.cleanup.policy=compact").send("a").sendBy("till", word).ack(1, word).poll(0, "a "+word)
	}
	cases{
		"compaction took the first copy before a new leader began": {
			superseded("a2").elect(2, isr, 2).ack(2, "a").retried().final(0, "- a2 a"), "1 by a batch that was compacted during its retry",
		},
		"the leader stayed":               {superseded("a2").ack(2, "a").retried().final(0, "- a2 a"), "1 unpermitted"},
		"nothing superseded it":           {superseded("b").elect(2, isr, 2).ack(2, "a").retried().final(0, "a b a"), "1 unpermitted"},
		"the new leader had begun anew":   {movedStart(2, true), "1 by a replica that began anew"},
		"it had only moved its start":     {movedStart(2, false), "1 unpermitted"},
		"it began anew at the first copy": {movedStart(1, true), "1 unpermitted"},
		"a retry that left one copy":      {plain().ack(0, "a").retried().poll(0, "a").final(0, "a"), ""},
		"a retry without idempotence":     {plain().ack(1, "a").retried().final(0, "a a"), "1 by " + noIdempotence},
		"more copies than attempts":       {plain().ack(2, "a").retried().final(0, "a a a"), "1 by " + noIdempotence + ", 1 unpermitted"},
		"both were lost long after": {
			uncleanStory().send("a").ack(1, "a").retried().poll(0, "a a").wait(time.Hour).elect(2, unclean, 0).final(0, ""), "1 unpermitted",
		},
		"a later batch was refused":       {newStory().send("a b").refused("b", "TOPIC_AUTHORIZATION_FAILED").ack(1, "a").retried().final(0, "a a"), "1 by a refused batch"},
		"it was refused afterwards":       {newStory().send("a b").ack(1, "a").retried().refused("b", "TOPIC_AUTHORIZATION_FAILED").final(0, "a a"), "1 unpermitted"},
		"it ran out of retries":           {newStory().send("a b").refused("b", "NOT_ENOUGH_REPLICAS").ack(1, "a").retried().final(0, "a a"), "1 unpermitted"},
		"it gave up on an earlier record": {newStory().send("a b").giveUp("a").ack(1, "b").retried().final(0, "b b"), "1 by delivery.timeout.ms"},
		"a clock jumped past the producer's expiry": {
			newStory().send("a").jumpsClock(1, 25*time.Hour).ack(1, "a").retried().final(0, "a a"), "1 by producer.id.expiration.ms",
		},
		"it jumped less far":           {newStory().send("a").jumpsClock(1, 23*time.Hour).ack(1, "a").retried().final(0, "a a"), "1 unpermitted"},
		"it jumped after the retry":    {newStory().send("a").ack(1, "a").retried().jumpsClock(1, 25*time.Hour).final(0, "a a"), "1 unpermitted"},
		"it had done so before":        {newStory().send("a").giveUp("a").send("b").ack(1, "b").retried().final(0, "b b"), "1 unpermitted"},
		"acks=1 turns idempotence off": {acksOne().send("a").ack(1, "a").retried().final(0, "a a"), "1 by " + noIdempotence},
		"no retry":                     {plain().ack(0, "a").final(0, "a a"), "1 unpermitted"},
		"its client died":              {plain().final(0, "a a"), "1 by " + noIdempotence},
		"its client never retries":     {plain().producer("retries=0").final(0, "a a"), "1 unpermitted"},
		"a retry with idempotence":     {newStory().send("a").ack(1, "a").retried().final(0, "a a"), "1 unpermitted"},
		"both survive an unclean election": {
			uncleanStory().send("a").elect(2, unclean, 0).ack(1, "a").retried().final(0, "a a"), "1 unpermitted",
		},
		"the first copy was read and lost": {
			uncleanStory().write(0, "a").send("b").poll(0, "a b").elect(2, unclean, 0).ack(0, "b").retried().final(0, "b"), "1 by " + uncleanOn,
		},
		"a leader in between lacked the record before": {
			uncleanStory().write(0, "a").send("b").elect(2, unclean, 0).elect(1, unclean, 2).ack(2, "b").retried().final(0, "a b b"), "1 by " + uncleanOn,
		},
		"the leader in between had the record before": {
			uncleanStory().write(0, "a").send("b").elect(2, unclean, 1).elect(1, unclean, 2).ack(2, "b").retried().final(0, "a b b"), "1 unpermitted",
		},
		"the first copy's log came back": {
			uncleanStory().send("a").elect(2, isr, 0).ack(0, "a").retried().wait(time.Hour).elect(1, unclean, 0).final(0, "- a"), "1 by " + uncleanOn,
		},
		"no leader had lacked it in time": {
			uncleanStory().send("a").ack(0, "a").retried().wait(time.Hour).elect(2, unclean, 0).final(0, "- a"), "1 unpermitted",
		},
		"the second batch landed first": {
			newStory().send("a b").ack(1, "a").retried().ack(2, "b").retried().final(0, "b a b"), "1 by KAFKA-15591",
		},
	}.run(t, checkers.Duplicate)
}

func TestNonmonotonicSend(t *testing.T) {
	overtaken := func(settings string) *story {
		return newStory().producer(settings).write(0, "a").send("b c").ack(1, "c").ack(2, "b")
	}
	cases{
		"in order":                    {newStory().write(0, "a b c").final(0, "a b c"), ""},
		"two producers":               {newStory().send("a").sendBy("other", "b").final(0, "b a"), ""},
		"two lives":                   {newStory().send("a b").with(func(e *history.Entry) { e.Incarnation = 1 }).final(0, "b a"), ""},
		"a late second copy":          {newStory().send("a b").final(0, "a b a"), ""},
		"offsets fell after a loss":   {acksOne().write(0, "a b").elect(2, isr, 0).write(0, "c").final(0, "c"), ""},
		"a retry without idempotence": {overtaken(noIdempotence).retried().final(0, "a c b"), "1 by " + noIdempotence},
		"no retry":                    {overtaken(noIdempotence).final(0, "a c b"), "1 unpermitted"},
		"one request in flight":       {overtaken(noIdempotence+" max.in.flight.requests.per.connection=1").retried().final(0, "a c b"), "1 unpermitted"},
		"unread at an earlier leader": {viaOldLeader(noIdempotence, 2), "1 by " + noIdempotence},
		"unread at the same broker":   {viaOldLeader(noIdempotence, 1), "1 unpermitted"},
		"unread, with idempotence":    {viaOldLeader("", 2), "1 unpermitted"},
		"a late arrival":              {newStory().producer("retries=0").send("a").giveUp("a").write(0, "b").final(0, "b a"), "1 by " + noIdempotence},
		"a retry with idempotence":    {overtaken("").retried().final(0, "a c b"), "1 unpermitted"},
		"no final read":               {overtaken("").retried(), "1 unpermitted"},
		"the end of a batch's first copy outlives compaction": {batchTwice("log.cleanup.policy=compact"), "1 by " + noIdempotence},
		"nothing can have removed the rest of it":             {batchTwice(""), "1 unpermitted"},
		"the first batch overtaken":                           {newStory().send("a b").ack(0, "b").ack(1, "a").retried().final(0, "b a"), "1 by KAFKA-15591"},
		"the first that compaction left":                      {compacted("").write(0, "c0").send("b c1").ack(1, "c1").ack(2, "b").retried().final(0, "- c1 b"), "1 unpermitted"},
		"an arrival an hour late":                             {newStory().producer("retries=0").send("a").giveUp("a").wait(time.Hour).write(0, "b").final(0, "b a"), "1 unpermitted"},
		"acks=0 and no fault":                                 {newStory().producer("acks=0").send("a b").ack(-1, "a").final(0, "b a"), "1 unpermitted"},
		"acks=0 and a fault":                                  {newStory().producer("acks=0").fault("isolate", 1).send("a b").ack(-1, "a").final(0, "b a"), "1 by acks=0"},
	}.run(t, checkers.NonmonotonicSend)
}

func TestInconsistentOffsets(t *testing.T) {
	cases{
		"everyone agrees":             {newStory().write(0, "a b").poll(0, "a b").final(0, "a b"), ""},
		"acks=0 has no offsets":       {newStory().producer("acks=0").send("a b").ack(-1, "a").ack(-1, "b").final(0, "a b"), ""},
		"two acknowledgements":        {newStory().write(0, "a").write(0, "b").final(0, "b"), "1 unpermitted"},
		"a poll and the log":          {newStory().send("a b").poll(0, "a").final(0, "b"), "1 unpermitted"},
		"acks=1 and a failover":       {acksOne().write(0, "a b").elect(2, isr, 0).write(0, "c d").poll(0, "c d").final(0, "c d"), "2 by acks=1"},
		"retention took both":         {acksOne().write(0, "a").elect(2, isr, 0).write(0, "b").final(1, ""), "1 by acks=1"},
		"both were lost afterwards":   {uncleanStory().write(0, "a").write(0, "b").elect(2, unclean, 0).final(0, ""), "1 unpermitted"},
		"two sentinels":               {uncleanStory().sendBy("lab", "s").ack(0, "s").elect(2, unclean, 0).sendBy("lab", "t").ack(0, "t").final(0, "t"), ""},
		"two sentinels of one leader": {newStory().sendBy("lab", "s t").ack(0, "s").ack(0, "t").final(0, "t"), "1 unpermitted"},
		"an uncommitted record was read": {
			acksOne().write(0, "a").poll(0, "a").elect(2, isr, 0).write(0, "b").final(0, "b"), "1 unpermitted",
		},
		"an unclean election": {
			uncleanStory().write(0, "a").poll(0, "a").elect(2, unclean, 0).write(0, "b").final(0, "b"), "1 by " + uncleanOn,
		},
	}.run(t, checkers.InconsistentOffsets)
}

// corrupts damages a broker's log at an offset.
func (s *story) corrupts(broker int, offset int64) *story {
	return s.fault("corrupt", broker).with(func(e *history.Entry) { e.Fault.Offset = offset })
}

// Broker 1 holds markers where broker 2 then acknowledges a, so no client sees a second record at that offset.
func TestALeaderCanLackARecordBelowItsEnd(t *testing.T) {
	returns := func(how event.Election, lastEpoch int32) *story {
		s := uncleanStory().elect(2, unclean, 0).write(0, "a").decide(1, how, 1)
		return s.event(event.BecameLeader{TopicPartition: orders, Broker: 1, Epoch: 2, EndOffset: 5, LastEpoch: &lastEpoch}).final(0, "")
	}
	cases{
		"its log is the older one": {returns(unclean, 0), "1 by " + uncleanOn},
		"it had copied the record": {returns(unclean, 1), "1 unpermitted"},
		"it came from the ISR":     {returns(isr, 0), "1 unpermitted"},
	}.run(t, checkers.LostWrite)
}

// batchTwice has one request in flight, whose batch is written twice. Only the last record of the first copy is left.
func batchTwice(settings string) *story {
	oneBatch := func(e *history.Entry) { e.Batch = 1 }
	return newStory().cluster(settings).producer(noIdempotence+" max.in.flight.requests.per.connection=1").send("a b").
		ack(2, "a").retried().with(oneBatch).ack(3, "b").retried().with(oneBatch).final(0, "- b a b")
}

// viaOldLeader has record b sent to broker 1, and record c to the leader of the next epoch.
func viaOldLeader(settings string, nextLeader int32) *story {
	return newStory().producer(settings).from(1, 0).write(0, "a").send("b c").from(nextLeader, 1).ack(1, "c").from(1, 0).ack(2, "b").final(0, "a c b")
}

func TestARecordWaitsBehindARetransmission(t *testing.T) {
	// TCP's wait has grown to a minute by the end of the cut. Record b is sent on a new connection, long after a's transit.
	overtaken := func(verb string, afterCut time.Duration) *story {
		s := newStory().producer("acks=0 request.timeout.ms=1000").fault(verb, 1).wait(time.Minute).fault(verb)
		s.last().Fault.Phase = history.Undone
		return s.wait(afterCut).send("a").ack(-1, "a").wait(20*time.Second).send("b").ack(-1, "b").final(0, "b a")
	}
	cases{
		"just after a cut":   {overtaken("isolate", time.Second), "1 by acks=0"},
		"long after a cut":   {overtaken("isolate", 2*time.Minute), "1 unpermitted"},
		"just after a pause": {overtaken("pause", time.Second), "1 unpermitted"},
	}.run(t, checkers.NonmonotonicSend)
}

func TestAnUncleanElectionLeavesOneCopy(t *testing.T) {
	// Broker 2 has the record when it is elected, restarts cleanly and leads again, and then loses its disk.
	wiped := func(meanwhile func(*story) *story) *story {
		s := meanwhile(uncleanStory().write(0, "a").elect(2, unclean, 1).decide(event.NoLeader, "", 2).elect(2, isr, 1))
		return s.fault("wipe", 2).returns(2).elect(2, event.ElectedLastKnown, 0).final(0, "")
	}
	cases{
		"it stayed alone":       {wiped(func(s *story) *story { return s }), "1 by " + uncleanOn},
		"a follower had joined": {wiped(func(s *story) *story { return s.decide(2, "", 2, 3) }), "1 unpermitted"},
	}.run(t, checkers.LostWrite)
}

func TestAFollowerServedWhatAnUncleanElectionThenReplaced(t *testing.T) {
	served := func(how event.Election) *story {
		s := newStory().cluster("unclean.leader.election.enable=true").send("a").giveUp("a").elect(2, event.ElectedFromISR, 0).write(0, "b").poll(0, "b")
		s.with(func(e *history.Entry) { e.Node, e.Follower = history.Node{}, history.NodeOf(3) }).decide(1, how, 1).from(1, s.lastEpoch)
		return s.event(event.BecameLeader{TopicPartition: orders, Broker: 1, Epoch: s.epoch, EndOffset: 1, LastEpoch: new(int32)}).final(0, "a")
	}
	cases{
		"an unclean election": {served(event.ElectedUnclean), "1 by unclean.leader.election.enable=true"},
		"a clean one":         {served(event.ElectedFromISR), "1 unpermitted"},
	}.run(t, checkers.InconsistentOffsets)
}

func TestALateAlterPartitionPermitsALoss(t *testing.T) {
	proposal := event.ISRProposed{TopicPartition: orders, Broker: 1, ISR: []int32{1, 2}}
	change := func(leader, leaderEpoch, partitionEpoch int32, how event.Election, isr ...int32) event.Event {
		return event.PartitionChanged{
			TopicPartition: orders, Leader: leader, LeaderEpoch: leaderEpoch, PartitionEpoch: partitionEpoch, Replicas: []int32{1, 2, 3}, ISR: isr, Election: how,
		}
	}
	asked := func() *story { return newStory().cluster("min.insync.replicas=1").event(proposal) }
	refused := func() *story { return asked().event(event.ISRRefused(proposal)) }
	joined := change(1, 0, 1, "", 1, 2)
	leads := func(s *story, broker, epoch int32) *story {
		return s.event(change(broker, epoch, 9, isr, broker)).event(event.BecameLeader{TopicPartition: orders, Broker: broker, Epoch: epoch}).final(0, "")
	}
	const late = "1 by a late AlterPartition"
	cases{
		"it arrived after the refusal": {leads(refused().write(0, "a").event(joined), 2, 1), late},
		"the refusal was on its way":   {leads(asked().event(joined).event(event.ISRRefused(proposal)).write(0, "a"), 2, 1), late},
		"nothing was refused":          {leads(asked().write(0, "a").event(joined), 2, 1), "1 unpermitted"},
		"the leader asked again":       {leads(refused().write(0, "a").event(proposal).event(joined), 2, 1), "1 unpermitted"},
		"another replica was elected":  {leads(refused().write(0, "a").event(joined).event(change(1, 0, 2, "", 1, 2, 3)), 3, 1), "1 unpermitted"},
		"it left and joined once more": {leads(refused().write(0, "a").event(joined).event(change(1, 0, 2, "", 1)).event(change(1, 0, 3, "", 1, 2)), 2, 1), "1 unpermitted"},
		"a later epoch took the record": {
			leads(refused().event(joined).event(change(1, 0, 2, "", 1, 2, 3)).event(change(3, 1, 3, isr, 2, 3)).
				event(event.BecameLeader{TopicPartition: orders, Broker: 3, Epoch: 1}).from(3, 1).write(0, "a"), 2, 2),
			"1 unpermitted",
		},
	}.run(t, checkers.LostWrite)
}
