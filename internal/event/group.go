package event

import "fmt"

// CoordinatorLoaded says that a broker has read a partition of an internal topic, and now coordinates what it holds.
type CoordinatorLoaded struct {
	TopicPartition
	Broker int32 `json:"broker"`
	Epoch  int32 `json:"epoch"`
	// EndOffset is the end of the log that it read.
	EndOffset int64 `json:"end_offset"`
}

func (CoordinatorLoaded) Kind() string { return "coordinator-loaded" }
func (e CoordinatorLoaded) String() string {
	return fmt.Sprintf("broker %d coordinates %s in epoch %d", e.Broker, e.Name(), e.Epoch)
}

// GroupRebalancing says that a group began to change its assignment.
type GroupRebalancing struct {
	Group string `json:"group"`
	// Generation is the one that is ending: the group epoch, under the consumer protocol.
	Generation int32  `json:"generation"`
	Cause      string `json:"cause"`
}

func (GroupRebalancing) Kind() string { return "group-rebalancing" }
func (e GroupRebalancing) String() string {
	return fmt.Sprintf("group %s began to rebalance: %s", e.Group, e.Cause)
}

// GroupRebalanced says that a group is stable again, or empty.
type GroupRebalanced struct {
	Group      string `json:"group"`
	Generation int32  `json:"generation"`
	Members    int    `json:"members"`
}

func (GroupRebalanced) Kind() string { return "group-rebalanced" }
func (e GroupRebalanced) String() string {
	members := fmt.Sprintf("%d members", e.Members)
	if e.Members == 1 {
		members = "1 member"
	}
	if e.Generation == 0 { // polling cannot learn a classic group's
		return fmt.Sprintf("group %s settled with %s", e.Group, members)
	}
	return fmt.Sprintf("group %s settled in generation %d with %s", e.Group, e.Generation, members)
}

// MemberRemoved says that a coordinator no longer counts a member: it left, timed out, or was replaced.
type MemberRemoved struct {
	Group    string `json:"group"`
	Member   string `json:"member"`
	ClientID string `json:"client_id"`
	Reason   string `json:"reason"`
}

func (MemberRemoved) Kind() string { return "member-removed" }
func (e MemberRemoved) String() string {
	return fmt.Sprintf("group %s removed %s: %s", e.Group, e.ClientID, e.Reason)
}
