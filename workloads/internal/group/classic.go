package group

import (
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/workloads/internal/assignor"
	"github.com/brokerlab/brokerlab/workloads/internal/client"
	"github.com/brokerlab/brokerlab/workloads/internal/offsets"
)

// The client's own reasons not to send a commit.
var (
	errNotInGroup  = errors.New("not sent: the consumer is not part of an active group")
	errRebalancing = errors.New("not sent: the consumer is in a rebalance")
)

type classicState int

const (
	unjoined classicState = iota
	joining
	syncing
	stable
)

// preparation is how far a member has got with what comes before a join.
type preparation int

const (
	unprepared preparation = iota
	committing
	revoking
	prepared
)

// classic is the protocol of JoinGroup, SyncGroup and Heartbeat, in which one member assigns for all.
type classic struct {
	*Member
	state classicState

	rejoin       bool
	rejoinReason string
	preparation  preparation
	// request is the JoinGroup or SyncGroup. Round changes when their answers on the way become void.
	request attempts
	round   int
	// joined, and assignment if synced, are answers that wait for a poll.
	joined     *kmsg.JoinGroupResponse
	assignment []event.TopicPartition
	synced     bool
	// assignedFrom is the topics as they were when this member, as leader, shared them out.
	assignedFrom []assignor.Topic

	heartbeatAt, heardAt time.Duration
	failedHeartbeats     int
}

func (c *classic) step(polling bool) {
	if c.state >= syncing {
		c.keepAlive(polling)
	}
	if polling && c.coordinator.Known() {
		c.rebalance()
	}
}

func (c *classic) isRebalancing() bool   { return c.rejoin || c.synced }
func (c *classic) holdsPartitions() bool { return c.state == stable }

func (c *classic) mayCommit() error {
	switch c.state {
	case stable:
		return nil
	case unjoined:
		return errNotInGroup
	}
	return errRebalancing
}

func (c *classic) commitFailed(sent offsets.Identity, err error) {
	c.heed(sent, kmsg.OffsetCommit, err)
}

// heed acts on what an error says of the membership, unless that has changed since the request was sent.
func (c *classic) heed(sent offsets.Identity, api kmsg.Key, err error) {
	switch {
	case sent != c.id:
	case errors.Is(err, kerr.RebalanceInProgress):
		if c.state == stable {
			c.requestRejoin("group is already rebalancing")
		}
	case errors.Is(err, kerr.FencedInstanceID):
		c.fatal = err
	case client.IsAny(err, kerr.UnknownMemberID, kerr.IllegalGeneration):
		c.reset("encountered " + client.Reason(err) + " from " + api.Name() + " response")
		if errors.Is(err, kerr.IllegalGeneration) {
			c.id.Member = sent.Member
		}
	}
}

func (c *classic) requestRejoin(reason string) { c.rejoin, c.rejoinReason = true, reason }

// reset forgets the membership. The partitions are found to be lost at the next poll.
func (c *classic) reset(reason string) {
	c.state, c.id.Member, c.id.Generation = unjoined, "", offsets.NoGeneration
	c.request, c.joined, c.synced = attempts{}, nil, false
	c.round++
	if c.preparation == prepared {
		c.preparation = unprepared
	}
	c.requestRejoin(reason)
}

// keepAlive is Java's heartbeat thread. A silent coordinator is sought anew, but the partitions are kept.
func (c *classic) keepAlive(polling bool) {
	switch {
	case !c.coordinator.Known():
	case c.client.Reached(max(c.heardAt, c.coordinator.FoundAt) + c.config.sessionTimeout):
		c.coordinator.Forget()
		c.client.WakeIn(0)
	case c.hasMissedPoll(polling):
		c.leave(reasonPollTimeout, func() {})
	case c.client.Reached(c.heartbeatAt):
		if n := c.coordinator.Ready(); n != nil {
			c.heartbeat(n)
		}
	}
}

func (c *classic) heartbeat(n *client.Node) {
	c.heartbeatAt = c.host.Now() + c.config.heartbeatInterval
	c.client.WakeIn(c.config.heartbeatInterval)
	sent := c.id
	op := c.store.Begin(sent, history.Entry{Op: history.OpHeartbeat})
	req := &kmsg.HeartbeatRequest{Group: c.config.Group, Generation: sent.Generation, MemberID: sent.Member, InstanceID: sent.Instance}
	client.Ask(n, req, func(resp *kmsg.HeartbeatResponse, err error) {
		if err == nil {
			err = kerr.ErrorForCode(resp.ErrorCode)
		}
		if err == nil || errors.Is(err, kerr.RebalanceInProgress) {
			op.End(nil)
			c.heardAt, c.failedHeartbeats = c.host.Now(), 0
		} else {
			op.End(err)
			c.heartbeatAt = c.host.Now() + c.config.Retry.After(c.failedHeartbeats, c.host.Rand())
			c.failedHeartbeats++
		}
		c.coordinator.Note(err)
		c.heed(sent, kmsg.Heartbeat, err)
	})
}

// leave sends nothing for a static member, whose place is kept until its session runs out (KIP-345).
func (c *classic) leave(reason string, done func()) {
	sent := c.id
	c.reset("consumer pro-actively leaving the group")
	n := c.coordinator.Ready()
	if n == nil || sent.Member == "" || sent.Instance != nil {
		done()
		return
	}
	op := c.store.Begin(sent, history.Entry{Op: history.OpLeave, Reason: reason})
	req := &kmsg.LeaveGroupRequest{Group: c.config.Group, Members: []kmsg.LeaveGroupRequestMember{{MemberID: sent.Member, Reason: &reason}}}
	client.Ask(n, req, func(resp *kmsg.LeaveGroupResponse, err error) {
		if err == nil {
			err = kerr.ErrorForCode(resp.ErrorCode)
		}
		if err == nil && len(resp.Members) > 0 {
			err = kerr.ErrorForCode(resp.Members[0].ErrorCode)
		}
		op.End(err)
		done()
	})
}
