// Package moves reassigns partitions and elects leaders on any cluster, and reports in the words of Kafka's tools.
package moves

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/internal/reassign"
)

// Tool acts on one cluster.
type Tool struct {
	client *kgo.Client
	admin  *kadm.Client
	out    io.Writer
}

// New returns a tool that reports to out.
func New(client *kgo.Client, out io.Writer) Tool { return Tool{client, kadm.NewClient(client), out} }

// Generate prints the topics' assignment, and a proposal for the given brokers.
func (t Tool) Generate(ctx context.Context, topics []string, ids []int32, rackAware bool) error {
	current, err := t.assignment(ctx, topics)
	if err != nil {
		return err
	}
	brokers, err := t.brokers(ctx, ids, rackAware)
	if err != nil {
		return err
	}
	proposed, err := reassign.Generate(current, brokers)
	if errors.Is(err, reassign.ErrSomeRacks) {
		return fmt.Errorf("%w: add --disable-rack-aware to assign replicas without it", err)
	} else if err != nil {
		return err
	}
	fmt.Fprintf(t.out, "Current partition replica assignment\n%s\n\nProposed partition reassignment configuration\n%s\n", current.JSON(), proposed.JSON())
	return nil
}

// List prints the reassignments in progress.
func (t Tool) List(ctx context.Context) error {
	moving, err := reassign.InProgress(ctx, t.client)
	if err != nil {
		return err
	}
	if len(moving) == 0 {
		fmt.Fprintln(t.out, "No partition reassignments found.")
		return nil
	}
	fmt.Fprintln(t.out, "Current partition reassignments:")
	for _, partition := range reassign.Sorted(moving) {
		move := moving[partition]
		fmt.Fprintf(t.out, "%s: replicas: %s.", partition, join(move.Replicas, ","))
		if len(move.Adding) > 0 {
			fmt.Fprintf(t.out, " adding: %s.", join(move.Adding, ","))
		}
		if len(move.Removing) > 0 {
			fmt.Fprintf(t.out, " removing: %s.", join(move.Removing, ","))
		}
		fmt.Fprintln(t.out)
	}
	return nil
}

// assignment is where the topics' partitions live now.
func (t Tool) assignment(ctx context.Context, topics []string) (reassign.Assignment, error) {
	metadata, err := t.admin.Metadata(ctx, topics...)
	if err != nil {
		return nil, err
	}
	current := reassign.Assignment{}
	for _, topic := range metadata.Topics.Sorted() {
		if errors.Is(topic.Err, kerr.UnknownTopicOrPartition) {
			return nil, fmt.Errorf("topic %s not found", topic.Topic)
		} else if topic.Err != nil {
			return nil, fmt.Errorf("topic %s: %w", topic.Topic, topic.Err)
		}
		for index, partition := range topic.Partitions {
			current[reassign.Partition{Topic: topic.Topic, Index: index}] = partition.Replicas
		}
	}
	return current, nil
}

// brokers looks up ids, all of which must be live.
func (t Tool) brokers(ctx context.Context, ids []int32, withRacks bool) (brokers []reassign.Broker, err error) {
	live, err := t.admin.ListBrokers(ctx)
	if err != nil {
		return nil, err
	}
	racks := map[int32]*string{}
	for _, broker := range live {
		racks[broker.NodeID] = broker.Rack
	}
	for _, id := range ids {
		rack, found := racks[id]
		if !found {
			return nil, fmt.Errorf("unknown broker id %d: the live brokers are %s", id, join(live.NodeIDs(), ","))
		}
		broker := reassign.Broker{ID: id}
		if withRacks && rack != nil {
			broker.Rack = *rack
		}
		brokers = append(brokers, broker)
	}
	return brokers, nil
}

// reason prefers the broker's own words to the error code's.
func reason(err error, message string) string { return cmp.Or(message, err.Error()) }

func join[T int32 | string | reassign.Partition](values []T, separator string) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = fmt.Sprint(value)
	}
	return strings.Join(texts, separator)
}

func plural(count int) string {
	if count == 1 {
		return ""
	}
	return "s"
}
