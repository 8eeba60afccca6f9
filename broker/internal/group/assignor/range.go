package assignor

import (
	"cmp"
	"slices"
)

// Range cuts each topic into consecutive ranges, one for each subscriber, so that topics with the same size and the
// same subscribers are co-partitioned. The first subscribers get the longer ranges.
//
// For example, two members share 5 partitions as 0-2 and 3-4. With three such topics, the first has 9 partitions and
// the second 6.
func Range(members []Member) [][]Partition {
	shares := make([][]Partition, len(members))
	for _, topic := range audiencesOf(members) {
		slices.SortFunc(topic.subscribers, func(a, b int) int { return compareForRange(members[a], members[b]) })
		count, next := int32(len(topic.subscribers)), int32(0)
		for place, member := range topic.subscribers {
			end := next + topic.Partitions/count
			if int32(place) < topic.Partitions%count {
				end++
			}
			for ; next < end; next++ {
				shares[member] = append(shares[member], Partition{topic.ID, next})
			}
		}
	}
	for _, share := range shares {
		slices.SortFunc(share, Compare)
	}
	return shares
}

// compareForRange puts static members first, by instance id, so that a restart does not move their ranges.
func compareForRange(a, b Member) int {
	switch {
	case a.InstanceID != "" && b.InstanceID == "":
		return -1
	case a.InstanceID == "" && b.InstanceID != "":
		return 1
	default:
		return cmp.Or(cmp.Compare(a.InstanceID, b.InstanceID), cmp.Compare(a.ID, b.ID))
	}
}
