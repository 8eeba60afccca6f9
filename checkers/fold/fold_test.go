package fold

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

var orders = event.TopicPartition{Topic: "orders"}

// timed gives entries the times 0 s, 1 s and so on.
func timed(entries ...history.Entry) *history.History {
	for i := range entries {
		entries[i].Time = time.Duration(i) * time.Second
	}
	return history.Of(history.Header{}, entries...)
}

func from(node string, e event.Event) history.Entry {
	return history.Entry{Type: history.Event, Client: node, Event: e}
}

func decided(node string, offset uint64, partition, leader int32) history.Entry {
	return from(node, event.PartitionChanged{
		Decision: event.Decision{MetadataOffset: offset}, TopicPartition: event.TopicPartition{Topic: "orders", Partition: partition}, Leader: leader,
	})
}

func faulted(id int, phase history.Phase, verb string, nodes ...string) history.Entry {
	return history.Entry{Type: history.Fault, Fault: &history.FaultRecord{ID: id, Phase: phase, Verb: verb, Nodes: nodes}}
}

func TestTheEngineAndTheAccountTakeTheSameDecisionsForNews(t *testing.T) {
	restarted := decided("one", 7, 0, 1)
	restarted.Incarnation = 2
	steps := []struct {
		entry history.Entry
		want  string
	}{
		{decided("one", 7, 0, 1), "news"},
		{decided("two", 7, 0, 1), "repeated"},
		{decided("one", 7, 1, 1), "news"},
		{restarted, "repeated"},
		{decided("two", 9, 0, 3), "news"},
		{decided("one", 8, 0, 2), "superseded"},
		{decided("two", 8, 0, 2), "repeated"},
		{decided("two", 7+rememberedDecisions, 1, 2), "news"},
		{decided("one", 7, 1, 1), "repeated"},
		{from("two", event.ControllerElected{Controller: 2, Term: 2}), "news"},
		{from("one", event.ControllerElected{Controller: 1, Term: 1}), "superseded"},
	}
	state := NewState()
	var entries []history.Entry
	for i, step := range steps {
		u := state.Apply(&step.entry)
		if u.Repeated != (step.want == "repeated") || u.Superseded != (step.want == "superseded") {
			t.Errorf("step %d: got %+v, want %s", i, u, step.want)
		}
		entries = append(entries, step.entry)
	}
	a := Of(timed(entries...))
	now, _ := state.Partition(orders)
	then, _ := a.Partition(orders).Changes.At(3 * time.Second)
	last, _ := a.Partition(orders).Changes.At(Never)
	if now.Leader != 3 || last.Leader != 3 || last.Before.Leader != 1 || then.Leader != 1 || state.Controller() != 2 {
		t.Errorf("the state has %v, and the account %v and then %v", now, then, last)
	}
	if len(a.Events) != 7 || len(a.Changes) != 4 || len(a.Controllers) != 1 {
		t.Errorf("got %d events, %d changes and %d controllers", len(a.Events), len(a.Changes), len(a.Controllers))
	}
}

func TestPolledEventsAreNeverRepeats(t *testing.T) {
	if a := Of(timed(decided("one", 0, 0, 1), decided("two", 0, 0, 2), decided("one", 0, 0, 1))); len(a.Changes) != 3 {
		t.Errorf("got %+v", a.Changes)
	}
}

func TestALeadershipEndsWhenItsBrokerHearsOrDies(t *testing.T) {
	leads := func(broker, epoch int32) history.Entry {
		return from("", event.BecameLeader{TopicPartition: orders, Broker: broker, Epoch: epoch, EndOffset: 9})
	}
	a := Of(timed(
		leads(1, 0), leads(1, 1), leads(2, 2),
		from("", event.BecameFollower{TopicPartition: orders, Broker: 1}),
		from("", event.LogTruncated{TopicPartition: orders, Broker: 1, From: 12, To: 5}),
		faulted(1, history.Injected, "kill", "broker-2"), leads(2, 3),
	))
	var got []string
	for _, l := range a.Partition(orders).Leaderships {
		got = append(got, fmt.Sprint(l.Broker, l.Epoch, l.From, min(l.Until, time.Hour), l.DivergedAt))
	}
	if want := []string{"1 0 0s 3s 9", "2 2 2s 5s 5", "2 3 6s 1h0m0s 9"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAFaultSpansItsPhases(t *testing.T) {
	a := Of(timed(
		faulted(1, history.Injected, "pause", "broker-1"), faulted(2, history.Injected, "pause", "broker-2"), faulted(3, history.Injected, "start", "broker-4"),
		faulted(1, history.Undone, "pause", "broker-1"), faulted(4, history.NeverFired, "wipe", "broker-3"),
	))
	var got []string
	for _, f := range a.Faults {
		got = append(got, fmt.Sprint(f.From, min(f.Until, time.Hour), f.Undone, f.Overlaps(4*time.Second, Never)))
	}
	if want := []string{"0s 3s true false", "1s 1h0m0s false true", "2s 2s false false", "4s 1h0m0s false false"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if a.FaultOn("broker-1", "pause", time.Second) != a.Faults[0] || a.FaultOn("broker-1", "pause", time.Minute) != nil || len(a.Broker(3).Wipes) > 0 {
		t.Error("a fault acts outside its span")
	}
}

func TestAnOwnershipEndsByARevocationOrACrash(t *testing.T) {
	by := func(kind history.Type, client string, incarnation int, topic string) history.Entry {
		return history.Entry{Type: kind, Client: client, Incarnation: incarnation, Group: "billing", Topic: topic}
	}
	h := timed(
		by(history.Assign, "ann", 1, "orders"), by(history.Assign, "ann", 1, "orders"), faulted(1, history.Injected, "kill", "ann"),
		by(history.Assign, "ann", 2, "orders"), by(history.Assign, "bob", 1, "orders"), by(history.Revoke, "ann", 2, ""),
	)
	e := h.Lines
	want := []Ownership{{Assign: &e[0], Crash: &e[2]}, {Assign: &e[3], Revoke: &e[5]}, {Assign: &e[4]}}
	if got := Of(h).Group("billing").Owners[orders]; !slices.EqualFunc(got, want, func(a *Ownership, b Ownership) bool { return *a == b }) {
		t.Errorf("got %+v", got)
	}
}
