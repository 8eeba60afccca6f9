package controller

import (
	"slices"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/internal/bugs"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/rare"
)

// withdraw takes a broker that is no longer active out of every ISR, and finds new leaders for its partitions. One
// that may have lost data leaves every ELR too.
func (s *state) withdraw(id int32, mayHaveLostData bool, reason string) {
	for _, t := range s.image.Topics() {
		rules := s.rulesFor(t)
		for _, p := range t.Partitions {
			want := proposal{isr: without(p.ISR, id)}
			if mayHaveLostData && slices.Contains(p.ELR, id) {
				s.count(rare.UncleanRestartLeavesELR)
			}
			if mayHaveLostData {
				want.distrusted = []int32{id}
			}
			if slices.Contains(p.ISR, id) || slices.Contains(p.ELR, id) {
				s.changePartition(t, p, rules, want, reason)
			}
		}
	}
}

func (s *state) electWhereLeaderless(reason string) {
	for _, t := range s.image.Topics() {
		rules := s.rulesFor(t)
		for _, p := range t.Partitions {
			if p.Leader == event.NoLeader {
				s.changePartition(t, p, rules, proposal{isr: p.ISR}, reason)
			}
		}
	}
}

// changePartition records what follows from a proposal, and reports whether anything does.
func (s *state) changePartition(t *metadata.Topic, p *metadata.Partition, rules rules, want proposal, reason string) bool {
	next, election := rules.next(p, want)
	if next.PartitionEpoch == p.PartitionEpoch {
		return false
	}
	if want.layout == nil && isReassigning(p) && !isReassigning(&next) {
		reason += ", which completed the reassignment"
	}
	s.countElection(p, &next, election)
	s.record(metadata.Record{Partition: &metadata.PartitionRecord{
		TopicID: t.ID, Partition: next, Election: election, Reason: reason,
	}})
	return true
}

func (s *state) countElection(p, next *metadata.Partition, election event.Election) {
	switch {
	case election == event.ElectedFromISR:
		s.count(rare.ElectedFromISR)
	case election == event.ElectedFromELR:
		s.count(rare.ElectedFromELR)
	case election == event.ElectedLastKnown:
		s.count(rare.ElectedLastKnownLeader)
	case election == event.ElectedUnclean:
		s.count(rare.ElectedUnclean)
	case next.Leader == event.NoLeader && p.Leader != event.NoLeader:
		s.count(rare.NobodyToElect)
	}
}

func (s *state) rulesFor(t *metadata.Topic) rules {
	config := s.settings.Topic(t.Config)
	return rules{
		minISR:   config.Int("min.insync.replicas"),
		unclean:  config.Bool("unclean.leader.election.enable"),
		elr:      s.hasELR() && !s.bugs.Has(bugs.KIP966),
		isActive: s.image.IsActive,
	}
}
