package event

import "fmt"

// Every controller emits the events in this file as their decisions commit, the active one first. Repeats
// have a MetadataOffset that was seen before, from another node or incarnation.

// ControllerElected says that a voter became the active controller.
type ControllerElected struct {
	Controller int32  `json:"controller"`
	Term       uint64 `json:"term"`
}

func (ControllerElected) Kind() string { return "controller-elected" }
func (e ControllerElected) String() string {
	return fmt.Sprintf("node %d became the active controller in term %d", e.Controller, e.Term)
}

// Decision places an event in the metadata log.
type Decision struct {
	MetadataOffset uint64 `json:"metadata_offset"`
}

// DecidedAt is the offset of the metadata log entry that holds the decision.
func (d Decision) DecidedAt() uint64 { return d.MetadataOffset }

// BrokerRegistered says that a new incarnation of a broker was accepted.
type BrokerRegistered struct {
	Decision
	Broker int32 `json:"broker"`
	Epoch  int64 `json:"epoch"`
	// Unclean means that an earlier incarnation ended without a clean shutdown, and so may have lost data.
	Unclean bool `json:"unclean,omitempty"`
}

func (BrokerRegistered) Kind() string { return "broker-registered" }
func (e BrokerRegistered) String() string {
	if e.Unclean {
		return fmt.Sprintf("broker %d registered after an unclean shutdown", e.Broker)
	}
	return fmt.Sprintf("broker %d registered", e.Broker)
}

// BrokerFenced says that the controller no longer counts a broker as alive.
type BrokerFenced struct {
	Decision
	Broker int32  `json:"broker"`
	Reason string `json:"reason"`
}

func (BrokerFenced) Kind() string { return "broker-fenced" }
func (e BrokerFenced) String() string {
	return fmt.Sprintf("broker %d was fenced: %s", e.Broker, e.Reason)
}

// BrokerUnfenced says that the controller counts a broker as alive.
type BrokerUnfenced struct {
	Decision
	Broker int32 `json:"broker"`
}

func (BrokerUnfenced) Kind() string     { return "broker-unfenced" }
func (e BrokerUnfenced) String() string { return fmt.Sprintf("broker %d was unfenced", e.Broker) }

// Election says where a new leader came from.
type Election string

// The ways a leader is chosen.
const (
	ElectedAtCreation Election = "created"
	ElectedFromISR    Election = "isr"
	ElectedFromELR    Election = "elr"
	ElectedLastKnown  Election = "last-known-leader"
	ElectedUnclean    Election = "unclean"
)

// NoLeader is the leader of a partition that has none.
const NoLeader int32 = -1

// TopicDeleted says that a topic and its partitions are gone. A later topic of the same name starts its epochs anew.
type TopicDeleted struct {
	Decision
	Topic string `json:"topic"`
}

func (TopicDeleted) Kind() string     { return "topic-deleted" }
func (e TopicDeleted) String() string { return fmt.Sprintf("topic %s was deleted", e.Topic) }

// PartitionChanged is a partition's whole state after its creation or any change.
type PartitionChanged struct {
	Decision
	TopicPartition
	Leader         int32   `json:"leader"`
	LeaderEpoch    int32   `json:"leader_epoch"`
	PartitionEpoch int32   `json:"partition_epoch"`
	Replicas       []int32 `json:"replicas"`
	ISR            []int32 `json:"isr"`
	ELR            []int32 `json:"elr,omitempty"`
	// Adding and Removing are those of Replicas that a reassignment in progress will add and remove.
	Adding   []int32 `json:"adding,omitempty"`
	Removing []int32 `json:"removing,omitempty"`
	// Election is set when this change gave the partition a new leader.
	Election Election `json:"election,omitempty"`
	Reason   string   `json:"reason,omitempty"`
}

func (PartitionChanged) Kind() string { return "partition-changed" }
func (e PartitionChanged) String() string {
	text := fmt.Sprintf("%s has leader %d in epoch %d, ISR %v", e.Name(), e.Leader, e.LeaderEpoch, e.ISR)
	if e.Leader == NoLeader {
		text = fmt.Sprintf("%s has no leader, ISR %v", e.Name(), e.ISR)
	}
	if len(e.ELR) > 0 {
		text += fmt.Sprintf(", ELR %v", e.ELR)
	}
	if len(e.Adding) > 0 {
		text += fmt.Sprintf(", adding %v", e.Adding)
	}
	if len(e.Removing) > 0 {
		text += fmt.Sprintf(", removing %v", e.Removing)
	}
	if e.Election.IsLossy() {
		text += fmt.Sprintf(", by %s election", e.Election)
	}
	if e.Reason != "" {
		text += " (" + e.Reason + ")"
	}
	return text
}
