package hunt

import (
	"testing"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/scenarios"
	"github.com/brokerlab/brokerlab/scenarios/scenariotest"
)

// BenchmarkGuests plays a minute of two consumers on three brokers, with the checking, and gives its speed as a multiple
// of real time.
func BenchmarkGuests(b *testing.B) {
	s, err := scenarios.Parse("bench.yaml", []byte(`
duration: 60s
topics: [{name: orders, partitions: 4}]
services: [{reads: orders, rate: 20}]`))
	if err != nil {
		b.Fatal(err)
	}
	for _, client := range []string{"franz", "sarama", "kafkago"} {
		b.Run(client, func(b *testing.B) {
			guest, simulated := scenariotest.Guest(b, scenarios.GuestSource{Package: "./" + client, Args: []string{"consumer"}}), 0.0
			for b.Loop() {
				outcome, err := scenarios.Run(b.Context(), s, scenarios.Options{Program: scenarios.Program{Guest: guest}})
				if err != nil || outcome.Result.Verdict != checkers.Pass {
					b.Fatal(err, outcome.Result.Reasons)
				}
				simulated += outcome.Result.SimulatedSeconds
			}
			b.ReportMetric(simulated/b.Elapsed().Seconds(), "x-real-time")
		})
	}
}
