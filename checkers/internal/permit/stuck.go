package permit

import (
	"cmp"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/fault"
)

var (
	byNoElectable      = declare("no electable replica", "PartitionChangeBuilder", nil)
	byTooFewReplicas   = declare("too few live replicas", "TopicConfig", nil)
	byLateRegistration = declare("a late registration", reasoning, nil)
	byNoReset          = declare("auto.offset.reset=none", "ConsumerConfig", cureBy(
		"auto.offset.reset=earliest would have let the consumer choose a position and go on", consumer("auto.offset.reset", "earliest")))
)

// Stuck decides on a client that made no progress after the faults were healed, on every node or on a majority.
func (p *Partition) Stuck(stall *history.Entry) Grant {
	if !p.rules.run.Client(stall.Client).ResetsOffset {
		return p.grant(byNoReset, "%s may not choose a position by itself", stall.Client)
	}
	granted := cmp.Or(p.withoutMinority(stall.Time), p.Unreadable(stall.Time))
	if g := p.rules.run.Group(p.rules.run.GroupOf(stall)); g != nil && !granted.Granted() {
		return p.rules.Group(g).stuck(stall)
	}
	return granted
}

// Unreadable decides whether Kafka too would be unable to serve the partition at a time.
func (p *Partition) Unreadable(at time.Duration) Grant { return cmp.Or(p.unserved(at), p.hanging(at)) }

// unserved is Unreadable for a reader that open transactions do not stop.
func (p *Partition) unserved(at time.Duration) Grant {
	if state, known := p.Changes.At(at); known && state.Leader == event.NoLeader {
		candidates := state.Electable(p.lastLeader(), p.topic.UncleanElections)
		if !slices.ContainsFunc(candidates, func(id int32) bool { return !isDown(p.rules.account.Broker(id), at) }) {
			return p.grant(byNoElectable, "the partition has had no leader since %s, and brokers %v, which could be elected, are down",
				history.Seconds(state.At), candidates)
		}
	}
	return cmp.Or(p.displaced(at), p.Corruption(at))
}

// displaced permits a partition to lack a leader, or a full enough ISR, if one of its brokers runs on under an epoch
// that it has lost: a registration from its earlier life arrived while it was fenced. Kafka's never registers again.
func (p *Partition) displaced(at time.Duration) Grant {
	state, known := p.Changes.At(at)
	if !known || state.Leader != event.NoLeader && len(state.ISR) >= min(p.topic.MinISR, len(state.Replicas)) {
		return Grant{}
	}
	for _, id := range state.Replicas {
		b := p.rules.account.Broker(id)
		ended := LongAgo
		for _, end := range slices.Concat(b.Crashes, b.Exits) {
			if end <= at {
				ended = max(ended, end)
			}
		}
		// One process registers once, so a second registration since the last one ended is not its own.
		first := b.Registrations.First(ended+1, at)
		if second := b.Registrations.First(first+1, at); first != fold.Never && second != fold.Never && !b.Starts.Any(second, at) {
			return p.grant(byLateRegistration, "at %s the controller took a registration from an earlier life of broker %d, which stays fenced until it is restarted", history.Seconds(second), id)
		}
	}
	return Grant{}
}

// lastLeader holds the last known leader, if there was one.
func (p *Partition) lastLeader() []int32 {
	for _, c := range slices.Backward(p.Changes) {
		if c.Leader != event.NoLeader {
			return []int32{c.Leader}
		}
	}
	return nil
}

// isDown reports whether a broker ended by itself, as it does on a disk error, and has not served since. One that a
// fault ended does not count, since healing starts it again.
func isDown(b *fold.Node, at time.Duration) bool {
	return slices.ContainsFunc(b.Exits, func(exit time.Duration) bool { return exit <= at && !b.Starts.Any(exit, at) })
}

// withoutMinority decides whether Kafka too would refuse an acks=all write at a time when only a majority was healed.
func (p *Partition) withoutMinority(at time.Duration) Grant {
	state, known := p.Changes.At(at)
	dead := p.rules.minorityAt(at)
	if !known || len(dead) == 0 {
		return Grant{}
	}
	isDead := func(id int32) bool { return slices.Contains(dead, id) }
	if state.LacksReplicas(p.topic.MinISR, isDead) {
		return p.grant(byTooFewReplicas, "brokers %v were kept down, which left fewer of the replicas %v than min.insync.replicas",
			dead, state.Replicas)
	}
	candidates := state.Electable(p.lastLeader(), p.topic.UncleanElections)
	lives := func(id int32) bool { return !isDead(id) && !isDown(p.rules.account.Broker(id), at) }
	if state.Leader == event.NoLeader && !slices.ContainsFunc(candidates, lives) {
		return p.grant(byNoElectable, "the partition has had no leader since %s, and brokers %v, which could be elected, were kept down",
			history.Seconds(state.At), candidates)
	}
	return Grant{}
}

// minorityAt lists the brokers that were killed once the workload had ended, and let go no sooner than a time.
func (r *Rules) minorityAt(at time.Duration) (dead []int32) {
	for _, f := range r.account.Fired(fault.Kill) {
		if f.Undone && f.From >= r.run.Header.Duration && f.Overlaps(at, at) {
			dead = append(dead, f.Brokers()...)
		}
	}
	return dead
}
