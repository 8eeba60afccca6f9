package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/checkers"
)

func decodeResult(t *testing.T, data []byte) (result checkers.Result) {
	t.Helper()
	if err := json.Unmarshal(data, &result); err != nil {
		t.Fatalf("%v in %s", err, data)
	}
	return result
}

func readOutput(t *testing.T, dir, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is not in:\n%s", part, got)
		}
	}
}

func TestRunWritesItsFilesAndCheckAgreesWithIt(t *testing.T) {
	t.Chdir(t.TempDir())
	stdout, stderr := exits(t, exitPass, "run", "acks-one", "--seed", "7", "--json")
	wantText(t, stderr, "out/acks-one-7/report.html")
	wantText(t, string(readOutput(t, "out/acks-one-7", "report.html")), "lost-write")
	ran := decodeResult(t, []byte(stdout))
	if saved := decodeResult(t, readOutput(t, "out/acks-one-7", "result.json")); !reflect.DeepEqual(saved, ran) || ran.Seed != 7 {
		t.Errorf("printed %+v\nsaved %+v", ran, saved)
	}
	stdout, _ = exits(t, exitPass, "check", "out/acks-one-7/history.jsonl", "--json")
	if checked := decodeResult(t, []byte(stdout)); !reflect.DeepEqual(checked.Anomalies, ran.Anomalies) || checked.Records != ran.Records {
		t.Errorf("run found %+v\ncheck found %+v", ran, checked)
	}
}

func TestTheExitStatusIsTheVerdict(t *testing.T) {
	out := t.TempDir()
	stdout, _ := exits(t, exitFail, "run", "acks-one", "--out", out, "--set", "expect=[]", "--set", "producers.rate=5")
	wantText(t, stdout, "FAIL  acks-one, seed 1", "5.00 s  isolate broker-", "25.00 s  undo isolate", "permitted by acks=1")
	exits(t, exitFail, "check", filepath.Join(out, "history.jsonl"))
	stdout, _ = exits(t, exitUndecided, "run", "failover", "--out", out, "--set", "duration=1s")
	wantText(t, stdout, "UNKNOWN", "kill leader(orders/0)")
}

func TestASeedReplaysInAnotherProcessOnOtherCores(t *testing.T) {
	replay := func(seed, cores string) (traceHash string, history []byte) {
		out := t.TempDir()
		command := brokerlab("run", "failover", "--set", "producers.rate=10", "--seed", seed, "--out", out, "--json")
		command.Env = append(command.Env, "GOMAXPROCS="+cores)
		stdout, err := command.Output()
		if err != nil {
			t.Fatalf("%v: %s", err, stdout)
		}
		return decodeResult(t, stdout).TraceHash, readOutput(t, out, "history.jsonl")
	}
	hash, history := replay("3", "1")
	if again, sameHistory := replay("3", "4"); again != hash || !bytes.Equal(history, sameHistory) {
		t.Errorf("seed 3 gave trace %s and then %s, with histories of %d and %d bytes", hash, again, len(history), len(sameHistory))
	}
	if other, _ := replay("4", "1"); other == hash {
		t.Errorf("seeds 3 and 4 both gave trace %q", hash)
	}
}

func TestAMistakeInAScenarioExitsWithItsFileLineAndFix(t *testing.T) {
	t.Chdir(t.TempDir())
	failover, _ := exits(t, exitPass, "scenarios", "failover")
	for _, c := range []struct{ right, wrong, where, fix string }{
		{"partitions:", "partitons:", "mine.yaml:9: ", `"partitions"`},
		{"min.insync", "min.isync", "mine.yaml:7: ", `"min.insync.replicas"`},
		{"pause:", "puase:", "mine.yaml:17: ", `"pause"`},
		{"active-controller", "active-controler", "mine.yaml:17: ", `"active-controller"`},
		{"for: 12s", "for: 12", "mine.yaml:17: ", `"12s"`},
		{"replication: 3", "replication: 4", "mine.yaml:9: ", "set replication to 3"},
	} {
		if err := os.WriteFile("mine.yaml", []byte(strings.Replace(failover, c.right, c.wrong, 1)), 0o600); err != nil {
			t.Fatal(err)
		}
		stdout, stderr := exits(t, exitBadInput, "run", "mine.yaml", "--json")
		wantText(t, stderr, c.where, c.fix)
		if _, err := os.Stat("out"); err == nil || stdout != "" {
			t.Errorf("a refused scenario left a folder, or printed %q", stdout)
		}
	}
}

func TestAMistakeOnTheCommandLineIsBadInput(t *testing.T) {
	for line, want := range map[string]string{
		"rnu":                       "run",
		"run":                       "Usage: brokerlab run SCENARIO",
		"run steady --seed x":       "--seed",
		"run failovr":               `did you mean "failover"?`,
		"run steady --target kafka": "needs --kafka-home",
		"run steady --out main.go":  "not a directory",
		"run .":                     "is a directory",
		"scenarios stedy":           `did you mean "steady"?`,
		"check nowhere.jsonl":       "no such file",
		"check main.go":             "main.go: ",
	} {
		_, stderr := exits(t, exitBadInput, strings.Fields(line)...)
		wantText(t, stderr, want)
	}
}

func TestScenariosListsTheLibrary(t *testing.T) {
	stdout, _ := exits(t, exitPass, "scenarios")
	wantText(t, stdout, "acks-one ", "failover ", "No faults.")
}
