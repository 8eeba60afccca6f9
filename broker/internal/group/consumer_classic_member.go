package group

// JoinGroup, SyncGroup and Heartbeat in a group of the consumer protocol. No member waits for another, and none is the leader.
// A member's epoch is its generation, a JoinGroup says what it owns, and a Heartbeat's answer tells it when to join again.

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/group/assignor"
	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/net/wire"
)

// newestAssignmentVersion is that of Kafka's ConsumerProtocolAssignment.
const newestAssignmentVersion = 3

// readClassic reads the subscription of a member's first protocol, which its others repeat.
func (g *consumerGroup) readClassic(parameters joinParameters, instanceID *string) (meta memberMetadata, owned ownedPartitions, ok bool) {
	var subscription kmsg.ConsumerMemberMetadata
	if subscription.ReadFrom(parameters.protocols[0].Metadata) != nil || subscription.Version < 0 {
		return meta, owned, false
	}
	owned.stated = true
	for _, topic := range subscription.OwnedPartitions {
		owned.partitions = append(owned.partitions, g.partitionsOf(topic.Topic, topic.Partitions)...)
	}
	return memberMetadata{
		instanceID: textOr(instanceID, ""), rackID: textOr(subscription.Rack, ""), topics: slices.Compact(slices.Sorted(slices.Values(subscription.Topics))),
		rebalanceTimeoutMs: int32(parameters.rebalanceTimeout.Milliseconds()), classic: parameters,
	}, owned, true
}

// partitionsOf is empty for a topic that does not exist.
func (g *consumerGroup) partitionsOf(name string, indexes []int32) (partitions []assignor.Partition) {
	if topic := g.shard.image().Topic(name); topic != nil {
		for _, index := range indexes {
			partitions = append(partitions, assignor.Partition{Topic: topic.ID, Index: index})
		}
	}
	return partitions
}

// classicAssignment is in the version of the member's subscription.
func (g *consumerGroup) classicAssignment(m *consumerMember, partitions []assignor.Partition) []byte {
	assignment := kmsg.ConsumerMemberAssignment{Version: min(int16(binary.BigEndian.Uint16(m.meta.classic.protocols[0].Metadata)), newestAssignmentVersion)}
	for _, topic := range g.describeAssignment(partitions).TopicPartitions {
		assignment.Topics = append(assignment.Topics, kmsg.ConsumerMemberAssignmentTopic{Topic: topic.Topic, Partitions: topic.Partitions})
	}
	return assignment.AppendTo(nil)
}

// acceptsProtocols keeps one protocol common to all classic members, which they need once the group converts back.
func (g *consumerGroup) acceptsProtocols(req *kmsg.JoinGroupRequest) bool {
	support, classicMembers := map[string]int{}, 0
	for _, m := range g.members {
		for _, p := range m.meta.classic.protocols {
			support[p.Name]++
		}
		if m.meta.isClassic() {
			classicMembers++
		}
	}
	return req.ProtocolType == consumerProtocolType && (g.shard.allowsMigration("upgrade") || g.shard.allowsMigration("downgrade")) &&
		slices.ContainsFunc(req.Protocols, func(p kmsg.JoinGroupRequestProtocol) bool { return support[p.Name] == classicMembers })
}

func (g *consumerGroup) joinClassic(call *wire.Call, req *kmsg.JoinGroupRequest) {
	id := req.MemberID
	if id == "" {
		id = metadata.NewUUID(g.shard.host.Rand()).String()
	}
	generation, err := g.admitClassic(call, req, id)
	g.shard.log.AnswerWhenCommitted(err, func(err *kerr.Error) {
		switch err {
		case nil:
			call.Reply(&kmsg.JoinGroupResponse{Generation: generation, ProtocolType: &req.ProtocolType, Protocol: &req.Protocols[0].Name, MemberID: id})
		case kerr.MemberIDRequired:
			call.Reply(joinRefusal(id, err))
		default:
			call.Reply(joinRefusal("", err))
		}
	})
}

