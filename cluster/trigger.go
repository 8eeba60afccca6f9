package cluster

import (
	"iter"
	"slices"

	"github.com/brokerlab/brokerlab/checkers/fold"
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

// triggersOf lists the names that an event answers to, given what it did to the view.
func triggersOf(e event.Event, u fold.Update) []string {
	names := []string{e.Kind()}
	for _, change := range changes {
		if u.Before != nil && change.holds(*u.Before, e.(event.PartitionChanged)) {
			names = append(names, change.name)
		}
	}
	return names
}

// TriggersIn yields each event of a history, with the names that it answered to.
func TriggersIn(h *history.History) iter.Seq2[*history.Entry, []string] {
	return func(yield func(*history.Entry, []string) bool) {
		view := fold.NewState()
		for i := range h.Entries {
			if entry := &h.Entries[i]; entry.Event != nil && !yield(entry, triggersOf(entry.Event, view.Apply(entry))) {
				return
			}
		}
	}
}
