package director

import (
	"maps"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
	"github.com/brokerlab/brokerlab/workloads"
)

const instanceID = "group.instance.id"

// groups lists the consumer groups, each with the topics that any of its members reads.
func (d *director) groups() []workloads.Group {
	var groups []workloads.Group
	readers := spec.Readers(d.scenario)
	for _, name := range d.nodes.Scope().Groups() {
		unread := func(t history.Topic) bool {
			return !slices.ContainsFunc(readers, func(c spec.Consumer) bool { return c.Group == name && slices.Contains(c.AllTopics(), t.Name) })
		}
		if topics := slices.DeleteFunc(d.topics(), unread); len(topics) > 0 { // A service's group has none of the lab's readers.
			groups = append(groups, workloads.Group{Name: name, Topics: topics})
		}
	}
	return groups
}

// consumerConfig gives a consumer its zone as its rack. It makes a guest a dynamic member, since a static one would not
// leave when its fault is undone.
func (d *director) consumerConfig(name string, given spec.Config) spec.Config {
	config := spec.Config{}
	if zone := d.nodes.ZoneOf(name); zone != "" {
		config["client.rack"] = zone
	}
	if maps.Copy(config, given); fault.IsGuest(name) {
		delete(config, instanceID)
	}
	return config
}

// effectiveConfig adds to a consumer's settings what the lab's client changes, since a history is read with Kafka's
// own defaults, and two members with one instance id would be taken to fence each other.
func effectiveConfig(name string, given spec.Config) spec.Config {
	config := spec.Config{"auto.offset.reset": "earliest"}
	maps.Copy(config, given)
	if id := given[instanceID]; id != "" {
		config[instanceID] = id + "-" + name
	}
	return config
}

// drainGroups lets the members work until their groups have committed past the sentinels, and then closes them.
func (d *director) drainGroups(ends []workloads.End, patience time.Duration, then func()) {
	groups := slices.DeleteFunc(d.groups(), d.isPipelineGroup)
	if len(groups) == 0 {
		then()
		return
	}
	leave := func(c *client, done func()) { c.consumer.Close(done) }
	workloads.DrainGroups(d.labEnv(d.host, cluster.DirectorName, 1), groups, ends, patience, func() {
		d.await(func() bool { return len(d.finish((*client).isMember, leave)) == 0 }, then)
	})
}
