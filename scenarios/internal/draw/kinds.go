package draw

import (
	"fmt"
	"slices"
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
		{25, (*nemesis).holdISRChanges},
		{15, (*nemesis).dropResponses},
		{8, onBroker(fault.DiskFull)},
		{12, (*nemesis).slowDisk},
		{6, onBroker(fault.Corrupt)},
		{5, (*nemesis).jumpClock},
		{10, (*nemesis).elect},
	}
	if len(n.scenario.Topics) > 0 {
		kinds = append(kinds, kind{12, (*nemesis).reassign}, kind{15, (*nemesis).moveLeader})
	}
	if len(n.scenario.Topics) > 0 && slices.Contains(settings.TopicValues(n.topic.Config, n.scenario.Cluster.Config).List("cleanup.policy"), "delete") {
		kinds = append(kinds, kind{10, (*nemesis).deleteRecords})
	}
	if len(n.clients()) > 0 {
		kinds = append(kinds, kind{15, (*nemesis).hitClient})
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

// farEnd is empty for everyone.
func (n *nemesis) farEnd() []string {
	ends := [][]string{nil, {"brokers"}, {"brokers"}, {"controllers"}, {n.broker()}}
	if len(n.clients()) > 0 {
		ends = append(ends, []string{"clients"})
	}
	return oneOf(n.dice, ends...)
}

func (n *nemesis) isolate() spec.Fault {
	f := do(fault.Isolate, n.server())
	f.From, f.OneWay = n.farEnd(), n.chance(20)
	return f
}

func (n *nemesis) split() spec.Fault {
	minority := []string{n.broker()}
	if len(n.clients()) > 0 && n.chance(50) {
		minority = append(minority, oneOf(n.dice, n.clients()...))
	}
	return spec.Fault{Verb: fault.Partition, Sides: [][]string{minority, {"brokers", "controllers"}}}
}

func (n *nemesis) slowLink() spec.Fault {
	f := do(fault.Delay, n.server())
	f.From, f.OneWay, f.By = n.farEnd(), n.chance(30), n.span(n.session/100, n.session/2)
	return f
}

// requests picks one kind of request, and the nodes that send it.
func (n *nemesis) requests(verb string) spec.Fault {
	choices := [][2]string{
		{"AlterPartition", "brokers"}, {"Fetch", n.broker()}, {"Fetch", n.victim},
		{"BrokerHeartbeat", n.broker()}, {"Produce", "brokers"},
	}
	if groups := n.groups(); len(groups) > 0 {
		membership := oneOf(n.dice, "JoinGroup", "SyncGroup", "Heartbeat")
		if oneOf(n.dice, groups...).Config["group.protocol"] == "consumer" {
			membership = "ConsumerGroupHeartbeat"
		}
		choices = append(choices, [2]string{"OffsetCommit", n.member()}, [2]string{"OffsetCommit", n.member()}, [2]string{membership, n.member()})
	}
	choice := oneOf(n.dice, choices...)
	f := do(verb, choice[1])
	f.API, f.Count, f.OneWay = choice[0], oneOf(n.dice, 0, 0, 1, 3), choice[1] != "brokers"
	return f
}

func (n *nemesis) holdRequests() spec.Fault {
	f := n.requests(fault.Delay)
	f.By = n.span(n.session/10, 4*n.session)
	return f
}

// holdISRChanges stretches the moment in which a leader and the controller disagree on the ISR.
func (n *nemesis) holdISRChanges() spec.Fault {
	f := do(fault.Delay, "brokers")
	f.API, f.By = "AlterPartition", n.span(n.session/2, 6*n.session)
	return f
}

func (n *nemesis) dropResponses() spec.Fault { return n.requests(fault.DropResponse) }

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

func (n *nemesis) chooseTargets() {
	n.ids = spec.ClusterSpec(n.scenario).BrokerIDs()
	n.victim = n.anyBroker()
	n.favourite = n.victim
	if len(n.scenario.Topics) > 0 {
		n.topic = oneOf(n.dice, n.scenario.Topics...)
		n.partition = fmt.Sprintf("%s/%d", n.topic.Name, n.IntN(n.topic.Partitions))
		n.favourite = oneOf(n.dice, n.victim, "leader("+n.partition+")")
	}
}

func (n *nemesis) anyBroker() string { return fault.BrokerName(oneOf(n.dice, n.ids...)) }

// broker is a selector for one broker, or now and then for several.
func (n *nemesis) broker() string {
	if n.chance(35) {
		return n.favourite
	}
	choices := []string{n.victim, n.victim, n.victim, n.victim, "any-broker", n.anyBroker()}
	if n.chance(30) {
		choices = append(choices, "brokers")
	}
	if n.partition != "" {
		choices = append(choices, slices.Repeat([]string{"leader(" + n.partition + ")"}, 5)...)
	}
	if n.topic.Replication > 1 {
		choices = append(choices, "follower("+n.partition+")", "followers("+n.partition+")")
	}
	for _, c := range n.groups() {
		choices = append(choices, "coordinator("+c.Group+")")
	}
	return oneOf(n.dice, choices...)
}

// server is like broker, and may pick controllers too.
func (n *nemesis) server() string {
	if n.chance(15) {
		return oneOf(n.dice, "active-controller", "active-controller", "controllers")
	}
	return n.broker()
}

func (n *nemesis) groups() []spec.Consumer {
	return slices.DeleteFunc(spec.Readers(n.scenario), func(c spec.Consumer) bool { return c.Group == "" })
}

func (n *nemesis) member() string {
	c := oneOf(n.dice, n.groups()...)
	return fmt.Sprintf("%s-%d", c.Name, n.between(1, c.Count))
}

// clients names the first client of each entry.
func (n *nemesis) clients() []string {
	var names []string
	for _, p := range n.scenario.Producers {
		names = append(names, p.Name+"-1")
	}
	for _, c := range spec.Readers(n.scenario) {
		names = append(names, c.Name+"-1")
	}
	return names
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
