package scenarios

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/brokerlab/brokerlab/scenarios/internal/spec"

	"github.com/brokerlab/brokerlab/scenarios/internal/parallel"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/internal/settings"
)

// The limits of a sweep, and its default.
const (
	MaxCombinations   = 256
	MaxSweepSeeds     = 1000
	DefaultSweepSeeds = 10
)

// SweepVersion is the version of the format of sweep.json.
const SweepVersion = 1

// SweepOptions says how to run a sweep.
type SweepOptions struct {
	// Seeds is how many runs each combination gets, DefaultSweepSeeds if 0. They count up from its scenario's seed.
	Seeds int
	// Progress, if not nil, is called after each run, one call at a time.
	Progress func(done, total int)
}

// SweepResult is sweep.json.
type SweepResult struct {
	Version  int    `json:"version"`
	Scenario string `json:"scenario"`
	Seeds    int    `json:"seeds"`
	// Verdict is Fail if any run's is, or else Unknown if any run's is.
	Verdict      checkers.Verdict `json:"verdict"`
	Combinations []SweepRow       `json:"combinations"`
	// Notice is about the settings of any combination.
	settings.Notice
}

// SweepRow is what one combination came to over all its seeds.
type SweepRow struct {
	Settings Settings `json:"settings"`
	// Verdict is Fail if any run's is, or else Unknown if any run's is.
	Verdict checkers.Verdict `json:"verdict"`
	// Outcome holds the worst of each figure over the runs, and Objectives the worst that was measured against each.
	Outcome    checkers.Outcome     `json:"outcome"`
	Objectives []checkers.Objective `json:"objectives"`
	// Mean is for one run.
	Mean SweepFigures `json:"mean"`
	// RunsWithLoss is how many runs lost an acknowledged record.
	RunsWithLoss int `json:"runs_with_loss"`
	// Latency is from send to acknowledgement, over the records of all runs. It is nil if none was acknowledged.
	Latency *Percentiles `json:"latency_ms"`
	Runs    []SweepRun   `json:"runs"`
}

// SweepRun is one seed of one combination.
type SweepRun struct {
	Seed    uint64           `json:"seed"`
	Verdict checkers.Verdict `json:"verdict"`
	Reasons []string         `json:"reasons,omitempty"`
	Outcome checkers.Outcome `json:"outcome"`
	SweepFigures
}

// SweepFigures is the measures of a run, or their means.
type SweepFigures struct {
	Sent  float64 `json:"sent"`
	Acked float64 `json:"acked"`
	// Lost and Repeated count the anomalies lost-write and duplicate.
	Lost     float64 `json:"lost"`
	Repeated float64 `json:"repeated"`
	// Redelivered counts the anomaly redelivery.
	Redelivered float64 `json:"redelivered"`
	FailedSends float64 `json:"failed_sends"`
	// UnavailableSeconds is the write outage. LongestGapSeconds is another name for it, which the format has.
	UnavailableSeconds float64 `json:"unavailable_seconds"`
	LongestGapSeconds  float64 `json:"longest_gap_seconds"`
	// These are as in an outcome.
	ReadOutageSeconds float64 `json:"read_outage_seconds"`
	EndToEndP99Millis float64 `json:"end_to_end_p99_ms"`
	PeakLag           float64 `json:"peak_lag"`
}

// Percentiles are in milliseconds, to three digits.
type Percentiles struct {
	P50  float64 `json:"p50"`
	P90  float64 `json:"p90"`
	P99  float64 `json:"p99"`
	P999 float64 `json:"p999"`
	Max  float64 `json:"max"`
}

// Sweep runs each combination over many seeds in the simulator, on every core. The result does not depend on how many
// cores there are. Anomalies are what a sweep measures, so it sets expect and allow aside: a run fails only by an
// anomaly that Kafka does not permit, or by a missed objective. Nothing runs unless every combination is valid.
func Sweep(ctx context.Context, combinations []Combination, options SweepOptions) (SweepResult, error) {
	options.Seeds = cmp.Or(options.Seeds, DefaultSweepSeeds)
	if err := checkSweep(combinations, options.Seeds); err != nil {
		return SweepResult{}, err
	}
	tallies, err := runSweep(ctx, combinations, options)
	if err != nil {
		return SweepResult{}, err
	}
	var names []string
	result := SweepResult{Version: SweepVersion, Seeds: options.Seeds, Verdict: checkers.Pass}
	for i, tally := range tallies {
		result.Notice = settings.Join(result.Notice, spec.Notice(*combinations[i].Scenario))
		result.Combinations = append(result.Combinations, tally.row(combinations[i].Settings))
		result.Verdict = result.Verdict.Worst(result.Combinations[i].Verdict)
		names = append(names, combinations[i].Scenario.Name)
	}
	result.Scenario = strings.Join(slices.Compact(names), ", ")
	return result, nil
}

func checkSweep(combinations []Combination, seeds int) error {
	if len(combinations) == 0 || len(combinations) > MaxCombinations {
		return fmt.Errorf("a sweep needs from 1 to %d combinations, not %d", MaxCombinations, len(combinations))
	}
	if seeds < 1 || seeds > MaxSweepSeeds {
		return fmt.Errorf("a sweep needs from 1 to %d seeds, not %d", MaxSweepSeeds, seeds)
	}
	for _, c := range combinations {
		if len(c.Settings) != len(combinations[0].Settings) {
			return errors.New("every combination of a sweep needs a value for each path")
		}
		if err := Validate(c.Scenario); err != nil {
			return fmt.Errorf("with %.500s: %w", c.Settings, err)
		}
	}
	return nil
}

func runSweep(ctx context.Context, combinations []Combination, options SweepOptions) ([]sweepTally, error) {
	tallies := make([]sweepTally, len(combinations))
	for i := range tallies {
		tallies[i] = newSweepTally(options.Seeds)
	}
	var tallying sync.Mutex
	done, total := 0, len(combinations)*options.Seeds
	return tallies, parallel.Each(ctx, total, func(ctx context.Context, job int) error {
		row, nth := job/options.Seeds, job%options.Seeds
		s := Tolerant(*combinations[row].Scenario)
		s.Seed += uint64(nth)
		outcome, err := Run(ctx, &s, Options{})
		if err != nil {
			return fmt.Errorf("with %.500s, seed %d: %w", combinations[row].Settings, s.Seed, err)
		}
		tallying.Lock()
		defer tallying.Unlock()
		tallies[row].add(nth, outcome)
		return nil
	}, func() {
		if done++; options.Progress != nil {
			options.Progress(done, total)
		}
	})
}

// Tolerant is s, expecting no anomaly and allowing every kind.
func Tolerant(s Scenario) Scenario { return spec.Tolerant(s) }
