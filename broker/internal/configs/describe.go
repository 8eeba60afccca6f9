// Package configs is the settings of topics and brokers as the admin APIs show them: where each value comes from,
// and which may change while a broker runs.
package configs

import (
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/internal/settings"
)

// Entry is a setting as DescribeConfigs shows it.
type Entry = kmsg.DescribeConfigsResponseResourceConfig

type synonym = kmsg.DescribeConfigsResponseResourceConfigConfigSynonym

// Node is the settings of one node, layer by layer.
type Node struct {
	own, cluster, file, inForce map[string]string
}

// OfNode joins a node's file with the dynamic settings in an image.
func OfNode(image *metadata.Image, id int32, file map[string]string) Node {
	n := Node{cluster: image.BrokerConfig(metadata.AllBrokers), file: file, inForce: image.BrokerSettings(id, file)}
	if id != metadata.AllBrokers {
		n.own = image.BrokerConfig(id)
	}
	return n
}

// Topic is every setting of a topic that was given config. As in Kafka, an internal one is listed only if it is set.
func (n Node) Topic(config map[string]string) []Entry {
	values := settings.TopicValues(config, n.inForce)
	var entries []Entry
	for _, d := range settings.Topic.All() {
		var synonyms []synonym
		if value, given := config[d.Name]; given {
			synonyms = append(synonyms, synonym{Name: d.Name, Value: &value, Source: kmsg.ConfigSourceDynamicTopicConfig})
		} else if d.Is(settings.Internal) {
			continue
		}
		if len(d.Synonyms) > 0 {
			synonyms = append(synonyms, n.synonyms(d.Synonyms[0])...)
		}
		entries = append(entries, newEntry(d, new(values.String(d.Name)), synonyms))
	}
	return entries
}

// Broker is every setting of the node.
func (n Node) Broker() []Entry {
	var entries []Entry
	for _, d := range settings.Broker.All() {
		if _, given := n.inForce[d.Name]; !d.Is(settings.Older) && (given || !d.Is(settings.Internal|settings.DynamicOnly)) {
			entries = append(entries, n.brokerEntry(d, n.inForce))
		}
	}
	return entries
}

// ClusterDefaults is the dynamic settings that were given for all brokers.
func (n Node) ClusterDefaults() []Entry {
	n.own = nil
	var entries []Entry
	for _, name := range slices.Sorted(maps.Keys(n.cluster)) {
		entries = append(entries, n.brokerEntry(brokerDefinition(name), n.cluster))
	}
	return entries
}

// Group is the settings of any consumer group, all of which are the broker's.
func (n Node) Group() []Entry {
	var entries []Entry
	for _, name := range []string{"consumer.assignment.interval.ms", "consumer.heartbeat.interval.ms", "consumer.session.timeout.ms"} {
		entry := n.brokerEntry(brokerDefinition("group."+name), n.inForce)
		entry.Name, entry.ReadOnly = name, true
		entries = append(entries, entry)
	}
	return entries
}

func (n Node) brokerEntry(d settings.Definition, given map[string]string) Entry {
	value := defaultOf(d)
	if text, ok := given[d.Name]; ok {
		value = new(strings.TrimSpace(text))
	}
	entry := newEntry(d, value, n.synonyms(d.Name))
	entry.ReadOnly = !d.Is(settings.Dynamic)
	return entry
}

// synonyms is every value that a broker setting has under any of its names, by precedence. As in Kafka the list
// starts at the setting's own name, so a retention.ms that comes from log.retention.hours shows as a default.
func (n Node) synonyms(name string) []synonym {
	names := namesOf(name)
	var found []synonym
	for _, layer := range []struct {
		given  map[string]string
		source kmsg.ConfigSource
	}{
		{n.own, kmsg.ConfigSourceDynamicBrokerConfig},
		{n.cluster, kmsg.ConfigSourceDynamicDefaultBrokerConfig},
		{n.file, kmsg.ConfigSourceStaticBrokerConfig},
	} {
		for _, name := range names {
			if value, ok := layer.given[name]; ok {
				found = append(found, synonym{Name: name, Value: &value, Source: layer.source})
			}
		}
	}
	for _, name := range names {
		if value := defaultOf(brokerDefinition(name)); value != nil {
			found = append(found, synonym{Name: name, Value: value, Source: kmsg.ConfigSourceDefaultConfig})
		}
	}
	if first := slices.IndexFunc(found, func(s synonym) bool { return s.Name == name }); first >= 0 {
		return found[first:]
	}
	return nil
}

// namesOf is the names of a broker setting that may be given in several units, by precedence.
func namesOf(name string) []string {
	if d, ok := settings.TopicSettingOf(name); ok {
		return d.Synonyms
	}
	return []string{name}
}

func brokerDefinition(name string) settings.Definition {
	d, _ := settings.Broker.Lookup(name)
	return d
}

func defaultOf(d settings.Definition) *string {
	if !d.HasDefault {
		return nil
	}
	return &d.Default
}
func newEntry(d settings.Definition, value *string, synonyms []synonym) Entry {
	entry := Entry{
		Name: d.Name, Value: value, Source: kmsg.ConfigSourceDefaultConfig, ConfigSynonyms: synonyms,
		ConfigType: wireType(d.Type), IsSensitive: d.Type == settings.Password,
	}
	if len(synonyms) > 0 {
		entry.Source = synonyms[0].Source
	}
	entry.IsDefault = entry.Source == kmsg.ConfigSourceDefaultConfig
	if entry.IsSensitive {
		entry.Value = nil
		for i := range synonyms {
			synonyms[i].Value = nil
		}
	}
	return entry
}

// wireType relies on the protocol's numbering of the types, from 1.
func wireType(t settings.Type) kmsg.ConfigType {
	return kmsg.ConfigType(1 + slices.Index([]settings.Type{
		settings.Boolean, settings.String, settings.Int, settings.Short, settings.Long, settings.Double,
		settings.List, settings.Class, settings.Password,
	}, t))
}
