package director

import (
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/workloads"
)

func (d *director) header() history.Header {
	s := d.scenario
	return history.Header{
		Version: history.Version, Scenario: s.Name, Target: d.world.Target, Seed: s.Seed, Duration: s.Duration,
		Brokers: s.Cluster.Brokers, Config: s.Cluster.Config, Topics: d.topics(), Clients: d.declaredClients(),
		Expect: s.Expect, Allow: s.Allow, Polled: d.world.Server != nil,
	}
}

func (d *director) topics() []history.Topic {
	var topics []history.Topic
	for _, t := range d.scenario.Topics {
		topics = append(topics, history.Topic{
			Name: t.Name, Partitions: int32(t.Partitions), Replication: t.Replication, Config: t.Config,
		})
	}
	return topics
}

// declaredClients lists every client that has booted, and the lab's own.
func (d *director) declaredClients() []history.Client {
	var clients []history.Client
	for _, c := range d.clients {
		clients = append(clients, c.Client)
	}
	return append(clients,
		history.Client{Name: labName, Role: history.RoleLab, Config: workloads.SentinelConfig()},
		history.Client{Name: proberName, Role: history.RoleLab})
}
