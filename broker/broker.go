// Package broker is a Kafka-compatible node: a broker, a controller, or both. It runs on any host.
//
// A controller keeps the cluster's metadata, and decides who leads what. A broker holds partitions, and serves clients.
// [Start] checks whose the data folder is, and starts the controller if the node has that role. A broker then recovers
// its logs, registers with the active controller, and follows the metadata log up to its own registration. If it has to
// wait for its old session to end, it follows its leaders meanwhile. It answers once the controller has unfenced it.
//
// Each part has a package under internal. The package api has the table of every request that a node serves.
package broker

import (
	"path"

	"github.com/brokerlab/brokerlab/broker/internal/quota"
	"github.com/brokerlab/brokerlab/net/security"

	"github.com/brokerlab/brokerlab/broker/internal/api"
	"github.com/brokerlab/brokerlab/broker/internal/configs"
	"github.com/brokerlab/brokerlab/broker/internal/controller"
	"github.com/brokerlab/brokerlab/broker/internal/datadir"
	"github.com/brokerlab/brokerlab/broker/internal/group"
	"github.com/brokerlab/brokerlab/broker/internal/log"
	"github.com/brokerlab/brokerlab/broker/internal/membership"
	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/broker/internal/properties"
	"github.com/brokerlab/brokerlab/broker/internal/quorum"
	"github.com/brokerlab/brokerlab/broker/internal/replica"
	"github.com/brokerlab/brokerlab/broker/internal/txn"
	"github.com/brokerlab/brokerlab/internal/bugs"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/placement"
	"github.com/brokerlab/brokerlab/net/wire"
)

// OffsetsTopic is the internal topic that holds groups. The leader of a group's partition is its coordinator.
const OffsetsTopic = metadata.OffsetsTopic

// GroupPartition is the partition of OffsetsTopic that holds a group, given how many partitions the topic has.
func GroupPartition(group string, partitions int) int32 {
	return placement.PartitionFor(group, partitions)
}

// Node is one incarnation of a node. Its methods belong in its host's turns.
type Node struct {
	host host.Host
	// toBrokers and toControllers are the host, with the security of the listeners on which the node calls others.
	toBrokers, toControllers host.Host
	config                   properties.Node
	bugs                     bugs.Set
	firstUsers               []security.SaltedPassword
	// settings is the broker's live view, from when it has the metadata. Before then, its file stands alone.
	settings configs.View

	folder       *datadir.Folder
	controller   *controller.Controller
	store        *log.Store
	member       *membership.Member
	replicas     *replica.Manager
	groups       *group.Coordinator
	transactions *txn.Coordinator
	servers      []*wire.Server
	connections  wire.Connections
	stopping     bool
	// failure is why the node is stopping, if it was not asked to.
	failure error
}

// Start boots a node. If it cannot go on, then or later, it ends its host with the reason.
func Start(h host.Host, config Config) *Node {
	n := &Node{host: h, config: config.node, bugs: config.bugs, firstUsers: config.firstUsers}
	n.toBrokers, n.toControllers = calling(h, n.config.ToBrokers), calling(h, n.config.ToControllers)
	datadir.Open(h, n.config.Dir, n.config.ID, func(folder *datadir.Folder) {
		n.folder = folder
		n.checkVoters(n.startRoles)
	})
	return n
}

func (n *Node) startRoles() {
	if n.stopping {
		n.exit()
		return
	}
	if n.config.IsController {
		n.startController()
	}
	if n.config.IsBroker {
		log.OpenStore(n.host, log.StoreConfig{
			Dir: n.config.Dir, Broker: n.config.ID,
			CheckpointEvery: n.config.Values.Millis("replica.high.watermark.checkpoint.interval.ms"),
			Cleaner:         log.CleanerConfigFrom(n.config.Values),
			Schedule:        log.ScheduleFrom(n.config.Values),
		}, n.join)
	} else if n.folder.ClusterID() == "" {
		n.stampController()
	}
}

func (n *Node) startController() {
	values := n.config.Values
	n.controller = controller.Start(n.toControllers, controller.Config{
		Settings:   n.config.Settings,
		FirstUsers: n.firstUsers,
		Bugs:       n.bugs,
		Quorum: quorum.Config{
			Bugs: n.bugs,
			ID:   n.config.ID, Voters: n.config.Voters, Dir: path.Join(n.config.Dir, QuorumFolder),
			ElectionTimeout:    values.Millis("controller.quorum.election.timeout.ms"),
			FetchTimeout:       values.Millis("controller.quorum.fetch.timeout.ms"),
			RequestTimeout:     values.Millis("controller.quorum.request.timeout.ms"),
			SnapshotEveryBytes: values.Int64("metadata.log.max.record.bytes.between.snapshots"),
		},
	})
	service := api.New(api.Node{
		ClusterID: n.folder.ClusterID, Policy: n.config.Policy, Image: n.controller.Image(), Controller: n.controller, Voter: n.controller.Voter(),
	}).Service(wire.Controller)
	service.Connections = new(wire.Connections)
	service.Connections.Limit(n.connectionLimits(values, n.config.ControllerListeners))
	servers := n.listen(n.host, n.config.ControllerListeners, service)
	if !n.config.IsBroker && len(servers) > 0 {
		n.host.Emit(event.NodeReady{Node: n.config.ID, Addr: servers[0].Addr()})
	}
}

