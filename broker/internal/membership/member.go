// Package membership is a broker's side of its dealings with the controller: it registers, sends heartbeats, follows
// the metadata log, carries requests, and asks leave to shut down.
//
// Each start of a broker is an incarnation. Registering gives it a broker epoch, by which the controller tells its
// requests from the late ones of an earlier incarnation. It begins fenced, which means that it leads nothing and
// clients are not told of it. The controller unfences it once a heartbeat shows that it has followed the metadata log
// up to its own registration.
//
// As in Kafka, a broker never fences itself. One that is cut off from the controller serves on from a stale image.
package membership

import (
	"fmt"
	"time"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/broker/internal/quorum"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/settings"
)

const (
	// NoEpoch is the epoch of a broker that is not registered.
	NoEpoch = -1
	// retryBackoff follows a request, other than a heartbeat or a registration, that failed.
	retryBackoff = 100 * time.Millisecond
)

// Config describes a broker.
type Config struct {
	ID int32
	// ClusterID is the cluster that the broker's data belongs to, or empty if it has yet to join one.
	ClusterID string
	// Controllers is the addresses of the voters.
	Controllers []string
	Endpoints   []metadata.Endpoint
	// PreviousEpoch is the epoch that the broker had if its last shutdown was clean, and otherwise NoEpoch.
	PreviousEpoch int64
	// Settings is the node's checked properties.
	Settings map[string]string
}

// Hooks is how the broker hears of changes. None is called from inside Join.
type Hooks struct {
	// Admitted, if set, is called when a broker with no ClusterID has registered. The broker stays fenced, and
	// Changed waits, until it calls proceed in a later turn.
	Admitted func(clusterID string, proceed func())
	// Foreign is called if the controller is of another cluster than ClusterID. The broker should Leave.
	Foreign func()
	// Changed is called with All set when the image comes to hold this incarnation's registration, and then follows every
	// entry. A broker that restarts on its own data hears of changes earlier: from when it has caught up with the log.
	Changed func(metadata.Delta)
	// Serving is called once, after Changed, when the image first shows the broker unfenced.
	Serving func()
}

// Member is one incarnation of a broker in the cluster.
type Member struct {
	host        host.Host
	config      Config
	settings    settings.Values
	hooks       Hooks
	incarnation metadata.UUID
	image       metadata.Image
	// early means that Changed is called before the registration, and admitted that it has been called with it.
	early, admitted, serving bool
	// admitting means that Admitted has yet to proceed.
	admitting bool

	follower *quorum.Follower
	lifecycle
	// Each kind of request has its own link, so that none waits behind another kind.
	isrLink, forwardLink *quorum.Link
	producerIDs          producerIDs
	// forwarded counts the requests given to Forward.
	forwarded int64
}

// Join registers a broker and keeps its session alive. The node exits if it is not registered within
// initial.broker.registration.timeout.ms.
func Join(h host.Host, config Config, hooks Hooks) *Member {
	m := &Member{
		host: h, config: config, settings: settings.Broker.Values(config.Settings), hooks: hooks,
		incarnation: metadata.NewUUID(h.Rand()),
	}
	m.follower = quorum.Follow(h, quorum.LinkConfig{
		Addrs: config.Controllers, ClientID: m.clientID("metadata"), Node: &config.ID,
		AttemptTimeout: m.settings.Millis("controller.quorum.request.timeout.ms"),
	}, replica{m})
	m.follower.CaughtUp = m.resumeEarly
	timeout := m.requestTimeout()
	m.isrLink, m.forwardLink, m.producerIDs.link = m.newLink("alter-partition", timeout), m.newLink("forwarding", timeout), m.newLink("producer-ids", timeout)
	m.beginLifecycle()
	return m
}

// Image is the broker's view of the cluster, which may be stale. It is the same Image for the member's whole life.
func (m *Member) Image() *metadata.Image { return &m.image }

// Epoch is this incarnation's broker epoch, or NoEpoch until it is registered.
func (m *Member) Epoch() int64 { return m.epoch }

func (m *Member) clientID(purpose string) string {
	return fmt.Sprintf("broker-%d-%s", m.config.ID, purpose)
}

func (m *Member) newLink(purpose string, attemptTimeout time.Duration) *quorum.Link {
	return quorum.NewLink(m.host, quorum.LinkConfig{
		Addrs: m.config.Controllers, ClientID: m.clientID(purpose), AttemptTimeout: attemptTimeout, Guide: m.follower,
	})
}

func (m *Member) requestTimeout() time.Duration {
	return m.settings.Millis("controller.socket.timeout.ms")
}

// IsRegistered reports whether the image holds this incarnation's registration, and the broker has heard of it. Until
// then, whatever the image says that the broker leads was given to an earlier incarnation.
func (m *Member) IsRegistered() bool { return m.admitted }

// resumeEarly lets a restarted broker follow its leaders while it waits for its old session to end.
func (m *Member) resumeEarly() {
	if m.phase == registering && m.config.ClusterID != "" && m.config.ClusterID == m.image.ClusterID() {
		m.early = true
		m.hooks.Changed(metadata.Delta{All: true})
	}
}

func (m *Member) imageChanged(delta metadata.Delta) {
	self := m.image.Broker(m.config.ID)
	own := self != nil && self.Incarnation == m.incarnation
	if own && !m.admitted {
		m.registered(self.Epoch)
		if m.admit(); m.admitting {
			return
		}
		m.admitted, delta = true, metadata.Delta{All: true}
		m.heartbeatSoon() // The controller is waiting to hear that this broker has come this far.
	}
	if m.admitted || m.early {
		m.hooks.Changed(delta)
	}
	if own && !self.Fenced && !m.serving && m.phase == running {
		m.serving = true
		m.hooks.Serving()
	}
}

// admit has the broker record its cluster, unless it has one.
func (m *Member) admit() {
	if m.config.ClusterID != "" || m.hooks.Admitted == nil {
		return
	}
	m.config.ClusterID, m.admitting = m.image.ClusterID(), true
	m.hooks.Admitted(m.config.ClusterID, func() {
		m.admitting = false
		m.imageChanged(metadata.Delta{All: true})
	})
}

// replica is the member as the metadata log sees it.
type replica struct{ *Member }

func (f replica) Apply(offset uint64, entry []byte) {
	_, delta, err := f.image.Replay(offset, entry)
	if err != nil {
		f.host.Exit(err)
		return
	}
	f.imageChanged(delta)
}

func (f replica) Restore(offset uint64, snapshot []byte) {
	if err := f.image.Restore(offset, snapshot); err != nil {
		f.host.Exit(err)
		return
	}
	f.imageChanged(metadata.Delta{All: true})
}
