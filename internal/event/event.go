// Package event holds the typed events that nodes emit. Logs, timelines and explanations are all made from them.
// Their kinds and JSON fields are part of the history format.
package event

import (
	"cmp"
	"encoding/json"
	"fmt"
)

// Event is something that happened on a node. Events are values, and nothing changes one after it is emitted.
type Event interface {
	// Kind is the event's name in histories, and in a scenario's "on".
	Kind() string
	// String says what happened in plain words.
	String() string
}

type kind struct {
	name   string
	decode func([]byte) (Event, error)
}

func kindOf[E Event]() kind {
	var zero E
	return kind{zero.Kind(), func(data []byte) (Event, error) {
		var e E
		err := json.Unmarshal(data, &e)
		return e, err
	}}
}

var kinds = []kind{
	kindOf[ControllerElected](),
	kindOf[BrokerRegistered](),
	kindOf[BrokerFenced](),
	kindOf[BrokerUnfenced](),
	kindOf[PartitionChanged](),
	kindOf[TopicDeleted](),
	kindOf[NodeReady](),
	kindOf[NodeExited](),
	kindOf[InvariantBroken](),
	kindOf[StepsExhausted](),
	kindOf[Warning](),
	kindOf[Printed](),
	kindOf[Crashed](),
	kindOf[Unreachable](),
	kindOf[BecameLeader](),
	kindOf[BecameFollower](),
	kindOf[ISRProposed](),
	kindOf[ISRRefused](),
	kindOf[LogTruncated](),
	kindOf[LogRecovered](),
	kindOf[LogSyncing](),
	kindOf[LogStartMoved](),
	kindOf[CoordinatorLoaded](),
	kindOf[GroupRebalancing](),
	kindOf[GroupRebalanced](),
	kindOf[MemberRemoved](),
}

// Kinds lists the name of every kind of event.
func Kinds() []string {
	names := make([]string, len(kinds))
	for i, k := range kinds {
		names[i] = k.name
	}
	return names
}

// Decode reads an event of the named kind from its JSON fields.
func Decode(name string, fields []byte) (Event, error) {
	for _, k := range kinds {
		if k.name == name {
			return k.decode(fields)
		}
	}
	return nil, fmt.Errorf("unknown event kind %q", name)
}

// TopicPartition names a partition.
type TopicPartition struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
}

// Name is the partition as scenarios write it, such as orders/0.
func (tp TopicPartition) Name() string { return fmt.Sprintf("%s/%d", tp.Topic, tp.Partition) }

// Compare orders partitions by topic, and then by index.
func (tp TopicPartition) Compare(other TopicPartition) int {
	return cmp.Or(cmp.Compare(tp.Topic, other.Topic), cmp.Compare(tp.Partition, other.Partition))
}

// SetOf is for asking often whether a list has a partition.
func SetOf(partitions []TopicPartition) map[TopicPartition]bool {
	set := make(map[TopicPartition]bool, len(partitions))
	for _, tp := range partitions {
		set[tp] = true
	}
	return set
}
