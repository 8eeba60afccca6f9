// Package fit adapts a scenario to a cluster that the user owns: to its brokers and its settings, and with every topic
// and group under a prefix of the run's own.
package fit

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/cluster/external"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/placement"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

const maxTopicName = 249

// ErrUnfit marks a scenario that the cluster, once it was asked, turned out not to fit.
var ErrUnfit = errors.New("the scenario does not fit this cluster")

var prefixPattern = regexp.MustCompile(`^([A-Za-z0-9][A-Za-z0-9._-]{0,99})?$`)

// CheckPrefix refuses a prefix that some topic of a scenario could not take.
func CheckPrefix(s spec.Scenario, chosen string) error {
	if !prefixPattern.MatchString(chosen) {
		return fmt.Errorf("--topic-prefix %.60q: use a letter or digit, then up to 99 of a-z, A-Z, 0-9, dot, _ and -", chosen)
	}
	for _, t := range s.Topics {
		if len(NewPrefix(chosen)+t.Name) > maxTopicName {
			return fmt.Errorf("topic %.60q... is longer than Kafka's %d characters once it has the run's prefix", t.Name, maxTopicName)
		}
	}
	return nil
}

// NewPrefix ends in 40 random bits, so that no two runs share a name.
func NewPrefix(chosen string) string {
	return cmp.Or(chosen, "brokerlab-") + strings.ToLower(rand.Text()[:8]) + "-"
}

// Scenario returns the scenario as it runs on the cluster: with its brokers and its settings, and with every topic and
// group under the prefix. It tells notify of whatever it does otherwise than the scenario says.
func Scenario(s spec.Scenario, found external.Survey, prefix string, notify func(format string, args ...any)) (spec.Scenario, error) {
	s = spec.WithDefaults(s)
	if len(found.Brokers) < s.Cluster.Brokers {
		return s, fmt.Errorf("cluster.brokers is %d, and it has %d running", s.Cluster.Brokers, len(found.Brokers))
	}
	declared, ids := spec.ClusterSpec(s).BrokerIDs(), found.IDs()
	if len(s.Cluster.IDs) > 0 && !slices.ContainsFunc(declared, func(id int32) bool { return !slices.Contains(ids, id) }) {
		declared = ids // The scenario has the cluster's own ids.
	}
	realIDs := func(given []int32) (real []int32) {
		for _, id := range given {
			real = append(real, ids[slices.Index(declared, id)])
		}
		return real
	}
	if !slices.Equal(declared, ids[:len(declared)]) {
		notify("The scenario's brokers %v are those with ids %v.", declared, ids[:len(declared)])
	}
	plans := spec.Plans(s)
	s.Faults = make([]spec.Fault, len(plans))
	for i, p := range plans {
		if !found.BrokersVote && slices.ContainsFunc(p.Who, fault.Selector.MeansControllers) {
			return s, fmt.Errorf("%q needs a cluster whose controllers are all brokers too", p.Fault)
		}
		s.Faults[i] = refit(p, prefix, realIDs)
	}
	forTopics, err := fitSettings(s.Cluster.Config, found, notify)
	if err != nil {
		return s, err
	}
	if len(found.Brokers) > s.Cluster.Brokers {
		notify("cluster.brokers is %d, and the run uses all %d.", s.Cluster.Brokers, len(found.Brokers))
	}
	s.Cluster.Brokers, s.Cluster.IDs, s.Cluster.Config = len(ids), ids, judgedSettings(found)
	for i := range s.Topics {
		t := &s.Topics[i]
		config := maps.Clone(forTopics)
		maps.Copy(config, t.Config)
		t.Name, t.Config, t.Replicas = prefix+t.Name, config, slices.Clone(t.Replicas)
		for partition, places := range t.Replicas {
			t.Replicas[partition] = realIDs(places)
		}
	}
	prefixed := func(topics []string) (own []string) {
		for _, topic := range topics {
			own = append(own, prefix+topic)
		}
		return own
	}
	for i := range s.Producers {
		p := &s.Producers[i]
		p.Topic, p.Topics = "", prefixed(p.AllTopics())
	}
	for i := range s.Consumers {
		c := &s.Consumers[i]
		if c.Topic, c.Topics = "", prefixed(c.AllTopics()); c.Group != "" {
			c.Group = prefix + c.Group
		}
	}
	return s, nil
}

