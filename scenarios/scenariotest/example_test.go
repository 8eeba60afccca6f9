package scenariotest_test

import (
	"context"
	"fmt"
	"log"
	"testing"

	"pgregory.net/rapid"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/scenarios"
	"github.com/brokerlab/brokerlab/scenarios/scenariotest"
)

const shop = `
name: shop
duration: 10s
cluster:
  brokers: 3
  config: {min.insync.replicas: 2, broker.session.timeout.ms: 1000, broker.heartbeat.interval.ms: 300}
topics:
  - {name: orders, partitions: 1, replication: 3}
producers:
  - {name: shop, topic: orders, rate: 10}
allow: [lost-write, inconsistent-offsets, not-linearizable, duplicate, nonmonotonic-send, aborted-read, stuck]
`

// Whatever goes wrong, the shop sees nothing that Kafka does not permit.
func TestShop(t *testing.T) {
	base, err := scenarios.Parse("shop.yaml", []byte(shop))
	if err != nil {
		t.Fatal(err)
	}
	faults := scenariotest.Faults(base)
	rapid.Check(t, func(t *rapid.T) {
		s := *base
		s.Faults = faults.Draw(t, "faults")
		scenariotest.Run(t, &s)
	})
}

// Outside a test, Example takes the place of Draw.
func ExampleFaults() {
	s, err := scenarios.Parse("shop.yaml", []byte(shop))
	if err != nil {
		log.Fatal(err)
	}
	s.Faults = scenariotest.Faults(s).Example(1)
	outcome, err := scenarios.Run(context.Background(), s, scenarios.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("failed:", outcome.Result.Verdict == checkers.Fail)
	// Output: failed: false
}
