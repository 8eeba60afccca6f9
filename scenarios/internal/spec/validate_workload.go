package spec

import (
	"cmp"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/internal/suggest"
	"github.com/brokerlab/brokerlab/workloads"
)

var (
	topicNamePattern = regexp.MustCompile(`^[A-Za-z0-9._-]{1,249}$`)
	namePattern      = regexp.MustCompile(`^[\pL\pN._-]+$`)
	numberSuffix     = regexp.MustCompile(`-[0-9]+$`)
)

// isName counts the characters itself: a bound in the pattern would copy Unicode's tables for each one, which costs
// every process megabytes as it starts.
func isName(name string, longest int) bool {
	return utf8.RuneCountInString(name) <= longest && namePattern.MatchString(name)
}

func (v *validator) someTopic() {
	if len(v.Topics) == 0 {
		v.refuse(path{"topics"}, "a scenario needs a topic, such as \"topics: [{name: orders}]\"")
	}
}

func (v *validator) topics() {
	// Kafka takes two names for one if they differ only in dots and underscores.
	taken := map[string]string{}
	for i, t := range v.Topics {
		p, canonical := path{"topics"}.index(i), strings.ReplaceAll(t.Name, ".", "_")
		switch {
		case t.Name == "":
			v.refuse(p, "a topic needs a name")
		case !topicNamePattern.MatchString(t.Name) || t.Name == "." || t.Name == "..":
			v.refuse(p.to("name"), "%.60q cannot name a topic: use up to 249 of a-z, A-Z, 0-9, dot, _ and -", t.Name)
		case strings.HasPrefix(t.Name, "__"):
			v.refuse(p.to("name"), "%q cannot name a topic: a leading __ marks Kafka's own", t.Name)
		case taken[canonical] != "":
			v.refuse(p.to("name"), "there is already a topic %q; rename one", taken[canonical])
		}
		taken[canonical], v.partitions[t.Name] = t.Name, t.Partitions
		v.placement(p, t)
		v.objectives(p, t.Objectives)
		if v.config(p, settings.Topic, t.Config) {
			v.check(p.to("config"), settings.CheckTopic(settings.TopicValues(t.Config, v.Cluster.Config)))
		}
	}
}

func (v *validator) placement(p path, t Topic) {
	brokers := v.Cluster.Brokers
	within(v, p.to("partitions"), t.Partitions, 1, maxPartitions)
	if len(t.Replicas) == 0 {
		if t.Replication > brokers {
			v.refuse(p.to("replication"), "replication is %d, but cluster.brokers is %d; set replication to %d, or cluster.brokers to %d",
				t.Replication, brokers, brokers, t.Replication)
		} else {
			within(v, p.to("replication"), t.Replication, 1, brokers)
		}
		return
	}
	if t.Partitions != len(t.Replicas) {
		v.refuse(p.to("partitions"), "partitions is %d, but replicas places %d; leave partitions out", t.Partitions, len(t.Replicas))
	}
	known := cluster.Spec{Brokers: brokers, IDs: slices.Sorted(slices.Values(v.Cluster.IDs))}.BrokerIDs()
	for i, ids := range t.Replicas {
		at := p.to("replicas").index(i)
		switch {
		case len(ids) == 0:
			v.refuse(at, "%s/%d has no replica", t.Name, i)
		case slices.ContainsFunc(ids, func(id int32) bool { return !slices.Contains(known, id) }):
			v.refuse(at, "%s/%d is placed on %v, but the brokers' ids are %s; change it, or cluster.brokers", t.Name, i, ids, fault.Spell(known))
		case len(slices.Compact(slices.Sorted(slices.Values(ids)))) < len(ids):
			v.refuse(at, "%s/%d is placed on %v, which names a broker twice", t.Name, i, ids)
		case len(ids) > t.Replication || t.mostReplicas() < t.Replication:
			v.refuse(at, "%s/%d is placed on %v, but the topic's replication is %d", t.Name, i, ids, t.Replication)
		}
	}
}

