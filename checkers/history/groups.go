package history

import (
	"slices"

	"github.com/brokerlab/brokerlab/internal/event"
)

// What members of groups record. Each of these entries has Group, and Member and Generation once the client has
// them. Under the consumer protocol, Generation is the member epoch.
//
// Assign and Revoke entries name one partition each, at the moment that the application gains it or gives it up.
// A Process entry has the Records of one partition whose work the application has just finished.
const (
	// OpJoin asks to join or rejoin. Its OK has the Member and Generation that the coordinator gave.
	OpJoin Op = "join"
	// OpHeartbeat renews a session. An OK is any answer which shows that the coordinator still knew the member.
	// Its invoke bounds from below when the session can have run out.
	OpHeartbeat Op = "heartbeat"
	// OpLeave tells the coordinator that the member is leaving. Its invoke has the Reason.
	OpLeave Op = "leave"
	// OpHalt is a Fail with no invoke: the member stopped for good, on an error that Kafka's client takes for fatal.
	OpHalt Op = "halt"
	// OpCommit stores the Offsets of its invoke. An OK has those that were stored, if not all were.
	OpCommit Op = "commit"
	// OpCommitted reads a group's committed offsets, with require_stable. Its OK has them in Offsets.
	OpCommitted Op = "committed"
)

// IsGroupRequest reports whether the operation is a request to a group's coordinator.
func (o Op) IsGroupRequest() bool {
	return o == OpJoin || o == OpHeartbeat || o == OpLeave || o == OpCommit || o == OpCommitted
}

// SeekCommitted is the reason for a seek to the offset that the group had committed.
const SeekCommitted = "committed"

// The Reasons of a static member's halt: the coordinator has another member id for its group.instance.id.
const (
	ReasonInstanceTaken  = "UNRELEASED_INSTANCE_ID"
	ReasonInstanceFenced = "FENCED_INSTANCE_ID"
)

// RevokeLost is the Reason of a Revoke by a member that learnt too late that the partition was no longer its own.
const RevokeLost = "lost"

// ReasonNoGroup is the Reason of a heartbeat that failed because the coordinator knew no such group.
const ReasonNoGroup = "GROUP_ID_NOT_FOUND"

// PartitionOffset is a group's place in a partition: the next offset to process, or -1 if none is committed.
type PartitionOffset struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	Offset    int64  `json:"offset"`
}

// TopicPartition is the partition that the offset is in.
func (o PartitionOffset) TopicPartition() event.TopicPartition {
	return event.TopicPartition{Topic: o.Topic, Partition: o.Partition}
}

// OffsetIn is a partition's offset among some, or -1.
func OffsetIn(offsets []PartitionOffset, tp event.TopicPartition) int64 {
	if i := slices.IndexFunc(offsets, func(o PartitionOffset) bool { return o.TopicPartition() == tp }); i >= 0 {
		return offsets[i].Offset
	}
	return -1
}
