// Package assignor shares partitions among the members of a group, for the consumer protocol of KIP-848.
//
// An assignor is a pure function from the members and their subscriptions to a target for each. [Range] suits a service
// that joins topics by key, since a member gets the same partitions of each topic. [Uniform] suits the rest: it evens
// out the load, and moves few partitions. Handing partitions over safely is the coordinator's job, not the assignor's.
package assignor

import (
	"bytes"
	"cmp"
)

// Topic is a topic that exists.
type Topic struct {
	ID         [16]byte
	Partitions int32
}

// Partition names a partition by its topic's id.
type Partition struct {
	Topic [16]byte
	Index int32
}

// Compare orders partitions by topic and then by index.
func Compare(a, b Partition) int {
	return cmp.Or(bytes.Compare(a.Topic[:], b.Topic[:]), cmp.Compare(a.Index, b.Index))
}

// Member is what an assignor knows of a member.
type Member struct {
	ID string
	// InstanceID is empty unless the member is static.
	InstanceID string
	// Topics is its subscription, without repeats.
	Topics []Topic
	// Previous is what the last assignment gave it, which may no longer exist or be subscribed to.
	Previous []Partition
}

// Assignor gives each subscribed partition to one subscriber. It returns each member's share, ordered by Compare.
type Assignor func(members []Member) [][]Partition

// Named finds an assignor by its name or by the class that implements it in Kafka. It is nil if there is none.
func Named(nameOrClass string) (name string, assign Assignor) {
	const classes = "org.apache.kafka.coordinator.group.assignor."
	switch nameOrClass {
	case "uniform", classes + "UniformAssignor":
		return "uniform", Uniform
	case "range", classes + "RangeAssignor":
		return "range", Range
	default:
		return "", nil
	}
}

// audience is a topic and its subscribers, as indexes of members.
type audience struct {
	Topic
	subscribers []int
}

func audiencesOf(members []Member) []audience {
	var audiences []audience
	places := map[Topic]int{}
	for i, member := range members {
		for _, topic := range member.Topics {
			place, ok := places[topic]
			if !ok {
				place, places[topic] = len(audiences), len(audiences)
				audiences = append(audiences, audience{Topic: topic})
			}
			audiences[place].subscribers = append(audiences[place].subscribers, i)
		}
	}
	return audiences
}