func (g *consumerGroup) admitClassic(call *wire.Call, req *kmsg.JoinGroupRequest, id string) (generation int32, err *kerr.Error) {
	if !g.hasRoomFor(id, req.InstanceID) {
		return 0, kerr.GroupMaxSizeReached
	}
	if !g.acceptsProtocols(req) {
		return 0, kerr.InconsistentGroupProtocol
	}
	meta, owned, ok := g.readClassic(parametersOf(req), req.InstanceID)
	m, err := g.member(id, req.InstanceID)
	var before memberMetadata
	if m != nil {
		before = m.meta
	}
	switch {
	case !ok:
		return 0, kerr.InconsistentGroupProtocol
	case req.MemberID == "" && req.InstanceID == nil && req.Version >= 4:
		return 0, kerr.MemberIDRequired
	case req.MemberID != "" && req.InstanceID != nil && err != nil:
		return 0, err
	case err == kerr.FencedInstanceID:
		if err := g.replace(m, id); err != nil {
			return 0, err
		}
	}
	meta.clientID, meta.clientHost = call.ClientID(), clientHost(call)
	meta.instanceID, meta.rackID = cmp.Or(meta.instanceID, before.instanceID), cmp.Or(meta.rackID, before.rackID)
	// An instance may have come back under the classic protocol, and been the last of the other.
	downgrades := req.InstanceID != nil && before.instanceID != "" && !before.isClassic() && g.mayDowngradeTo(append(g.metadataWithout(id), meta))
	epoch := g.epoch
	if m, err = g.hear(call, id, before, meta, owned, downgrades); err != nil {
		return 0, err
	}
	m.revocation.Set(max(m.rebalanceTimeout(), 0))
	if !downgrades {
		return m.current.epoch, nil
	}
	classic, err := g.downgrade(epoch)
	if err == nil && g.targetEpoch < g.epoch {
		classic.rebalance(meta.clientID + " came back under the classic protocol")
	}
	return m.current.epoch, err
}

// currentClassicMember finds the sender of a Heartbeat or a SyncGroup.
func (g *consumerGroup) currentClassicMember(memberID string, instanceID *string, generation int32) (*consumerMember, *kerr.Error) {
	switch m, err := g.member(memberID, instanceID); {
	case err != nil:
		return nil, err
	case !m.meta.isClassic():
		return nil, kerr.UnknownMemberID
	case generation != m.current.epoch:
		return nil, kerr.IllegalGeneration
	default:
		return m, nil
	}
}

func (m *consumerMember) askToRejoin() *kerr.Error {
	if !m.revocation.IsSet() {
		m.revocation.Set(max(m.rebalanceTimeout(), 0))
	}
	return kerr.RebalanceInProgress
}

func (g *consumerGroup) syncClassic(call *wire.Call, req *kmsg.SyncGroupRequest) {
	resp := &kmsg.SyncGroupResponse{ProtocolType: req.ProtocolType, Protocol: req.Protocol}
	m, err := g.currentClassicMember(req.MemberID, req.InstanceID, req.Generation)
	switch {
	case err != nil:
	case textOr(req.ProtocolType, consumerProtocolType) != consumerProtocolType, req.Protocol != nil && *req.Protocol != m.meta.classic.protocols[0].Name:
		err = kerr.InconsistentGroupProtocol
	case g.targetEpoch > m.current.epoch && m.current.state != unrevokedPartitions:
		err = m.askToRejoin()
	default:
		m.revocation.Clear()
		m.session.Set(g.sessionTimeout(m))
		resp.MemberAssignment = g.classicAssignment(m, m.current.assigned.partitions())
	}
	g.shard.log.AnswerWhenCommitted(err, func(err *kerr.Error) {
		if err != nil {
			resp = syncRefusal(err)
		}
		call.Reply(resp)
	})
}

// heartbeatClassic has the member join again if it is behind the target, must give up partitions, or can have all that it waits for.
func (g *consumerGroup) heartbeatClassic(req *kmsg.HeartbeatRequest) *kerr.Error {
	m, err := g.currentClassicMember(req.MemberID, req.InstanceID, req.Generation)
	if err != nil {
		return err
	}
	m.session.Set(g.sessionTimeout(m))
	isHeldByOther := func(p assignor.Partition) bool { return !m.current.assigned.has(p) && g.holders[p] > 0 }
	if m.current.epoch < g.targetEpoch || m.current.state == unrevokedPartitions ||
		m.current.state == unreleasedPartitions && !slices.ContainsFunc(g.targets[m.id], isHeldByOther) {
		return m.askToRejoin()
	}
	return nil
}
