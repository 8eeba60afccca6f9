package client

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/wire"
)

type connectionState int

const (
	disconnected connectionState = iota
	dialling
	negotiating
	connected
)

// Node is a broker, or a bootstrap address, and the one connection to it.
type Node struct {
	// ID is negative for a bootstrap address.
	ID int32

	client *Client
	addr   string
	conn   *wire.Client
	state  connectionState
	// timeout ends a connection that does not open in time, or has been idle for too long.
	timeout  *host.Alarm
	versions []kmsg.ApiVersionsResponseApiKey

	lastAttempt, retryAt time.Duration
	// throttledUntil is when the wait that the broker last asked for ends. As in Java, it outlasts the connection.
	throttledUntil time.Duration
	// failures counts since the node was last usable, and failedDials since a connection last opened.
	failures, failedDials int
	// losses counts every connection that ended or failed to open.
	losses int
}

// learnNode returns the node with an id. A new address takes effect with the next connection.
func (c *Client) learnNode(id int32, addr string) *Node {
	for _, n := range c.nodes {
		if n.ID == id {
			n.addr = addr
			return n
		}
	}
	n := &Node{ID: id, client: c, addr: addr, lastAttempt: math.MinInt64, retryAt: c.host.Now(), throttledUntil: c.host.Now()}
	n.timeout = host.NewAlarm(c.host, n.Disconnect)
	c.nodes = append(c.nodes, n)
	return n
}

// Ready reports whether the node can take a request now. If not it connects, and a step follows any change.
func (n *Node) Ready() bool {
	if n.state == disconnected && !n.client.closed && n.client.Reached(n.retryAt) {
		n.dial()
	}
	return n.canSend()
}

func (n *Node) canSend() bool {
	return n.state == connected && !n.client.closed && n.conn.InFlight() < n.client.config.MaxInFlight && n.client.Reached(n.throttledUntil)
}

func (n *Node) dial() {
	c := n.client
	n.conn = wire.NewClient(c.host, n.addr, c.config.ClientID)
	n.conn.OnOpen = n.negotiate
	n.conn.OnClose = func(error) { n.lost() }
	n.state, n.lastAttempt = dialling, c.host.Now()
	n.timeout.Set(c.config.setupTimeout.After(n.failedDials, c.host.Rand()))
	n.conn.Connect()
}

func (n *Node) negotiate() {
	n.state, n.failedDials = negotiating, 0
	n.timeout.Clear()
	req := kmsg.NewPtrApiVersionsRequest()
	req.Version, req.ClientSoftwareName, req.ClientSoftwareVersion = 3, "brokerlab", "1"
	wire.Ask(n.conn, req, n.client.config.RequestTimeout, func(resp *kmsg.ApiVersionsResponse, err error) {
		if err != nil {
			return
		}
		if resp.ErrorCode != 0 {
			n.Disconnect()
			return
		}
		n.state, n.failures, n.versions = connected, 0, resp.ApiKeys
		n.client.features.learn(resp)
		n.timeout.Set(n.client.config.maxIdle)
		n.client.Step()
	})
}

// Disconnect ends the connection, and fails the requests on it before it returns.
func (n *Node) Disconnect() {
	if n.state != disconnected {
		n.lost()
		n.conn.Close()
	}
}

// lost leaves the step to a later turn, so that it sees every request of the connection as failed.
func (n *Node) lost() {
	c := n.client
	if n.state == dialling {
		n.failedDials++
	}
	n.state, n.lastAttempt = disconnected, c.host.Now()
	n.retryAt = n.lastAttempt + c.config.reconnect.After(n.failures, c.host.Rand())
	n.failures++
	n.losses++
	n.timeout.Clear()
	c.noteDisconnect()
	c.WakeIn(0)
}

