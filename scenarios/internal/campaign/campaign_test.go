package campaign

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

func TestEveryRunThatCannotBeJudgedIsReported(t *testing.T) {
	neverFired := history.Entry{Type: history.Fault, Fault: &history.FaultRecord{Phase: history.NeverFired, Verb: "kill"}}
	play := func(_ context.Context, s spec.Scenario) (Run, error) {
		h := history.Of(history.Header{}, neverFired)
		switch s.Seed {
		case 1:
			return Run{}, errors.New("the cluster did not start")
		case 2:
			panic("a checker's own bug")
		}
		if s.Seed == 3 { // undecided only for its fault
			h = history.Of(h.Header, neverFired, history.Entry{Type: history.FinalRead, Topic: "orders"})
		}
		return Run{Result: checkers.Check(h), History: h}, nil
	}
	report := Search(t.Context(), Plan{
		Seeds: slices.Values([]uint64{1, 2, 3, 4}), Play: play, Draw: func(seed uint64) spec.Scenario { return spec.Scenario{Seed: seed} },
	})
	want := map[uint64]string{1: "did not start", 2: "a checker's own bug", 4: "no operation"}
	if report.Seeds != 4 || len(report.Findings) > 0 || len(report.Troubles) != len(want) {
		t.Fatalf("got %+v", report)
	}
	for _, trouble := range report.Troubles {
		if part, ok := want[trouble.Seed]; !ok || !strings.Contains(trouble.Reason, part) {
			t.Errorf("seed %d: %s", trouble.Seed, trouble.Reason)
		}
	}
}
