package settings

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestEveryDefaultIsValidAndEverySynonymExists(t *testing.T) {
	for _, c := range []*Catalog{Broker, Topic, Producer, Consumer} {
		for _, d := range c.All() {
			if err := c.Check(d.Name, d.Default); d.Default != "" && err != nil {
				t.Error(err)
			}
			for _, other := range d.OverruledBy {
				if _, ok := c.Lookup(other); !ok {
					t.Errorf("%s is overruled by %s, which does not exist", d.Name, other)
				}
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
		{Broker, "unclean.leader.election", "true", `unknown broker setting "unclean.leader.election"; did you mean "unclean.leader.election.enable"?`},
		{Broker, "LOG_RETENTION_HOURS", "1", `unknown broker setting "LOG_RETENTION_HOURS"; did you mean "log.retention.hours"?`},
		{Broker, "zookeeper.session.timeout.ms", "1", `unknown broker setting "zookeeper.session.timeout.ms"`},
		{Broker, "log.message.format.version", "1", `unknown broker setting "log.message.format.version"`},
		{Broker, "confluent.license.topic.replication.factor", "1", `unknown broker setting "confluent.license.topic.replication.factor" (it is Confluent's, and not Apache Kafka's)`},
		{Broker, "listener.name.a.ssl.key.password", "1", ""},
		{Broker, "leader.replication.throttled.rate", "1", `unknown broker setting "leader.replication.throttled.rate" (it can be set only on a running broker)`},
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

func pairs(lines string) map[string]string {
	given := map[string]string{}
	for line := range strings.FieldsSeq(lines) {
		name, value, _ := strings.Cut(line, "=")
		given[name] = value
	}
	return given
}

func TestUnreadAndOverruledSettingsAreIgnored(t *testing.T) {
	got := Broker.Notice(pairs("num.io.threads=8 num.partitions=3 log.roll.ms=1 log.roll.hours=1 log.dir=/a log.dirs=/b port=1 " +
		"group.consumer.min.session.timeout.ms=1")).IgnoredSettings
	if want := []string{"log.dir", "log.roll.hours", "num.io.threads"}; !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

// Apache Kafka 4.4 refuses each of these that needs a line, and takes it with the lines.
func TestTheLinesThatKafkaWouldNeed(t *testing.T) {
	for given, want := range map[string]string{
		"": "",
		"group.consumer.session.timeout.ms=60000":                                         "",
		"group.consumer.session.timeout.ms=60001":                                         "group.consumer.max.session.timeout.ms=60001",
		"group.consumer.session.timeout.ms=6000 group.consumer.heartbeat.interval.ms=500": "group.consumer.min.heartbeat.interval.ms=500 group.consumer.min.session.timeout.ms=6000",
		"group.consumer.assignment.interval.ms=20000":                                     "group.consumer.max.assignment.interval.ms=20000",
		"group.streams.num.standby.replicas=3":                                            "group.streams.max.standby.replicas=3",
		"group.share.record.lock.duration.ms=2000":                                        "group.share.min.record.lock.duration.ms=2000",
		"replica.lag.time.max.ms=500":                                                     "",
		"replica.lag.time.max.ms=499":                                                     "replica.fetch.wait.max.ms=499",
		"replica.socket.timeout.ms=300":                                                   "replica.fetch.wait.max.ms=300",
		"log.cleaner.dedupe.buffer.size=1048576":                                          "log.cleaner.dedupe.buffer.size=1048577",
		"log.cleaner.threads=0":                                                           "log.cleaner.enable=false log.cleaner.threads=1",
		"queued.max.request.bytes=1":                                                      "queued.max.request.bytes=104857600",
		"connections.max.idle.ms=100":                                                     "connection.failed.authentication.delay.ms=99",
		"group.coordinator.rebalance.protocols=consumer":                                  "group.coordinator.rebalance.protocols=consumer,classic",
	} {
		if got := strings.Join(Broker.Notice(pairs(given)).KafkaWouldNeed, " "); got != want {
			t.Errorf("%s: got %q, want %q", given, got, want)
		}
	}
}
