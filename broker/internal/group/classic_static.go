package group

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/rare"
	"github.com/brokerlab/brokerlab/net/wire"
)

// replaceStatic gives a new incarnation the place of the member with its instance id, and fences the old one. A
// stable group does not rebalance for that (KIP-345), even if the subscription has changed.
func (g *classicGroup) replaceStatic(call *wire.Call, req *kmsg.JoinGroupRequest, id string) {
	m := g.byInstance[*req.InstanceID]
	old, oldLeaderID := *m, g.leader.id
	m.dismiss(kerr.FencedInstanceID)
	g.announceRemoval(m, "another process joined with its instance id")
	g.rename(m, id)
	g.setParameters(m, parametersOf(req))
	m.joining = call // As in Kafka, it keeps the client id and host of the process that it replaces.
	m.renewSession()

	switch {
	case g.state != classicStable:
		// An assignment that is under way would name the old id.
		g.shard.host.Emit(rare.StaticMemberReturnsInRebalance)
		g.rebalance(m.name() + " restarted during a rebalance")
	case g.voteOnProtocol() != g.protocol:
		g.rebalance(m.name() + " restarted with another protocol")
	default:
		g.shard.host.Emit(rare.StaticMemberReturnsWithoutRebalance)
		g.storeThen(func(err *kerr.Error) {
			switch {
			case m.joining != call:
				// A rebalance or a later incarnation has answered it.
			case err != nil:
				g.undoReplacement(m, &old, err)
			default:
				m.renewSession()
				m.answerJoin(g.answerToReplacement(m, oldLeaderID, req.Version))
			}
		})
	}
}

func (g *classicGroup) undoReplacement(m, old *classicMember, err *kerr.Error) {
	m.answerJoin(joinRefusal("", err))
	g.rename(m, old.id)
	if err == kerr.CoordinatorNotAvailable {
		g.shard.host.Emit(rare.StaticReplacementTimesOut)
		g.undoneInMemory = true
	}
	m.clientID, m.clientHost = old.clientID, old.clientHost
	// A rebalance may have admitted others meanwhile, on the strength of the new protocols.
	if g.state == classicStable {
		g.setParameters(m, old.joinParameters)
	}
	m.renewSession()
}

// answerToReplacement keeps a returning leader from assigning anew, which a stable group would ignore. A client too
// old to be told so (KIP-814) is led to think that another member leads.
func (g *classicGroup) answerToReplacement(m *classicMember, oldLeaderID string, version int16) *kmsg.JoinGroupResponse {
	resp := g.joinAnswer(m)
	if version >= 9 {
		resp.SkipAssignment = m == g.leader
	} else {
		resp.LeaderID, resp.Members = oldLeaderID, nil
	}
	return resp
}
