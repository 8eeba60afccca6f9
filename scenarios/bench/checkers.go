package bench

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/scenarios"
)

// longHistory makes 100,000 records. A quick run takes it too, so that both forms judge the same target.
const longHistory = 1000 * time.Second

// checkCost is what it took to judge a history once.
type checkCost struct {
	elapsed        time.Duration
	allocatedBytes uint64
}

// measureCheckers is the part of the simulator suite that shows how the checkers grow with a history.
func measureCheckers(ctx context.Context, s *session) ([]Case, []Target, error) {
	s.progress("checkers")
	// Ten short histories stand against one long one, so that both sides make as much garbage and start as cold.
	var histories [][]*history.History
	var cases []Case
	for _, count := range []int{10, 1} {
		played, records, err := playSteady(ctx, longHistory/time.Duration(count), count)
		if err != nil {
			return nil, nil, err
		}
		histories = append(histories, played)
		cases = append(cases, Case{
			Name: fmt.Sprintf("checking %d records", records), Series: "checking a history", Axis: "records", X: float64(records),
			Settings: []Setting{{"histories", fmt.Sprint(count)}, {"cores", "1"}},
		})
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	costs, err := alternate(ctx, s.Rounds*runsPerRound, histories, costOfChecking)
	if err != nil {
		return nil, nil, err
	}
	for i := range cases {
		cases[i].Entries = []Entry{{Contender: simulatorName, Figures: []Figure{
			figureOf("time", "ms", costs[i], func(c checkCost) float64 { return c.elapsed.Seconds() * 1000 }),
			figureOf("memory", "MiB", costs[i], func(c checkCost) float64 { return float64(c.allocatedBytes) / (1 << 20) }),
		}}}
	}
	var targets []Target
	for i, short := range cases[0].Entries[0].Figures {
		long := cases[1].Entries[0].Figures[i]
		targets = append(targets, atMost("Checking ten times the history: "+short.Name, "at most 12 times", ratio(long, short), 12))
	}
	return cases, targets, nil
}

// playSteady gives the histories of seeds 1 to count, and the number of records in each.
func playSteady(ctx context.Context, duration time.Duration, count int) (histories []*history.History, records int, err error) {
	steady, err := scenarios.BuiltIn("steady", fmt.Sprint("duration=", duration))
	if err != nil {
		return nil, 0, err
	}
	for seed := range uint64(count) {
		outcome, err := runToPass(ctx, steady, seed+1)
		if err != nil {
			return nil, 0, err
		}
		histories, records = append(histories, outcome.History), outcome.Result.Records.Sent
	}
	return histories, records, nil
}

// costOfChecking is the mean over some histories.
func costOfChecking(histories []*history.History) (checkCost, error) {
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	began := time.Now()
	for _, h := range histories {
		if result := checkers.Check(h); result.Verdict != checkers.Pass {
			return checkCost{}, fmt.Errorf("a history that had passed no longer does: %v", result.Reasons)
		}
	}
	elapsed := time.Since(began)
	runtime.ReadMemStats(&after)
	count := len(histories)
	return checkCost{elapsed / time.Duration(count), (after.TotalAlloc - before.TotalAlloc) / uint64(count)}, nil
}
