// Package fold turns a cluster's events and faults into an account of what happened: who led each partition and with
// which ISR, who owned it in each group, and when each fault was in force. The engine, the verdict, the explanation
// and the report all read it, so they cannot disagree. It judges nothing.
//
// Events need folding because they are not a clean log. Every controller announces each decision as it learns of it,
// so a decision comes once from each voter, and again whenever one restarts. A deposed leader goes on as leader until
// it hears of its successor. A killed node says nothing at all, and only the fault shows that it has stopped.
//
// [State] is the present. It takes one event at a time in bounded memory, for an engine that may run for days.
// [Account] runs a State over a whole history, and keeps the past.
package fold

import (
	"cmp"
	"maps"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

// rememberedDecisions is how far back in the metadata log a state can tell a late decision from a repeated one.
// It takes any older one as repeated.
const rememberedDecisions = 1024

// State is a cluster as its controllers have announced it. Brokers may lag behind it.
type State struct {
	partitions map[event.TopicPartition]event.PartitionChanged
	// topics holds the number of partitions of each, and lastLeaders who last led a partition.
	topics      map[string]int
	lastLeaders map[event.TopicPartition]int32
	// leading holds the last epoch that each replica took up as leader. It is kept by replica because only one broker's
	// events are in order: one that lags may still announce an epoch of a topic that has since been deleted and made anew.
	leading map[replica]epochTaken
	// joins holds each replica's last entry into the ISR, and refusals the partition epoch of the last refused proposal that named it.
	joins      map[replica]Join
	refusals   map[replica]int32
	fenced     map[int32]bool
	controller event.ControllerElected
	// announcers holds who first announced each recent entry of the metadata log, by its offset modulo the length.
	announcers [rememberedDecisions]announcer
}

type replica struct {
	event.TopicPartition
	broker int32
}

type epochTaken struct {
	incarnation int
	epoch       int32
}

type announcer struct {
	offset uint64
	history.Life
}

// NewState knows of no event.
func NewState() *State {
	return &State{
		partitions: map[event.TopicPartition]event.PartitionChanged{}, topics: map[string]int{},
		lastLeaders: map[event.TopicPartition]int32{}, leading: map[replica]epochTaken{}, fenced: map[int32]bool{},
		joins: map[replica]Join{}, refusals: map[replica]int32{},
	}
}

// Update is what an event did to a state.
type Update struct {
	// Repeated marks a decision that had been announced already. Superseded marks one that is news, but older than
	// what the state holds of its partition or of the active controller. Neither changes the state.
	Repeated, Superseded bool
	// Before is the partition's state that the event replaced, or nil.
	Before *event.PartitionChanged
}

// Apply takes in the entry of an event.
func (s *State) Apply(entry *history.Entry) (u Update) {
	if s.isRepeat(entry) {
		return Update{Repeated: true}
	}
	switch e := entry.Event.(type) {
	case event.ControllerElected:
		if u.Superseded = e.Term <= s.controller.Term; !u.Superseded {
			s.controller = e
		}
	case event.BrokerFenced:
		s.fenced[e.Broker] = true
	case event.BrokerRegistered:
		s.fenced[e.Broker] = true // No event says so if its old session had ended unnoticed.
	case event.BrokerUnfenced:
		delete(s.fenced, e.Broker)
	case event.TopicDeleted:
		maps.DeleteFunc(s.partitions, func(tp event.TopicPartition, _ event.PartitionChanged) bool { return tp.Topic == e.Topic })
		maps.DeleteFunc(s.leading, func(r replica, _ epochTaken) bool { return r.Topic == e.Topic })
		maps.DeleteFunc(s.joins, func(r replica, _ Join) bool { return r.Topic == e.Topic })
		maps.DeleteFunc(s.refusals, func(r replica, _ int32) bool { return r.Topic == e.Topic })
		delete(s.topics, e.Topic)
	case event.ISRProposed:
		s.noteProposal(e)
	case event.ISRRefused:
		s.noteRefusal(e)
	case event.BecameLeader:
		s.leading[replica{e.TopicPartition, e.Broker}] = epochTaken{entry.Incarnation, e.Epoch}
	case event.PartitionChanged:
		return s.change(e, entry.Time)
	}
	return u
}

// isRepeat gives each entry of the metadata log to whoever announces it first. The offset alone would not do, since
// one entry can hold many decisions:
//
//	controller 1, offset 7: broker 3 was fenced      news
//	controller 2, offset 7: broker 3 was fenced      a repeat
//	controller 1, offset 7: orders/0 has ISR [1 2]   news
//
// A polled event has no offset, and is never a repeat.
func (s *State) isRepeat(entry *history.Entry) bool {
	decision, ok := entry.Event.(interface{ DecidedAt() uint64 })
	if !ok || decision.DecidedAt() == 0 {
		return false
	}
	this := announcer{decision.DecidedAt(), entry.Life()}
	first := &s.announcers[this.offset%rememberedDecisions]
	if first.offset < this.offset {
		*first = this
	}
	return *first != this
}

func (s *State) change(e event.PartitionChanged, at time.Duration) (u Update) {
	if before, existed := s.partitions[e.TopicPartition]; existed {
		if e.MetadataOffset != 0 && cmp.Or(cmp.Compare(e.MetadataOffset, before.MetadataOffset), cmp.Compare(e.PartitionEpoch, before.PartitionEpoch)) <= 0 {
			return Update{Superseded: true}
		}
		u.Before = &before
		s.noteJoins(before, e, at)
	}
	s.partitions[e.TopicPartition], s.topics[e.Topic] = e, max(s.topics[e.Topic], int(e.Partition)+1)
	if e.Leader != event.NoLeader {
		s.lastLeaders[e.TopicPartition] = e.Leader
	}
	return u
}

// Partition returns a partition's leader, replicas and ISR, and whether it exists.
func (s *State) Partition(tp event.TopicPartition) (event.PartitionChanged, bool) {
	state, ok := s.partitions[tp]
	return state, ok
}

// Topics holds the number of partitions of each topic. The caller must not change it.
func (s *State) Topics() map[string]int { return s.topics }

// PartitionsOf lists a topic's partitions. It is empty if there is no such topic.
func (s *State) PartitionsOf(topic string) []event.TopicPartition {
	return history.Topic{Name: topic, Partitions: int32(s.topics[topic])}.All()
}

// LastLeader is who leads a partition or, if nobody does, who did last.
func (s *State) LastLeader(tp event.TopicPartition) int32 { return s.lastLeaders[tp] }

// HasTakenUp reports whether an incarnation of a partition's leader has begun to act as that, in the present epoch.
func (s *State) HasTakenUp(tp event.TopicPartition, incarnation int) bool {
	p := s.partitions[tp]
	return s.leading[replica{tp, p.Leader}] == epochTaken{incarnation, p.LeaderEpoch}
}

// IsFenced reports whether the controller no longer counts a broker as alive.
func (s *State) IsFenced(broker int32) bool { return s.fenced[broker] }

// Controller is the one that was elected in the latest term, be it alive or not.
func (s *State) Controller() int32 { return s.controller.Controller }
