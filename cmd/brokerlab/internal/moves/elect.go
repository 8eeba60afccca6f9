package moves

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/reassign"
)

// Elect holds an election in each of the partitions, or in all that need one if none is named.
func (t Tool) Elect(ctx context.Context, unclean bool, partitions []reassign.Partition) error {
	// kadm's call drops the answer's top-level error, and would pass a refusal off as nothing to do.
	request, kind := kmsg.NewPtrElectLeadersRequest(), "PREFERRED"
	if unclean {
		request.ElectionType, kind = 1, "UNCLEAN"
	}
	for _, topic := range topicsSet(partitions...).Sorted() {
		request.Topics = append(request.Topics, kmsg.ElectLeadersRequestTopic{Topic: topic.Topic, Partitions: topic.Partitions})
	}
	response, err := request.RequestWith(ctx, t.client)
	if err == nil {
		err = kerr.ErrorForCode(response.ErrorCode)
	}
	if err != nil {
		return err
	}
	results := map[reassign.Partition]kmsg.ElectLeadersResponseTopicPartition{}
	for _, topic := range response.Topics {
		for _, result := range topic.Partitions {
			results[reassign.Partition{Topic: topic.Topic, Index: result.Partition}] = result
		}
	}
	return t.reportElection(kind, results)
}

func (t Tool) reportElection(kind string, results map[reassign.Partition]kmsg.ElectLeadersResponseTopicPartition) error {
	var elected, needless []reassign.Partition
	var failures []string
	for _, partition := range reassign.Sorted(results) {
		result := results[partition]
		switch err := kerr.ErrorForCode(result.ErrorCode); {
		case err == nil:
			elected = append(elected, partition)
		case errors.Is(err, kerr.ElectionNotNeeded):
			needless = append(needless, partition)
		case result.ErrorMessage != nil:
			failures = append(failures, fmt.Sprint(partition, ": ", reason(err, *result.ErrorMessage)))
		default:
			failures = append(failures, fmt.Sprint(partition, ": ", err))
		}
	}
	if len(elected) > 0 {
		fmt.Fprintf(t.out, "Successfully completed leader election (%s) for partitions %s\n", kind, join(elected, ", "))
	}
	if len(needless) > 0 {
		fmt.Fprintf(t.out, "Valid replica already elected for partitions %s\n", join(needless, ", "))
	}
	for _, failure := range failures {
		fmt.Fprintf(t.out, "Error completing leader election (%s) for partition: %s\n", kind, failure)
	}
	if len(failures) > 0 {
		return fmt.Errorf("%d replica(s) could not be elected", len(failures))
	}
	return nil
}
