package brokertest

import (
	"time"

	"github.com/brokerlab/brokerlab/internal/fault"
)

// Isolate cuts who, as one side, off from everyone else or from those in [From]. Bytes stall on a cut link, with no
// error, and go on when the fault is undone.
func (c *Cluster) Isolate(who Who, options ...FaultOption) *Fault {
	c.test().Helper()
	return c.inject(fault.Fault{Verb: fault.Isolate, Who: who.selectors}, options...)
}

// Partition cuts the links between two or more sides. Whoever is on no side reaches everyone, and whoever is on several
// belongs to the smallest. The fault's [Fault.Brokers] are those of the first side.
func (c *Cluster) Partition(sides []Who, options ...FaultOption) *Fault {
	c.test().Helper()
	request := fault.Fault{Verb: fault.Partition}
	for _, side := range sides {
		request.Sides = append(request.Sides, side.selectors)
	}
	return c.inject(request, options...)
}

// Delay adds by to each direction of the links of who.
func (c *Cluster) Delay(who Who, by time.Duration, options ...FaultOption) *Fault {
	c.test().Helper()
	return c.inject(fault.Fault{Verb: fault.Delay, Who: who.selectors, By: by}, options...)
}

// PacketLoss loses a share, from 0 to 1, of the packets on the links of who. TCP sends each again after 200 ms or more.
func (c *Cluster) PacketLoss(who Who, share float64, options ...FaultOption) *Fault {
	c.test().Helper()
	return c.inject(fault.Fault{Verb: fault.PacketLoss, Who: who.selectors, Share: fault.Share(share)}, options...)
}

// DelayRequests holds single requests for by, and what follows them on their connections. They then arrive even if
// their sender has given up. It picks requests as [Cluster.DropResponse] does.
func (c *Cluster) DelayRequests(who Who, api string, count int, by time.Duration, options ...FaultOption) *Fault {
	c.test().Helper()
	return c.inject(fault.Fault{Verb: fault.Delay, Who: who.selectors, API: api, Count: count, By: by}, options...)
}

// DropResponse lets requests take effect, and closes their connections in place of the answers. It picks the next count
// requests that who sends or receives, or all of them if count is 0. The api is a request's name in Kafka's protocol,
// such as "Produce", "OffsetCommit" or "EndTxn".
//
// Followers send "Fetch" too. To spare theirs, act on [Clients], or add From(Clients()).
func (c *Cluster) DropResponse(who Who, api string, count int, options ...FaultOption) *Fault {
	c.test().Helper()
	return c.inject(fault.Fault{Verb: fault.DropResponse, Who: who.selectors, API: api, Count: count}, options...)
}

// Error answers requests with one of Kafka's errors, such as "NOT_ENOUGH_REPLICAS", and they have no effect. It picks
// them as [Cluster.DropResponse] does.
func (c *Cluster) Error(who Who, api string, count int, code string, options ...FaultOption) *Fault {
	c.test().Helper()
	return c.inject(fault.Fault{Verb: fault.Refuse, Who: who.selectors, API: api, Count: count, Code: code}, options...)
}

// Throttle answers requests as a broker does to a client over its quota: the answer asks it to wait for by, and its
// connection is not read meanwhile. It picks them as [Cluster.DropResponse] does. An empty api means every Produce and
// Fetch of a client.
func (c *Cluster) Throttle(who Who, api string, count int, by time.Duration, options ...FaultOption) *Fault {
	c.test().Helper()
	return c.inject(fault.Fault{Verb: fault.Throttle, Who: who.selectors, API: api, Count: count, By: by}, options...)
}
