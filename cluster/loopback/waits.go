package loopback

import (
	"context"
	"fmt"
	"slices"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/cluster"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/workloads/admin"
)

// Partition is a partition as the controller has it.
type Partition struct {
	// Leader is -1 if there is none.
	Leader, Epoch int32
	Replicas, ISR []int32
}

// Partition also reports whether the partition exists.
func (c *Cluster) Partition(topic string, partition int32) (found Partition, ok bool) {
	c.look(func() {
		var p event.PartitionChanged
		p, ok = c.inner.View().Partition(event.TopicPartition{Topic: topic, Partition: partition})
		found = Partition{Leader: p.Leader, Epoch: p.LeaderEpoch, Replicas: slices.Clone(p.Replicas), ISR: slices.Clone(p.ISR)}
	})
	return found, ok
}

// WaitForLeader returns a partition's leader once that acts as one. It waits out a leader that is down, paused,
// stopping or cut off from the controllers, and a partition that does not exist yet.
func (c *Cluster) WaitForLeader(ctx context.Context, topic string, partition int32) (int32, error) {
	tp := event.TopicPartition{Topic: topic, Partition: partition}
	var p event.PartitionChanged
	err := c.await(ctx, fmt.Sprintf("a leader of %.300s", tp.Name()), func() error {
		p, _ = c.inner.View().Partition(tp)
		return c.inner.CheckLed(tp)
	})
	if err != nil {
		return event.NoLeader, err
	}
	return p.Leader, nil
}

// WaitForFullISR waits until each partition of a topic, or with "" of every topic, has a leader and all its replicas
// in sync. A replica that is down, paused or cut off does not count, even before the controller has noticed.
func (c *Cluster) WaitForFullISR(ctx context.Context, topic string) error {
	what := fmt.Sprintf("a full ISR of %.300s", topic)
	if topic == "" {
		what = "a full ISR of every topic"
	}
	return c.await(ctx, what, func() error { return c.inner.CheckInSync(topic) })
}

// WaitForReady waits until every node serves, and one of them is the active controller.
func (c *Cluster) WaitForReady(ctx context.Context) error {
	return c.await(ctx, "every node to serve", func() error { return c.inner.CheckReady() })
}

// WaitForEnd waits until a fault is no longer in force.
func (c *Cluster) WaitForEnd(ctx context.Context, id int) error {
	return c.awaitNoFault(ctx, "the end of a fault", func(f cluster.Standing) bool { return f.ID == id })
}

// WaitUntilFired waits until a fault is no longer armed.
func (c *Cluster) WaitUntilFired(ctx context.Context, id int) error {
	return c.awaitNoFault(ctx, "a fault's event", func(f cluster.Standing) bool { return f.ID == id && f.Armed })
}

func (c *Cluster) awaitNoFault(ctx context.Context, what string, such func(cluster.Standing) bool) error {
	return c.await(ctx, what, func() error {
		if faults := c.inner.Faults(); slices.ContainsFunc(faults, such) {
			return fmt.Errorf("%.300s is in force", faults[slices.IndexFunc(faults, such)].Text)
		}
		return nil
	})
}

// WaitUntilConsumed waits until a group has committed past every record of a topic. With no topic, it waits for all
// that the group's members subscribe to or that it has offsets in.
func (c *Cluster) WaitUntilConsumed(ctx context.Context, group, topic string) error {
	err := c.administer(ctx, func(a *admin.Client) error {
		return a.Persist(func() error { return a.CheckConsumed(group, topic) })
	})
	if err != nil {
		return fmt.Errorf("wait for group %.300q to consume everything: %w", group, err)
	}
	return nil
}

// Committed is a group's committed offsets, in order of topic and partition.
func (c *Cluster) Committed(ctx context.Context, group string) (offsets []history.PartitionOffset, err error) {
	err = c.administer(ctx, func(a *admin.Client) error {
		return a.Persist(func() (err error) {
			offsets, err = a.Committed(group)
			return err
		})
	})
	if err != nil {
		return nil, fmt.Errorf("read the offsets of group %.300q: %w", group, err)
	}
	return offsets, nil
}

// WaitForStableGroup waits until a group has that many members, or with 0 any at all, and each has its partitions.
// The guest of a rebalance counts as one.
func (c *Cluster) WaitForStableGroup(ctx context.Context, name string, members int) (group admin.Group, err error) {
	if name == "" || members < 0 {
		return group, fmt.Errorf("a wait for a stable group needs its name and 0 or more members, not %.300q and %d", name, members)
	}
	err = c.administer(ctx, func(a *admin.Client) (err error) {
		group, err = c.inner.AwaitStableGroup(a, name, members)
		return err
	})
	if err != nil {
		return admin.Group{}, fmt.Errorf("wait for group %.300q to be stable: %w", name, err)
	}
	return group, nil
}
