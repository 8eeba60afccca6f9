package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/scenarios"
)

// unsafeWrites is quick to run, and most faults make it lose or repeat records.
const unsafeWrites = `
duration: 2s
cluster: {brokers: 2, controllers: 1, config: {broker.session.timeout.ms: 600, broker.heartbeat.interval.ms: 200}}
topics: [{name: orders}]
producers: [{rate: 10, config: {acks: 1, enable.idempotence: false, request.timeout.ms: 300}}]
`

var wallTimes = regexp.MustCompile(`(in|and) [\d.]+ s\b|\d+ seeds a minute|"(wall|after)_seconds": ?[\d.e-]+`)

// exploreShard may end with any verdict.
func exploreShard(ctx context.Context, t *testing.T, out, shard string, args ...string) {
	t.Helper()
	var said strings.Builder
	if execute(ctx, append([]string{"explore", "--shard", shard, "--out", out}, args...), io.Discard, &said) == exitBadInput {
		t.Fatal(&said)
	}
}

func filesButForTimes(t *testing.T, dir string) (all string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	servetest.Must(t, err)
	for _, entry := range entries {
		all += fmt.Sprintf("== %s\n%s", entry.Name(), wallTimes.ReplaceAll(readOutput(t, dir, entry.Name()), nil))
	}
	return all
}

func TestFourMergedShardsEqualTheSingleCampaign(t *testing.T) {
	t.Chdir(t.TempDir())
	search := []string{writeTemp(t, "unsafe.yaml", unsafeWrites), "--from", "3", "--seeds", "6", "--verbs", "kill,isolate", "--set", "objectives.write-outage=1s"}
	single, _ := exits(t, exitFail, append([]string{"explore"}, search...)...)
	singleFiles := filesButForTimes(t, "out/explore")
	servetest.Must(t, os.RemoveAll("out"))
	for shard := range 4 {
		exploreShard(t.Context(), t, "elsewhere", fmt.Sprint(shard, "/4"), search...)
		servetest.Must(t, os.WriteFile("elsewhere/stale-1.yaml", nil, 0o644))
		servetest.Must(t, os.Rename("elsewhere", fmt.Sprint(shard)))
	}
	merged, said := exits(t, exitFail, "explore", "--merge", "2", "0", "3", "1")
	if wallTimes.ReplaceAllString(merged, "") != wallTimes.ReplaceAllString(single, "") || said != "" {
		t.Errorf("the merge prints\n%s%s\nand the single campaign\n%s", merged, said, single)
	}
	wantText(t, merged, "FAIL  6 seeds", "Shrunk from", "at its worst at seed", " at seed")
	if files := filesButForTimes(t, "out/explore"); files != singleFiles {
		t.Errorf("the merge writes\n%s\nand the single campaign\n%s", files, singleFiles)
	}
	asJSON, _ := exits(t, exitFail, "explore", "--merge", "0", "1", "2", "3", "--json")
	var result scenarios.SavedExploration
	servetest.Must(t, json.Unmarshal([]byte(asJSON), &result))
	exits(t, exitFail, "run", result.Findings[0].File)
}

func TestAMergeOwnsUpToSeedsThatWereNotRun(t *testing.T) {
	t.Chdir(t.TempDir())
	search := []string{writeTemp(t, "safe.yaml", unsafeWrites), "--seeds", "2", "--verbs", "disk-slow"}
	interrupted, interrupt := context.WithCancel(t.Context())
	interrupt()
	exploreShard(t.Context(), t, "a", "1/2", search...)
	exploreShard(interrupted, t, "b", "2/2", search...)
	stdout, stderr := exits(t, exitUndecided, "explore", "--merge", "a", "b")
	wantText(t, stdout+stderr, "UNKNOWN  1 seeds", ", interrupted", "Shard 2/2 in b was interrupted after 0 seeds.")

	exploreShard(t.Context(), t, "b", "2/2", search...)
	stdout, _ = exits(t, exitPass, "explore", "--merge", "a", "b")
	wantText(t, stdout, "PASS  2 seeds")
}

