package scenarios

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/checkers"
)

// TriedCure is what a cure did to a run, on the same seed.
type TriedCure struct {
	// Changes says what was changed, such as "min.insync.replicas=2 on orders".
	Changes []string         `json:"changes"`
	Before  checkers.Outcome `json:"before"`
	After   checkers.Outcome `json:"after"`
	// Bought and Cost name the figures that clearly fell and rose, such as "lost 120 to 0".
	Bought []string `json:"bought"`
	Cost   []string `json:"cost"`
	// Works says that what it was meant for is gone. In an assessment, a wait need only be clearly shorter.
	Works bool `json:"works"`
}

// NewTriedCure compares two outcomes. It leaves Works to the caller.
func NewTriedCure(changes []string, before, after checkers.Outcome) TriedCure {
	c := TriedCure{Changes: changes, Before: before, After: after, Bought: []string{}, Cost: []string{}}
	for _, g := range checkers.Gauges() {
		change := fmt.Sprintf("%s %s to %s", g.Title, g.Write(g.Of(before)), g.Write(g.Of(after)))
		if g.IsClearlyBelow(after, before) {
			c.Bought = append(c.Bought, change)
		} else if g.IsClearlyBelow(before, after) {
			c.Cost = append(c.Cost, change)
		}
	}
	return c
}

// String is three sentences.
func (c TriedCure) String() string {
	list := func(figures []string) string {
		if len(figures) == 0 {
			return "nothing in this run"
		}
		return strings.Join(figures, ", ")
	}
	tried := "Tried"
	if !c.Works {
		tried = "Tried in vain"
	}
	return fmt.Sprintf("%s: %s. Bought: %s. Cost: %s.", tried, strings.Join(c.Changes, "; "), list(c.Bought), list(c.Cost))
}

// WithSettings is a copy of s in which a cure's settings hold.
func WithSettings(s Scenario, settings []checkers.Setting) Scenario {
	s.Topics, s.Producers, s.Consumers, s.Pipelines = slices.Clone(s.Topics), slices.Clone(s.Producers), slices.Clone(s.Consumers), slices.Clone(s.Pipelines)
	s.Cluster.Nodes = maps.Clone(s.Cluster.Nodes)
	for _, setting := range settings {
		for _, config := range configsIn(&s, setting) {
			own := Config{}
			maps.Copy(own, *config)
			own[setting.Name], *config = setting.Value, own
		}
		for name, node := range s.Cluster.Nodes {
			if setting.Scope == checkers.ClusterScope {
				node.Config = maps.Clone(node.Config)
				delete(node.Config, setting.Name)
				s.Cluster.Nodes[name] = node
			}
		}
	}
	return s
}

func configsIn(s *Scenario, setting checkers.Setting) (configs []*Config) {
	switch setting.Scope {
	case checkers.ClusterScope:
		return []*Config{&s.Cluster.Config}
	case checkers.TopicScope:
		if i := slices.IndexFunc(s.Topics, func(t Topic) bool { return t.Name == setting.Topic }); i >= 0 {
			configs = append(configs, &s.Topics[i].Config)
		}
		return configs
	case checkers.ProducerScope:
		for i := range s.Producers {
			configs = append(configs, &s.Producers[i].Config)
		}
	case checkers.ConsumerScope:
		for i := range s.Consumers {
			configs = append(configs, &s.Consumers[i].Config)
		}
	}
	for i := range s.Pipelines {
		configs = append(configs, &s.Pipelines[i].Config)
	}
	return configs
}

// tryCure is nil for a finding that no settings cure, or whose scenario cannot take them.
func tryCure(ctx context.Context, f Finding) (*TriedCure, error) {
	settings := f.Anomaly.Cure.Settings
	cured := WithSettings(f.Scenario, settings)
	if len(settings) == 0 || Validate(&cured) != nil {
		return nil, nil
	}
	before, err := Run(ctx, &f.Scenario, Options{})
	if err != nil {
		return nil, err
	}
	after, err := Run(ctx, &cured, Options{})
	if err != nil {
		return nil, err
	}
	var changes []string
	for _, setting := range settings {
		changes = append(changes, setting.String())
	}
	tried := NewTriedCure(changes, before.Result.Outcome, after.Result.Outcome)
	if tried.Works = after.Result.Count(f.Anomaly.Kind) == 0; f.Objective != nil {
		tried.Works = !slices.ContainsFunc(after.Result.Missed(), func(o checkers.Objective) bool { return o.Name == f.Objective.Name })
	}
	return &tried, nil
}
