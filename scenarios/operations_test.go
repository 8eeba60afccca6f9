package scenarios_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/scenarios"
)

func TestGrowFinishesItsMoveAfterTheLeaderHasDied(t *testing.T) {
	t.Parallel()
	r := play(t, builtIn(t, "grow"), 0).wantVerdict(checkers.Pass)
	moved := when(r, func(e event.PartitionChanged) bool { return slices.Equal(e.Replicas, []int32{4, 2, 3}) })
	if killed := r.faultTimes(history.Injected)[3]; moved < killed {
		t.Errorf("the move ended at %v, before the kill at %v", moved, killed)
	}
}

func TestRollingRestartBarelyPausesAndEndsWithPreferredLeaders(t *testing.T) {
	t.Parallel()
	r := play(t, builtIn(t, "rolling-restart"), 0).wantVerdict(checkers.Pass)
	r.wantBetween("the slowest send", r.slowestSend(), 0, 1)
	leaders := make([]int32, 3)
	for _, entry := range r.History.Entries() {
		if e, ok := entry.Event.(event.PartitionChanged); ok {
			leaders[e.Partition] = e.Leader
		}
	}
	if !slices.Equal(leaders, []int32{1, 2, 3}) {
		t.Errorf("the leaders are %v", leaders)
	}
}

func TestLongerRetentionWaitsForTheSlowConsumer(t *testing.T) {
	t.Parallel()
	overtaken := play(t, builtIn(t, "retention"), 0).wantVerdict(checkers.Pass)
	if by := overtaken.Result.Anomalies[0].PermittedBy; by != "retention" {
		t.Errorf("the skip is permitted by %q", by)
	}
	play(t, builtIn(t, "retention", "topics.config.retention.ms=600000", "expect=[]"), 0).wantVerdict(checkers.Pass)
}

func TestAnUncleanElectionOnRequestLosesWhatTheSurvivorLacked(t *testing.T) {
	r := survive(t, "{at: 2s, stop: broker-3, for: 10s}, {at: 8s, stop: [broker-1, broker-2], for: 15s}, {at: 16s, elect: unclean}",
		"cluster.controllers=1", "expect=[lost-write]", "allow=[inconsistent-offsets, not-linearizable, nonmonotonic-poll, poll-skip, nonmonotonic-send]")
	r.wantBetween("the election", when(r, func(e event.PartitionChanged) bool { return e.Election == event.ElectedUnclean }), 16, 17)
}

func TestARequestThatTheClusterNeverTakesNeverFired(t *testing.T) {
	t.Parallel()
	play(t, parse(t, small+"faults: [{at: 1s, kill: controllers}, {at: 2s, elect: preferred}]", "cluster.controllers=1"), 0).wantVerdict(checkers.Unknown)
}

func TestMistakesInAnAdministratorsRequest(t *testing.T) {
	for fault, want := range map[string]string{
		"reassign: orders-0, to: [1]":    `did you mean "orders/0"?`,
		"reassign: orders/0":             `"to: [2, 3, 4]"`,
		"reassign: orders/0, to: [1, 4]": `"start: broker-4"`,
		"reassign: orders/0, to: [1, 1]": "listed twice",
		"elect: prefered":                `did you mean "preferred"?`, //nolint:misspell // the mistake under test
	} {
		if _, err := scenarios.Parse("test.yaml", []byte(small+"faults: [{at: 1s, "+fault+"}]")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", fault, err, want)
		}
	}
}
