package brokertest

import (
	"context"

	"github.com/brokerlab/brokerlab/internal/fault"
)

// Group is a consumer group, as its coordinator sees it.
type Group struct {
	Name string
	// Protocol is "classic" or "consumer", as in a client's group.protocol.
	Protocol string
	// Members is in order of ClientID.
	Members []Member
}

// Member is one consumer in a [Group].
type Member struct {
	ID       string
	ClientID string
	// InstanceID is the group.instance.id of a static member.
	InstanceID string
	// Partitions holds the partitions assigned to the member, by topic.
	Partitions map[string][]int32
}

// WaitForStableGroup waits until a group has finished rebalancing and has exactly that many members, or if members is
// 0, at least one.
func (c *Cluster) WaitForStableGroup(group string, members int) (stable Group) {
	c.test().Helper()
	c.must(func(ctx context.Context) error {
		found, err := c.live.WaitForStableGroup(ctx, group, members)
		stable = Group{Name: found.Name, Protocol: found.Protocol}
		for _, m := range found.Members {
			stable.Members = append(stable.Members, Member{ID: m.ID, ClientID: m.ClientID, InstanceID: m.InstanceID, Partitions: m.Partitions})
		}
		return err
	})
	return stable
}

// Evict removes a member from a group behind its back, as an expired session would. The member is given by its id,
// its client.id or its group.instance.id, or by "" for any. Most clients join again under a new id.
func (c *Cluster) Evict(group, member string) {
	c.test().Helper()
	c.inject(fault.Fault{Verb: fault.Evict, Who: []string{group}, Member: member})
}

// Rebalance adds a member to a group that has at least one. It takes a share of the partitions, and neither reads nor
// commits. Undoing the fault makes it leave, which is a second rebalance.
func (c *Cluster) Rebalance(group string, options ...FaultOption) *Fault {
	c.test().Helper()
	return c.inject(fault.Fault{Verb: fault.Rebalance, Who: []string{group}}, options...)
}

// WaitUntilConsumed waits until a group has committed past every record of some topics. With none, it waits for all that
// the group's members subscribe to or that it has offsets in. Markers and aborted records need no commit.
func (c *Cluster) WaitUntilConsumed(group string, topics ...string) {
	c.test().Helper()
	c.eachTopic(topics, func(ctx context.Context, topic string) error { return c.live.WaitUntilConsumed(ctx, group, topic) })
}

// Committed returns a group's committed offsets in a topic, by partition. A partition without one is left out.
func (c *Cluster) Committed(group, topic string) map[int32]int64 {
	c.test().Helper()
	found := map[int32]int64{}
	c.must(func(ctx context.Context) error {
		offsets, err := c.live.Committed(ctx, group)
		for _, o := range offsets {
			if o.Topic == topic {
				found[o.Partition] = o.Offset
			}
		}
		return err
	})
	return found
}
