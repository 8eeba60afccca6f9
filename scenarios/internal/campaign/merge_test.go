package campaign

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

// madeUpRun has anomalies in any order, misses of an objective that often tie, and many errors.
func madeUpRun(_ context.Context, s spec.Scenario) (Run, error) {
	dice := rand.New(rand.NewPCG(s.Seed, 0))
	if dice.IntN(3) == 0 {
		return Run{}, errors.New("the cluster did not start")
	}
	run := Run{History: &history.History{}, Reached: []string{fmt.Sprint("path ", dice.IntN(4))}}
	run.Result.TraceHash, run.Result.Outcome.Lost = fmt.Sprint(dice.Uint64()), dice.IntN(6)
	lost := float64(run.Result.Outcome.Lost)
	run.Result.Objectives = []checkers.Objective{{Name: "lost", Limit: 2, Measured: lost, Met: lost <= 2}}
	for _, kind := range dice.Perm(8)[:dice.IntN(3)] {
		run.Result.Anomalies = append(run.Result.Anomalies, checkers.Anomaly{Kind: checkers.Kind(fmt.Sprint("kind-", kind)), Count: int(s.Seed)})
	}
	return run, nil
}

func searchMadeUp(ctx context.Context, terms Terms) Report {
	var seeds []uint64
	for seed := terms.From; seed < terms.From+terms.Seeds; seed++ {
		if terms.Shards == 0 || seed%terms.Shards == terms.Shard%terms.Shards {
			seeds = append(seeds, seed)
		}
	}
	r := Search(ctx, Plan{Seeds: slices.Values(seeds), Play: madeUpRun, StopAtFirst: terms.StopAtFirst, Draw: func(seed uint64) spec.Scenario { return spec.Scenario{Seed: seed} }})
	r.Terms, r.WallSeconds = terms, 0
	for i := range r.Findings {
		r.Findings[i].AfterSeconds = 0
	}
	return r
}

func shardMadeUp(t *testing.T, terms Terms, count uint64) (shards []Shard) {
	t.Helper()
	for terms.Shard, terms.Shards = count, count; terms.Shard > 0; terms.Shard-- {
		shards = append(shards, Shard{Report: searchMadeUp(t.Context(), terms)})
	}
	if err := CheckShards(shards); err != nil {
		t.Fatal(err)
	}
	return shards
}

func TestAnySplitMergesIntoTheWholeCampaign(t *testing.T) {
	for _, terms := range []Terms{{From: 0, Seeds: 3}, {From: 1, Seeds: 30}, {From: 1003, Seeds: 101}} {
		whole := searchMadeUp(t.Context(), terms)
		for count := uint64(1); count <= 7; count++ {
			shards := shardMadeUp(t, terms, count)
			merged, origins := Merge(shards)
			if !reflect.DeepEqual(merged, whole) {
				t.Fatalf("%d shards give\n%+v\nand the whole is\n%+v", count, merged, whole)
			}
			for i, origin := range origins {
				if f := shards[origin.Shard].Findings[origin.Finding]; f.Seed != merged.Findings[i].Seed || f.Anomaly.Kind != merged.Findings[i].Anomaly.Kind {
					t.Errorf("%+v is not the origin of %+v", f, merged.Findings[i])
				}
			}
		}
	}
}

func TestShardsThatStopAtAFindingCountOnlyWhatTheyRan(t *testing.T) {
	terms := Terms{From: 1, Seeds: 100, StopAtFirst: true}
	shards, ran := shardMadeUp(t, terms, 4), 0
	for _, s := range shards {
		ran += s.Seeds
	}
	merged, _ := Merge(shards)
	if got, want := merged.Findings[0], searchMadeUp(t.Context(), terms).Findings[0]; got.Seed != want.Seed || got.AfterSeeds != want.AfterSeeds || merged.Seeds != ran || ran >= 100 {
		t.Errorf("the shards ran %d seeds, and the merge tells of %d, with %+v in place of %+v", ran, merged.Seeds, got, want)
	}
}

func TestARunWithoutFaultsCountsOnceOnlyIfItReplays(t *testing.T) {
	for guestTrace, runs := range map[string]int{"": 2, "5eed": 1} {
		calm := Shard{CalmOnly: true, Report: Report{Terms: Terms{From: 1, Shards: 2, GuestTrace: guestTrace}, Seeds: 1, Findings: []Finding{{FailingSeeds: 1, AfterSeeds: 1}}}}
		merged, _ := Merge([]Shard{calm, calm})
		if f := merged.Findings; merged.Seeds != runs || len(f) != 1 || f[0].FailingSeeds != runs || f[0].AfterSeeds != 1 {
			t.Errorf("want %d runs of %+v", runs, merged)
		}
	}
}