// fitSettings returns the topic settings that stand in for those of cluster.config which the cluster lacks.
func fitSettings(wanted spec.Config, found external.Survey, notify func(format string, args ...any)) (spec.Config, error) {
	forTopics := spec.Config{}
	var unmet []string
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		actual, shown := found.Settings[name]
		forTopic, isTopicDefault := settings.TopicSettingOf(name)
		switch {
		case shown && strings.EqualFold(actual, strings.TrimSpace(wanted[name])):
		case isTopicDefault:
			forTopics[forTopic.Name] = settings.TopicValues(nil, wanted).String(forTopic.Name)
			notify("cluster.config %s=%s is set on the run's topics alone.", name, wanted[name])
		default:
			unmet = append(unmet, fmt.Sprintf("%s=%s (it has %s)", name, wanted[name], cmp.Or(actual, "no value")))
		}
	}
	if len(unmet) > 0 {
		return nil, fmt.Errorf("the lab changes no broker's settings, and cluster.config asks for %s; "+
			"give the cluster's own values, or --set 'cluster.config={}'", strings.Join(unmet, ", "))
	}
	return forTopics, nil
}

// judgedSettings is those of the cluster's settings that bear on a verdict, where they are not Kafka's defaults.
// Reports get shared, so it leaves out the rest, which name hosts and folders.
func judgedSettings(s external.Survey) spec.Config {
	names := []string{
		"min.insync.replicas", "unclean.leader.election.enable", "message.max.bytes", "log.flush.interval.messages",
		"log.cleanup.policy", "log.retention.ms", "log.retention.bytes", "log.segment.bytes",
		"log.retention.minutes", "log.retention.hours", "log.cleaner.delete.retention.ms", "log.cleaner.min.compaction.lag.ms",
		"log.message.timestamp.type", "compression.type", "connections.max.idle.ms",
		"offsets.topic.num.partitions", "offsets.topic.replication.factor", "offsets.retention.minutes",
		"broker.session.timeout.ms", "replica.lag.time.max.ms", "group.consumer.session.timeout.ms", external.ELRFeature,
	}
	config := spec.Config{}
	for _, name := range names {
		value, shown := s.Settings[name]
		if shown && settings.Broker.Check(name, value) == nil && value != settings.Broker.Values(nil).String(name) {
			config[name] = value
		}
	}
	return config
}

// refit gives a fault the cluster's ids, and the run's names for topics and groups.
func refit(p fault.Plan, prefix string, realIDs func([]int32) []int32) fault.Fault {
	f := p.Rewrite(func(one fault.Selector) []fault.Selector {
		switch {
		case one.Partition.Topic != "" && !placement.IsInternal(one.Partition.Topic):
			one.Partition.Topic = prefix + one.Partition.Topic
		case one.Kind == fault.Coordinator:
			one.Name = prefix + one.Name
		case one.Kind == fault.OneNode && one.Name == fault.BrokerFamily:
			one.Number = int(realIDs([]int32{int32(one.Number)})[0])
		}
		return []fault.Selector{one}
	})
	if f.Where.Topic != "" && !placement.IsInternal(f.Where.Topic) {
		f.Where.Topic = prefix + f.Where.Topic
	}
	if f.Where.Group != "" {
		f.Where.Group = prefix + f.Where.Group
	}
	if f.To = realIDs(f.To); p.Verb.Object == fault.OnPartition || p.Verb.Object == fault.OnGroups {
		f.Who = nil
		for _, name := range p.Fault.Who {
			f.Who = append(f.Who, prefix+strings.TrimSpace(name))
		}
	}
	return f
}
