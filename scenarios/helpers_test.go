package scenarios_test

import (
	"slices"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/scenarios"
)

// small has one partition, led by broker 1, and the recommended settings.
const small = `
duration: 30s
cluster: {brokers: 3, config: {min.insync.replicas: 2}}
topics: [{name: orders, replicas: [[1, 2, 3]]}]
producers: [{name: shop, rate: 10}]
consumers: [{name: audit}]
`

type run struct {
	*testing.T
	scenarios.Outcome
}

func play(t *testing.T, s *scenarios.Scenario, seed uint64) run {
	t.Helper()
	outcome, err := scenarios.Run(t.Context(), s, scenarios.Options{Seed: seed})
	if err != nil {
		t.Fatal(err)
	}
	return run{t, outcome}
}

func parse(t testing.TB, text string, sets ...string) *scenarios.Scenario {
	t.Helper()
	s, err := scenarios.Parse("test.yaml", []byte(text), sets...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func builtIn(t testing.TB, name string, sets ...string) *scenarios.Scenario {
	t.Helper()
	s, err := scenarios.BuiltIn(name, sets...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// survive plays the small scenario with some faults, and requires it to pass.
func survive(t *testing.T, faults string, sets ...string) run {
	t.Helper()
	t.Parallel()
	return play(t, parse(t, small+"faults: ["+faults+"]", sets...), 0).wantVerdict(checkers.Pass)
}

func (r run) wantVerdict(want checkers.Verdict) run {
	r.Helper()
	if r.Result.Verdict != want {
		r.Fatalf("seed %d: verdict %s, want %s: %q\n%+v", r.Result.Seed, r.Result.Verdict, want, r.Result.Reasons, r.Result.Anomalies)
	}
	return r
}

func (r run) entries(keep func(history.Entry) bool) []history.Entry {
	return slices.DeleteFunc(r.History.Entries(), func(e history.Entry) bool { return !keep(e) })
}

func (r run) faultTimes(phase history.Phase) (times []time.Duration) {
	for _, e := range r.History.Entries() {
		if e.Fault != nil && e.Fault.Phase == phase {
			times = append(times, e.Time)
		}
	}
	return times
}

// when is the time of the first event after time 0 that fits. There must be one.
func when[E event.Event](r run, fits func(E) bool) time.Duration {
	r.Helper()
	for _, entry := range r.History.Entries() {
		if e, ok := entry.Event.(E); ok && entry.Time >= 0 && fits(e) {
			return entry.Time
		}
	}
	var none E
	r.Fatalf("no %s event fits", none.Kind())
	return 0
}

func (r run) leaderMoved() time.Duration {
	r.Helper()
	return when(r, func(e event.PartitionChanged) bool { return e.Leader > 1 })
}

func (r run) wantBetween(what string, got time.Duration, lowSeconds, highSeconds float64) {
	r.Helper()
	if got.Seconds() < lowSeconds || got.Seconds() > highSeconds {
		r.Errorf("%s: %v, want %v to %v simulated seconds", what, got, lowSeconds, highSeconds)
	}
}

// slowestSend is the longest that the shop waited for an acknowledgement.
func (r run) slowestSend() (slowest time.Duration) {
	invoked := map[int64]time.Duration{}
	for _, e := range r.entries(func(e history.Entry) bool { return e.Client == "shop-1" && e.Op == history.OpSend }) {
		if e.Type == history.Invoke {
			invoked[e.ID] = e.Time
		} else {
			slowest = max(slowest, e.Time-invoked[e.ID])
		}
	}
	return slowest
}
