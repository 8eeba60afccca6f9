package importer

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"

	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/groups"
	"github.com/brokerlab/brokerlab/internal/figure"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/scenarios"
)

// These keep a run to seconds. What a failure does to a partition depends little on its rate, as long as it is written.
const (
	maxRate      = 300
	maxProducers = 100
	maxGroups    = 20
	maxMembers   = 3
	// distinctKeys is so many that compaction removes no record, which could then not be checked.
	distinctKeys = 1_000_000_000
	maxGroupName = 200
)

// producers gives each topic its own, as long as there are few. A partition that stalls holds up the connection of
// its producer, and so would make a sound topic look slow.
func (v *inventory) producers(s scenarios.Scenario) (all []scenarios.Producer) {
	real, modelled := 0.0, 0.0
	for _, t := range v.topics {
		real += t.rate
	}
	divisor, names, ofProducers := max(1, real/maxRate), clientNames{}, newSieve(settings.Producer)
	config := ofProducers.sift(v.producerConfig, false)
	var raised []string
	for chunk := range slices.Chunk(s.Topics, (len(s.Topics)+maxProducers-1)/maxProducers) {
		p := scenarios.Producer{Name: names.take("to-" + chunk[0].Name), RoundRobin: true, Config: config}
		for _, t := range chunk {
			rate := v.topics[slices.IndexFunc(v.topics, func(found topic) bool { return found.name == t.Name })].rate / divisor
			if rate < float64(len(t.Replicas)) {
				rate, raised = float64(len(t.Replicas)), append(raised, t.Name)
			}
			p.Topics, p.Rate = append(p.Topics, t.Name), p.Rate+math.Ceil(rate)
			if slices.Contains(settings.TopicValues(t.Config, s.Cluster.Config).List("cleanup.policy"), "compact") {
				p.Keys = distinctKeys
			}
		}
		if len(p.Topics) == 1 {
			p.Topic, p.Topics = p.Topics[0], nil
		}
		all, modelled = append(all, p), modelled+p.Rate
	}
	ofProducers.tell(&v.notes, "producers")
	v.guess("Records have 100 bytes, go to every partition in turn, and are in no transaction.")
	if v.producerConfig == nil {
		v.guess("Producers have Kafka's defaults, such as acks=all. Give --producer-properties to use yours.")
	}
	v.tellRates(real, divisor, modelled, raised)
	return all
}

func (v *inventory) tellRates(real, divisor, modelled float64, raised []string) {
	if v.sampled == 0 {
		v.guess("Each partition gets one record a second, since files tell no rates.")
		return
	}
	sampled := fmt.Sprintf("Over %s the cluster took %s records a second.", figure.Duration(v.sampled), figure.Count(int(math.Round(real))))
	if divisor > 1 {
		v.scale("%s Each topic's rate is divided by %.1f, so counts of records and lag are that much lower than yours.", sampled, divisor)
	} else {
		v.scale("%s No rate is lowered.", sampled)
	}
	if len(raised) > 0 {
		v.scale("These topics are raised to one record a second for each partition: %s.", list(raised))
	}
	v.scale("The scenario sends %s records a second.", figure.Count(int(modelled)))
}

// consumers keeps the groups that have the most members.
func (v *inventory) consumers() (all []scenarios.Consumer) {
	names, ofConsumers := clientNames{}, newSieve(settings.Consumer)
	given := ofConsumers.sift(v.consumerConfig, false)
	var dropped, idle, shrunk []string
	for _, g := range slices.SortedStableFunc(slices.Values(v.groups), func(a, b groups.Summary) int { return b.Members - a.Members }) {
		name := plainName(g.Name, maxGroupName)
		c := scenarios.Consumer{Name: names.take("in-" + name), Group: name, Count: max(1, min(g.Members, maxMembers)), Config: groupConfig(g, given)}
		c.Topics = slices.DeleteFunc(slices.Clone(g.Topics), func(name string) bool {
			return !slices.ContainsFunc(v.topics, func(t topic) bool { return t.name == name })
		})
		switch {
		case name == "" || len(c.Topics) == 0 || len(all) == maxGroups || slices.ContainsFunc(all, func(other scenarios.Consumer) bool { return other.Group == name }):
			dropped = append(dropped, name)
			continue
		case g.Members == 0:
			idle = append(idle, name)
		case g.Members > c.Count:
			shrunk = append(shrunk, fmt.Sprintf("%s (%d)", name, g.Members))
		}
		all = append(all, c)
	}
	ofConsumers.tell(&v.notes, "consumers")
	if len(all) > 0 {
		v.guess("Consumers spend no time on a record. Set their processing to how long yours do.")
	}
	if len(idle) > 0 {
		v.guess("These groups have no member now, and get one: %s.", list(idle))
	}
	if len(dropped) > 0 {
		v.leaveOut("The groups %s, which read none of these topics or are not among the %d largest.", list(dropped), maxGroups)
	}
	if len(shrunk) > 0 {
		v.scale("These groups get %d members, in place of their own number: %s.", maxMembers, list(shrunk))
	}
	return all
}

// groupConfig lets what a group shows overrule the settings that were given for all consumers.
func groupConfig(g groups.Summary, given map[string]string) map[string]string {
	config := maps.Clone(given)
	if g.IsStatic {
		config["group.instance.id"] = "static"
	}
	if !g.Classic {
		config["group.protocol"] = "consumer"
		for _, classicOnly := range []string{assignmentStrategy, "session.timeout.ms", "heartbeat.interval.ms"} {
			delete(config, classicOnly)
		}
		return config
	}
	delete(config, "group.protocol")
	if class := assignors[g.Assignor]; class != "" {
		config[assignmentStrategy] = assignorPackage + class
	}
	return config
}

// clientNames holds those that are taken.
type clientNames map[string]bool

// reserved fits the ends by which the lab tells a client's instances and its guests.
var reserved = regexp.MustCompile(`[-.]([0-9]+|guest)$`)

func (taken clientNames) take(wanted string) string {
	const longest = 56
	stem := reserved.ReplaceAllString(plainName(wanted, longest), "_$1")
	name := stem
	for number := 2; taken[name]; number++ {
		name = fmt.Sprint(stem, "_", number)
	}
	taken[name] = true
	return name
}
