package scenariotest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/scenarios"
)

// defaultSeeds is enough for each kind of round to begin a run.
const defaultSeeds = 12

// Service does what `brokerlab test` does, for a service that is a Go function, a command or a [Guest]. It fails the test unless
// every run passes, with the explanation and the scenario of each finding. By default it tries 12 seeds.
func Service(t testing.TB, options scenarios.TestOptions) scenarios.TestResult {
	t.Helper()
	if options.Seeds == 0 && options.For == 0 {
		options.Seeds = defaultSeeds
	}
	result, err := scenarios.Test(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range result.Findings {
		var text strings.Builder
		for _, step := range f.Anomaly.Chain {
			fmt.Fprintf(&text, "%10s  %s\n", step.Time(), step.Text)
		}
		file, _ := scenarios.Marshal(&f.Scenario) // It has been played.
		again := ""
		if f.Played > 0 {
			again = fmt.Sprintf(", and in %d of %d further plays", f.Showed, f.Played)
		}
		t.Errorf("%s at seed %d%s. %s\n%s\nIts scenario:\n%s", f.Anomaly.Kind, f.Seed, again, f.Anomaly.Explanation, &text, file)
	}
	for _, trouble := range result.Troubles {
		t.Errorf("seed %d could not be judged: %s", trouble.Seed, trouble.Reason)
	}
	if result.Verdict != checkers.Pass {
		t.FailNow()
	}
	return result
}
