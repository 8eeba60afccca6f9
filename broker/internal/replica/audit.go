package replica

import (
	"errors"
	"fmt"
	"slices"

	"github.com/brokerlab/brokerlab/internal/event"
)

// Commitment compares a leader's high watermark with each replica that the controller could elect in its place. Such a
// replica must hold all that is below the mark, and under flush.messages=1 must have synced it.
//
// Like Completeness, it has nothing to say unless the leader still leads in the decision's epoch, and only of the
// incarnations whose epochs the controller knows.
func Commitment(managers []*Manager, decision event.PartitionChanged, brokerEpochs map[int32]int64) error {
	var leader *Partition
	for _, m := range managers {
		if m.broker.ID == decision.Leader {
			leader = m.partitions[decision.TopicPartition]
		}
	}
	if leader == nil || !leader.IsLeader() || leader.leaderEpoch != decision.LeaderEpoch || leader.partitionEpoch > decision.PartitionEpoch {
		return nil
	}
	mark := leader.log.HighWatermark()
	for _, m := range managers {
		id, p := m.broker.ID, m.partitions[decision.TopicPartition]
		if p == nil || m.cluster.Epoch() != brokerEpochs[id] || !slices.Contains(decision.ISR, id) && !slices.Contains(decision.ELR, id) {
			continue
		}
		switch held := max(p.log.MayBeDurable(), p.log.StartOffset()); {
		case p.log.EndOffset() < mark:
			return fmt.Errorf("broker %d could be elected to lead %s, and lacks records that are below the high watermark", id, decision.Name())
		case p.config.log.FlushMessages == 1 && held < mark:
			return fmt.Errorf("broker %d has not synced records of %s that are below the high watermark, in spite of flush.messages=1", id, decision.Name())
		}
	}
	return nil
}

// AuditWatchers checks, between turns, that no fetch session has missed a change. A session looks only at the partitions
// that were touched, so one that changed without that would be news to its fetcher only by chance.
func (p *Partition) AuditWatchers() error {
	for _, cp := range p.watchers {
		if !cp.touched && !p.busy && (cp.toldHighWatermark != p.log.HighWatermark() || cp.toldStartOffset != p.log.StartOffset()) {
			return errors.New("its start or its high watermark has moved, and a fetch session will not hear of it")
		}
	}
	return nil
}

// Hearing checks that each follower knows the start and the high watermark that its leader takes it to have been told.
// An incremental fetch tells them once. It has nothing to say unless the follower's latest fetch waits at the leader,
// since until then an answer may be on its way.
func Hearing(managers []*Manager) error {
	for _, follower := range managers {
		for _, leader := range managers {
			f := follower.fetchers[leader.broker.ID]
			if f == nil || f.sessionEpoch == openSession {
				continue
			}
			if s := leader.sessions[f.sessionID]; s != nil && s.waiting.reply != nil && s.nextEpoch == nextSessionEpoch(f.sessionEpoch) {
				if err := f.checkHeard(s); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (f *fetcher) checkHeard(s *session) error {
	for _, told := range s.all {
		member := f.members[partitionID{told.key.topicID, told.key.index}]
		if member == nil || member.changed || !member.matched || told.toldHighWatermark < 0 {
			continue
		}
		p := member.partition
		if mark := p.log.HighWatermark(); mark < min(told.toldHighWatermark, p.log.EndOffset()) || p.log.StartOffset() < min(told.toldStartOffset, mark) {
			return fmt.Errorf("broker %d has missed a move of the start or the high watermark of %s, which broker %d will not tell it again",
				f.manager.broker.ID, p.name.Name(), f.leader)
		}
	}
	return nil
}
