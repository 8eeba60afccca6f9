package permit

import (
	"cmp"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/internal/fault"
)

var byTransactionTimeout = declare("transaction.timeout.ms", "TransactionStateManager", nil)

// hanging permits a transaction to stay open in the partition for good, which stops every read_committed reader.
func (p *Partition) hanging(at time.Duration) Grant {
	for _, t := range p.rules.run.Transactions {
		if !p.holds(t) {
			continue
		}
		granted := p.rules.forgot(t)
		if !granted.Granted() && !p.closedLater(t) {
			granted = p.lostMarker(t)
		}
		if !granted.Granted() && (t.Next == nil || t.Next.Next == nil) {
			granted = p.rules.cannotEnd(t, at)
		}
		if granted = cmp.Or(granted, p.rules.postdated(t, at)); granted.Granted() {
			return granted.after("a transaction of %s can have been left open, since ", t.Client)
		}
	}
	return Grant{}
}

// closedLater reports whether the producer ended a later transaction in the partition, whose marker stands for both.
// It does so only under the same producer id, and a coordinator that has lost its state gives out a new one.
func (p *Partition) closedLater(t *facts.Transaction) bool {
	for later := t.Next; later != nil; later = later.Next {
		if own, next := t.Producer(), later.Producer(); own != nil && next != nil && own.ID != next.ID {
			continue
		}
		wrote := p.seen != nil && slices.ContainsFunc(later.Sends, func(s *facts.Send) bool { return s.Outcome() == history.OK && p.seen.IsTargetOf(s) })
		if n := len(later.Ends); wrote && n > 0 && later.Ends[n-1].Outcome() == history.OK {
			return true
		}
	}
	return false
}

// holds reports whether a transaction can have written records or offsets to the partition.
func (p *Partition) holds(t *facts.Transaction) bool {
	run := p.rules.run
	return p.seen != nil && slices.ContainsFunc(t.Sends, p.seen.IsTargetOf) ||
		slices.ContainsFunc(t.Commits, func(c *facts.Request) bool { return run.OffsetsPartition(run.GroupOf(c.Invoke)) == p.name })
}

// cannotEnd decides whether Kafka too would be unable to write to some partition that a transaction needs.
func (r *Rules) cannotEnd(t *facts.Transaction, at time.Duration) Grant {
	needed := append([]*Partition{r.For(r.run.CoordinatorOf(t.Client))}, r.targetsOf(t.Sends...)...)
	for _, c := range t.Commits {
		needed = append(needed, r.For(r.run.OffsetsPartition(r.run.GroupOf(c.Invoke))))
	}
	return anyUnwritable(needed, at)
}

func anyUnwritable(needed []*Partition, at time.Duration) Grant {
	for _, p := range needed {
		if granted := cmp.Or(p.withoutMinority(at), p.unserved(at)); granted.Granted() {
			return p.within(granted)
		}
	}
	return Grant{}
}

// postdated decides whether a transaction that its producer never ended can have a start that still lies in the future
// at a time. Its timeout counts from that start, which its coordinator's clock gave.
func (r *Rules) postdated(t *facts.Transaction, at time.Duration) Grant {
	for later := t; later != nil; later = later.Next {
		if slices.ContainsFunc(later.Ends, func(end *facts.Request) bool { return end.Outcome() == history.OK }) {
			return Grant{}
		}
	}
	for _, f := range r.account.Fired(fault.ClockJump) {
		from, until := max(f.From, t.Began), min(f.Until, at)
		if f.By <= 0 || from > until || until+f.By < at {
			continue
		}
		for _, id := range f.Brokers() {
			if r.For(r.run.CoordinatorOf(t.Client)).Evidence.mayHaveLed(id, from, until) {
				return grant(byTransactionTimeout, "the clock of its coordinator, broker %d, was %v ahead until %s, and the timeout "+
					"counts from the start that this clock gave", id, f.By, history.Seconds(until))
			}
		}
	}
	return Grant{}
}
