package bench

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/scenarios"
)

func TestTheLargeScenariosAreValidAtEverySize(t *testing.T) {
	for _, sizes := range []largeSizes{fullRuns, quickRuns} {
		for _, run := range []scenarioRun{
			{scenario: "production", sets: sizes.production}, {scenario: "five-hours", sets: sizes.fiveHours},
			{scenario: "five-hours", sets: sizes.history}, {scenario: "ten-thousand-partitions", sets: sizes.manyPartitions},
		} {
			if _, err := scenarios.Load("large/"+run.scenario+".yaml", run.sets...); err != nil {
				t.Errorf("%+v: %v", run, err)
			}
		}
	}
}

func TestACommandThatDoesNotPassIsNotMeasured(t *testing.T) {
	for script, want := range map[string]string{
		`echo '{"verdict":"pass","records":{"sent":0}}'`: `"pass" on 0 records`,
		`echo '{"verdict":"fail","records":{"sent":9}}'`: `"fail" on 9 records`,
		`echo out of memory >&2; exit 2`:                 "out of memory",
	} {
		file := filepath.Join(t.TempDir(), "script")
		if err := os.WriteFile(file, []byte(script), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := measureCommand(t.Context(), "/bin/sh", file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", script, err)
		}
	}
}
