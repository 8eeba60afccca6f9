package controller

import (
	"errors"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/settings"
)

// readTopicConfig checks a new topic's settings. Of two values for one name, the later counts.
func (s *state) readTopicConfig(given []kmsg.CreateTopicsRequestTopicConfig) (map[string]string, *refusal) {
	config := map[string]string{}
	for _, c := range given {
		if c.Value == nil {
			return nil, refusef(kerr.InvalidConfig, "Null value not supported for topic configs: %.300s", c.Name)
		}
		if err := settings.Topic.Check(c.Name, *c.Value); err != nil {
			return nil, refuseSetting(err)
		}
		config[c.Name] = *c.Value
	}
	switch values := settings.TopicValues(config, s.properties); {
	case values.Int64("min.compaction.lag.ms") > values.Int64("max.compaction.lag.ms"):
		return nil, refusef(kerr.InvalidConfig, "conflict topic config setting min.compaction.lag.ms (%d) > max.compaction.lag.ms (%d)",
			values.Int64("min.compaction.lag.ms"), values.Int64("max.compaction.lag.ms"))
	case values.Bool("remote.storage.enable"):
		return nil, refusef(kerr.InvalidConfig,
			"Tiered Storage functionality is disabled in the broker. Topic cannot be configured with remote log storage.")
	}
	return config, nil
}

func refuseSetting(err error) *refusal {
	unknown, ok := errors.AsType[*settings.UnknownError](err)
	if !ok {
		return refusef(kerr.InvalidConfig, "Invalid value for configuration: %v", err)
	}
	why := refusef(kerr.InvalidConfig, "Unknown topic config name: %.300s", unknown.Name)
	if unknown.Likely != "" {
		why.message += " (did you mean " + unknown.Likely + "?)"
	}
	return why
}

// describeTopicConfig is every setting of a topic by name, with where its value comes from. As in Kafka, an
// internal setting is listed only if it is set.
func (s *state) describeTopicConfig(config map[string]string) []kmsg.CreateTopicsResponseTopicConfig {
	values := settings.TopicValues(config, s.properties)
	var described []kmsg.CreateTopicsResponseTopicConfig
	for _, d := range settings.Topic.All() {
		source := kmsg.ConfigSourceDefaultConfig
		if _, own := config[d.Name]; own {
			source = kmsg.ConfigSourceDynamicTopicConfig
		} else if strings.HasPrefix(d.Name, "internal.") {
			continue
		} else if values.IsSet(d.Name) {
			source = kmsg.ConfigSourceStaticBrokerConfig
		}
		described = append(described, kmsg.CreateTopicsResponseTopicConfig{
			Name: d.Name, Value: new(values.String(d.Name)), Source: int8(source),
		})
	}
	return described
}
