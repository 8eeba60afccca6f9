package loopback

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/cluster"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
)

// CreateTopic returns once the topic's leaders serve, and every broker that clients are told of knows them.
// Partitions and replication may be -1 for the cluster's defaults. A refusal wraps its *kerr.Error.
func (c *Cluster) CreateTopic(ctx context.Context, name string, partitions int32, replication int16, config map[string]string) error {
	lab := c.newCaller(labClientID)
	defer lab.close()
	topic := kmsg.CreateTopicsRequestTopic{Topic: name, NumPartitions: partitions, ReplicationFactor: replication}
	for _, key := range slices.Sorted(maps.Keys(config)) {
		topic.Configs = append(topic.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: key, Value: new(config[key])})
	}
	err := lab.create(ctx, topic)
	if err == nil {
		err = lab.awaitLeaders(ctx, name, nil)
	}
	if err != nil {
		return fmt.Errorf("create topic %.300q: %w", name, err)
	}
	return nil
}

func (l *caller) create(ctx context.Context, topic kmsg.CreateTopicsRequestTopic) error {
	existing, err := l.partitionsOf(topic.Topic)
	if err != nil {
		return err
	}
	req := kmsg.NewPtrCreateTopicsRequest()
	req.Topics = append(req.Topics, topic)
	err = l.persist(ctx, func() error {
		resp, err := ask[*kmsg.CreateTopicsResponse](ctx, l, l.toAnyBroker, req)
		if err != nil {
			return err
		}
		return refusal(resp.Topics[0].ErrorCode, resp.Topics[0].ErrorMessage)
	})
	// A request whose answer was lost is repeated, by this caller or by the broker, and then meets its own topic.
	if errors.Is(err, kerr.TopicAlreadyExists) && len(existing) == 0 && l.hasShapeOf(topic) {
		return nil
	}
	return err
}

func (l *caller) hasShapeOf(asked kmsg.CreateTopicsRequestTopic) bool {
	partitions, err := l.existingPartitionsOf(asked.Topic)
	fits := func(asked, got int) bool { return asked == -1 || asked == got }
	return err == nil && fits(int(asked.NumPartitions), len(partitions)) && fits(int(asked.ReplicationFactor), len(partitions[0].Replicas))
}

// awaitLeaders waits until each of some partitions, or with nil all of the topic's, has a leader that serves and that
// every live broker names.
func (l *caller) awaitLeaders(ctx context.Context, topic string, indexes []int32) error {
	req := kmsg.NewPtrMetadataRequest()
	req.Topics = []kmsg.MetadataRequestTopic{{Topic: &topic}}
	return l.persist(ctx, func() error {
		awaited, err := l.existingPartitionsOf(topic)
		if err != nil {
			return err
		}
		awaited = slices.DeleteFunc(awaited, func(p event.PartitionChanged) bool { return indexes != nil && !slices.Contains(indexes, p.Partition) })
		for _, p := range awaited {
			if _, err := l.cluster.WaitForLeader(ctx, topic, p.Partition); err != nil {
				return err
			}
		}
		listing, err := ask[*kmsg.MetadataResponse](ctx, l, l.toAnyBroker, req)
		if err != nil {
			return err
		}
		for _, broker := range listing.Brokers {
			if err := l.checkKnows(ctx, broker.NodeID, req, awaited); err != nil {
				return err
			}
		}
		return nil
	})
}

// checkKnows passes a broker that is not running, though the controller may have yet to fence it.
func (l *caller) checkKnows(ctx context.Context, broker int32, req *kmsg.MetadataRequest, awaited []event.PartitionChanged) error {
	if _, err := l.toBroker(broker)(); err != nil {
		return nil
	}
	resp, err := ask[*kmsg.MetadataResponse](ctx, l, l.toBroker(broker), req)
	if err != nil {
		return err
	}
	known := resp.Topics[0].Partitions
	for _, p := range awaited {
		if int(p.Partition) >= len(known) || known[p.Partition].LeaderEpoch < p.LeaderEpoch || known[p.Partition].Leader == event.NoLeader {
			return notYet("broker %d has yet to learn who leads %s", broker, p.Name())
		}
	}
	return nil
}

// partitionsOf is the controllers' view of a topic, by index. It is empty if there is no such topic.
func (l *caller) partitionsOf(topic string) (partitions []event.PartitionChanged, err error) {
	err = l.cluster.Do(func(_ host.Host, nodes *cluster.Cluster) {
		for index := int32(0); ; index++ {
			p, ok := nodes.View().Partition(event.TopicPartition{Topic: topic, Partition: index})
			if !ok {
				return
			}
			partitions = append(partitions, p)
		}
	})
	return partitions, err
}

func (l *caller) existingPartitionsOf(topic string) ([]event.PartitionChanged, error) {
	partitions, err := l.partitionsOf(topic)
	if err == nil && len(partitions) == 0 {
		err = wordedRefusal{kerr.UnknownTopicOrPartition, fmt.Sprintf("there is no topic %.300q", topic)}
	}
	return partitions, err
}

// partition is the controllers' view of one. The error wraps cluster.ErrNobody if it does not exist.
func (l *caller) partition(tp event.TopicPartition) (state event.PartitionChanged, err error) {
	exists := false
	err = l.cluster.Do(func(_ host.Host, nodes *cluster.Cluster) { state, exists = nodes.View().Partition(tp) })
	if err == nil && !exists {
		err = fmt.Errorf("%w: there is no partition %.300s", cluster.ErrNobody, tp.Name())
	}
	return state, err
}

func (l *caller) toLeader(tp event.TopicPartition) route {
	return func() (Node, error) {
		state, err := l.partition(tp)
		switch {
		case err != nil:
			return Node{}, err
		case state.Leader == event.NoLeader:
			return Node{}, notYet("%s has no leader", tp.Name())
		}
		return l.toBroker(state.Leader)()
	}
}
