package assess

import (
	"context"
	"fmt"
	"slices"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/scenarios"
)

// remedy is a cure for one topic.
type remedy struct {
	settings []checkers.Setting
	// replicas, unless it is nil, places the topic anew, and placement says how.
	replicas  [][]int32
	placement string
}

func (r remedy) isEmpty() bool { return len(r.settings) == 0 && r.replicas == nil }

func ofTopic(topic, name, value string) checkers.Setting {
	return checkers.Setting{Scope: checkers.TopicScope, Topic: topic, Name: name, Value: value}
}

// remediesForLoss begins with the cheapest. The last makes every replica sync every write, and the producers wait for that.
func (l layout) remediesForLoss(i *ill, harm checkers.Anomaly) []remedy {
	topic, own := i.cell.Name, slices.Clone(harm.Cure.Settings)
	for j := range own {
		if own[j].Scope == checkers.TopicScope { // It was worked out for the first topic with this permit.
			own[j].Topic = topic
		}
	}
	safe := []checkers.Setting{{Scope: checkers.ProducerScope, Name: "acks", Value: "all"}, ofTopic(topic, "unclean.leader.election.enable", "false")}
	synced := remedy{settings: append(slices.Clone(safe), ofTopic(topic, "flush.messages", "1"))}
	spread := l.spread(topic)
	if spread.replicas != nil && len(spread.replicas[0]) > 2 {
		spread.settings = append(safe, ofTopic(topic, "min.insync.replicas", "2"))
	}
	all := []remedy{{settings: own}, spread, synced}
	if l.exposure(i) != "" || len(l.topic(topic).Replicas[i.cell.Partitions[0]]) == 1 {
		all = []remedy{spread, {settings: own}, synced}
	}
	for j := range all {
		all[j].settings = slices.DeleteFunc(all[j].settings, l.holdsAlready)
	}
	return slices.DeleteFunc(all, remedy.isEmpty)
}

// holdsAlready also takes a higher min.insync.replicas for the one that is asked for.
func (l layout) holdsAlready(s checkers.Setting) bool {
	switch s.Scope {
	case checkers.TopicScope:
		values := settings.TopicValues(l.topic(s.Topic).Config, l.base.Cluster.Config)
		return values.String(s.Name) == s.Value || s == ofTopic(s.Topic, "min.insync.replicas", "2") && values.Int(s.Name) > 2
	case checkers.ProducerScope:
		return !slices.ContainsFunc(l.base.Producers, func(p scenarios.Producer) bool { return settings.Producer.Values(p.Config).String(s.Name) != s.Value })
	}
	return false
}

func (l layout) remediesForWait(i *ill, outages []checkers.Outage) []remedy {
	var r remedy
	for _, o := range outages {
		if cause := o.Longest().Cause; cause == checkers.Leaderless || cause == checkers.TooFewReplicas {
			r = l.spread(i.cell.Name)
		}
	}
	for _, o := range outages {
		r.settings = append(r.settings, o.Cure().Settings...)
	}
	return slices.DeleteFunc([]remedy{r}, remedy.isEmpty)
}

// spread gives each partition of a topic three replicas, in as many zones as there are. It keeps those that it can,
// and is empty if there is nothing to gain.
func (l layout) spread(topic string) remedy {
	const enough = 3
	brokers, before := l.nodes.BrokerIDs(), l.topic(topic).Replicas
	placed, moved := make([][]int32, len(before)), []int32{}
	for partition, old := range before {
		turn := partition % len(brokers)
		candidates := slices.Concat(old, brokers[turn:], brokers[:turn])
		var ids []int32
		for _, sameZoneWillDo := range []bool{false, true} {
			for _, id := range candidates {
				crowds := !sameZoneWillDo && slices.ContainsFunc(ids, func(other int32) bool { return l.zoneOf(other) == l.zoneOf(id) })
				if len(ids) < max(enough, len(old)) && !slices.Contains(ids, id) && !crowds {
					ids = append(ids, id)
				}
			}
		}
		if placed[partition] = old; len(ids) > len(old) || l.countZones(ids) > l.countZones(old) {
			placed[partition], moved = ids, append(moved, int32(partition))
		}
	}
	if len(moved) == 0 {
		return remedy{}
	}
	first := placed[moved[0]]
	text := fmt.Sprintf("%d replicas for %s", len(first), Cell{Name: topic, Partitions: moved}.Place())
	if len(l.nodes.Zones.Names) > 1 {
		text += fmt.Sprintf(", in %d zones", l.countZones(first))
	}
	return remedy{replicas: placed, placement: text}
}

