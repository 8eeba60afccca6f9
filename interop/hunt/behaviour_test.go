package hunt

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/scenarios"
	"github.com/brokerlab/brokerlab/scenarios/scenariotest"
)

// TestNoClientLosesARecordToOneFault logs the figures of docs/internals/go-clients.md.
func TestNoClientLosesARecordToOneFault(t *testing.T) {
	for _, client := range []string{"franz", "sarama", "kafkago"} {
		for _, role := range []string{"producer", "consumer"} {
			guest := scenariotest.Guest(t, scenarios.GuestSource{Package: "./" + client, Args: []string{role}})
			files, _ := filepath.Glob("scenarios/" + strings.TrimSuffix(role, "r") + "-*.yaml")
			if len(files) == 0 {
				t.Fatal("no scenarios for a", role)
			}
			for _, file := range files {
				s, err := scenarios.Load(file)
				servetest.Must(t, err)
				run, err := scenarios.Run(t.Context(), s, scenarios.Options{Program: scenarios.Program{Guest: guest}})
				servetest.Must(t, err)
				did := run.Result.Service
				// Only kafka-go has no idempotent producer.
				isExplained := client == "kafkago" && did.Repeated > 0 && len(run.Result.Reasons) == 1
				if run.Result.Verdict != checkers.Pass && !isExplained || did.Done == 0 {
					t.Errorf("%s in %s: %s %q", client, file, run.Result.Headline, run.Result.Reasons)
				}
				t.Logf("%s in %s: paused for %.1f s, repeated %d, redid %d, exited %d times",
					client, file, longestPause(run.History, role).Seconds(), did.Repeated, did.Redone, len(did.Crashes))
			}
		}
	}
}

// longestPause is between two batches that were acknowledged to a producer, or two fetches that brought a consumer records.
func longestPause(h *history.History, role string) (longest time.Duration) {
	var last time.Duration
	for _, e := range h.Entries() {
		if x := e.Exchange; x != nil && e.Reason == "" && e.Time > 0 && (role == "producer" && x.API == "Produce" || x.API == "Fetch" && x.End > 0) {
			longest, last = max(longest, e.Time-last), e.Time
		}
	}
	return longest
}
