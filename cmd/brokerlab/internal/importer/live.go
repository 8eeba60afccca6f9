package importer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/cluster/external"
	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/groups"
	"github.com/brokerlab/brokerlab/internal/settings"
)

// coordinatorPatience bounds the wait for a group's coordinator.
const coordinatorPatience = 5 * time.Second

func (v *inventory) readCluster(ctx context.Context, client *kgo.Client, sample time.Duration) error {
	admin := kadm.NewClient(client)
	survey, err := external.TakeSurvey(ctx, client)
	if err != nil {
		return err
	}
	v.source, v.voters, v.brokers, v.shared = "a running cluster", survey.Voters, map[int32]map[string]string{}, map[string]string{}
	for _, feature := range []string{external.ELRFeature, "transaction.version"} {
		v.shared[feature] = cmp.Or(survey.Settings[feature], "0")
	}
	described, err := admin.DescribeBrokerConfigs(ctx, survey.IDs()...)
	for _, broker := range survey.Brokers {
		configs, missing := described.On(fmt.Sprint(broker.NodeID), nil)
		if err := cmp.Or(err, missing, configs.Err); err != nil {
			return fmt.Errorf("reading the settings of broker %d: %w", broker.NodeID, err)
		}
		v.brokers[broker.NodeID] = values(configs, func(c kadm.Config) bool {
			d, known := settings.Broker.Lookup(c.Key)
			return c.Source != kmsg.ConfigSourceDefaultConfig || known && d.Is(settings.Effective)
		})
		if broker.Rack != nil {
			v.brokers[broker.NodeID][brokerRack] = *broker.Rack
		}
	}
	if err := v.readTopics(ctx, admin); err != nil {
		return err
	}
	if err := v.sampleRates(ctx, admin, sample); err != nil {
		return err
	}
	v.readGroups(ctx, groups.Tool{Admin: admin, Patience: coordinatorPatience})
	return ctx.Err()
}

func values(described kadm.ResourceConfig, keep func(kadm.Config) bool) map[string]string {
	kept := map[string]string{}
	for _, c := range described.Configs {
		if keep(c) && (c.Value != nil || c.Source != kmsg.ConfigSourceDefaultConfig) {
			kept[c.Key] = c.MaybeValue()
		}
	}
	return kept
}

func (v *inventory) readTopics(ctx context.Context, admin *kadm.Client) error {
	listed, err := admin.ListTopicsWithInternal(ctx)
	if err = cmp.Or(err, listed.Error()); err != nil {
		return fmt.Errorf("listing the topics: %w", err)
	}
	described, err := admin.DescribeTopicConfigs(ctx, listed.Names()...)
	// As in Kafka's tools, one who may not see reassignments may still describe a topic.
	moves, _ := admin.ListPartitionReassignments(ctx, listed.TopicsSet())
	var all []topic
	for _, detail := range listed.Sorted() {
		configs, missing := described.On(detail.Topic, nil)
		if err := cmp.Or(err, missing, configs.Err); err != nil {
			return fmt.Errorf("reading the settings of %s: %w", detail.Topic, err)
		}
		t := topic{name: detail.Topic, config: values(configs, func(c kadm.Config) bool { return c.Source == kmsg.ConfigSourceDynamicTopicConfig })}
		for _, p := range detail.Partitions.Sorted() {
			t.replicas = append(t.replicas, settled(p.Replicas, moves[p.Topic][p.Partition].RemovingReplicas))
		}
		if len(t.replicas) > 0 {
			all = append(all, t)
		}
	}
	v.keepTopics(all)
	return nil
}

// settled is the replicas that a partition has once its reassignment is done.
func settled(replicas, removing []int32) []int32 {
	return slices.DeleteFunc(slices.Clone(replicas), func(id int32) bool { return slices.Contains(removing, id) })
}

// sampleRates takes a partition that does not answer both times to be idle.
func (v *inventory) sampleRates(ctx context.Context, admin *kadm.Client, sample time.Duration) error {
	var names []string
	for _, t := range v.topics {
		names = append(names, t.name)
	}
	if len(names) == 0 {
		return nil
	}
	first, _ := admin.ListEndOffsets(ctx, names...)
	began := time.Now()
	select {
	case <-time.After(sample):
	case <-ctx.Done():
		return ctx.Err()
	}
	last, _ := admin.ListEndOffsets(ctx, names...)
	v.sampled = time.Since(began)
	silent := 0
	for i, t := range v.topics {
		for partition := range int32(len(t.replicas)) {
			from, hasFrom := first.Lookup(t.name, partition)
			to, hasTo := last.Lookup(t.name, partition)
			if !hasFrom || !hasTo || from.Err != nil || to.Err != nil {
				silent++
				continue
			}
			v.topics[i].rate += float64(max(to.Offset-from.Offset, 0)) / v.sampled.Seconds()
		}
	}
	if silent > 0 {
		v.guess("Partitions that told no offsets count as idle: %d.", silent)
	}
	return nil
}

// readGroups does without those that it may not see.
func (v *inventory) readGroups(ctx context.Context, tool groups.Tool) {
	names, err := tool.Names(ctx)
	if err != nil {
		v.leaveOut("Groups that could not be listed.")
	}
	var unread []string
	for _, name := range names {
		if summary, err := tool.Summarize(ctx, name); err == nil {
			v.groups = append(v.groups, summary)
		} else {
			unread = append(unread, plainName(name, maxGroupName))
		}
	}
	if len(unread) > 0 {
		v.leaveOut("The groups %s, which could not be described.", list(unread))
	}
}
