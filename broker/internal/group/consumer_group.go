package group

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/coordinator"
	"github.com/brokerlab/brokerlab/broker/internal/group/assignor"
	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/settings"
)

// consumerFirstEpoch is that of a group in which nothing has happened. Its target assignment is empty.
const consumerFirstEpoch = 1

func (c *Coordinator) servesConsumerProtocol() bool {
	return c.settings.Int("group.version") > 0 && slices.Contains(c.settings.List("group.coordinator.rebalance.protocols"), "consumer")
}

// assignors is the names of those that a member may ask for, the default first.
func (c *Coordinator) assignors() (names []string) {
	for _, listed := range c.settings.List("group.consumer.assignors") {
		if name, assign := assignor.Named(listed); assign != nil {
			names = append(names, name)
		}
	}
	return names
}

func (g *consumerGroup) settings() settings.GroupValues {
	return g.shard.settings.Group(g.shard.image().GroupConfig(g.id))
}

func (g *consumerGroup) sessionTimeout(m *consumerMember) time.Duration {
	if m.meta.isClassic() {
		return m.meta.classic.sessionTimeout
	}
	return g.settings().Millis("consumer.session.timeout.ms")
}

// consumerGroup is a group under the protocol of KIP-848. A change of members, subscriptions or topics raises its
// epoch. The next heartbeat computes a target assignment for that epoch, which each member then reaches at its own pace.
type consumerGroup struct {
	shard *shard
	id    string

	// These change only by apply, so that a new coordinator comes to the same state.
	epoch        int32
	topicsHash   int64
	targetEpoch  int32
	targetTimeMs int64
	targets      map[string][]assignor.Partition
	members      map[string]*consumerMember
	regexes      map[string]consumerRegex
	// holders counts the members that have, or have yet to release, each partition. In a compacted log a partition's
	// new owner can come before its old owner's release, so the count may pass 1 during a load.
	holders map[assignor.Partition]int

	// hashStale and regexesStale say that the topics may have changed since topicsHash and regexes were computed.
	hashStale, regexesStale bool
	// rebalancing says that a GroupRebalanced event is due.
	rebalancing bool
}

func (s *shard) newConsumerGroup(id string) *consumerGroup {
	return &consumerGroup{
		shard: s, id: id, epoch: consumerFirstEpoch, targetEpoch: consumerFirstEpoch,
		targets: map[string][]assignor.Partition{}, members: map[string]*consumerMember{},
		regexes: map[string]consumerRegex{}, holders: map[assignor.Partition]int{},
	}
}

// write stores records as one batch, and then applies them.
func (g *consumerGroup) write(records ...coordinator.Record) *kerr.Error {
	if err := g.shard.log.Write(records...); err != nil {
		return err
	}
	g.applyWritten(records)
	return nil
}

func (g *consumerGroup) applyWritten(records []coordinator.Record) {
	g.shard.groups[g.id] = g
	for _, record := range records {
		if err := g.apply(parseConsumerKey(record.Key), record.Value); err != nil {
			panic(fmt.Sprintf("group %s cannot read a record that it wrote: %v", g.id, err))
		}
	}
}

// writeNewEpoch is write for a change that calls for a new assignment.
func (g *consumerGroup) writeNewEpoch(cause string, topicsHash int64, records ...coordinator.Record) *kerr.Error {
	if err := g.write(append(records, g.epochRecord(g.epoch+1, topicsHash))...); err != nil {
		return err
	}
	if !g.rebalancing {
		g.rebalancing = true
		g.shard.host.Emit(event.GroupRebalancing{Group: g.id, Generation: g.epoch - 1, Cause: cause})
	}
	return nil
}

func (g *consumerGroup) announceIfSettled() {
	if g.rebalancing && g.isSettled() {
		g.rebalancing = false
		g.shard.host.Emit(event.GroupRebalanced{Group: g.id, Generation: g.epoch, Members: len(g.members)})
	}
}

