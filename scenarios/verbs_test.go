package scenarios_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

// aftermathOfLoss is what follows when a log loses acknowledged records: their offsets are given out again.
const aftermathOfLoss = "allow=[inconsistent-offsets, nonmonotonic-poll, not-linearizable]"

func registeredUnclean(broker int32, unclean bool) func(event.BrokerRegistered) bool {
	return func(e event.BrokerRegistered) bool { return e.Broker == broker && e.Unclean == unclean }
}

func TestKillMovesTheLeaderOnceItsSessionEnds(t *testing.T) {
	r := survive(t, "{at: 5s, kill: leader(orders/0), for: 20s}")
	r.wantBetween("the leader moved", r.leaderMoved(), 11, 20)
	r.wantBetween("it came back", when(r, registeredUnclean(1, true)), 26, 29)
}

func TestKillKeepsThePageCache(t *testing.T) {
	r := survive(t, "{at: 5s, kill: brokers, for: 1s}")
	if r.Result.Records.Acked != 300 {
		t.Errorf("records: %+v", r.Result.Records)
	}
}

func TestStopHandsOverAtOnce(t *testing.T) {
	r := survive(t, "{at: 5s, stop: leader(orders/0), for: 10s}")
	r.wantBetween("the leader moved", r.leaderMoved(), 5, 6)
	r.wantBetween("it came back", when(r, registeredUnclean(1, false)), 16, 19)
}

func TestPowerLossOnEveryReplicaLosesWhatWasNotSynced(t *testing.T) {
	survive(t, "{at: 20s, power-loss: brokers, for: 1s}", "expect=[lost-write]", aftermathOfLoss)
}

func TestPowerLossSparesWhatWasSynced(t *testing.T) {
	survive(t, "{at: 20s, power-loss: brokers, for: 1s}", "topics.config.flush.messages=1")
}

func TestWipeOfOneReplicaIsMadeGoodByTheOthers(t *testing.T) {
	r := survive(t, "{at: 5s, wipe: broker-1, for: 12s}")
	r.wantBetween("it rejoined", when(r, func(e event.PartitionChanged) bool { return len(e.ISR) == 3 }), 17, 20)
}

func TestWipeOfEveryReplicaLosesEverything(t *testing.T) {
	r := survive(t, "{at: 5s, wipe: brokers, for: 1s}", "expect=[lost-write]", aftermathOfLoss)
	if lost := r.Result.Anomalies[0].Count; lost < 49 {
		t.Errorf("%d records lost in 5 s at 10 a second", lost)
	}
}

func TestPauseEndsInTheSameProcess(t *testing.T) {
	r := survive(t, "{at: 5s, pause: broker-1, for: 20s}")
	r.wantBetween("the leader moved", r.leaderMoved(), 11, 20)
	r.wantBetween("it woke", when(r, func(e event.BecameFollower) bool { return e.Broker == 1 }), 25, 30)
	if restarted := r.entries(func(e history.Entry) bool {
		return e.Incarnation > 1 && e.Type != history.FinalRead && e.Op != history.OpDrain
	}); len(restarted) > 0 {
		t.Errorf("something restarted: %+v", restarted[0])
	}
}

func TestStartRevivesABrokerAndAddsNodes(t *testing.T) {
	r := survive(t, "{at: 1s, stop: broker-3}, {at: 10s, start: [broker-3, broker-4, audit-2]}")
	for _, id := range []int32{3, 4} {
		r.wantBetween("it served", when(r, func(e event.NodeReady) bool { return e.Node == id }), 10, 14)
	}
	if r.Result.Records.Consumed != 600 {
		t.Errorf("two consumers of 300 records: %+v", r.Result.Records)
	}
}

func TestIsolateFromTheLeaderShrinksTheISR(t *testing.T) {
	r := survive(t, "{at: 2s, isolate: broker-3, from: broker-1, for: 20s}", "cluster.controllers=1",
		"cluster.config.replica.lag.time.max.ms=4000")
	r.wantBetween("the ISR shrank", when(r, func(e event.PartitionChanged) bool { return !slices.Contains(e.ISR, 3) }), 5, 9)
}

