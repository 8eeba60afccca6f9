package assess

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/scenarios"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

// layout is a scenario without its faults, and where everything stands in it.
type layout struct {
	base  scenarios.Scenario
	nodes cluster.Spec
}

// groupWarmUp is enough for a group to form under Kafka's defaults.
const groupWarmUp = 8 * time.Second

func newLayout(s scenarios.Scenario) layout {
	s = spec.WithDefaults(s)
	s.Faults, s.Expect, s.Heal, s.Budget, s.MaxSteps = nil, nil, "", scenarios.Budget{}, 0
	l := layout{base: s, nodes: spec.ClusterSpec(s)}
	if l.base.WarmUp = max(s.WarmUp, time.Second); len(l.nodes.Scope().Groups()) > 0 {
		l.base.WarmUp = max(s.WarmUp, groupWarmUp)
	}
	return l
}

// pinPlacement writes down where the controller puts the partitions that the scenario does not place. Every run then
// has the same brokers in the same roles.
func (l *layout) pinPlacement(ctx context.Context) error {
	if !slices.ContainsFunc(l.base.Topics, func(t scenarios.Topic) bool { return len(t.Replicas) == 0 }) {
		return nil
	}
	brief := scenarios.Scenario{Seed: l.base.Seed, Duration: time.Millisecond, Cluster: l.base.Cluster, Topics: l.base.Topics}
	brief.Cluster.Zones = l.serverZones()
	played, err := scenarios.Run(ctx, &brief, scenarios.Options{})
	if err != nil {
		return err
	}
	account := fold.Of(played.History)
	for i, t := range l.base.Topics {
		l.base.Topics[i].Replicas = nil
		for _, tp := range (history.Topic{Name: t.Name, Partitions: int32(t.Partitions)}).All() {
			state, _ := account.Partition(tp).Changes.At(0)
			l.base.Topics[i].Replicas = append(l.base.Topics[i].Replicas, state.Replicas)
		}
	}
	return nil
}

// serverZones lists the brokers and controllers of each zone.
func (l layout) serverZones() scenarios.Zones {
	zones := scenarios.Zones{Names: l.nodes.Zones.Names}
	for _, server := range l.nodes.Servers() {
		if zone := l.nodes.ZoneOf(server.Name); zone != "" {
			if zones.Nodes == nil {
				zones.Nodes = map[string][]string{}
			}
			zones.Nodes[zone] = append(zones.Nodes[zone], server.Name)
		}
	}
	return zones
}

func (l layout) zoneOf(id int32) string { return l.nodes.ZoneOf(fault.BrokerName(id)) }

func (l layout) topic(name string) scenarios.Topic {
	return l.base.Topics[slices.IndexFunc(l.base.Topics, func(t scenarios.Topic) bool { return t.Name == name })]
}

func (l layout) replicasOf(tp event.TopicPartition) []int32 {
	return l.topic(tp.Topic).Replicas[tp.Partition]
}

// alikeBrokers puts together those whose loss is the same to every topic: they have the same settings and the same
// part in the quorum, and lead and follow partitions of the same topics and sizes.
func (l layout) alikeBrokers() (sets [][]int32) {
	index := map[string]int{}
	for _, server := range l.nodes.Servers()[:l.nodes.Brokers] {
		roles := map[string]bool{}
		for _, t := range l.base.Topics {
			for _, ids := range t.Replicas {
				if place := slices.Index(ids, server.ID); place >= 0 {
					roles[fmt.Sprint(t.Name, " ", len(ids), place == 0)] = true
				}
			}
		}
		key := fmt.Sprint(server.Voter, l.nodes.NodeConfig[server.Name], slices.Sorted(maps.Keys(roles)))
		if _, known := index[key]; !known {
			index[key], sets = len(sets), append(sets, nil)
		}
		sets[index[key]] = append(sets[index[key]], server.ID)
	}
	return sets
}

// leaders is a few brokers that between them lead some partition of every topic.
func (l layout) leaders() (cover []int32) {
	leads := func(id int32) func(scenarios.Topic) bool {
		return func(t scenarios.Topic) bool {
			return slices.ContainsFunc(t.Replicas, func(ids []int32) bool { return ids[0] == id })
		}
	}
	for left := l.base.Topics; len(left) > 0; {
		without := func(id int32) []scenarios.Topic { return slices.DeleteFunc(slices.Clone(left), leads(id)) }
		best := slices.MinFunc(l.nodes.BrokerIDs(), func(a, b int32) int { return len(without(a)) - len(without(b)) })
		cover, left = append(cover, best), without(best)
	}
	return cover
}

// closestPair is the two brokers that share the most partitions. It needs two brokers.
func (l layout) closestPair() (closest [2]int32) {
	shared := map[[2]int32]int{}
	closest = [2]int32(l.nodes.BrokerIDs())
	for _, t := range l.base.Topics {
		for _, ids := range t.Replicas {
			for _, follower := range ids[1:] {
				pair := [2]int32{follower, ids[0]}
				if shared[pair]++; shared[pair] > shared[closest] {
					closest = pair
				}
			}
		}
	}
	return closest
}

// longestOf is the highest value that any broker or controller has for a time.
func (l layout) longestOf(name string) (longest time.Duration) {
	for _, server := range l.nodes.Servers() {
		longest = max(longest, settings.Broker.Values(l.nodes.ConfigOf(server.Name)).Millis(name))
	}
	return longest
}
