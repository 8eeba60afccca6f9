package group

// ConsumerGroupHeartbeat, versions 0 and 1.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/group/assignor"
	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/internal/rare"
	"github.com/brokerlab/brokerlab/net/wire"
)

type (
	consumerRequest  = kmsg.ConsumerGroupHeartbeatRequest
	consumerResponse = kmsg.ConsumerGroupHeartbeatResponse
)

// ConsumerGroupHeartbeat is the whole consumer protocol: a member joins, learns its partitions, gives them up and leaves by it.
func (c *Coordinator) ConsumerGroupHeartbeat(call *wire.Call, req *consumerRequest) {
	if refusal := c.checkHeartbeat(req); refusal != nil {
		call.Reply(refusal)
		return
	}
	s, err := c.shardFor(req.Group)
	if err != nil {
		call.Reply(consumerFailure(err))
		return
	}
	resp := s.consumerHeartbeat(call, req)
	s.log.WhenCommitted(func(err *kerr.Error) {
		if err != nil {
			resp = consumerFailure(err)
		}
		call.Reply(resp)
	})
}

func consumerRefusal(err *kerr.Error, message string) *consumerResponse {
	return &consumerResponse{ErrorCode: err.Code, ErrorMessage: &message}
}

// consumerFailure is for an error of the log or of the shard.
func consumerFailure(err *kerr.Error) *consumerResponse {
	if err == kerr.MessageTooLarge {
		return consumerRefusal(kerr.UnknownServerError, "The group's state exceeds max.message.bytes of "+metadata.OffsetsTopic+".")
	}
	return &consumerResponse{ErrorCode: err.Code}
}

// checkHeartbeat refuses a request that is wrong whatever the group's state.
func (c *Coordinator) checkHeartbeat(req *consumerRequest) *consumerResponse {
	if !c.servesConsumerProtocol() {
		return consumerRefusal(kerr.UnsupportedVersion, "The consumer protocol needs group.version=1, and consumer in group.coordinator.rebalance.protocols.")
	}
	if flaw := consumerRequestFlaw(req); flaw != "" {
		return consumerRefusal(kerr.InvalidRequest, flaw)
	}
	assignors := c.assignors()
	if len(assignors) == 0 {
		return consumerRefusal(kerr.UnsupportedAssignor, "group.consumer.assignors lists neither uniform nor range.")
	}
	if req.ServerAssignor != nil && !slices.Contains(assignors, *req.ServerAssignor) {
		return consumerRefusal(kerr.UnsupportedAssignor,
			fmt.Sprintf("There is no assignor %q. The choices are: %s.", *req.ServerAssignor, strings.Join(assignors, ", ")))
	}
	if req.SubscribedTopicRegex != nil {
		if _, err := metadata.CompilePattern(*req.SubscribedTopicRegex); err != nil {
			return consumerRefusal(kerr.InvalidRegularExpression, fmt.Sprintf("SubscribedTopicRegex is not valid: %v.", err))
		}
	}
	return nil
}

func consumerRequestFlaw(req *consumerRequest) string {
	blank := func(s *string) bool { return s != nil && strings.TrimSpace(*s) == "" }
	joins := req.MemberEpoch == consumerJoinEpoch
	switch {
	case blank(&req.MemberID) && (req.Version >= 1 || req.MemberEpoch > 0 || req.MemberEpoch == consumerLeaveEpoch):
		return "MemberId is empty."
	case blank(&req.Group):
		return "GroupId is empty."
	case blank(req.InstanceID):
		return "InstanceId is empty."
	case blank(req.RackID):
		return "RackId is empty."
	case max(len(req.MemberID), len(textOr(req.SubscribedTopicRegex, ""))) > maxStoredStringBytes:
		return fmt.Sprintf("MemberId and SubscribedTopicRegex may have at most %d bytes.", maxStoredStringBytes)
	case joins && req.RebalanceTimeoutMillis == -1:
		return "A member that joins must give RebalanceTimeoutMs."
	case joins && (req.Topics == nil || len(req.Topics) > 0):
		return "A member that joins must give an empty TopicPartitions."
	case joins && req.SubscribedTopicNames == nil && req.SubscribedTopicRegex == nil:
		return "A member that joins must give SubscribedTopicNames or SubscribedTopicRegex."
	case req.MemberEpoch == consumerStaticLeaveEpoch && req.InstanceID == nil:
		return "A member that leaves for a while must give InstanceId."
	case req.MemberEpoch < consumerStaticLeaveEpoch:
		return "MemberEpoch is below -2."
	default:
		return ""
	}
}

