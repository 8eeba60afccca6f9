package quorum

import (
	"fmt"
	"time"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/net/wire"
)

// maxOutboxMessages bounds what waits for one peer. Raft sends again what is dropped.
const maxOutboxMessages = 4 * maxInFlightMessages

// peer is another voter. One exchange with it is in flight at a time, and each is answered at once, so a connection
// that has stalled is noticed and replaced. The answer carries whatever is waiting to go the other way, which
// makes an idle heartbeat two frames.
type peer struct {
	id     uint64
	client *wire.Client
	outbox []*pb.Message
	// answering keeps the outbox for the answer that is about to be sent.
	answering bool
	reachable bool
	heardAt   time.Duration
	// caughtUpAt is when this voter, as leader, last heard from the peer while it held the whole log.
	caughtUpAt time.Duration
}

func (p *peer) takeOutbox() []*pb.Message {
	messages := p.outbox
	p.outbox = nil
	return messages
}

func (v *Voter) peer(id uint64) *peer {
	for _, p := range v.peers {
		if p.id == id {
			return p
		}
	}
	return nil
}

func (v *Voter) enqueue(m *pb.Message) {
	p := v.peer(m.GetTo())
	if len(p.outbox) < maxOutboxMessages {
		p.outbox = append(p.outbox, m)
	}
	if m.GetType() == pb.MsgSnap {
		// Raft now probes past the snapshot. If it was lost, the probe is rejected and it is sent again.
		v.raft.ReportSnapshot(p.id, raft.SnapshotFinish)
	}
}

func (v *Voter) flushPeers() {
	for _, p := range v.peers {
		if len(p.outbox) == 0 || p.answering || p.client.InFlight() > 0 {
			continue
		}
		wire.Ask(p.client, &exchange{messages: p.takeOutbox()}, v.config.RequestTimeout, func(answer *exchange, err error) {
			if err == nil && v.check(p, answer.messages) == nil {
				v.receiveAll(p, answer.messages)
			} else {
				v.lose(p)
			}
			v.drain()
		})
	}
}

func (v *Voter) lose(p *peer) {
	p.reachable = false
	v.raft.ReportUnreachable(p.id)
	if v.handover != nil && v.handover.successor == p {
		v.endHandover()
	}
}

// ServeExchange takes in another voter's raft messages, and answers with this one's.
func (v *Voter) ServeExchange(call *wire.Call, req *exchange) {
	if v.raft == nil || len(req.messages) == 0 {
		call.Reply(&exchange{})
		return
	}
	p := v.peer(req.messages[0].GetFrom())
	if err := v.check(p, req.messages); err != nil {
		v.host.Emit(event.Warning{Text: fmt.Sprintf("closed the connection from %s: %v", call.RemoteAddr, err)})
		call.Drop()
		return
	}
	p.answering = true
	v.receiveAll(p, req.messages)
	p.answering = false
	call.Reply(&exchange{messages: p.takeOutbox()})
}

func (v *Voter) receiveAll(p *peer, messages []*pb.Message) {
	p.reachable, p.heardAt = true, v.host.Now()
	for _, m := range messages {
		v.receive(m)
	}
	if v.activeTerm != 0 && v.matched(p.id)+1 >= v.nextIndex {
		p.caughtUpAt = p.heardAt
	}
}

// check refuses messages that no voter of this quorum would send, as from a node with other voters in its settings.
func (v *Voter) check(from *peer, messages []*pb.Message) error {
	for _, m := range messages {
		if from == nil || m.GetFrom() != from.id || m.GetTo() != v.id {
			return fmt.Errorf("a message from voter %d to voter %d does not fit controller.quorum.voters of node %d",
				nodeID(m.GetFrom()), nodeID(m.GetTo()), v.config.ID)
		}
		if m.GetTerm() == 0 || !travels(m.GetType()) {
			return fmt.Errorf("voters do not send %v in term %d", m.GetType(), m.GetTerm())
		}
	}
	return nil
}

func travels(t pb.MessageType) bool {
	switch t {
	case pb.MsgApp, pb.MsgAppResp, pb.MsgHeartbeat, pb.MsgHeartbeatResp, pb.MsgSnap, pb.MsgTimeoutNow, msgLogLost,
		pb.MsgPreVote, pb.MsgPreVoteResp, pb.MsgVote, pb.MsgVoteResp:
		return true
	default:
		return false
	}
}
