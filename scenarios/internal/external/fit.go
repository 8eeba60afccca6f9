package external

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

const (
	verbReassign  = "reassign"
	verbRebalance = "rebalance"
	verbElect     = "elect"
	maxTopicName  = 249
)

// newPrefix ends in 40 random bits, so that no two runs share a name.
func newPrefix(chosen string) string {
	return cmp.Or(chosen, "brokerlab-") + strings.ToLower(rand.Text()[:8]) + "-"
}

// fit returns the scenario as it runs on the cluster: with its brokers and its settings, and with every topic and
// group under the prefix. It tells notify of whatever it does otherwise than the scenario says.
func fit(s spec.Scenario, found survey, prefix string, notify func(format string, args ...any)) (spec.Scenario, error) {
	s = spec.WithDefaults(s)
	if len(found.brokers) < s.Cluster.Brokers {
		return s, fmt.Errorf("cluster.brokers is %d, and it has %d running", s.Cluster.Brokers, len(found.brokers))
	}
	for _, f := range s.Faults {
		isActiveController := func(who string) bool { return strings.TrimSpace(who) == "active-controller" }
		if !found.brokersVote && slices.ContainsFunc(f.Who, isActiveController) {
			return s, fmt.Errorf("%q needs a cluster whose controllers are all brokers too", spec.Action(f))
		}
	}
	forTopics, err := fitSettings(s.Cluster.Config, found, notify)
	if err != nil {
		return s, err
	}
	if len(found.brokers) > s.Cluster.Brokers {
		notify("cluster.brokers is %d, and the run uses all %d.", s.Cluster.Brokers, len(found.brokers))
	}
	s.Cluster.Brokers, s.Cluster.Config = len(found.brokers), found.judgedSettings()
	for i := range s.Topics {
		t := &s.Topics[i]
		config := maps.Clone(forTopics)
		maps.Copy(config, t.Config)
		t.Name, t.Config, t.Replicas = prefix+t.Name, config, slices.Clone(t.Replicas)
		for partition, places := range t.Replicas {
			t.Replicas[partition] = found.idsAt(places)
		}
	}
	for i := range s.Producers {
		s.Producers[i].Topic = prefix + s.Producers[i].Topic
	}
	for i := range s.Consumers {
		c := &s.Consumers[i]
		if c.Topic = prefix + c.Topic; c.Group != "" {
			c.Group = prefix + c.Group
		}
	}
	s.Faults = slices.Clone(s.Faults)
	for i := range s.Faults {
		s.Faults[i].Who = prefixSelectors(s.Faults[i], prefix)
	}
	return s, nil
}

// fitSettings returns the topic settings that stand in for those of cluster.config which the cluster lacks.
func fitSettings(wanted spec.Config, found survey, notify func(format string, args ...any)) (spec.Config, error) {
	forTopics := spec.Config{}
	var unmet []string
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		actual, shown := found.settings[name]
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
func (s survey) judgedSettings() spec.Config {
	names := []string{
		"min.insync.replicas", "unclean.leader.election.enable", "message.max.bytes", "log.flush.interval.messages",
		"log.cleanup.policy", "log.retention.ms", "log.retention.bytes", "log.segment.bytes",
		"offsets.topic.num.partitions", "offsets.topic.replication.factor", "offsets.retention.minutes",
		"broker.session.timeout.ms", "replica.lag.time.max.ms", "group.consumer.session.timeout.ms", elrFeature,
	}
	config := spec.Config{}
	for _, name := range names {
		value, shown := s.settings[name]
		if shown && settings.Broker.Check(name, value) == nil && value != settings.Broker.Values(nil).String(name) {
			config[name] = value
		}
	}
	return config
}

func prefixSelectors(f spec.Fault, prefix string) []string {
	selectors := slices.Clone(f.Who)
	for i, who := range selectors {
		if word, argument, isCall := strings.Cut(who, "("); isCall {
			selectors[i] = word + "(" + prefix + strings.TrimSpace(argument)
		} else if f.Verb == verbReassign || f.Verb == verbRebalance {
			selectors[i] = prefix + strings.TrimSpace(who)
		}
	}
	return selectors
}
