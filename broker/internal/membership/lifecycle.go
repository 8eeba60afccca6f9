package membership

import (
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/quorum"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
)

// leavingInterval is the time between heartbeats while the broker waits for leave to stop.
const leavingInterval = 50 * time.Millisecond

type phase int

const (
	registering phase = iota
	running
	leaving
	left
)

// lifecycle is the member's conversation with the controller, which has one request in flight at a time.
type lifecycle struct {
	phase phase
	epoch int64
	link  *quorum.Link
	// next rings when a request is due, and deadline when registering or leaving has taken too long.
	next, deadline *host.Alarm
	// hurry means that there is news which the request in flight does not carry.
	inFlight, hurry bool
	// trouble is why the last request failed, or nil.
	trouble error
	onLeft  func()
}

func (m *Member) beginLifecycle() {
	m.lifecycle = lifecycle{
		epoch: NoEpoch, link: m.newLink("heartbeat", m.heartbeatInterval()),
		next: host.NewAlarm(m.host, m.contact), deadline: host.NewAlarm(m.host, m.giveUp),
	}
	m.deadline.Set(m.settings.Millis("initial.broker.registration.timeout.ms"))
	m.contact()
}

// Leave asks the controller to move the broker's leaderships away, and calls done, in a later turn, once it may
// stop. It gives up when no controller answers for half a session, or when a whole session and a heartbeat interval
// have passed, which is time enough for the controller to stop waiting for a dead broker. Call it once.
func (m *Member) Leave(done func()) {
	m.onLeft = done
	if m.phase == registering || !m.settings.Bool("controlled.shutdown.enable") {
		m.finishLeaving()
		return
	}
	m.phase = leaving
	m.deadline.Set(m.settings.Millis("broker.session.timeout.ms") + m.heartbeatInterval())
	m.heartbeatSoon()
}

func (m *Member) finishLeaving() {
	m.phase = left
	m.next.Stop()
	m.deadline.Stop()
	m.host.After(0, m.onLeft)
}

func (m *Member) giveUp() {
	why := m.trouble
	if m.phase == leaving {
		if why == nil {
			why = errors.New("the controller did not grant it in time")
		}
		m.host.Emit(event.Warning{Text: fmt.Sprintf("broker %d stops without a controlled shutdown: %v", m.config.ID, why)})
		m.finishLeaving()
		return
	}
	if why == nil {
		why = errors.New("no controller answered")
	}
	m.host.Exit(fmt.Errorf("broker %d could not register with the controllers at %v within initial.broker.registration.timeout.ms (%v): %w",
		m.config.ID, m.config.Controllers, m.settings.Millis("initial.broker.registration.timeout.ms"), why))
}

// registered is told the epoch by the controller's answer or by the metadata log, whichever comes first.
func (m *Member) registered(epoch int64) {
	m.epoch = epoch
	if m.phase == registering {
		m.phase = running
		m.deadline.Stop()
		m.heartbeatSoon()
	}
}

func (m *Member) heartbeatSoon() {
	if m.inFlight {
		m.hurry = true
	} else if m.phase != left {
		m.next.Set(0)
	}
}

func (m *Member) contact() {
	m.inFlight, m.hurry = true, false
	if m.phase == registering {
		m.register()
	} else {
		m.heartbeat()
	}
}

// contacted ends a request and arranges the next.
func (m *Member) contacted(err error) {
	if _, refused := errors.AsType[refusedError](err); refused && !errors.Is(m.trouble, err) {
		m.host.Emit(event.Warning{Text: fmt.Sprintf("broker %d: %v", m.config.ID, err)})
	}
	m.inFlight, m.trouble = false, err
	switch {
	case m.phase == left:
	case m.hurry:
		m.next.Set(0)
	case m.phase == leaving:
		m.next.Set(leavingInterval)
	default:
		m.next.Set(m.heartbeatInterval())
	}
}

// heartbeatInterval is also how long a heartbeat or a registration may take, and the wait after one that failed.
func (m *Member) heartbeatInterval() time.Duration {
	return max(m.settings.Millis("broker.heartbeat.interval.ms"), time.Millisecond)
}

func (m *Member) register() {
	req := &kmsg.BrokerRegistrationRequest{
		Version: 4, BrokerID: m.config.ID, ClusterID: m.config.ClusterID, IncarnationID: m.incarnation,
		PreviousBrokerEpoch: m.config.PreviousEpoch,
	}
	for _, e := range m.config.Endpoints {
		req.Listeners = append(req.Listeners, kmsg.BrokerRegistrationRequestListener{Name: e.Listener, Host: e.Host, Port: uint16(e.Port)})
	}
	if rack := m.settings.String("broker.rack"); rack != "" {
		req.Rack = &rack
	}
	ask(m.link, req, m.heartbeatInterval(), func(resp *kmsg.BrokerRegistrationResponse, err error) {
		if errors.Is(err, refusedError{kerr.InconsistentClusterID.Code}) {
			m.hooks.Foreign()
			return
		}
		if err == nil {
			m.registered(resp.BrokerEpoch)
		}
		m.contacted(err)
	})
}

func (m *Member) heartbeat() {
	req := &kmsg.BrokerHeartbeatRequest{
		Version: 1, BrokerID: m.config.ID, BrokerEpoch: m.epoch,
		CurrentMetadataOffset: int64(m.image.Offset()), WantShutdown: m.phase == leaving,
	}
	if m.admitting {
		req.CurrentMetadataOffset = -1 // The broker has acted on none of the log, and must stay fenced.
	}
	timeout := m.heartbeatInterval()
	if req.WantShutdown {
		timeout = max(timeout, m.settings.Millis("broker.session.timeout.ms")/2)
	}
	ask(m.link, req, timeout, func(resp *kmsg.BrokerHeartbeatResponse, err error) {
		m.contacted(err)
		switch {
		case m.phase != leaving:
		case err == nil && resp.ShouldShutdown:
			m.finishLeaving()
		case err != nil && req.WantShutdown:
			m.giveUp()
		}
	})
}

// refusedError is an answer of the active controller, as opposed to the lack of one.
type refusedError struct{ code int16 }

func (e refusedError) Error() string {
	switch e.code {
	case kerr.DuplicateBrokerRegistration.Code:
		return "another broker has this node.id, or the session of this one's last run has yet to expire"
	case kerr.StaleBrokerEpoch.Code:
		return "another broker has since registered with this node.id, or this one was unregistered"
	}
	return "the controller answered " + kerr.ErrorForCode(e.code).Error()
}