func (s *shard) consumerHeartbeat(call *wire.Call, req *consumerRequest) *consumerResponse {
	g, refusal := s.consumerGroupFor(req)
	if refusal != nil {
		return refusal
	}
	owned := ownedPartitionsOf(req)
	switch {
	case req.MemberEpoch >= 0 && !g.hasRoomFor(req.MemberID, req.InstanceID):
		refusal = s.refuseAsFull()
	case req.MemberEpoch == consumerJoinEpoch:
		refusal = g.admit(req)
	default:
		refusal = g.recognize(req, owned)
	}
	switch {
	case refusal != nil:
		return refusal
	case req.MemberEpoch < 0:
		return g.leave(req)
	default:
		return g.heartbeat(call, req, owned)
	}
}

// consumerGroupFor makes the group for a member that joins. The shard holds it from its first write.
func (s *shard) consumerGroupFor(req *consumerRequest) (*consumerGroup, *consumerResponse) {
	existing := s.groups[req.Group]
	if g, ok := existing.(*consumerGroup); ok {
		return g, nil
	}
	switch classic, isClassic := existing.(*classicGroup); {
	case req.MemberEpoch != consumerJoinEpoch && !isClassic:
		return nil, consumerRefusal(kerr.GroupIDNotFound, fmt.Sprintf("Consumer group %s not found.", req.Group))
	case req.MemberEpoch != consumerJoinEpoch:
		return nil, consumerRefusal(kerr.GroupIDNotFound, fmt.Sprintf("Group %s is not a consumer group.", req.Group))
	case isClassic && !classic.isEmpty():
		return classic.upgrade(req)
	case isClassic:
		if err := s.removeGroup(req.Group); err != nil {
			return nil, consumerFailure(err)
		}
	}
	return s.newConsumerGroup(req.Group), nil
}

func ownedPartitionsOf(req *consumerRequest) ownedPartitions {
	owned := ownedPartitions{stated: req.Topics != nil}
	for _, topic := range req.Topics {
		for _, index := range topic.Partitions {
			owned.partitions = append(owned.partitions, assignor.Partition{Topic: topic.TopicID, Index: index})
		}
	}
	return owned
}

func (s *shard) refuseAsFull() *consumerResponse {
	return consumerRefusal(kerr.GroupMaxSizeReached, fmt.Sprintf("The group is at its limit of %d members.", s.settings.Int("group.consumer.max.size")))
}

func (g *consumerGroup) hasRoomFor(memberID string, instanceID *string) bool {
	return len(g.members) < g.shard.settings.Int("group.consumer.max.size") || g.members[memberID] != nil ||
		instanceID != nil && g.staticMember(*instanceID, memberID) != nil
}

// admit makes room for a member that joins, and fills in its id if version 0 left that to the coordinator.
func (g *consumerGroup) admit(req *consumerRequest) *consumerResponse {
	if req.MemberID == "" {
		req.MemberID = metadata.NewUUID(g.shard.host.Rand()).String()
	}
	var old *consumerMember
	if req.InstanceID != nil {
		old = g.staticMember(*req.InstanceID, req.MemberID)
	}
	switch known := g.members[req.MemberID]; {
	case old == nil:
		return nil
	case old.current.epoch != consumerStaticLeaveEpoch && !old.meta.isClassic():
		g.shard.host.Emit(rare.InstanceStillHeld)
		return consumerRefusal(kerr.UnreleasedInstanceID, fmt.Sprintf("Instance %s is still held by member %s.", *req.InstanceID, old.id))
	case known != nil && known != old:
		return consumerRefusal(kerr.InvalidRequest, fmt.Sprintf("MemberId %s belongs to another instance.", req.MemberID))
	}
	g.shard.host.Emit(rare.InstanceTakenOver)
	if err := g.replace(old, req.MemberID); err != nil {
		return consumerFailure(err)
	}
	return nil
}

// recognize refuses a sender that is not the member it claims to be, or that has missed an epoch.
func (g *consumerGroup) recognize(req *consumerRequest, owned ownedPartitions) *consumerResponse {
	switch m, err := g.member(req.MemberID, req.InstanceID); {
	case m == nil:
		return consumerRefusal(kerr.UnknownMemberID, fmt.Sprintf("Group %s has no member %s.", g.id, req.MemberID))
	case err != nil:
		return consumerRefusal(kerr.FencedInstanceID, fmt.Sprintf("Instance %s now belongs to member %s.", *req.InstanceID, m.id))
	case req.MemberEpoch < 0, req.MemberEpoch == m.current.epoch:
		return nil
	case req.MemberEpoch < m.current.epoch && req.MemberEpoch == m.current.previousEpoch && owned.isWithin(m.current.assigned):
		g.shard.host.Emit(rare.MemberMissedItsEpoch)
		return nil // The answer that raised its epoch was lost.
	default:
		g.shard.host.Emit(rare.MemberEpochFenced)
		return consumerRefusal(kerr.FencedMemberEpoch,
			fmt.Sprintf("The member's epoch is %d, not %d. It must give up its partitions and join again.", m.current.epoch, req.MemberEpoch))
	}
}

