package fidelity

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/scenarios"
)

func compared(seeds []Run, kafka ...Run) Comparison {
	c := Comparison{Targets: []Summary{{Target: scenarios.Sim}, {Target: scenarios.Kafka}}}
	c.add(scenarios.Sim, scenarios.Kafka, seeds...)
	c.add(scenarios.Kafka, scenarios.Kafka, kafka...)
	return c
}

func timed(role string, seconds ...float64) (runs []Run) {
	for _, s := range seconds {
		runs = append(runs, Run{Verdict: checkers.Pass, Roles: []string{role}, Figures: Figures{UnavailableSeconds: s}})
	}
	return runs
}

func TestEachRealRunMustBeOneThatSomeSeedGives(t *testing.T) {
	showing := func(kinds ...checkers.Kind) Run { return Run{Verdict: checkers.Pass, Kinds: kinds} }
	clean, noted, broken := showing(), showing(checkers.StaleRead), Run{Error: "no java"}
	for _, c := range []struct {
		seeds, kafka []Run
		want         Agreement
	}{
		{[]Run{clean, noted}, []Run{clean, broken, noted}, Same},
		{[]Run{clean}, []Run{clean, noted}, KindsDiffer},
		{[]Run{noted}, []Run{clean}, KindsDiffer},
		{[]Run{noted, showing(checkers.Duplicate)}, []Run{showing(checkers.Duplicate, checkers.StaleRead)}, KindsDiffer},
		{[]Run{clean}, []Run{clean, {Verdict: checkers.Unknown}}, VerdictsDiffer},
		{[]Run{clean}, []Run{broken}, Incomplete},
		{timed("", 8, 10), timed("", 9), Same},
		{timed("", 8, 10), timed("", 9, 10.1), OutagesDiffer},
		{timed("", 0.01), timed("", 0.9), Same},
		{timed("", 8, 10), timed("", 0.9), OutagesDiffer},
	} {
		if got := compared(c.seeds, c.kafka...).Agreement; got != c.want {
			t.Errorf("%+v against %+v: got %q, want %q", c.seeds, c.kafka, got, c.want)
		}
	}
	if got := compared([]Run{clean, clean, clean, noted}, clean, noted).Fit.KindsShare; got != 0.25 {
		t.Errorf("the share is %v, and should be that of the rarer run", got)
	}
}

func TestOutagesAreComparedByMediansInTheSameRoles(t *testing.T) {
	const leader, both = "kill leader", "kill leader+controller"
	for _, c := range []struct {
		seeds, kafka []float64
		want         bool
	}{
		{[]float64{0.1}, []float64{1}, true},
		{[]float64{0.1}, []float64{1.2}, false},
		{[]float64{8.6, 0, 90}, []float64{10, 10, 10}, true},
		{[]float64{8.4, 8.4, 10}, []float64{10, 10, 10}, false},
		{[]float64{11.6}, []float64{10}, false},
	} {
		seeds := slices.Concat(timed(leader, c.seeds...), timed(both, 50, 50, 50, 50))
		if got := compared(seeds, timed(leader, c.kafka...)...).UnavailableClose; got == nil || *got != c.want {
			t.Errorf("%v against %v: want %t", c.seeds, c.kafka, c.want)
		}
	}
	if got := *compared(timed(leader, 1, 9, 10, 30), timed(leader, 10)...).Fit; got != (Fit{1, 0.5, 9.5, 1, 30}) {
		t.Errorf("a wide range has the fit %+v", got)
	}
	if compared(timed(leader, 9), timed(both, 9)...).UnavailableClose != nil {
		t.Error("compared runs whose victims had other roles")
	}
}

func TestAComparisonTakesUpOnlyTheRunsOfTheSameScenario(t *testing.T) {
	s, err := scenarios.Parse("calm.yaml", []byte("duration: 1s\ntopics: [{name: orders}]\nproducers: [{rate: 5}]"))
	if err != nil {
		t.Fatal(err)
	}
	// With no such program, a run that is played and not taken up ends in an error.
	options := Options{
		Scenarios: []*scenarios.Scenario{s}, Targets: []string{scenarios.Sim, scenarios.Local}, Binary: os.DevNull,
		Runs: 1, Seeds: 2, Parallel: 1, Dir: t.TempDir(),
	}
	save := func() {
		c, first := &comparer{Options: options, planned: options.Scenarios}, job{scenarios.Local, 0, 1}
		_, outcome := c.play(t.Context(), job{scenarios.Sim, 0, 1})
		var saved bytes.Buffer
		if err := errors.Join(outcome.History.Write(&saved), os.MkdirAll(c.folderOf(first), 0o755),
			os.WriteFile(filepath.Join(c.folderOf(first), "history.jsonl"), saved.Bytes(), 0o644), c.markSaved(first)); err != nil {
			t.Fatal(err)
		}
	}
	expect := func(when string, resume bool, want Agreement) {
		options.Resume = resume
		if result, err := Compare(t.Context(), options); err != nil || result.Scenarios[0].Agreement != want {
			t.Errorf("%s: got %+v, %v, want %q", when, result, err, want)
		}
	}
	save()
	expect("resumed", true, Same)
	expect("begun anew", false, Incomplete)
	expect("resumed after that", true, Incomplete)
	save()
	s.Duration *= 2
	expect("resumed with another scenario", true, Incomplete)
}

func TestThePlanAccountsForEveryScenario(t *testing.T) {
	options := Options{Targets: []string{scenarios.Sim, scenarios.Local}}
	for _, name := range []string{"failover", "power-outage", "acks-one"} {
		s, err := scenarios.BuiltIn(name)
		if err != nil {
			t.Fatal(err)
		}
		options.Scenarios = append(options.Scenarios, s)
	}
	planned, result := options.plan()
	if len(planned) != 2 || planned[0].Name != "acks-one" || result.Scenarios[0].Change != "" || result.Scenarios[1].Change == "" {
		t.Errorf("want acks-one as it is, then failover changed: %+v", result.Scenarios)
	}
	if len(result.LeftOut) != 1 || result.LeftOut[0].Scenario != "power-outage" {
		t.Errorf("left out %+v, want power-outage", result.LeftOut)
	}
	if options.Scenarios[0].Faults[3].Verb != "power-loss" {
		t.Error("the plan changed the caller's scenario")
	}
}
