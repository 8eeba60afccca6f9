package draw

import (
	"fmt"
	"slices"

	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

func (n *nemesis) chooseTargets() {
	n.ids = spec.ClusterSpec(n.scenario).BrokerIDs()
	n.victim = n.anyBroker()
	n.favourite = n.victim
	if len(n.scenario.Topics) > 0 {
		n.topic = oneOf(n.dice, n.scenario.Topics...)
		n.partition = fmt.Sprintf("%s/%d", n.topic.Name, n.IntN(n.topic.Partitions))
		n.favourite = oneOf(n.dice, n.victim, n.leader())
	}
}

func (n *nemesis) isReplicated() bool { return n.topic.Replication > 1 }
func (n *nemesis) leader() string     { return "leader(" + n.partition + ")" }
func (n *nemesis) follower() string   { return "follower(" + n.partition + ")" }
func (n *nemesis) followers() string  { return "followers(" + n.partition + ")" }

func (n *nemesis) anyBroker() string { return fault.BrokerName(oneOf(n.dice, n.ids...)) }

// broker is a selector for one broker, or now and then for several.
func (n *nemesis) broker() string {
	if n.chance(35) {
		return n.favourite
	}
	choices := []string{n.victim, n.victim, n.victim, n.victim, "any-broker", n.anyBroker()}
	if n.chance(30) {
		choices = append(choices, "brokers")
	}
	if zones := n.scenario.Cluster.Zones.Names; len(zones) > 0 && (n.scenario.Budget.Brokers == 0 || n.scenario.Budget.Zones > 0) {
		choices = append(choices, slices.Repeat([]string{"brokers(" + oneOf(n.dice, zones...) + ")"}, 4)...)
	}
	if n.partition != "" {
		choices = append(choices, slices.Repeat([]string{n.leader()}, 5)...)
	}
	if n.isReplicated() {
		choices = append(choices, n.follower(), n.followers())
	}
	if len(n.transactors()) > 0 {
		choices = append(choices, n.transactionCoordinator())
	}
	for _, c := range n.groups() {
		choices = append(choices, "coordinator("+c.Group+")")
	}
	return oneOf(n.dice, choices...)
}

// server is like broker, and may pick controllers too.
func (n *nemesis) server() string {
	if n.chance(15) {
		return oneOf(n.dice, "active-controller", "active-controller", "controllers")
	}
	return n.broker()
}

func (n *nemesis) groups() []spec.Consumer {
	return slices.DeleteFunc(spec.Readers(n.scenario), func(c spec.Consumer) bool { return c.Group == "" })
}

func (n *nemesis) member() string { return n.memberOf(oneOf(n.dice, n.groups()...)) }

func (n *nemesis) memberOf(c spec.Consumer) string {
	return fmt.Sprintf("%s-%d", c.Name, n.between(1, c.Count))
}

// clients names the first client of each entry.
func (n *nemesis) clients() []string {
	var names []string
	for _, p := range n.scenario.Producers {
		names = append(names, p.Name+"-1")
	}
	for _, c := range spec.Readers(n.scenario) {
		names = append(names, c.Name+"-1")
	}
	return names
}