func (g *consumerGroup) leave(req *consumerRequest) *consumerResponse {
	var err *kerr.Error
	if m := g.members[req.MemberID]; req.MemberEpoch == consumerStaticLeaveEpoch {
		err = g.leaveTemporarily(m)
	} else {
		err = g.remove(departure{m, "it left"})
	}
	if err != nil {
		return consumerFailure(err)
	}
	return &consumerResponse{MemberID: &req.MemberID, MemberEpoch: req.MemberEpoch}
}

// hear takes in what a member of either protocol says of itself, and moves it on. It writes in steps, and the group is sound
// after any of them.
func (g *consumerGroup) hear(call *wire.Call, id string, before, meta memberMetadata, owned ownedPartitions, downgrades bool) (*consumerMember, *kerr.Error) {
	if err := g.updateMember(id, meta); err != nil {
		return nil, err
	}
	m := g.members[id]
	m.session.Set(g.sessionTimeout(m))
	if before.isClassic() {
		m.timeRevocation()
	}
	newRegex := meta.regex != before.regex
	g.regexesStale = g.regexesStale || newRegex
	err := g.noticeTopics()
	if err == nil && g.targetEpoch < g.epoch && downgrades {
		return m, nil // The classic group will rebalance instead.
	}
	if err == nil {
		err = g.updateTarget()
	}
	if err == nil {
		err = g.reconcile(m, owned, newRegex || !slices.Equal(meta.topics, before.topics))
	}
	if err == nil {
		// Kafka matches in the background, so the outcome reaches only later heartbeats.
		err = g.matchRegexes(g.shard.policy.RightsOf(call.Caller, g.shard.image()))
	}
	if err == nil {
		g.announceIfSettled()
	}
	return m, err
}

func (g *consumerGroup) heartbeat(call *wire.Call, req *consumerRequest, owned ownedPartitions) *consumerResponse {
	var before consumerMember
	if m := g.members[req.MemberID]; m != nil {
		before = *m
	}
	m, err := g.hear(call, req.MemberID, before.meta, before.meta.updatedBy(call, req), owned, false)
	if err != nil {
		return consumerFailure(err)
	}
	resp := &consumerResponse{MemberID: &req.MemberID, MemberEpoch: m.current.epoch, HeartbeatIntervalMillis: int32(g.settings().Int64("consumer.heartbeat.interval.ms"))}
	// A member sends every field when it joins and after any error, when it may have missed an assignment.
	full := req.RebalanceTimeoutMillis != -1 && (req.SubscribedTopicNames != nil || req.SubscribedTopicRegex != nil) && owned.stated
	if full || !slices.Equal(before.current.assigned, m.current.assigned) {
		resp.Assignment = &kmsg.ConsumerGroupHeartbeatResponseAssignment{}
		for _, topic := range consumerTopicsOf(m.current.assigned.partitions()) {
			resp.Assignment.Topics = append(resp.Assignment.Topics, kmsg.ConsumerGroupHeartbeatResponseAssignmentTopic{TopicID: topic.id, Partitions: topic.indexes})
		}
	}
	return resp
}

// updatedBy keeps whatever the request leaves out.
func (p memberMetadata) updatedBy(call *wire.Call, req *consumerRequest) memberMetadata {
	p.clientID, p.clientHost, p.classic = call.ClientID(), clientHost(call), joinParameters{}
	p.instanceID = textOr(req.InstanceID, p.instanceID)
	p.rackID = textOr(req.RackID, p.rackID)
	p.regex = textOr(req.SubscribedTopicRegex, p.regex)
	p.assignor = textOr(req.ServerAssignor, p.assignor)
	if req.RebalanceTimeoutMillis != -1 {
		p.rebalanceTimeoutMs = req.RebalanceTimeoutMillis
	}
	if req.SubscribedTopicNames != nil {
		p.topics = slices.Compact(slices.Sorted(slices.Values(req.SubscribedTopicNames)))
	}
	return p
}
