package scenarios_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/scenarios"
)

func TestEveryBuiltInScenarioPasses(t *testing.T) {
	for _, name := range scenarios.Names() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := builtIn(t, name)
			if s.Name != name || s.Description == "" {
				t.Errorf("it is called %q and described as %q", s.Name, s.Description)
			}
			if r := play(t, s, 0).wantVerdict(checkers.Pass); r.Result.Records.Acked == 0 {
				t.Error("nothing was acknowledged")
			}
		})
	}
}

func TestFailoverLosesNothing(t *testing.T) {
	for seed := uint64(1); seed <= 10; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			r := play(t, builtIn(t, "failover"), seed).wantVerdict(checkers.Pass)
			if r.Result.Records.Sent != 12000 || len(r.faultTimes(history.Undone)) != 4 {
				t.Errorf("records %+v, faults undone at %v", r.Result.Records, r.faultTimes(history.Undone))
			}
		})
	}
}

func TestAcksOneLosesWritesAndAcksAllDoesNot(t *testing.T) {
	t.Parallel()
	lost := play(t, builtIn(t, "acks-one", "expect=[]"), 0).wantVerdict(checkers.Fail).Result.Anomalies[0]
	if lost.Kind != checkers.LostWrite || lost.PermittedBy != "acks=1" {
		t.Errorf("anomaly: %+v", lost)
	}
	safe := builtIn(t, "acks-one", "producers.config.acks=all", "producers.config.enable.idempotence=true", "expect=[]", "allow=[]")
	play(t, safe, 0).wantVerdict(checkers.Pass)
}

func TestEveryRepeatsAndIsUndoneFirst(t *testing.T) {
	r := survive(t, "{at: 2s, every: 10s, kill: audit, for: 10s}, {every: 12s, pause: shop, for: 1s}")
	want := []time.Duration{2 * time.Second, 12 * time.Second, 12 * time.Second, 22 * time.Second, 24 * time.Second}
	if got := r.faultTimes(history.Injected); !slices.Equal(got, want) {
		t.Errorf("injected at %v, want %v", got, want)
	}
}

func TestOnWaitsForTheNthEvent(t *testing.T) {
	r := survive(t, "{at: 1s, stop: broker-3, for: 5s}, {at: 10s, stop: broker-1, for: 5s}, "+
		"{on: isr-shrunk, nth: 2, after: 250ms, pause: audit, for: 1s}")
	if got, want := r.faultTimes(history.Injected)[2], r.leaderMoved()+250*time.Millisecond; got != want {
		t.Errorf("fired at %v, want %v", got, want)
	}
}

func TestAFaultThatMeansNobodyWaits(t *testing.T) {
	r := survive(t, "{at: 1s, kill: broker-1}, {at: 2s, pause: leader(orders/0), for: 1s}")
	r.wantBetween("after the election", r.faultTimes(history.Injected)[1]-r.leaderMoved(), 0, 0.1)
}

func TestAFaultThatNeverFiresLeavesTheVerdictUnknown(t *testing.T) {
	t.Parallel()
	for _, fault := range []string{
		"{at: 1h, kill: broker-1}", "{on: leader-elected, kill: broker-1}", "{at: 1s, drop-response: audit, api: Produce}",
	} {
		r := play(t, parse(t, small+"faults: ["+fault+"]", "duration=3s"), 0).wantVerdict(checkers.Unknown)
		if len(r.faultTimes(history.NeverFired)) != 1 {
			t.Errorf("%s was not recorded", fault)
		}
	}
}

func TestClientsThatAreDownAtTheEndComeBackOnlyToDrain(t *testing.T) {
	for _, verb := range []string{"kill", "stop", "power-loss", "pause"} {
		t.Run(verb, func(t *testing.T) {
			r := survive(t, "{at: 1s, isolate: shop}, {at: 2s, "+verb+": clients}", "duration=3s")
			drained := r.entries(func(e history.Entry) bool { return e.Op == history.OpDrain && e.Client == "audit-1" })
			if len(drained) != 1 || r.Result.Records.Sent > 30 {
				t.Errorf("drained %+v, records %+v", drained, r.Result.Records)
			}
		})
	}
}

func TestAProducerThatRetriesForWeeksDoesNotHoldUpTheEnd(t *testing.T) {
	r := survive(t, "{at: 1s, drop-response: shop, api: Produce, count: 1}", "duration=2s",
		"producers.config.delivery.timeout.ms=2147483647",
		"producers.config.retry.backoff.ms=100000000", "producers.config.retry.backoff.max.ms=100000000")
	if r.Result.Records.Unknown == 0 || r.Result.SimulatedSeconds > 200 {
		t.Errorf("result: %+v", r.Result)
	}
}

func TestAScenarioBuiltInCodeRunsWithItsDefaults(t *testing.T) {
	t.Parallel()
	s := &scenarios.Scenario{
		Duration:  time.Second,
		Cluster:   scenarios.Cluster{Brokers: 1},
		Network:   scenarios.Network{Latency: 20 * time.Millisecond},
		Topics:    []scenarios.Topic{{Name: "orders", Partitions: 2}},
		Producers: []scenarios.Producer{{Name: "shop", Partition: new(int32(1))}},
		Faults:    []scenarios.Fault{{Verb: "clock-jump", Who: []string{"brokers"}, By: time.Second}},
	}
	r := play(t, s, 5).wantVerdict(checkers.Pass)
	acked := r.entries(func(e history.Entry) bool { return e.Client == "shop-1" && e.Type == history.OK && e.Partition == 1 })
	if len(acked) != 100 || r.Result.Seed != 5 || s.Seed != 0 || s.Topics[0].Replication != 0 {
		t.Errorf("%d acknowledged; result %+v; scenario %+v", len(acked), r.Result, s)
	}
	r.wantBetween("the slowest send", r.slowestSend(), 0.04, 1)
	if ready := r.entries(func(e history.Entry) bool { _, ok := e.Event.(event.NodeReady); return ok }); ready[0].Time >= 0 {
		t.Errorf("the broker came up at %v, after time 0", ready[0].Time)
	}

	s.Topics[0].Replication = 2
	if _, err := scenarios.Run(t.Context(), s, scenarios.Options{}); err == nil || !strings.HasPrefix(err.Error(), "topics.0.replication: ") {
		t.Errorf("error: %v", err)
	}
}

func TestAClusterThatCannotStartIsAnError(t *testing.T) {
	t.Parallel()
	_, err := scenarios.Run(t.Context(), parse(t, small, "network.latency=1m"), scenarios.Options{})
	if err == nil || !strings.Contains(err.Error(), "the cluster did not start") {
		t.Errorf("error: %v", err)
	}
}

func TestRunEndsWhenItsContextDoes(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	_, err := scenarios.Run(ctx, parse(t, small, "duration=24h"), scenarios.Options{})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("error: %v", err)
	}
}

// BenchmarkSteady is the simulator's speed, checks included. Run it with -cpu 1.
func BenchmarkSteady(b *testing.B) {
	s := builtIn(b, "steady")
	simulated := 0.0
	for seed := uint64(1); b.Loop(); seed++ {
		outcome, err := scenarios.Run(b.Context(), s, scenarios.Options{Seed: seed})
		if err != nil || outcome.Result.Verdict != checkers.Pass {
			b.Fatal(err, outcome.Result)
		}
		simulated += outcome.Result.SimulatedSeconds
	}
	b.ReportMetric(simulated/b.Elapsed().Seconds(), "simulated-s/s")
}
