package assignor

import (
	"cmp"
	"slices"

	"github.com/brokerlab/brokerlab/internal/event"
)

// claim is who holds a partition. Its owner is nil if two members of the newest generation both say that they do.
type claim struct {
	owner      *Member
	generation int32
}

// assignSticky balances all topics together if every member wants them all, and otherwise each by itself.
func assignSticky(members []*Member, topics []Topic) {
	slices.SortFunc(members, func(a, b *Member) int { return cmp.Compare(a.ID, b.ID) })
	claims := map[event.TopicPartition]claim{}
	for _, m := range members {
		for _, tp := range m.Owned {
			if rival, claimed := claims[tp]; !claimed || m.Generation > rival.generation {
				claims[tp] = claim{m, m.Generation}
			} else if m.Generation == rival.generation {
				claims[tp] = claim{nil, m.Generation}
			}
		}
	}
	if slices.ContainsFunc(topics, func(t Topic) bool { return len(subscribers(members, t)) < len(members) }) {
		for _, topic := range topics {
			balance(subscribers(members, topic), partitionsOf(topic), claims)
		}
	} else {
		balance(members, partitionsOf(topics...), claims)
	}
}

// balance lets each member keep up to an even share, and deals out the rest. A partition that must change hands goes
// to nobody: its holder gives it up and rejoins, and the next rebalance deals it (KIP-429).
func balance(members []*Member, partitions []event.TopicPartition, claims map[event.TopicPartition]claim) {
	if len(members) == 0 {
		return
	}
	share, extras := len(partitions)/len(members), len(partitions)%len(members)
	counts := map[*Member]int{}
	var free []event.TopicPartition
	for _, tp := range partitions {
		m := claims[tp].owner
		if !slices.Contains(members, m) || counts[m] > share || counts[m] == share && extras == 0 {
			free = append(free, tp)
			continue
		}
		if counts[m] == share {
			extras--
		}
		counts[m]++
		m.Assigned = append(m.Assigned, tp)
	}
	for _, tp := range free {
		m := slices.MinFunc(members, func(a, b *Member) int { return counts[a] - counts[b] })
		counts[m]++
		if held, claimed := claims[tp]; !claimed || held.owner == m {
			m.Assigned = append(m.Assigned, tp)
		}
	}
}
