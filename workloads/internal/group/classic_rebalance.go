package group

import (
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/workloads/internal/assignor"
	"github.com/brokerlab/brokerlab/workloads/internal/client"
	"github.com/brokerlab/brokerlab/workloads/internal/offsets"
)

const (
	protocolType = "consumer"
	// joinLapse is how much longer than the rebalance timeout a JoinGroup is waited for.
	joinLapse = 5 * time.Second
)

// rebalance takes the next step towards a new assignment, if one is needed.
func (c *classic) rebalance() {
	if c.synced {
		c.synced, c.preparation = false, unprepared
		// As in Java, nothing is committed for what a cooperative member has read since it prepared to join.
		if c.adopt(c.assignment) {
			c.requestRejoin("need to revoke partitions and re-join")
		}
	}
	if !c.rejoin && slices.ContainsFunc(c.assignedFrom, c.hasGrown) {
		c.requestRejoin("cached metadata has changed")
	}
	if !c.rejoin || !c.isDue(&c.request) || !c.prepare() {
		return
	}
	switch n := c.coordinator.Ready(); {
	case n == nil:
	case c.joined != nil:
		c.sync(n)
	default:
		c.join(n)
	}
}

func (c *classic) hasGrown(t assignor.Topic) bool {
	return len(c.client.Topic(t.Name).Partitions) > int(t.Partitions)
}

// prepare commits and gives up what must be given up, and reports whether that is done.
func (c *classic) prepare() bool {
	lost := c.id.Generation == offsets.NoGeneration
	keepsPartitions := c.config.isCooperative() && !lost
	if c.preparation == unprepared {
		c.preparation = committing
		if !keepsPartitions {
			c.pauseAllBut(nil)
		}
		c.commitBeforeRebalance(func() { c.preparation = revoking })
	}
	if c.preparation == revoking {
		c.preparation, c.assignedFrom = prepared, nil
		if !keepsPartitions {
			c.revokeAll(lost)
		}
	}
	return c.preparation == prepared
}

func (c *classic) join(n *client.Node) {
	sent, round := c.id, c.round
	req := &kmsg.JoinGroupRequest{
		Group: c.config.Group, MemberID: sent.Member, InstanceID: sent.Instance, ProtocolType: protocolType, Reason: &c.rejoinReason,
		SessionTimeoutMillis:   int32(c.config.sessionTimeout.Milliseconds()),
		RebalanceTimeoutMillis: int32(c.config.maxPollInterval.Milliseconds()),
	}
	self := assignor.Member{Topics: c.config.Topics, Owned: c.partitions(), Generation: sent.Generation}
	for _, a := range c.config.assignors {
		req.Protocols = append(req.Protocols, kmsg.JoinGroupRequestProtocol{Name: string(a), Metadata: a.Subscription(self)})
	}
	c.state, c.request.inFlight = joining, true
	op := c.store.Begin(sent, history.Entry{Op: history.OpJoin})
	timeout := max(c.config.RequestTimeout, c.config.maxPollInterval+joinLapse)
	client.AskWithin(n, req, timeout, func(resp *kmsg.JoinGroupResponse, err error) {
		if err == nil {
			err = kerr.ErrorForCode(resp.ErrorCode)
		}
		if err == nil {
			op.Member, op.Generation = resp.MemberID, resp.Generation
		}
		op.End(err)
		switch {
		case round != c.round:
		case err == nil:
			c.request, c.joined = attempts{}, resp
		case errors.Is(err, kerr.MemberIDRequired):
			c.request, c.id.Member = attempts{}, resp.MemberID
			c.requestRejoin("need to re-join with the given member-id: " + resp.MemberID)
		default:
			c.fail(sent, kmsg.JoinGroup, err)
		}
	})
}

// fail ends a rebalance that a JoinGroup or SyncGroup could not finish. The member joins again, if that can help.
func (c *classic) fail(sent offsets.Identity, api kmsg.Key, err error) {
	c.request = attempts{}
	c.requestRejoin("rebalance failed due to " + client.Reason(err))
	switch {
	case client.IsAny(err, kerr.UnknownMemberID, kerr.IllegalGeneration, kerr.RebalanceInProgress):
		c.heed(sent, api, err)
	case isRetriable(err), isDenial(err):
		c.request = attempts{failures: 1, retryAt: c.host.Now() + c.config.Retry.Initial} // Java's wait does not grow.
		c.coordinator.Note(err)
	default:
		c.fatal = err
	}
}

func (c *classic) sync(n *client.Node) {
	joined, round := c.joined, c.round
	req := &kmsg.SyncGroupRequest{
		Group: c.config.Group, Generation: joined.Generation, MemberID: joined.MemberID, InstanceID: c.id.Instance,
		ProtocolType: kmsg.StringPtr(protocolType), Protocol: joined.Protocol,
	}
	if joined.LeaderID == joined.MemberID {
		var ready bool
		if req.GroupAssignment, ready = c.lead(joined); !ready {
			return
		}
	}
	c.state, c.joined, c.request.inFlight = syncing, nil, true
	c.id.Member, c.id.Generation = joined.MemberID, joined.Generation
	c.heardAt, c.heartbeatAt = c.host.Now(), c.host.Now()+c.config.heartbeatInterval
	c.client.WakeIn(c.config.heartbeatInterval)
	sent := c.id
	client.Ask(n, req, func(resp *kmsg.SyncGroupResponse, err error) {
		if round != c.round {
			return
		}
		if err == nil {
			err = kerr.ErrorForCode(resp.ErrorCode)
		}
		if err == nil {
			c.assignment, err = assignor.ReadAssignment(resp.MemberAssignment)
		}
		if err != nil {
			c.fail(sent, kmsg.SyncGroup, err)
			return
		}
		c.state, c.request, c.rejoin, c.synced = stable, attempts{}, false, true
	})
}

// lead shares out the group's topics, once the client has heard about each.
func (c *classic) lead(joined *kmsg.JoinGroupResponse) (shares []kmsg.SyncGroupRequestGroupAssignment, ready bool) {
	members := make([]*assignor.Member, len(joined.Members))
	var names []string
	for i, listed := range joined.Members {
		if members[i], c.fatal = assignor.ReadMember(listed); c.fatal != nil {
			return nil, false
		}
		names = append(names, members[i].Topics...)
	}
	slices.Sort(names)
	var topics []assignor.Topic
	for _, name := range slices.Compact(names) {
		t := c.client.Topic(name)
		if !t.Known && t.Err == nil {
			c.client.RequestMetadata()
			return nil, false
		}
		topics = append(topics, assignor.Topic{Name: name, Partitions: int32(len(t.Partitions))})
	}
	c.assignedFrom = topics
	// A static leader that comes back to a stable group only watches the topics (KIP-814).
	if joined.SkipAssignment || joined.Protocol == nil {
		return nil, true
	}
	assignor.Assignor(*joined.Protocol).Assign(members, topics)
	for _, m := range members {
		shares = append(shares, kmsg.SyncGroupRequestGroupAssignment{MemberID: m.ID, MemberAssignment: m.Assignment()})
	}
	return shares, true
}
