package moves

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/internal/reassign"
)

const placeRetry = 100 * time.Millisecond

// place moves replicas to their folders. A broker refuses until it has heard of its new replica.
func (t Tool) place(ctx context.Context, placements []reassign.Placement, timeout time.Duration) error {
	deadline := time.Now().Add(timeout)
	for _, p := range placements {
		err := t.placeOnce(ctx, p)
		for errors.Is(err, kerr.ReplicaNotAvailable) && time.Now().Before(deadline) {
			time.Sleep(placeRetry)
			err = t.placeOnce(ctx, p)
		}
		if err != nil {
			return fmt.Errorf("moving %s to %s on broker %d: %w", p.Partition, p.LogDir, p.Broker, err)
		}
		fmt.Fprintf(t.out, "Successfully started moving log directory to %s for replica %s with broker %d \n", p.LogDir, p.Partition, p.Broker)
	}
	return nil
}

func (t Tool) placeOnce(ctx context.Context, p reassign.Placement) error {
	if current, future, err := t.logDirs(ctx, p); err != nil || current == p.LogDir && future == "" {
		return err
	}
	responses, err := t.admin.AlterBrokerReplicaLogDirs(ctx, p.Broker, kadm.AlterReplicaLogDirsReq{p.LogDir: topicsSet(p.Partition)})
	return errors.Join(err, responses[p.Partition.Topic][p.Partition.Index].Err)
}

// cancelPlacements sends each replica that is between folders back to the one it is leaving.
func (t Tool) cancelPlacements(ctx context.Context, placements []reassign.Placement, timeout time.Duration) error {
	var back []reassign.Placement
	for _, p := range placements {
		current, future, err := t.logDirs(ctx, p)
		if err != nil {
			return err
		}
		if future != "" {
			p.LogDir = current
			back = append(back, p)
		}
	}
	if len(back) == 0 {
		fmt.Fprintln(t.out, "None of the specified partition moves are active.")
	}
	return t.place(ctx, back, timeout)
}

func (t Tool) verifyPlacements(ctx context.Context, placements []reassign.Placement) (active bool, err error) {
	if len(placements) == 0 {
		fmt.Fprintln(t.out)
	}
	for _, p := range placements {
		current, future, err := t.logDirs(ctx, p)
		if err != nil {
			return false, err
		}
		active = active || future != ""
		switch {
		case current == "":
			fmt.Fprintf(t.out, "Partition %s cannot be found in any live log directory on broker %d.\n", p.Partition, p.Broker)
		case future == p.LogDir:
			fmt.Fprintf(t.out, "Reassignment of replica %s-%d is still in progress.\n", p.Partition, p.Broker)
		case future != "":
			fmt.Fprintf(t.out, "Partition %s on broker %d is being moved to log dir %s instead of %s.\n", p.Partition, p.Broker, future, p.LogDir)
		case current != p.LogDir:
			fmt.Fprintf(t.out, "Partition %s on broker %d is not being moved from log dir %s to %s.\n", p.Partition, p.Broker, current, p.LogDir)
		default:
			fmt.Fprintf(t.out, "Reassignment of replica %s-%d completed successfully.\n", p.Partition, p.Broker)
		}
	}
	return active, nil
}

// logDirs finds a replica's folder, and the one it is being copied to. Either may be empty.
func (t Tool) logDirs(ctx context.Context, p reassign.Placement) (current, future string, err error) {
	dirs, err := t.admin.DescribeBrokerLogDirs(ctx, p.Broker, topicsSet(p.Partition))
	dirs.EachPartition(func(replica kadm.DescribedLogDirPartition) {
		if replica.IsFuture {
			future = replica.Dir
		} else {
			current = replica.Dir
		}
	})
	return current, future, err
}

func topicsSet(partitions ...reassign.Partition) (topics kadm.TopicsSet) {
	for _, partition := range partitions {
		topics.Add(partition.Topic, partition.Index)
	}
	return topics
}
