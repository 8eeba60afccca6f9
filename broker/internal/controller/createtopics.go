package controller

import (
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/broker/internal/quorum"
	"github.com/brokerlab/brokerlab/internal/event"
)

const (
	// maxPartitionsPerRequest is Kafka's limit, over all the topics of a request.
	maxPartitionsPerRequest = 10_000
	// useDefault stands for a partition count or a replication factor that the request leaves to the cluster.
	useDefault = -1
)

// CreateTopics makes topics and places their replicas.
var CreateTopics = operation((*state).createTopics, refuseCreateTopics)

func refuseCreateTopics(req *kmsg.CreateTopicsRequest, why *kerr.Error) *kmsg.CreateTopicsResponse {
	return refuseEveryTopic(req, &refusal{why, why.Description})
}

func refuseEveryTopic(req *kmsg.CreateTopicsRequest, why *refusal) *kmsg.CreateTopicsResponse {
	resp := &kmsg.CreateTopicsResponse{}
	for _, asked := range req.Topics {
		resp.Topics = append(resp.Topics, refuseTopic(asked.Topic, why))
	}
	return resp
}

func refuseTopic(name string, why *refusal) kmsg.CreateTopicsResponseTopic {
	answer := kmsg.NewCreateTopicsResponseTopic()
	answer.Topic, answer.ErrorCode, answer.ErrorMessage = name, why.kind.Code, &why.message
	answer.Configs = []kmsg.CreateTopicsResponseTopicConfig{}
	return answer
}

// createTopics judges each topic by itself, and answers once for each name.
func (s *state) createTopics(req *kmsg.CreateTopicsRequest) *kmsg.CreateTopicsResponse {
	mentions, partitions := map[string]int{}, 0
	for i := range req.Topics {
		mentions[req.Topics[i].Topic]++
		partitions += max(0, s.partitionCount(&req.Topics[i]))
	}
	if partitions > maxPartitionsPerRequest {
		return refuseEveryTopic(req, refusef(kerr.PolicyViolation,
			"Excessively large number of partitions per request. The limit is %d.", maxPartitionsPerRequest))
	}
	// As in Kafka, names are judged before any topic is made, so two in one request do not collide.
	badNames := map[string]*refusal{}
	for _, asked := range req.Topics {
		badNames[asked.Topic] = s.checkNewName(asked.Topic)
	}
	resp, placer := &kmsg.CreateTopicsResponse{}, newPlacer(s.image)
	for i := range req.Topics {
		asked := &req.Topics[i]
		switch count := mentions[asked.Topic]; {
		case count == 1 && badNames[asked.Topic] != nil:
			resp.Topics = append(resp.Topics, refuseTopic(asked.Topic, badNames[asked.Topic]))
		case count == 1:
			resp.Topics = append(resp.Topics, s.createTopic(asked, placer, req.ValidateOnly))
		case count > 1:
			resp.Topics = append(resp.Topics, refuseTopic(asked.Topic, refusef(kerr.InvalidRequest, "Duplicate topic name.")))
		}
		delete(mentions, asked.Topic)
	}
	return resp
}

func (s *state) partitionCount(asked *kmsg.CreateTopicsRequestTopic) int {
	switch {
	case len(asked.ReplicaAssignment) > 0:
		return len(asked.ReplicaAssignment)
	case asked.NumPartitions == useDefault:
		return s.settings.Int("num.partitions")
	}
	return int(asked.NumPartitions)
}

func (s *state) createTopic(asked *kmsg.CreateTopicsRequestTopic, placer *placer, validateOnly bool) kmsg.CreateTopicsResponseTopic {
	config, why := s.readTopicConfig(asked.Configs)
	if why != nil {
		return refuseTopic(asked.Topic, why)
	}
	assignment, why := s.assign(asked, placer)
	if why != nil {
		return refuseTopic(asked.Topic, why)
	}
	id := metadata.NewUUID(s.random)
	if !validateOnly {
		s.record(metadata.Record{Topic: &metadata.TopicRecord{Name: asked.Topic, ID: id, Config: config}})
		for index, replicas := range assignment {
			s.createPartition(id, int32(index), replicas)
		}
	}
	return kmsg.CreateTopicsResponseTopic{
		Topic: asked.Topic, TopicID: id, Configs: s.describeTopicConfig(config),
		NumPartitions: int32(len(assignment)), ReplicationFactor: int16(len(assignment[0])),
	}
}

// createPartition needs at least one active broker among the replicas.
func (s *state) createPartition(topicID metadata.UUID, index int32, replicas []int32) {
	isr := slices.DeleteFunc(slices.Clone(replicas), func(id int32) bool { return !s.image.IsActive(id) })
	s.record(metadata.Record{Partition: &metadata.PartitionRecord{
		TopicID:   topicID,
		Partition: metadata.Partition{Index: index, Leader: isr[0], Replicas: replicas, ISR: isr},
		Election:  event.ElectedAtCreation,
	}})
}

func (s *state) checkNewName(name string) *refusal {
	// A topic must not share the folder of the quorum's log.
	if name == quorum.Topic {
		return refusef(kerr.InvalidRequest, "Creation of internal topic %s is prohibited.", name)
	}
	if err := metadata.CheckTopicName(name); err != nil {
		return refusef(kerr.InvalidTopicException, "%v", err)
	}
	if s.image.Topic(name) != nil {
		return refusef(kerr.TopicAlreadyExists, "Topic '%s' already exists.", name)
	}
	// Kafka's metric names do not tell a period from an underscore.
	if strings.ContainsAny(name, "._") {
		unified := strings.ReplaceAll(name, ".", "_")
		for _, t := range s.image.Topics() {
			if len(t.Name) == len(name) && strings.ReplaceAll(t.Name, ".", "_") == unified {
				return refusef(kerr.InvalidTopicException, "Topic '%s' collides with existing topic: %s", name, t.Name)
			}
		}
	}
	return nil
}
