package group_test

import (
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/rig"
)

// drawnClient is what one client believes. Its zero value has just started.
type drawnClient struct {
	id    string
	epoch int32
	owned []int32
	// revoked is what it gave up, and has yet to tell the coordinator of.
	revoked []int32

	// The classic protocol's request that is waiting for the other members, if any.
	joining *rig.Answer[*kmsg.JoinGroupResponse]
	syncing *rig.Answer[*kmsg.SyncGroupResponse]
}

// protocol is a client's side of a group protocol. A poll is its next step, and never waits for another client.
type protocol interface {
	name() string
	poll(*drawnGroup, *drawnClient)
	leave(*drawnGroup, *drawnClient)
}

type consumerProtocol struct{}

func (consumerProtocol) name() string { return "consumer" }

func (consumerProtocol) poll(g *drawnGroup, c *drawnClient) {
	req := &beatRequest{Version: 1, Group: classicID, MemberEpoch: c.epoch, RebalanceTimeoutMillis: -1}
	g.owning(c.owned...)(req)
	if c.epoch == 0 {
		g.joins++
		c.id = fmt.Sprint("member-", g.joins)
		req.RebalanceTimeoutMillis, req.SubscribedTopicNames = int32(drawnSession.Milliseconds()), []string{rig.Topic}
		req.Topics = []kmsg.ConsumerGroupHeartbeatRequestTopic{}
	}
	req.MemberID = c.id
	resp := rig.Ask[*kmsg.ConsumerGroupHeartbeatResponse](g.Cluster, g.coordinator, req)
	if resp.ErrorCode != 0 {
		g.requireOneOf(resp.ErrorCode, kerr.UnknownMemberID, kerr.FencedMemberEpoch)
		*c = drawnClient{}
		return
	}
	for _, p := range c.revoked {
		g.unfenced[grant{c.id, c.epoch, p}] = resp.MemberEpoch == c.epoch
	}
	partitions := c.owned
	if resp.Assignment != nil {
		partitions = nil
		for _, assigned := range resp.Assignment.Topics {
			partitions = append(partitions, assigned.Partitions...)
		}
	}
	c.epoch, c.revoked = resp.MemberEpoch, slices.DeleteFunc(slices.Clone(c.owned), func(p int32) bool { return slices.Contains(partitions, p) })
	g.assign(c, partitions)
}

func (consumerProtocol) leave(g *drawnGroup, c *drawnClient) {
	rig.Ask[*kmsg.ConsumerGroupHeartbeatResponse](g.Cluster, g.coordinator, &beatRequest{
		Version: 1, Group: classicID, MemberID: c.id, MemberEpoch: -1, RebalanceTimeoutMillis: -1,
	})
}

// classicProtocol is eager: a client gives up all its partitions before it joins. An assignment is a byte a partition.
type classicProtocol struct{}

func (classicProtocol) name() string { return "classic" }

func (p classicProtocol) poll(g *drawnGroup, c *drawnClient) {
	switch {
	case c.joining != nil:
		p.afterJoin(g, c)
	case c.syncing != nil:
		p.afterSync(g, c)
	case c.id == "":
		p.join(g, c)
	default:
		beat := &kmsg.HeartbeatRequest{Version: 4, Group: classicID, Generation: c.epoch, MemberID: c.id}
		p.rejoinOn(g, c, nil, rig.Ask[*kmsg.HeartbeatResponse](g.Cluster, g.coordinator, beat).ErrorCode)
	}
	g.World.RunFor(10 * time.Millisecond)
}

func (classicProtocol) join(g *drawnGroup, c *drawnClient) {
	timeout := int32(drawnSession.Milliseconds())
	c.owned, c.joining = nil, rig.SendOn[*kmsg.JoinGroupResponse](g.Cluster, g.Dial(g.coordinator), &kmsg.JoinGroupRequest{
		Version: 9, Group: classicID, MemberID: c.id, SessionTimeoutMillis: timeout, RebalanceTimeoutMillis: timeout, ProtocolType: "consumer",
		Protocols: []kmsg.JoinGroupRequestProtocol{{Name: "range", Metadata: (&kmsg.ConsumerMemberMetadata{Topics: []string{rig.Topic}}).AppendTo(nil)}},
	})
}

// rejoinOn joins again if a request failed, and reports whether it did.
func (p classicProtocol) rejoinOn(g *drawnGroup, c *drawnClient, err error, code int16) bool {
	if err == nil && code == 0 {
		return false
	}
	if err == nil {
		g.requireOneOf(code, kerr.MemberIDRequired, kerr.UnknownMemberID, kerr.IllegalGeneration, kerr.RebalanceInProgress, kerr.NotCoordinator)
	}
	if code == kerr.UnknownMemberID.Code {
		c.id = ""
	}
	p.join(g, c)
	return true
}

func (p classicProtocol) afterJoin(g *drawnGroup, c *drawnClient) {
	joined := c.joining
	if !joined.Came {
		return
	}
	resp := new(kmsg.JoinGroupResponse)
	if c.joining = nil; joined.Err == nil {
		resp = joined.Response
	}
	if resp.ErrorCode == kerr.MemberIDRequired.Code {
		c.id = resp.MemberID
	}
	if p.rejoinOn(g, c, joined.Err, resp.ErrorCode) {
		return
	}
	c.epoch = resp.Generation
	req := &kmsg.SyncGroupRequest{Version: 4, Group: classicID, Generation: c.epoch, MemberID: c.id}
	for i, member := range resp.Members {
		share := kmsg.SyncGroupRequestGroupAssignment{MemberID: member.MemberID}
		for partition := i; partition < drawnPartitions; partition += len(resp.Members) {
			share.MemberAssignment = append(share.MemberAssignment, byte(partition))
		}
		req.GroupAssignment = append(req.GroupAssignment, share)
	}
	c.syncing = rig.SendOn[*kmsg.SyncGroupResponse](g.Cluster, g.Dial(g.coordinator), req)
}

func (p classicProtocol) afterSync(g *drawnGroup, c *drawnClient) {
	synced := c.syncing
	if !synced.Came {
		return
	}
	resp := new(kmsg.SyncGroupResponse)
	if c.syncing = nil; synced.Err == nil {
		resp = synced.Response
	}
	if p.rejoinOn(g, c, synced.Err, resp.ErrorCode) {
		return
	}
	var partitions []int32
	for _, partition := range resp.MemberAssignment {
		partitions = append(partitions, int32(partition))
	}
	g.assign(c, partitions)
}

func (classicProtocol) leave(g *drawnGroup, c *drawnClient) {
	rig.Ask[*kmsg.LeaveGroupResponse](g.Cluster, g.coordinator, &kmsg.LeaveGroupRequest{Version: 1, Group: classicID, MemberID: c.id})
}

func (g *drawnGroup) requireOneOf(code int16, expected ...*kerr.Error) {
	if got := kerr.TypedErrorForCode(code); !slices.Contains(expected, got) {
		g.rt.Fatalf("unexpected error %v", got)
	}
}
