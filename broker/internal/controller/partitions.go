package controller

import (
	"slices"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/settings"
)

// withdraw takes a broker that is no longer active out of every ISR, and finds new leaders for its partitions. One
// that may have lost data leaves every ELR too.
func (s *state) withdraw(id int32, mayHaveLostData bool, reason string) {
	for _, t := range s.image.Topics() {
		rules := s.rulesFor(t)
		for _, p := range t.Partitions {
			want := proposal{isr: without(p.ISR, id)}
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

// changePartition records what follows from a proposal, if anything does.
func (s *state) changePartition(t *metadata.Topic, p *metadata.Partition, rules rules, want proposal, reason string) {
	if next, election := rules.next(p, want); next.PartitionEpoch != p.PartitionEpoch {
		s.record(metadata.Record{Partition: &metadata.PartitionRecord{
			TopicID: t.ID, Partition: next, Election: election, Reason: reason,
		}})
	}
}

func (s *state) rulesFor(t *metadata.Topic) rules {
	config := settings.TopicValues(t.Config, s.properties)
	return rules{
		minISR:   config.Int("min.insync.replicas"),
		unclean:  config.Bool("unclean.leader.election.enable"),
		elr:      s.settings.Int("eligible.leader.replicas.version") > 0,
		isActive: s.image.IsActive,
	}
}
