package cluster

import (
	"maps"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

// rememberedDecisions is how far back in the metadata log a view can tell a late decision from a repeated one.
// It takes any older one as repeated.
const rememberedDecisions = 1024

// View is the state of a cluster as its controllers have announced it. Brokers may lag behind it.
type View struct {
	partitions map[event.TopicPartition]event.PartitionChanged
	// topics holds the number of partitions of each, and lastLeaders who last led a partition.
	topics      map[string]int
	lastLeaders map[event.TopicPartition]int32
	// leading holds the last leadership that each replica took up. It is kept by replica because only one broker's events
	// are in order: one that lags may still announce an epoch of a topic that has since been deleted and made anew.
	leading    map[replica]leadership
	fenced     map[int32]bool
	elected    event.ControllerElected
	controller *incarnation
	// announcers holds who first announced each recent entry of the metadata log, by its offset modulo the length.
	announcers []announcer
}

type replica struct {
	event.TopicPartition
	broker int32
}

type leadership struct {
	incarnation int
	epoch       int32
}

// announcer names an incarnation without pointing to it, which would keep all of a dead node's memory.
type announcer struct {
	offset      uint64
	node        *node
	incarnation int
}

func newView() View {
	return View{
		partitions:  map[event.TopicPartition]event.PartitionChanged{},
		topics:      map[string]int{},
		lastLeaders: map[event.TopicPartition]int32{},
		leading:     map[replica]leadership{},
		fenced:      map[int32]bool{},
		announcers:  make([]announcer, rememberedDecisions),
	}
}

// Partition returns a partition's leader, replicas and ISR, and whether it exists.
func (v *View) Partition(tp event.TopicPartition) (event.PartitionChanged, bool) {
	state, ok := v.partitions[tp]
	return state, ok
}

// PartitionsOf lists a topic's partitions. It is empty if there is no such topic.
func (v *View) PartitionsOf(topic string) []event.TopicPartition {
	return history.Topic{Name: topic, Partitions: int32(v.topics[topic])}.All()
}

// LastLeader is who leads a partition or, if nobody does, who did last.
func (v *View) LastLeader(tp event.TopicPartition) int32 { return v.lastLeaders[tp] }

// ActiveController returns the id of the controller with the latest term, unless its process has ended or is stopping.
func (v *View) ActiveController() (id int32, ok bool) {
	if v.controller == nil || v.controller.node.life != v.controller || v.controller.stopping {
		return 0, false
	}
	return v.elected.Controller, true
}

// apply takes in an event, and reports whether it is news: a new controller may repeat its predecessor's decisions.
func (v *View) apply(from *incarnation, e event.Event) bool {
	if decision, ok := e.(interface{ DecidedAt() uint64 }); ok && v.repeated(from, decision.DecidedAt()) {
		return false
	}
	v.update(from, e)
	return true
}

func (v *View) update(from *incarnation, e event.Event) {
	switch e := e.(type) {
	case event.ControllerElected:
		if e.Term > v.elected.Term {
			v.elected, v.controller = e, from
		}
	case event.BrokerFenced:
		v.fenced[e.Broker] = true
	case event.BrokerUnfenced:
		delete(v.fenced, e.Broker)
	case event.TopicDeleted:
		maps.DeleteFunc(v.partitions, func(tp event.TopicPartition, _ event.PartitionChanged) bool { return tp.Topic == e.Topic })
		maps.DeleteFunc(v.leading, func(r replica, _ leadership) bool { return r.Topic == e.Topic })
		delete(v.topics, e.Topic)
	case event.BecameLeader:
		v.leading[replica{e.TopicPartition, e.Broker}] = leadership{from.number, e.Epoch}
	case event.PartitionChanged:
		if e.MetadataOffset >= v.partitions[e.TopicPartition].MetadataOffset {
			v.partitions[e.TopicPartition], v.topics[e.Topic] = e, max(v.topics[e.Topic], int(e.Partition)+1)
			if e.Leader != event.NoLeader {
				v.lastLeaders[e.TopicPartition] = e.Leader
			}
		}
	}
}

func (v *View) repeated(from *incarnation, offset uint64) bool {
	first := &v.announcers[offset%rememberedDecisions]
	this := announcer{offset, from.node, from.number}
	if first.node == nil || first.offset < offset {
		*first = this
	}
	return *first != this
}

// joiners lists the brokers that an event, not yet applied, adds to an ISR under the same leader.
func (v *View) joiners(e event.Event) []int32 {
	after, ok := e.(event.PartitionChanged)
	if before := v.partitions[after.TopicPartition]; ok && before.PartitionEpoch+1 == after.PartitionEpoch && before.Leader == after.Leader {
		return without(after.ISR, before.ISR)
	}
	return nil
}
