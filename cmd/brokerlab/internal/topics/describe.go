package topics

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// description is what the cluster says of some topics, beyond their metadata.
type description struct {
	configs kadm.ResourceConfigs
	moves   kadm.ListPartitionReassignmentsResponses
	// eligible lacks the partitions of a cluster that is too old to have eligible leader replicas.
	eligible map[partitionKey]kmsg.DescribeTopicPartitionsResponseTopicPartition
}

type partitionKey struct {
	topic string
	index int32
}

func (t *tool) describe(ctx context.Context) error {
	topics, err := t.existing(ctx)
	if err != nil || len(topics) == 0 {
		return err
	}
	d, err := t.gather(ctx, topics)
	if err != nil {
		return err
	}
	for _, topic := range topics {
		config, err := d.configs.On(topic.Topic, nil)
		if err := errors.Join(topic.Err, err, config.Err); err != nil {
			return fmt.Errorf("%s: %w", topic.Topic, err)
		}
		overrides, minISR := summarize(config.Configs)
		if !t.filtersPartitions() && (!t.withOverrides || overrides != "") {
			fmt.Fprintf(t.out, "Topic: %s\tTopicId: %s\tPartitionCount: %d\tReplicationFactor: %d\tConfigs: %s\n",
				topic.Topic, idText(topic.ID), len(topic.Partitions), d.replicationFactor(topic.Partitions[0]), overrides)
		}
		for _, partition := range topic.Partitions.Sorted() {
			if t.shows(partition, d.replicationFactor(partition), minISR) {
				fmt.Fprintln(t.out, d.line(partition))
			}
		}
	}
	return nil
}

func (t *tool) gather(ctx context.Context, topics []kadm.TopicDetail) (d description, err error) {
	if d.configs, err = t.admin.DescribeTopicConfigs(ctx, names(topics)...); err != nil {
		return d, err
	}
	versions, err := (&kmsg.ApiVersionsRequest{ClientSoftwareName: "brokerlab", ClientSoftwareVersion: "1"}).RequestWith(ctx, t.client)
	if err != nil {
		return d, err
	}
	serves := func(key kmsg.Key) bool {
		return slices.ContainsFunc(versions.ApiKeys, func(api kmsg.ApiVersionsResponseApiKey) bool { return api.ApiKey == key.Int16() })
	}
	if serves(kmsg.ListPartitionReassignments) {
		var partitions kadm.TopicsSet
		for _, topic := range topics {
			partitions.Add(topic.Topic, topic.Partitions.Numbers()...)
		}
		// As in Kafka, one who may not see reassignments may still describe a topic.
		if d.moves, err = t.admin.ListPartitionReassignments(ctx, partitions); err != nil && !errors.Is(err, kerr.ClusterAuthorizationFailed) {
			return d, err
		}
	}
	if !serves(kmsg.DescribeTopicPartitions) {
		return d, nil
	}
	d.eligible, err = t.eligibleLeaders(ctx, names(topics))
	return d, err
}

func (t *tool) eligibleLeaders(ctx context.Context, topics []string) (map[partitionKey]kmsg.DescribeTopicPartitionsResponseTopicPartition, error) {
	found := map[partitionKey]kmsg.DescribeTopicPartitionsResponseTopicPartition{}
	request := kmsg.NewPtrDescribeTopicPartitionsRequest()
	request.ResponsePartitionLimit = t.responsePartitions
	for _, topic := range topics {
		request.Topics = append(request.Topics, kmsg.DescribeTopicPartitionsRequestTopic{Topic: topic})
	}
	for {
		response, err := request.RequestWith(ctx, t.client)
		if err != nil {
			return nil, err
		}
		for _, topic := range response.Topics {
			for _, partition := range topic.Partitions {
				if topic.Topic != nil {
					found[partitionKey{*topic.Topic, partition.Partition}] = partition
				}
			}
		}
		if response.NextCursor == nil {
			return found, nil
		}
		request.Cursor = &kmsg.DescribeTopicPartitionsRequestCursor{Topic: response.NextCursor.Topic, Partition: response.NextCursor.Partition}
	}
}

// summarize lists the settings that are not defaults, and finds min.insync.replicas.
func summarize(configs []kadm.Config) (overrides string, minISR int) {
	var pairs []string
	for _, config := range configs {
		if config.Source != kmsg.ConfigSourceDefaultConfig {
			pairs = append(pairs, config.Key+"="+config.MaybeValue())
		}
		if config.Key == "min.insync.replicas" {
			minISR, _ = strconv.Atoi(config.MaybeValue())
		}
	}
	slices.Sort(pairs)
	return strings.Join(pairs, ","), minISR
}

func (t *tool) filtersPartitions() bool {
	return t.underReplicated || t.unavailable || t.underMinISR || t.atMinISR
}

func (t *tool) shows(p kadm.PartitionDetail, replicationFactor, minISR int) bool {
	if !t.filtersPartitions() {
		return !t.withOverrides
	}
	return t.underReplicated && len(p.ISR) < replicationFactor ||
		t.unavailable && p.Leader < 0 ||
		t.underMinISR && (p.Leader < 0 || len(p.ISR) < minISR) ||
		t.atMinISR && len(p.ISR) == minISR
}

// replicationFactor does not count the replicas that a reassignment is still adding.
func (d description) replicationFactor(p kadm.PartitionDetail) int {
	adding := d.moves[p.Topic][p.Partition].AddingReplicas
	return len(slices.DeleteFunc(slices.Clone(p.Replicas), func(id int32) bool { return slices.Contains(adding, id) }))
}

func (d description) line(p kadm.PartitionDetail) string {
	leader := "none"
	if p.Leader >= 0 {
		leader = fmt.Sprint(p.Leader)
	}
	line := fmt.Sprintf("\tTopic: %s\tPartition: %d\tLeader: %s\tReplicas: %s\tIsr: %s", p.Topic, p.Partition, leader, ids(p.Replicas), ids(p.ISR))
	if move, ok := d.moves[p.Topic][p.Partition]; ok {
		line += fmt.Sprintf("\tAdding Replicas: %s\tRemoving Replicas: %s", ids(move.AddingReplicas), ids(move.RemovingReplicas))
	}
	eligible, ok := d.eligible[partitionKey{p.Topic, p.Partition}]
	if !ok {
		return line + "\tElr: N/A\tLastKnownElr: N/A"
	}
	return line + fmt.Sprintf("\tElr: %s\tLastKnownElr: %s", ids(eligible.EligibleLeaderReplicas), ids(eligible.LastKnownELR))
}

func ids(brokers []int32) string {
	texts := make([]string, len(brokers))
	for i, id := range brokers {
		texts[i] = fmt.Sprint(id)
	}
	return strings.Join(texts, ",")
}
