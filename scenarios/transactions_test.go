package scenarios_test

import (
	"testing"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
)

// repeatedOutputs counts, without the checkers, the records of the final logs whose input already had an output.
func (r run) repeatedOutputs() (repeats int) {
	sources, seen := map[string]string{}, map[string]bool{}
	for _, e := range r.History.Entries() {
		if e.Type == history.Invoke && e.Op == history.OpSend {
			sources[e.Records[0].ID] = e.Records[0].Source
		}
		if e.Type != history.FinalRead {
			continue
		}
		for _, record := range e.Records {
			if source := sources[record.ID]; source != "" && seen[source] {
				repeats++
			} else {
				seen[source] = true
			}
		}
	}
	return repeats
}

func TestALateEndTxnTearsATransactionOnlyUnderTheOldProtocol(t *testing.T) {
	onThreeSeeds(t, "torn-transaction", func(t *testing.T, seed uint64) {
		old := play(t, builtIn(t, "torn-transaction"), seed).wantVerdict(checkers.Pass)
		if a := old.anomaly(checkers.TornTransaction); a.Count == 0 || a.PermittedBy != "KAFKA-17754" {
			t.Errorf("under transaction.version=1: %+v", old.Result.Anomalies)
		}
		cured := play(t, builtIn(t, "torn-transaction", "cluster.config.transaction.version=2", "expect=[]", "allow=[]"), seed).
			wantVerdict(checkers.Pass)
		if cured.Result.Records.Acked != cured.Result.Records.Sent {
			t.Errorf("under transaction.version=2: %+v", cured.Result.Records)
		}
	})
}

func TestOnlyAnAtLeastOncePipelineRepeatsOutput(t *testing.T) {
	onThreeSeeds(t, "at-least-once", func(t *testing.T, seed uint64) {
		if r := play(t, builtIn(t, "at-least-once"), seed).wantVerdict(checkers.Pass); r.repeatedOutputs() == 0 {
			t.Error("at least once, no output was repeated")
		}
		if r := play(t, builtIn(t, "exactly-once"), seed).wantVerdict(checkers.Pass); r.repeatedOutputs() > 0 {
			t.Errorf("exactly once, %d outputs were repeated", r.repeatedOutputs())
		}
	})
}
