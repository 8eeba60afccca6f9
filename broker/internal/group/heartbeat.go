package group

// Heartbeat, versions 0 to 4.

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/net/wire"
)

// Heartbeat renews a classic member's session. Its answer is how the member learns that it must join again.
func (c *Coordinator) Heartbeat(call *wire.Call, req *kmsg.HeartbeatRequest) {
	answer := func(err *kerr.Error) { call.Reply(&kmsg.HeartbeatResponse{ErrorCode: wire.Code(err)}) }
	g, mixed, err := c.groupOfClassicMember(req.Group)
	if mixed != nil {
		mixed.shard.log.AnswerWhenCommitted(mixed.heartbeatClassic(req), answer)
		return
	}
	var m *classicMember
	if err == nil {
		m, err = g.currentMember(req.MemberID, req.InstanceID, req.Generation)
	}
	switch {
	case err == kerr.CoordinatorLoadInProgress:
		// Sessions start afresh after the load, so the member has nothing to do.
		answer(nil)
	case err != nil:
		answer(err)
	case g.state == preparingRebalance:
		m.renewSession()
		g.shard.log.AnswerWhenCommitted(kerr.RebalanceInProgress, answer)
	default:
		m.renewSession()
		g.shard.log.WhenCommitted(answer)
	}
}
