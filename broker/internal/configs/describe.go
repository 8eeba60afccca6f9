package configs

import (
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/settings"
)

// Entry is a setting as DescribeConfigs shows it.
type Entry = kmsg.DescribeConfigsResponseResourceConfig

type synonym = kmsg.DescribeConfigsResponseResourceConfigConfigSynonym

// DescribeTopic is every setting of a topic that was given config. As in Kafka, an internal one is listed only if it is set.
func (v *View) DescribeTopic(config map[string]string) []Entry {
	values := v.Topic(config)
	var entries []Entry
	for _, d := range settings.Topic.All() {
		value, synonyms := d.Type.Canonical(values.String(d.Name)), []synonym(nil)
		if _, given := config[d.Name]; given {
			synonyms = append(synonyms, synonym{Name: d.Name, Value: &value, Source: kmsg.ConfigSourceDynamicTopicConfig})
		} else if d.Is(settings.Internal) {
			continue
		}
		if len(d.Synonyms) > 0 {
			synonyms = append(synonyms, v.synonyms(d.Synonyms[0])...)
		}
		entries = append(entries, newEntry(d, &value, synonyms))
	}
	return entries
}

// DescribeBroker is every setting of the node.
func (v *View) DescribeBroker() []Entry {
	var entries []Entry
	for _, d := range settings.Broker.All() {
		if _, given := v.inForce[d.Name]; !d.Is(settings.Older) && (given || !d.Is(settings.Internal|settings.DynamicOnly)) {
			entries = append(entries, v.brokerEntry(d, v.inForce))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(v.inForce)) {
		_, isOwn := v.own[name]
		_, isDefault := v.cluster[name]
		if _, known := settings.Broker.Lookup(name); !known && (isOwn || isDefault) {
			entries = append(entries, v.brokerEntry(brokerDefinition(name), v.inForce))
		}
	}
	return entries
}

// DescribeClusterDefaults is the dynamic settings that were given for all brokers.
func (v *View) DescribeClusterDefaults() []Entry {
	defaults := View{cluster: v.cluster, file: v.file}
	var entries []Entry
	for _, name := range slices.Sorted(maps.Keys(v.cluster)) {
		entries = append(entries, defaults.brokerEntry(brokerDefinition(name), v.cluster))
	}
	return entries
}

// DescribeGroup is every setting of a group that was given config. An internal one is listed only if it is set, there or on the broker.
func (v *View) DescribeGroup(config map[string]string) []Entry {
	values := v.Group(config)
	var entries []Entry
	for _, d := range settings.Group.All() {
		value, synonyms := d.Type.Canonical(values.String(d.Name)), []synonym(nil)
		if _, given := config[d.Name]; given {
			synonyms = append(synonyms, synonym{Name: d.Name, Value: &value, Source: kmsg.ConfigSourceGroupConfig})
		} else if d.Is(settings.Internal) && !v.IsSet(d.Synonyms[0]) {
			continue
		}
		if len(d.Synonyms) > 0 {
			synonyms = append(synonyms, v.synonyms(d.Synonyms[0])...)
		} else {
			synonyms = append(synonyms, synonym{Name: d.Name, Value: defaultOf(d), Source: kmsg.ConfigSourceDefaultConfig})
		}
		entries = append(entries, newEntry(d, &value, synonyms))
	}
	return entries
}

func (v *View) brokerEntry(d settings.Definition, given map[string]string) Entry {
	value := defaultOf(d)
	if text, ok := given[d.Name]; ok {
		value = new(strings.TrimSpace(text))
	}
	entry := newEntry(d, value, v.synonyms(d.Name))
	entry.ReadOnly = !d.Is(settings.Dynamic)
	return entry
}

// synonyms is every value that a broker setting has under any of its names, by precedence. As in Kafka the list
// starts at the setting's own name, so a retention.ms that comes from log.retention.hours shows as a default.
func (v *View) synonyms(name string) []synonym {
	names := namesOf(name)
	var found []synonym
	for _, layer := range []struct {
		given  map[string]string
		source kmsg.ConfigSource
	}{
		{v.own, kmsg.ConfigSourceDynamicBrokerConfig},
		{v.cluster, kmsg.ConfigSourceDynamicDefaultBrokerConfig},
		{v.file, kmsg.ConfigSourceStaticBrokerConfig},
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

// brokerDefinition has no type for a plug-in's setting, which may therefore be a secret.
func brokerDefinition(name string) settings.Definition {
	d, _ := settings.Broker.Lookup(name)
	d.Name = name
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
		ConfigType: wireType(d.Type), IsSensitive: d.Type == settings.Password || d.Type == "",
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
