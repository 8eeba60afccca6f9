package browser

import (
	"fmt"
	"slices"
	"testing"

	"github.com/brokerlab/brokerlab/cluster/servetest"
)

// noFailover keeps a broker in its partitions for longer than any test, so that what comes before a failover holds still.
var noFailover = []string{"--override", "broker.session.timeout.ms=600000", "--override", "replica.lag.time.max.ms=600000"}

func TestAPartitionIsShownAsClientsFindIt(t *testing.T) {
	// Two brokers get a separate controller, so no fault on a broker brings an election.
	l := startCluster(t, append([]string{"--brokers", "2"}, noFailover...)...)
	servetest.CreateTopic(t, l.addrs, "orders", 1, 2)
	b := l.watch(t)
	b.press("Topics")
	b.press("orders")
	b.seeColumn("State", "In sync")
	leader := b.column("Leader")[0]
	for _, c := range []struct{ fault, state, unavailable string }{
		{`"verb": "isolate", "who": "leader(orders/0)"`, "Leader unreachable", "1"},
		{`"verb": "isolate", "who": "leader(orders/0)", "from": "brokers"`, "Writes stalled", "0"},
		{`"verb": "isolate", "who": "leader(orders/0)", "from": "clients", "one_way": true`, "Leader unreachable", "1"},
		{`"verb": "isolate", "who": "leader(orders/0)", "from": "client(shop)"`, "In sync", "0"},
		{`"verb": "isolate", "who": "clients", "one_way": true`, "Leader unreachable", "1"},
		{`"verb": "pause", "who": "follower(orders/0)"`, "Writes stalled", "0"},
		{`"verb": "partition", "sides": [["clients"], ["leader(orders/0)", "client(shop)"]]`, "Leader unreachable", "1"},
		{`"verb": "pause", "who": "leader(orders/0)"`, "Leader not answering", "1"},
	} {
		// Each state differs from the one before, so none can pass on an old page.
		l.heal(t)
		l.inject(t, "{"+c.fault+"}")
		b.until(c.state+" under "+c.fault, func() bool {
			return b.has(".fault") && slices.Equal(b.column("State"), []string{c.state}) && b.figure("Unavailable") == c.unavailable
		})
	}

	l.heal(t)
	l.inject(t, `{"verb": "isolate", "who": "client(shop)"}`)
	b.press("Overview")
	b.see(".health", "a fault cuts off client(shop)")
	b.see("h1", "Healthy")
	b.seeFigure("Brokers serving", "2 of 2")
	b.picture("overview-one-client")
	l.consume(t, "billing", "billing-1", "orders", 100)
	b.press("Groups")
	b.press("billing")
	b.seeFigure("State", "Stable")
	l.inject(t, `{"verb": "isolate", "who": "coordinator(billing)", "from": "clients"}`)
	b.seeFigure("State", "Coordinator unreachable")
	b.picture("group-unreachable")

	l.heal(t)
	b.press("Overview")
	b.makeFaultsLast()
	b.press("Isolate " + leader)
	b.see("[aria-label="+leader+"]", "Isolated")
	b.see("h1", "Partitions unavailable")
	b.seeFigure("Brokers serving", "1 of 2")
	b.picture("overview-isolated")
	l.heal(t) // The consumer leaves its group when the test ends.
}

func TestAPartitionUnderMinISRSaysSo(t *testing.T) {
	l := startCluster(t, "--override", "min.insync.replicas=3")
	servetest.CreateTopic(t, l.addrs, "default", 1, 3)
	servetest.CreateTopic(t, l.addrs, "lenient", 1, 3, "min.insync.replicas=2")
	servetest.CreateTopic(t, l.addrs, "single", 1, 1)
	b := l.watch(t)
	b.press("Topics")
	b.press("single")
	b.seeColumn("Min ISR", "1")
	victim := "broker-1"
	if b.column("Leader")[0] == victim {
		victim = "broker-2"
	}
	l.inject(t, fmt.Sprintf(`{"verb": "stop", "who": %q}`, victim))
	b.press("Topics")
	b.seeColumn("State", "1 under min ISR 1 under-replicated In sync")
	b.picture("topics-under-min-isr")
	b.press("default")
	b.seeColumn("State", "Under min ISR")
	b.picture("topic-under-min-isr")
	b.press("Overview")
	b.see("h1", "Writes refused")
	b.seeFigure("Under min ISR", "1")
	b.seeFigure("Unavailable", "0")
}

func TestALostQuorumIsExplained(t *testing.T) {
	l := startCluster(t, noFailover...)
	b := l.watch(t)
	b.see(".nodes", "Controller")
	survivor := b.text(".node:has(.badge.blue) h2")
	others := slices.DeleteFunc([]string{"broker-1", "broker-2", "broker-3"}, func(name string) bool { return name == survivor })
	l.inject(t, fmt.Sprintf(`{"verb": "kill", "who": [%q, %q]}`, others[0], others[1]))
	b.see(".quorum", "It takes 2 of 3 voters, and 1 is running")
	if b.has(".node .badge.blue") {
		t.Errorf("with no quorum, the nodes are shown as:\n%s", b.text(".nodes"))
	}
	b.picture("overview-no-quorum")

	// The first to return cannot register while it is cut off, so it stays starting, and is unfenced all the while.
	l.inject(t, `{"verb": "isolate", "who": "brokers", "from": "brokers"}`)
	l.inject(t, fmt.Sprintf(`{"verb": "start", "who": %q}`, others[0]))
	b.see("[aria-label="+others[0]+"]", "Starting")
	b.seeFigure("Brokers serving", "1 of 3")
	b.press("Topics")
	b.see(".quorum", "faults cut them off from one another")
	l.heal(t)
	b.seeNo(".quorum")
}
