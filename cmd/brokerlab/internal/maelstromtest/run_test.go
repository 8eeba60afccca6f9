package maelstromtest

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/cluster/servetest"
)

// run is one cluster under Maelstrom's workload.
type run struct {
	t      testing.TB
	net    *network
	nodes  []string
	ledger *ledger
	// clients is every client that may have a request in flight.
	clients sync.WaitGroup
}

func startRun(t testing.TB, binary string, nodes int, latency time.Duration, flags ...string) *run {
	net, names := startNodes(t, binary, nodes, latency, flags)
	return &run{t: t, net: net, nodes: names, ledger: newLedger()}
}

// load offers rate operations a second to whichever workers are free. Stop waits for the last answer.
func (r *run) load(workersPerNode, rate int) (stop func()) {
	ctx, cancel := context.WithCancel(r.t.Context())
	// The buffer makes up for a short stall, and no more.
	turns := make(chan struct{}, rate/10)
	go func() {
		defer close(turns)
		for next := time.Now(); ctx.Err() == nil; next = next.Add(time.Second / time.Duration(rate)) {
			<-time.After(time.Until(next))
			select {
			case turns <- struct{}{}:
			default:
			}
		}
	}()
	for _, node := range slices.Repeat(r.nodes, workersPerNode) {
		c := newClient(r.net, r.ledger, node)
		r.clients.Go(func() {
			for range turns {
				c.step()
			}
		})
	}
	return func() {
		cancel()
		r.clients.Wait()
	}
}

// probe sends to every live key through each of the nodes at once, for as long as again says so of the outcome.
// The channel closes when all have stopped.
func (r *run) probe(nodes []string, again func(acked bool) bool) <-chan struct{} {
	var probes sync.WaitGroup
	for _, node := range nodes {
		for slot := range liveKeys {
			c := newClient(r.net, r.ledger, node)
			probes.Go(func() {
				for again(c.send(slot)) {
					<-time.After(300 * time.Millisecond) // A refusal may come at once.
				}
			})
		}
	}
	done := make(chan struct{})
	r.clients.Go(func() {
		probes.Wait()
		close(done)
	})
	return done
}

// awaitService waits until each of the nodes has acknowledged a new send to every live key.
func (r *run) awaitService(nodes []string, when string) {
	ctx := servetest.Context(r.t)
	<-r.probe(nodes, func(acked bool) bool { return !acked && ctx.Err() == nil && r.net.err() == nil })
	must(r.t, r.net.err())
	if ctx.Err() != nil {
		r.t.Fatalf("%s did not serve %s", nodes, when)
	}
	r.t.Logf("%.1f s: %s served %s", time.Since(r.ledger.start).Seconds(), nodes, when)
}

// awaitSuccesses waits until that many more operations have succeeded.
func (r *run) awaitSuccesses(more int) {
	ctx := servetest.Context(r.t)
	_, before := r.ledger.totals()
	for now := before; now < before+more; _, now = r.ledger.totals() {
		select {
		case <-time.After(100 * time.Millisecond):
			must(r.t, r.net.err())
		case <-ctx.Done():
			r.t.Fatalf("only %d of %d operations succeeded", now-before, more)
		}
	}
}

// suffer holds a cut until its majority serves every live key, which takes new leaders for those that are cut off.
// The other nodes get sends at once, while they may still take themselves for leaders. A long cut also waits for
// their answers, so those sends time out. After a short one they are retried across the healing.
func (r *run) suffer(c cut, long bool) {
	r.net.sever(c.severed)
	others := slices.DeleteFunc(slices.Clone(r.nodes), func(node string) bool { return slices.Contains(c.majority, node) })
	answered := r.probe(others, func(bool) bool { return false })
	if len(c.majority) > 0 {
		r.awaitService(c.majority, "with "+c.name)
	} else {
		// A ring promises no progress to wait for. It lasts through the nodes' elections and sessions.
		<-time.After(requestTimeout)
	}
	if long {
		<-answered
	}
	r.net.sever(nil)
	r.awaitService(r.nodes, "after healing")
}

// judge makes the final polls through every node and checks the history. A breach of the protocol ends the test.
func (r *run) judge() checkers.Result {
	for _, node := range r.nodes {
		r.clients.Go(func() { newClient(r.net, r.ledger, node).readAll(finalPollTime) })
	}
	r.clients.Wait()
	must(r.t, r.net.err())
	return r.ledger.judge()
}

func mustBeValid(t testing.TB, result checkers.Result) {
	t.Helper()
	if result.Verdict != checkers.Pass {
		t.Errorf("the verdict is %s: %q", result.Verdict, result.Reasons)
		for _, a := range result.Anomalies {
			t.Logf("%d of %s: %s", a.Count, a.Kind, a.Explanation)
		}
	}
	if result.Records.Acked == 0 || result.Records.Consumed < result.Records.Acked {
		t.Errorf("too little was sent or read: %+v", result.Records)
	}
}
