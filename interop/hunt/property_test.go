package hunt

import (
	"flag"
	"testing"

	"pgregory.net/rapid"

	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/scenarios"
	"github.com/brokerlab/brokerlab/scenarios/scenariotest"
)

func TestAConsumerLosesNothingUnderDrawnFaults(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		servetest.Must(t, flag.Set("rapid.seed", "1"))
		servetest.Must(t, flag.Set("rapid.checks", "5"))
	}
	base, err := scenarios.TestOptions{
		Service: scenarios.Service{Reads: "orders", Group: "hunt"}, Program: scenarios.Program{Guest: new(scenarios.Guest)},
	}.ServiceScenario()
	servetest.Must(t, err)
	guest, faults := scenariotest.Guest(t, scenarios.GuestSource{Package: "./kafkago", Args: []string{"consumer"}}), scenariotest.Faults(base)
	rapid.Check(t, func(t *rapid.T) {
		s := *base
		s.Seed, s.Faults = rapid.Uint64Min(1).Draw(t, "seed"), faults.Draw(t, "faults")
		if done := scenariotest.RunGuest(t, &s, guest).Result.Service; done.Done == 0 {
			t.Fatalf("%+v", done)
		}
	})
}
