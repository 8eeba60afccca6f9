package replica

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/broker/internal/log"
	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/internal/bugs"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/labtag"
	"github.com/brokerlab/brokerlab/internal/rare"
)

// AnyEpoch stands in for a leader epoch in a request whose sender does not know one.
const AnyEpoch int32 = -1

// Partition is this broker's replica of one partition.
type Partition struct {
	manager *Manager
	name    event.TopicPartition
	log     *log.Log
	config  *TopicConfig

	leader         int32
	leaderEpoch    int32
	partitionEpoch int32
	replicas       []int32
	// inISR is the metadata log's word on this replica.
	inISR bool

	// At most one of these is set.
	leading   *leadership
	following *following

	// A follower is busy while its log is being cut or synced. It takes no new role until that is over.
	busy            bool
	refreshWhenIdle bool
	retired         bool

	// watchers are the fetches to wake when the partition changes.
	watchers []*cachedPartition
	// delayedDeletes are the DeleteRecords that wait for the followers.
	delayedDeletes []*delayedDelete

	traffic labtag.Traffic
}

// Traffic is what clients have written to this replica and read from it.
func (p *Partition) Traffic() labtag.Traffic { return p.traffic }

// Name is the partition's topic and index.
func (p *Partition) Name() event.TopicPartition { return p.name }

// Log is the replica's log, for reading.
func (p *Partition) Log() *log.Log { return p.log }

// Leader is the leader, and its epoch, as this replica knows them.
func (p *Partition) Leader() (id, epoch int32) { return p.leader, p.leaderEpoch }

// IsLeader reports whether this replica acts as the leader.
func (p *Partition) IsLeader() bool { return p.leading != nil }

// matchesLeader reports whether the leader of the current epoch has accepted this follower's log as a prefix of its own.
func (p *Partition) matchesLeader() bool { return p.following != nil && p.following.matched }

func (p *Partition) applyState(state *metadata.Partition) {
	// The controller's answer to an ISR change can run ahead of the metadata log.
	if state.PartitionEpoch < p.partitionEpoch {
		return
	}
	newEpoch, newState := state.LeaderEpoch != p.leaderEpoch, state.PartitionEpoch != p.partitionEpoch
	p.leader, p.leaderEpoch, p.partitionEpoch = state.Leader, state.LeaderEpoch, state.PartitionEpoch
	p.replicas, p.inISR = state.Replicas, slices.Contains(state.ISR, p.manager.broker.ID)
	switch {
	case state.Leader == p.manager.broker.ID:
		p.stopFollowing()
		p.lead(state.ISR, newEpoch, newState)
	case newEpoch:
		p.resign()
		p.stopFollowing()
		p.manager.host.Emit(event.BecameFollower{
			TopicPartition: p.name, Broker: p.manager.broker.ID, Leader: p.leader, Epoch: p.leaderEpoch,
		})
		if p.leader != event.NoLeader {
			p.follow()
		}
	}
	p.wakeWatchers(everyone)
}

// retire ends the replica's part in its partition.
func (p *Partition) retire() {
	p.retired = true
	p.resign()
	p.stopFollowing()
	p.wakeWatchers(everyone)
}

func (p *Partition) has(bug bugs.Set) bool { return p.manager.broker.Bugs.Has(bug) }

// checkEpoch fences a sender whose view of the leader differs from ours (KIP-320).
func (p *Partition) checkEpoch(senderEpoch int32) *kerr.Error {
	switch {
	case senderEpoch == AnyEpoch || senderEpoch == p.leaderEpoch:
		return nil
	case senderEpoch < p.leaderEpoch:
		p.manager.host.Emit(rare.RequestFromOlderEpoch)
		return kerr.FencedLeaderEpoch
	default:
		p.manager.host.Emit(rare.RequestFromNewerEpoch)
		return kerr.UnknownLeaderEpoch
	}
}

// CheckLeader returns an error unless this replica leads, in the epoch that a request's sender expects.
func (p *Partition) CheckLeader(senderEpoch int32) *kerr.Error {
	if err := p.checkEpoch(senderEpoch); err != nil {
		return err
	}
	if p.leading == nil {
		return kerr.NotLeaderForPartition
	}
	return nil
}

// HighWatermarkIsCurrent is false while a new leader's high watermark may be below one that its predecessor
// gave out. Clients are told no end offset until then (KIP-207).
//
// For example, the old leader told a client that the log ends at 100, and this one takes over with 100 records and a
// mark of 90. To say 90 would make the end go backwards.
func (p *Partition) HighWatermarkIsCurrent() bool {
	return p.leading != nil && (p.log.HighWatermark() >= p.leading.epochStart || p.has(bugs.KIP207))
}

type audience int

const (
	everyone audience = iota
	followersOnly
)

func (p *Partition) wakeWatchers(who audience) {
	for _, watcher := range p.watchers {
		if who == everyone || watcher.session.isFollower() {
			watcher.session.touch(watcher)
		}
	}
}
