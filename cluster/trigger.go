package cluster

import (
	"iter"
	"slices"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/workloads"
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

// Triggers lists the names that a fault's "on" can wait for.
func Triggers() []string {
	var names []string
	for _, change := range changes {
		names = append(names, change.name)
	}
	return append(names, event.Kinds()...)
}

// isPolled reports whether polling shows the events that a trigger waits for.
func isPolled(trigger string) bool {
	return !slices.Contains(event.Kinds(), trigger) || trigger == event.NodeExited{}.Kind() || slices.Contains(workloads.WatchedKinds(), trigger)
}

// triggersOf lists the names that an event, not yet applied, answers to.
func (v *View) triggersOf(e event.Event) []string {
	names := []string{e.Kind()}
	after, ok := e.(event.PartitionChanged)
	if before, existed := v.partitions[after.TopicPartition]; ok && existed && after.MetadataOffset >= before.MetadataOffset {
		for _, change := range changes {
			if change.holds(before, after) {
				names = append(names, change.name)
			}
		}
	}
	return names
}

func (c *Cluster) trigger(names []string) {
	for _, s := range c.schedules {
		s.observe(names)
	}
}

// TriggersIn yields each event of a history, with the names that it answered to.
func TriggersIn(h *history.History) iter.Seq2[*history.Entry, []string] {
	return func(yield func(*history.Entry, []string) bool) {
		view := newView()
		for i := range h.Entries {
			entry := &h.Entries[i]
			if entry.Event == nil {
				continue
			}
			if !yield(entry, view.triggersOf(entry.Event)) {
				return
			}
			view.update(&incarnation{number: entry.Incarnation}, entry.Event)
		}
	}
}
