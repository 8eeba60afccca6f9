package replica

import (
	"github.com/brokerlab/brokerlab/broker/internal/configs"
	"github.com/brokerlab/brokerlab/broker/internal/log"
	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/net/batch"
)

// TopicConfig is the part of a topic's settings that appends and replication depend on. Its partitions share one.
type TopicConfig struct {
	log           log.Config
	minISR        int
	maxBatchBytes int
	// maxInflatedRecordBytes applies only to a batch that comes compressed.
	maxInflatedRecordBytes int
	needsKeys              bool
	appendTime             bool
	maxAgeMs, maxAheadMs   int64
	// codec is nil where batches keep the producer's.
	codec *batch.Codec
	// The partitions that are throttled on this broker, in each role.
	throttledAsLeader, throttledAsFollower throttledSet
}

// topicConfigs keeps a topic's settings from being parsed again for each of its partitions.
type topicConfigs map[[16]byte]*TopicConfig

func (c topicConfigs) of(topic *metadata.Topic, broker configs.Broker) *TopicConfig {
	if c[topic.ID] == nil {
		c[topic.ID] = parseTopicConfig(broker.ID, broker.Settings.Topic(topic.Config), broker.Settings.Values)
	}
	return c[topic.ID]
}

func parseTopicConfig(id int32, topic, broker settings.Values) *TopicConfig {
	config := &TopicConfig{
		log:           log.ConfigFrom(topic, broker),
		minISR:        topic.Int("min.insync.replicas"),
		maxBatchBytes: topic.Int("max.message.bytes"),
		appendTime:    topic.String("message.timestamp.type") == "LogAppendTime",
		maxAgeMs:      topic.Int64("message.timestamp.before.max.ms"),
		maxAheadMs:    topic.Int64("message.timestamp.after.max.ms"),

		maxInflatedRecordBytes: topic.Int("max.decompressed.message.bytes"),

		throttledAsLeader:   parseThrottled(topic.List("leader.replication.throttled.replicas"), id),
		throttledAsFollower: parseThrottled(topic.List("follower.replication.throttled.replicas"), id),
	}
	config.needsKeys = config.log.Compact
	if codec, err := batch.ParseCodec(topic.String("compression.type")); err == nil {
		config.codec = &codec
	}
	return config
}
