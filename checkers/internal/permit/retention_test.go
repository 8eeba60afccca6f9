package permit_test

import (
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

func (s *story) deletes(before int64) *story {
	return s.fault("delete-records").with(func(e *history.Entry) { e.Fault.Topic, e.Fault.Before = "orders", before })
}

func (s *story) jumpsClock(broker int, by time.Duration) *story {
	return s.fault("clock-jump", broker).with(func(e *history.Entry) { e.Fault.By = by })
}

// sized gives every send so far a size.
func (s *story) sized(bytes int32) *story {
	for _, e := range s.sends {
		e.Records[0].Size = bytes
	}
	return s
}

func TestHowFarTheStartMayMove(t *testing.T) {
	const minute = "log.retention.ms=60000"
	aged := func(settings string) *story {
		return newStory().cluster(settings).write(0, "a").wait(time.Hour).write(1, "b c")
	}
	early := newStory().cluster(minute).write(0, "a").event(event.LogStartMoved{TopicPartition: orders, Broker: 1, To: 1})
	early.wait(time.Hour).final(1, "").last().Node = history.NodeOf(1)
	ownSetting := aged("").final(1, "b c")
	ownSetting.Header.NodeConfig = map[string]map[string]string{"broker-1": {"log.retention.minutes": "1"}}
	cases{
		"past an old record":       {aged(minute).final(1, "b c"), ""},
		"past a young one":         {aged(minute).final(2, "c"), "1 unpermitted"},
		"with no limit":            {aged("log.retention.ms=-1").final(1, "b c"), "1 unpermitted"},
		"under compaction alone":   {aged(minute+" log.cleanup.policy=compact").final(1, "b c"), "1 unpermitted"},
		"by a node's own setting":  {ownSetting, ""},
		"before it was old":        {early, "1 unpermitted"},
		"by a replica's clock":     {aged(minute).jumpsClock(2, time.Hour).final(3, ""), ""},
		"by one that is behind":    {aged(minute).jumpsClock(2, -time.Hour).final(3, ""), "2 unpermitted"},
		"as far as was asked":      {aged("").deletes(2).final(2, "c"), ""},
		"further than was asked":   {aged("").deletes(1).final(2, "c"), "1 unpermitted"},
		"leaving retention.bytes":  {aged("log.retention.bytes=2000").sized(1000).final(1, "b c"), ""},
		"leaving less":             {aged("log.retention.bytes=2000").sized(1000).final(2, "c"), "1 unpermitted"},
		"with no sizes on record":  {aged("log.retention.bytes=2000").final(2, "c"), doubted},
		"with no events on record": {aged(minute).final(2, "c").withoutEvents(), "1 unpermitted"},
	}.run(t, checkers.LostWrite)
}

func compacted(settings string) *story {
	return newStory().cluster("log.cleanup.policy=compact " + settings)
}

// buries writes a tombstone.
func (s *story) buries(offset int64, word string) *story {
	return s.send(word).with(func(e *history.Entry) { e.Records[0].Tombstone = true }).ack(offset, word)
}

// inSync changes the ISR, and nothing else.
func (s *story) inSync(isr ...int32) *story {
	return s.event(event.PartitionChanged{TopicPartition: orders, Leader: s.node, LeaderEpoch: s.lastEpoch, Replicas: []int32{1, 2, 3}, ISR: isr})
}

func TestWhatCompactionMayRemove(t *testing.T) {
	const lag, horizon = "log.cleaner.min.compaction.lag.ms=60000", "log.cleaner.delete.retention.ms=60000"
	deleted := func() *story { return compacted(horizon).inSync(1, 2).write(0, "a1").buries(1, "a2") }
	aborted := compacted("").write(0, "a1").transact(1, 1, "a2").aborts(1).shows("")
	// Broker 1 cleans a1 away for a2, and then drops a2 to follow broker 2.
	cutBack := func(how event.Election) *story {
		return compacted(uncleanOn).write(0, "a1 a2").elect(2, how, 1).elect(1, isr, 1).final(0, "")
	}
	cases{
		"after the lag":                {compacted(lag).write(0, "a1 a2").wait(time.Hour).final(0, "- a2"), ""},
		"within the lag":               {compacted(lag).write(0, "a1 a2").final(0, "- a2"), "1 unpermitted"},
		"for a write within the lag":   {compacted(lag).write(0, "a1").wait(time.Hour).write(1, "a2").final(0, "- a2"), "1 unpermitted"},
		"for an aborted write":         {aborted, "1 unpermitted"},
		"for a tombstone":              {deleted().final(0, "- a2"), ""},
		"a tombstone that has expired": {deleted().wait(time.Hour).final(0, ""), ""},
		"one that has not":             {deleted().final(0, ""), "2 unpermitted"},
		"a value, as if it were one":   {compacted(horizon).write(0, "a1").wait(time.Hour).final(0, ""), "1 unpermitted"},
		"a tombstone before its value": {deleted().wait(time.Hour).elect(2, isr, 2).final(0, "a1"), "1 unpermitted"},
		"one that a replica missed":    {deleted().wait(time.Hour).elect(3, isr, 2).final(0, "a1"), "1 by delete.retention.ms"},
		"it was back in time":          {deleted().inSync(1, 2, 3).wait(time.Hour).elect(3, isr, 2).final(0, "a1"), "1 unpermitted"},
		"for a write that was lost":    {cutBack(unclean), "2 by " + uncleanOn},
		"for one that may not be":      {cutBack(isr), "2 unpermitted"},
	}.run(t, checkers.LostWrite)
}

func TestAResultCountsTheRecordsThatItCouldNotCheck(t *testing.T) {
	for name, test := range map[string]struct {
		story *story
		want  int
	}{
		"all there":           {newStory().write(0, "a b").final(0, "a b"), 0},
		"lost":                {newStory().write(0, "a b").final(2, ""), 0},
		"aborted":             {newStory().transact(1, 0, "a").aborts(1).shows(""), 0},
		"expired":             {newStory().write(0, "a b c").final(2, "c").expiring(), 2},
		"compacted":           {compacted("").write(0, "a1 a2").final(0, "- a2"), 1},
		"may have aborted":    {newStory().transact(1, 0, "a").commits(1, history.Unknown).shows(""), 1},
		"without a last read": {newStory().write(0, "a b").sendBy("lab", "s").ack(2, "s"), 2},
	} {
		if got := test.story.check(t).Records.Unchecked; got != test.want {
			t.Errorf("%s: %d records are unchecked, want %d", name, got, test.want)
		}
	}
}

func TestRetentionPassesAnOffsetThatALaterLogUsesAgain(t *testing.T) {
	// Nobody learns where b stood. The consumer is sent past it, and broker 2 then puts x at its offset.
	skips := func(idle time.Duration, start int64) *story {
		s := uncleanStory().cluster("log.retention.ms=60000").consumer("auto.offset.reset=latest").write(0, "a").poll(0, "a").send("b").wait(idle)
		s.event(event.LogStartMoved{TopicPartition: orders, Broker: 1, To: start, Reason: event.StartByRetentionTime})
		return s.seek(2, history.SeekOutOfRange).write(2, "c").poll(2, "c").elect(2, unclean, 1).write(1, "x").final(0, "a x")
	}
	cases{
		"it was old enough":           {skips(time.Hour, 2), "1 by retention"},
		"it was too young":            {skips(time.Second, 2), "1 unpermitted"},
		"the start had not passed it": {skips(time.Hour, 1), "1 unpermitted"},
	}.run(t, checkers.PollSkip)
}
