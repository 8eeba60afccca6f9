package cluster

import (
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/internal/suggest"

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
	names := []string{fault.OnRequest, fault.OnAnswer}
	for _, change := range changes {
		names = append(names, change.name)
	}
	// Nothing follows the one, and the other does not pass the engine.
	return append(names, without(event.Kinds(), []string{event.StepsExhausted{}.Kind(), event.Printed{}.Kind(), event.Crashed{}.Kind(), event.Unreachable{}.Kind()})...)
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

// CheckTrigger returns a *fault.Error unless a fault's On is one of the Triggers, and the keys that go with it fit.
func CheckTrigger(f fault.Fault) error {
	refuse := func(key, format string, args ...any) error {
		return &fault.Error{Key: key, Err: fmt.Errorf(format, args...)}
	}
	switch {
	case f.Nth < 0 || f.After < 0:
		return refuse("on", "neither nth nor after can be negative")
	case f.On == "" && f.Nth != 0:
		return refuse("nth", `nth needs "on", to say which events to count`)
	case f.On == "" && f.After != 0:
		return refuse("after", `after needs "on"; for a time since the start, use "at"`)
	case f.On == "" && f.Where != fault.Where{}:
		return refuse("where", `where needs "on", to say which events to narrow`)
	case f.On != "" && f.Every != 0:
		return refuse("on", `on cannot go with every; to fire at a later event, use "nth"`)
	case f.On == "", f.AwaitsWire():
		return nil
	case !slices.Contains(Triggers(), f.On):
		return refuse("on", "unknown event %.60q%s", f.On, suggest.Hint(f.On, Triggers()))
	}
	about := subject{topics: []string{""}, nodes: []string{""}}
	if blank, err := event.Decode(f.On, []byte("{}")); err == nil {
		about = subjectOf(&history.Entry{Event: blank})
	}
	for _, key := range []struct {
		name, given string
		about       []string
	}{{"topic", f.Where.Topic, about.topics}, {"group", f.Where.Group, about.groups}, {"node", f.Where.Node, about.nodes}, {"request", f.Where.API, nil}} {
		if key.given != "" && key.about == nil {
			return refuse("where", "%s is not about a %s, so where cannot narrow it by one", f.On, key.name)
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
		for _, l := range h.Lines {
			if l.Event == nil {
				continue
			}
			if entry := new(l.Unpack()); awaits(f, entry, view.Apply(entry)) && !yield(entry) {
				return
			}
		}
	}
}
