package group

// LeaveGroup, versions 0 to 5. It removes members of either protocol.

import (
	"slices"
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
	switch g := s.groups[req.Group].(type) {
	case *classicGroup:
		g.leave(leavers, results)
	case *consumerGroup:
		err = g.leaveClassic(leavers, results)
	}
	s.log.AnswerWhenCommitted(err, answer)
}

// leaveClassic raises the epoch once for all of the leavers, and fills in their results.
func (g *consumerGroup) leaveClassic(leavers []kmsg.LeaveGroupRequestMember, results []kmsg.LeaveGroupResponseMember) *kerr.Error {
	var departures []departure
	for i, leaver := range leavers {
		m, err := g.member(leaver.MemberID, leaver.InstanceID)
		reason := "it left"
		if err != nil && m != nil && leaver.MemberID == "" {
			reason, err = "it was removed by an administrator", nil
		}
		results[i].ErrorCode = wire.Code(err)
		if err == nil && !slices.ContainsFunc(departures, func(d departure) bool { return d.member == m }) {
			departures = append(departures, departure{m, reason})
		}
	}
	if len(departures) == 0 {
		return nil
	}
	return g.remove(departures...)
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
