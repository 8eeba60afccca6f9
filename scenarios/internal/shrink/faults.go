package shrink

import (
	"cmp"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

const (
	// maxUnrolled is the most firings of one fault that are written out to be tried apart.
	maxUnrolled = 32
	// fewFaults is as long as a list of faults may grow for the sake of having none that repeats.
	fewFaults = 4
)

// due is when a fault was first due in the best run, if that was before a scenario's end.
func (k *shrinker) due(f spec.Fault, s *spec.Scenario) (at time.Duration, ok bool) {
	end := spec.WithDefaults(*s).Duration
	if f.On == "" {
		at = cmp.Or(f.At, f.Every)
		return at, at < end
	}
	if f.AwaitsWire() { // No history lists its events, so only its firing shows one.
		firings := fold.Of(k.best.run.History).Fired(f.Verb)
		if i := slices.IndexFunc(firings, func(fired *fold.Fault) bool { return fired.From >= f.At }); i >= 0 {
			return firings[i].From, firings[i].From < end
		}
		return 0, false
	}
	left := cmp.Or(f.Nth, 1)
	for e := range cluster.AwaitedIn(k.best.run.History, f) {
		if e.Time < f.At {
			continue
		}
		if left--; left == 0 {
			return e.Time + f.After, e.Time+f.After < end
		}
	}
	return 0, false
}

func (k *shrinker) deleteUndue(s *spec.Scenario) {
	s.Faults = slices.DeleteFunc(s.Faults, func(f spec.Fault) bool {
		_, ok := k.due(f, s)
		return !ok
	})
}

func (k *shrinker) dropUnfired() { k.try(k.deleteUndue) }

// shorten bisects for the fewest whole seconds.
func (k *shrinker) shorten() {
	enough := int((spec.WithDefaults(k.best.scenario).Duration + time.Second - 1) / time.Second)
	for tooFew := 0; enough-tooFew > 1; {
		seconds := (tooFew + enough) / 2
		if k.try(func(s *spec.Scenario) { s.Duration = time.Duration(seconds) * time.Second; k.deleteUndue(s) }) {
			enough = seconds
		} else {
			tooFew = seconds
		}
	}
}

// dropFaults goes on until no single fault can go.
func (k *shrinker) dropFaults(spare int) {
	for count := -1; count != len(k.best.scenario.Faults); {
		count = len(k.best.scenario.Faults)
		deltaDebug(count, func(from, to int) bool {
			if to-from > 1 {
				return k.try(withoutFaults(from, to))
			}
			return k.tryWithSeeds(spare, withoutFaults(from, to))
		})
	}
}

func withoutFaults(from, to int) edit {
	return func(s *spec.Scenario) { s.Faults = slices.Delete(s.Faults, from, to) }
}

// unrollRepeats replaces each fault that repeats with the firings that matter, unless those are many.
func (k *shrinker) unrollRepeats() {
	for i, f := range slices.Backward(k.best.scenario.Faults) {
		before, end := k.best, spec.WithDefaults(k.best.scenario).Duration
		if f.Every == 0 || end/f.Every > maxUnrolled {
			continue
		}
		var firings []spec.Fault
		once := f
		for once.Every, once.At = 0, cmp.Or(f.At, f.Every); once.At < end; once.At += f.Every {
			firings = append(firings, once)
		}
		if !k.try(func(s *spec.Scenario) { s.Faults = slices.Replace(s.Faults, i, i+1, firings...) }) {
			continue
		}
		deltaDebug(len(firings), func(from, to int) bool { return k.try(withoutFaults(i+from, i+to)) })
		if len(k.best.scenario.Faults) > max(len(before.scenario.Faults), fewFaults) {
			k.best = before
		}
	}
}

// pinMoments gives each fault that waits for an event the time at which it came.
func (k *shrinker) pinMoments() {
	for i, f := range k.best.scenario.Faults {
		if at, ok := k.due(f, &k.best.scenario); ok && f.On != "" {
			f.At, f.On, f.Where, f.Nth, f.After = (at + time.Millisecond - 1).Truncate(time.Millisecond), "", fault.Where{}, 0, 0
			k.try(func(s *spec.Scenario) { s.Faults[i] = f })
		}
	}
}

// pinNodes replaces each selector with the node that it meant or, if it meant several, with one that is enough.
func (k *shrinker) pinNodes() {
	for i, f := range k.best.scenario.Faults {
		at, ok := k.due(f, &k.best.scenario)
		firings := fold.Of(k.best.run.History).Fired(f.Verb)
		first := slices.IndexFunc(firings, func(fired *fold.Fault) bool { return fired.From >= at })
		if !ok || first < 0 || len(f.Who) == 0 {
			continue
		}
		for _, node := range firings[first].Nodes {
			if k.try(func(s *spec.Scenario) { s.Faults[i].Who = []string{node} }) {
				break
			}
		}
	}
}

// tidyFaults leaves out the keys that a fault can do without, rounds its times, and sorts the faults.
func (k *shrinker) tidyFaults() {
	for i := range k.best.scenario.Faults {
		for _, simplify := range []func(*spec.Fault){
			func(f *spec.Fault) { f.For = 0 },
			func(f *spec.Fault) { f.From = nil },
			func(f *spec.Fault) { f.OneWay = false },
			func(f *spec.Fault) { f.Count = 0 },
			roundTimes,
		} {
			k.try(func(s *spec.Scenario) { simplify(&s.Faults[i]) })
		}
	}
	k.try(func(s *spec.Scenario) {
		slices.SortStableFunc(s.Faults, func(a, b spec.Fault) int { return cmp.Or(cmp.Compare(a.On, b.On), cmp.Compare(a.At, b.At)) })
	})
}

func roundTimes(f *spec.Fault) {
	for _, d := range []*time.Duration{&f.At, &f.Every, &f.After, &f.By, &f.For} {
		*d = cmp.Or(d.Round(100*time.Millisecond), *d)
	}
}
