package permit

import (
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/internal/fault"
)

// postdated decides whether a transaction that its producer never ended can have a start that still lies in the future
// at a time. Its timeout counts from that start, which its coordinator's clock gave.
func (r *Rules) postdated(t *facts.Transaction, at time.Duration) Permit {
	for later := t; later != nil; later = later.Next {
		if slices.ContainsFunc(later.Ends, func(end *facts.Request) bool { return end.Outcome() == history.OK }) {
			return Permit{}
		}
	}
	for _, e := range r.run.Faults {
		if e.Fault.Verb != fault.ClockJump || e.Fault.Phase != history.Injected {
			continue
		}
		by, from, until := e.Fault.By, max(e.Time, t.Began), r.undoneAt(e.Fault)
		if by <= 0 || from > until || until+by < at {
			continue
		}
		for _, reign := range r.For(r.run.CoordinatorOf(t.Client)).reigns {
			jumped := func(node string) bool {
				id, isBroker := fault.BrokerID(node)
				return isBroker && id == reign.Broker
			}
			if reign.from <= until && from <= reign.until && slices.ContainsFunc(e.Fault.Nodes, jumped) {
				return grant("transaction.timeout.ms", "the clock of its coordinator, broker %d, was %v ahead until %s, and the timeout "+
					"counts from the start that this clock gave", reign.Broker, by, facts.Seconds(until))
			}
		}
	}
	return Permit{}
}

// undoneAt is when a fault was undone, or else the end of the run.
func (r *Rules) undoneAt(f *history.FaultRecord) time.Duration {
	for _, e := range r.run.Faults {
		if e.Fault.ID == f.ID && e.Fault.Phase == history.Undone {
			return e.Time
		}
	}
	return r.run.End
}
