package api

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/controller"
	"github.com/brokerlab/brokerlab/broker/internal/quorum"
	"github.com/brokerlab/brokerlab/net/wire"
)

// Service is what the node serves on a listener of one type.
func (h *Handlers) Service(listener wire.ListenerType) wire.Service {
	service := wire.Service{Type: listener, Routes: h.Routes()}
	if listener == wire.Broker {
		service.Chain, service.Features = []func(*wire.Call){h.throttle, forwardToController, h.nameTopics, h.authorize}, h.addFeatures
		service.Credentials = h.Image.Credential
		service.IsNode = func(clusterID string, id int32) bool { return clusterID == h.Image.ClusterID() && id == h.ID }
	} else {
		service.Chain, service.Credentials = []func(*wire.Call){h.believeForwarder, h.authorize}, h.Controller.Credential
	}
	return service
}

// Routes is the one table of APIs, in the order of their keys. A row's key is that of its handler's request. A server
// itself answers ApiVersions, from this table, and SASL's requests.
func (h *Handlers) Routes() []wire.Route {
	g, t, c := h.Groups, h.Transactions, h.Controller
	broker := func(route wire.Route, rules ...rule) wire.Route {
		return route.On(wire.Broker).Needing(h.needs(rules...))
	}
	// A controller's own APIs are for brokers.
	internal := func(route wire.Route) wire.Route {
		return h.decided(route.On(wire.Controller), onCluster(clusterAction))
	}
	voter := func(route wire.Route) wire.Route {
		return route.On(wire.Controller).Needing(h.needs(onCluster(clusterAction)))
	}
	return []wire.Route{
		broker(wire.HandlePrepared(3, 13, h.produce).RecyclingFrames(), inHandler),
		broker(wire.Handle(4, 18, h.fetch), about(fetchRule), inHandler),
		broker(wire.Handle(1, 11, h.listOffsets), onEachTopic(describe)),
		broker(wire.Handle(0, 13, h.metadata), inHandler),
		broker(wire.Handle(2, 10, g.OffsetCommit), onGroup(read), onEachTopic(read)),
		broker(wire.Handle(1, 10, g.OffsetFetch), about(offsetFetchRule)),
		broker(wire.Handle(0, 6, h.findCoordinator), about(findCoordinatorRule)),
		broker(wire.Handle(0, 9, g.JoinGroup), onGroup(read)),
		broker(wire.Handle(0, 4, g.Heartbeat), onGroup(read)),
		broker(wire.Handle(0, 5, g.LeaveGroup), onGroup(read)),
		broker(wire.Handle(0, 5, g.SyncGroup), onGroup(read)),
		broker(wire.Handle(0, 6, g.DescribeGroups), onEachGroup(describe), describeGroupsRule),
		broker(wire.Handle(0, 5, g.ListGroups), unless(describe, listGroupsRule)),
		h.decided(forwarded(h, 2, createTopicsMaxVersion, controller.CreateTopics), unless(create, onEachTopic(create)), createTopicsRule),
		h.decided(forwarded(h, 1, 6, controller.DeleteTopics), nameDeniedDeletions, unless(remove, deleteTopicsRule)),
		broker(wire.Handle(0, 2, h.deleteRecords), onEachTopic(remove)),
		broker(wire.Handle(0, 5, h.initProducerID), about(initProducerIDRule)),
		broker(wire.Handle(2, 4, h.offsetForLeaderEpoch), unless(clusterAction, onEachTopic(describe))),
		broker(wire.Handle(0, 5, t.AddPartitionsToTxn), about(addPartitionsRule)),
		broker(wire.Handle(0, 4, t.AddOffsetsToTxn), onTransactionalID, onGroup(read)),
		broker(wire.Handle(0, 5, t.EndTxn), onTransactionalID),
		broker(wire.Handle(1, 2, h.writeTxnMarkers), onCluster(alter, clusterAction)),
		broker(wire.Handle(0, 6, g.TxnOffsetCommit), onTransactionalID, onGroup(read), onEachTopic(read)),
		broker(wire.Handle(1, 3, h.describeACLs), onCluster(describe)),
		h.decided(forwarded(h, 1, 3, controller.CreateACLs), onCluster(alter)),
		h.decided(forwarded(h, 1, 3, controller.DeleteACLs), onCluster(alter)),
		broker(wire.Handle(1, 4, h.describeConfigs), onEachResource(describeConfigs)),
		h.decided(wire.HandleForwarded(0, 2, h.alterConfigs, controller.AlterConfigs.By(c)), onEachResource(alterConfigs)),
		broker(wire.Handle(1, 2, h.alterReplicaLogDirs), onCluster(alter)),
		broker(wire.Handle(1, 5, h.describeLogDirs), onCluster(describe)),
		h.decided(forwarded(h, 0, 3, controller.CreatePartitions), onEachTopic(alter)),
		broker(wire.Handle(0, 3, g.DeleteGroups), onEachGroup(remove)),
		h.decided(wire.HandleForwarded(0, electLeadersMaxVersion, h.electLeaders, controller.ElectLeaders.By(c)), onCluster(alter)),
		h.decided(wire.HandleForwarded(0, 1, h.incrementalAlterConfigs, controller.IncrementalAlterConfigs.By(c)), onEachResource(alterConfigs)),
		h.decided(forwarded(h, 0, 1, controller.AlterPartitionReassignments), onCluster(alter)),
		h.decided(forwarded(h, 0, 0, controller.ListPartitionReassignments), onCluster(describe)),
		broker(wire.Handle(0, 0, g.OffsetDelete), onGroup(remove), onEachTopic(read)),
		broker(wire.Handle(0, 1, h.describeClientQuotas), onCluster(describeConfigs)),
		h.decided(forwarded(h, 0, 1, controller.AlterClientQuotas), onCluster(alterConfigs)),
		broker(wire.Handle(0, 0, h.describeUserScramCredentials), onCluster(describe)),
		h.decided(forwarded(h, 0, 0, controller.AlterUserScramCredentials), onCluster(alter)),
		h.decided(wire.HandleForwarded(0, 2, forwarder(h, quorum.RefuseDescribe), h.Voter.DescribeQuorum), onCluster(describe)),
		internal(wire.Handle(3, 3, controller.AlterPartition.By(c))),
		h.decided(forwarded(h, 0, 2, controller.UpdateFeatures), onCluster(alter)),
		broker(wire.Handle(0, 2, h.describeCluster), inHandler),
		h.IdentityRoute(),
		broker(wire.Handle(0, 0, h.describeProducers), onEachTopic(read)),
		internal(wire.Handle(0, 4, controller.BrokerRegistration.By(c))),
		internal(wire.Handle(0, 1, controller.BrokerHeartbeat.By(c))),
		h.decided(forwarded(h, 0, 0, controller.UnregisterBroker), onCluster(alter)),
		broker(wire.Handle(0, 0, t.DescribeTransactions), onEach("TransactionalIDs", describe, transactionalIDs), describeTransactionsRule),
		broker(wire.Handle(0, 2, t.ListTransactions), listTransactionsRule),
		internal(wire.Handle(0, 0, controller.AllocateProducerIDs.By(c))),
		broker(wire.Handle(0, 1, g.ConsumerGroupHeartbeat), onGroup(read), about(subscriptionRule)),
		broker(wire.Handle(0, 1, g.ConsumerGroupDescribe), onEachGroup(describe), consumerGroupDescribeRule),
		broker(wire.Handle(0, 1, h.listConfigResources), onCluster(describeConfigs)),
		broker(wire.Handle(0, 0, h.describeTopicPartitions), inHandler),
		voter(wire.Handle(0, 0, h.Voter.ServeExchange)),
		voter(wire.Handle(0, 0, h.Voter.ServePoll)),
	}
}

// IdentityRoute is a controller's DescribeCluster, which tells another voter whose folder this one has. It is the one
// row that is also served alone, before the voter starts.
func (h *Handlers) IdentityRoute() wire.Route {
	return wire.Handle(0, 0, func(call *wire.Call, _ *kmsg.DescribeClusterRequest) {
		call.Reply(&kmsg.DescribeClusterResponse{ClusterID: h.ClusterID(), ControllerID: -1})
	}).On(wire.Controller).Needing((*wire.Call).Next) // Metadata too tells everyone the cluster's id.
}
