package reassign

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// InProgress asks a cluster for every reassignment, which kadm has no call for.
func InProgress(ctx context.Context, cluster kmsg.Requestor) (map[Partition]Move, error) {
	response, err := kmsg.NewPtrListPartitionReassignmentsRequest().RequestWith(ctx, cluster)
	if err == nil {
		err = kerr.ErrorForCode(response.ErrorCode)
	}
	if err != nil {
		return nil, fmt.Errorf("listing reassignments: %w", err)
	}
	moving := map[Partition]Move{}
	for _, topic := range response.Topics {
		for _, p := range topic.Partitions {
			moving[Partition{topic.Topic, p.Partition}] = Move{Replicas: p.Replicas, Adding: p.AddingReplicas, Removing: p.RemovingReplicas}
		}
	}
	return moving, nil
}
