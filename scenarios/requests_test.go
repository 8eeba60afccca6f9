package scenarios_test

import (
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
)

const shopAndBilling = `
duration: 6s
cluster: {config: {group.initial.rebalance.delay.ms: 0}}
topics: [{name: orders}]
producers: [{name: shop, rate: 10}]
consumers: [{name: billing, group: billing, config: {enable.auto.commit: false}}]
allow: [duplicate, nonmonotonic-poll]
`

func TestAnErrorReachesItsClientAndNothingIsWritten(t *testing.T) {
	r := play(t, parse(t, shopAndBilling, "faults=[{at: 1s, error: shop, api: Produce, code: INVALID_RECORD, count: 2}]"), 1)
	failed := r.entries(func(e history.Entry) bool { return e.Type == history.Fail && e.Op == history.OpSend })
	if len(failed) != 2 || r.Result.Verdict != checkers.Pass { // A failed send in the log would be an aborted read.
		t.Errorf("%d sends failed, and the verdict is %s: %q", len(failed), r.Result.Verdict, r.Result.Reasons)
	}
}

func TestAThrottledConnectionIsNotRead(t *testing.T) {
	r := play(t, parse(t, shopAndBilling, "faults=[{at: 1s, throttle: shop, by: 2s, count: 1}]"), 1)
	acked := func(from, to time.Duration) int {
		return len(r.entries(func(e history.Entry) bool {
			return e.Type == history.OK && e.Op == history.OpSend && from < e.Time && e.Time < to
		}))
	}
	if during, after := acked(1200*time.Millisecond, 3*time.Second), acked(3*time.Second, 3300*time.Millisecond); during > 0 || after < 18 {
		t.Errorf("%d records were acknowledged during the throttle, and %d just after it", during, after)
	}
}

func TestAFaultFiresAtTheRequestOrAnswerThatItNames(t *testing.T) {
	for _, on := range []string{"request", "answer"} {
		r := play(t, parse(t, shopAndBilling, "faults=[{at: 2s, on: "+on+", where: {api: OffsetCommit, group: billing, node: billing-1}, nth: 3, kill: billing-1, for: 1s}]"), 1)
		kill := r.entries(func(e history.Entry) bool { return e.Fault != nil && e.Fault.Phase == history.Injected })[0]
		commits := r.entries(func(e history.Entry) bool {
			return e.Op == history.OpCommit && e.Time >= 2*time.Second && e.Time <= kill.Time
		})
		if last := commits[len(commits)-1]; len(commits) != 5 || last.Type != history.Invoke || (last.Time == kill.Time) != (on == "request") {
			t.Errorf("on the %s, the kill at %v followed %+v", on, kill.Time, commits)
		}
	}
}
