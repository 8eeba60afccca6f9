package replica

import (
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/bugs"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/rare"
	"github.com/brokerlab/brokerlab/net/wire"
)

// The timestamps that ask ListOffsets for the ends of a log.
const (
	LatestTimestamp   int64 = -1
	EarliestTimestamp int64 = -2
)

const followerListOffsetsVersion = 7

// following is a replica's time as the follower of one leader, in one epoch.
type following struct {
	partition *Partition
	fetcher   *fetcher
	matched   bool
	// caughtUp means that the last answer brought the log up to the leader's high watermark.
	caughtUp  bool
	notBefore time.Duration
	// fenced means that the leader is in a later epoch. Nothing is fetched until the metadata brings that one.
	fenced bool
	// rejectedAt is the offset of the damaged batch that has been warned of.
	rejectedAt int64

	changed   bool
	inSession bool
	ended     bool
}

// follow resumes from the log's end. It cuts nothing until the leader's epochs show where the two logs part (KIP-101).
//
// A follower hears of the high watermark one fetch late. It may hold an acknowledged record at offset 7 while its own
// mark is still 7. If it cut to its mark on a restart and were then elected, that record would be lost.
func (p *Partition) follow() {
	p.following = &following{partition: p, fetcher: p.manager.fetcherFor(p.leader), rejectedAt: -1}
	p.following.fetcher.add(p.following)
	if p.has(bugs.KIP101) {
		p.following.truncate(p.log.HighWatermark())
		return
	}
	if p.log.EndOffset() > p.log.HighWatermark() {
		p.manager.host.Emit(rare.FollowerKeepsTailAboveHighWatermark)
	}
	p.following.awaitFlush()
}

func (p *Partition) stopFollowing() {
	if p.following != nil {
		p.following.fetcher.remove(p.following)
		p.following = nil
	}
}

// take acts on the leader's answer for this partition, whose records are valid only during the call.
func (f *following) take(answer *kmsg.FetchResponseTopicPartition) {
	switch {
	case answer.ErrorCode == kerr.OffsetOutOfRange.Code:
		f.findLeadersRange()
	case answer.ErrorCode != 0:
		f.refused(answer.ErrorCode)
	case answer.DivergingEpoch.Epoch >= 0:
		f.truncate(f.divergence(answer.DivergingEpoch.Epoch, answer.DivergingEpoch.EndOffset))
	default:
		f.matched = true
		f.copy(answer)
	}
}

func (f *following) refused(code int16) {
	f.fenced = code == kerr.FencedLeaderEpoch.Code
	f.delay()
}

func (f *following) delay() {
	f.notBefore = f.partition.manager.host.Now() + f.partition.manager.tuning.fetchBackoff
	f.fetcher.markChanged(f)
}

func (f *following) copy(answer *kmsg.FetchResponseTopicPartition) {
	p := f.partition
	f.chargeQuota(len(answer.RecordBatches))
	if f.restartAtBatch(answer.RecordBatches) {
		return
	}
	if len(answer.RecordBatches) > 0 {
		if err := p.log.AppendAsFollower(answer.RecordBatches); err != nil {
			f.reject(err)
		}
		f.fetcher.markChanged(f)
		f.awaitFlush()
	}
	f.caughtUp = p.log.EndOffset() >= answer.HighWatermark
	if mark := min(answer.HighWatermark, p.log.EndOffset()); mark != p.log.HighWatermark() {
		p.log.SetHighWatermark(mark)
		p.wakeWatchers(everyone)
	}
	p.log.AdvanceStart(answer.LogStartOffset)
}

func (f *following) reject(err error) {
	p := f.partition
	if end := p.log.EndOffset(); f.rejectedAt != end {
		f.rejectedAt = end
		p.manager.host.Emit(event.Warning{Text: fmt.Sprintf("cannot copy %s from broker %d past offset %d: %v", p.name.Name(), p.leader, end, err)})
	}
	f.delay()
}

