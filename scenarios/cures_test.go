package scenarios

import (
	"fmt"
	"slices"
	"testing"

	"github.com/brokerlab/brokerlab/checkers"
)

func TestTheSettingsOfACureEndItsAnomaly(t *testing.T) {
	paths := map[checkers.Scope]string{
		checkers.ClusterScope: "cluster", checkers.TopicScope: "topics", checkers.ProducerScope: "producers", checkers.ConsumerScope: "consumers",
	}
	for _, name := range []string{
		"deposed-leader", "unclean-election", "min-isr-one", "last-replica-standing", "power-outage", "retry-duplicates", "retry-reorder",
		"retention", "offsets-expired", "zombie-consumer", "torn-transaction",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			judge := func(sets ...string) []checkers.Anomaly {
				s, err := BuiltIn(name, sets...)
				if err != nil {
					t.Fatal(err)
				}
				outcome, err := Run(t.Context(), s, Options{})
				if err != nil {
					t.Fatal(err)
				}
				return outcome.Result.Anomalies
			}
			ills := slices.DeleteFunc(judge(), func(a checkers.Anomaly) bool { return len(a.Cure.Settings) == 0 })
			if len(ills) == 0 {
				t.Fatal("no anomaly has a cure")
			}
			var sets []string
			for _, s := range ills[0].Cure.Settings {
				sets = append(sets, fmt.Sprintf("%s.config.%s=%s", paths[s.Scope], s.Name, s.Value))
			}
			if slices.ContainsFunc(judge(sets...), func(a checkers.Anomaly) bool { return a.Kind == ills[0].Kind }) {
				t.Errorf("%s stays with %q", ills[0].Kind, sets)
			}
		})
	}
}