func (l layout) countZones(ids []int32) int {
	zones := map[string]bool{}
	for _, id := range ids {
		zones[l.zoneOf(id)] = true
	}
	return len(zones)
}

// trial is one run with the next remedies of some of its cells, which are all losing or all slow. The two are kept
// apart, so that shorter timeouts take no credit for a record that was saved.
type trial struct {
	ills  []*ill
	cured *run
	// shared are the changes that reach every topic.
	shared []string
}

// cure tries remedies in rounds, until each cell has one that works or none left.
func (a *assessment) cure(ctx context.Context, ills []*ill) error {
	for round := 1; ; round++ {
		trials := plan(ills)
		if len(trials) == 0 {
			return nil
		}
		var runs []*run
		for _, t := range trials {
			if t.prepare(); scenarios.Validate(&t.cured.scenario) == nil {
				runs = append(runs, t.cured)
			}
		}
		if err := a.play(ctx, runs); err != nil {
			return err
		}
		for _, t := range trials {
			for _, i := range t.ills {
				if slices.Contains(runs, t.cured) {
					t.record(i, round)
				}
				if i.remedies = i.remedies[1:]; i.cell.Cure != nil && i.cell.Cure.Works {
					i.remedies = nil
				}
			}
		}
	}
}

func plan(ills []*ill) (trials []*trial) {
	for _, i := range ills {
		if len(i.remedies) == 0 {
			continue
		}
		at := slices.IndexFunc(trials, func(t *trial) bool { return t.ills[0].run == i.run && t.ills[0].cell.Status == i.cell.Status })
		if at < 0 {
			at, trials = len(trials), append(trials, &trial{})
		}
		trials[at].ills = append(trials[at].ills, i)
	}
	return trials
}

func (t *trial) prepare() {
	t.cured = new(*t.ills[0].run)
	for _, i := range t.ills {
		r := i.remedies[0]
		s := scenarios.WithSettings(t.cured.scenario, r.settings)
		if r.replicas != nil {
			topic := &s.Topics[slices.IndexFunc(s.Topics, func(t scenarios.Topic) bool { return t.Name == i.cell.Name })]
			topic.Replicas, topic.Replication = r.replicas, 0
		}
		t.cured.scenario = s
		for _, setting := range r.settings {
			if setting.Scope != checkers.TopicScope {
				t.shared = append(t.shared, setting.String())
			}
		}
	}
}

func (t *trial) record(i *ill, round int) {
	r, topic := i.remedies[0], i.cell.Name
	var changes []string
	if r.replicas != nil {
		changes = append(changes, r.placement)
	}
	for _, setting := range r.settings {
		changes = append(changes, setting.String())
	}
	before, after := i.run.result.OfTopic(topic), t.cured.result.OfTopic(topic)
	tried := scenarios.NewTriedCure(checkers.Distinct(append(changes, t.shared...)), before, after)
	status := statusIn(t.cured.result, topic)
	tried.Works = gravity(status) < gravity(i.cell.Status) && status != Unwritten ||
		status == Slow && slices.ContainsFunc(excesses(i.run.result, topic), func(g checkers.Gauge) bool { return g.IsClearlyBelow(after, before) })
	i.cell.Cure, i.cured, i.curedSuffix = &tried, t.cured, "-cured"
	if i.cell.Status == Slow {
		i.curedSuffix = "-faster"
	}
	if round > 1 {
		i.curedSuffix += fmt.Sprint("-", round)
	}
}
