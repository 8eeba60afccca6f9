package reports_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/reports"
	"github.com/brokerlab/brokerlab/scenarios/fidelity"
)

func TestAComparisonOfTargetsShowsWhatRanAndWhatDidNot(t *testing.T) {
	result := fidelity.Result{
		Targets: []string{"local", "kafka"}, Reference: "kafka", Runs: 1,
		Scenarios: []fidelity.Comparison{{Scenario: "<b>mine", Agreement: fidelity.Incomplete, Targets: []fidelity.Summary{
			{Target: "local", Verdicts: []checkers.Verdict{checkers.Pass}, Kinds: []checkers.Kind{checkers.LostWrite}, Runs: []fidelity.Run{{Folder: "mine/local-1"}}},
			{Target: "kafka", Runs: []fidelity.Run{{Folder: "mine/kafka-1", Error: "no java"}}},
		}}},
		LeftOut: []fidelity.LeftOut{{Scenario: "disk-full", Reason: "cannot fill a disk"}},
	}
	dir := t.TempDir()
	if err := reports.WriteFidelity(dir, result); err != nil {
		t.Fatal(err)
	}
	written, err := os.ReadFile(filepath.Join(dir, "report.html"))
	if err != nil {
		t.Fatal(err)
	}
	page, text := string(written), reports.FidelityText(result)
	for _, want := range []string{"0 of 1 scenarios", "incomplete", "lost-write", "mine/kafka-1: no java", "disk-full was left out: cannot fill a disk"} {
		if !strings.Contains(page, want) || !strings.Contains(text, want) {
			t.Errorf("the page or the text lacks %q:\n%s", want, text)
		}
	}
	if strings.Contains(page, "<b>mine") || !strings.Contains(page, "mine/local-1/report.html") || strings.Contains(page, "kafka-1/report.html") {
		t.Error("the page should show names as text, and link only the runs that have a report")
	}
}
