package draw

import (
	"time"

	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

func (n *nemesis) crash(who string) spec.Fault {
	return do(oneOf(n.dice, fault.Kill, fault.Kill, fault.PowerLoss), who)
}

// sickMachine makes one broker slow and has it crash again and again, often while the cluster's requests lag. What
// is in flight then outlives the process that it speaks of.
func (n *nemesis) sickMachine(at time.Duration) time.Duration {
	if n.topic.Replication < len(n.ids) {
		n.victim = n.follower()
	}
	crash := do(oneOf(n.dice, fault.Kill, fault.PowerLoss, fault.Wipe, fault.Wipe), n.victim)
	crash.Every = max(n.sessions(1.5, 4), n.scenario.Duration/20)
	n.add(at, crash, n.sessions(0.05, 1))
	slow := do(fault.Delay, n.victim)
	slow.By = n.sessions(0.02, 0.2)
	n.add(at, slow, 0)
	if n.chance(70) {
		lag := do(fault.Delay, "brokers")
		lag.API, lag.By = "AlterPartition", n.span(crash.Every, 2*crash.Every)
		n.add(at, lag, 0)
	}
	return n.scenario.Duration
}

// blackout cuts the power while syncs are slow, so that some are under way.
func (n *nemesis) blackout(at time.Duration) time.Duration {
	slow, before, dark := do(fault.DiskSlow, oneOf(n.dice, "brokers", n.leader())), n.sessions(0.3, 1), n.sessions(0.05, 1)
	if n.isReplicated() && n.chance(40) {
		slow.Who = []string{n.followers()}
	}
	slow.By = n.sessions(0.01, 0.1)
	n.add(at, slow, before+time.Millisecond)
	n.add(at+before, do(fault.PowerLoss, oneOf(n.dice, "brokers", "brokers", n.leader())), dark)
	return before + dark + 2*n.session
}

// strand deposes a leader whose last writes its followers lack. It returns how long that leader is away.
func (n *nemesis) strand(at time.Duration, leader string) time.Duration {
	gap, down := n.sessions(0.15, 0.6), n.sessions(1.2, 2)
	switch n.IntN(3) {
	case 0:
		away := n.sessions(2.2, 3)
		n.add(at, cutOff(leader), away)
		return away
	case 1:
		cut := do(fault.Isolate, leader)
		cut.From = []string{"brokers"}
		n.add(at, cut, gap+time.Millisecond)
	default:
		// Its own requests still get out, markers among them. A fetch may already be waiting, for half a second.
		gap += 500 * time.Millisecond
		held := do(fault.Delay, "brokers")
		held.From, held.OneWay, held.API, held.By = []string{leader}, true, "Fetch", gap
		n.add(at, held, gap)
	}
	n.add(at+gap, n.crash(leader), down)
	return gap + down
}

// deposeAndRestore has a replica cut off records and then lead again, often before their producer could retry.
func (n *nemesis) deposeAndRestore(at time.Duration) time.Duration {
	back := n.strand(at, n.leader()) + n.sessions(0.7, 1.2)
	if len(n.scenario.Producers) > 0 && n.chance(70) {
		frozen := n.sessions(0.15, 0.8)
		n.add(at+frozen, do(oneOf(n.dice, fault.Pause, fault.Isolate), n.scenario.Producers[0].Name), back-frozen+n.session/4)
	}
	n.add(at+back, oneOf(n.dice, do(fault.Elect, fault.PreferredElection), do(fault.Elect, fault.PreferredElection), do(fault.Stop, n.leader())), n.session)
	return back + n.session
}

// replaceReplica takes both followers away, and has an operator move the partition before they are back.
func (n *nemesis) replaceReplica(at time.Duration) time.Duration {
	second := n.sessions(0, 1.6)
	moved := second + n.sessions(1.2, 2)
	back := moved + n.sessions(0.3, 1.5)
	n.add(at, do(oneOf(n.dice, fault.Stop, fault.Kill), n.follower()), back)
	n.add(at+second, do(oneOf(n.dice, fault.Stop, fault.Kill, fault.Isolate), n.follower()), back-second)
	n.add(at+moved, n.reassign(), 0)
	return back + 2*n.session
}

// loseReplicasInTurn takes the ISR down to its leader, and then takes that. They come back in any order.
func (n *nemesis) loseReplicasInTurn(at time.Duration) time.Duration {
	gaps := []time.Duration{0, n.sessions(1.2, 1.8), n.sessions(0.5, 1.8)}
	gone := at + gaps[1] + gaps[2]
	for i, when := 0, at; i < len(gaps); i++ {
		f := do(oneOf(n.dice, fault.Stop, fault.Kill, fault.Isolate, fault.PowerLoss), n.follower())
		if when += gaps[i]; i == len(gaps)-1 {
			f = do(oneOf(n.dice, fault.PowerLoss, fault.PowerLoss, fault.Wipe, fault.Kill, fault.Stop), n.leader())
		}
		n.add(when, f, gone-when+n.sessions(0.1, 2))
	}
	if n.chance(25) {
		n.add(at+n.upTo(gone-at+n.session), n.reassign(), 0)
	}
	return gone - at + 3*n.session
}

// alternateLeaders has two replicas lead in turn, each while the other is down, so that each has epochs of its own.
func (n *nemesis) alternateLeaders(at time.Duration) time.Duration {
	turn := n.sessions(1.3, 2)
	n.add(at, do(fault.Stop, n.follower()), turn/2)
	for i := range n.between(2, 5) {
		n.add(at+turn/2+time.Duration(i)*turn-time.Millisecond, do(oneOf(n.dice, fault.Stop, fault.Stop, fault.Kill), n.leader()), turn)
	}
	return 6 * turn
}

// crashInRepair interrupts a replica whose slow disk is busy with a truncation or a recovery.
func (n *nemesis) crashInRepair(at time.Duration) time.Duration {
	slow := do(fault.DiskSlow, n.leader())
	slow.By = n.sessions(0.002, 0.01)
	n.add(at, slow, 0)
	away := n.sessions(2.2, 3)
	n.add(at, cutOff(n.leader()), away)
	again := n.crash(oneOf(n.dice, n.followers(), "brokers"))
	again.On, again.Where, again.After = "log-truncated", fault.Where{Topic: n.topic.Name}, n.span(slow.By, 20*slow.By)
	n.add(0, again, n.sessions(0.05, 0.5))
	if n.chance(50) {
		again.Who, again.On = []string{"brokers"}, "log-recovered"
		n.add(0, again, n.sessions(0.05, 0.5))
	}
	return n.scenario.Duration
}
