package cluster

import (
	"iter"
	"maps"

	"github.com/brokerlab/brokerlab/internal/event"
)

// rememberedDecisions is how far back in the metadata log a view can tell a late decision from a repeated one.
// It takes any older one as repeated.
const rememberedDecisions = 1024

// View is the state of a cluster as its controllers have announced it. Brokers may lag behind it.
type View struct {
	partitions map[event.TopicPartition]event.PartitionChanged
	fenced     map[int32]bool
	elected    event.ControllerElected
	controller *incarnation
	// announcers holds who first announced each recent entry of the metadata log, by its offset modulo the length.
	announcers []announcer
}

// announcer names an incarnation without pointing to it, which would keep all of a dead node's memory.
type announcer struct {
	offset      uint64
	node        *node
	incarnation int
}

func newView() View {
	return View{
		partitions: map[event.TopicPartition]event.PartitionChanged{},
		fenced:     map[int32]bool{},
		announcers: make([]announcer, rememberedDecisions),
	}
}

// Partition returns a partition's leader, replicas and ISR, and whether it exists.
func (v *View) Partition(tp event.TopicPartition) (event.PartitionChanged, bool) {
	state, ok := v.partitions[tp]
	return state, ok
}

// Partitions yields the state of every partition, in no order.
func (v *View) Partitions() iter.Seq[event.PartitionChanged] { return maps.Values(v.partitions) }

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
	case event.PartitionChanged:
		if e.MetadataOffset >= v.partitions[e.TopicPartition].MetadataOffset {
			v.partitions[e.TopicPartition] = e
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
