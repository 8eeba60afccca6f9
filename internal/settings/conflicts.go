package settings

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// KeyMapEntryBytes is what one key takes of log.cleaner.dedupe.buffer.size.
const KeyMapEntryBytes = 24

// CheckBroker judges a broker's settings together, after each has passed by itself. It refuses what loses data or
// cannot work. What only Kafka would refuse is in a [Notice].
func CheckBroker(given map[string]string) error {
	v, topic := Broker.Values(given), TopicValues(nil, given)
	if topic.Int64("retention.ms") == 0 {
		names := Topic.definitions["retention.ms"].Synonyms
		return fmt.Errorf("%s=0 would delete every record: give -1 for no limit, or at least 1", names[slices.IndexFunc(names, v.IsSet)])
	}
	for _, order := range []struct {
		low, high, otherwise string
		mayEqual             bool
	}{
		{"group.consumer.heartbeat.interval.ms", "group.consumer.session.timeout.ms", "every member is evicted between its heartbeats", false},
		{"group.min.session.timeout.ms", "group.max.session.timeout.ms", "no member can join a group", true},
		{"log.cleaner.min.compaction.lag.ms", "log.cleaner.max.compaction.lag.ms", "no topic can be created", true},
	} {
		low, high, relation := v.Int64(order.low), v.Int64(order.high), "below"
		if order.mayEqual {
			relation = "at most"
		}
		if low > high || low == high && !order.mayEqual {
			return fmt.Errorf("%s=%d must be %s %s=%d, or %s", order.low, low, relation, order.high, high, order.otherwise)
		}
	}
	if v.Int("max.connections.per.ip") == 0 && strings.TrimSpace(v.String(connectionOverrides)) == "" {
		return errors.New("max.connections.per.ip=0 lets nobody connect: name those who may in " + connectionOverrides)
	}
	if slots := v.Int64("log.cleaner.dedupe.buffer.size") / KeyMapEntryBytes; float64(slots)*v.Float("log.cleaner.io.buffer.load.factor") < 1 {
		return errors.New("log.cleaner.dedupe.buffer.size and log.cleaner.io.buffer.load.factor leave the cleaner no room for a key: raise them")
	}
	return nil
}

// CheckTopic judges what is in force for a topic, as TopicValues gives it. The words are Kafka's, which clients show.
func CheckTopic(v Values) error {
	switch {
	case v.Int64("min.compaction.lag.ms") > v.Int64("max.compaction.lag.ms"):
		return fmt.Errorf("conflict topic config setting min.compaction.lag.ms (%d) > max.compaction.lag.ms (%d)",
			v.Int64("min.compaction.lag.ms"), v.Int64("max.compaction.lag.ms"))
	case v.Bool("remote.storage.enable"):
		return errors.New("Tiered Storage functionality is disabled in the broker. Topic cannot be configured with remote log storage.") //nolint:staticcheck // Kafka's words
	}
	return nil
}