func (g *consumerGroup) isSettled() bool {
	for _, m := range g.members {
		if !m.current.hasReached(g.epoch) {
			return false
		}
	}
	return true
}

func (g *consumerGroup) stateName() string {
	switch {
	case g.isEmpty():
		return "Empty"
	case g.epoch > g.targetEpoch:
		return "Assigning"
	case !g.isSettled():
		return "Reconciling"
	default:
		return "Stable"
	}
}

func (g *consumerGroup) sortedMembers() []*consumerMember {
	members := make([]*consumerMember, 0, len(g.members))
	for _, id := range slices.Sorted(maps.Keys(g.members)) {
		members = append(members, g.members[id])
	}
	return members
}

func (g *consumerGroup) listing() kmsg.ListGroupsResponseGroup {
	return kmsg.ListGroupsResponseGroup{Group: g.id, ProtocolType: "consumer", GroupState: g.stateName(), GroupType: "consumer"}
}

func (g *consumerGroup) isEmpty() bool { return len(g.members) == 0 }

func (g *consumerGroup) subscribesTo(topic string) bool {
	return slices.Contains(consumerTopicNames(g.allMetadata(), g.regexes), topic)
}

// checkCommit accepts an old member epoch for partitions that the member has held since that epoch (KIP-1251).
//
// For example, a member got partition 0 in epoch 2 and partition 1 in epoch 4, and is now in epoch 5. A commit under
// epoch 3 is good for partition 0, which nobody else can have read since, and stale for partition 1.
func (g *consumerGroup) checkCommit(req *kmsg.OffsetCommitRequest) *kerr.Error {
	m := g.members[req.MemberID]
	switch {
	case req.Generation < 0 && g.isEmpty():
		return nil
	case m == nil:
		return kerr.UnknownMemberID
	case req.Version < 9 && !m.meta.isClassic():
		return kerr.UnsupportedVersion
	case req.Generation == m.current.epoch:
		return nil
	case req.Generation > m.current.epoch:
		return m.errWrongEpoch()
	}
	for _, asked := range req.Topics {
		topic := g.shard.image().Topic(asked.Topic)
		for _, p := range asked.Partitions {
			if since, ok := m.current.heldSince(assignor.Partition{Topic: topic.ID, Index: p.Partition}); !ok || req.Generation < since {
				return m.errWrongEpoch()
			}
		}
	}
	return nil
}

func (g *consumerGroup) checkTxnCommit(req *kmsg.OffsetCommitRequest) *kerr.Error {
	return g.checkCommit(req)
}

func (g *consumerGroup) checkFetch(memberID *string, memberEpoch int32) *kerr.Error {
	switch {
	case memberID == nil && memberEpoch < 0:
		return nil
	case memberID == nil || g.members[*memberID] == nil:
		return kerr.UnknownMemberID
	case g.members[*memberID].current.epoch != memberEpoch:
		return g.members[*memberID].errWrongEpoch()
	default:
		return nil
	}
}

// tombstones need cover no members or regexes: only an empty group is deleted, and those went with its last member.
func (g *consumerGroup) tombstones() []coordinator.Record {
	return []coordinator.Record{g.tombstone(consumerTargetEpochRecord, ""), g.tombstone(consumerEpochRecord, "")}
}

// topicsChanged leaves the work to the next heartbeat, as Kafka does.
func (g *consumerGroup) topicsChanged(metadata.Delta) { g.hashStale, g.regexesStale = true, true }

func (g *consumerGroup) start() {
	g.hashStale, g.regexesStale, g.rebalancing = true, true, !g.isSettled()
	for _, m := range g.sortedMembers() {
		m.session.Set(g.sessionTimeout(m))
		m.timeRevocation()
	}
}

func (g *consumerGroup) stop() {
	for _, m := range g.sortedMembers() {
		m.stopTimers()
	}
}
