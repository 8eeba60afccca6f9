package replica

import (
	"fmt"

	"github.com/brokerlab/brokerlab/internal/event"
)

// Completeness compares a replica that has just entered the ISR with its leader. Any member may be elected, so it
// must hold all that is below the high watermark, and all that an earlier leader may have committed.
//
// It has nothing to say unless the leader still leads in the decision's epoch, and the joiner is the incarnation
// that the controller knows: the controller cannot know of a crash that has only just happened.
func Completeness(managers []*Manager, decision event.PartitionChanged, joiner int32, joinerEpoch int64) error {
	var leader, joined *Partition
	for _, m := range managers {
		switch p := m.partitions[decision.TopicPartition]; {
		case m.broker.ID == decision.Leader:
			leader = p
		case m.broker.ID == joiner && m.cluster.Epoch() == joinerEpoch:
			joined = p
		}
	}
	if leader == nil || joined == nil || leader.CheckLeader(decision.LeaderEpoch) != nil {
		return nil
	}
	if committed := max(leader.log.HighWatermark(), leader.leading.epochStart); joined.log.EndOffset() < committed {
		return fmt.Errorf("broker %d entered the ISR of %s with a log that ends at offset %d, when records below %d may have been acknowledged",
			joiner, decision.Name(), joined.log.EndOffset(), committed)
	}
	return nil
}
