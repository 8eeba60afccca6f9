package group

// JoinGroup, versions 0 to 9.

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/internal/rare"
	"github.com/brokerlab/brokerlab/net/wire"
)

// newMemberTimeout is how long a newcomer may wait for its first generation. Its client may be long gone, and
// have joined again under another id.
const newMemberTimeout = 5 * time.Minute

// memberIDSuffixBytes is the length of the dash and UUID that end a member's id.
const memberIDSuffixBytes = 37

// JoinGroup is the first phase of a classic rebalance. Its answer waits for the other members.
func (c *Coordinator) JoinGroup(call *wire.Call, req *kmsg.JoinGroupRequest) {
	g, mixed, err := c.groupToJoin(call, req)
	switch {
	case err != nil:
		call.Reply(joinRefusal(req.MemberID, err))
	case mixed != nil:
		mixed.joinClassic(call, req)
	case !g.hasRoomFor(req.MemberID):
		g.dropPending(req.MemberID)
		// As in Kafka, the others go on waiting, even if this was the last that they waited for.
		if m := g.byID[req.MemberID]; m != nil {
			g.remove(m, "the group has reached group.max.size")
		}
		call.Reply(joinRefusal("", kerr.GroupMaxSizeReached))
	case !g.acceptsProtocols(req):
		call.Reply(joinRefusal(req.MemberID, kerr.InconsistentGroupProtocol))
	case req.MemberID == "":
		g.joinWithoutID(call, req)
	case req.InstanceID != nil && g.pending[req.MemberID] != nil:
		call.Reply(joinRefusal("", kerr.UnknownServerError))
	case g.dropPending(req.MemberID):
		g.admit(call, req, req.MemberID)
	default:
		g.rejoin(call, req)
	}
}

func joinRefusal(memberID string, err *kerr.Error) *kmsg.JoinGroupResponse {
	return &kmsg.JoinGroupResponse{ErrorCode: err.Code, Generation: -1, MemberID: memberID}
}

// groupToJoin is groupOfClassicMember, but makes the group for a newcomer.
func (c *Coordinator) groupToJoin(call *wire.Call, req *kmsg.JoinGroupRequest) (*classicGroup, *consumerGroup, *kerr.Error) {
	if err := c.checkJoin(call, req); err != nil {
		return nil, nil, err
	}
	g, mixed, err := c.groupOfClassicMember(req.Group)
	if err == kerr.UnknownMemberID && req.MemberID == "" {
		g, err = c.createClassicGroup(req.Group)
	} else if s, _ := c.shardFor(req.Group); err == kerr.UnknownMemberID && s.groups[req.Group] != nil {
		// Kafka drops an empty consumer group before it finds that the member is unknown.
		err = cmp.Or(s.removeGroup(req.Group), err)
	}
	return g, mixed, err
}

// createClassicGroup takes the place of any empty group of the other protocol.
func (c *Coordinator) createClassicGroup(id string) (*classicGroup, *kerr.Error) {
	s, err := c.shardFor(id)
	if err == nil && s.groups[id] != nil {
		err = s.removeGroup(id)
	}
	if err != nil {
		return nil, err
	}
	g := s.newClassicGroup(id)
	if err := g.store(); err != nil {
		return nil, err
	}
	s.groups[id] = g
	return g, nil
}

func (c *Coordinator) checkJoin(call *wire.Call, req *kmsg.JoinGroupRequest) *kerr.Error {
	longest := max(len(req.ProtocolType), max(len(call.ClientID()), len(textOr(req.InstanceID, "")))+memberIDSuffixBytes)
	for _, p := range req.Protocols {
		longest = max(longest, len(p.Name))
	}
	switch session := millis(req.SessionTimeoutMillis); {
	case req.Group == "":
		return kerr.InvalidGroupID
	case session < c.settings.Millis("group.min.session.timeout.ms"), session > c.settings.Millis("group.max.session.timeout.ms"):
		return kerr.InvalidSessionTimeout
	case longest > maxStoredStringBytes:
		return kerr.InvalidRequest
	}
	return nil
}

