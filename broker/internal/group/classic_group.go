package group

import (
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
)

// classicState is a state of a classic group, under Kafka's name.
type classicState string

const (
	classicEmpty classicState = "Empty"
	// preparingRebalance waits for the members to join, and completingRebalance for the leader's assignment to commit.
	preparingRebalance  classicState = "PreparingRebalance"
	completingRebalance classicState = "CompletingRebalance"
	classicStable       classicState = "Stable"
	// classicDead is a group that was deleted, or whose shard has ended.
	classicDead classicState = "Dead"
)

// consumerProtocolType is the one protocol type whose subscriptions the coordinator reads.
const consumerProtocolType = "consumer"

// classicGroup is a group whose members meet in JoinGroup, and get their leader's assignment in SyncGroup.
type classicGroup struct {
	shard        *shard
	id           string
	state        classicState
	stateSinceMs int64
	generation   int32
	// protocolType is empty for a group that only keeps offsets, and protocol for one without members.
	protocolType, protocol string
	// topics is what this generation subscribes to, or nil if that cannot be told.
	topics map[string]bool

	// members is in order of arrival.
	members    []*classicMember
	byID       map[string]*classicMember
	byInstance map[string]*classicMember
	leader     *classicMember
	// support counts the members that offer each protocol.
	support map[string]int
	// pending holds the ids that were handed out and have yet to join, each with its expiry.
	pending map[string]host.Timer

	// initialRebalance is set during the first rebalance after the group was empty.
	initialRebalance *initialRebalance
	// joinDeadline and syncDeadline end the two phases of a rebalance.
	joinDeadline, syncDeadline *host.Alarm
	// undoneInMemory says that the last record names a static member's new id, which was taken back when the write
	// timed out. Kafka's GroupMetadataManager leaves that record in the log too.
	undoneInMemory bool
}

func (s *shard) newClassicGroup(id string) *classicGroup {
	g := &classicGroup{
		shard: s, id: id, state: classicEmpty, stateSinceMs: s.nowMs(),
		byID: map[string]*classicMember{}, byInstance: map[string]*classicMember{},
		support: map[string]int{}, pending: map[string]host.Timer{},
	}
	g.joinDeadline, g.syncDeadline = host.NewAlarm(s.host, g.joinDeadlinePassed), host.NewAlarm(s.host, g.syncDeadlinePassed)
	return g
}

// groupOfClassicMember finds the group that a classic member claims to be in. Unless it fails, it returns either a classic
// group, or one of the consumer protocol that has members.
func (c *Coordinator) groupOfClassicMember(groupID string) (*classicGroup, *consumerGroup, *kerr.Error) {
	s, err := c.shardFor(groupID)
	if err != nil {
		return nil, nil, err
	}
	switch g := s.groups[groupID].(type) {
	case *classicGroup:
		return g, nil, nil
	case *consumerGroup:
		if !g.isEmpty() {
			return nil, g, nil
		}
	}
	return nil, nil, kerr.UnknownMemberID
}

func (g *classicGroup) enter(state classicState) {
	g.state, g.stateSinceMs = state, g.shard.nowMs()
	if state == classicStable || state == classicEmpty {
		g.shard.host.Emit(event.GroupRebalanced{Group: g.id, Generation: g.generation, Members: len(g.members)})
	}
}

func (g *classicGroup) maxSize() int { return g.shard.settings.Int("group.max.size") }

// member finds the sender of a request. An instance id that has passed to another member fences it.
func (g *classicGroup) member(memberID string, instanceID *string) (*classicMember, *kerr.Error) {
	m := g.byID[memberID]
	if instanceID != nil {
		holder := g.byInstance[*instanceID]
		if holder != nil && holder != m {
			return nil, kerr.FencedInstanceID
		}
		m = holder
	}
	if m == nil {
		return nil, kerr.UnknownMemberID
	}
	return m, nil
}

// currentMember is member for a request that must come from this generation.
func (g *classicGroup) currentMember(memberID string, instanceID *string, generation int32) (*classicMember, *kerr.Error) {
	m, err := g.member(memberID, instanceID)
	if err == nil && generation != g.generation {
		return nil, kerr.IllegalGeneration
	}
	return m, err
}

func (g *classicGroup) listing() kmsg.ListGroupsResponseGroup {
	return kmsg.ListGroupsResponseGroup{Group: g.id, ProtocolType: g.protocolType, GroupState: string(g.state), GroupType: "classic"}
}

func (g *classicGroup) isEmpty() bool { return g.state == classicEmpty }

func (g *classicGroup) subscribesTo(topic string) bool {
	if g.topics == nil {
		return g.protocolType == consumerProtocolType && !g.isEmpty()
	}
	return g.topics[topic]
}

// offsetsMayExpire reports whether it is known which offsets are out of use.
func (g *classicGroup) offsetsMayExpire() bool {
	return g.isEmpty() || g.state == classicStable && g.topics != nil
}

// readSubscriptions takes the topics from the start of each subscription, which all of its versions share. As in
// Kafka, the rest is not read: a flaw there keeps the group from an upgrade, but not its offsets from expiring.
func (g *classicGroup) readSubscriptions() map[string]bool {
	if g.protocolType != consumerProtocolType {
		return nil
	}
	topics := map[string]bool{}
	for _, m := range g.members {
		reader := kbin.Reader{Src: m.subscription(g.protocol)}
		reader.Int16()
		for left := reader.ArrayLen(); left > 0 && reader.Ok(); left-- {
			topics[reader.String()] = true
		}
		if !reader.Ok() {
			return nil
		}
	}
	return topics
}

// checkCommit also counts a member's commit as a heartbeat.
func (g *classicGroup) checkCommit(req *kmsg.OffsetCommitRequest) *kerr.Error {
	if req.Generation < 0 && g.isEmpty() {
		return nil
	}
	m, err := g.currentMember(req.MemberID, req.InstanceID, req.Generation)
	if err != nil {
		return err
	}
	if g.state == completingRebalance {
		return kerr.RebalanceInProgress
	}
	m.renewSession()
	return nil
}

func (g *classicGroup) checkTxnCommit(req *kmsg.OffsetCommitRequest) *kerr.Error {
	if req.Generation < 0 && g.isEmpty() {
		return nil
	}
	_, err := g.currentMember(req.MemberID, req.InstanceID, req.Generation)
	return err
}

func (g *classicGroup) checkFetch(*string, int32) *kerr.Error { return nil }

// topicsChanged has nothing to do: it is the leader that watches the topics.
func (g *classicGroup) topicsChanged(metadata.Delta) {}

func (g *classicGroup) start() {
	for _, m := range g.members {
		m.renewSession()
	}
	if len(g.members) > g.maxSize() {
		g.rebalance("it has more members than group.max.size allows")
	}
}

func (g *classicGroup) stop() { g.end(kerr.NotCoordinator) }

// end refuses the requests that the group holds.
func (g *classicGroup) end(why *kerr.Error) {
	g.state = classicDead
	g.joinDeadline.Stop()
	g.syncDeadline.Stop()
	for _, id := range slices.Sorted(maps.Keys(g.pending)) {
		g.dropPending(id)
	}
	for _, m := range g.members {
		m.dismiss(why)
	}
}
