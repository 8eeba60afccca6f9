package group

// SyncGroup, versions 0 to 5. Assignments are opaque.

import (
	"bytes"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/rare"
	"github.com/brokerlab/brokerlab/net/wire"
)

// SyncGroup is the second phase of a classic rebalance. Its answer waits for the leader's assignment.
func (c *Coordinator) SyncGroup(call *wire.Call, req *kmsg.SyncGroupRequest) {
	if req.Version >= 5 && (req.ProtocolType == nil || req.Protocol == nil) {
		call.Reply(syncRefusal(kerr.InconsistentGroupProtocol))
		return
	}
	g, mixed, err := c.groupOfClassicMember(req.Group)
	if mixed != nil {
		mixed.syncClassic(call, req)
		return
	}
	if err == nil {
		err = g.sync(call, req)
	}
	if err == kerr.CoordinatorLoadInProgress {
		// Old clients do not expect that error here, and the rebalance must start over in any case.
		err = kerr.RebalanceInProgress
	}
	if err != nil {
		call.Reply(syncRefusal(err))
	}
}

func syncRefusal(err *kerr.Error) *kmsg.SyncGroupResponse {
	return &kmsg.SyncGroupResponse{ErrorCode: err.Code}
}

// sync takes charge of the call unless it returns an error.
func (g *classicGroup) sync(call *wire.Call, req *kmsg.SyncGroupRequest) *kerr.Error {
	m, err := g.currentMember(req.MemberID, req.InstanceID, req.Generation)
	switch {
	case err != nil:
		return err
	case req.ProtocolType != nil && *req.ProtocolType != g.protocolType,
		req.Protocol != nil && g.protocol != "" && *req.Protocol != g.protocol:
		return kerr.InconsistentGroupProtocol
	case g.state == preparingRebalance:
		return kerr.RebalanceInProgress
	}
	m.answerSync(syncRefusal(kerr.RebalanceInProgress))
	isFirst := m.owesSync
	m.syncing, m.owesSync = call, false
	if g.state == classicStable {
		m.answerSync(g.syncAnswer(m))
	} else if m == g.leader && isFirst {
		g.assign(req.GroupAssignment)
	}
	return nil
}

// assign hands out the leader's assignment once it has committed. A member that it leaves out gets an empty one.
func (g *classicGroup) assign(assignments []kmsg.SyncGroupRequestGroupAssignment) {
	for _, m := range g.members {
		m.assignment = nil
	}
	for _, given := range assignments {
		if m := g.byID[given.MemberID]; m != nil {
			m.assignment = bytes.Clone(given.MemberAssignment)
		}
	}
	generation := g.generation
	g.storeThen(func(err *kerr.Error) {
		switch {
		case g.state != completingRebalance || g.generation != generation:
			// Another rebalance has overtaken this one.
		case err != nil:
			g.shard.host.Emit(rare.AssignmentNotStored)
			g.abandonSync(err)
			g.rebalance("the assignment could not be stored: " + err.Message)
		default:
			g.enter(classicStable)
			for _, m := range g.members {
				m.answerSync(g.syncAnswer(m))
			}
		}
	})
}

func (g *classicGroup) syncAnswer(m *classicMember) *kmsg.SyncGroupResponse {
	return &kmsg.SyncGroupResponse{ProtocolType: new(g.protocolType), Protocol: new(g.protocol), MemberAssignment: m.assignment}
}
