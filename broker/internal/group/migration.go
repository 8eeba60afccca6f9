package group

// The conversions between the two kinds of group (KIP-848). Each is one batch, so a new coordinator finds one kind or the other.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/coordinator"
	"github.com/brokerlab/brokerlab/broker/internal/group/assignor"
)

// allowsMigration takes "upgrade" or "downgrade".
func (c *Coordinator) allowsMigration(direction string) bool {
	policy := strings.ToLower(c.settings.String("group.consumer.migration.policy"))
	return policy == direction || policy == "bidirectional"
}

// upgrade makes the generation the epoch of the group and of each member, and each assignment a target that has been reached.
// Members that were in a rebalance are told to join again.
func (g *classicGroup) upgrade(req *consumerRequest) (*consumerGroup, *consumerResponse) {
	next := g.shard.newConsumerGroup(g.id)
	var records []coordinator.Record
	var obstacle string
	switch {
	case !g.shard.allowsMigration("upgrade"):
		obstacle = "online upgrade is disabled"
	case g.protocolType != consumerProtocolType:
		obstacle = "the group does not use the consumer embedded protocol"
	case len(g.members) > g.shard.settings.Int("group.consumer.max.size"):
		obstacle = "the group size exceeds the consumer group maximum size"
	default:
		records, obstacle = g.recordsAs(next)
	}
	if obstacle != "" {
		return nil, consumerRefusal(kerr.GroupIDNotFound, fmt.Sprintf("Cannot upgrade classic group %s to consumer group because %s.", g.id, obstacle))
	}
	isKnown := g.byID[req.MemberID] != nil || req.InstanceID != nil && g.byInstance[*req.InstanceID] != nil
	if !isKnown && len(g.members) == g.shard.settings.Int("group.consumer.max.size") {
		// Kafka undoes the upgrade when it finds no room, but has sent the waiting members away by then.
		for _, m := range g.members {
			m.answerJoin(joinRefusal(m.id, kerr.RebalanceInProgress))
		}
		return nil, g.shard.refuseAsFull()
	}
	if err := g.shard.log.Write(append(g.tombstones(), records...)...); err != nil {
		return nil, consumerFailure(err)
	}
	g.end(kerr.RebalanceInProgress)
	next.applyWritten(records)
	next.start()
	return next, nil
}

// recordsAs says, in Kafka's words, why there are none if a member's subscription or assignment cannot be carried over.
func (g *classicGroup) recordsAs(next *consumerGroup) (records []coordinator.Record, obstacle string) {
	var allMetadata []memberMetadata
	taken := map[assignor.Partition]bool{}
	for _, m := range g.members {
		meta, _, ok := next.readClassic(m.joinParameters, m.instanceID)
		var given kmsg.ConsumerMemberAssignment
		if !ok || len(m.assignment) > 0 && given.ReadFrom(m.assignment) != nil {
			return nil, "the embedded consumer protocol is malformed"
		}
		if len(given.UserData) > 0 {
			return nil, "an unsupported custom assignor is in use"
		}
		current := consumerAssignment{epoch: g.generation, previousEpoch: g.generation}
		for _, topic := range given.Topics {
			for _, p := range next.partitionsOf(topic.Topic, topic.Partitions) {
				if !taken[p] { // Nothing keeps a leader from giving one twice.
					taken[p], current.assigned = true, append(current.assigned, assignedPartition{p, g.generation})
				}
			}
		}
		current.assigned = current.assigned.with(nil)
		meta.clientID, meta.clientHost = m.clientID, m.clientHost
		allMetadata = append(allMetadata, meta)
		records = append(records, next.memberRecord(m.id, meta), next.targetRecord(m.id, current.assigned.partitions()), next.assignmentRecord(m.id, current))
	}
	return append(records, next.epochRecord(g.generation, next.hashTopics(allMetadata, nil)), next.targetEpochRecord(g.generation, 0)), ""
}

func (g *consumerGroup) mayDowngradeTo(members []memberMetadata) bool {
	return len(members) > 0 && !slices.ContainsFunc(members, func(p memberMetadata) bool { return !p.isClassic() }) &&
		g.shard.allowsMigration("downgrade") && len(members) <= g.shard.settings.Int("group.max.size")
}

// downgrade makes a stable classic group of all members but the leavers, with their targets as assignments. The caller must begin a
// rebalance, unless every member has reached its target.
func (g *consumerGroup) downgrade(generation int32, leavers ...string) (*classicGroup, *kerr.Error) {
	next := g.shard.newClassicGroup(g.id)
	next.state, next.generation, next.protocolType = classicStable, generation, consumerProtocolType
	tombstones := g.unusedRegexTombstones(nil)
	for _, m := range g.sortedMembers() {
		if tombstones = append(tombstones, g.memberTombstones(m.id)...); !slices.Contains(leavers, m.id) {
			next.add(&classicMember{
				id: m.id, instanceID: nullIfEmpty(m.meta.instanceID), clientID: m.meta.clientID, clientHost: m.meta.clientHost,
				joinParameters: joinParameters{m.meta.classic.sessionTimeout, m.rebalanceTimeout(), m.meta.classic.protocols},
				assignment:     g.classicAssignment(m, g.targets[m.id]),
			})
		}
	}
	next.protocol = next.voteOnProtocol()
	next.topics = next.readSubscriptions()
	if err := next.store(append(tombstones, g.tombstones()...)...); err != nil {
		return nil, err
	}
	g.stop()
	g.shard.groups[g.id] = next
	next.start()
	return next, nil
}
