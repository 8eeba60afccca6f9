package settings

import (
	"slices"
	"strings"
)

// Notice is what a user should know of settings that were accepted.
type Notice struct {
	// IgnoredSettings names the settings that were given and have no effect.
	IgnoredSettings []string `json:"ignored_settings,omitzero"`
	// KafkaWouldNeed holds the lines, as NAME=VALUE, without which Apache Kafka would not start with these settings.
	KafkaWouldNeed []string `json:"kafka_would_need,omitempty"`
}

// Notice is about settings that have passed their checks.
func (c *Catalog) Notice(given map[string]string) Notice {
	var n Notice
	for name := range given {
		if d, _ := c.Find(name); !d.Is(Effective|Bound) || c.Overruling(name, given) != "" {
			n.IgnoredSettings = append(n.IgnoredSettings, name)
		}
	}
	slices.Sort(n.IgnoredSettings)
	if c == Broker {
		n.KafkaWouldNeed = kafkaWouldNeed(given)
	}
	return n
}

// Overruling is the given setting that takes the place of the named one, if there is one.
func (c *Catalog) Overruling(name string, given map[string]string) string {
	for _, other := range c.definitions[name].OverruledBy {
		if _, ok := given[other]; ok {
			return other
		}
	}
	return ""
}

// Join says what any of the notices says, once and in order. Its IgnoredSettings is never nil, so JSON always has it.
func Join(notices ...Notice) Notice {
	all := Notice{IgnoredSettings: []string{}}
	for _, n := range notices {
		all.IgnoredSettings = append(all.IgnoredSettings, n.IgnoredSettings...)
		all.KafkaWouldNeed = append(all.KafkaWouldNeed, n.KafkaWouldNeed...)
	}
	slices.Sort(all.IgnoredSettings)
	slices.Sort(all.KafkaWouldNeed)
	return Notice{slices.Compact(all.IgnoredSettings), slices.Compact(all.KafkaWouldNeed)}
}

// Warnings is the notice in words, a line for each part that says anything.
func (n Notice) Warnings() (lines []string) {
	if len(n.IgnoredSettings) > 0 {
		lines = append(lines, "These settings have no effect: "+strings.Join(n.IgnoredSettings, ", "))
	}
	if len(n.KafkaWouldNeed) > 0 {
		lines = append(lines, "Apache Kafka would not start with these settings unless it also had: "+strings.Join(n.KafkaWouldNeed, ", "))
	}
	return lines
}
