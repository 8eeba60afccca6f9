package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/brokerlab/brokerlab/scenarios"
)

// newBar counts up to total, or without end if that is -1. Only a terminal shows it. A bar that cannot be drawn is no
// reason to stop, so its errors go unheard.
func newBar(stderr io.Writer, total int64, unit string) *progressbar.ProgressBar {
	if file, ok := stderr.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		stderr = io.Discard
	}
	return progressbar.NewOptions64(total, progressbar.OptionSetWriter(stderr), progressbar.OptionThrottle(time.Second),
		progressbar.OptionShowCount(), progressbar.OptionShowIts(), progressbar.OptionSetItsString(unit),
		progressbar.OptionSetWidth(20), progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionClearOnFinish())
}

// countRuns shows how many of a total are done, which may grow.
func countRuns(stderr io.Writer) (progress func(done, total int), finish func()) {
	bar := newBar(stderr, 1, "runs")
	return func(done, total int) {
		bar.ChangeMax(total + 1) // A bar that is full draws no more.
		_ = bar.Set(done)
	}, func() { _ = bar.Clear() }
}

// searchWithProgress tells of each finding as it comes.
func searchWithProgress(ctx context.Context, stderr io.Writer, options scenarios.ExploreOptions) (scenarios.Exploration, error) {
	total := int64(-1)
	if shards := max(options.Shards, 1); options.Seeds > 0 {
		total = int64((options.Seeds-1)/shards + 1)
	}
	bar, told := newBar(stderr, total, "seeds"), 0
	defer func() { _ = bar.Clear() }()
	options.Progress = func(soFar scenarios.Exploration) {
		for _, f := range soFar.Findings[told:] {
			_ = bar.Clear()
			fmt.Fprintf(stderr, "Seed %d fails with %s.\n", f.Seed, f.Anomaly.Kind)
		}
		told = len(soFar.Findings)
		_ = bar.Add(1)
	}
	return scenarios.Explore(ctx, options)
}

// saveWithProgress tells of each finding that it begins to shrink.
func saveWithProgress(ctx context.Context, stderr io.Writer, found scenarios.Exploration, options scenarios.SaveOptions) (scenarios.SavedExploration, error) {
	bar := newBar(stderr, -1, "runs")
	defer func() { _ = bar.Clear() }()
	options.Progress = func(f scenarios.SavedFinding) {
		if f.ShrinkRuns == 0 {
			_ = bar.Clear()
			bar.Reset()
			fmt.Fprintf(stderr, "Shrinking the %s of seed %d.\n", f.Anomaly.Kind, f.Seed)
		}
		bar.Describe(fmt.Sprintf("%d of %d faults left", f.Faults, f.DrawnFaults))
		_ = bar.Set(f.ShrinkRuns)
	}
	return scenarios.SaveExploration(ctx, found, options)
}