func (n *Node) join(store *log.Store) {
	n.store = store
	if n.stopping {
		n.closeStore()
		return
	}
	n.member = membership.Join(n.toControllers, membership.Config{
		ID: n.config.ID, ClusterID: n.folder.ClusterID(), Controllers: n.config.Controllers, Endpoints: n.config.Advertised,
		PreviousEpoch: store.PreviousBrokerEpoch(), Settings: n.config.Settings,
	}, membership.Hooks{Admitted: n.folder.Stamp, Foreign: n.refuseFolder, Changed: n.metadataChanged, Serving: n.serve})
}

func (n *Node) metadataChanged(delta metadata.Delta) {
	if n.replicas == nil {
		n.config = n.config.SizedFor(len(n.member.Image().Brokers()))
	}
	if delta.All || delta.BrokerConfigs {
		n.settings = configs.ViewOf(n.member.Image(), n.config.ID, n.config.Settings)
		n.store.ConfigureCleaner(log.CleanerConfigFrom(n.settings.Values))
		n.connections.Limit(n.connectionLimits(n.settings.Values, n.config.BrokerListeners))
	}
	if n.replicas == nil {
		n.assemble()
	}
	if n.servers == nil && n.member.IsRegistered() && !n.stopping {
		n.listenToClients()
	}
	n.replicas.Apply(delta)
	n.groups.MetadataChanged(delta)
}

func (n *Node) assemble() {
	self := configs.Broker{ID: n.config.ID, InterBrokerListener: n.config.InterBrokerListener, Settings: &n.settings, Bugs: n.bugs, Policy: n.config.Policy}
	n.replicas = replica.NewManager(n.toBrokers, self, n.member, n.store)
	n.groups = group.Start(n.host, self, n.replicas, n.member.Image)
	n.transactions = txn.Start(n.toBrokers, self, n.replicas, n.member)
	if n.stopping {
		n.replicas.Stop()
	}
}

// listenToClients comes before the broker is unfenced, so that whoever hears of it first finds it there. It answers only after.
func (n *Node) listenToClients() {
	service := api.New(api.Node{
		Host: n.host, ID: n.config.ID, Settings: &n.settings, Member: n.member, Replicas: n.replicas, Groups: n.groups, Transactions: n.transactions,
		Policy: n.config.Policy, Image: n.member.Image(), Quotas: quota.NewClients(n.host, &n.settings, n.member.Image()),
	}).Service(wire.Broker)
	service.StartHeld, service.Connections = true, &n.connections
	n.servers = n.listen(n.host, n.config.BrokerListeners, service)
}

func (n *Node) serve() {
	for _, server := range n.servers {
		server.Open()
	}
	n.host.Emit(event.NodeReady{Node: n.config.ID, Addr: n.config.Advertised[0].Addr()})
}

// NextID is the id after the highest that this node knows of.
func (n *Node) NextID() int32 {
	highest := n.config.ID
	for _, voter := range n.config.Voters {
		highest = max(highest, voter.ID)
	}
	if n.member != nil {
		for _, b := range n.member.Image().Brokers() {
			highest = max(highest, b.ID)
		}
	}
	return highest + 1
}

// Shutdown stops the node gracefully: it hands over what it leads, syncs its logs, and ends its host.
func (n *Node) Shutdown() {
	if n.stopping {
		return
	}
	n.stopping = true
	switch {
	case !n.config.IsBroker:
		n.exit()
	case n.member != nil:
		n.member.Leave(n.closeStore)
	}
}

func (n *Node) closeStore() {
	closeAll(n.servers)
	// A broker that never registered is still the incarnation that the controller knows.
	epoch := n.store.PreviousBrokerEpoch()
	if n.replicas != nil {
		n.replicas.Stop()
	}
	if n.member != nil && n.member.IsRegistered() {
		epoch = n.member.Epoch()
	}
	n.store.Close(epoch, n.exit)
}

func (n *Node) exit() {
	if n.controller == nil {
		n.host.Exit(n.failure)
		return
	}
	n.controller.StepDown(func() { n.host.Exit(n.failure) })
}
