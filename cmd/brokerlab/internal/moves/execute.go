package moves

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/brokerlab/brokerlab/internal/reassign"
)

// ExecuteOptions are the flags of --execute. A negative throttle leaves that throttle as it is.
type ExecuteOptions struct {
	Additional, KeepReplicationFactor     bool
	BytesPerSecond, LogDirsBytesPerSecond int64
	// LogDirsTimeout bounds the wait for a new replica to appear, so that it can be given its folder.
	LogDirsTimeout time.Duration
}

// Execute starts a plan, after printing the assignment that would undo it.
func (t Tool) Execute(ctx context.Context, plan reassign.Plan, options ExecuteOptions) error {
	moving, err := reassign.InProgress(ctx, t.client)
	if err != nil {
		return err
	}
	if len(moving) > 0 && !options.Additional {
		return errors.New("cannot execute because there is an existing partition assignment: " +
			"use --additional to add to it, or to change its throttle")
	}
	if _, err := t.brokers(ctx, plan.Assignment.Brokers(), false); err != nil {
		return err
	}
	current, err := t.assignmentOf(ctx, plan)
	if err != nil {
		return err
	}
	fmt.Fprintf(t.out, "Current partition replica assignment\n\n%s\n\nSave this to use as the --reassignment-json-file option during rollback\n", current.JSON())
	if err := t.throttle(ctx, reassign.Throttle(current, plan.Assignment, moving), plan.Placements, options); err != nil {
		return err
	}
	if options.KeepReplicationFactor {
		ctx = kadm.ForbidAlterRf(ctx)
	}
	if err := t.alter(ctx, plan.Assignment); err != nil {
		return fmt.Errorf("reassigning partition(s):\n%w", err)
	}
	fmt.Fprintf(t.out, "Successfully started partition reassignment%s for %s\n", plural(len(current)), join(reassign.Sorted(current), ","))
	return t.place(ctx, plan.Placements, options.LogDirsTimeout)
}

// Cancel stops those of a plan's moves that are in progress.
func (t Tool) Cancel(ctx context.Context, plan reassign.Plan, preserveThrottles bool, logDirsTimeout time.Duration) error {
	moving, err := reassign.InProgress(ctx, t.client)
	if err != nil {
		return err
	}
	cancelled := reassign.Assignment{}
	for partition := range plan.Assignment {
		if _, found := moving[partition]; found {
			cancelled[partition] = nil
		}
	}
	if err := t.alter(ctx, cancelled); err != nil {
		return fmt.Errorf("cancelling partition reassignment(s):\n%w", err)
	}
	if len(cancelled) == 0 {
		fmt.Fprintln(t.out, "None of the specified partition reassignments are active.")
	} else {
		fmt.Fprintf(t.out, "Successfully cancelled partition reassignment%s for: %s\n", plural(len(cancelled)), join(reassign.Sorted(cancelled), ","))
	}
	if err := t.cancelPlacements(ctx, plan.Placements, logDirsTimeout); err != nil || preserveThrottles {
		return err
	}
	return t.clearThrottles(ctx, plan.Assignment)
}

// Verify prints how far a plan has got, and lifts its throttles once nothing in the cluster is moving.
func (t Tool) Verify(ctx context.Context, plan reassign.Plan, preserveThrottles bool) error {
	moving, err := reassign.InProgress(ctx, t.client)
	if err != nil {
		return err
	}
	current, err := t.assignmentOf(ctx, plan)
	if err != nil {
		return err
	}
	fmt.Fprintln(t.out, "Status of partition reassignment:")
	for _, partition := range reassign.Sorted(current) {
		now, target := join(current[partition], ","), join(plan.Assignment[partition], ",")
		switch _, active := moving[partition]; {
		case active:
			fmt.Fprintf(t.out, "Reassignment of partition %s is still in progress.\n", partition)
		case now == target:
			fmt.Fprintf(t.out, "Reassignment of partition %s is completed.\n", partition)
		default:
			fmt.Fprintf(t.out, "There is no active reassignment of partition %s, but replica set is %s rather than %s.\n", partition, now, target)
		}
	}
	placing, err := t.verifyPlacements(ctx, plan.Placements)
	if err != nil || placing || len(moving) > 0 || preserveThrottles {
		return err
	}
	return t.clearThrottles(ctx, plan.Assignment)
}

// assignmentOf is where a plan's partitions live now.
func (t Tool) assignmentOf(ctx context.Context, plan reassign.Plan) (reassign.Assignment, error) {
	all, err := t.assignment(ctx, plan.Assignment.Topics())
	if err != nil {
		return nil, err
	}
	current := reassign.Assignment{}
	for _, partition := range reassign.Sorted(plan.Assignment) {
		if current[partition] = all[partition]; current[partition] == nil {
			return nil, fmt.Errorf("unable to find partition %s", partition)
		}
	}
	return current, nil
}

// alter gives partitions their targets. A nil target cancels.
func (t Tool) alter(ctx context.Context, targets reassign.Assignment) error {
	var request kadm.AlterPartitionAssignmentsReq
	for partition, brokers := range targets {
		request.Assign(partition.Topic, partition.Index, brokers)
	}
	responses, err := t.admin.AlterPartitionAssignments(ctx, request)
	for _, r := range responses.Sorted() {
		if r.Err != nil {
			err = errors.Join(err, fmt.Errorf("%s-%d: %s", r.Topic, r.Partition, reason(r.Err, r.ErrMessage)))
		}
	}
	return err
}
