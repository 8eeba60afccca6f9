package permit

import (
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
)

// halfHandedOver permits a partition to have no owner, if a static member kept it into a later generation, lost it,
// and came back to that same generation. A cooperative rebalance gives a moving partition to nobody, and relies on
// its owner to revoke it and ask for a second round. A static member that returns owning nothing asks for none.
func (g *Group) halfHandedOver(stall *history.Entry) Permit {
	for _, s := range g.seen.Shares {
		tenures := s.TenuresBy(stall.Time)
		if s.Topic != stall.Topic || s.Partition != stall.Partition || len(tenures) == 0 {
			continue
		}
		t := tenures[len(tenures)-1]
		m := t.Member
		if m.Settings.Instance == "" || m.Settings.ConsumerProtocol || t.Revoke == nil || t.Revoke.Reason != history.RevokeLost {
			continue
		}
		before, after := m.JoinBy(t.Revoke.Time), m.JoinBy(stall.Time)
		if before != after && sameGenerationPast(t.Assign.Generation, before, after) {
			return grant("an unfinished cooperative rebalance", "%s lost the partition before it could hand it over, and as a static member came back without a rebalance", m.Client)
		}
	}
	return Permit{}
}

func sameGenerationPast(generation int32, a, b *facts.Request) bool {
	return a != nil && b != nil && a.Done.Generation > generation && a.Done.Generation == b.Done.Generation
}
