package draw

import (
	"cmp"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/cluster"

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
	verbs  []string
	faults []spec.Fault
	// Faults begin between first and last. So there are records at stake, and time for what a fault sets off.
	first, last time.Duration
	// causes holds the fault that was added for each cause.
	causes map[cause]spec.Fault
}

// kind is a family of faults.
type kind struct {
	// percent is the share of runs that may have it.
	percent int
	draw    func(*nemesis) spec.Fault
}

func drawFaults(d dice, aim aim, s spec.Scenario, verbs []string) []spec.Fault {
	n := &nemesis{
		dice: d, scenario: s, verbs: verbs, session: settings.Broker.Values(s.Cluster.Config).Millis("broker.session.timeout.ms"),
		first: s.Duration / 8, last: s.Duration * 7 / 8, causes: map[cause]spec.Fault{},
	}
	n.chooseTargets()
	if aim.round == nil || len(verbs) > 0 || !aim.fits(n) {
		n.scatter(d.between(2, oneOf(d, 4, 8, 12)))
	} else {
		for at := n.first + n.upTo(n.first); ; {
			took := aim.round(n, at)
			if at += took + n.upTo(2*n.session); at+took/2 > n.last || len(n.faults) > maxAimedFaults {
				break
			}
		}
		n.scatter(oneOf(d, 0, 0, 1, 2, 3))
	}
	// A round is drawn whole, though a short run may end in the middle of it.
	n.faults = slices.DeleteFunc(n.faults, func(f spec.Fault) bool { return f.At >= s.Duration || !n.mayDraw(f) })
	for i := range n.faults {
		f := &n.faults[i]
		for _, t := range []*time.Duration{&f.At, &f.Every, &f.After, &f.For, &f.By, &f.Down} {
			*t = cmp.Or(t.Truncate(time.Millisecond), *t)
		}
	}
	slices.SortStableFunc(n.faults, func(a, b spec.Fault) int { return cmp.Or(cmp.Compare(a.On, b.On), cmp.Compare(a.At, b.At)) })
	return n.faults
}

// maxAimedFaults ends the rounds of a long run with short timeouts.
const maxAimedFaults = 24

// maxTries is far more draws than it takes to meet the rarest verb that a scenario can have.
const maxTries = 1000

// mayDraw keeps to the verbs that were asked for. A budget speaks of failures, so under one the administrator does
// not move replicas, delete records or force elections, and no fault is drawn that could never fire.
func (n *nemesis) mayDraw(f spec.Fault) bool {
	if budget := n.scenario.Budget; budget != (cluster.Budget{}) {
		all := f.Verb != fault.Roll && (slices.Contains(f.Who, "brokers") || slices.Contains(f.Who, "controllers"))
		if all && len(n.ids) > budget.Brokers || len(n.verbs) == 0 && (f.Verb == fault.Reassign || f.Verb == fault.DeleteRecords || slices.Contains(f.Who, fault.UncleanElection)) {
			return false
		}
	}
	return len(n.verbs) == 0 || slices.Contains(n.verbs, f.Verb)
}

// scatter adds faults of a few kinds, at any time.
func (n *nemesis) scatter(count int) {
	var kinds []kind
	for len(kinds) == 0 {
		kinds = slices.DeleteFunc(n.kinds(), func(k kind) bool { return !n.chance(k.percent) })
	}
	for range count {
		f := oneOf(n.dice, kinds...).draw(n)
		for tries := 0; !n.mayDraw(f) && tries < maxTries; tries++ {
			f = oneOf(n.dice, n.kinds()...).draw(n)
		}
		if f.At == 0 {
			f = n.timed(f)
		}
		n.faults = append(n.faults, f)
	}
}

// add gives a fault its time, and its length if it can have one.
func (n *nemesis) add(at time.Duration, f spec.Fault, lasts time.Duration) {
	if f.At = at; !fault.VerbOf(f.Verb).Permanent {
		f.For = lasts
	}
	n.faults = append(n.faults, f)
}

// sessions is a time between two multiples of the broker session timeout.
func (n *nemesis) sessions(low, high float64) time.Duration {
	return n.span(time.Duration(low*float64(n.session)), time.Duration(high*float64(n.session)))
}

// timed gives a fault its moment and its length.
func (n *nemesis) timed(f spec.Fault) spec.Fault {
	switch {
	case fault.VerbOf(f.Verb).Permanent, f.Count > 0: // It lasts until it has met its requests.
	case f.API != "":
		f.For = n.sessions(1.5, 5)
	default:
		f.For = n.sessions(0.05, 4)
	}
	// What only slows a node down matters as the background to something else.
	if f.By > 0 && f.API == "" && n.chance(60) {
		f.At, f.For = n.first+n.upTo(n.scenario.Duration/3), 0
		return f
	}
	last := n.last
	if f.API != "" {
		last -= n.first // Its request has yet to come.
	}
	switch roll := n.IntN(100); {
	case roll < 25 && n.partition != "" && len(n.verbs) == 0: // Its event needs faults of other verbs.
		n.await(&f)
	case roll < 50 && (f.API == "" || f.Count > 0):
		f.Every = max(n.sessions(1.5, 5), n.scenario.Duration/20)
		f.At, f.For = n.first+n.upTo(min(f.Every, last-n.first)), min(f.For, f.Every*3/4)
		if f.API != "" {
			f.At = n.first + (n.scenario.Duration-n.first)%f.Every // so that the last has a whole period
		}
		if f.For > 0 && n.chance(20) {
			f.For = f.Every // so that one node comes back just as the next goes
		}
	case roll < 70 && len(n.faults) > 0:
		// Hard on the heels of another fault, or of its end.
		other := oneOf(n.dice, n.faults...)
		gap := n.span(time.Millisecond, 2*n.session)
		if other.On != "" {
			f.On, f.Where, f.Nth, f.After = other.On, other.Where, other.Nth, other.After+gap
		} else if f.At = other.At + gap + oneOf(n.dice, 0, other.For); f.At > last {
			f.At = n.first + n.upTo(last-n.first)
		}
	default:
		f.At = n.first + n.upTo(last-n.first)
	}
	return f
}
