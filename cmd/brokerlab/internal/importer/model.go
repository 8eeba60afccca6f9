package importer

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/scenarios"
)

// zoneLatency is usual between the zones of one cloud region.
const zoneLatency = time.Millisecond

// scenarioFile is the scenario, under comments that hold the notes.
func (v *inventory) scenarioFile() ([]byte, error) {
	if len(v.topics) == 0 {
		return nil, errors.New("there is no topic to import")
	}
	s := scenarios.Scenario{Name: "imported", Description: "Imported from " + v.source + ".", Seed: 1, Duration: 30 * time.Second, WarmUp: 8 * time.Second}
	s.Cluster.IDs = v.brokerIDs()
	s.Cluster.Brokers = len(s.Cluster.IDs)
	v.modelQuorum(&s.Cluster)
	v.modelSettings(&s.Cluster)
	ofTopics := newSieve(settings.Topic)
	for _, t := range v.topics {
		s.Topics = append(s.Topics, scenarios.Topic{Name: t.name, Replicas: t.replicas, Config: ofTopics.sift(t.config, true)})
	}
	ofTopics.tell(&v.notes, "topics")
	s.Producers, s.Consumers = v.producers(s), v.consumers()
	v.modelZones(&s)
	v.guess("A restarted broker serves within seconds, as a small one does. Set cluster.start-time to how long yours take.")
	body, err := scenarios.Marshal(&s)
	if err != nil {
		return nil, err
	}
	text := append([]byte(v.comments()), body...)
	if _, err := scenarios.Parse("the scenario", text); err != nil {
		return nil, fmt.Errorf("the lab cannot model this cluster; if it is too large, choose some topics with --topic:\n%w", err)
	}
	return text, nil
}

func (n notes) comments() string {
	var text strings.Builder
	for _, section := range []struct {
		title string
		lines []string
	}{{"Guessed", n.guessed}, {"Left out", n.leftOut}, {"Scaled", n.scaled}} {
		if len(section.lines) > 0 {
			fmt.Fprintf(&text, "# %s:\n# - %s\n", section.title, strings.Join(section.lines, "\n# - "))
		}
	}
	return text.String()
}

func (v *inventory) brokerIDs() []int32 {
	ids := maps.Clone(v.brokers)
	for _, t := range v.topics {
		for _, id := range slices.Concat(t.replicas...) {
			ids[id] = v.brokers[id]
		}
	}
	return slices.Sorted(maps.Keys(ids))
}

func (v *inventory) modelQuorum(c *scenarios.Cluster) {
	voting := c.IDs[:min(len(c.IDs), cluster.MaxVotingBrokers)]
	switch isBroker := func(id int32) bool { return slices.Contains(c.IDs, id) }; {
	case len(v.voters) == 0:
		c.Controllers = 3
		v.guess("There are 3 controllers, apart from the brokers.")
	case slices.Equal(slices.Sorted(slices.Values(v.voters)), voting):
	case slices.ContainsFunc(v.voters, isBroker):
		c.Controllers = min(len(v.voters), cluster.MaxControllers)
		v.guess("The controllers %s stand apart from the brokers, since in the lab only the first three brokers can vote.", list(v.voters))
	default:
		c.Controllers = min(len(v.voters), cluster.MaxControllers)
	}
	if c.Controllers > 0 && v.controllerConfig == nil {
		v.guess("The controllers have the brokers' settings, such as broker.session.timeout.ms.")
	}
}

// modelSettings gives the cluster those that all known brokers share, and each broker the rest of its own.
func (v *inventory) modelSettings(c *scenarios.Cluster) {
	ofBrokers, own := newSieve(settings.Broker), map[string]map[string]string{}
	c.Config = ofBrokers.sift(v.shared, false)
	known := slices.Sorted(maps.Keys(v.brokers))
	for _, id := range known {
		config := maps.Clone(v.brokers[id])
		maps.Copy(config, v.shared)
		own[fault.BrokerName(id)] = ofBrokers.sift(config, false)
	}
	if len(known) > 0 {
		c.Config = maps.Clone(own[fault.BrokerName(known[0])])
	}
	for _, config := range own {
		maps.DeleteFunc(c.Config, func(name, value string) bool { return config[name] != value })
	}
	for number := 1; number <= c.Controllers && v.controllerConfig != nil; number++ {
		own[fault.NodeName(fault.ControllerFamily, number)] = ofBrokers.sift(v.controllerConfig, false)
	}
	c.Nodes = map[string]scenarios.Node{}
	for name, config := range own {
		if maps.DeleteFunc(config, func(name, value string) bool { return c.Config[name] == value }); len(config) > 0 {
			c.Nodes[name] = scenarios.Node{Config: config}
		}
	}
	if unknown := slices.DeleteFunc(slices.Clone(c.IDs), func(id int32) bool { return v.brokers[id] != nil }); len(known) > 0 && len(unknown) > 0 {
		v.guess("The brokers %s have the settings that the others share.", list(unknown))
	}
	ofBrokers.tell(&v.notes, "brokers")
}

// modelZones deals the controllers and the clients over the brokers' racks.
func (v *inventory) modelZones(s *scenarios.Scenario) {
	nodes := map[string][]string{}
	var rackless []int32
	for _, id := range s.Cluster.IDs {
		if rack := v.rackOf(id); rack != "" {
			nodes[rack] = append(nodes[rack], fault.BrokerName(id))
		} else {
			rackless = append(rackless, id)
		}
	}
	if len(rackless) > 0 {
		v.leaveOut("Zones, since no broker.rack is known for the brokers %s.", list(rackless))
		return
	}
	names := slices.Sorted(maps.Keys(nodes))
	var controllers, clients []string
	for number := 1; number <= s.Cluster.Controllers; number++ {
		name := fault.NodeName(fault.ControllerFamily, number)
		if number <= len(v.voters) && v.brokers[v.voters[number-1]] != nil {
			rack := v.rackOf(v.voters[number-1])
			nodes[rack] = append(nodes[rack], name)
		} else {
			controllers = append(controllers, name)
		}
	}
	for _, p := range s.Producers {
		clients = append(clients, p.Name)
	}
	for _, c := range s.Consumers {
		for number := 1; number <= c.Count; number++ {
			clients = append(clients, fault.NodeName(c.Name, number))
		}
	}
	for _, dealt := range [][]string{controllers, clients} {
		for turn, name := range dealt {
			nodes[names[turn%len(names)]] = append(nodes[names[turn%len(names)]], name)
		}
	}
	s.Cluster.Zones, s.Network.BetweenZones.Latency = scenarios.Zones{Names: names, Nodes: nodes}, zoneLatency
	v.guess("Each rack is a zone, %v from the others. Clients, and controllers that are not brokers, are dealt over the zones in turn.", zoneLatency)
}

func (v *inventory) rackOf(id int32) string {
	return plainName(v.brokers[id][brokerRack], maxGroupName)
}

var notPlain = regexp.MustCompile(`[^\pL\pN._-]+`)

// plainName makes a name fit for a scenario and its comments.
func plainName(name string, longest int) string {
	return fmt.Sprintf("%.*s", longest, notPlain.ReplaceAllString(name, "_"))
}
