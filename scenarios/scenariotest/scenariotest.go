// Package scenariotest draws faults for property tests that are written with pgregory.net/rapid and scenarios.Run.
// docs/reference/property-tests.md shows a whole test. [Service] searches for the faults that break a service of your own.
package scenariotest

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/scenarios"
	"github.com/brokerlab/brokerlab/scenarios/internal/draw"
)

const (
	maxFaults = 10
	// stockSchedules is how many of explore's schedules supply the verbs, selectors and triggers.
	stockSchedules = 100
	// slots divides the duration. Rapid favours small numbers, so one draw of milliseconds would crowd the start.
	slots = 20
)

// Faults generates up to 10 faults that fit the nodes, topics, clients and timeouts of s, which must be valid. The
// faults that s has play no part. Each fault is drawn by itself, so a failing list shrinks by losing faults, and
// those that stay shrink towards one short fault at an early, round time.
//
// For a scenario with a service they are those of [Service], which can aim at its group only if s names that.
// A fault may wait for an event that never comes, which makes the verdict unknown.
func Faults(s *scenarios.Scenario) *rapid.Generator[[]scenarios.Fault] {
	stock := map[string][]scenarios.Fault{}
	for seed := range uint64(stockSchedules) {
		for _, f := range schedule(s, seed) {
			stock[f.Verb] = append(stock[f.Verb], f)
		}
	}
	// The verb that the stock has most of comes first, which is where rapid draws most and shrinks to.
	verbs := slices.SortedFunc(maps.Keys(stock), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(stock[b]), len(stock[a])), cmp.Compare(a, b))
	})
	duration := s.Duration
	fault := rapid.Custom(func(t *rapid.T) scenarios.Fault {
		alike := stock[rapid.SampledFrom(verbs).Draw(t, "verb")]
		return retimed(t, detached(rapid.SampledFrom(alike).Draw(t, "fault")), duration)
	})
	return rapid.Map(rapid.SliceOfN(fault, 0, maxFaults), func(faults []scenarios.Fault) []scenarios.Fault {
		slices.SortStableFunc(faults, func(a, b scenarios.Fault) int { return cmp.Or(cmp.Compare(a.On, b.On), cmp.Compare(a.At, b.At)) })
		return faults
	})
}

func schedule(s *scenarios.Scenario, seed uint64) []scenarios.Fault {
	if len(s.Services) == 0 {
		return draw.Faults(*s, seed, draw.Limits{}).Faults
	}
	return draw.ServiceFaults(*s, seed, draw.Habits{Produces: s.Services[0].Writes != "", Simulated: true}).Faults
}

// detached shares nothing with the stock, so a test may change it.
func detached(f scenarios.Fault) scenarios.Fault {
	f.Who, f.From, f.To, f.Sides = slices.Clone(f.Who), slices.Clone(f.From), slices.Clone(f.To), slices.Clone(f.Sides)
	for i, side := range f.Sides {
		f.Sides[i] = slices.Clone(side)
	}
	return f
}

// retimed makes the same draws whatever it returns, so that shrinking one of them leaves the others their meaning.
func retimed(t *rapid.T, f scenarios.Fault, duration time.Duration) scenarios.Fault {
	slot := duration / slots
	at := slot*time.Duration(rapid.IntRange(0, slots-2).Draw(t, "slot")) + slot*time.Duration(rapid.IntRange(0, 99).Draw(t, "percent"))/100
	length := f.For * time.Duration(rapid.IntRange(1, 4).Draw(t, "halves")) / 2
	if rapid.Bool().Draw(t, "keeps its trigger") {
		return f
	}
	f.At, f.Every, f.On, f.Where, f.Nth, f.After = at.Truncate(time.Millisecond), 0, "", scenarios.Where{}, 0, 0
	if f.For > 0 {
		f.For = max(length.Round(time.Millisecond), time.Millisecond)
	}
	return f
}

// Run is scenarios.Run in the simulator, with the seed that s has. An error or a verdict of fail ends the test, with
// the reasons and s as a file for `brokerlab run`. A verdict of unknown does not.
func Run(t *rapid.T, s *scenarios.Scenario) scenarios.Outcome {
	t.Helper()
	return RunGuest(t, s, nil)
}

// Guest builds a Go program for [RunGuest] or [Service], or ends the test.
func Guest(t testing.TB, source scenarios.GuestSource) *scenarios.Guest {
	t.Helper()
	guest, err := scenarios.BuildGuest(t.Context(), source)
	if err != nil {
		t.Fatal(err)
	}
	return guest
}

// RunGuest is [Run] for a scenario whose service is a guest.
func RunGuest(t *rapid.T, s *scenarios.Scenario, guest *scenarios.Guest) scenarios.Outcome {
	t.Helper()
	outcome, err := scenarios.Run(t.Context(), s, scenarios.Options{Program: scenarios.Program{Guest: guest}})
	if err == nil && outcome.Result.Verdict != checkers.Fail {
		return outcome
	}
	why := strings.Join(outcome.Result.Reasons, "\n")
	if err != nil {
		why = err.Error()
	}
	file, err := scenarios.Marshal(s)
	if err != nil {
		t.Fatalf("%s\nThe scenario cannot be written: %v", why, err)
	}
	replay := "brokerlab run failed.yaml"
	if guest != nil {
		replay += " --go PACKAGE -- " + strings.Join(guest.Args, " ")
	}
	t.Logf("%s\nSave this as failed.yaml, and replay it with: %s\n\n%s", why, replay, file)
	t.Fatalf("scenario %s failed", s.Name)
	return outcome
}
