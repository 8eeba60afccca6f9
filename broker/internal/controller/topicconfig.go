package controller

import (
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/settings"
)

const (
	minISRSetting = "min.insync.replicas"
	// maxValueBytes is Kafka's limit on the value of a setting.
	maxValueBytes = math.MaxInt16
)

// readTopicConfig checks a new topic's settings. Of two values for one name, the later counts.
func (s *state) readTopicConfig(given []kmsg.CreateTopicsRequestTopicConfig) (map[string]string, *refusal) {
	config := map[string]string{}
	for _, c := range given {
		if c.Value == nil {
			return nil, refusef(kerr.InvalidConfig, "Null value not supported for topic configs: %.300s", c.Name)
		}
		config[c.Name] = *c.Value
	}
	return config, s.checkTopicConfig(config)
}

func (s *state) checkTopicConfig(config map[string]string) *refusal {
	return checkConfig(settings.Topic, config, func() error { return settings.CheckTopic(s.settings.Topic(config)) })
}

// checkConfig judges each setting by itself, and then all together.
func checkConfig(catalog *settings.Catalog, config map[string]string, together func() error) *refusal {
	for _, name := range slices.Sorted(maps.Keys(config)) {
		if why := checkValueSize(config[name]); why != nil {
			return why
		}
		if err := catalog.Check(name, config[name]); err != nil {
			return refuseSetting(err)
		}
	}
	if err := together(); err != nil {
		return refusef(kerr.InvalidConfig, "%v", err)
	}
	return nil
}

func checkValueSize(value string) *refusal {
	if len(value) > maxValueBytes {
		return refusef(kerr.InvalidConfig,
			"The configuration value cannot be added because it exceeds the maximum value size of %d bytes.", maxValueBytes)
	}
	return nil
}

func refuseSetting(err error) *refusal {
	unknown, ok := errors.AsType[*settings.UnknownError](err)
	if !ok {
		return refusef(kerr.InvalidConfig, "Invalid value for configuration: %v", err)
	}
	why := refusef(kerr.InvalidConfig, "Unknown %s config name: %.300s", unknown.Owner, unknown.Name)
	if unknown.Likely != "" {
		why.message += " (did you mean " + unknown.Likely + "?)"
	}
	return why
}

// describeTopicConfig is every setting of a topic by name, with where its value comes from.
func (s *state) describeTopicConfig(config map[string]string) []kmsg.CreateTopicsResponseTopicConfig {
	values := s.settings.Topic(config)
	var described []kmsg.CreateTopicsResponseTopicConfig
	for _, entry := range s.settings.DescribeTopic(config) {
		if entry.IsDefault && values.IsSet(entry.Name) {
			// Unlike its brokers, Kafka's controller owns up to a value that its file gives in hours or minutes.
			entry.Source = kmsg.ConfigSourceStaticBrokerConfig
		}
		if given, ok := config[entry.Name]; ok {
			entry.Value = &given // The controller repeats the value as it was spelt.
		}
		described = append(described, kmsg.CreateTopicsResponseTopicConfig{Name: entry.Name, Value: entry.Value, Source: int8(entry.Source)})
	}
	return described
}
