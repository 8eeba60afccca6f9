// Package client is what the lab's producer and consumer share: connections to brokers and the cluster's metadata,
// kept as the Java client's NetworkClient keeps them.
//
// Where Java runs a loop around select, a Client calls its owner's step function after everything that happens. A
// step looks at the whole state, sends what it can, and names with WakeIn the next time at which it has work to do.
package client

import (
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/internal/host"
)

// Client is one client's view of a cluster.
type Client struct {
	host   host.Host
	config Config
	step   func()
	wake   *host.Alarm

	stepping, stepAgain, closed bool

	// nodes is every node ever known, and brokers those that the latest metadata lists.
	nodes, brokers, seeds []*Node
	topics                []*Topic
	named                 map[string]*Topic
	refresh               refresh

	features        features
	oldTransactions bool
}

// New returns a client that starts to connect in a later turn.
func New(h host.Host, config Config, step func()) *Client {
	c := &Client{host: h, config: config, step: step, named: map[string]*Topic{}}
	c.wake = host.NewAlarm(h, c.Step)
	for i, addr := range config.Bootstrap {
		c.seeds = append(c.seeds, c.learnNode(int32(-1-i), addr))
	}
	c.brokers = c.seeds
	c.refresh = refresh{wanted: true, expiry: host.NewAlarm(h, c.expireMetadata), giveUp: host.NewAlarm(h, c.startOver)}
	c.WakeIn(0)
	return c
}

// Step runs the owner's step now or, if it is running, once more when it returns.
func (c *Client) Step() {
	c.stepAgain = true
	if c.stepping {
		return
	}
	c.stepping = true
	for c.stepAgain && !c.closed {
		c.stepAgain = false
		c.wake.Clear()
		// Metadata goes ahead of other requests, and the step may ask for more.
		c.refreshMetadata()
		c.step()
		c.refreshMetadata()
	}
	c.stepping = false
}

// WakeIn asks for a step after d at the latest. Each step forgets what was asked before it.
func (c *Client) WakeIn(d time.Duration) {
	if !c.closed {
		c.wake.SetIfSooner(max(0, d))
	}
}

// Reached reports whether a moment has come, and if not asks for a step when it does.
func (c *Client) Reached(moment time.Duration) bool {
	wait := moment - c.host.Now()
	if wait > 0 {
		c.WakeIn(wait)
	}
	return wait <= 0
}

// Close ends every connection. The owner hears nothing more, not even of the requests in flight.
func (c *Client) Close() {
	c.closed = true
	c.wake.Stop()
	c.refresh.expiry.Stop()
	c.refresh.giveUp.Stop()
	for _, n := range c.nodes {
		n.timeout.Stop()
		if n.conn != nil {
			n.conn.Close()
		}
	}
}

// Brokers lists the brokers of the latest metadata, or before there is any the bootstrap addresses.
func (c *Client) Brokers() []*Node { return c.brokers }

// IsBootstrapped reports whether Brokers came from the cluster.
func (c *Client) IsBootstrapped() bool { return len(c.brokers) > 0 && c.brokers[0].ID >= 0 }

// LeastLoaded is the broker best placed to take a request: an idle one, the least busy, one that is connecting, or
// the one that has gone untried for longest. It is nil if all are full or backing off, and then a step will follow.
func (c *Client) LeastLoaded() *Node {
	var busy, connecting, untried *Node
	if len(c.brokers) == 0 {
		return nil
	}
	first := c.host.Rand().IntN(len(c.brokers))
	for i := range c.brokers {
		switch n := c.brokers[(first+i)%len(c.brokers)]; {
		case n.canSend() && n.conn.InFlight() == 0:
			return n
		case n.canSend():
			if busy == nil || n.conn.InFlight() < busy.conn.InFlight() {
				busy = n
			}
		case n.state == dialling || n.state == negotiating:
			connecting = n
		case n.state == disconnected && c.Reached(n.retryAt):
			if untried == nil || n.lastAttempt < untried.lastAttempt {
				untried = n
			}
		}
	}
	switch {
	case busy != nil:
		return busy
	case connecting != nil:
		return connecting
	}
	return untried
}

// Reason is an error as a history gives it: Kafka's name for it, if it has one.
func Reason(err error) string {
	if code, ok := err.(*kerr.Error); ok { //nolint:errorlint // a wrapped code comes with words that say more
		return code.Message
	}
	return err.Error()
}

// IsRetriable reports whether an error from Node.Do, or one in an answer, may pass by itself.
func IsRetriable(err error) bool {
	var code *kerr.Error
	return !errors.As(err, &code) || code.Retriable
}

// MeansStaleMetadata reports whether an error is one on which the Java client asks for fresh metadata.
func MeansStaleMetadata(err error) bool {
	return IsAny(err, kerr.NotLeaderForPartition, kerr.LeaderNotAvailable, kerr.FencedLeaderEpoch,
		kerr.UnknownTopicOrPartition, kerr.UnknownTopicID, kerr.InconsistentTopicID, kerr.KafkaStorageError,
		kerr.ReplicaNotAvailable, kerr.ListenerNotFound, kerr.NetworkException)
}

// IsAny reports whether err is one of the given Kafka errors.
func IsAny(err error, codes ...*kerr.Error) bool {
	for _, code := range codes {
		if errors.Is(err, code) {
			return true
		}
	}
	return false
}