func TestMergeRefusesWhatIsNotOneWholeCampaign(t *testing.T) {
	t.Chdir(t.TempDir())
	// Every shard but b has none of the seeds, and so costs no run.
	search := []string{writeTemp(t, "unsafe.yaml", unsafeWrites+"max-steps: 100000\nobjectives: {ack-p99: 1us}"), "--seeds", "1", "--no-shrink"}
	for out, shard := range map[string]string{"a": "0/2", "b": "1/2", "two": "2/2", "third": "0/3"} {
		exploreShard(t.Context(), t, out, shard, search...)
	}
	for _, flag := range []string{"set=duration=3s", "bug=kip-101", "verbs=kill", "budget=brokers=1", "from=3", "for=1h", "fail-fast", "no-shrink=false"} {
		name, _, _ := strings.Cut(flag, "=")
		exploreShard(t.Context(), t, name, "0/2", append(slices.Clone(search), "--"+flag)...)
	}
	before, record := filesButForTimes(t, "b"), string(readOutput(t, "b", "explore.json"))
	for dir, change := range map[string][2]string{
		"cut": {`"troubles"(?s:.*)`, ""}, "newer": {`"version": 1`, `"version": 2`}, "older": {`"search"`, `"other"`},
		"build": {`"build": ".*"`, `"build": "v9"`}, "seeds": {`(?m)^    "seeds": 1`, `"seeds": 2`}, "short": {`(?m)^  "seeds": 1`, `"seeds": 0`},
		"objective": {`"ack-p99"`, `"luck"`}, "record": {`"file": ".*"`, `"file": "explore.json"`}, "outside": {`"file": ".*"`, `"file": "../secret.yaml"`},
		"link": {`"file": ".*"`, `"file": "link.yaml"`}, "killed": {}, "both": {},
	} {
		servetest.Must(t, os.CopyFS(dir, os.DirFS("b")))
		servetest.Must(t, os.WriteFile(filepath.Join(dir, "explore.json"), []byte(regexp.MustCompile(change[0]).ReplaceAllString(record, change[1])), 0o644))
	}
	servetest.Must(t, os.WriteFile("secret.yaml", []byte(unsafeWrites), 0o644))
	servetest.Must(t, os.WriteFile("both/test.json", nil, 0o644))
	servetest.Must(t, os.Symlink("../secret.yaml", "link/link.yaml"))
	servetest.Must(t, os.Symlink("b", "alias"))
	servetest.Must(t, os.Mkdir("empty", 0o755))
	_, err := scenarios.MarkUnfinished("killed")
	servetest.Must(t, err)
	exits(t, exitFail, "explore", "--merge", "a", "b", "--out", "merged")

	for args, want := range map[string]string{
		"":                      "give the folder of each shard",
		"a":                     "missing shard 1/2: the folders are a",
		"b":                     "missing shard 0/2 (or 2/2)",
		"a b b":                 "shard 1/2 is repeated, in b and b",
		"a b two":               "shard 0/2 in a is repeated as 2/2 in two",
		"a b merged":            "merged is not a shard",
		"a nowhere":             "nowhere: no such file",
		"a empty":               "empty: it holds neither explore.json nor test.json",
		"a both":                "both: it holds both",
		"a killed":              "killed: its search failed, was killed or is still running",
		"a cut":                 "cut: explore.json is damaged",
		"a newer":               "newer: explore.json has version 2",
		"a older":               "older: explore.json does not say what was searched",
		"a short":               "short is damaged: it tells of 0 runs",
		"a objective":           `no objective "luck"`,
		"a record":              "not a scenario in that folder",
		"a outside":             "outside: cannot read a scenario",
		"a link":                "link: cannot read a scenario",
		"a build":               "a and build are shards of different searches: they differ in the version of brokerlab",
		"a seeds":               "--seeds (1 and 2)",
		"b third":               "the number of shards (2 and 3)",
		"b set":                 "the scenario and its changes",
		"b bug":                 "--bug (none and kip-101)",
		"b verbs":               "--verbs (none and kill)",
		"b budget":              "--budget",
		"b from":                "--from (1 and 3)",
		"b for":                 "--for (0s and 3600s)",
		"b fail-fast":           "stopping at the first finding",
		"b no-shrink":           "--no-shrink (true and false)",
		"a b --out b":           "--out: b holds shard 1/2",
		"a b --out alias":       "--out: alias holds shard 1/2",
		"a b --out new/../b":    "holds shard 1/2",
		"a b --seeds 2 --bug x": "cannot go with --bug or --seeds",
		"a b --junit j.xml":     "--junit is for the shards of test",
	} {
		if stdout, said := exits(t, exitBadInput, append([]string{"explore", "--merge"}, strings.Fields(args)...)...); !strings.Contains(said, want) || stdout != "" {
			t.Errorf("%s: %q lacks %q", args, stdout+said, want)
		}
	}
	if _, err := os.Stat("out"); err == nil || filesButForTimes(t, "b") != before {
		t.Error("a merge that was refused wrote something")
	}
}

