package permit

import (
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/fault"
)

// withoutMinority decides whether Kafka too would refuse an acks=all write at a time when only a majority was healed.
func (p *Partition) withoutMinority(at time.Duration) Permit {
	state, known := p.stateAt(at)
	dead := p.rules.minorityAt(at)
	if !known || len(dead) == 0 {
		return Permit{}
	}
	isDead := func(id int32) bool { return slices.Contains(dead, id) }
	if state.LacksReplicas(p.topic.MinISR, isDead) {
		return grant("too few live replicas", "brokers %v were kept down, which left fewer of the replicas %v than min.insync.replicas",
			dead, state.Replicas)
	}
	candidates := state.Electable(p.lastLeader(), p.topic.UncleanElections)
	lives := func(id int32) bool { return !isDead(id) && !p.rules.broker(id).isDown(at) }
	if state.Leader == event.NoLeader && !slices.ContainsFunc(candidates, lives) {
		return grant(byNoElectable, "the partition has had no leader since %s, and brokers %v, which could be elected, were kept down",
			facts.Seconds(state.at), candidates)
	}
	return Permit{}
}

// minorityAt lists the brokers that were killed once the workload had ended, and let go no sooner than a time.
func (r *Rules) minorityAt(at time.Duration) (dead []int32) {
	killed := map[int]bool{}
	for _, e := range r.run.Faults {
		switch f := e.Fault; {
		case f.Verb != fault.Kill:
		case f.Phase == history.Injected:
			killed[f.ID] = r.run.Header.Duration <= e.Time && e.Time <= at
		case f.Phase == history.Undone && killed[f.ID] && at <= e.Time:
			for _, node := range f.Nodes {
				if id, ok := fault.BrokerID(node); ok {
					dead = append(dead, id)
				}
			}
		}
	}
	return dead
}
