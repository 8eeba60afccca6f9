package scenarios_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/internal/bugs"
	"github.com/brokerlab/brokerlab/scenarios"
)

func load(t *testing.T, path string) *scenarios.Scenario {
	t.Helper()
	s, err := scenarios.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// Each file is a drawn run that once had an anomaly which nothing permitted. A change of timing may keep one of
// its faults from firing, so the test asks only what a campaign asks.
func TestWhatCampaignsFoundStaysFixed(t *testing.T) {
	paths, _ := filepath.Glob("testdata/found/*.yaml")
	if len(paths) == 0 {
		t.Fatal("no scenarios")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			if r := play(t, load(t, path), 0); r.Result.Verdict == checkers.Fail {
				t.Fatal(r.Result.Reasons)
			}
		})
	}
}

// Each file is as explore --bug wrote it. Its seed belongs to one build, so the seeds after it may stand in.
func TestEachShrunkBugFailsWithItsSwitchAndPassesWithout(t *testing.T) {
	const seedsToTry = 50
	for _, name := range bugs.Names() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := load(t, "testdata/bugs/"+name+".yaml")
			for seed := s.Seed; seed < s.Seed+seedsToTry; seed++ {
				if slices.ContainsFunc(play(t, s, seed).Result.Anomalies, func(a checkers.Anomaly) bool { return a.PermittedBy == "" }) {
					s.Cluster.Bugs = nil
					play(t, s, seed).wantVerdict(checkers.Pass)
					return
				}
			}
			t.Fatalf("%d seeds did not show the bug", seedsToTry)
		})
	}
}
