package reassign

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// Broker is a place for replicas. Rack is empty if it has none, or if racks are to be ignored.
type Broker struct {
	ID   int32
	Rack string
}

// ErrSomeRacks means that only some of the brokers have a rack.
var ErrSomeRacks = errors.New("not all brokers have rack information")

// Generate spreads the partitions over the brokers, keeping each one's replica count. Preferred leaders take turns,
// and a partition spans as many racks as it can. The same input gives the same proposal.
func Generate(current Assignment, brokers []Broker) (Assignment, error) {
	var ids []int32
	for _, broker := range brokers {
		if (broker.Rack == "") != (brokers[0].Rack == "") {
			return nil, ErrSomeRacks
		}
		ids = append(ids, broker.ID)
	}
	if id, found := repeated(ids); found {
		return nil, fmt.Errorf("broker %d is listed more than once", id)
	}
	ring, proposed := alternateRacks(brokers), Assignment{}
	for turn, partition := range Sorted(current) {
		replicas := len(current[partition])
		if replicas < 1 || replicas > len(ring) {
			return nil, fmt.Errorf("%s has %d replicas, which cannot be placed on %d broker(s)", partition, replicas, len(ring))
		}
		proposed[partition] = place(ring, turn, replicas)
	}
	return proposed, nil
}

// alternateRacks orders brokers as the first of each rack, then the second of each, and so on.
func alternateRacks(brokers []Broker) []Broker {
	ring := slices.SortedFunc(slices.Values(brokers), func(a, b Broker) int { return cmp.Compare(a.ID, b.ID) })
	rank, seen := map[int32]int{}, map[string]int{}
	for _, broker := range ring {
		rank[broker.ID] = seen[broker.Rack]
		seen[broker.Rack]++
	}
	slices.SortFunc(ring, func(a, b Broker) int {
		return cmp.Or(cmp.Compare(rank[a.ID], rank[b.ID]), cmp.Compare(a.Rack, b.Rack))
	})
	return ring
}

// place starts the followers one further on in each lap of the ring, so that a dead leader's partitions scatter.
func place(ring []Broker, turn, count int) []int32 {
	first, lap := turn%len(ring), turn/len(ring)
	var candidates []Broker
	for i := range len(ring) - 1 {
		candidates = append(candidates, ring[(first+1+(lap+i)%(len(ring)-1))%len(ring)])
	}
	replicas, inRack := []int32{ring[first].ID}, map[string]int{ring[first].Rack: 1}
	for len(replicas) < count {
		next := slices.MinFunc(candidates, func(a, b Broker) int { return cmp.Compare(inRack[a.Rack], inRack[b.Rack]) })
		candidates = slices.DeleteFunc(candidates, func(b Broker) bool { return b == next })
		replicas = append(replicas, next.ID)
		inRack[next.Rack]++
	}
	return replicas
}
