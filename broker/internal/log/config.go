package log

import (
	"slices"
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
	// FlushAfter is how long after its last sync the scheduler flushes a log. It may be settings.Forever.
	FlushAfter time.Duration
	// ProducerExpiry is how long a silent producer is remembered, give or take ProducerExpiryCheck.
	ProducerExpiry      time.Duration
	ProducerExpiryCheck time.Duration

	// Delete lets segments expire, by Retention and RetentionBytes. Either is negative for no limit.
	Delete         bool
	Retention      time.Duration
	RetentionBytes int64

	// Compact has the cleaner keep only the last record of each key.
	Compact bool
	// MinDirtyRatio is the share of uncleaned bytes that makes a log worth cleaning.
	MinDirtyRatio float64
	// A record is not cleaned before MinCompactionLag, and makes its log worth cleaning after MaxCompactionLag.
	MinCompactionLag, MaxCompactionLag time.Duration
	// DeleteRetention is how long a tombstone stays after its first cleaning.
	DeleteRetention time.Duration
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
		Delete:              slices.Contains(topic.List("cleanup.policy"), "delete"),
		Retention:           topic.Millis("retention.ms"),
		RetentionBytes:      topic.Int64("retention.bytes"),
		Compact:             slices.Contains(topic.List("cleanup.policy"), "compact"),
		MinDirtyRatio:       topic.Float("min.cleanable.dirty.ratio"),
		MinCompactionLag:    topic.Millis("min.compaction.lag.ms"),
		MaxCompactionLag:    topic.Millis("max.compaction.lag.ms"),
		DeleteRetention:     topic.Millis("delete.retention.ms"),
	}
}

// maxSegmentAge is short enough for the cleaner, which never touches the active segment, to meet its deadline.
func (c *Config) maxSegmentAge() time.Duration {
	if c.Compact {
		return min(c.SegmentAge, c.MaxCompactionLag)
	}
	return c.SegmentAge
}

// CleanerConfig is a broker's settings for compaction. Its zero value turns the cleaner off.
type CleanerConfig struct {
	Enabled bool
	// Backoff is the pause after finding nothing to clean.
	Backoff time.Duration
	// MaxKeys ends a round at the batch that brings its key map to this size.
	MaxKeys int
}

// CleanerConfigFrom reads a broker's settings.
func CleanerConfigFrom(broker settings.Values) CleanerConfig {
	slots := float64(broker.Int64("log.cleaner.dedupe.buffer.size") / settings.KeyMapEntryBytes)
	return CleanerConfig{
		Enabled: broker.Bool("log.cleaner.enable") && broker.Int("log.cleaner.threads") > 0,
		Backoff: broker.Millis("log.cleaner.backoff.ms"),
		MaxKeys: int(slots * min(broker.Float("log.cleaner.io.buffer.load.factor"), 1)),
	}
}

// Schedule says when a broker looks for segments to remove and for logs to flush, and when it saves start offsets. Each
// happens first after InitialDelay, and only then if its interval is zero. The zero Schedule means never.
type Schedule struct{ InitialDelay, RetentionEvery, FlushEvery, StartCheckpointEvery time.Duration }

// ScheduleFrom reads a broker's settings.
func ScheduleFrom(broker settings.Values) Schedule {
	return Schedule{
		InitialDelay:         broker.Millis("log.initial.task.delay.ms"),
		RetentionEvery:       broker.Millis("log.retention.check.interval.ms"),
		FlushEvery:           broker.Millis("log.flush.scheduler.interval.ms"),
		StartCheckpointEvery: broker.Millis("log.flush.start.offset.checkpoint.interval.ms"),
	}
}

// defaultConfig serves a log from its loading until its topic's settings are known. Nothing expires meanwhile.
func defaultConfig() Config {
	c := ConfigFrom(settings.Topic.Values(nil), settings.Broker.Values(nil))
	c.Delete = false
	return c
}
