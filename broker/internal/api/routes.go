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
		service.Chain, service.Features = []func(*wire.Call){forwardToController}, h.addFeatures
	}
	return service
}

// Routes is the one table of APIs, in the order of their keys. A row's key is that of its handler's request.
// ApiVersions has no row: a server answers it from this table.
func (h *Handlers) Routes() []wire.Route {
	groups, transactions, c := h.Groups, h.Transactions, h.Controller
	return []wire.Route{
		wire.HandlePrepared(3, 12, h.produce).On(wire.Broker).RecyclingFrames(),
		wire.Handle(4, 17, h.fetch).On(wire.Broker),
		wire.Handle(1, 9, h.listOffsets).On(wire.Broker),
		wire.Handle(0, 13, h.metadata).On(wire.Broker),
		wire.Handle(2, 9, groups.OffsetCommit).On(wire.Broker),
		wire.Handle(1, 9, groups.OffsetFetch).On(wire.Broker),
		wire.Handle(0, 6, h.findCoordinator).On(wire.Broker),
		wire.Handle(0, 9, groups.JoinGroup).On(wire.Broker),
		wire.Handle(0, 4, groups.Heartbeat).On(wire.Broker),
		wire.Handle(0, 5, groups.LeaveGroup).On(wire.Broker),
		wire.Handle(0, 5, groups.SyncGroup).On(wire.Broker),
		wire.Handle(0, 6, groups.DescribeGroups).On(wire.Broker),
		wire.Handle(0, 5, groups.ListGroups).On(wire.Broker),
		forwarded(h, 0, createTopicsMaxVersion, controller.CreateTopics),
		forwarded(h, 0, 6, controller.DeleteTopics),
		wire.Handle(0, 2, h.deleteRecords).On(wire.Broker),
		wire.Handle(0, 5, h.initProducerID).On(wire.Broker),
		wire.Handle(2, 4, h.offsetForLeaderEpoch).On(wire.Broker),
		wire.Handle(0, 5, transactions.AddPartitionsToTxn).On(wire.Broker),
		wire.Handle(0, 4, transactions.AddOffsetsToTxn).On(wire.Broker),
		wire.Handle(0, 5, transactions.EndTxn).On(wire.Broker),
		wire.Handle(1, 2, h.writeTxnMarkers).On(wire.Broker),
		wire.Handle(0, 5, groups.TxnOffsetCommit).On(wire.Broker),
		wire.Handle(0, 3, describeACLs).On(wire.Broker),
		wire.Handle(0, 4, h.describeConfigs).On(wire.Broker),
		wire.HandleForwarded(0, 2, h.alterConfigs, controller.AlterConfigs.By(c)),
		wire.Handle(1, 2, h.alterReplicaLogDirs).On(wire.Broker),
		wire.Handle(1, 4, h.describeLogDirs).On(wire.Broker),
		forwarded(h, 0, 3, controller.CreatePartitions),
		wire.Handle(0, 2, groups.DeleteGroups).On(wire.Broker),
		wire.HandleForwarded(0, electLeadersMaxVersion, h.electLeaders, controller.ElectLeaders.By(c)),
		wire.HandleForwarded(0, 1, h.incrementalAlterConfigs, controller.IncrementalAlterConfigs.By(c)),
		forwarded(h, 0, 1, controller.AlterPartitionReassignments),
		forwarded(h, 0, 0, controller.ListPartitionReassignments),
		wire.Handle(0, 0, groups.OffsetDelete).On(wire.Broker),
		wire.HandleForwarded(0, 2, forwarder(h, quorum.RefuseDescribe), h.Voter.DescribeQuorum),
		wire.Handle(3, 3, controller.AlterPartition.By(c)).On(wire.Controller),
		wire.Handle(0, 2, h.describeCluster).On(wire.Broker),
		h.IdentityRoute(),
		wire.Handle(0, 0, h.describeProducers).On(wire.Broker),
		wire.Handle(0, 4, controller.BrokerRegistration.By(c)).On(wire.Controller),
		wire.Handle(0, 1, controller.BrokerHeartbeat.By(c)).On(wire.Controller),
		wire.Handle(0, 0, transactions.DescribeTransactions).On(wire.Broker),
		wire.Handle(0, 2, transactions.ListTransactions).On(wire.Broker),
		wire.Handle(0, 0, controller.AllocateProducerIDs.By(c)).On(wire.Controller),
		wire.Handle(0, 1, groups.ConsumerGroupHeartbeat).On(wire.Broker),
		wire.Handle(0, 1, groups.ConsumerGroupDescribe).On(wire.Broker),
		wire.Handle(0, 1, h.listConfigResources).On(wire.Broker),
		wire.Handle(0, 0, h.describeTopicPartitions).On(wire.Broker),
		wire.Handle(0, 0, h.Voter.ServeExchange).On(wire.Controller),
		wire.Handle(0, 0, h.Voter.ServePoll).On(wire.Controller),
	}
}

// IdentityRoute is a controller's DescribeCluster, which tells another voter whose folder this one has. It is the one
// row that is also served alone, before the voter starts.
func (h *Handlers) IdentityRoute() wire.Route {
	return wire.Handle(0, 0, func(call *wire.Call, _ *kmsg.DescribeClusterRequest) {
		call.Reply(&kmsg.DescribeClusterResponse{ClusterID: h.ClusterID(), ControllerID: -1})
	}).On(wire.Controller)
}
