package draw

import (
	"time"

	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/placement"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

// cause is a fault that is drawn for what it sets off: an event or a request that another fault waits for.
type cause int

const (
	noCause cause = iota
	leaderCrashes
	leaderStops
	leaderIsCutOff
	controllerCrashes
	coordinatorCrashes
	memberComesAndGoes
	transactorRestarts
)

// bringAbout returns the fault for a cause, and adds it unless the run has it already. It comes early, and may repeat.
func (n *nemesis) bringAbout(c cause) spec.Fault {
	f, known := n.causes[c]
	if known {
		return f
	}
	lasts := n.sessions(0.1, 2)
	switch c {
	case leaderCrashes:
		f = do(oneOf(n.dice, fault.Kill, fault.Kill, fault.PowerLoss), n.leader())
	case leaderStops:
		f = do(fault.Stop, n.leader())
	case leaderIsCutOff:
		f, lasts = cutOff(n.leader()), n.sessions(2.2, 3)
	case controllerCrashes:
		f = do(oneOf(n.dice, fault.Kill, fault.PowerLoss, fault.Stop), "active-controller")
	case coordinatorCrashes:
		f = do(oneOf(n.dice, fault.Kill, fault.Stop), "coordinator("+n.groups()[0].Group+")")
	case memberComesAndGoes:
		f, lasts = do(fault.Rebalance, n.groups()[0].Group), n.sessions(1, 3)
	case transactorRestarts:
		f = do(fault.Kill, n.transactors()[0])
	case noCause:
	}
	f.At, f.For = n.first+n.upTo(n.first), lasts
	if n.chance(40) {
		f.Every = max(lasts+n.sessions(2, 4), n.scenario.Duration/20)
	}
	n.causes[c], n.faults = f, append(n.faults, f)
	return f
}

// cutOff leaves a broker to its clients alone.
func cutOff(who string) spec.Fault {
	f := do(fault.Isolate, who)
	f.From = []string{"brokers", "controllers"}
	return f
}

// moment is an event after which the cluster is delicate.
type moment struct {
	on    string
	where fault.Where
	cause cause
}

// await has a fault wait for an election, a change of ISR, a sync or a rebalance, and sees to it that one comes.
func (n *nemesis) await(f *spec.Fault) {
	topic := fault.Where{Topic: n.topic.Name}
	moments := []moment{
		{"became-leader", topic, leaderCrashes}, {"log-recovered", topic, leaderCrashes}, {"log-syncing", topic, leaderStops},
		{on: "broker-fenced", cause: leaderCrashes}, {on: "broker-registered", cause: leaderCrashes}, {on: "controller-elected", cause: controllerCrashes},
	}
	if n.isReplicated() {
		moments = append(moments,
			moment{"leader-elected", topic, leaderCrashes}, moment{"leader-elected", topic, leaderStops},
			moment{"isr-proposed", topic, leaderCrashes}, moment{"isr-proposed", topic, leaderStops},
			moment{"isr-shrunk", topic, leaderCrashes}, moment{"isr-expanded", topic, leaderCrashes})
	}
	if n.isReplicated() && n.survivesABroker() {
		moments = append(moments, moment{"log-truncated", topic, leaderIsCutOff}, moment{"leader-elected", topic, leaderIsCutOff})
	}
	if groups := n.groups(); len(groups) > 0 {
		group := fault.Where{Group: groups[0].Group}
		moments = append(moments,
			moment{"group-rebalancing", group, memberComesAndGoes}, moment{"group-rebalancing", group, memberComesAndGoes},
			moment{"group-rebalanced", group, memberComesAndGoes}, moment{"coordinator-loaded", fault.Where{Topic: placement.OffsetsTopic}, coordinatorCrashes})
	}
	m := oneOf(n.dice, moments...)
	f.On, f.Where, f.After = m.on, m.where, oneOf(n.dice, 0, 0, 0, time.Millisecond, n.span(time.Millisecond, n.session))
	if first := n.bringAbout(m.cause); first.Every > 0 && first.At+2*first.Every < n.last {
		f.Nth = oneOf(n.dice, 0, 2)
	} else if m.where.Group != "" {
		f.Nth = 2 // The first is the group's own beginning.
	}
}

// survivesABroker reports whether the metadata quorum does.
func (n *nemesis) survivesABroker() bool { return n.scenario.Cluster.Controllers > 0 || len(n.ids) > 2 }
