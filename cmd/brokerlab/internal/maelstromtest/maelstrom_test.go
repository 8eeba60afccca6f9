package maelstromtest

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
)

// play runs a light load through the cuts, if there are any. Each phase ends on progress, not after a time.
func play(t *testing.T, binary string, nodes int, cuts func(nodes []string) []cut, flags ...string) checkers.Result {
	const latency, workersPerNode, rate, calmOperations = 3 * time.Millisecond, 2, 15, 45
	r := startRun(t, binary, nodes, latency, flags...)
	stop := r.load(workersPerNode, rate)
	r.awaitService(r.nodes, "at the start")
	if cuts != nil {
		for i, c := range cuts(r.nodes) {
			r.suffer(c, i == 0)
		}
	}
	r.awaitSuccesses(calmOperations)
	stop()
	result := r.judge()
	t.Logf("%s: %+v", result.Verdict, result.Records)
	return result
}

func TestKafkaWorkload(t *testing.T) {
	binary := buildBrokerlab(t)
	// The cases mostly wait for timeouts, so all run at once. t.Parallel would run only one for each core.
	var cases sync.WaitGroup
	defer cases.Wait()
	start := func(name string, test func(*testing.T)) { cases.Go(func() { t.Run(name, test) }) }

	for _, nodes := range []int{1, 3, 5} {
		start(fmt.Sprintf("%d-node cluster is valid without faults", nodes), func(t *testing.T) {
			mustBeValid(t, play(t, binary, nodes, nil))
		})
		start(fmt.Sprintf("%d-node cluster is valid under partitions", nodes), func(t *testing.T) {
			mustBeValid(t, play(t, binary, nodes, fourShapes))
		})
	}
	start("acks=1 without idempotence is invalid under partitions", func(t *testing.T) {
		result := play(t, binary, 3, eachAlone, "--producer-property", "acks=1", "--producer-property", "enable.idempotence=false")
		// A stuck reader alone does not count: a slow machine could cause that.
		if result.Verdict != checkers.Fail || !finds(result, checkers.LostWrite, checkers.Duplicate, checkers.InconsistentOffsets) {
			t.Errorf("the verdict is %s, with no record lost, repeated or replaced: %q", result.Verdict, result.Reasons)
		}
		t.Log(result.Reasons)
	})
}

func finds(result checkers.Result, kinds ...checkers.Kind) bool {
	return slices.ContainsFunc(result.Anomalies, func(a checkers.Anomaly) bool { return slices.Contains(kinds, a.Kind) })
}

// BenchmarkAvailability offers 500 operations a second to 3 nodes, from the moment that they answer init. Under
// partitions, each of the four shapes lasts for Maelstrom's 10 s, and so does the calm before it. The figures leave
// out the final polls, and the history must be valid.
func BenchmarkAvailability(b *testing.B) {
	const workersPerNode, rate, interval = 4, 500, 10 * time.Second
	binary := buildBrokerlab(b)
	measure := func(name string, faults func(*run)) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				r := startRun(b, binary, 3, 0)
				stop := r.load(workersPerNode, rate)
				faults(r)
				stop()
				attempts, successes := r.ledger.totals()
				peers, clients := r.net.peerMessages.Load(), r.net.clientMessages.Load()
				b.ReportMetric(100*float64(successes)/float64(attempts), "%ok")
				b.ReportMetric(float64(attempts)/time.Since(r.ledger.start).Seconds(), "ops/s")
				b.ReportMetric(float64(peers)/float64(attempts), "server-msgs/op")
				b.ReportMetric(float64(peers+clients)/float64(attempts), "msgs/op")
				b.ReportMetric(0, "ns/op")
				r.awaitService(r.nodes, "at the end")
				mustBeValid(b, r.judge())
			}
		})
	}
	measure("no faults", func(*run) { <-time.After(2 * interval) })
	measure("partitions", func(r *run) {
		for _, c := range fourShapes(r.nodes) {
			<-time.After(interval)
			r.net.sever(c.severed)
			<-time.After(interval)
			r.net.sever(nil)
		}
	})
}
