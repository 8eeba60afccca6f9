package fidelity

import (
	"slices"
	"testing"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/scenarios"
)

const killLeader = `
name: kill-leader
duration: 15s
topics: [{name: orders, partitions: 1, replication: 3}]
producers: [{name: shop, rate: 5}]
faults:
  - {at: 1s, kill: leader(orders/0)}
  - {at: 2s, pause: shop, for: 10ms}
`

func TestTheSimulatorTakesTheFirstSeedWithItsTwinsRoles(t *testing.T) {
	s, err := scenarios.Parse("kill-leader.yaml", []byte(killLeader))
	if err != nil {
		t.Fatal(err)
	}
	c, second := &comparer{planned: []*scenarios.Scenario{s}}, job{number: 2}
	for _, role := range []string{"kill leader", "kill leader+controller"} {
		run, _ := c.simulate(t.Context(), second, Run{Roles: []string{role}})
		if !slices.Equal(run.Roles, []string{role}) || run.Seed < s.Seed+seedsPerRun {
			t.Fatalf("the twin of %q is %+v", role, run)
		}
		for attempt := range int(run.Seed - s.Seed - seedsPerRun) {
			if earlier, _ := c.play(t.Context(), scenarios.Sim, second, attempt); slices.Equal(earlier.Roles, run.Roles) {
				t.Errorf("took seed %d for %q, though seed %d fits", run.Seed, role, earlier.Seed)
			}
		}
	}
}

func summary(runs ...Run) Summary {
	var s Summary
	for i, run := range runs {
		run.Number = i + 1
		s.add(run)
	}
	return s
}

func TestAgreementCountsEveryRunAndEveryKind(t *testing.T) {
	clean, broken := Run{Verdict: checkers.Pass}, Run{Error: "no java"}
	noted := Run{Verdict: checkers.Pass, Kinds: []checkers.Kind{checkers.StaleRead}}
	for want, last := range map[Agreement]Summary{
		Same:           summary(clean, broken, clean),
		KindsDiffer:    summary(clean, noted, clean),
		VerdictsDiffer: summary(clean, Run{Verdict: checkers.Unknown}, clean),
		Incomplete:     summary(broken),
	} {
		if got := agreement([]Summary{summary(clean), summary(clean), last}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTimeUnavailableIsComparedByMediansInTheSameRoles(t *testing.T) {
	timed := func(role string, seconds ...float64) Summary {
		var runs []Run
		for _, s := range seconds {
			runs = append(runs, Run{Roles: []string{role}, Figures: Figures{UnavailableSeconds: s}})
		}
		return summary(runs...)
	}
	for _, c := range []struct {
		simulated, reference []float64
		want                 bool
	}{
		{[]float64{0.1}, []float64{1}, true},
		{[]float64{0.1}, []float64{1.2}, false},
		{[]float64{7.6, 0, 90}, []float64{10, 10, 10}, true},
		{[]float64{7.4, 7.4, 10}, []float64{10, 10, 10}, false},
		{[]float64{12.6}, []float64{10}, false},
	} {
		if got := unavailableClose(timed("kill leader", c.simulated...), timed("kill leader", c.reference...)); got == nil || *got != c.want {
			t.Errorf("%v against %v: want %t", c.simulated, c.reference, c.want)
		}
	}
	if unavailableClose(timed("kill leader", 9), timed("kill leader+controller", 9)) != nil {
		t.Error("compared runs whose victims had other roles")
	}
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
