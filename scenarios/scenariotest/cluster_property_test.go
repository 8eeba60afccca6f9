package scenariotest_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/brokerlab/brokerlab/internal/property"
	"github.com/brokerlab/brokerlab/scenarios"
	"github.com/brokerlab/brokerlab/scenarios/internal/draw"
	"github.com/brokerlab/brokerlab/scenarios/scenariotest"
)

func TestMain(m *testing.M) { property.Main(m, property.Size{Checks: 20}) }

func TestClustersShowOnlyWhatKafkaPermits(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		s := draw.Scenario(rapid.Uint64Min(1).Draw(t, "cluster"), draw.Limits{})
		s.Faults = scenariotest.Faults(&s).Draw(t, "faults")
		scenariotest.Run(t, &s)
	})
}

func TestFaultsFitEveryBuiltInScenario(t *testing.T) {
	for _, name := range scenarios.Names() {
		t.Run(name, func(t *testing.T) {
			s, err := scenarios.BuiltIn(name)
			if err != nil {
				t.Fatal(err)
			}
			faults := scenariotest.Faults(s)
			property.Check(t, func(t *rapid.T) {
				s.Faults = faults.Draw(t, "faults")
				if err := scenarios.Validate(s); err != nil {
					t.Fatal(err)
				}
			})
		})
	}
}
