package draw

import (
	"time"

	"github.com/brokerlab/brokerlab/internal/fault"
)

// strandTransaction changes a leader between a decision or a marker and its replication. A client that dies with it
// cannot mend that by a retry.
func (n *nemesis) strandTransaction(at time.Duration) time.Duration {
	leaders := []string{n.leader(), n.transactionCoordinator()}
	for _, p := range n.scenario.Pipelines {
		leaders = append(leaders, "leader("+p.To+"/0)", "coordinator("+p.Group+")")
	}
	leader := oneOf(n.dice, leaders...)
	// A transaction waits for each step to be replicated. With slow followers, a crash falls in any step as likely.
	away := n.sessions(1.2, 2)
	if n.chance(60) {
		slow, before := do(fault.Delay, "brokers"), n.sessions(0.7, 1.5)
		slow.From, slow.OneWay, slow.API, slow.By = []string{leader}, true, "Fetch", n.sessions(0.05, 0.2)
		if n.chance(50) {
			slow.Who, slow.From, slow.OneWay, slow.API = []string{leader}, []string{"brokers"}, false, ""
		}
		n.add(at, slow, before)
		n.add(at+before, do(oneOf(n.dice, fault.PowerLoss, fault.Kill, fault.Isolate), leader), away)
		at, away = at+before, away+before
	} else {
		away = n.strand(at, leader)
	}
	if n.chance(35) {
		n.add(at+n.upTo(n.session/2), do(oneOf(n.dice, fault.Kill, fault.Pause), n.transactor()), n.sessions(0.5, 3))
	}
	return away + n.session
}

// outlastTransaction holds up a client, or one of its requests, until its transaction has timed out.
func (n *nemesis) outlastTransaction(at time.Duration) time.Duration {
	long := n.sessions(1.6, 3)
	if n.chance(60) {
		n.add(at, do(oneOf(n.dice, fault.Pause, fault.Pause, fault.Isolate), n.transactor()), long)
	} else {
		held := n.onRequests(fault.Delay, request{api: oneOf(n.dice, "EndTxn", "Produce"), who: n.transactor()})
		held.Count, held.By = 1, long
		n.add(at, held, 0)
	}
	return long
}

// strandCoordinator deposes a coordinator that has commits or members which its followers lack.
func (n *nemesis) strandCoordinator(at time.Duration) time.Duration {
	c := oneOf(n.dice, n.groups()...)
	if n.chance(60) {
		f := oneOf(n.dice, do(fault.Rebalance, c.Group), n.hitMember(), n.hitMember())
		n.add(at+n.upTo(n.session)-n.first/2, f, n.sessions(1, 4))
	}
	return n.strand(at, "coordinator("+c.Group+")") + n.session
}

// commitAcrossRejoin holds a commit until its member has given up on it and joined again, with other partitions.
func (n *nemesis) commitAcrossRejoin(at time.Duration) time.Duration {
	c := oneOf(n.dice, n.groups()...)
	held := n.onRequests(fault.Delay, n.commits(c))
	held.Count, held.By = n.between(1, c.Count), n.sessions(2, 5)
	n.add(at, held, 0)
	n.add(at+n.sessions(0.2, 1.5), do(fault.Rebalance, c.Group), n.sessions(1, 5))
	return held.By
}

// churn has one rebalance run into the next, with members that are slow to do their part.
func (n *nemesis) churn(at time.Duration) time.Duration {
	c := oneOf(n.dice, n.groups()...)
	n.add(at, do(fault.Rebalance, c.Group), n.sessions(0.5, 3))
	for range n.between(1, 3) {
		f := do(oneOf(n.dice, fault.Kill, fault.Stop, fault.Pause, fault.Pause, fault.Isolate), oneOf(n.dice, c.Name, n.memberOf(c), n.memberOf(c)))
		n.add(at+n.upTo(2*n.session)-n.first/4, f, n.sessions(0.2, 3))
	}
	return 3 * n.session
}
