package runpage

import (
	"testing"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
)

func TestOffsetsInATransactionCountOnceItCommits(t *testing.T) {
	for abort, want := range map[bool]int64{false: 7, true: 0} {
		offsets := []history.PartitionOffset{{Topic: "orders", Offset: 7}}
		h := history.Of(history.Header{}, []history.Entry{
			{Type: history.Invoke, Op: history.OpCommit, ID: 1, Group: "g", Transaction: 1, Offsets: offsets},
			{Type: history.OK, Op: history.OpCommit, ID: 1, Group: "g", Offsets: offsets},
			{Type: history.Invoke, Op: history.OpEnd, ID: 2, Transaction: 1, Abort: abort},
			{Type: history.OK, Op: history.OpEnd, ID: 2},
		}...)
		if got := readGroups(h, fold.Of(h), newAxis(h))[0].partition("orders", 0).committed; got != want {
			t.Errorf("with abort=%t, offset %d is shown as committed, want %d", abort, got, want)
		}
	}
}
