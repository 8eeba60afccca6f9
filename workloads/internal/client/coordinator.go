package client

import (
	"math"
	"net"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Coordinator finds a group's coordinator, and keeps a connection to it on which no fetch can be waiting.
type Coordinator struct {
	// Group is the group's name, or a transactional id.
	Group string
	// Broker is the last that was found, at FoundAt.
	Broker  int32
	FoundAt time.Duration

	client  *Client
	keyType int8
	node    *Node
	// losses is the node's count when it was found. Any more and the coordinator may have moved.
	losses   int
	asking   bool
	failures int
	retryAt  time.Duration
}

// Coordinator returns a group's coordinator, which is sought only when it is needed.
func (c *Client) Coordinator(group string) *Coordinator {
	return &Coordinator{Group: group, client: c, retryAt: c.host.Now()}
}

// Known reports whether the coordinator is known. If not it is sought, and a step follows any change.
func (co *Coordinator) Known() bool {
	if co.node != nil && co.node.losses == co.losses {
		return true
	}
	co.node = nil
	if !co.asking && co.client.Reached(co.retryAt) {
		if n := co.client.LeastLoaded(); n != nil && n.Ready() {
			co.seek(n)
		}
	}
	return false
}

// Ready returns the coordinator if it can take a request now. If not it returns nil, and a step follows any change.
func (co *Coordinator) Ready() *Node {
	if co.Known() && co.node.Ready() {
		return co.node
	}
	return nil
}

// Forget drops the connection, and fails the requests on it before it returns.
func (co *Coordinator) Forget() {
	if n := co.node; n != nil {
		co.node = nil
		n.Disconnect()
	}
}

// Note forgets the coordinator if an error says that it may have moved.
func (co *Coordinator) Note(err error) {
	if IsAny(err, kerr.NotCoordinator, kerr.CoordinatorNotAvailable, kerr.RequestTimedOut) {
		co.Forget()
	}
}

func (co *Coordinator) seek(n *Node) {
	co.asking = true
	req := &kmsg.FindCoordinatorRequest{CoordinatorType: co.keyType, CoordinatorKeys: []string{co.Group}}
	Ask(n, req, func(resp *kmsg.FindCoordinatorResponse, err error) {
		if err == nil {
			err = co.adopt(resp)
		}
		co.asking = false
		if err == nil {
			co.failures = 0
			return
		}
		c := co.client
		co.retryAt = c.host.Now() + c.config.Retry.After(co.failures, c.host.Rand())
		co.failures++
	})
}

func (co *Coordinator) adopt(resp *kmsg.FindCoordinatorResponse) error {
	if len(resp.Coordinators) != 1 {
		return kerr.CoordinatorNotAvailable
	}
	found, now := resp.Coordinators[0], co.client.host.Now()
	if found.ErrorCode != 0 {
		return kerr.ErrorForCode(found.ErrorCode)
	}
	// An id that no broker has gives the coordinator a connection of its own.
	n := co.client.learnNode(math.MaxInt32-found.NodeID, net.JoinHostPort(found.Host, strconv.Itoa(int(found.Port))))
	if n.state == disconnected && n.retryAt > now {
		return kerr.NetworkException
	}
	co.node, co.losses, co.Broker, co.FoundAt = n, n.losses, found.NodeID, now
	return nil
}
