package broker

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/net/security"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/api"
	"github.com/brokerlab/brokerlab/broker/internal/membership"
	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/broker/internal/quorum"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/wire"
)

const (
	// checkTimeout is how long a silent voter delays the start of another.
	checkTimeout  = 500 * time.Millisecond
	checkAttempts = 3
)

// checkVoters ends the node if another voter is of another cluster. That must be known before this one votes, since
// Raft would overwrite one cluster's log with the other's. It listens before it asks, so that of two voters that
// start together at least one hears the other.
func (n *Node) checkVoters(done func()) {
	if !n.config.IsController || len(n.config.Voters) == 1 || n.folder.ClusterID() == "" {
		done()
		return
	}
	identity := api.New(api.Node{ClusterID: n.folder.ClusterID}).IdentityRoute()
	servers := n.listen(quietHost{n.host}, n.config.ControllerListeners, wire.Service{Routes: []wire.Route{identity}, Credentials: security.CredentialsOf(n.firstUsers)})
	others := slices.DeleteFunc(slices.Clone(n.config.Voters), func(voter quorum.Peer) bool { return voter.ID == n.config.ID })
	wire.Gather(len(others), func(i int, compared func()) { n.compareClusters(others[i], checkAttempts, compared) }, func() {
		closeAll(servers)
		done()
	})
}

// quietHost hides the warnings about requests that reach a voter before it serves them.
type quietHost struct{ host.Host }

func (quietHost) Emit(event.Event) {}

func (n *Node) compareClusters(voter quorum.Peer, attempts int, done func()) {
	client := wire.NewClient(wire.Secured(n.host, n.config.ToControllers, nil), voter.Addr, fmt.Sprintf("voter-%d-introduction", n.config.ID))
	wire.Ask(client, &kmsg.DescribeClusterRequest{}, checkTimeout, func(resp *kmsg.DescribeClusterResponse, err error) {
		client.Close()
		switch {
		case err == nil && resp.ClusterID != "" && resp.ClusterID != n.folder.ClusterID():
			n.host.Exit(n.folder.Foreign(fmt.Sprintf("voter %d at %s", voter.ID, voter.Addr)))
		case err == nil || attempts == 1 || errors.Is(err, wire.ErrNotSent) || errors.Is(err, wire.ErrTimeout):
			done()
		default: // It hung up, as a voter does when its own check ends.
			n.compareClusters(voter, attempts-1, done)
		}
	})
}

// stampController stamps the folder of a node that is no broker, once the quorum has given the cluster an id.
func (n *Node) stampController() {
	clientID := fmt.Sprintf("voter-%d-observer", n.config.ID)
	membership.Observe(n.toControllers, n.config.Controllers, clientID, func(image *metadata.Image) (more bool) {
		if image.ClusterID() != "" {
			n.folder.Stamp(image.ClusterID(), func() {})
		}
		return image.ClusterID() == ""
	})
}

// refuseFolder closes the logs cleanly first, so that their own cluster finds them as they were.
func (n *Node) refuseFolder() {
	n.failure = n.folder.Foreign(fmt.Sprintf("the controller at %v", n.config.Controllers))
	n.Shutdown()
}
