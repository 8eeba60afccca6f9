package quorum

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/wire"
)

// Why a Link gave a request up. Test with errors.Is.
var (
	// ErrNoController is also a wire.ErrTimeout. The request may or may not have taken effect.
	ErrNoController = fmt.Errorf("no active controller answered: %w", wire.ErrTimeout)
	ErrLinkFull     = errors.New("too many requests are waiting for the controller")
)

const (
	maxQueuedRequests = 10_000

	// A link tries each voter in turn without a pause, and pauses for longer after each round that fails.
	minRoundPause = 5 * time.Millisecond
	maxRoundPause = 200 * time.Millisecond
	// guidedPause is the wait of a link with a guide after a failure, which is the reconnect backoff of Kafka's channels.
	guidedPause = 50 * time.Millisecond
)

// LinkConfig says how to reach the quorum.
type LinkConfig struct {
	// Addrs are the voters' addresses. There must be at least one.
	Addrs    []string
	ClientID string
	// Node is the id under which DescribeQuorum lists a node that follows the log. Nil keeps it off the list.
	Node *int32
	// AttemptTimeout is how long a voter may stay silent before the next is tried. Zero means 2 s, which gets past
	// two silent voters within half of a broker's default session.
	AttemptTimeout time.Duration
	// Guide, if set, names the voter to try. As in Kafka, the link asks it at first and after a failure, and otherwise
	// keeps to the voter that it has, even if that has fallen silent and another is active.
	Guide *Follower
}

// Link sends requests, one at a time and in order, to whichever voter is active.
type Link struct {
	host           host.Host
	clientID       string
	attemptTimeout time.Duration
	voters         []*wire.Client
	guide          *Follower
	// current outlives a request, so that the next one does not wait for the same silent voter.
	current  int
	failures int
	pause    time.Duration
	retry    *host.Alarm

	queue    []*linkRequest
	expiry   *host.Alarm
	inFlight *linkRequest
}

type linkRequest struct {
	clientID      string
	request       kmsg.Request
	deadline      time.Duration
	notController func(kmsg.Response) bool
	done          func(kmsg.Response, error)
}

// NewLink returns a link that has not dialled yet.
func NewLink(h host.Host, config LinkConfig) *Link {
	l := &Link{host: h, clientID: config.ClientID, attemptTimeout: cmp.Or(config.AttemptTimeout, 2*time.Second), pause: minRoundPause}
	if l.guide = config.Guide; l.guide != nil {
		l.current = noVoter
	}
	for _, addr := range config.Addrs {
		l.voters = append(l.voters, wire.NewClient(h, addr, config.ClientID))
	}
	l.retry = host.NewAlarm(h, l.send)
	l.expiry = host.NewAlarm(h, l.expire)
	return l
}

// Do sends req until a voter gives an answer that notController does not reject, or the timeout passes, time in
// the queue included. So a request may take effect more than once. Done is called once, in a later turn, and req
// must not change until then.
func (l *Link) Do(req kmsg.Request, timeout time.Duration, notController func(kmsg.Response) bool, done func(kmsg.Response, error)) {
	l.DoAs(l.clientID, req, timeout, notController, done)
}

// DoAs is Do under another client id than the link's.
func (l *Link) DoAs(clientID string, req kmsg.Request, timeout time.Duration, notController func(kmsg.Response) bool, done func(kmsg.Response, error)) {
	if len(l.queue) >= maxQueuedRequests {
		l.host.After(0, func() { done(nil, ErrLinkFull) })
		return
	}
	const longest = 100 * 365 * 24 * time.Hour // keeps the deadline from overflowing
	timeout = max(0, min(timeout, longest))
	l.queue = append(l.queue, &linkRequest{clientID, req, l.host.Now() + timeout, notController, done})
	l.send()
	if len(l.queue) > 0 {
		l.expiry.SetIfSooner(timeout)
	}
}

func (l *Link) send() {
	if l.inFlight != nil || l.retry.IsSet() {
		return
	}
	now := l.host.Now()
	next := slices.IndexFunc(l.queue, func(r *linkRequest) bool { return r.deadline > now })
	if next < 0 {
		return
	}
	if l.current == noVoter {
		if l.current = l.guide.active; l.current == noVoter {
			l.retry.Set(l.pause)
			l.pause = min(2*l.pause, guidedPause)
			return
		}
	}
	l.inFlight = l.queue[next]
	l.queue = slices.Delete(l.queue, next, next+1)
	l.voters[l.current].ClientID = l.inFlight.clientID
	l.voters[l.current].Do(l.inFlight.request, min(l.attemptTimeout, l.inFlight.deadline-now), l.answered)
}

func (l *Link) answered(resp kmsg.Response, err error) {
	r := l.inFlight
	l.inFlight = nil
	if err == nil && !r.notController(resp) {
		l.failures, l.pause = 0, minRoundPause
		l.send()
		r.done(resp, nil)
		return
	}
	l.tryNextVoter()
	l.queue = slices.Insert(l.queue, 0, r)
	l.expiry.SetIfSooner(max(0, r.deadline-l.host.Now()))
	l.send()
}

func (l *Link) tryNextVoter() {
	l.voters[l.current].Close()
	if l.guide != nil {
		l.current = noVoter
		l.retry.Set(guidedPause)
		return
	}
	l.current = (l.current + 1) % len(l.voters)
	if l.failures++; l.failures%len(l.voters) == 0 {
		l.retry.Set(l.pause)
		l.pause = min(2*l.pause, maxRoundPause)
	}
}

// expire fails the queued requests whose time is up. The one in flight has its connection's timeout.
func (l *Link) expire() {
	var expired []*linkRequest
	now := l.host.Now()
	l.queue = slices.DeleteFunc(l.queue, func(r *linkRequest) bool {
		if r.deadline > now {
			l.expiry.SetIfSooner(r.deadline - now)
			return false
		}
		expired = append(expired, r)
		return true
	})
	for _, r := range expired {
		r.done(nil, ErrNoController)
	}
}
