package controller

import (
	"cmp"
	"slices"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
)

// placer chooses replicas for new partitions. It stripes each partition across racks, and evens out leaders and
// replicas first within the topic and then across the cluster. Kafka starts each topic at a random broker instead,
// which evens out small topics only on average.
type placer struct {
	brokers []*candidate
}

// candidate is a broker and the load on it.
type candidate struct {
	id   int32
	rack string
	// inactive is 1 for a broker that is fenced or stopping, which is chosen last, and otherwise 0.
	inactive       int
	topic, cluster load
	// successors counts, over the partitions that this broker is to lead, who is next in line.
	successors map[int32]int
}

type load struct{ leaders, replicas int }

func newPlacer(image *metadata.Image) *placer {
	p, byID := &placer{}, map[int32]*candidate{}
	for _, b := range image.Brokers() {
		c := &candidate{id: b.ID, rack: b.Rack, successors: map[int32]int{}}
		if !image.IsActive(b.ID) {
			c.inactive = 1
		}
		p.brokers, byID[b.ID] = append(p.brokers, c), c
	}
	var chosen []*candidate
	for _, t := range image.Topics() {
		for _, partition := range t.Partitions {
			chosen = chosen[:0]
			for _, id := range partition.Replicas {
				chosen = append(chosen, byID[id])
			}
			charge(chosen)
		}
	}
	return p
}

func (p *placer) hasActiveBroker() bool {
	return slices.ContainsFunc(p.brokers, func(c *candidate) bool { return c.inactive == 0 })
}

// place lays out one topic. It needs an active broker, and at least as many brokers as replicas.
func (p *placer) place(partitions, replication int) [][]int32 {
	for _, c := range p.brokers {
		c.topic = load{}
	}
	assignment := make([][]int32, partitions)
	for i := range assignment {
		chosen := p.choose(replication)
		charge(chosen)
		for _, c := range chosen {
			assignment[i] = append(assignment[i], c.id)
		}
	}
	return assignment
}

func (p *placer) choose(replication int) []*candidate {
	leader := slices.MinFunc(p.brokers, func(a, b *candidate) int {
		return cmp.Or(a.inactive-b.inactive, a.topic.leaders-b.topic.leaders, a.cluster.leaders-b.cluster.leaders,
			a.topic.replicas-b.topic.replicas, a.cluster.replicas-b.cluster.replicas)
	})
	// A leader's partitions should not all fall to the same broker when it fails.
	bySuccession := func(a, b *candidate) int { return leader.successors[a.id] - leader.successors[b.id] }

	chosen, free, inRack := []*candidate{leader}, slices.Clone(p.brokers), map[string]int{}
	for len(chosen) < replication {
		last := chosen[len(chosen)-1]
		inRack[last.rack]++
		free = slices.DeleteFunc(free, func(c *candidate) bool { return c == last })
		chosen = append(chosen, slices.MinFunc(free, func(a, b *candidate) int {
			// Among equals, one that has led more goes first: the others are about to get a replica as leaders.
			return cmp.Or(a.inactive-b.inactive, inRack[a.rack]-inRack[b.rack],
				a.topic.replicas-b.topic.replicas, a.cluster.replicas-b.cluster.replicas,
				b.topic.leaders-a.topic.leaders, b.cluster.leaders-a.cluster.leaders, bySuccession(a, b))
		}))
	}
	slices.SortStableFunc(chosen[1:], func(a, b *candidate) int { return cmp.Or(a.inactive-b.inactive, bySuccession(a, b)) })
	return chosen
}

// charge adds a partition to the load of its replicas, the first of which is its preferred leader.
func charge(replicas []*candidate) {
	leader := replicas[0]
	leader.topic.leaders++
	leader.cluster.leaders++
	if len(replicas) > 1 {
		leader.successors[replicas[1].id]++
	}
	for _, c := range replicas {
		c.topic.replicas++
		c.cluster.replicas++
	}
}
