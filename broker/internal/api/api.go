// Package api is what a node serves: the table of all its APIs, and the handlers of those that no other package owns.
//
// [Handlers.Routes] has one row for each API. A broker answers most of them from its own state. Metadata and the other
// descriptions come from its copy of the metadata log, which may be stale, and Produce and Fetch go to its replicas.
// Requests about groups and transactions go to those coordinators. A request that changes the cluster is forwarded to
// the active controller, whose answer the broker passes back. So a client can be told that its topic was created, and
// at once be told by the same broker that there is no such topic.
//
// Most requests name many topics or partitions, and each gets an error code of its own. Each API has a file, which
// opens with its versions and any departure from Kafka.
package api

import (
	"slices"

	"github.com/brokerlab/brokerlab/broker/internal/authorizer"
	"github.com/brokerlab/brokerlab/broker/internal/quota"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/broker/internal/configs"
	"github.com/brokerlab/brokerlab/broker/internal/controller"
	"github.com/brokerlab/brokerlab/broker/internal/group"
	"github.com/brokerlab/brokerlab/broker/internal/membership"
	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/broker/internal/quorum"
	"github.com/brokerlab/brokerlab/broker/internal/replica"
	"github.com/brokerlab/brokerlab/broker/internal/txn"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/wire"
)

// Node is the parts of a node that requests act on. Those of a role that it lacks, or has yet to start, are nil.
type Node struct {
	Host host.Host
	ID   int32
	// ClusterID is the cluster that the node's folder belongs to, or empty.
	ClusterID func() string

	// Policy is nil without an authorizer. Image is the broker's or the controller's, whichever these handlers are for.
	Policy *authorizer.Policy
	Image  *metadata.Image

	Controller *controller.Controller
	Voter      *quorum.Voter

	Settings     *configs.View
	Member       *membership.Member
	Replicas     *replica.Manager
	Groups       *group.Coordinator
	Transactions *txn.Coordinator
	Quotas       *quota.Clients
}

// Handlers answers requests.
type Handlers struct {
	Node
	// creating holds the topics whose automatic creation the controller has yet to answer.
	creating map[string]bool
}

// New returns the handlers for a node.
func New(n Node) *Handlers { return &Handlers{Node: n, creating: map[string]bool{}} }

// ledPartition returns a partition that this broker leads, in the epoch that the sender expects.
func (h *Handlers) ledPartition(topic string, index, senderEpoch int32) (*replica.Partition, *kerr.Error) {
	p, err := h.Replicas.Partition(event.TopicPartition{Topic: topic, Partition: index})
	if err != nil {
		return nil, err
	}
	return p, p.CheckLeader(senderEpoch)
}

// liveEndpoint is where a client of the given listener reaches a broker, unless that broker is fenced.
func (h *Handlers) liveEndpoint(id int32, listener string) (address, bool) {
	broker := h.Image.Broker(id)
	if broker == nil || broker.Fenced {
		return address{}, false
	}
	endpoint, ok := broker.Endpoint(listener)
	return address{endpoint, id, rackOf(broker)}, ok
}

func rackOf(broker *metadata.Broker) *string {
	if broker.Rack == "" {
		return nil
	}
	return &broker.Rack
}

type address struct {
	metadata.Endpoint
	id   int32
	rack *string
}

// leaderHints collects, for one answer, the leaders that it points a client to (KIP-951).
type leaderHints struct {
	leaders []address
}

// hint returns nil if this broker knows of no such partition.
func (h *Handlers) hint(hints *leaderHints, topic *metadata.Topic, index int32, listener string) *wire.LeaderHint {
	if topic.Partition(index) == nil {
		return nil
	}
	state := topic.Partitions[index]
	if leader, ok := h.liveEndpoint(state.Leader, listener); ok &&
		!slices.ContainsFunc(hints.leaders, func(known address) bool { return known.id == leader.id }) {
		hints.leaders = append(hints.leaders, leader)
	}
	return &wire.LeaderHint{ID: state.Leader, Epoch: state.LeaderEpoch}
}
