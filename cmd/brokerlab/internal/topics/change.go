package topics

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/connect"
	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/propfile"
)

const (
	clusterDefault   = -1
	collisionWarning = "WARNING: Due to limitations in metric names, topics with a period ('.') or underscore ('_') could collide. " +
		"To avoid issues it is best to use either, but not both."
)

func (t *tool) create(ctx context.Context) error {
	topic, err := t.newTopic()
	if err != nil {
		return err
	}
	if strings.ContainsAny(t.topic, "._") {
		fmt.Fprintln(t.out, collisionWarning)
	}
	request := kmsg.NewPtrCreateTopicsRequest()
	request.Topics = append(request.Topics, topic)
	response, err := request.RequestWith(ctx, t.client)
	if err != nil {
		return err
	}
	for _, result := range response.Topics {
		if t.ifNotExists && result.ErrorCode == kerr.TopicAlreadyExists.Code {
			continue
		}
		if err := connect.Refusal(result.ErrorCode, result.ErrorMessage); err != nil {
			return err
		}
		fmt.Fprintf(t.out, "Created topic %s.\n", result.Topic)
	}
	return nil
}

func (t *tool) newTopic() (kmsg.CreateTopicsRequestTopic, error) {
	topic := kmsg.CreateTopicsRequestTopic{
		Topic:             t.topic,
		NumPartitions:     cmp.Or(t.partitions, clusterDefault),
		ReplicationFactor: cmp.Or(t.replicationFactor, clusterDefault),
	}
	configs, err := propfile.Pairs("--config", t.configs)
	if err != nil {
		return topic, connect.Invalidf("%w", err)
	}
	for name, value := range configs {
		topic.Configs = append(topic.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: name, Value: new(strings.TrimSpace(value))})
	}
	assignment, err := parseAssignment(t.assignment)
	for i, replicas := range assignment {
		topic.ReplicaAssignment = append(topic.ReplicaAssignment, kmsg.CreateTopicsRequestTopicReplicaAssignment{Partition: int32(i), Replicas: replicas})
	}
	return topic, err
}

func (t *tool) alter(ctx context.Context) error {
	assignment, err := parseAssignment(t.assignment)
	if err != nil {
		return err
	}
	if assignment != nil && len(assignment) != int(t.partitions) {
		return connect.Invalidf("--replica-assignment must list all %d partitions, old and new, not %d", t.partitions, len(assignment))
	}
	topics, err := t.existing(ctx)
	if err != nil || len(topics) == 0 {
		return err
	}
	request := kmsg.NewPtrCreatePartitionsRequest()
	for _, topic := range topics {
		growth := kmsg.CreatePartitionsRequestTopic{Topic: topic.Topic, Count: t.partitions}
		for _, replicas := range assignment[min(len(topic.Partitions), len(assignment)):] {
			growth.Assignment = append(growth.Assignment, kmsg.CreatePartitionsRequestTopicAssignment{Replicas: replicas})
		}
		request.Topics = append(request.Topics, growth)
	}
	response, err := request.RequestWith(ctx, t.client)
	if err != nil {
		return err
	}
	for _, result := range response.Topics {
		err = errors.Join(err, connect.Refusal(result.ErrorCode, result.ErrorMessage))
	}
	return err
}

func (t *tool) delete(ctx context.Context) error {
	topics, err := t.existing(ctx)
	if err != nil || len(topics) == 0 {
		return err
	}
	results, err := t.admin.DeleteTopics(ctx, names(topics)...)
	for _, result := range results.Sorted() {
		if result.Err != nil {
			err = errors.Join(err, connect.Refusedf("%s: %s", result.Topic, cmp.Or(result.ErrMessage, result.Err.Error())))
		}
	}
	return err
}

// parseAssignment reads partitions parted by commas, each a list of brokers parted by colons.
func parseAssignment(text string) (assignment [][]int32, err error) {
	if text == "" {
		return nil, nil
	}
	for i, partition := range strings.Split(text, ",") {
		var replicas []int32
		for broker := range strings.SplitSeq(partition, ":") {
			id, err := strconv.ParseUint(strings.TrimSpace(broker), 10, 31)
			if err != nil {
				return nil, connect.Invalidf("--replica-assignment takes broker ids, as in 1:2,2:3, not %.100q", broker)
			}
			if slices.Contains(replicas, int32(id)) {
				return nil, connect.Invalidf("Partition replica lists may not contain duplicate entries: %d", id)
			}
			replicas = append(replicas, int32(id))
		}
		if i > 0 && len(replicas) != len(assignment[0]) {
			return nil, connect.Invalidf("Partition %d has different replication factor: %s", i, partition)
		}
		assignment = append(assignment, replicas)
	}
	return assignment, nil
}
