package director

import (
	"maps"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
	"github.com/brokerlab/brokerlab/workloads"
)

// healMajority requires a write to each partition that can be served without a minority, and then heals that too.
func (d *director) healMajority(patience time.Duration, then func()) {
	dead := d.cluster.HealMajority()
	if len(dead) == 0 {
		then()
		return
	}
	rules := map[string]servingRules{}
	for _, t := range d.scenario.Topics {
		rules[t.Name] = servingRulesOf(d.scenario.Cluster, t)
	}
	excused := func(tp event.TopicPartition) bool {
		state, known := d.cluster.View().Partition(tp)
		return known && !rules[tp.Topic].canServe(state, d.cluster.View().LastLeader(tp), dead)
	}
	workloads.RequireWrites(d.sentinelEnv(), d.topics(), patience, excused, func() {
		d.cluster.HealAll()
		then()
	})
}

// servingRules is the settings that decide how many of a topic's replicas it can do without.
type servingRules struct {
	minISR           int
	uncleanElections bool
}

func servingRulesOf(c spec.Cluster, t spec.Topic) servingRules {
	// Both settings have the same name for a topic as for a broker.
	config := spec.Config{}
	maps.Copy(config, c.Config)
	maps.Copy(config, t.Config)
	values := settings.Broker.Values(config)
	return servingRules{values.Int("min.insync.replicas"), values.Bool("unclean.leader.election.enable")}
}

// canServe reports whether Kafka could yet take an acks=all write while some brokers stay dead. A dead leader is no
// reason to say no: the controller has to replace it, or else to decide that there is none.
func (r servingRules) canServe(state event.PartitionChanged, lastLeader int32, dead []int32) bool {
	isDead := func(id int32) bool { return slices.Contains(dead, id) }
	if state.LacksReplicas(r.minISR, isDead) {
		return false
	}
	return state.Leader != event.NoLeader ||
		slices.ContainsFunc(state.Electable([]int32{lastLeader}, r.uncleanElections), func(id int32) bool { return !isDead(id) })
}
