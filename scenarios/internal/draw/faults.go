package draw

import (
	"cmp"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

// nemesis draws the faults of one run.
type nemesis struct {
	dice
	scenario spec.Scenario
	// session is the broker session timeout, the yardstick for how long a fault must last to be noticed.
	session time.Duration
	// The partition and the broker that most of this run's faults go for.
	partition string
	topic     spec.Topic
	victim    string
	// favourite is the selector that this run uses most: the victim, or whoever leads the partition.
	favourite string
	// ids are those of the declared brokers, lowest first.
	ids    []int32
	faults []spec.Fault
}

// kind is a family of faults.
type kind struct {
	// percent is the share of runs that may have it.
	percent int
	draw    func(*nemesis) spec.Fault
}

func drawFaults(d dice, s spec.Scenario) []spec.Fault {
	n := &nemesis{dice: d, scenario: s, session: settings.Broker.Values(s.Cluster.Config).Millis("broker.session.timeout.ms")}
	n.chooseTargets()
	var kinds []kind
	for len(kinds) == 0 {
		kinds = slices.DeleteFunc(n.kinds(), func(k kind) bool { return !d.chance(k.percent) })
	}
	for range d.between(2, oneOf(d, 5, 9, 14)) {
		n.faults = append(n.faults, n.timed(oneOf(d, kinds...).draw(n)))
	}
	if d.chance(15) {
		n.faults = append(n.faults, n.sickMachine()...)
	}
	slices.SortStableFunc(n.faults, func(a, b spec.Fault) int { return cmp.Or(cmp.Compare(a.On, b.On), cmp.Compare(a.At, b.At)) })
	return n.faults
}

// sickMachine makes the victim slow and has it crash again and again, often while the cluster's requests lag. What
// is in flight then outlives the process that it speaks of, which separate faults seldom bring about.
func (n *nemesis) sickMachine() []spec.Fault {
	crash := do(oneOf(n.dice, fault.Kill, fault.PowerLoss, fault.Wipe, fault.Wipe), n.victim)
	crash.Every, crash.For = n.span(3*n.session/2, 4*n.session), n.span(n.session/20, n.session)
	crash.Every = max(crash.Every, n.scenario.Duration/20)
	slow := do(fault.Delay, n.victim)
	slow.By = n.span(n.session/50, n.session/5)
	faults := []spec.Fault{crash, slow}
	if n.chance(70) {
		lag := oneOf(n.dice, (*nemesis).holdISRChanges, (*nemesis).holdISRChanges, (*nemesis).holdRequests)(n)
		lag.By = n.span(crash.Every, 2*crash.Every)
		faults = append(faults, lag)
	}
	return faults
}

// timed gives a fault its moment and its length.
func (n *nemesis) timed(f spec.Fault) spec.Fault {
	duration := n.scenario.Duration
	verb := fault.VerbOf(f.Verb)
	if !verb.Permanent {
		f.For = n.span(n.session/20, 5*n.session)
	}
	// What only slows a node down matters as the background to something else.
	if f.By > 0 && n.chance(60) {
		f.At, f.For = n.span(duration/100, duration/2), 0
		return f
	}
	switch roll := n.IntN(100); {
	case roll < 30:
		f.On, f.Nth, f.After = n.delicateMoment(), oneOf(n.dice, 0, 0, 2, 3), oneOf(n.dice, 0, 0, 0, time.Millisecond, n.span(time.Millisecond, n.session))
	case roll < 55:
		f.Every = max(n.span(n.session, 5*n.session), duration/20)
		f.At, f.For = n.span(f.Every/4, 2*f.Every), min(f.For, (f.Every*3/4).Round(time.Millisecond))
		if f.For > 0 && n.chance(30) {
			f.For = f.Every // so that one node comes back just as the next goes
		}
	case roll < 70 && len(n.faults) > 0:
		// Hard on the heels of another fault, or of its end.
		other := oneOf(n.dice, n.faults...)
		gap := n.span(time.Millisecond, 2*n.session) + oneOf(n.dice, 0, other.For)
		if other.On != "" {
			f.On, f.Nth, f.After = other.On, other.Nth, other.After+gap
		} else {
			f.At = other.At + gap
		}
	default:
		f.At = time.Duration(n.Int64N(int64(duration * 9 / 10))).Round(time.Millisecond)
	}
	if f.At >= duration {
		f.At = (f.At % duration).Round(time.Millisecond)
	}
	return f
}

// delicateMoment is an election, a change of ISR, a sync or a rebalance.
func (n *nemesis) delicateMoment() string {
	moments := []string{
		"leader-elected", "leader-elected", "became-leader", "controller-elected",
		"isr-proposed", "isr-proposed", "isr-shrunk", "isr-expanded", "broker-fenced", "broker-registered",
		"log-truncated", "log-recovered", "log-syncing",
	}
	if len(n.groups()) > 0 {
		moments = append(moments, "group-rebalancing", "group-rebalancing", "group-rebalanced", "coordinator-loaded")
	}
	return oneOf(n.dice, moments...)
}
