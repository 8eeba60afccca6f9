package hunt

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/cluster/servetest"

	"github.com/brokerlab/brokerlab/interop/harness"
)

var seeds = flag.Int("seeds", 4, "play so many seeds of each program twice")

func TestMain(m *testing.M) { harness.Main(m) }

func TestSeedsReplayInAnotherProcessOnOtherCores(t *testing.T) {
	for client, flags := range map[string]string{
		"franz":   "--reads orders --writes invoices --guarantee exactly-once --go ./franz -- pipeline",
		"sarama":  "--reads orders --go ./sarama -- consumer",
		"kafkago": "--writes invoices --go ./kafkago -- producer",
	} {
		t.Run(client, func(t *testing.T) {
			type result struct {
				Seeds, Inputs int
				TraceHash     string `json:"trace_hash"`
			}
			var results [2]result
			for i := range results {
				lab := harness.Brokerlab(append([]string{"test", "--json", "--keep-going", "--no-shrink", "--out", t.TempDir(), "--seeds", fmt.Sprint(*seeds)}, strings.Fields(flags)...)...)
				var said strings.Builder
				lab.Env, lab.Stderr = append(lab.Environ(), fmt.Sprint("GOMAXPROCS=", 3-2*i)), &said
				if printed, err := lab.Output(); json.Unmarshal(printed, &results[i]) != nil {
					t.Fatalf("%v\n%s", err, &said)
				}
			}
			if r := results[0]; r != results[1] || r.Seeds != *seeds || r.Inputs == 0 || r.TraceHash == "" {
				t.Errorf("the two searches give %+v", results)
			}
		})
	}
}

func TestSaramasIssue2150IsFoundOnlyBeforeItsFix(t *testing.T) {
	search := func(modfile string, seeds int) (tried int, verdict, logs string) {
		out := t.TempDir()
		lab := harness.Brokerlab("test", "--json", "--no-shrink", "--out", out, "--seeds", fmt.Sprint(seeds), "--reads", "orders", "--writes", "invoices", "--go", "./oldsarama")
		var said strings.Builder
		lab.Env, lab.Stderr = append(lab.Environ(), "GOFLAGS="+os.Getenv("GOFLAGS")+" -modfile="+modfile), &said
		var result struct {
			Seeds   int
			Verdict string
		}
		if printed, err := lab.Output(); json.Unmarshal(printed, &result) != nil {
			t.Fatalf("%v\n%s", err, &said)
		}
		for _, instance := range []string{"oldsarama-1", "oldsarama-2"} {
			log, _ := os.ReadFile(filepath.Join(out, instance+".log"))
			logs += string(log)
		}
		return result.Seeds, result.Verdict, logs
	}
	// The producer has written one of its own control messages to the topic, and reports that success to nobody.
	hang := regexp.MustCompile(`chan send \(nil chan\).*\n.*syncProducer\).handleSuccesses`)
	tried, verdict, logs := search("go.mod", 100)
	if verdict != "fail" || !hang.MatchString(logs) {
		t.Fatalf("after %d seeds the verdict is %s, and the logs say:\n%s", tried, verdict, logs)
	}
	if _, verdict, logs = search("fixed.mod", tried+*seeds); verdict != "pass" {
		t.Errorf("with the fix the verdict is %s, and the logs say:\n%s", verdict, logs)
	}
}

func TestResultsAreReadFromTheDiskThatAPowerLossLeft(t *testing.T) {
	scenario := filepath.Join(t.TempDir(), "ledger.yaml")
	servetest.Must(t, os.WriteFile(scenario, []byte(`
duration: 15s
topics: [{name: orders}]
services: [{name: ledger, count: 1, reads: orders, rate: 10}]
faults: [{at: 10s, power-loss: ledger-1, for: 1s}]`), 0o600))
	for mode, want := range map[string]string{"sync": "PASS", "write": "lost-input"} {
		said, _ := harness.Brokerlab("run", scenario, "--out", t.TempDir(), "--results", `cat "$BROKERLAB_DIR"/ledger-1/orders.txt`,
			"--go", "./ledger", "--", "{dir}/orders.txt", mode).CombinedOutput()
		if !strings.Contains(string(said), want) {
			t.Errorf("with %s, want %s:\n%s", mode, want, said)
		}
	}
}
