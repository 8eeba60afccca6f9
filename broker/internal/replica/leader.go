package replica

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/internal/bugs"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/rare"
)

// leadership is what a replica knows only while it leads.
type leadership struct {
	epochStart int64
	// isr is the ISR that the controller has committed, and proposal a change to it that may or may not have been.
	isr       []int32
	proposal  *proposal
	followers []*follower
	// flushedEnd trails the log's end while flush.messages holds an append back.
	flushedEnd int64
	waiting    []*Write
	// guards are those that no marker has voided, by producer id.
	guards map[int64]*Guard
}

// follower is the leader's knowledge of another replica.
type follower struct {
	id          int32
	brokerEpoch int64
	// start and end bound the follower's log. They are -1 until it has fetched in this epoch.
	start, end int64
	caughtUpAt time.Duration
	// The follower's last fetch that was examined, and where the leader's log ended then.
	fetchedAt        time.Duration
	leaderEndAtFetch int64
	session          *session
}

// longAgo is before any lag limit, and safe to subtract.
const longAgo = -time.Duration(1 << 61)

func (p *Partition) lead(isr []int32, newEpoch, newState bool) {
	m := p.manager
	if p.leading == nil {
		p.leading = &leadership{flushedEnd: p.log.EndOffset()}
		if p.log.FlushPending() { // An append of its last leadership is still being synced.
			m.host.Emit(rare.LeadsWhileSyncing)
			p.leading.flushedEnd = p.log.HighWatermark()
			p.countWhenFlushed()
		}
		if p.has(bugs.ForgetProducers) {
			p.log.ForgetProducers()
		}
	}
	l := p.leading
	if newState {
		l.isr, l.proposal = isr, nil
	}
	if newEpoch {
		l.followers = nil
		l.epochStart = p.log.EndOffset()
		p.log.BeginEpoch(p.leaderEpoch)
		p.noteLeadershipChange()
		led := event.BecameLeader{TopicPartition: p.name, Broker: m.broker.ID, Epoch: p.leaderEpoch, EndOffset: l.epochStart}
		if last := p.log.EpochAt(l.epochStart - 1); last >= 0 {
			led.LastEpoch = &last
		}
		m.host.Emit(led)
	}
	l.followers = slices.DeleteFunc(l.followers, func(f *follower) bool { return !slices.Contains(p.replicas, f.id) })
	for _, id := range p.replicas {
		if id == m.broker.ID || l.follower(id) != nil {
			continue
		}
		f := &follower{id: id, brokerEpoch: -1, start: -1, end: -1, caughtUpAt: longAgo, fetchedAt: longAgo, leaderEndAtFetch: -1}
		if slices.Contains(l.isr, id) {
			f.caughtUpAt = m.host.Now()
		}
		l.followers = append(l.followers, f)
	}
	p.advanceHighWatermark()
}

// resign fails the appends that still wait. Their records may yet survive under the next leader.
func (p *Partition) resign() {
	if p.leading == nil {
		return
	}
	for _, write := range p.leading.waiting {
		write.resolve(kerr.NotLeaderForPartition)
	}
	p.leading = nil
	p.startOffsetsChanged()
	p.noteLeadershipChange()
}

func (l *leadership) follower(id int32) *follower {
	for _, f := range l.followers {
		if f.id == id {
			return f
		}
	}
	return nil
}

// mayBeInISR counts a replica that a pending proposal adds or removes, since the controller may elect either (KIP-497).
//
// For example, the leader asks to add broker 3, and the answer is slow. If it went on committing without 3, the
// controller, which has already added it, could elect a replica that lacks acknowledged records.
func (l *leadership) mayBeInISR(id int32) bool {
	return slices.Contains(l.isr, id) || l.proposal != nil && slices.Contains(l.proposal.isr, id)
}

func (p *Partition) underMinISR() bool {
	return len(p.leading.isr) < min(p.config.minISR, len(p.replicas))
}

// followerFetched takes in a fetch that showed the follower's log to be a prefix of ours, from start to offset.
//
// Under steady writes a follower is never at the log's end. If its last fetch, at 10 s, found the end at 100, and it
// now asks for 100 while the end is 120, it counts as caught up as of 10 s.
func (p *Partition) followerFetched(f *follower, s *session, start, offset int64) {
	now, end := p.manager.host.Now(), p.log.EndOffset()
	switch {
	case offset >= end:
		f.caughtUpAt = now
	case offset >= f.leaderEndAtFetch:
		f.caughtUpAt = max(f.caughtUpAt, f.fetchedAt)
	}
	moved := offset != f.end
	f.end, f.brokerEpoch, f.session = offset, s.brokerEpoch, s
	f.fetchedAt, f.leaderEndAtFetch = now, end
	p.considerAdding(f)
	if moved {
		p.advanceHighWatermark()
	}
	if start != f.start {
		f.start = start
		p.startOffsetsChanged()
	}
}

// creditIdleFollowers comes before an append. A session's fetches skip the partitions that have not changed, so
// this is where a follower gets credit for having been at the log's end as of its latest fetch.
func (p *Partition) creditIdleFollowers() {
	for _, f := range p.leading.followers {
		if f.end == p.log.EndOffset() {
			f.caughtUpAt = max(f.caughtUpAt, f.session.fetchedAt)
		}
	}
}

func (p *Partition) isCaughtUp(f *follower) bool {
	return f.end == p.log.EndOffset() || p.manager.host.Now()-f.caughtUpAt <= p.manager.tuning.lagTime
}

// advanceHighWatermark commits what every replica that could be elected holds. Below min.insync.replicas it
// stands still, which is what makes an eligible leader replica safe to elect (KIP-966).
func (p *Partition) advanceHighWatermark() {
	l := p.leading
	if p.underMinISR() {
		return
	}
	mark := l.flushedEnd
	for _, f := range l.followers {
		if p.has(bugs.KIP497) && !slices.Contains(l.isr, f.id) {
			continue
		}
		// Waiting for a follower that is about to join lets it reach the mark, and so join.
		if f.end < mark && (l.mayBeInISR(f.id) || p.isCaughtUp(f) && p.mayJoinISR(f)) {
			mark = f.end
			if !slices.Contains(l.isr, f.id) && l.mayBeInISR(f.id) {
				p.manager.host.Emit(rare.HighWatermarkWaitsForProposedReplica)
			}
		}
	}
	if mark > p.log.HighWatermark() {
		p.log.SetHighWatermark(mark)
		p.wakeWatchers(everyone)
		p.resolveWrites()
	}
}
