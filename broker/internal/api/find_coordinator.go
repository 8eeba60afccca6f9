package api

// FindCoordinator, versions 0 to 6, for groups and transactional ids. The first to ask has the coordinators' topic
// created, and is told to retry.

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/internal/placement"
	"github.com/brokerlab/brokerlab/net/wire"
)

const findCoordinatorBatchVersion = 4

// coordinatorTopics has the topic behind each type of key.
var coordinatorTopics = map[int8]string{0: metadata.OffsetsTopic, 1: metadata.TransactionsTopic}

func (h *Handlers) findCoordinator(call *wire.Call, req *kmsg.FindCoordinatorRequest) {
	resp := kmsg.NewPtrFindCoordinatorResponse()
	if req.Version < findCoordinatorBatchVersion {
		found := h.coordinatorOf(req.CoordinatorType, req.CoordinatorKey, call.Listener)
		resp.ErrorCode, resp.NodeID, resp.Host, resp.Port = found.ErrorCode, found.NodeID, found.Host, found.Port
		if found.ErrorCode == 0 {
			resp.ErrorMessage = new("NONE") // as in Kafka
		}
	}
	for _, key := range req.CoordinatorKeys {
		resp.Coordinators = append(resp.Coordinators, h.coordinatorOf(req.CoordinatorType, key, call.Listener))
	}
	call.Reply(resp)
}

func (h *Handlers) coordinatorOf(keyType int8, key, listener string) kmsg.FindCoordinatorResponseCoordinator {
	answer := kmsg.FindCoordinatorResponseCoordinator{Key: key, ErrorCode: kerr.CoordinatorNotAvailable.Code, ErrorMessage: new(""), NodeID: -1, Port: -1}
	name, known := coordinatorTopics[keyType]
	if !known {
		answer.ErrorCode = kerr.InvalidRequest.Code
		return answer
	}
	topic := h.Image.Topic(name)
	if topic == nil {
		h.createAutomatically(wire.Identity{}, name)
		return answer
	}
	leader := topic.Partitions[placement.PartitionFor(key, len(topic.Partitions))].Leader
	if at, live := h.liveEndpoint(leader, listener); live {
		answer.ErrorCode, answer.NodeID, answer.Host, answer.Port = 0, at.id, at.Host, at.Port
	}
	return answer
}