func (v *validator) clients() {
	for i, producer := range v.Producers {
		p := path{"producers"}.index(i)
		if v.client(p, producer.Name, producer.Count, producer.Topic, producer.Topics) && producer.Partition != nil {
			for _, topic := range producer.AllTopics() {
				within(v, p.to("partition"), int(*producer.Partition), 0, v.partitions[topic]-1)
			}
		}
		if producer.RoundRobin && producer.Partition != nil {
			v.refuse(p.to("round-robin"), "round-robin writes every partition, and partition only one; leave one out")
		}
		if !(producer.Rate > 0) || math.IsInf(producer.Rate, 0) {
			v.refuse(p.to("rate"), "rate must be a number of records a second above 0, not %v", producer.Rate)
		}
		within(v, p.to("size"), producer.Size, 1, maxRecordBytes)
		within(v, p.to("keys"), producer.Keys, 0, math.MaxInt32)
		if !(0 <= producer.Tombstones && producer.Tombstones <= 1) {
			v.refuse(p.to("tombstones"), "tombstones must be a share from 0 to 1, such as 0.1, not %v", producer.Tombstones)
		} else if producer.Tombstones > 0 && producer.Keys == 0 {
			v.refuse(p.to("tombstones"), "a tombstone deletes a key, so tombstones needs \"keys\", such as \"keys: 8\"")
		}
		if v.config(p, settings.Producer, producer.Config) {
			v.transaction(p, producer)
			v.check(p.to("config"), workloads.CheckProducerConfig(producer.Config))
		}
	}
	for i, consumer := range v.Consumers {
		p := path{"consumers"}.index(i)
		v.client(p, consumer.Name, consumer.Count, consumer.Topic, consumer.Topics)
		v.objectives(p, consumer.Objectives)
		within(v, p.to("processing"), consumer.Processing, 0, maxLatency)
		v.membership(p, consumer)
		if v.config(p, settings.Consumer, consumer.Config) {
			v.check(p.to("config"), workloads.CheckConsumerConfig(consumer.Config))
		}
	}
}

// membership checks what a consumer says of its group.
func (v *validator) membership(p path, c Consumer) {
	protocol := func(c Consumer) string { return strings.ToLower(cmp.Or(c.Config["group.protocol"], "classic")) }
	if c.Group == "" {
		if c.HandOff {
			v.refuse(p.to("hand-off"), "hand-off needs a \"group\", since it changes only what is committed")
		}
		return
	}
	if !isName(c.Group, 249) {
		v.refuse(p.to("group"), "%.60q cannot name a group: use up to 249 letters, digits, dots and dashes", c.Group)
	}
	first := v.Consumers[slices.IndexFunc(v.Consumers, func(other Consumer) bool { return other.Group == c.Group })]
	owner := slices.IndexFunc(v.Consumers, func(other Consumer) bool { return other.Group == c.Group && other.Objectives != Objectives{} })
	if c.Objectives != (Objectives{}) && !reflect.DeepEqual(c.Objectives, v.Consumers[owner].Objectives) {
		v.refuse(p.to("objectives"), "%s has other objectives for the group %q; give them once", v.Consumers[owner].Name, c.Group)
	}
	if protocol(first) != protocol(c) {
		v.refuse(p.to("group"), "%s and %s differ in group.protocol, and a group has one protocol at a time", first.Name, c.Name)
	}
}

// client checks what producers and consumers have in common, and reports whether nothing has been refused so far.
func (v *validator) client(p path, name string, count int, topic string, topics []string) (ok bool) {
	v.clientName(p.to("name"), name)
	within(v, p.to("count"), count, 1, maxClients)
	switch {
	case topic != "" && len(topics) > 0:
		v.refuse(p.to("topics"), "%s has both topic and topics; list all under topics", name)
	case topic != "":
		v.knownTopic(p.to("topic"), topic)
	case len(topics) == 0:
		v.refuse(p, "%s needs a topic%s", name, v.topicHint(""))
	}
	listed := map[string]bool{}
	for i, topic := range topics {
		if v.knownTopic(p.to("topics").index(i), topic) && listed[topic] {
			v.refuse(p.to("topics").index(i), "%s lists %q twice", name, topic)
		}
		listed[topic] = true
	}
	return len(v.problems) == 0
}

func (v *validator) knownTopic(p path, topic string) (exists bool) {
	if _, exists = v.partitions[topic]; !exists {
		v.refuse(p, "unknown topic %.60q%s", topic, v.topicHint(topic))
	}
	return exists
}

// topicHint spares its search once no more problems are reported.
func (v *validator) topicHint(topic string) string {
	if len(v.problems) == maxProblems {
		return ""
	}
	return suggest.Hint(topic, slices.Sorted(maps.Keys(v.partitions)))
}

func (v *validator) clientName(p path, name string) {
	if !isName(name, 64) {
		v.refuse(p, "%.70q cannot name a client: use up to 64 letters, digits, dots and dashes", name)
		return
	}
	v.check(p, fault.CheckClientName(name))
	stem := numberSuffix.ReplaceAllString(name, "")
	for _, other := range v.clientNames {
		if other == name {
			v.refuse(p, "there is already a client %q; rename one, or use count", name)
			return
		}
		if other == stem || strings.HasPrefix(other, name) && numberSuffix.ReplaceAllString(other, "") == name {
			v.refuse(p, "a fault could not tell %q from %q, since clients are numbered NAME-1, NAME-2; rename one", name, other)
			return
		}
	}
	v.clientNames = append(v.clientNames, name)
}
