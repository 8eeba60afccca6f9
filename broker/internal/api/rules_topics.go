package api

// The rules of the APIs for topics and settings that need more than one operation on each resource.

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/authorizer"
	"github.com/brokerlab/brokerlab/net/wire"
)

// fetchRule is for followers. A consumer's topics are checked as they are read, so that a session outlives no ACL.
func fetchRule(c check, req *kmsg.FetchRequest) *kerr.Error {
	if isFromFollower(req) && !c.MayOnCluster(clusterAction) {
		return kerr.TopicAuthorizationFailed
	}
	return nil
}

// createTopicsRule shows a new topic's settings only to a caller who could describe them.
func createTopicsRule(c check) *kerr.Error {
	return amend(c, func(resp *kmsg.CreateTopicsResponse) {
		for i := range resp.Topics {
			if t := &resp.Topics[i]; t.ErrorCode == 0 && !c.May(describeConfigs, topics, t.Topic) {
				t.ConfigErrorCode, t.Configs, t.NumPartitions, t.ReplicationFactor = kerr.TopicAuthorizationFailed.Code, []kmsg.CreateTopicsResponseTopicConfig{}, -1, -1
			}
		}
	})
}

// deleteTopicsRule tells a caller who may describe a topic whether it exists, and what the name behind its id is.
func deleteTopicsRule(c check) *kerr.Error {
	for _, list := range []string{"TopicNames", "Topics"} {
		c.setAside(list, func(entry wire.Entry) *kerr.Error {
			topic := c.image.Topic(entry.Name)
			switch byID := c.image.TopicByID(entry.ID); {
			case byID != nil:
				return c.denial(remove, topics, byID.Name)
			case entry.ID != [16]byte{}:
				return kerr.UnknownTopicID // Even if the controller has it in flight.
			case topic == nil && c.May(describe, topics, entry.Name) && !c.May(remove, topics, entry.Name):
				return kerr.UnknownTopicOrPartition
			}
			return c.denial(remove, topics, entry.Name)
		})
	}
	return nil
}

// nameDeniedDeletions must come before deleteTopicsRule, so that it sees what that has set aside.
func nameDeniedDeletions(c check) *kerr.Error {
	return amend(c, func(resp *kmsg.DeleteTopicsResponse) {
		for i, answer := range resp.Topics {
			if topic := c.image.TopicByID(answer.TopicID); topic != nil && c.May(describe, topics, topic.Name) {
				resp.Topics[i].Topic = &topic.Name
			}
		}
	})
}

// onEachResource is for settings. Those of anything but a topic or a group are the cluster's.
func onEachResource(operation kmsg.ACLOperation) rule {
	return func(c check) *kerr.Error {
		c.setAside("Resources", func(entry wire.Entry) *kerr.Error {
			switch entry.ResourceType {
			case kmsg.ConfigResourceTypeTopic:
				return c.denial(operation, topics, entry.Name)
			case kmsg.ConfigResourceTypeGroupConfig:
				return c.denial(operation, groups, entry.Name)
			}
			return c.denial(operation, authorizer.Cluster, authorizer.ClusterName)
		})
		return nil
	}
}

// clusterOperations is none at all for a caller who may not describe the cluster.
func clusterOperations(rights authorizer.Rights) int32 {
	if !rights.MayOnCluster(describe) {
		return 0
	}
	return rights.Among(allClusterOperations, authorizer.Cluster, authorizer.ClusterName)
}