// divergence is where to cut, given the leader's latest epoch that is not past our last, and its end. If we never
// had that epoch, we go back to the end of our own before it, and the next fetch asks again (KIP-279).
//
// For example, we hold offsets 0-4 from epoch 1 and 5-7 from epoch 3, and the leader holds 0-2 from epoch 1 and 3-9
// from epoch 2, and leads in epoch 4. It answers our epoch 3 with "epoch 2 ends at 10". Cutting there would keep 3-7,
// which differ. So we cut to 5, ask about epoch 1, hear that it ends at 3, and cut to 3.
func (f *following) divergence(leaderEpoch int32, leaderEnd int64) int64 {
	l := f.partition.log
	ownEpoch, ownEnd := l.EndOfEpoch(leaderEpoch)
	switch {
	case ownEpoch < 0 || f.partition.has(bugs.KIP279):
		return min(leaderEnd, l.EndOffset())
	case ownEpoch != leaderEpoch:
		f.partition.manager.host.Emit(rare.DivergedInUnknownEpoch)
		return ownEnd
	default:
		f.partition.manager.host.Emit(rare.DivergedInSharedEpoch)
		return min(ownEnd, leaderEnd)
	}
}

func (f *following) truncate(offset int64) {
	p := f.partition
	from := p.log.EndOffset()
	f.matched = false
	p.log.Truncate(offset, f.pause())
	if to := p.log.EndOffset(); to < from {
		p.manager.host.Emit(event.LogTruncated{TopicPartition: p.name, Broker: p.manager.broker.ID, From: from, To: to})
	}
	p.wakeWatchers(everyone)
}

// awaitFlush keeps the leader from counting what flush.messages has yet to make durable.
func (f *following) awaitFlush() {
	if f.partition.log.FlushPending() {
		f.partition.log.WhenFlushed(f.pause())
	}
}

// pause holds the partition and its fetcher still until the returned function is called.
func (f *following) pause() (done func()) {
	p := f.partition
	p.busy = true
	f.fetcher.holds++
	return func() {
		p.busy = false
		f.fetcher.release()
		f.fetcher.markChanged(f)
		if p.refreshWhenIdle && !p.retired {
			p.refreshWhenIdle = false
			p.manager.refresh(p.name, topicConfigs{})
		}
		p.manager.runDeferred()
	}
}

// findLeadersRange handles a log that ends outside the leader's: past its end, or before retention left its start.
func (f *following) findLeadersRange() {
	l := f.partition.log
	f.askOffset(LatestTimestamp, func(leaderEnd int64) {
		if leaderEnd < l.EndOffset() {
			f.truncate(leaderEnd)
			return
		}
		f.askOffset(EarliestTimestamp, func(leaderStart int64) {
			if leaderStart > l.EndOffset() {
				f.partition.manager.host.Emit(rare.FollowerBehindLeadersStart)
				l.Reset(leaderStart, f.pause())
			} else {
				f.delay()
			}
		})
	})
}

// askOffset calls then only if the leader answered and is still being followed.
func (f *following) askOffset(timestamp int64, then func(offset int64)) {
	p, m := f.partition, f.partition.manager
	req := &kmsg.ListOffsetsRequest{Version: followerListOffsetsVersion, ReplicaID: m.broker.ID}
	req.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: p.name.Topic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{
		{Partition: p.name.Partition, CurrentLeaderEpoch: p.leaderEpoch, Timestamp: timestamp},
	}}}
	f.fetcher.holds++
	wire.Ask(f.fetcher.client, req, m.tuning.socketTimeout, func(resp *kmsg.ListOffsetsResponse, err error) {
		switch {
		case f.ended:
		case err != nil || len(resp.Topics) != 1 || len(resp.Topics[0].Partitions) != 1:
			f.delay()
		case resp.Topics[0].Partitions[0].ErrorCode != 0:
			f.refused(resp.Topics[0].Partitions[0].ErrorCode)
		default:
			then(resp.Topics[0].Partitions[0].Offset)
		}
		f.fetcher.release()
		m.runDeferred()
	})
}
