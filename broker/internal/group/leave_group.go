package group

// LeaveGroup, versions 0 to 5. It removes members of either protocol.

import (
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/net/wire"
)

// LeaveGroup starts a rebalance at once, where a silent member would cost a session timeout.
func (c *Coordinator) LeaveGroup(call *wire.Call, req *kmsg.LeaveGroupRequest) {
	leavers := req.Members
	if req.Version < 3 {
		leavers = []kmsg.LeaveGroupRequestMember{{MemberID: req.MemberID}}
	}
	results := make([]kmsg.LeaveGroupResponseMember, len(leavers))
	for i, leaver := range leavers {
		results[i] = kmsg.LeaveGroupResponseMember{MemberID: leaver.MemberID, InstanceID: leaver.InstanceID, ErrorCode: kerr.UnknownMemberID.Code}
	}
	answer := func(err *kerr.Error) {
		switch {
		case err != nil:
			call.Reply(&kmsg.LeaveGroupResponse{ErrorCode: err.Code})
		case req.Version < 3:
			call.Reply(&kmsg.LeaveGroupResponse{ErrorCode: results[0].ErrorCode})
		default:
			call.Reply(&kmsg.LeaveGroupResponse{Members: results})
		}
	}
	s, err := c.shardFor(req.Group)
	if err != nil {
		answer(err)
		return
	}
	// A leaver can turn the group into a classic one.
	for i, leaver := range leavers {
		if g, ok := s.groups[req.Group].(*classicGroup); ok {
			g.leave(leavers[i:], results[i:])
			break
		} else if g, ok := s.groups[req.Group].(*consumerGroup); ok {
			results[i].ErrorCode = wire.Code(g.removeLeaver(leaver))
		}
	}
	s.log.WhenCommitted(answer)
}

func (g *consumerGroup) removeLeaver(leaver kmsg.LeaveGroupRequestMember) *kerr.Error {
	switch m, err := g.member(leaver.MemberID, leaver.InstanceID); {
	case err == nil:
		return g.remove(m, "it left")
	case m != nil && leaver.MemberID == "":
		return g.remove(m, "it was removed by an administrator")
	default:
		return err
	}
}

// leave rebalances once for all of the leavers, and fills in their results.
func (g *classicGroup) leave(leavers []kmsg.LeaveGroupRequestMember, results []kmsg.LeaveGroupResponseMember) {
	var causes []string
	for i, leaver := range leavers {
		cause, err := g.removeLeaver(leaver)
		if results[i].ErrorCode = wire.Code(err); err == nil {
			causes = append(causes, withClientReason(cause, leaver.Reason))
		}
	}
	if len(causes) > 0 && !g.isEmpty() {
		g.rebalance(strings.Join(causes, ", "))
	}
}

func (g *classicGroup) removeLeaver(leaver kmsg.LeaveGroupRequestMember) (cause string, err *kerr.Error) {
	if g.dropPending(leaver.MemberID) {
		return leaver.MemberID + " left before it had joined", nil
	}
	id, how := leaver.MemberID, "left"
	if id == "" && leaver.InstanceID != nil && g.byInstance[*leaver.InstanceID] != nil {
		id, how = g.byInstance[*leaver.InstanceID].id, "was removed by an administrator"
	}
	m, err := g.member(id, leaver.InstanceID)
	if err != nil {
		return "", err
	}
	g.remove(m, "it "+how)
	return m.name() + " " + how, nil
}