// The shards of a guest, which replay and so can be compared with a single test, are merged in interop/shards.
func TestTheShardsOfATestAreMerged(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	a, b, out := filepath.Join(dir, "a"), filepath.Join(dir, "b"), filepath.Join(dir, "merged")
	search := func(status int, out, shard string, command ...string) {
		exits(t, status, append([]string{"test", writeTemp(t, "reader.yaml", `
duration: 1s
cluster: {brokers: 1, config: {group.initial.rebalance.delay.ms: 0, offsets.topic.num.partitions: 1, offsets.topic.replication.factor: 1}}
topics: [{name: orders}]`), "--reads", "orders", "--instances", "1", "--from", "2", "--seeds", "1", "--shard", shard, "--out", out, "--"}, command...)...)
	}
	reader := []string{"env", asProgram + "=1", brokerlab().Path, "console-consumer", "--bootstrap-server", "{brokers}", "--topic", "orders", "--group", "readers", "--from-beginning"}
	search(exitPass, a, "0/2", reader...)
	search(exitPass, b, "1/2", reader...)
	stdout, _ := exits(t, exitPass, "explore", "--merge", a, b, "--out", out, "--junit", filepath.Join(out, "junit.xml"))
	wantText(t, stdout, "PASS  service, held to at-least-once: 1 run and")
	wantText(t, string(readOutput(t, out, "junit.xml")), `tests="1" failures="0" errors="0"`)
	exits(t, exitPass, "check", filepath.Join(out, "history.jsonl"))

	refuses := func(want string, dirs ...string) {
		t.Helper()
		_, said := exits(t, exitBadInput, append([]string{"explore", "--out", out, "--merge"}, dirs...)...)
		wantText(t, said, want)
	}
	explored := filepath.Join(dir, "explored")
	exploreShard(t.Context(), t, explored, "0/2", "--seeds", "1")
	refuses("one is of explore, and one of test", explored, b)
	record := string(readOutput(t, b, "test.json"))
	for want, change := range map[string][2]string{
		"the service's command":         {`"program_digest": "`, `"program_digest": "0`},
		"its verdict does not fit":      {`"verdict": "pass"`, `"verdict": "fail"`},
		"not a scenario in that folder": {`"findings": []`, `"findings": [{"name": "../a/x"}]`},
	} {
		servetest.Must(t, os.WriteFile(filepath.Join(b, "test.json"), []byte(strings.Replace(record, change[0], change[1], 1)), 0o644))
		refuses(want, a, b)
	}
	servetest.Must(t, os.WriteFile(filepath.Join(b, "test.json"), []byte(record), 0o644))
	exits(t, exitBadInput, "test", "--reads", "orders", "--shard", "1/2", "--out", b, "--go", filepath.Join(dir, "no-such-package"))
	refuses("its search failed", a, b)
}
