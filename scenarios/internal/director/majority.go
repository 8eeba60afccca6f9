package director

import (
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/workloads"
)

// healMajority requires a write to each partition that can be served without a minority, and then heals that too.
func (d *director) healMajority(patience time.Duration, then func()) {
	dead := d.cluster.HealMajority()
	if len(dead) == 0 {
		then()
		return
	}
	configs := map[string]settings.Values{}
	for _, t := range d.scenario.Topics {
		configs[t.Name] = settings.TopicValues(t.Config, d.scenario.Cluster.Config)
	}
	excused := func(tp event.TopicPartition) bool {
		state, known := d.cluster.View().Partition(tp)
		return known && !canServe(configs[tp.Topic], state, d.cluster.View().LastLeader(tp), dead)
	}
	workloads.RequireWrites(d.sentinelEnv(), d.topics(), patience, excused, func() {
		d.cluster.HealAll()
		then()
	})
}

// canServe reports whether Kafka could yet take an acks=all write while some brokers stay dead. A dead leader is no
// reason to say no: the controller has to replace it, or else to decide that there is none.
func canServe(topic settings.Values, state event.PartitionChanged, lastLeader int32, dead []int32) bool {
	isDead := func(id int32) bool { return slices.Contains(dead, id) }
	if state.LacksReplicas(topic.Int("min.insync.replicas"), isDead) {
		return false
	}
	return state.Leader != event.NoLeader ||
		slices.ContainsFunc(state.Electable([]int32{lastLeader}, topic.Bool("unclean.leader.election.enable")), func(id int32) bool { return !isDead(id) })
}
