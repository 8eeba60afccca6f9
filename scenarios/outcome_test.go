package scenarios_test

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/scenarios"
)

func TestAnOutageIsDividedAmongItsCauses(t *testing.T) {
	for name, c := range map[string]struct {
		faults  string
		ofReads bool
		// want is the causes that took more than a moment.
		want string
	}{
		"a leader is killed":        {"{at: 1s, kill: broker-1}", false, "[fencing]"},
		"a leader falls silent":     {"{at: 1s, power-loss: broker-1, for: 40s}", false, "[fencing client]"},
		"both followers are killed": {"{at: 1s, kill: [broker-2, broker-3], for: 20s}", false, "[fencing too-few-replicas]"},
		"no controller is left":     {"{at: 1s, kill: [controllers, broker-1], for: 20s}", false, "[quorum fencing]"},
		"the producer is cut off":   {"{at: 1s, isolate: shop, for: 5s}", false, "[fault]"},
		"a member is killed":        {"{at: 1s, kill: billing-1}", true, "[session rebalance]"},
		"the only member is away":   {"{at: 1s, stop: billing-1, for: 5s}", true, "[rebalance]"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := parse(t, small+"warm-up: 5s\nfaults: ["+c.faults+"]", "duration=45s", "cluster.controllers=1", "producers.rate=5",
				"consumers=[{name: billing, group: billing}]", "cluster.config.offsets.topic.num.partitions=1")
			outages := play(t, s, 0).wantVerdict(checkers.Pass).Result.LongestOutages(func(o checkers.Outage) bool { return o.Reader != "" == c.ofReads })
			if len(outages) != 1 {
				t.Fatalf("outages: %+v", outages)
			}
			var causes []string
			sum := 0.0
			for _, part := range outages[0].Parts {
				if sum += part.Seconds; part.Seconds >= 1.5 {
					causes = append(causes, string(part.Cause))
				}
			}
			if fmt.Sprint(causes) != c.want || math.Abs(sum-outages[0].Seconds) > 1e-6 {
				t.Errorf("got %+v, want %s", outages[0], c.want)
			}
		})
	}
}

func TestAWarmUpKeepsAGroupsFormingOutOfTheFigures(t *testing.T) {
	t.Parallel()
	cold, warm := play(t, parse(t, grouped, "duration=8s"), 0).Result, play(t, parse(t, grouped, "duration=8s", "warm-up=10s"), 0).Result
	if cold.Outcome.ReadOutageSeconds < 2 || cold.Outcome.PeakLag < 20 {
		t.Errorf("without one: %+v", cold.Outcome)
	}
	if o := warm.Outcome; warm.Headline != "Nothing lost" || o.EndToEndP99Millis > 100 || o.PeakLag > 3 || warm.Records.Acked != 180 {
		t.Errorf("with one: %s, %+v, %+v", warm.Headline, o, warm.Records)
	}
}

const twoTopics = `
duration: 15s
cluster: {brokers: 3, controllers: 1}
topics:
  - {name: orders, replicas: [[2, 3]]}
  - {name: clicks, replicas: [[1]], objectives: {write-outage: 20s}}
producers: [{name: shop, topic: orders, rate: 10}, {name: web, topic: clicks, rate: 10}]
consumers: [{name: audit, topics: [orders, clicks], objectives: {lag: 1000}}]
faults: [{at: 1s, stop: broker-1, for: 5s}]
objectives: {write-outage: 1s, lag: 0}
`

func TestAnOwnLimitTakesThePlaceOfTheScenarios(t *testing.T) {
	t.Parallel()
	r := play(t, parse(t, twoTopics), 0).wantVerdict(checkers.Pass)
	if len(r.Result.Objectives) != 4 || r.Result.OfTopic("clicks").WriteOutageSeconds < 4 || r.Result.Records.Consumed != 300 {
		t.Errorf("got %+v", r.Result)
	}
	r = play(t, parse(t, twoTopics, "topics.1.objectives={}"), 0).wantVerdict(checkers.Fail)
	var file bytes.Buffer
	if err := r.History.Write(&file); err != nil {
		t.Fatal(err)
	}
	reread, err := history.Read(&file)
	if err != nil || !slices.Equal(checkers.Check(reread).Reasons, r.Result.Reasons) || r.Result.Missed()[0].Name != "write-outage" {
		t.Errorf("the history is judged otherwise than %q: %v", r.Result.Reasons, err)
	}
}

func TestExploreReportsTheWorstMissAndTriesItsCure(t *testing.T) {
	t.Parallel()
	base := parse(t, small+"objectives: {write-outage: 7s}", "cluster.controllers=1", "producers.rate=2", "consumers=[]")
	options := scenarios.ExploreOptions{Base: base, From: 1, Seeds: 12, Budget: scenarios.Budget{Brokers: 1}, Verbs: []string{"kill", "power-loss"}}
	found := explored(t.Context(), t, options)
	if len(found.Findings) != 1 || found.Findings[0].Objective.Measured != found.Outcome.WriteOutageSeconds || found.Outcome.Lost > 0 {
		t.Fatalf("got %+v", found)
	}
	for verb, count := range found.Verbs {
		if count > 0 != slices.Contains(options.Verbs, verb) {
			t.Errorf("%s fired %d times", verb, count)
		}
	}
	saved, err := scenarios.SaveExploration(t.Context(), found, scenarios.SaveOptions{Dir: t.TempDir()})
	if f := saved.Findings[0]; err != nil || f.Objective.Measured < 0.9*found.Outcome.WriteOutageSeconds || f.Cure == nil || len(f.Cure.Bought) == 0 {
		t.Errorf("got %+v with %v, %v", f, f.Cure, err)
	}
}

func TestABudgetHoldsAFaultBackUntilTheLastIsMended(t *testing.T) {
	r := survive(t, "{at: 1s, power-loss: broker-1, for: 2s}, {at: 2s, power-loss: broker-2, for: 2s}", "budget.brokers=1", "cluster.controllers=1")
	r.wantBetween("the second", r.faultTimes(history.Injected)[1], 9, 14)
}

func TestExploreRefusesLimitsThatCannotHold(t *testing.T) {
	base := parse(t, small)
	for want, options := range map[string]scenarios.ExploreOptions{
		`did you mean "kill"?`:         {Verbs: []string{"kil"}},
		"nothing that evict could act": {Base: base, Verbs: []string{"evict"}},
		"cluster.zones":                {Base: base, Budget: scenarios.Budget{Zones: 1}},
	} {
		wantError(t, options.Validate(), "", want)
	}
}
