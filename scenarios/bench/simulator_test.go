package bench

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/scenarios"
)

func TestAPeerThatFailsOrLosesRecordsGivesNoTarget(t *testing.T) {
	for script, want := range map[string]string{
		`echo '{"records":5999,"simulated_seconds":60,"wall_seconds":9}'`: "delivered 5999 records, not 6000",
		`echo record 7 is repeated; exit 1`:                               "record 7 is repeated",
	} {
		peer := filepath.Join(t.TempDir(), "peer")
		if err := os.WriteFile(peer, []byte("#!/bin/sh\n"+script+"\n"), 0o700); err != nil {
			t.Fatal(err)
		}
		_, targets, err := measureSteady(t.Context(), &session{Options: Options{Quick: true, Kfake: peer}.withDefaults()})
		if err == nil || !strings.Contains(err.Error(), want) || len(targets) > 0 {
			t.Errorf("%s: got %v and %v", script, targets, err)
		}
	}
}

func TestTheSimulatorIsNotJudgedWithoutItsPeer(t *testing.T) {
	cases, targets, err := measureSteady(t.Context(), &session{Options: Options{Quick: true}.withDefaults()})
	if err != nil || len(targets) > 0 || len(cases[0].Entries) != 1 {
		t.Fatalf("got %v, %v and %v", cases, targets, err)
	}
	for _, f := range cases[0].Entries[0].Figures {
		if len(f.Samples) != runsPerRound || f.Min <= 0 {
			t.Errorf("got %+v", f)
		}
	}
}

func TestARunThatDoesNotPassIsNotMeasured(t *testing.T) {
	steady, err := scenarios.BuiltIn("steady")
	if err != nil {
		t.Fatal(err)
	}
	steady.Duration, steady.Expect = time.Second, []string{"lost-write"}
	if _, err := simulate(t.Context(), steady, 1); err == nil || !strings.Contains(err.Error(), "did not pass") {
		t.Errorf("got %v", err)
	}
}
