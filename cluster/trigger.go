package cluster

import (
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/workloads"
)

// change is a name for a particular change to a partition.
type change struct {
	name string
	// brokers lists those to which it happened. With none, it did not happen.
	brokers func(before, after event.PartitionChanged) []int32
}

var changes = []change{
	{"leader-elected", func(before, after event.PartitionChanged) []int32 {
		return without([]int32{after.Leader}, []int32{before.Leader, event.NoLeader})
	}},
	{"leader-lost", func(before, after event.PartitionChanged) []int32 {
		if after.Leader != event.NoLeader {
			return nil
		}
		return without([]int32{before.Leader}, []int32{event.NoLeader})
	}},
	{"isr-shrunk", func(before, after event.PartitionChanged) []int32 { return without(before.ISR, after.ISR) }},
	{"isr-expanded", func(before, after event.PartitionChanged) []int32 { return without(after.ISR, before.ISR) }},
}

func changeNamed(name string) (change, bool) {
	if i := slices.IndexFunc(changes, func(c change) bool { return c.name == name }); i >= 0 {
		return changes[i], true
	}
	return change{}, false
}

// Triggers lists the names that a fault's "on" can wait for.
func Triggers() []string {
	var names []string
	for _, change := range changes {
		names = append(names, change.name)
	}
	return append(names, without(event.Kinds(), []string{event.StepsExhausted{}.Kind()})...) // nothing follows that one
}

// isPolled reports whether polling shows the events that a trigger waits for.
func isPolled(trigger string) bool {
	return !slices.Contains(event.Kinds(), trigger) || trigger == event.NodeExited{}.Kind() || slices.Contains(workloads.WatchedKinds(), trigger)
}

// subject is what an event is about. A part that its kind lacks is nil.
type subject struct{ topics, groups, nodes []string }

// subjectOf goes by the names of an event's fields, which are the same in every kind.
func subjectOf(entry *history.Entry) (s subject) {
	fields := reflect.ValueOf(entry.Event)
	if topic := fields.FieldByName("Topic"); topic.IsValid() {
		s.topics = []string{topic.String()}
	}
	if group := fields.FieldByName("Group"); group.IsValid() {
		s.groups = []string{group.String()}
	}
	if broker := fields.FieldByName("Broker"); broker.IsValid() {
		s.nodes = brokerNames(int32(broker.Int()))
	} else if s.topics == nil && s.groups == nil {
		s.nodes = []string{entry.Client}
	}
	return s
}

func brokerNames(ids ...int32) (names []string) {
	for _, id := range ids {
		names = append(names, fault.NodeName(fault.BrokerFamily, int(id)))
	}
	return names
}

// CheckWhere refuses to narrow one of the Triggers by something that its events are not about.
func CheckWhere(trigger string, where fault.Where) error {
	about := subject{topics: []string{""}, nodes: []string{""}}
	if blank, err := event.Decode(trigger, []byte("{}")); err == nil {
		about = subjectOf(&history.Entry{Event: blank})
	}
	for _, key := range []struct {
		name, given string
		about       []string
	}{{"topic", where.Topic, about.topics}, {"group", where.Group, about.groups}, {"node", where.Node, about.nodes}} {
		if key.given != "" && key.about == nil {
			return fmt.Errorf("%s is not about a %s, so where cannot narrow it by one", trigger, key.name)
		}
	}
	return nil
}

// awaits reports whether a fault counts an event, given what that did to the view.
func awaits(f fault.Fault, entry *history.Entry, u fold.Update) bool {
	var changed []int32
	if c, ok := changeNamed(f.On); ok && u.Before != nil {
		changed = c.brokers(*u.Before, entry.Event.(event.PartitionChanged))
	}
	if len(changed) == 0 && f.On != entry.Event.Kind() {
		return false
	}
	about := subjectOf(entry)
	fits := func(wanted string, actual []string) bool { return wanted == "" || slices.Contains(actual, wanted) }
	return fits(f.Where.Topic, about.topics) && fits(f.Where.Group, about.groups) &&
		fits(strings.TrimSpace(f.Where.Node), append(about.nodes, brokerNames(changed...)...))
}

// AwaitedIn yields the events of a history that a fault's On and Where count.
func AwaitedIn(h *history.History, f fault.Fault) iter.Seq[*history.Entry] {
	return func(yield func(*history.Entry) bool) {
		view := fold.NewState()
		for i := range h.Entries {
			if entry := &h.Entries[i]; entry.Event != nil && awaits(f, entry, view.Apply(entry)) && !yield(entry) {
				return
			}
		}
	}
}