func TestPartitionDeposesALeaderInTheMinority(t *testing.T) {
	r := survive(t, "{at: 5s, partition: [[broker-1, shop], [broker-2, broker-3]], for: 20s}")
	r.wantBetween("the leader moved", r.leaderMoved(), 11, 20)
	r.wantBetween("the slowest send", r.slowestSend(), 19, 60)
}

func TestDelaySlowsBothWays(t *testing.T) {
	r := survive(t, "{at: 5s, delay: shop, by: 200ms, for: 50ms}, {at: 10s, delay: shop, by: 40ms, for: 5s}", "producers.rate=100")
	r.wantBetween("the slowest send", r.slowestSend(), 0.2, 0.5)
}

func TestDelayHoldsOneRequest(t *testing.T) {
	r := survive(t, "{at: 5s, delay: shop, api: Produce, count: 1, by: 3s}")
	r.wantBetween("the slowest send", r.slowestSend(), 3, 3.1)
}

const droppedAnswer = "{at: 5s, drop-response: shop, api: Produce, count: 1}"

func TestDropResponseDuplicatesWithoutIdempotence(t *testing.T) {
	survive(t, droppedAnswer, "producers.config.enable.idempotence=false", "expect=[duplicate]")
}

func TestDropResponseIsHarmlessWithIdempotence(t *testing.T) {
	r := survive(t, droppedAnswer)
	if len(r.entries(func(e history.Entry) bool { return e.Type == history.OK && e.Attempts == 2 })) == 0 {
		t.Error("no send was retried")
	}
}

func TestDiskFullHaltsTheBroker(t *testing.T) {
	r := survive(t, "{at: 5s, disk-full: broker-1, for: 15s}")
	r.wantBetween("it halted", when(r, func(e event.NodeExited) bool { return e.Error != "" }), 5, 5.5)
	r.wantBetween("it came back", when(r, registeredUnclean(1, true)), 20, 23)
}

func TestDiskSlowDelaysAcknowledgements(t *testing.T) {
	r := survive(t, "{at: 5s, disk-slow: broker-1, by: 50ms, for: 2s}")
	r.wantBetween("the slowest send", r.slowestSend(), 0.05, 2.1)
}

func TestCorruptIsCutOffInRecoveryAndCopiedAgain(t *testing.T) {
	r := survive(t, "{at: 5s, kill: broker-3, for: 12s}, {at: 6s, corrupt: broker-3}")
	when(r, func(e event.LogRecovered) bool { return e.Broker == 3 && e.DroppedBytes > 0 })
}

func TestClockJumpMakesTheBrokerRefuseTimestampsFromTheFuture(t *testing.T) {
	r := survive(t, "{at: 5s, clock-jump: shop, by: 2h, for: 5s}")
	refused := r.entries(func(e history.Entry) bool { return strings.Contains(e.Reason, "INVALID_TIMESTAMP") })
	if len(refused) < 49 || len(refused) > 51 {
		t.Errorf("%d sends were refused in 5 s at 10 a second", len(refused))
	}
}

func TestDeleteRecordsMovesTheStartToTheOffsetThatItRecords(t *testing.T) {
	// At 10 records a second, offset 80 comes 3 s after the fault is due.
	for fault, want := range map[string]int64{"{at: 5s, delete-records: orders/0}": 50, "{at: 5s, delete-records: orders/0, before: 80}": 80} {
		t.Run(fault, func(t *testing.T) {
			r := survive(t, fault)
			asked := r.entries(func(e history.Entry) bool { return e.Type == history.Fault })[0].Fault.Before
			start := r.entries(func(e history.Entry) bool { return e.Type == history.FinalRead })[0].Offset
			if start != asked || asked < want-1 || asked > want {
				t.Errorf("%s asked for offset %d, and the log starts at %d", fault, asked, start)
			}
		})
	}
}
