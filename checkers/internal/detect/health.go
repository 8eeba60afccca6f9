package detect

import (
	"cmp"
	"fmt"

	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/checkers/internal/permit"
	"github.com/brokerlab/brokerlab/internal/event"
)

// Stalls finds the clients that gave up on a partition after every fault was healed.
//
// It does not check how long recovery took, and it leaves to the client how long to wait.
func Stalls(run *facts.Run, rules *permit.Rules) Findings {
	var found Findings
	for _, e := range run.Stalls {
		name := event.TopicPartition{Topic: e.Topic, Partition: e.Partition}
		found.add(instance(name, noOffset, e.Time), rules.For(name).Stuck(e), func() string {
			what := name.Name()
			if e.Topic == "" && e.Group != "" {
				what = "group " + e.Group
			}
			return fmt.Sprintf("%s gave up on %s at %s%s", cmp.Or(e.Client, "a client"), what, facts.Seconds(e.Time), aside(e.Reason))
		})
	}
	return found
}

// Invariants finds the rules that a broker or the simulator reported broken. Nothing permits one.
//
// It checks no rule itself, and so finds nothing in a history without the cluster's events.
func Invariants(run *facts.Run) Findings {
	var found Findings
	for _, entry := range run.Events {
		if e, broken := entry.Event.(event.InvariantBroken); broken {
			found.add(instance(event.TopicPartition{}, noOffset, entry.Time), permit.Permit{}, func() string {
				return fmt.Sprintf("%s reported at %s: %s", cmp.Or(entry.Client, "the simulator"), facts.Seconds(entry.Time), e.Rule)
			})
		}
	}
	return found
}
