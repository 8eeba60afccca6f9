package director

import (
	"slices"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/workloads"
)

func (d *director) header() history.Header {
	s := d.scenario
	return history.Header{
		Version: history.Version, Scenario: s.Name, Target: d.target.Abilities().Name, Seed: s.Seed, Duration: s.Duration, WarmUp: s.WarmUp,
		Brokers: s.Cluster.Brokers, BrokerIDs: d.nodes.BrokerIDs(), Config: d.nodes.Config, NodeConfig: d.nodes.NodeConfig,
		Topics: d.nodes.Topics, Clients: d.declaredClients(), Service: d.service.declaration(),
		Expect: s.Expect, Allow: s.Allow, Objectives: s.Objectives, Polled: d.target.Abilities().Polled,
	}
}

// topics lists those whose every record the lab knows, which leaves out a service's output. The caller may change it.
func (d *director) topics() []history.Topic {
	return slices.DeleteFunc(slices.Clone(d.nodes.Topics), func(t history.Topic) bool { return d.service != nil && t.Name == d.service.Writes })
}

// declaredClients lists every client that has booted, and the lab's own.
func (d *director) declaredClients() []history.Client {
	var clients []history.Client
	for _, c := range d.clients {
		clients = append(clients, c.Client)
	}
	if d.service != nil && d.service.Reads != "" {
		clients = append(clients, history.Client{Name: history.FeederName, Role: history.RoleProducer, Topic: d.service.Reads})
	}
	return append(clients,
		history.Client{Name: cluster.DirectorName, Role: history.RoleLab, Config: workloads.SentinelConfig()},
		history.Client{Name: proberName, Role: history.RoleLab})
}
