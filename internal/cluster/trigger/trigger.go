// Package trigger gives events the names that a fault's "on" can wait for.
package trigger

import (
	"slices"

	"github.com/brokerlab/brokerlab/internal/event"
)

// changes are the names for particular changes to a partition.
var changes = []struct {
	name  string
	holds func(before, after event.PartitionChanged) bool
}{
	{"leader-elected", func(before, after event.PartitionChanged) bool {
		return after.Leader != before.Leader && after.Leader != event.NoLeader
	}},
	{"leader-lost", func(before, after event.PartitionChanged) bool {
		return after.Leader != before.Leader && after.Leader == event.NoLeader
	}},
	{"isr-shrunk", func(before, after event.PartitionChanged) bool { return lacksAny(after.ISR, before.ISR) }},
	{"isr-expanded", func(before, after event.PartitionChanged) bool { return lacksAny(before.ISR, after.ISR) }},
}

func lacksAny(set, members []int32) bool {
	return slices.ContainsFunc(members, func(id int32) bool { return !slices.Contains(set, id) })
}

// Names lists every name.
func Names() []string {
	var names []string
	for _, change := range changes {
		names = append(names, change.name)
	}
	return append(names, event.Kinds()...)
}

// Namer names the events of one cluster, all of which it must be shown. The zero value is ready.
type Namer struct {
	partitions map[event.TopicPartition]event.PartitionChanged
}

// NamesOf lists the names that an event answers to.
func (n *Namer) NamesOf(e event.Event) []string {
	names := []string{e.Kind()}
	after, ok := e.(event.PartitionChanged)
	if !ok {
		return names
	}
	if n.partitions == nil {
		n.partitions = map[event.TopicPartition]event.PartitionChanged{}
	}
	before, existed := n.partitions[after.TopicPartition]
	if after.MetadataOffset < before.MetadataOffset {
		return names
	}
	n.partitions[after.TopicPartition] = after
	for _, change := range changes {
		if existed && change.holds(before, after) {
			names = append(names, change.name)
		}
	}
	return names
}
