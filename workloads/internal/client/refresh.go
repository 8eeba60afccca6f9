package client

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/host"
)

// refresh decides when to ask for metadata.
type refresh struct {
	wanted, inFlight bool
	allowedAt        time.Duration
	// Either count lengthens the wait before the next request: failures, or answers that brought nothing new.
	failures, unchanged int
	// expiry rings at metadata.max.age.ms, and giveUp at metadata.recovery.rebootstrap.trigger.ms.
	expiry, giveUp *host.Alarm
}

// RequestMetadata asks for fresh metadata as soon as the backoff allows. Call it in a step, or before one.
func (c *Client) RequestMetadata() { c.refresh.wanted = true }

func (c *Client) expireMetadata() {
	c.refresh.wanted, c.refresh.unchanged = true, 0
	c.Step()
}

func (c *Client) refreshMetadata() {
	r := &c.refresh
	if !r.wanted || r.inFlight || c.closed || c.config.direct || !c.Reached(r.allowedAt) {
		return
	}
	if c.config.rebootstrap && !r.giveUp.IsSet() {
		r.giveUp.Set(max(c.config.rebootstrapAfter, time.Millisecond))
	}
	n := c.metadataSource()
	if n == nil && c.config.rebootstrap && !anyInState(c.brokers, connected) {
		c.rebootstrap()
		n = c.LeastLoaded()
	}
	switch {
	case n == nil:
	case n.canSend():
		c.askForMetadata(n)
	default:
		n.Ready()
	}
}

func (c *Client) metadataSource() *Node {
	if c.config.LocalMetadata {
		return c.seeds[0]
	}
	return c.LeastLoaded()
}

func anyInState(nodes []*Node, state connectionState) bool {
	return slices.ContainsFunc(nodes, func(n *Node) bool { return n.state == state })
}

func (c *Client) askForMetadata(n *Node) {
	r := &c.refresh
	names := make([]string, len(c.topics))
	for i, t := range c.topics {
		names[i] = t.Name
	}
	r.inFlight = true
	Ask(n, MetadataRequest(names, c.config.AutoCreate), func(resp *kmsg.MetadataResponse, err error) {
		r.inFlight = false
		if err != nil || len(resp.Brokers) == 0 {
			c.failRefresh()
			return
		}
		topicsAdded := len(c.topics) > len(names)
		r.wanted, r.failures = topicsAdded, 0
		r.unchanged++
		if c.applyMetadata(resp) {
			r.unchanged = 0
		}
		if !topicsAdded {
			r.allowedAt = c.host.Now() + c.config.Retry.After(max(0, r.unchanged-1), c.host.Rand())
		}
		r.expiry.Set(c.config.MaxMetadataAge)
		r.giveUp.Clear()
	})
}

func (c *Client) failRefresh() {
	r := &c.refresh
	r.allowedAt = c.host.Now() + c.config.Retry.After(r.failures, c.host.Rand())
	r.failures++
	r.unchanged = 0
}

// noteDisconnect takes any lost connection as a sign of change, and as a failed attempt if one was due.
func (c *Client) noteDisconnect() {
	r := &c.refresh
	if r.wanted && !r.inFlight && c.host.Now() >= r.allowedAt {
		c.failRefresh()
	}
	r.wanted = true
}

// rebootstrap forgets the cluster, all but its leader epochs, and goes back to the bootstrap addresses (KIP-899).
func (c *Client) rebootstrap() {
	c.brokers = c.seeds
	for _, t := range c.topics {
		t.forget()
	}
}

// startOver acts when metadata has been sought in vain for too long (KIP-1102).
func (c *Client) startOver() {
	for _, n := range c.brokers {
		n.Disconnect()
	}
	c.rebootstrap()
	c.Step()
}
