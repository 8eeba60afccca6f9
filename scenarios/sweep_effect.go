package scenarios

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/brokerlab/brokerlab/internal/settings"
)

var settingPath = regexp.MustCompile(`^\s*([a-z]+)(?:\.[^.]+)??\.config\.(\S+)`)

// checkEffect refuses to vary a setting that changes no combination. Equal rows would read as "this does not help".
func checkEffect(path string, combinations []Combination) error {
	parts := settingPath.FindStringSubmatch(path)
	if parts == nil {
		return nil
	}
	var why string
	for _, c := range combinations {
		if why = whyNoEffect(c.Scenario, parts[1], parts[2]); why == "" {
			return nil
		}
	}
	return fmt.Errorf("varying %s would compare a run with itself: %s", path, why)
}

// whyNoEffect is empty if a setting of the cluster, the topics, or a kind of client has an effect.
func whyNoEffect(s *Scenario, owner, name string) string {
	catalogs := map[string][]*settings.Catalog{
		"cluster": {settings.Broker}, "topics": {settings.Topic}, "producers": {settings.Producer}, "consumers": {settings.Consumer},
		"pipelines": {settings.Producer, settings.Consumer},
	}
	if !slices.ContainsFunc(catalogs[owner], func(c *settings.Catalog) bool {
		d, _ := c.Lookup(name)
		return d.Is(settings.Effective)
	}) {
		return "it has no effect in brokerlab"
	}
	switch owner {
	case "topics":
		if !slices.ContainsFunc(s.Topics, func(t Topic) bool { return settings.Topic.Overruling(name, t.Config) == "" }) {
			return settings.Topic.Overruling(name, s.Topics[0].Config) + " overrules it"
		}
	case "cluster":
		if other := settings.Broker.Overruling(name, s.Cluster.Config); other != "" {
			return other + " overrules it"
		}
		d, isDefault := settings.TopicSettingOf(name)
		inherits := func(t Topic) bool {
			_, hasOwn := t.Config[d.Name]
			return !hasOwn && settings.Topic.Overruling(d.Name, t.Config) == ""
		}
		if isDefault && !slices.ContainsFunc(s.Topics, inherits) {
			return "every topic overrides it; vary topics.config." + d.Name + " instead"
		}
	}
	return ""
}
