package admin

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/workloads/internal/client"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/event"
)

// Topic describes a topic to create.
type Topic struct {
	Name string
	// Partitions and Replication take the cluster's defaults if 0.
	Partitions  int32
	Replication int
	// Replicas, if given, lists the brokers of each partition, in place of Partitions and Replication.
	Replicas [][]int32
	Config   map[string]string
}

func (s Topic) request() kmsg.CreateTopicsRequestTopic {
	topic := kmsg.CreateTopicsRequestTopic{Topic: s.Name, NumPartitions: -1, ReplicationFactor: -1}
	if len(s.Replicas) == 0 && s.Partitions > 0 {
		topic.NumPartitions = s.Partitions
	}
	if len(s.Replicas) == 0 && s.Replication > 0 {
		topic.ReplicationFactor = int16(s.Replication)
	}
	for partition, replicas := range s.Replicas {
		topic.ReplicaAssignment = append(topic.ReplicaAssignment,
			kmsg.CreateTopicsRequestTopicReplicaAssignment{Partition: int32(partition), Replicas: replicas})
	}
	for _, name := range slices.Sorted(maps.Keys(s.Config)) {
		topic.Configs = append(topic.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: name, Value: new(s.Config[name])})
	}
	return topic
}

// CreateTopics persists until the controller has made them. A topic that exists already is an error, unless a request
// of this call may have made it without saying so.
func (a *Client) CreateTopics(topics ...Topic) error {
	missing, mayHaveMade := slices.Clone(topics), false
	return a.Persist(func() error {
		if len(missing) == 0 {
			return nil
		}
		req := kmsg.NewPtrCreateTopicsRequest()
		for _, topic := range missing {
			req.Topics = append(req.Topics, topic.request())
		}
		resp, err := askWithin[*kmsg.CreateTopicsResponse](a, a.toAnyBroker, req, time.Duration(req.TimeoutMillis)*time.Millisecond+requestTimeout)
		if err != nil {
			mayHaveMade = a.Asked() > 0
			return err
		}
		made := map[string]bool{}
		for _, answer := range resp.Topics {
			refused := refusal(answer.ErrorCode, answer.ErrorMessage)
			made[answer.Topic] = refused == nil || mayHaveMade && errors.Is(refused, kerr.TopicAlreadyExists)
			if !made[answer.Topic] && (err == nil || !isPassing(refused)) {
				err = fmt.Errorf("create topic %.300q: %w", answer.Topic, refused)
			}
		}
		missing, mayHaveMade = slices.DeleteFunc(missing, func(topic Topic) bool { return made[topic.Name] }), true
		return err
	})
}

// IsInSync is a fit for CheckKnown: a broker shows a leader and a full ISR.
func IsInSync(_ event.TopicPartition, shown kmsg.MetadataResponseTopicPartition) bool {
	return shown.Leader != event.NoLeader && len(shown.ISR) == len(shown.Replicas)
}

// TopicID is the id by which newer requests name a topic. One that does not exist is passing trouble.
func (a *Client) TopicID(topic string) ([16]byte, error) { return a.topicIDAt(a.toAnyBroker, topic) }

func (a *Client) topicIDAt(broker route, topic string) ([16]byte, error) {
	resp, err := ask[*kmsg.MetadataResponse](a, broker, client.MetadataRequest([]string{topic}, false))
	if err != nil {
		return [16]byte{}, err
	}
	return resp.Topics[0].TopicID, refusal(resp.Topics[0].ErrorCode, nil)
}
