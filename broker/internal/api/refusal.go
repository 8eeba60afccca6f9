package api

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/event"

	"github.com/brokerlab/brokerlab/broker/internal/controller"
	"github.com/brokerlab/brokerlab/net/wire"
)

var denialWords = map[int16]string{
	kerr.TopicAuthorizationFailed.Code: "Topic authorization failed.", kerr.GroupAuthorizationFailed.Code: "Group authorization failed.",
	kerr.ClusterAuthorizationFailed.Code: "Cluster authorization failed.", kerr.UnknownTopicID.Code: "This server does not host this topic ID.",
	kerr.TransactionalIDAuthorizationFailed.Code: "Transactional Id authorization failed.",
	kerr.UnknownTopicOrPartition.Code:            "This server does not host this topic-partition.",
}

// refusal is Kafka's answer to a request that is denied. Its APIs follow no one rule in what they repeat of the request, and
// in which message they give, so testdata/denials.tsv holds each of these cases to a run of it.
func refusal(req kmsg.Request, err *kerr.Error) kmsg.Response {
	resp, message := wire.Refusal(req, err.Code), new(denialWords[err.Code])
	switch req := req.(type) {
	case *kmsg.JoinGroupRequest:
		return &kmsg.JoinGroupResponse{ErrorCode: err.Code, Generation: -1}
	case *kmsg.InitProducerIDRequest:
		return &kmsg.InitProducerIDResponse{ErrorCode: err.Code, ProducerID: -1, ProducerEpoch: -1}
	case *kmsg.OffsetDeleteRequest:
		if err == kerr.GroupAuthorizationFailed {
			return &kmsg.OffsetDeleteResponse{ErrorCode: err.Code}
		}
	case *kmsg.LeaveGroupRequest, *kmsg.AlterPartitionRequest, *kmsg.DescribeQuorumRequest:
		resp = wire.Refusal(kmsg.RequestForKey(req.Key()), err.Code)
	case *kmsg.AddPartitionsToTxnRequest:
		resp.(*kmsg.AddPartitionsToTxnResponse).Transactions = nil
	case *kmsg.OffsetFetchRequest:
		return refuseOffsetFetch(req.Version, resp.(*kmsg.OffsetFetchResponse))
	case *kmsg.AlterReplicaLogDirsRequest:
		return answerEachPlacement(req, func(event.TopicPartition, string) error { return err })
	case *kmsg.FindCoordinatorRequest:
		if req.Version >= findCoordinatorBatchVersion {
			message = new("")
		}
	case *kmsg.CreateTopicsRequest:
		resp, message = controller.CreateTopics.Refuse(req, err), new("Authorization failed.")
	case *kmsg.DeleteTopicsRequest:
		resp = controller.DeleteTopics.Refuse(req, err)
	case *kmsg.AlterClientQuotasRequest:
		resp = controller.AlterClientQuotas.Refuse(req, err)
	case *kmsg.AlterUserSCRAMCredentialsRequest:
		resp, message = controller.AlterUserScramCredentials.Refuse(req, err), &err.Description
	case *kmsg.DescribeACLsRequest, *kmsg.CreateACLsRequest, *kmsg.DeleteACLsRequest, *kmsg.ElectLeadersRequest,
		*kmsg.AlterPartitionAssignmentsRequest, *kmsg.ListPartitionReassignmentsRequest, *kmsg.UpdateFeaturesRequest, *kmsg.UnregisterBrokerRequest:
		message = &err.Description
	case *kmsg.DescribeConfigsRequest, *kmsg.AlterConfigsRequest, *kmsg.IncrementalAlterConfigsRequest, *kmsg.DescribeProducersRequest:
	default:
		return resp
	}
	wire.SetMessages(resp, message)
	return resp
}

// refuseOffsetFetch names topics only in the version that has no code for the group.
func refuseOffsetFetch(version int16, resp *kmsg.OffsetFetchResponse) kmsg.Response {
	for i := range resp.Groups {
		resp.Groups[i].Topics = nil
	}
	if version >= 2 {
		resp.Topics = nil
	}
	for _, topic := range resp.Topics {
		for i := range topic.Partitions {
			topic.Partitions[i].Metadata = new("")
		}
	}
	return resp
}
