package api

// CreateTopics, versions 2 to 7. The controller decides, and this broker may learn of a topic after its client does.

import (
	"fmt"

	"github.com/brokerlab/brokerlab/net/wire"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/internal/event"
)

const (
	createTopicsMaxVersion = 7
	// maxAutomaticCreations bounds the topics that wait to be created. Clients ask again for the rest.
	maxAutomaticCreations = 1000
)

// createAutomatically asks for topics with the cluster's defaults, and does not wait for them. With no caller, the
// broker asks in its own name.
func (h *Handlers) createAutomatically(caller wire.Identity, names ...string) {
	req := kmsg.NewPtrCreateTopicsRequest()
	req.Version = createTopicsMaxVersion
	for _, name := range names {
		if !h.creating[name] && len(h.creating) < maxAutomaticCreations {
			h.creating[name] = true
			req.Topics = append(req.Topics, h.automaticTopic(name))
		}
	}
	if len(req.Topics) == 0 {
		return
	}
	h.Member.Forward(req, caller, h.Settings.Millis("request.timeout.ms"), func(resp kmsg.Response, err error) {
		for _, topic := range req.Topics {
			delete(h.creating, topic.Topic)
		}
		if err != nil {
			return
		}
		for _, topic := range resp.(*kmsg.CreateTopicsResponse).Topics {
			if topic.ErrorCode != kerr.TopicAlreadyExists.Code && topic.ErrorCode != 0 && topic.ErrorMessage != nil {
				h.Host.Emit(event.Warning{Text: fmt.Sprintf("cannot create topic %s: %s", topic.Topic, *topic.ErrorMessage)})
			}
		}
	})
}

// automaticTopic uses this broker's defaults where it was given any, and otherwise leaves them to the controller.
func (h *Handlers) automaticTopic(name string) kmsg.CreateTopicsRequestTopic {
	switch name {
	case metadata.OffsetsTopic:
		return h.internalTopic(name, "offsets.topic.")
	case metadata.TransactionsTopic:
		topic := h.internalTopic(name, "transaction.state.log.")
		topic.Configs = append(topic.Configs,
			kmsg.CreateTopicsRequestTopicConfig{Name: "min.insync.replicas", Value: new(h.Settings.String("transaction.state.log.min.isr"))},
			kmsg.CreateTopicsRequestTopicConfig{Name: "unclean.leader.election.enable", Value: new("false")})
		return topic
	}
	topic := kmsg.CreateTopicsRequestTopic{Topic: name, NumPartitions: -1, ReplicationFactor: -1}
	if h.Settings.IsSet("num.partitions") {
		topic.NumPartitions = int32(h.Settings.Int("num.partitions"))
	}
	if h.Settings.IsSet("default.replication.factor") {
		topic.ReplicationFactor = int16(h.Settings.Int("default.replication.factor"))
	}
	return topic
}

// internalTopic is a coordinator's topic, from the settings under a prefix. While there are fewer brokers than its
// replicas, creating it fails, and is tried again (KIP-115).
func (h *Handlers) internalTopic(name, prefix string) kmsg.CreateTopicsRequestTopic {
	return kmsg.CreateTopicsRequestTopic{
		Topic:             name,
		NumPartitions:     int32(h.Settings.Int(prefix + "num.partitions")),
		ReplicationFactor: int16(h.Settings.Int(prefix + "replication.factor")),
		Configs: []kmsg.CreateTopicsRequestTopicConfig{
			{Name: "cleanup.policy", Value: new("compact")},
			{Name: "compression.type", Value: new("producer")},
			{Name: "segment.bytes", Value: new(h.Settings.String(prefix + "segment.bytes"))},
		},
	}
}
