package reports_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/reports"
	"github.com/brokerlab/brokerlab/scenarios"
)

// writeShard writes half of a test of two seeds, with a finding for each objective, which its seed misses.
func writeShard(t *testing.T, seed uint64, objectives ...string) (dir string) {
	t.Helper()
	r := scenarios.TestResult{Version: scenarios.TestVersion, Verdict: checkers.Fail, CalmVerdict: checkers.Pass}
	r.Seeds, r.Terms.From, r.Terms.Seeds, r.Terms.Shard, r.Terms.Shards = 1, 1, 2, seed, 2
	for _, objective := range objectives {
		s, err := scenarios.Parse("slow.yaml", fmt.Appendf(nil, "{seed: %d, duration: 1s, topics: [{name: orders}], producers: [{rate: 5}], consumers: [{}], objectives: {%s: 1us}}", seed, objective))
		servetest.Must(t, err)
		run, err := scenarios.Run(t.Context(), s, scenarios.Options{})
		servetest.Must(t, err)
		f := scenarios.TestFinding{Name: fmt.Sprint(objective, "-", seed), Finding: scenarios.Finding{Seed: seed, FirstSeed: seed, Scenario: *s}}
		f.Run.Result, f.Run.History = run.Result, run.History
		f.Failure = f.Run.Failures()[0]
		r.Findings = append(r.Findings, f)
	}
	dir = t.TempDir()
	servetest.Must(t, reports.WriteTest(dir, r))
	return dir
}

func TestEachFindingOfAMergedTestKeepsItsOwnReport(t *testing.T) {
	one, two, merged := writeShard(t, 1, "ack-p99"), writeShard(t, 2, "ack-p99", "end-to-end-p99"), t.TempDir()
	shards, err := scenarios.ReadShards([]string{two, one})
	servetest.Must(t, err)
	result, err := shards.MergeTest(reports.Read)
	servetest.Must(t, err)
	servetest.Must(t, reports.WriteTest(merged, result))
	for name, shard := range map[string]string{"report.html": one, "ack-p99-1.yaml": one, "end-to-end-p99-2/report.html": two, "end-to-end-p99-2.yaml": two} {
		want, err := os.ReadFile(filepath.Join(shard, name))
		servetest.Must(t, err)
		if got, err := os.ReadFile(filepath.Join(merged, name)); string(got) != string(want) {
			t.Errorf("%s is not its shard's: %v", name, err)
		}
	}

	other := result.Findings[1].Run
	servetest.Must(t, reports.Write(one, other.History, other.Result))
	if _, err := shards.MergeTest(reports.Read); err == nil || !strings.Contains(err.Error(), "another run has replaced it") {
		t.Errorf("with another run in a shard's folder, got %v", err)
	}
}
