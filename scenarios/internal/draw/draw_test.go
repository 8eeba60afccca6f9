package draw

import (
	"reflect"
	"testing"

	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

func TestDrawnScenariosAreValidAndUseEveryVerb(t *testing.T) {
	drawn := map[string]bool{}
	for seed := range uint64(1000) {
		s := Scenario(seed+1, Limits{})
		if err := spec.Validate(&s); err != nil {
			t.Fatalf("seed %d: %v", s.Seed, err)
		}
		for _, f := range s.Faults {
			drawn[f.Verb] = true
		}
	}
	for _, verb := range fault.Verbs() {
		if !drawn[verb.Name] {
			t.Errorf("%s was never drawn", verb.Name)
		}
	}
}

func TestFaultsDependOnTheSeedAndNotOnTheBugs(t *testing.T) {
	healthy := Scenario(7, Limits{})
	broken := healthy
	broken.Cluster.Bugs = []string{"kip-101"}
	if !reflect.DeepEqual(Faults(healthy, 8, Limits{}).Faults, Faults(broken, 8, Limits{}).Faults) {
		t.Error("a bug changed the faults")
	}
	if reflect.DeepEqual(Faults(healthy, 8, Limits{}).Faults, Faults(healthy, 9, Limits{}).Faults) {
		t.Error("two seeds gave the same faults")
	}
}
