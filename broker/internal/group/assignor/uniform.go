package assignor

import (
	"cmp"
	"slices"
)

// Uniform evens out the number of partitions, and leaves them where they were as far as it can. In its result no
// member holds a partition that could go to a subscriber with two fewer. Among equal subscriptions it makes the
// fewest moves that achieve this.
func Uniform(members []Member) [][]Partition {
	seats, taken := keepPrevious(members)
	audiences := audiencesOf(members)
	// The topics with the least choice go first, so that the others can make up for them.
	slices.SortStableFunc(audiences, func(a, b audience) int { return cmp.Compare(len(a.subscribers), len(b.subscribers)) })
	for _, topic := range audiences {
		for index := range topic.Partitions {
			if partition := (Partition{topic.ID, index}); !taken[partition] {
				lightest := seats[slices.MinFunc(topic.subscribers, func(a, b int) int { return compareLoads(seats[a], seats[b]) })]
				lightest.share = append(lightest.share, partition)
			}
		}
	}
	balance(slices.Clone(seats))

	shares := make([][]Partition, len(seats))
	for i, s := range seats {
		shares[i] = slices.SortedFunc(slices.Values(s.share), Compare)
	}
	return shares
}

// seat is a member while its share is worked out.
type seat struct {
	// sizes holds the number of partitions of each topic that it subscribes to.
	sizes map[[16]byte]int32
	// share ends with what it got last, which costs the least to take away.
	share []Partition
}

func compareLoads(a, b *seat) int { return cmp.Compare(len(a.share), len(b.share)) }

func keepPrevious(members []Member) (seats []*seat, taken map[Partition]bool) {
	taken = map[Partition]bool{}
	for _, member := range members {
		s := &seat{sizes: make(map[[16]byte]int32, len(member.Topics))}
		for _, topic := range member.Topics {
			s.sizes[topic.ID] = topic.Partitions
		}
		for _, partition := range member.Previous {
			if partition.Index < s.sizes[partition.Topic] && !taken[partition] {
				taken[partition], s.share = true, append(s.share, partition)
			}
		}
		seats = append(seats, s)
	}
	return seats, taken
}

// balance ends because each move lowers the sum of the squares of the loads.
func balance(seats []*seat) {
	for moved := true; moved; moved = moveOne(seats) {
		slices.SortStableFunc(seats, compareLoads)
	}
}

// moveOne passes a partition from the heaviest seat that can give to the lightest that can take it.
func moveOne(byLoad []*seat) bool {
	for _, giver := range slices.Backward(byLoad) {
		for _, taker := range byLoad {
			if len(taker.share)+2 > len(giver.share) {
				break
			}
			if giver.give(taker) {
				return true
			}
		}
	}
	return false
}

func (s *seat) give(taker *seat) bool {
	for i, partition := range slices.Backward(s.share) {
		if taker.sizes[partition.Topic] > 0 {
			s.share, taker.share = slices.Delete(s.share, i, i+1), append(taker.share, partition)
			return true
		}
	}
	return false
}
