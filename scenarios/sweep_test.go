package scenarios_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/scenarios"
)

func sweepOf(t *testing.T, name string, seeds int, variations []scenarios.Variation, sets ...string) scenarios.SweepResult {
	t.Helper()
	combinations, err := scenarios.Combine(name, variations, sets...)
	if err != nil {
		t.Fatal(err)
	}
	result, err := scenarios.Sweep(t.Context(), combinations, scenarios.SweepOptions{Seeds: seeds})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

var sweptAcks = scenarios.Variation{Path: "producers.config.acks", Values: []string{"1", "all"}}

func TestOnlyTheSafeSettingsLoseNothingAndTheyCostAvailability(t *testing.T) {
	result := sweepOf(t, "durability", 2, []scenarios.Variation{
		sweptAcks,
		{Path: "cluster.config.min.insync.replicas", Values: []string{"1", "2"}},
		{Path: "cluster.config.unclean.leader.election.enable", Values: []string{"true", "false"}},
	})
	if result.Verdict != checkers.Pass || len(result.Combinations) != 8 {
		t.Fatalf("got %+v", result)
	}
	safe := result.Combinations[7]
	if safe.Mean.Lost != 0 || safe.RunsWithLoss != 0 || safe.Mean.Acked != safe.Mean.Sent || safe.Latency.P99 < 1000 {
		t.Errorf("the safe settings gave %+v", safe)
	}
	for _, row := range result.Combinations[:7] {
		// The longest outage is the last, which only an unclean election ends early. That buys no time under acks=all with min.insync.replicas=2, as its leader is alone.
		waitsForTwo := row.Settings[0].Value == "all" && row.Settings[1].Value == "2"
		endsEarly := row.Settings[2].Value == "true" && !waitsForTwo
		if row.Mean.Lost == 0 || endsEarly != (row.Mean.UnavailableSeconds < safe.Mean.UnavailableSeconds-1) {
			t.Errorf("%s gave %+v, and the safe settings %+v", row.Settings, row.Mean, safe.Mean)
		}
	}
}

func TestASweepCountsWhatRunDoesAndSetsExpectAside(t *testing.T) {
	sets := []string{"seed=7", "producers.rate=5"}
	result := sweepOf(t, "acks-one", 2, []scenarios.Variation{sweptAcks}, sets...)
	s, err := scenarios.Load("acks-one", sets...)
	if err != nil {
		t.Fatal(err)
	}
	outcome, err := scenarios.Run(t.Context(), s, scenarios.Options{Seed: 8})
	if err != nil {
		t.Fatal(err)
	}
	lost := 0
	for _, anomaly := range outcome.Result.Anomalies {
		if anomaly.Kind == checkers.LostWrite {
			lost += anomaly.Count
		}
	}
	if got := result.Combinations[0].Runs[1]; got.Seed != 8 || lost == 0 || got.Lost != float64(lost) || result.Verdict != checkers.Pass {
		t.Errorf("Run lost %d, and the sweep gave %+v", lost, result)
	}
}

func TestASweepHasTheWriteOutageOfARunAndASlowProducersIdleTimeIsNone(t *testing.T) {
	const pauses = "[{at: 5s, every: 20s, pause: broker-1, for: 5s}]"
	sets := []string{"producers.rate=0.5", "topics.replicas=[[1]]", "producers.config.acks=1", "duration=40s"}
	rows := sweepOf(t, "durability", 1, []scenarios.Variation{{Path: "faults", Values: []string{"[]", pauses}}}, sets...).Combinations
	if got := rows[0].Mean; got.UnavailableSeconds > 0.1 {
		t.Errorf("with no faults: %+v", got)
	}
	alone := play(t, builtIn(t, "durability", append(sets, "faults="+pauses)...), 0).Result
	if got := rows[1].Mean.UnavailableSeconds; got < 3 || got > 6 || got != alone.UnavailableSeconds || rows[1].Outcome != alone.Outcome {
		t.Errorf("with two pauses of 5 s: %+v, and in a run %+v", rows[1], alone.Outcome)
	}
}

func TestASweepComparesWholeFilesAndAnObjectiveFailsARow(t *testing.T) {
	t.Parallel()
	combinations, err := scenarios.CombineAll([]string{"rolling-cooperative", "rolling-static"}, nil, "objectives.read-outage=3s", "duration=20s", "faults=[{at: 5s, stop: billing-1, for: 4s}]")
	if err != nil {
		t.Fatal(err)
	}
	result, err := scenarios.Sweep(t.Context(), combinations, scenarios.SweepOptions{Seeds: 1})
	if err != nil {
		t.Fatal(err)
	}
	moves, waits := result.Combinations[0], result.Combinations[1]
	if waits.Settings.String() != "scenario=rolling-static" || moves.Verdict != checkers.Pass || waits.Verdict != checkers.Fail || result.Verdict != checkers.Fail ||
		waits.Mean.PeakLag <= moves.Mean.PeakLag || waits.Mean.EndToEndP99Millis < 3000 {
		t.Errorf("got %+v", result)
	}
}

func TestAnInvalidCombinationIsRefusedByName(t *testing.T) {
	_, err := scenarios.Combine("durability", []scenarios.Variation{
		{Path: "producers.config.enable.idempotence", Values: []string{"false", "true"}}, sweptAcks,
	})
	if err == nil || !strings.HasPrefix(err.Error(), "with producers.config.enable.idempotence=true producers.config.acks=1: ") {
		t.Errorf("got %v", err)
	}
}

func TestACancelledSweepEnds(t *testing.T) {
	combinations, err := scenarios.Combine("durability", []scenarios.Variation{sweptAcks})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err = scenarios.Sweep(ctx, combinations, scenarios.SweepOptions{Seeds: scenarios.MaxSweepSeeds, Progress: func(int, int) { cancel() }})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
