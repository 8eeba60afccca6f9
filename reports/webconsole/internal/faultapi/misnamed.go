package faultapi

import (
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/internal/cluster"
	"github.com/brokerlab/brokerlab/internal/cluster/loopback"
	"github.com/brokerlab/brokerlab/internal/host"
)

// misnamed looks, in a fault that found nobody, for a node, topic or partition that does not exist. The cluster takes
// those for ones that are yet to come, but from a caller who does not wait they are typing mistakes.
func (a api) misnamed(fault loopback.Request) error {
	if slices.Contains([]string{"start", "reassign", "move-leader", "elect", "rebalance", "evict"}, fault.Verb) {
		return nil // Their objects are not selectors, or need not exist.
	}
	scope := a.scope()
	for _, name := range slices.Concat(fault.Who, fault.From, slices.Concat(fault.Sides...)) {
		if strings.HasPrefix(strings.TrimSpace(name), "coordinator") {
			continue // A scope knows only the groups of a scenario.
		}
		// Isolate takes every kind of selector.
		if err := scope.Check(cluster.Fault{Verb: "isolate", Who: []string{name}}); err != nil {
			return err
		}
	}
	return nil
}

// scope is what exists at present.
func (a api) scope() cluster.Scope {
	scope := cluster.Scope{Spec: cluster.Spec{Outsiders: true}, Topics: map[string]int{}}
	for _, node := range a.cluster.Nodes() {
		if node.Broker {
			scope.Spec.Brokers = max(scope.Spec.Brokers, int(node.ID))
		} else {
			scope.Spec.Controllers++
		}
	}
	_ = a.cluster.Do(func(_ host.Host, c *cluster.Cluster) { // A closed cluster has no topics.
		for p := range c.View().Partitions() {
			scope.Topics[p.Topic]++
		}
	})
	return scope
}