// hasRoomFor counts, during a rebalance, only those who have joined, so that a group that is too large shrinks.
func (g *classicGroup) hasRoomFor(memberID string) bool {
	m := g.byID[memberID]
	if g.state == preparingRebalance {
		return m != nil && m.joining != nil || g.countJoined() < g.maxSize()
	}
	return m != nil || len(g.members) < g.maxSize()
}

func (g *classicGroup) acceptsProtocols(req *kmsg.JoinGroupRequest) bool {
	if g.isEmpty() {
		return req.ProtocolType != "" && len(req.Protocols) > 0
	}
	return req.ProtocolType == g.protocolType && slices.ContainsFunc(req.Protocols, g.isSupportedByAll)
}

func (g *classicGroup) joinWithoutID(call *wire.Call, req *kmsg.JoinGroupRequest) {
	prefix := call.ClientID()
	if req.InstanceID != nil {
		prefix = *req.InstanceID
	}
	u := [16]byte(metadata.NewUUID(g.shard.host.Rand()))
	id := fmt.Sprintf("%s-%x-%x-%x-%x-%x", prefix, u[:4], u[4:6], u[6:8], u[8:10], u[10:])
	switch {
	case req.InstanceID != nil && g.byInstance[*req.InstanceID] != nil:
		g.replaceStatic(call, req, id)
	case req.InstanceID == nil && req.Version >= 4:
		// The client must show that it got its id before the group waits for it as a member (KIP-394).
		g.addPending(id, millis(req.SessionTimeoutMillis))
		call.Reply(joinRefusal(id, kerr.MemberIDRequired))
	default:
		g.admit(call, req, id)
	}
}

func (g *classicGroup) admit(call *wire.Call, req *kmsg.JoinGroupRequest, id string) {
	m := &classicMember{
		id: id, instanceID: req.InstanceID, clientID: call.ClientID(), clientHost: clientHost(call),
		joinParameters: parametersOf(req), joining: call, isNew: true,
	}
	g.protocolType = req.ProtocolType
	g.add(m)
	m.session.Set(newMemberTimeout)
	if g.initialRebalance != nil {
		g.initialRebalance.anyNewcomer = true
	}
	g.rebalance(m.name() + " joined")
}

func (g *classicGroup) rejoin(call *wire.Call, req *kmsg.JoinGroupRequest) {
	m, err := g.member(req.MemberID, req.InstanceID)
	if err != nil {
		call.Reply(joinRefusal(req.MemberID, err))
		return
	}
	parameters := parametersOf(req)
	cause := m.name() + " rejoined with a change in what it subscribes to or owns"
	if m.offersSameAs(parameters) {
		// A leader rejoins a stable group to assign anew. Anyone else has only missed the answer.
		if g.state == completingRebalance || g.state == classicStable && m != g.leader {
			g.shard.host.Emit(rare.JoinAnsweredAgain)
			call.Reply(g.joinAnswer(m))
			return
		}
		cause = "its leader " + m.name() + " rejoined"
	}
	g.setParameters(m, parameters)
	m.awaitJoin(call)
	g.rebalance(withClientReason(cause, req.Reason))
}

// withClientReason adds the words that a client sent along (KIP-800), cut to the length that Kafka's clients keep to.
func withClientReason(cause string, reason *string) string {
	if textOr(reason, "") == "" {
		return cause
	}
	return fmt.Sprintf("%s (%.255s)", cause, *reason)
}

// joinAnswer describes the current generation. Only the leader is told of the members.
func (g *classicGroup) joinAnswer(m *classicMember) *kmsg.JoinGroupResponse {
	resp := &kmsg.JoinGroupResponse{
		Generation: g.generation, ProtocolType: new(g.protocolType), Protocol: new(g.protocol), LeaderID: g.leader.id, MemberID: m.id,
	}
	if m == g.leader {
		for _, each := range g.members {
			resp.Members = append(resp.Members, kmsg.JoinGroupResponseMember{
				MemberID: each.id, InstanceID: each.instanceID, ProtocolMetadata: each.subscription(g.protocol),
			})
		}
	}
	return resp
}
