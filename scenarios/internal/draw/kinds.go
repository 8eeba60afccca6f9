package draw

import (
	"slices"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

func (n *nemesis) kinds() []kind {
	kinds := []kind{
		{35, onServer(fault.Kill)},
		{20, onServer(fault.Stop)},
		{35, onServer(fault.PowerLoss)},
		{25, onBroker(fault.Wipe)},
		{20, onServer(fault.Pause)},
		{5, (*nemesis).start},
		{35, (*nemesis).isolate},
		{10, (*nemesis).split},
		{35, (*nemesis).slowLink},
		{35, (*nemesis).holdRequests},
		{15, (*nemesis).dropResponses},
		{8, onBroker(fault.DiskFull)},
		{12, (*nemesis).slowDisk},
		{6, onBroker(fault.Corrupt)},
		{5, (*nemesis).jumpClock},
		{10, (*nemesis).elect},
		{6, (*nemesis).roll},
		{6, (*nemesis).losePackets},
	}
	if len(n.scenario.Topics) > 0 {
		kinds = append(kinds, kind{12, (*nemesis).reassign})
	}
	if n.isReplicated() {
		kinds = append(kinds, kind{25, (*nemesis).holdISRChanges}, kind{15, (*nemesis).moveLeader})
	}
	if len(n.scenario.Topics) > 0 && slices.Contains(settings.TopicValues(n.topic.Config, n.scenario.Cluster.Config).List("cleanup.policy"), "delete") {
		kinds = append(kinds, kind{10, (*nemesis).deleteRecords})
	}
	if len(n.clients()) > 0 {
		kinds = append(kinds, kind{15, (*nemesis).hitClient}, kind{10, (*nemesis).refuseRequests}, kind{6, (*nemesis).throttle}, kind{3, (*nemesis).revoke})
	}
	if len(n.groups()) > 0 {
		kinds = append(kinds, kind{30, (*nemesis).rebalance}, kind{50, (*nemesis).hitMember}, kind{25, (*nemesis).evict})
	}
	if len(n.transactors()) > 0 {
		kinds = append(kinds, kind{60, (*nemesis).holdTransaction}, kind{30, (*nemesis).dropTransactionResponses}, kind{40, (*nemesis).hitTransactor})
	}
	return kinds
}

func do(verb string, who ...string) spec.Fault { return spec.Fault{Verb: verb, Who: who} }

func onServer(verb string) func(*nemesis) spec.Fault {
	return func(n *nemesis) spec.Fault { return do(verb, n.server()) }
}

func onBroker(verb string) func(*nemesis) spec.Fault {
	return func(n *nemesis) spec.Fault { return do(verb, n.broker()) }
}

// start brings back a broker that another fault holds down, or adds one.
func (n *nemesis) start() spec.Fault {
	return do(fault.Start, oneOf(n.dice, n.victim, fault.BrokerName(slices.Max(n.ids)+1)))
}

func (n *nemesis) revoke() spec.Fault {
	f := do(fault.Revoke, fault.UserOf(oneOf(n.dice, n.clients()...)))
	f.Operation, f.Resource = oneOf(n.dice, "", "read", "write"), oneOf(n.dice, "", "topic:*", "group:*", "transactional-id:*")
	return f
}

// farEnd is empty for everyone. It is never just the near end again.
func (n *nemesis) farEnd(near string) []string {
	ends, cluster := [][]string{nil}, n.scenario.Cluster
	if cluster.Brokers > 1 {
		ends = append(ends, []string{"brokers"}, []string{"brokers"})
	}
	if cluster.Controllers > 1 || cluster.Controllers == 0 && cluster.Brokers > 2 || cluster.Controllers == 1 && !strings.Contains(near, "controller") {
		ends = append(ends, []string{"controllers"})
	}
	if other := n.anyBroker(); other != near && strings.HasPrefix(near, fault.BrokerFamily+"-") {
		ends = append(ends, []string{other})
	}
	if len(n.clients()) > 0 {
		ends = append(ends, []string{"clients"})
	}
	return oneOf(n.dice, ends...)
}
func (n *nemesis) isolate() spec.Fault {
	f := do(fault.Isolate, n.server())
	f.From, f.OneWay = n.farEnd(f.Who[0]), n.chance(20)
	return f
}

func (n *nemesis) split() spec.Fault {
	if len(n.ids) == 1 && n.scenario.Cluster.Controllers == 0 {
		return n.isolate() // There is no other side.
	}
	minority := []string{oneOf(n.dice, n.favourite, n.anyBroker())}
	if len(n.clients()) > 0 && n.chance(50) {
		minority = append(minority, oneOf(n.dice, n.clients()...))
	}
	return spec.Fault{Verb: fault.Partition, Sides: [][]string{minority, {"brokers", "controllers"}}}
}

func (n *nemesis) slowLink() spec.Fault {
	f := do(fault.Delay, n.server())
	f.From, f.OneWay, f.By = n.farEnd(f.Who[0]), n.chance(30), n.span(n.session/100, n.session/2)
	return f
}

func (n *nemesis) losePackets() spec.Fault {
	f := do(fault.PacketLoss, n.server())
	f.From, f.OneWay, f.Share = n.farEnd(f.Who[0]), n.chance(30), oneOf[fault.Share](n.dice, 0.01, 0.05, 0.3)
	return f
}

// roll begins early, to have time for every node.
func (n *nemesis) roll() spec.Fault {
	f := do(fault.Roll, "brokers")
	if len(n.groups()) > 0 && n.chance(30) {
		f = do(fault.Roll, oneOf(n.dice, n.groups()...).Name)
	}
	f.At, f.Down, f.With = n.first+n.upTo(n.first), n.sessions(0, 0.5), oneOf(n.dice, "", "", fault.Kill)
	return f
}

func (n *nemesis) slowDisk() spec.Fault {
	f := do(fault.DiskSlow, n.server())
	f.By = n.span(time.Millisecond, n.session/20)
	return f
}

func (n *nemesis) jumpClock() spec.Fault {
	f := do(fault.ClockJump, n.server())
	f.By = time.Duration(oneOf(n.dice, 1, -1)) * oneOf(n.dice, 10*time.Second, 2*time.Hour, 8*24*time.Hour)
	return f
}

func (n *nemesis) elect() spec.Fault {
	return do(fault.Elect, oneOf(n.dice, "preferred", "preferred", "preferred", "unclean"))
}

func (n *nemesis) reassign() spec.Fault {
	f := do(fault.Reassign, n.partition)
	brokers := n.scenario.Cluster.Brokers
	count := min(brokers, max(1, n.topic.Replication+oneOf(n.dice, 0, 0, 0, 1, -1)))
	for _, index := range n.Perm(brokers)[:count] {
		f.To = append(f.To, n.ids[index])
	}
	return f
}

func (n *nemesis) hitClient() spec.Fault {
	return do(oneOf(n.dice, fault.Kill, fault.Stop, fault.Pause, fault.Isolate), oneOf(n.dice, n.clients()...))
}

func (n *nemesis) hitMember() spec.Fault {
	return do(oneOf(n.dice, fault.Kill, fault.Stop, fault.Pause, fault.Pause, fault.Isolate), n.member())
}

func (n *nemesis) rebalance() spec.Fault {
	return do(fault.Rebalance, oneOf(n.dice, n.groups()...).Group)
}

func (n *nemesis) moveLeader() spec.Fault { return do(fault.MoveLeader, n.partition) }

func (n *nemesis) evict() spec.Fault { return do(fault.Evict, oneOf(n.dice, n.groups()...).Group) }

// deleteRecords deletes all that is committed, or stops at an offset that may lie inside a batch or a transaction.
func (n *nemesis) deleteRecords() spec.Fault {
	f := do(fault.DeleteRecords, n.partition)
	if n.chance(40) {
		f.Before = new(int64(n.between(1, 30)))
	}
	return f
}
