package scenarios_test

import (
	"context"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/scenarios"
)

// unsafeWrites allows nothing, though its producer gives Kafka leave to lose records and to repeat them.
const unsafeWrites = `
duration: 3s
cluster: {brokers: 2, config: {broker.session.timeout.ms: 600, broker.heartbeat.interval.ms: 200}}
topics: [{name: orders}]
producers: [{rate: 20, config: {acks: 1, enable.idempotence: false, request.timeout.ms: 300}}]
`

func parseForExplore(t *testing.T, text string) *scenarios.Scenario {
	t.Helper()
	s, err := scenarios.Parse("explored.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func explored(ctx context.Context, t *testing.T, options scenarios.ExploreOptions) scenarios.Exploration {
	t.Helper()
	found, err := scenarios.Explore(ctx, options)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func lowestSeeds(findings []scenarios.Finding) map[string]uint64 {
	lowest := map[string]uint64{}
	for _, f := range findings {
		key := string(f.Anomaly.Kind) + " " + f.Anomaly.PermittedBy
		if seed, known := lowest[key]; !known || f.Seed < seed {
			lowest[key] = f.Seed
		}
	}
	return lowest
}

func TestShardsTogetherFindWhatOneCampaignDoes(t *testing.T) {
	options := scenarios.ExploreOptions{Base: parseForExplore(t, unsafeWrites), From: 1, Seeds: 30}
	whole := explored(t.Context(), t, options)
	var findings []scenarios.Finding
	seeds, verbs := 0, map[string]int{}
	for options.Shard, options.Shards = 1, 3; options.Shard <= 3; options.Shard++ {
		part := explored(t.Context(), t, options)
		seeds, findings = seeds+part.Seeds, append(findings, part.Findings...)
		for verb, count := range part.Verbs {
			verbs[verb] += count
		}
	}
	if seeds != 30 || !reflect.DeepEqual(verbs, whole.Verbs) {
		t.Errorf("the shards ran %d seeds and fired %v, and the whole fired %v", seeds, verbs, whole.Verbs)
	}
	if want := lowestSeeds(whole.Findings); len(want) == 0 || !reflect.DeepEqual(lowestSeeds(findings), want) {
		t.Errorf("the shards found %v, and the whole %v", lowestSeeds(findings), want)
	}

	options.Shard, options.Shards, options.StopAtFirst = 0, 0, true
	first := explored(t.Context(), t, options)
	if want := whole.Findings[0].Seed; first.Findings[0].Seed != want || uint64(first.Seeds) != want {
		t.Errorf("stopped after %d seeds with seed %d, want %d", first.Seeds, first.Findings[0].Seed, want)
	}
}

func TestAnInterruptedCampaignKeepsItsFindings(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	found := explored(ctx, t, scenarios.ExploreOptions{
		Base: parseForExplore(t, unsafeWrites), From: 1, Seeds: 1000,
		Progress: func(soFar scenarios.Exploration) {
			if len(soFar.Findings) > 0 {
				interrupt()
			}
		},
	})
	if !found.Interrupted || len(found.Findings) == 0 || found.Seeds == 1000 || found.TroubledSeeds > 0 {
		t.Errorf("got %+v", found)
	}
}

func TestShrinkKeepsOnlyWhatTheFailureNeeds(t *testing.T) {
	s := parseForExplore(t, `
duration: 8s
cluster: {brokers: 4, bugs: [kip-903], config: {log.cleaner.backoff.ms: 1000}}
topics: [{name: orders, partitions: 2}]
producers: [{count: 2, rate: 10, config: {enable.idempotence: false, request.timeout.ms: 300}}]
consumers: [{name: audit}]
faults:
  - {at: 200ms, disk-slow: broker-2, by: 1ms}
  - {every: 2s, drop-response: leader(orders/0), api: Produce, count: 1}
  - {on: group-rebalanced, kill: broker-1}
  - {at: 7s, pause: audit-1, for: 100ms}
allow: [lost-write]
`)
	before, _ := scenarios.Marshal(s)
	shrunk, err := scenarios.Shrink(t.Context(), s, checkers.Anomaly{})
	if err != nil {
		t.Fatal(err)
	}
	small := shrunk.Scenario
	text, _ := scenarios.Marshal(&small)
	if len(small.Faults) != 1 || small.Faults[0].Every != 0 || !slices.Equal(small.Faults[0].Who, []string{"broker-1"}) ||
		small.Cluster.Brokers != 1 || small.Duration >= s.Duration || small.Producers[0].Count != 1 ||
		len(small.Consumers)+len(small.Cluster.Config)+len(small.Cluster.Bugs)+len(small.Allow) > 0 {
		t.Errorf("shrunk to\n%s", text)
	}
	outcome, err := scenarios.Run(t.Context(), parseForExplore(t, string(text)), scenarios.Options{})
	if r := outcome.Result; err != nil || r.Verdict != checkers.Fail || len(r.Reasons) != 1 || shrunk.Anomaly.Kind != checkers.Duplicate {
		t.Errorf("the file gives %s %q, %v", r.Verdict, r.Reasons, err)
	}
	if after, _ := scenarios.Marshal(s); string(after) != string(before) {
		t.Errorf("the argument became\n%s", after)
	}
}

func TestShrinkRefusesAScenarioThatPasses(t *testing.T) {
	if _, err := scenarios.Shrink(t.Context(), parseForExplore(t, unsafeWrites), checkers.Anomaly{}); err == nil {
		t.Error("no error")
	}
}

func TestShrinkGivesTheSameFileOnAnyNumberOfCores(t *testing.T) {
	s := parseForExplore(t, unsafeWrites+`
faults:
  - {at: 300ms, pause: broker-2, for: 50ms}
  - {every: 1s, drop-response: brokers, api: Produce, count: 1}
  - {at: 2s, disk-slow: broker-1, by: 1ms}
`)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var results []scenarios.Shrunk
	for _, cores := range []int{1, 5} {
		runtime.GOMAXPROCS(cores)
		shrunk, err := scenarios.Shrink(t.Context(), s, checkers.Anomaly{})
		if err != nil {
			t.Fatal(err)
		}
		results = append(results, shrunk)
	}
	if one, many := results[0], results[1]; len(one.Scenario.Faults) != 1 || one.Runs != many.Runs || !reflect.DeepEqual(one.Scenario, many.Scenario) {
		t.Errorf("one core gave %+v in %d runs, and five %+v in %d", one.Scenario, one.Runs, many.Scenario, many.Runs)
	}
}

// A consumer that never waits asks for records as fast as the network allows.
const restlessConsumer = `
duration: 2s
max-steps: 3000
cluster: {brokers: 1}
topics: [{name: orders}]
producers: [{rate: 5}]
consumers: [{name: calm}, {name: restless, config: {fetch.max.wait.ms: 0}}]
`

func TestAStormIsAFindingThatShrinksToItsCause(t *testing.T) {
	found := explored(t.Context(), t, scenarios.ExploreOptions{Base: parseForExplore(t, restlessConsumer), From: 1, Seeds: 5, StopAtFirst: true})
	if len(found.Findings) != 1 || found.Findings[0].Anomaly.Kind != checkers.Storm {
		t.Fatalf("got %+v", found)
	}
	shrunk, err := scenarios.Shrink(t.Context(), &found.Findings[0].Scenario, found.Findings[0].Anomaly)
	if small := shrunk.Scenario; err != nil || small.MaxSteps != 3000 || len(small.Consumers) != 1 || small.Consumers[0].Name != "restless" {
		t.Errorf("shrunk to %+v, %v", small, err)
	}
}

func TestARunThatIsCutOffIsJudgedByWhatItHasShown(t *testing.T) {
	s := parseForExplore(t, unsafeWrites+`
consumers: [{name: audit}]
faults: [{at: 500ms, drop-response: brokers, api: Produce, count: 1}]
`)
	whole, err := scenarios.Run(t.Context(), s, scenarios.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for steps, want := range map[uint64][]checkers.Kind{
		1: {checkers.Storm}, whole.Events - 1: {checkers.Duplicate, checkers.Storm}, whole.Events: {checkers.Duplicate},
	} {
		s.MaxSteps = int(steps)
		cut, err := scenarios.Run(t.Context(), s, scenarios.Options{})
		var kinds []checkers.Kind
		for _, a := range cut.Result.Anomalies {
			kinds = append(kinds, a.Kind)
		}
		if err != nil || cut.Events != steps || cut.Result.Verdict != checkers.Fail || !slices.Equal(kinds, want) {
			t.Errorf("with %d steps it took %d and gave %s %v, %v", steps, cut.Events, cut.Result.Verdict, kinds, err)
		}
	}
}
