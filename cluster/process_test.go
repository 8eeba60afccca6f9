package cluster

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/net/wire"
)

func TestEachWayToEndALeaderFailsOverAndHeals(t *testing.T) {
	for _, verb := range []string{"kill", "stop", "power-loss", "wipe", "pause", "isolate"} {
		t.Run(verb, func(t *testing.T) {
			r := newRigWithOrders(t, 0)
			undo := r.inject(do(verb, "leader(orders/0)"))
			r.awaitOrders(2, 2)
			undo()
			undo()
			r.awaitOrders(2, 3)
			offset, err := r.produce("broker-2")
			r.must(err)
			equal(t, offset, 1)
			text := verb + " broker-1 as leader(orders/0)"
			same(t, r.faults(), "1 injected: "+text, "1 undone: "+text)
		})
	}
}

func TestSelectorsFollowTheCluster(t *testing.T) {
	r := newRigWithOrders(t, 1)
	means := func(who ...string) string {
		r.inject(Fault{Verb: "clock-jump", Who: who, By: time.Millisecond})
		return strings.Join(r.lastFault().Nodes, " ")
	}
	equal(t, means("brokers"), "broker-1 broker-2 broker-3")
	equal(t, means("controllers", "active-controller", "controller-1"), "controller-1")
	equal(t, means("clients"), "app-1 app-2")
	equal(t, means("app-2", "app"), "app-2 app-1")
	equal(t, means("followers(orders/0)"), "broker-2 broker-3")
	r.expectNobody(do("start", "leader(orders/0)"))

	r.inject(do("kill", "broker-1", "broker-3"))
	r.expectNobody(do("kill", "leader(orders/0)"))
	for range 5 {
		equal(t, means("any-broker", "follower(orders/0)"), "broker-2")
	}
	r.awaitOrders(2, 1)
	equal(t, means("leader(orders/0)"), "broker-2")
	r.expectNobody(do("kill", "follower(orders/0)"))
}

func TestTheActiveControllerIsNobodyBetweenElections(t *testing.T) {
	r := newRig(t, Spec{Brokers: 4})
	r.inject(do("pause", "controllers"))()
	same(t, r.lastFault().Nodes, "broker-1", "broker-2", "broker-3")
	r.inject(do("kill", "active-controller"))
	first := r.lastFault().Nodes[0]
	r.expectNobody(do("kill", "active-controller"))
	r.await("another controller", func() bool {
		id, ok := r.ActiveController()
		return ok && fault.BrokerName(id) != first
	})
}

func TestANodeStaysDownUntilItsLastFaultIsUndone(t *testing.T) {
	r := newRig(t, Spec{Brokers: 1})
	first, second := r.inject(do("kill", "app-1")), r.inject(do("power-loss", "app-1"))
	first()
	equal(t, r.Running("app-1"), false)
	second()
	equal(t, r.Running("app-1"), true)

	overridden := r.inject(do("kill", "app-1"))
	r.inject(do("start", "app-1"))
	equal(t, r.Running("app-1"), true)
	r.inject(do("kill", "app-1"))
	overridden()
	equal(t, r.Running("app-1"), false)
}

func TestAStopThatIsUndoneEarlyStillRestarts(t *testing.T) {
	r := newRig(t, Spec{Brokers: 1})
	r.inject(do("stop", "app-1"))()
	r.world.RunFor(2 * time.Second)
	r.inject(do("stop", "app-1"))
	r.world.RunFor(5 * time.Second)
	same(t, r.exits(), "app-1#1 stopped", "app-1#2 stopped")
	equal(t, r.Running("app-1"), false)
}

func TestPausesOverlapAndOutlastARestart(t *testing.T) {
	r := newRig(t, Spec{Brokers: 1, Controllers: 1})
	first, second := r.inject(do("pause", "broker-1")), r.inject(do("pause", "broker-1"))
	first()
	equal(t, r.ping("app-1", "broker-1"), "never")
	r.inject(do("kill", "broker-1"))()
	r.world.RunFor(time.Minute)
	equal(t, r.Ready(), false)
	second()
	r.await("the broker to serve", r.Ready)
}

func TestClockJumpsAddUpAndAreUndone(t *testing.T) {
	r := newRig(t, Spec{Brokers: 1})
	skew := func() time.Duration { return r.clients["app-1"].Wall().Sub(r.clients["app-2"].Wall()) }
	undo := r.inject(Fault{Verb: "clock-jump", Who: []string{"app-1"}, By: time.Hour})
	r.inject(Fault{Verb: "clock-jump", Who: []string{"app-1"}, By: -time.Minute})
	equal(t, skew(), 59*time.Minute)
	undo()
	equal(t, skew(), -time.Minute)
}

func TestStartingPastTheCountAddsANode(t *testing.T) {
	r := newRig(t, Spec{Brokers: 1})
	_, err := r.try(do("kill", "broker-2"))
	equal(t, fmt.Sprint(err), "there is no broker-2; the last one is broker-1")
	r.inject(do("start", "broker-2", "app-3"))
	r.await("the new broker to serve", r.Ready)
	resp, err := r.ask("app-3", "broker-2", &kmsg.MetadataRequest{Version: 9})
	r.must(err)
	equal(t, len(resp.(*kmsg.MetadataResponse).Brokers), 2)
	r.inject(do("kill", "broker-2"))
}

