package shrink

import (
	"maps"
	"slices"

	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

// repeat makes an edit for as long as it can be kept.
func (k *shrinker) repeat(spare int, change edit) {
	for kept := true; kept; {
		kept = k.tryWithSeeds(spare, change)
	}
}

// oneFewer lowers a number that means its default when it is 0, and so must stay above that.
func oneFewer(n *int, current int) {
	if current > 1 {
		*n = current - 1
	}
}

func (k *shrinker) dropClients() {
	for i := range slices.Backward(k.best.scenario.Pipelines) {
		if !k.try(func(s *spec.Scenario) { s.Pipelines = slices.Delete(s.Pipelines, i, i+1) }) {
			k.repeat(0, func(s *spec.Scenario) { oneFewer(&s.Pipelines[i].Count, s.Pipelines[i].Count) })
		}
	}
	for i := range slices.Backward(k.best.scenario.Consumers) {
		if !k.try(func(s *spec.Scenario) { s.Consumers = slices.Delete(s.Consumers, i, i+1) }) {
			k.repeat(0, func(s *spec.Scenario) { oneFewer(&s.Consumers[i].Count, s.Consumers[i].Count) })
		}
	}
	for i := range slices.Backward(k.best.scenario.Producers) {
		if !k.try(func(s *spec.Scenario) { s.Producers = slices.Delete(s.Producers, i, i+1) }) {
			k.repeat(0, func(s *spec.Scenario) { oneFewer(&s.Producers[i].Count, s.Producers[i].Count) })
		}
	}
}

// dropNodes takes out topics, partitions, brokers and controllers.
func (k *shrinker) dropNodes() {
	for i := range slices.Backward(k.best.scenario.Topics) {
		if k.try(func(s *spec.Scenario) { s.Topics = slices.Delete(s.Topics, i, i+1) }) {
			continue
		}
		k.repeat(0, func(s *spec.Scenario) {
			t := &s.Topics[i]
			t.Partitions /= 2
			t.Replicas = t.Replicas[:len(t.Replicas)/2]
		})
	}
	k.repeat(spareSeeds, func(s *spec.Scenario) {
		oneFewer(&s.Cluster.Brokers, spec.WithDefaults(*s).Cluster.Brokers)
		s.Cluster.IDs = s.Cluster.IDs[:min(len(s.Cluster.IDs), s.Cluster.Brokers)]
		for i := range s.Topics {
			s.Topics[i].Replication = min(s.Topics[i].Replication, s.Cluster.Brokers)
		}
	})
	for _, controllers := range []int{0, 1} {
		k.tryWithSeeds(spareSeeds, func(s *spec.Scenario) { s.Cluster.Controllers = min(s.Cluster.Controllers, controllers) })
	}
}

func configs(s *spec.Scenario) []*spec.Config {
	var all []*spec.Config
	for i := range s.Pipelines {
		all = append(all, &s.Pipelines[i].Config)
	}
	for i := range s.Consumers {
		all = append(all, &s.Consumers[i].Config)
	}
	for i := range s.Producers {
		all = append(all, &s.Producers[i].Config)
	}
	for i := range s.Topics {
		all = append(all, &s.Topics[i].Config)
	}
	return append(all, &s.Cluster.Config)
}

// dropSettings puts settings back to Kafka's defaults. A broker's heartbeat stays for as long as its session does:
// a short session without it fences every broker in turn, which is a fault that the file would not show.
func (k *shrinker) dropSettings() {
	for i, config := range configs(new(k.best.scenario)) {
		deltaDebug(len(*config), func(from, to int) bool {
			kept := maps.Clone(*configs(&k.best.scenario)[i])
			for _, name := range slices.Sorted(maps.Keys(kept))[from:to] {
				delete(kept, name)
			}
			if kept["broker.session.timeout.ms"] != "" && kept["broker.heartbeat.interval.ms"] == "" &&
				k.best.scenario.Cluster.Config["broker.heartbeat.interval.ms"] != "" {
				return false
			}
			return k.try(func(s *spec.Scenario) { *configs(s)[i] = kept })
		})
	}
}

// dropOptions puts the scenario's own keys back to their defaults.
func (k *shrinker) dropOptions() {
	k.try(func(s *spec.Scenario) { s.MaxSteps = 0 })
	k.try(func(s *spec.Scenario) { s.Heal = "" })
	k.try(func(s *spec.Scenario) { s.Network = spec.Network{} })
	k.try(func(s *spec.Scenario) { s.Cluster.Zones = spec.Zones{} })
	k.try(func(s *spec.Scenario) { s.Cluster.StartTime = nil })
	k.try(func(s *spec.Scenario) { s.Cluster.RecoveryTime, s.Cluster.RequestTime = nil, nil })
	k.try(func(s *spec.Scenario) { s.WarmUp = 0 })
	k.try(func(s *spec.Scenario) { s.Disk = spec.Disk{} })
	for i := range k.best.scenario.Producers {
		k.try(func(s *spec.Scenario) { s.Producers[i].Keys, s.Producers[i].Size = 0, 0 })
		if t := k.best.scenario.Producers[i].Transaction; t != nil && !k.try(func(s *spec.Scenario) { s.Producers[i].Transaction = nil }) {
			k.try(func(s *spec.Scenario) { s.Producers[i].Transaction = &spec.Transaction{Records: t.Records} })
		}
	}
	for i := range k.best.scenario.Pipelines {
		k.try(func(s *spec.Scenario) { s.Pipelines[i].Processing = 0 })
	}
	for i := range k.best.scenario.Consumers {
		k.try(func(s *spec.Scenario) { s.Consumers[i].Processing, s.Consumers[i].HandOff = 0, false })
	}
}
