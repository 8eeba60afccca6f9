package assess_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/scenarios"
	"github.com/brokerlab/brokerlab/scenarios/assess"
)

// flawed has one sound topic, one that a leader may write alone, and one with a partition in a single zone.
const flawed = `
cluster:
  brokers: 4
  controllers: 3
  zones: [a, b, c]
  config: {min.insync.replicas: 2, replica.lag.time.max.ms: 4000}
topics:
  - {name: orders, partitions: 4}
  - {name: clicks, partitions: 4, config: {min.insync.replicas: 1}}
  - {name: audit, replicas: [[1, 2, 3], [1, 4]]}
producers:
  - {name: shop, topic: orders, rate: 4, round-robin: true}
  - {name: web, topic: clicks, rate: 4, round-robin: true}
  - {name: clerk, topic: audit, rate: 2, round-robin: true}
`

func assessed(t *testing.T, text string, sets ...string) assess.Result {
	t.Helper()
	t.Parallel()
	s, err := scenarios.Parse("mine.yaml", []byte(text), sets...)
	if err != nil {
		t.Fatal(err)
	}
	result, err := assess.Assess(t.Context(), s, assess.Options{Seeds: 1})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestItNamesTheFlawsAndCuresThem(t *testing.T) {
	r := assessed(t, flawed)
	var losses []string
	for _, o := range r.Outages {
		for _, c := range o.With(assess.Losing) {
			if c.Cure == nil || !c.Cure.Works || c.Cure.After.Lost > 0 {
				t.Fatalf("%s in %s: %v", c.Name, o.Name, c.Cure)
			}
			for file, lost := range map[string]int{c.File: c.Outcome.Lost, c.CuredFile: 0} {
				replayed, err := scenarios.Run(t.Context(), new(r.Files[file]), scenarios.Options{})
				if err != nil || replayed.Result.OfTopic(c.Name).Lost != lost {
					t.Errorf("%s does not lose %d records of %s: %s, %v", file, lost, c.Name, replayed.Result.Headline, err)
				}
			}
			if !o.BeyondOneFailure {
				losses = append(losses, fmt.Sprint(o.Name, ": ", c.Name, " ", c.Cure.Changes))
			}
			if o.Name == "loss of zone a" && !strings.Contains(c.Cause, "Every replica of audit/1 is in zone a") {
				t.Errorf("the cause is %q", c.Cause)
			}
		}
	}
	want := []string{"loss of zone a: audit [3 replicas for audit/1, in 3 zones]", "leader dies after followers lag: clicks [min.insync.replicas=2 on clicks]"}
	if !slices.Equal(losses, want) || r.Verdict != checkers.Fail || len(r.Reasons) > 0 {
		t.Errorf("%s %q: %q", r.Verdict, r.Reasons, losses)
	}
}

const sound = `
cluster: {brokers: 3, controllers: 3, config: {min.insync.replicas: 2, replica.lag.time.max.ms: 4000}}
topics: [{name: orders, partitions: 3}]
producers: [{name: shop, rate: 3, round-robin: true}]
faults: [{at: 1s, wipe: brokers}]
`

func TestASoundClusterPassesWhateverLiesBeyondOneFailure(t *testing.T) {
	r := assessed(t, sound)
	var names []string
	for _, o := range r.Outages {
		names = append(names, o.Name)
	}
	const want = "no failure, loss of broker-1, loss of the controller, rolling restart, cut-off leader, slow disk, " +
		"leader dies after followers lag, death during a restart, power loss everywhere"
	if last := r.Outages[len(r.Outages)-1]; r.Verdict != checkers.Pass || strings.Join(names, ", ") != want || last.Outcome.Lost == 0 {
		t.Errorf("%s %q over %q, and in the last %+v", r.Verdict, r.Reasons, names, last.Outcome)
	}
	if c := r.Outages[1].Topics[0]; c.Status != assess.Slow || !c.Cure.Works || c.Cure.After.WriteOutageSeconds > c.Outcome.WriteOutageSeconds/2 {
		t.Errorf("without a broker: %+v, %v", c, c.Cure)
	}
}

func TestAMissedObjectiveFailsIt(t *testing.T) {
	if r := assessed(t, sound, "objectives.write-outage=5s"); r.Verdict != checkers.Fail || !strings.HasPrefix(r.Reasons[0], "loss of broker-1: The objective write-outage is missed") {
		t.Errorf("%s %q", r.Verdict, r.Reasons)
	}
}

func TestATopicThatNobodyWritesIsNotCalledSafe(t *testing.T) {
	r := assessed(t, sound, "topics=[{name: orders}, {name: idle}]", "producers.topic=orders")
	if c := r.Outages[1].Topics[1]; r.Verdict != checkers.Unknown || c.Status != assess.Unwritten {
		t.Errorf("%s, with %+v", r.Verdict, c)
	}
}