func TestAPanicBreaksAnInvariantAndSaysWhere(t *testing.T) {
	r := newRig(t, Spec{Brokers: 1})
	r.on("broker-1", func() { panic("boom") })
	r.world.RunFor(0)
	if len(r.broken) != 1 || !strings.HasPrefix(r.broken[0], "panic: boom (at process_test.go:") || strings.Contains(r.broken[0], "0x") {
		t.Fatalf("recorded %q", r.broken)
	}
	r.broken = nil
	equal(t, r.Ready(), false)
	r.await("the supervisor", r.Ready)
}

func TestTwoLeadersInOneEpochBreakAnInvariant(t *testing.T) {
	r := newRigWithOrders(t, 1)
	r.on("app-1", func() {
		r.clients["app-1"].Emit(event.BecameLeader{TopicPartition: orders, Broker: 2, Epoch: 1})
		r.clients["app-1"].Emit(event.BecameLeader{TopicPartition: orders, Broker: 2, Epoch: 0})
	})
	r.world.RunFor(0)
	same(t, r.broken, "brokers 1 and 2 both led orders/0 in epoch 0")
	r.broken = nil
}

func TestAnExpansionThatNoLeaderAskedForBreaksAnInvariant(t *testing.T) {
	r := newRigWithOrders(t, 1)
	change := func(epoch int32, isr ...int32) event.Event {
		return event.PartitionChanged{
			Decision: event.Decision{MetadataOffset: uint64(1000 + epoch)}, TopicPartition: orders, Leader: 1, PartitionEpoch: epoch, ISR: isr,
		}
	}
	r.on("app-1", func() {
		for _, e := range []event.Event{
			change(1, 1),
			event.ISRProposed{TopicPartition: orders, Broker: 1, ISR: []int32{1, 2}, PartitionEpoch: 1},
			event.ISRProposed{TopicPartition: orders, Broker: 1, ISR: []int32{1, 2, 3}, PartitionEpoch: 1},
			change(2, 1, 2),
			change(3, 1, 2, 3),
		} {
			r.clients["app-1"].Emit(e)
		}
	})
	r.world.RunFor(0)
	same(t, r.broken, "broker 3 entered the ISR of orders/0, and no leader had asked for that in partition epoch 2")
	r.broken = nil
}

func TestAFourthConnectionToABrokerCountsAsLeaked(t *testing.T) {
	r := newRigWithOrders(t, 1)
	running, _ := r.runningBrokers()
	nodes := append(running, &node{Server: Server{Name: "app-2"}, machine: r.world.Machine("app-2")})
	for _, want := range []string{"<nil>", "<nil>", "<nil>", "app-2 keeps more connections to broker-1 than it can use"} {
		r.on("app-2", func() { wire.NewClient(r.clients["app-2"], "broker-1:9092", "").Connect() })
		equal(t, fmt.Sprint(leakedConnections(nodes)), want)
	}
}

func TestRepeatedDecisionsAreDroppedAndLateOnesDoNotRewindTheView(t *testing.T) {
	r := newRig(t, Spec{Brokers: 1})
	r.world.RunFor(time.Second)
	r.entries = nil
	announce := func(from string, offset uint64, reason string) {
		r.on(from, func() {
			r.clients[from].Emit(event.PartitionChanged{Decision: event.Decision{MetadataOffset: offset}, TopicPartition: orders, Reason: reason})
		})
	}
	announce("app-1", 500, "first")
	announce("app-1", 500, "same entry")
	announce("app-2", 500, "repeat")
	announce("app-2", 502, "newest")
	announce("app-1", 501, "late")
	r.world.RunFor(0)
	var recorded []string
	for _, entry := range r.entries {
		recorded = append(recorded, entry.Event.(event.PartitionChanged).Reason)
	}
	same(t, recorded, "first", "same entry", "newest", "late")
	state, _ := r.View().Partition(orders)
	equal(t, state.Reason, "newest")
}

func TestHealAllRestoresEverything(t *testing.T) {
	r := newRigWithOrders(t, 0)
	for _, f := range []Fault{
		do("disk-full", "broker-1"), do("power-loss", "broker-2"), do("pause", "broker-3"), do("stop", "broker-3"),
		do("kill", "app-1"), do("isolate", "broker-1"), {Verb: "disk-slow", Who: []string{"brokers"}, By: time.Minute},
	} {
		r.inject(f)
	}
	r.world.RunFor(20 * time.Second)
	r.on(DirectorName, r.HealAll)
	equal(t, len(r.faults()), 14)
	r.world.RunFor(time.Minute)
	state, _ := r.View().Partition(orders)
	equal(t, len(state.ISR), 3)
	_, err := r.produce(fault.BrokerName(state.Leader))
	r.must(err)
}

func TestShutdownStopsClientsThenBrokersThenControllers(t *testing.T) {
	r := newRigWithOrders(t, 1)
	r.inject(do("kill", "broker-3", "app-2"))
	r.inject(do("pause", "broker-2"))
	stopped := 0
	r.on(DirectorName, func() { r.Shutdown(func() { stopped++ }) })
	r.world.RunFor(time.Minute)
	equal(t, stopped, 1)
	exits := r.exits()
	slices.Sort(exits[1:3])
	same(t, exits, "app-1#1 stopped", "broker-1#1 stopped", "broker-2#1 stopped", "controller-1#1 stopped")
}
