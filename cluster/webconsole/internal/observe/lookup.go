package observe

import (
	"cmp"
	"slices"

	"github.com/brokerlab/brokerlab/broker"
)

// Topic returns nil if there is no such topic.
func (s *State) Topic(name string) *Topic { return findTopic(s.Topics, name) }

// Group returns nil if there is no such group.
func (s *State) Group(name string) *Group {
	return find(s.Groups, name, func(g Group) string { return g.Name })
}

// Broker returns nil if there is no such broker.
func (s *State) Broker(id int32) *Broker {
	return find(s.Brokers, id, func(b Broker) int32 { return b.ID })
}

// Partition returns nil if there is no such partition, or t is nil.
func (t *Topic) Partition(index int32) *Partition {
	if t == nil || index < 0 || int(index) >= len(t.Partitions) {
		return nil
	}
	return &t.Partitions[index]
}

// earlier returns the same topic in an earlier state, and never an older one of the same name.
func (t *Topic) earlier(last *State) *Topic {
	if old := last.Topic(t.Name); old != nil && old.ID == t.ID {
		return old
	}
	return nil
}

func (s *State) replicas() (count int) {
	for _, b := range s.Brokers {
		count += b.Replicas
	}
	return count
}

// coordinatorOf goes by the metadata, since FindCoordinator would create the offsets topic.
func coordinatorOf(topics []Topic, group string) int32 {
	offsets := findTopic(topics, broker.OffsetsTopic)
	if offsets == nil || len(offsets.Partitions) == 0 {
		return Unknown
	}
	return offsets.Partitions[broker.GroupPartition(group, len(offsets.Partitions))].Leader
}

func findTopic(topics []Topic, name string) *Topic {
	return find(topics, name, func(t Topic) string { return t.Name })
}

func find[T any, K cmp.Ordered](sorted []T, key K, keyOf func(T) K) *T {
	i, found := slices.BinarySearchFunc(sorted, key, func(item T, key K) int { return cmp.Compare(keyOf(item), key) })
	if !found {
		return nil
	}
	return &sorted[i]
}