// spokenVersions is the range of each API that the client can use.
func spokenVersions(key kmsg.Key) (oldest, newest int16) {
	switch key {
	case kmsg.Produce:
		return 3, 12
	case kmsg.Fetch:
		return 4, 17
	case kmsg.ListOffsets:
		return 1, 9
	case kmsg.Metadata:
		return 4, 12
	case kmsg.CreateTopics:
		return 4, 7
	case kmsg.InitProducerID:
		return 0, 5
	case kmsg.AddPartitionsToTxn:
		return 0, 3
	case kmsg.AddOffsetsToTxn:
		return 0, 4
	case kmsg.EndTxn:
		return 0, 5
	case kmsg.TxnOffsetCommit:
		return 3, 5
	case kmsg.OffsetForLeaderEpoch, kmsg.Heartbeat:
		return 3, 4
	case kmsg.FindCoordinator:
		return 4, 6
	case kmsg.OffsetCommit:
		return 7, 9
	case kmsg.OffsetFetch:
		return 8, 9
	case kmsg.JoinGroup:
		return 5, 9
	case kmsg.SyncGroup, kmsg.LeaveGroup:
		return 3, 5
	case kmsg.ConsumerGroupHeartbeat:
		return 1, 1
	case kmsg.ElectLeaders:
		return 1, 2
	case kmsg.AlterPartitionAssignments, kmsg.DescribeTopicPartitions:
		return 0, 0
	case kmsg.DescribeQuorum, kmsg.ConsumerGroupDescribe, kmsg.ListTransactions:
		return 0, 1
	case kmsg.CreateACLs, kmsg.DeleteACLs, kmsg.DescribeACLs:
		return 1, 3
	case kmsg.AlterClientQuotas, kmsg.DescribeClientQuotas:
		return 0, 1
	case kmsg.AlterUserSCRAMCredentials, kmsg.DescribeUserSCRAMCredentials:
		return 0, 0
	case kmsg.DeleteRecords:
		return 0, 2
	case kmsg.DescribeGroups:
		return 0, 5
	}
	panic("the client does not speak " + key.Name())
}

// setVersion gives a request the newest version that both sides know.
func (n *Node) setVersion(req kmsg.Request) error {
	oldest, newest := spokenVersions(kmsg.Key(req.Key()))
	if n.client.oldTransactions {
		newest = newestUnderOldTransactions(kmsg.Key(req.Key()), newest)
	}
	for _, served := range n.versions {
		if served.ApiKey == req.Key() && served.MaxVersion >= oldest && served.MinVersion <= newest {
			req.SetVersion(min(newest, served.MaxVersion))
			return nil
		}
	}
	return fmt.Errorf("%s serves no %s of versions %d to %d: %w",
		n.addr, kmsg.NameForKey(req.Key()), oldest, newest, kerr.UnsupportedVersion)
}

// Send sends a request that takes no answer to a node that is Ready.
func (n *Node) Send(req kmsg.Request) error {
	err := n.setVersion(req)
	if err == nil {
		n.timeout.Set(n.client.config.maxIdle)
		n.conn.Send(req)
	}
	return err
}

// Ask sends a request to a node that is Ready. Done runs in a later turn, and a step follows it. As in Java, a
// timeout is REQUEST_TIMED_OUT and a lost connection is NETWORK_EXCEPTION.
func Ask[R kmsg.Response](n *Node, req kmsg.Request, done func(R, error)) {
	AskWithin(n, req, n.client.config.RequestTimeout, done)
}

// AskWithin is Ask with a timeout in place of request.timeout.ms.
func AskWithin[R kmsg.Response](n *Node, req kmsg.Request, timeout time.Duration, done func(R, error)) {
	c := n.client
	answered := func(resp kmsg.Response, err error) {
		if c.closed {
			return
		}
		typed, _ := resp.(R)
		if err != nil {
			done(typed, asKafkaError(err))
			c.WakeIn(0)
			return
		}
		n.timeout.Set(c.config.maxIdle)
		if throttled, ok := resp.(kmsg.ThrottleResponse); ok {
			// In older versions the broker has done the waiting, before it answered (KIP-219).
			if millis, isOurs := throttled.Throttle(); isOurs && millis > 0 {
				n.throttledUntil = max(n.throttledUntil, c.host.Now()+time.Duration(millis)*time.Millisecond)
			}
		}
		done(typed, nil)
		c.Step()
	}
	if err := n.setVersion(req); err != nil {
		c.host.After(time.Millisecond, func() { answered(nil, err) })
		return
	}
	n.timeout.Set(c.config.maxIdle)
	n.conn.Do(req, timeout, answered)
}

func asKafkaError(err error) error {
	switch {
	case errors.Is(err, kerr.UnsupportedVersion):
		return err
	case errors.Is(err, wire.ErrTimeout):
		return kerr.RequestTimedOut
	}
	return kerr.NetworkException
}
