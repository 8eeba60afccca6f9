package director

import (
	"slices"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/workloads"
)

func (d *director) header() history.Header {
	s := d.scenario
	ofNodes := map[string]map[string]string{}
	for name, node := range s.Cluster.Nodes {
		ofNodes[name] = node.Config
	}
	return history.Header{
		Version: history.Version, Scenario: s.Name, Target: d.target.Abilities().Name, Seed: s.Seed, Duration: s.Duration, WarmUp: s.WarmUp,
		Brokers: s.Cluster.Brokers, BrokerIDs: d.nodes.BrokerIDs(), Config: s.Cluster.Config, NodeConfig: ofNodes,
		Topics: d.topics(), Clients: d.declaredClients(),
		Expect: s.Expect, Allow: s.Allow, Objectives: s.Objectives, Polled: d.target.Abilities().Polled,
	}
}

// topics is a copy, which the caller may change.
func (d *director) topics() []history.Topic { return slices.Clone(d.nodes.Topics) }

// declaredClients lists every client that has booted, and the lab's own.
func (d *director) declaredClients() []history.Client {
	var clients []history.Client
	for _, c := range d.clients {
		clients = append(clients, c.Client)
	}
	return append(clients,
		history.Client{Name: cluster.DirectorName, Role: history.RoleLab, Config: workloads.SentinelConfig()},
		history.Client{Name: proberName, Role: history.RoleLab})
}
