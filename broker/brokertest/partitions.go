package brokertest

import (
	"context"
	"fmt"

	"github.com/brokerlab/brokerlab/internal/fault"
)

// PartitionState is what the controller has decided about a partition.
type PartitionState struct {
	// Leader is a broker's id, or -1 if there is none.
	Leader      int32
	LeaderEpoch int32
	// Replicas holds the ids of the partition's brokers. The first is the preferred leader.
	Replicas []int32
	// ISR holds the ids of the replicas that are in sync.
	ISR []int32
}

// Describe returns a partition's state without waiting. Just after a fault, the controller has yet to notice it.
func (c *Cluster) Describe(topic string, partition int32) (state PartitionState) {
	c.test().Helper()
	c.must(func(context.Context) error {
		p, ok := c.live.Partition(topic, partition)
		if !ok {
			return fmt.Errorf("there is no partition %s", partitionName(topic, partition))
		}
		state = PartitionState{Leader: p.Leader, LeaderEpoch: p.Epoch, Replicas: p.Replicas, ISR: p.ISR}
		return nil
	})
	return state
}

// WaitForLeader waits until a running broker serves a partition as its leader, and returns its id. So after a leader
// is killed, paused or cut off from the controller, it waits for the next.
func (c *Cluster) WaitForLeader(topic string, partition int32) (leader int32) {
	c.test().Helper()
	c.must(func(ctx context.Context) (err error) {
		leader, err = c.live.WaitForLeader(ctx, topic, partition)
		return err
	})
	return leader
}

// WaitForFullISR waits until every replica of the topics is running and in sync. With no topics, it waits for all.
func (c *Cluster) WaitForFullISR(topics ...string) {
	c.test().Helper()
	c.eachTopic(topics, c.live.WaitForFullISR)
}

// eachTopic waits for each topic in turn or, if there are none, for "".
func (c *Cluster) eachTopic(topics []string, wait func(context.Context, string) error) {
	c.test().Helper()
	if len(topics) == 0 {
		topics = []string{""}
	}
	c.must(func(ctx context.Context) error {
		for _, topic := range topics {
			if err := wait(ctx, topic); err != nil {
				return err
			}
		}
		return nil
	})
}

// MoveLeader hands a partition to the in-sync replica on broker to, or if that is 0, to any other. No broker goes
// down: it makes that replica the preferred one, and elects it. It returns the new leader's id, once that serves.
func (c *Cluster) MoveLeader(topic string, partition, to int32) int32 {
	c.test().Helper()
	request := fault.Fault{Verb: fault.MoveLeader, Who: []string{partitionName(topic, partition)}}
	if to != 0 {
		request.To = []int32{to}
	}
	c.inject(request)
	return c.WaitForLeader(topic, partition)
}

// Reassign starts to move a partition to the brokers in to, and returns once the controller has taken the request.
func (c *Cluster) Reassign(topic string, partition int32, to ...int32) {
	c.test().Helper()
	c.inject(fault.Fault{Verb: fault.Reassign, Who: []string{partitionName(topic, partition)}, To: to})
}

// ElectPreferred gives every partition back to its first replica, if that is in sync. It fails if some
// partitions need that and none can have it.
func (c *Cluster) ElectPreferred() {
	c.test().Helper()
	c.inject(fault.Fault{Verb: fault.Elect, Who: []string{"preferred"}})
}

// ElectUnclean gives every partition that has no leader to a running replica, even one that lacks acknowledged records.
// It fails if some partitions have no leader and none can get one.
func (c *Cluster) ElectUnclean() {
	c.test().Helper()
	c.inject(fault.Fault{Verb: fault.Elect, Who: []string{"unclean"}})
}
