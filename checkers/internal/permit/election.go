package permit

import (
	"fmt"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/fault"
)

// IllegalElection is a choice of leader that Kafka's controller would not have made.
type IllegalElection struct {
	fold.Change
	Why string
}

// IllegalElections checks each election against the state that it replaced. Polls skip states, so they show none.
func (r *Rules) IllegalElections() (found []IllegalElection) {
	for _, c := range r.account.Changes {
		if why := r.For(c.TopicPartition).objection(c); why != "" && !r.account.Polled {
			found = append(found, IllegalElection{c, why})
		}
	}
	return found
}

// objection says what is wrong with a change that elects a leader. It is empty if nothing is, or if a decision before
// it went unannounced. The order is that of Kafka's PartitionChangeBuilder: the ISR, the eligible leader replicas once
// the ISR is empty, the last known leader once both are, and then any replica if that is allowed.
func (p *Partition) objection(c fold.Change) string {
	was := c.Before
	if was == nil || c.Leader == event.NoLeader || c.Leader == was.Leader && !c.Election.IsLossy() {
		return ""
	}
	if !slices.Contains(c.Replicas, c.Leader) {
		return fmt.Sprintf("it is none of the replicas %v", c.Replicas)
	}
	if c.PartitionEpoch > was.PartitionEpoch+1 {
		return ""
	}
	inSync, eligible := slices.Contains(was.ISR, c.Leader), slices.Contains(was.ELR, c.Leader)
	better := was.ISR
	switch {
	case slices.Contains(c.Fenced, c.Leader):
		return "it was fenced"
	case c.Election.IsLossy() && (inSync || eligible):
		return "it was in sync or eligible, and so needed no such election"
	case c.Election == event.ElectedUnclean && p.byUncleanElection(c) == nil:
		return "neither the topic nor an administrator allowed an unclean election"
	case c.Election == event.ElectedLastKnown && !slices.Contains(p.leaderBefore(c), c.Leader):
		return "it was not the last known leader"
	case c.Election.IsLossy():
		better = slices.Concat(was.ISR, was.ELR)
	case c.Election == event.ElectedFromELR && !eligible:
		return fmt.Sprintf("it was none of the eligible leader replicas %v", was.ELR)
	case c.Election == event.ElectedFromELR:
	case inSync || slices.Contains(was.Removing, was.Leader) && !slices.Contains(c.Replicas, was.Leader):
		return "" // The change that ends a reassignment can also be the one that adds the new leader to the ISR.
	default:
		return fmt.Sprintf("it was not in the ISR %v", was.ISR)
	}
	for _, id := range better {
		if slices.Contains(c.Replicas, id) && !slices.Contains(c.Fenced, id) && !p.rules.mayBeLeaving(id, c.At) {
			return fmt.Sprintf("broker %d was in sync or eligible, and not fenced", id)
		}
	}
	return ""
}

// leaderBefore holds the last leader before a change, if there was one.
func (p *Partition) leaderBefore(c fold.Change) []int32 {
	for _, earlier := range slices.Backward(p.Changes.By(c.At)) {
		if earlier.LeaderEpoch < c.LeaderEpoch && earlier.Leader != event.NoLeader {
			return []int32{earlier.Leader}
		}
	}
	return nil
}

// mayBeLeaving reports whether a broker can be passed over although no event has fenced it: it was told to stop and has
// not been back since.
func (r *Rules) mayBeLeaving(id int32, at time.Duration) bool {
	b := r.account.Broker(id)
	return slices.ContainsFunc(r.account.Fired(fault.Stop), func(f *fold.Fault) bool {
		return f.From <= at && slices.Contains(f.Brokers(), id) && !b.Registrations.Any(b.EndAfter(f.From), at)
	})
}

// byUncleanElection is what lets a change elect a broker from outside the ISR, or nil.
func (p *Partition) byUncleanElection(c fold.Change) *Permit {
	if p.topic.UncleanElections {
		return byUncleanSetting
	}
	lag := p.rules.account.Lag
	for _, f := range p.rules.account.Faults {
		if f.Election != fault.UncleanElection {
			continue
		}
		// A request that got no answer is recorded as never fired, at the end, and may have taken effect.
		from, until := LongAgo, fold.Never
		if f.Fired() {
			from = f.From
		}
		if f.Fired() && f.Took > 0 {
			until = p.rules.released(administrator, f.From, f.From+f.Took)
		}
		used := 0
		for _, earlier := range p.Changes.By(c.At) {
			if earlier.At >= f.From && earlier.LeaderEpoch < c.LeaderEpoch && earlier.Election == event.ElectedUnclean {
				used++
			}
		}
		if from <= c.At && c.At-lag <= until && (used <= f.Unanswered || lag > 0) {
			return byUncleanRequest
		}
	}
	return nil
}
