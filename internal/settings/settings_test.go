package settings

import (
	"testing"
	"time"
)

func TestEveryDefaultIsValidAndEverySynonymExists(t *testing.T) {
	for _, c := range []*Catalog{Broker, Topic, Producer, Consumer} {
		for _, d := range c.All() {
			if err := c.Check(d.Name, d.Default); d.Default != "" && err != nil {
				t.Error(err)
			}
			for _, synonym := range d.Synonyms {
				if _, ok := Broker.Lookup(synonym); !ok {
					t.Errorf("%s falls back on %s, which brokers lack", d.Name, synonym)
				}
			}
		}
	}
}

func TestCheck(t *testing.T) {
	for _, c := range []struct {
		catalog           *Catalog
		name, value, want string
	}{
		{Producer, "acks", " all ", ""},
		{Consumer, "group.protocol", "Consumer", ""},
		{Consumer, "auto.offset.reset", "by_duration:PT1H", ""},
		{Topic, "cleanup.policy", "compact, delete", ""},
		{Producer, "acks", "2", `acks must be all, -1, 0 or 1, not "2"`},
		{Producer, "linger.ms", "5ms", `linger.ms must be a whole number of at most 64 bits, with no unit, not "5ms"`},
		{Producer, "enable.idempotence", "yes", `enable.idempotence must be true or false, not "yes"`},
		{Topic, "segment.bytes", "100", `segment.bytes must be at least 1048576, not "100"`},
		{Topic, "compression.gzip.level", "0", `compression.gzip.level must be from 1 to 9 or -1, not "0"`},
		{Topic, "cleanup.policy", "compact,shred", `cleanup.policy must be compact or delete, not "shred"`},
		{Broker, "min.insync.replica", "2", `unknown broker setting "min.insync.replica"; did you mean "min.insync.replicas"?`},
		{Broker, "flush.messages", "1", `unknown broker setting "flush.messages" (it is a topic setting); did you mean "log.flush.interval.messages"?`},
		{Consumer, "acks", "1", `unknown consumer setting "acks" (it is a producer setting)`},
	} {
		got := ""
		if err := c.catalog.Check(c.name, c.value); err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s=%s: got %q, want %q", c.name, c.value, got, c.want)
		}
	}
}

func TestTopicsFallBackOnTheBroker(t *testing.T) {
	v := TopicValues(
		map[string]string{"min.insync.replicas": "3"},
		map[string]string{"min.insync.replicas": "2", "log.roll.hours": "2", "log.retention.hours": "1", "log.retention.minutes": "5"},
	)
	if got := v.Int("min.insync.replicas"); got != 3 {
		t.Errorf("min.insync.replicas = %d", got)
	}
	for name, want := range map[string]time.Duration{"segment.ms": 2 * time.Hour, "retention.ms": 5 * time.Minute, "flush.ms": Forever} {
		if got := v.Millis(name); got != want {
			t.Errorf("%s = %v, want %v", name, got, want)
		}
	}
}
