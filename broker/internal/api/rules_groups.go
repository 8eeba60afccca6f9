package api

// The rules of the APIs for groups and transactions that need more than one operation on each resource.

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/authorizer"
	"github.com/brokerlab/brokerlab/broker/internal/group"
	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/net/wire"
)

const (
	offsetFetchBatchVersion      = 8
	addPartitionsByBrokerVersion = 4
)

func findCoordinatorRule(c check, req *kmsg.FindCoordinatorRequest) *kerr.Error {
	kind := groups
	if coordinatorTopics[req.CoordinatorType] == metadata.TransactionsTopic {
		kind = transactionalIDs
	}
	if req.Version < findCoordinatorBatchVersion {
		return c.denial(describe, kind, req.CoordinatorKey)
	}
	return onEach("CoordinatorKeys", describe, kind)(c)
}

// offsetFetchRule denies a topic that was asked for by name, and hides one that was not.
func offsetFetchRule(c check, req *kmsg.OffsetFetchRequest) *kerr.Error {
	denied := kmsg.OffsetFetchResponseGroupTopicPartition{Offset: -1, LeaderEpoch: -1, Metadata: new(""), ErrorCode: kerr.TopicAuthorizationFailed.Code}
	if req.Version < offsetFetchBatchVersion {
		if err := c.denial(describe, groups, req.Group); err != nil {
			return err
		}
		return amend(c, func(resp *kmsg.OffsetFetchResponse) {
			if req.Topics == nil {
				hide(c, &resp.Topics, topics, func(t kmsg.OffsetFetchResponseTopic) string { return t.Topic })
			}
			for _, topic := range resp.Topics {
				for i := 0; i < len(topic.Partitions) && !c.May(describe, topics, topic.Topic); i++ {
					denied.Partition = topic.Partitions[i].Partition
					topic.Partitions[i] = kmsg.OffsetFetchResponseTopicPartition(denied)
				}
			}
		})
	}
	_ = onEachGroup(describe)(c) // It refuses only parts.
	// This amendment comes first, when the answer still has a group for each that is left in the request.
	return amend(c, func(resp *kmsg.OffsetFetchResponse) {
		for g := range resp.Groups {
			if req.Groups[g].Topics == nil {
				hide(c, &resp.Groups[g].Topics, topics, func(t kmsg.OffsetFetchResponseGroupTopic) string { return t.Topic })
			}
			for _, topic := range resp.Groups[g].Topics {
				isUnknownID := req.Version >= group.OffsetsByTopicIDVersion && topic.Topic == ""
				for i := 0; i < len(topic.Partitions) && !isUnknownID && !c.May(describe, topics, topic.Topic); i++ {
					denied.Partition = topic.Partitions[i].Partition
					topic.Partitions[i] = denied
				}
			}
		}
	})
}

func listGroupsRule(c check) *kerr.Error {
	return amend(c, func(resp *kmsg.ListGroupsResponse) {
		hide(c, &resp.Groups, groups, func(g kmsg.ListGroupsResponseGroup) string { return g.Group })
	})
}

func describeGroupsRule(c check) *kerr.Error {
	return amend(c, func(resp *kmsg.DescribeGroupsResponse) {
		for i, g := range resp.Groups {
			resp.Groups[i].AuthorizedOperations = c.Among(g.AuthorizedOperations, groups, g.Group)
		}
	})
}

// subscriptionRule is for topics by name. The coordinator leaves out of a pattern's matches those that are denied.
func subscriptionRule(c check, req *kmsg.ConsumerGroupHeartbeatRequest) *kerr.Error {
	if slices.ContainsFunc(req.SubscribedTopicNames, func(name string) bool { return !c.May(describe, topics, name) }) {
		return kerr.TopicAuthorizationFailed
	}
	return nil
}

// consumerGroupDescribeRule denies a whole group if the caller may not describe a topic that is assigned in it.
func consumerGroupDescribeRule(c check) *kerr.Error {
	isDenied := func(t kmsg.AssignmentTopicPartition) bool { return !c.May(describe, topics, t.Topic) }
	hasDenied := func(m kmsg.ConsumerGroupDescribeResponseGroupMember) bool {
		return slices.ContainsFunc(slices.Concat(m.Assignment.TopicPartitions, m.TargetAssignment.TopicPartitions), isDenied)
	}
	return amend(c, func(resp *kmsg.ConsumerGroupDescribeResponse) {
		for i, g := range resp.Groups {
			if resp.Groups[i].AuthorizedOperations = c.Among(g.AuthorizedOperations, groups, g.Group); slices.ContainsFunc(g.Members, hasDenied) {
				denied := kmsg.NewConsumerGroupDescribeResponseGroup()
				denied.Group, denied.ErrorCode = g.Group, kerr.TopicAuthorizationFailed.Code
				denied.ErrorMessage = new("The group has described topic(s) that the client is not authorized to describe.")
				resp.Groups[i] = denied
			}
		}
	})
}

// initProducerIDRule gives an idempotent producer its id if it may write to any topic at all (KIP-679).
func initProducerIDRule(c check, req *kmsg.InitProducerIDRequest) *kerr.Error {
	if req.TransactionalID != nil {
		return c.denial(write, transactionalIDs, *req.TransactionalID)
	}
	if c.MayOnAny(write, topics) {
		return nil
	}
	return onCluster(authorizer.IdempotentWrite)(c)
}

// addPartitionsRule adds nothing if any topic is denied.
func addPartitionsRule(c check, req *kmsg.AddPartitionsToTxnRequest) *kerr.Error {
	if req.Version >= addPartitionsByBrokerVersion {
		return onCluster(clusterAction)(c)
	}
	if err := onTransactionalID(c); err != nil {
		return err
	}
	asked := len(req.Topics)
	c.setAside("Topics", func(entry wire.Entry) *kerr.Error {
		if metadata.IsInternal(entry.Name) {
			return kerr.TopicAuthorizationFailed
		}
		return c.denial(write, topics, entry.Name)
	})
	if len(req.Topics) < asked {
		return kerr.OperationNotAttempted
	}
	return nil
}

func describeTransactionsRule(c check) *kerr.Error {
	return amend(c, func(resp *kmsg.DescribeTransactionsResponse) {
		for i := range resp.TransactionStates {
			hide(c, &resp.TransactionStates[i].Topics, topics, func(t kmsg.DescribeTransactionsResponseTransactionStateTopic) string { return t.Topic })
		}
	})
}

func listTransactionsRule(c check) *kerr.Error {
	return amend(c, func(resp *kmsg.ListTransactionsResponse) {
		hide(c, &resp.TransactionStates, transactionalIDs, func(t kmsg.ListTransactionsResponseTransactionState) string { return t.TransactionalID })
	})
}
