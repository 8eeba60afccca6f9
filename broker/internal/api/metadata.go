package api

// Metadata, versions 0 to 13.

import (
	"cmp"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/authorizer"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/net/wire"
)

// The first Metadata versions with each feature.
const (
	metadataNullMeansAllVersion = 1
	metadataAutoCreateVersion   = 4
	metadataByIDVersion         = 12
)

// Each bit is an ACL operation that applies to the resource.
const (
	allTopicOperations   int32 = 0b1101_1111_1000
	allClusterOperations int32 = 0b1_1111_1010_0000
)

func (h *Handlers) metadata(call *wire.Call, req *kmsg.MetadataRequest) {
	if req.Version < metadataByIDVersion && slices.ContainsFunc(req.Topics, asksByID) {
		call.Reply(refuseMetadata(req))
		return
	}
	image, rights := h.Image, h.rightsOf(call)
	resp := kmsg.NewPtrMetadataResponse()
	resp.ClusterID = new(image.ClusterID())
	for _, broker := range image.Brokers() {
		if at, ok := h.liveEndpoint(broker.ID, call.Listener); ok {
			resp.Brokers = append(resp.Brokers, kmsg.MetadataResponseBroker{NodeID: at.id, Host: at.Host, Port: at.Port, Rack: at.rack})
		}
	}
	// Every broker passes admin requests on, so KRaft names any of them as the controller.
	if len(resp.Brokers) > 0 {
		resp.ControllerID = resp.Brokers[h.Host.Rand().IntN(len(resp.Brokers))].NodeID
	}
	if req.Topics == nil || len(req.Topics) == 0 && req.Version < metadataNullMeansAllVersion {
		for _, topic := range image.Topics() {
			if rights.May(describe, topics, topic.Name) {
				resp.Topics = append(resp.Topics, h.describeTopic(topic, call.Listener))
			}
		}
	}
	resp.Topics = append(resp.Topics, h.describeAsked(call, req)...)
	if req.IncludeClusterAuthorizedOperations {
		resp.AuthorizedOperations = clusterOperations(rights)
	}
	if req.IncludeTopicAuthorizedOperations {
		for i, topic := range resp.Topics {
			if topic.Topic != nil && topic.ErrorCode != kerr.TopicAuthorizationFailed.Code {
				resp.Topics[i].AuthorizedOperations = rights.Among(allTopicOperations, topics, *topic.Topic)
			}
		}
	}
	call.Reply(resp)
}

func asksByID(asked kmsg.MetadataRequestTopic) bool {
	return asked.Topic == nil || asked.TopicID != [16]byte{}
}

func refuseMetadata(req *kmsg.MetadataRequest) *kmsg.MetadataResponse {
	resp := kmsg.NewPtrMetadataResponse()
	for _, asked := range req.Topics {
		answer := kmsg.NewMetadataResponseTopic()
		answer.ErrorCode, answer.Topic, answer.TopicID = kerr.InvalidRequest.Code, cmp.Or(asked.Topic, new("")), asked.TopicID
		resp.Topics = append(resp.Topics, answer)
	}
	return resp
}

// describeAsked answers once for each topic. As in Kafka, a request that has any id has its names passed over.
func (h *Handlers) describeAsked(call *wire.Call, req *kmsg.MetadataRequest) (answers []kmsg.MetadataResponseTopic) {
	var missing []string
	rights, described, byID := h.rightsOf(call), map[wire.Entry]bool{}, slices.ContainsFunc(req.Topics, asksByID)
	creates := (req.AllowAutoTopicCreation || req.Version < metadataAutoCreateVersion) && h.Settings.Bool("auto.create.topics.enable")
	for _, asked := range req.Topics {
		key := wire.Entry{ID: asked.TopicID}
		if !asksByID(asked) {
			key.Name = *asked.Topic
		}
		if described[key] || byID != asksByID(asked) {
			continue
		}
		described[key] = true
		topic, err := h.findTopic(rights, asked)
		if err == nil {
			answers = append(answers, h.describeTopic(topic, call.Listener))
			continue
		}
		if err == kerr.UnknownTopicOrPartition && creates {
			if rights.MayOnCluster(create) || rights.May(create, topics, *asked.Topic) {
				missing = append(missing, *asked.Topic)
			} else {
				err = kerr.TopicAuthorizationFailed
			}
		}
		answer := kmsg.NewMetadataResponseTopic()
		answer.ErrorCode, answer.Topic, answer.TopicID = err.Code, asked.Topic, asked.TopicID
		answers = append(answers, answer)
	}
	if len(missing) > 0 {
		h.createAutomatically(call.Caller, missing...)
	}
	return answers
}

func (h *Handlers) findTopic(rights authorizer.Rights, asked kmsg.MetadataRequestTopic) (*metadata.Topic, *kerr.Error) {
	if asksByID(asked) {
		topic := h.Image.TopicByID(asked.TopicID)
		if topic == nil {
			return nil, kerr.UnknownTopicID
		}
		asked.Topic = &topic.Name
	}
	if !rights.May(describe, topics, *asked.Topic) {
		return nil, kerr.TopicAuthorizationFailed
	}
	if topic := h.Image.Topic(*asked.Topic); topic != nil {
		return topic, nil
	}
	if metadata.CheckTopicName(*asked.Topic) != nil {
		return nil, kerr.InvalidTopicException
	}
	return nil, kerr.UnknownTopicOrPartition
}

func (h *Handlers) describeTopic(topic *metadata.Topic, listener string) kmsg.MetadataResponseTopic {
	answer := kmsg.NewMetadataResponseTopic()
	answer.Topic, answer.TopicID, answer.IsInternal = &topic.Name, topic.ID, metadata.IsInternal(topic.Name)
	answer.Partitions = make([]kmsg.MetadataResponseTopicPartition, len(topic.Partitions))
	for i, state := range topic.Partitions {
		partition := kmsg.MetadataResponseTopicPartition{
			Partition: state.Index, LeaderEpoch: state.LeaderEpoch, Replicas: state.Replicas, ISR: state.ISR,
		}
		partition.Leader, partition.OfflineReplicas = h.reachable(state, listener)
		if partition.Leader == event.NoLeader {
			partition.ErrorCode = kerr.LeaderNotAvailable.Code
		}
		answer.Partitions[i] = partition
	}
	return answer
}

// reachable is a partition's leader, if a client of the listener can reach it, and the replicas that it cannot.
func (h *Handlers) reachable(p *metadata.Partition, listener string) (leader int32, offline []int32) {
	leader = p.Leader
	for _, id := range p.Replicas {
		if _, live := h.liveEndpoint(id, listener); live {
			continue
		}
		offline = append(offline, id)
		if id == leader {
			leader = event.NoLeader
		}
	}
	return leader, offline
}
