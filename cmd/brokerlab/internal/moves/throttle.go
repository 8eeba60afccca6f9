package moves

import (
	"context"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/brokerlab/brokerlab/internal/reassign"
)

const (
	leaderRate       = "leader.replication.throttled.rate"
	followerRate     = "follower.replication.throttled.rate"
	logDirsRate      = "replica.alter.log.dirs.io.max.bytes.per.second"
	leaderReplicas   = "leader.replication.throttled.replicas"
	followerReplicas = "follower.replication.throttled.replicas"
)

func (t Tool) throttle(ctx context.Context, throttles reassign.Throttles, placements []reassign.Placement, options ExecuteOptions) error {
	if options.BytesPerSecond >= 0 || options.LogDirsBytesPerSecond >= 0 {
		fmt.Fprintln(t.out, "Warning: You must run --verify periodically, until the reassignment completes, to ensure the throttle is removed.")
	}
	if options.BytesPerSecond >= 0 {
		if err := t.throttleReplication(ctx, throttles, fmt.Sprint(options.BytesPerSecond)); err != nil {
			return err
		}
		fmt.Fprintf(t.out, "The inter-broker throttle limit was set to %d B/s\n", options.BytesPerSecond)
	}
	if options.LogDirsBytesPerSecond >= 0 {
		var brokers []int32
		for _, placement := range placements {
			brokers = append(brokers, placement.Broker)
		}
		if err := t.alterBrokers(ctx, brokers, set(logDirsRate, fmt.Sprint(options.LogDirsBytesPerSecond))); err != nil {
			return err
		}
		fmt.Fprintf(t.out, "The replica-alter-dir throttle limit was set to %d B/s\n", options.LogDirsBytesPerSecond)
	}
	return nil
}

func (t Tool) throttleReplication(ctx context.Context, throttles reassign.Throttles, rate string) error {
	for _, topic := range throttles.Leaders.Topics() {
		leaders, followers := throttles.Leaders.ThrottledReplicas(topic), throttles.Followers.ThrottledReplicas(topic)
		settings := []kadm.AlterConfig{set(leaderReplicas, leaders), set(followerReplicas, followers)}
		if err := altered(t.admin.AlterTopicConfigs(ctx, settings, topic)); err != nil {
			return err
		}
	}
	brokers := slices.Concat(throttles.Leaders.Brokers(), throttles.Followers.Brokers())
	return t.alterBrokers(ctx, brokers, set(leaderRate, rate), set(followerRate, rate))
}

// clearThrottles covers every live broker, since a finished move no longer shows which ones it left.
func (t Tool) clearThrottles(ctx context.Context, targets reassign.Assignment) error {
	live, err := t.admin.ListBrokers(ctx)
	if err != nil {
		return err
	}
	brokers, topics := live.NodeIDs(), targets.Topics()
	fmt.Fprintf(t.out, "Clearing broker-level throttles on broker%s %s\n", plural(len(brokers)), join(brokers, ","))
	if err := t.alterBrokers(ctx, brokers, unset(leaderRate), unset(followerRate), unset(logDirsRate)); err != nil {
		return err
	}
	fmt.Fprintf(t.out, "Clearing topic-level throttles on topic%s %s\n", plural(len(topics)), join(topics, ","))
	return altered(t.admin.AlterTopicConfigs(ctx, []kadm.AlterConfig{unset(leaderReplicas), unset(followerReplicas)}, topics...))
}

// alterBrokers passes over dead brokers: a broker's settings are changed through it, and partitions must be able to leave one.
func (t Tool) alterBrokers(ctx context.Context, brokers []int32, settings ...kadm.AlterConfig) error {
	live, err := t.admin.ListBrokers(ctx)
	if err != nil {
		return err
	}
	reachable := slices.DeleteFunc(live.NodeIDs(), func(id int32) bool { return !slices.Contains(brokers, id) })
	if len(reachable) == 0 {
		return nil // To kadm, no brokers means the cluster's default.
	}
	return altered(t.admin.AlterBrokerConfigs(ctx, settings, reachable...))
}

func altered(responses kadm.AlterConfigsResponses, err error) error {
	for _, response := range responses {
		if response.Err != nil {
			return fmt.Errorf("changing the throttle of %s: %s", response.Name, reason(response.Err, response.ErrMessage))
		}
	}
	return err
}

func set(name, value string) kadm.AlterConfig {
	return kadm.AlterConfig{Op: kadm.SetConfig, Name: name, Value: &value}
}

func unset(name string) kadm.AlterConfig { return kadm.AlterConfig{Op: kadm.DeleteConfig, Name: name} }
