package log

import (
	"time"

	"github.com/brokerlab/brokerlab/internal/settings"
)

// Config is the settings that a log obeys.
type Config struct {
	SegmentBytes       int64
	SegmentAge         time.Duration
	SegmentJitter      time.Duration
	IndexIntervalBytes int64
	IndexMaxBytes      int64
	// FlushMessages is how many unsynced records demand a sync.
	FlushMessages int64
	// FlushAfter is how long a record may stay unsynced. It may be settings.Forever.
	FlushAfter time.Duration
	// ProducerExpiry is how long a silent producer is remembered, give or take ProducerExpiryCheck.
	ProducerExpiry      time.Duration
	ProducerExpiryCheck time.Duration
}

// ConfigFrom reads a topic's settings, as settings.TopicValues gives them, and its broker's.
func ConfigFrom(topic, broker settings.Values) Config {
	segmentBytes := "segment.bytes"
	if topic.IsSet("internal.segment.bytes") {
		segmentBytes = "internal.segment.bytes" // Kafka's way to segments under 1 MiB
	}
	return Config{
		SegmentBytes:        topic.Int64(segmentBytes),
		SegmentAge:          topic.Millis("segment.ms"),
		SegmentJitter:       topic.Millis("segment.jitter.ms"),
		IndexIntervalBytes:  topic.Int64("index.interval.bytes"),
		IndexMaxBytes:       topic.Int64("segment.index.bytes"),
		FlushMessages:       topic.Int64("flush.messages"),
		FlushAfter:          topic.Millis("flush.ms"),
		ProducerExpiry:      broker.Millis("producer.id.expiration.ms"),
		ProducerExpiryCheck: broker.Millis("producer.id.expiration.check.interval.ms"),
	}
}

// defaultConfig serves a log from its loading until its topic's settings are known.
func defaultConfig() Config {
	return ConfigFrom(settings.Topic.Values(nil), settings.Broker.Values(nil))
}
