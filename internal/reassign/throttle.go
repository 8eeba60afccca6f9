package reassign

import (
	"fmt"
	"slices"
	"strings"
)

// Move is a reassignment in progress. Replicas includes those being added and removed.
type Move struct {
	Replicas, Adding, Removing []int32
}

// Throttles names the replicas to slow down during a reassignment.
type Throttles struct {
	// Leaders may serve the copies, and Followers receive them.
	Leaders, Followers Assignment
}

// Throttle covers the moves in progress and the proposed ones, which replace them where they overlap.
func Throttle(current, proposed Assignment, moving map[Partition]Move) Throttles {
	throttles := Throttles{Assignment{}, Assignment{}}
	for partition, move := range moving {
		throttles.Leaders[partition] = without(move.Replicas, move.Adding)
		throttles.Followers[partition] = move.Adding
	}
	for partition, target := range proposed {
		if _, found := moving[partition]; !found {
			throttles.Leaders[partition] = current[partition]
		}
		throttles.Followers[partition] = without(target, throttles.Leaders[partition])
	}
	return throttles
}

// ThrottledReplicas is a topic's replicas in the form that its throttled.replicas settings take: "0:1,0:2".
func (a Assignment) ThrottledReplicas(topic string) string {
	var pairs []string
	for partition, brokers := range a {
		if partition.Topic == topic {
			for _, broker := range brokers {
				pairs = append(pairs, fmt.Sprint(partition.Index, ":", broker))
			}
		}
	}
	slices.Sort(pairs)
	return strings.Join(pairs, ",")
}

func without(brokers, unwanted []int32) []int32 {
	return slices.DeleteFunc(slices.Clone(brokers), func(id int32) bool { return slices.Contains(unwanted, id) })
}
