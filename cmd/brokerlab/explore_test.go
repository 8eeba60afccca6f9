package main

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/brokerlab/brokerlab/scenarios"
)

func TestExploreFindsABugAndWritesAScenarioThatPassesWithoutIt(t *testing.T) {
	t.Chdir(t.TempDir())
	stdout, _ := exits(t, exitFail, "explore", "--bug", "forget-producers", "--seeds", "500", "--json")
	var result scenarios.SavedExploration
	if err := json.Unmarshal([]byte(stdout), &result); err != nil {
		t.Fatalf("%v in %s", err, stdout)
	}
	f := result.Findings[0]
	if f.Faults > 6 || f.AfterSeeds != result.Seeds || !*f.PassesWithoutBugs {
		t.Errorf("got %s", stdout)
	}
	stdout, _ = exits(t, exitFail, "run", f.File)
	wantText(t, stdout, "Nothing in this run permits "+string(f.Anomaly.Kind))
	exits(t, exitPass, "run", f.File, "--set", "cluster.bugs=[]")
	wantText(t, exploreText(result), "It passes with the bug switched off.", "Replay: brokerlab run "+f.File)
}

func TestExploreSaysWhatItCovered(t *testing.T) {
	t.Chdir(t.TempDir())
	stdout, stderr := exits(t, exitPass, "explore", "--seeds", "4", "--shard", "0/2")
	if stderr != "" {
		t.Errorf("progress went to what is no terminal: %q", stderr)
	}
	wantText(t, stdout, "PASS  2 seeds", "seeds a minute", "Faults fired: clock-jump", "Never reached: ")
}

func TestExploreRefusesBadInput(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("taken", nil, 0o644); err != nil {
		t.Fatal(err)
	}
	for want, args := range map[string][]string{
		"kip-101":          {"--bug", "kip101"},
		"must be I/N":      {"--shard", "2"},
		"no shard 3 of 2":  {"--shard", "3/2"},
		"cannot go with":   {"--fail-fast", "--keep-going"},
		"at least 1":       {"--seeds", "0"},
		"longer than 0s":   {"--for", "-1s"},
		"the highest seed": {"--from", "18446744073709551615"},
		"needs a SCENARIO": {"--set", "duration=1s"},
		"no such file":     {"missing.yaml"},
		"--out":            {"--out", "taken"},
		"needs --merge":    {"--junit", "junit.xml"},
	} {
		_, stderr := exits(t, exitBadInput, append([]string{"explore"}, args...)...)
		wantText(t, stderr, want)
	}
}
