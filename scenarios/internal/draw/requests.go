package draw

import (
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

// request is one kind of request, and the nodes that send it or take it.
type request struct {
	api, who string
	takes    bool
	// cause is what brings about a request that is not sent all the time.
	cause cause
}

// requests picks a kind of request that this run has.
func (n *nemesis) requests(verb string) spec.Fault {
	choices := []request{{api: "BrokerHeartbeat", who: oneOf(n.dice, n.favourite, n.anyBroker())}, {api: "Produce", who: "brokers", takes: true}}
	if n.isReplicated() {
		choices = append(choices, request{api: "AlterPartition", who: "brokers", cause: leaderCrashes},
			request{api: "Fetch", who: n.follower()}, request{api: "Fetch", who: n.leader(), takes: true})
	}
	if groups := n.groups(); len(groups) > 0 {
		c := oneOf(n.dice, groups...)
		membership := oneOf(n.dice, request{api: "JoinGroup", cause: memberComesAndGoes}, request{api: "SyncGroup", cause: memberComesAndGoes}, request{api: "Heartbeat"})
		if c.Config["group.protocol"] == "consumer" {
			membership = request{api: "ConsumerGroupHeartbeat"}
		}
		membership.who = n.memberOf(c)
		choices = append(choices, membership, n.commits(c), n.commits(c))
	}
	return n.onRequests(verb, oneOf(n.dice, choices...))
}

// commits are those of whichever member has work.
func (n *nemesis) commits(c spec.Consumer) request {
	if slices.Contains(n.transactors(), c.Name) {
		return request{api: "TxnOffsetCommit", who: c.Name}
	}
	return request{api: "OffsetCommit", who: c.Name}
}

// onRequests times the fault itself if the requests need a cause, so that it is in force by then.
func (n *nemesis) onRequests(verb string, r request) spec.Fault {
	f := do(verb, r.who)
	f.API, f.Count, f.OneWay = r.api, oneOf(n.dice, 0, 1, 1, 3), !r.takes && r.who != "brokers"
	if r.cause != noCause {
		first := n.bringAbout(r.cause)
		if f.At = max(first.At-time.Millisecond, time.Millisecond); f.Count == 0 {
			f.For = first.For + n.span(3*n.session, 6*n.session)
		}
	}
	return f
}
func (n *nemesis) holdRequests() spec.Fault {
	f := n.requests(fault.Delay)
	f.By = n.span(n.session/10, 4*n.session)
	return f
}

// holdISRChanges stretches the moment in which a leader and the controller disagree on the ISR.
func (n *nemesis) holdISRChanges() spec.Fault {
	f := n.onRequests(fault.Delay, request{api: "AlterPartition", who: "brokers", cause: leaderCrashes})
	f.By = n.span(n.session/2, 6*n.session)
	return f
}

func (n *nemesis) dropResponses() spec.Fault { return n.requests(fault.DropResponse) }

// refusals holds, for some requests of clients, errors after which Kafka's brokers too have done nothing, and which pass.
var refusals = map[string][]string{
	"Produce":         {"NOT_ENOUGH_REPLICAS", "NOT_LEADER_OR_FOLLOWER", "KAFKA_STORAGE_ERROR"},
	"OffsetCommit":    {"COORDINATOR_LOAD_IN_PROGRESS", "COORDINATOR_NOT_AVAILABLE", "NOT_COORDINATOR"},
	"TxnOffsetCommit": {"COORDINATOR_LOAD_IN_PROGRESS", "COORDINATOR_NOT_AVAILABLE", "NOT_COORDINATOR"},
	"EndTxn":          {"COORDINATOR_LOAD_IN_PROGRESS", "CONCURRENT_TRANSACTIONS", "NOT_COORDINATOR"},
}

func (d dice) refusal(who, api string) spec.Fault {
	f := do(fault.Refuse, who)
	f.API, f.Code = api, oneOf(d, refusals[api]...)
	return f
}

func (n *nemesis) refuseRequests() spec.Fault {
	r := request{api: "Produce", who: "clients"}
	if groups := n.groups(); len(groups) > 0 && n.chance(50) {
		r = n.commits(oneOf(n.dice, groups...))
	}
	f := n.refusal(r.who, r.api)
	f.Count = oneOf(n.dice, 0, 1, 3)
	return f
}

func (n *nemesis) throttle() spec.Fault {
	f := do(fault.Throttle, oneOf(n.dice, n.clients()...))
	f.By, f.Count = n.span(n.session/20, 2*n.session), oneOf(n.dice, 1, 3, 10)
	return f
}
