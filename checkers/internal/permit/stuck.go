package permit

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/fault"
)

var (
	byNoElectable      = declare("no electable replica", "PartitionChangeBuilder", nil)
	byTooFewReplicas   = declare("too few live replicas", "TopicConfig", nil)
	byLateRegistration = declare("a late registration", "BrokerLifecycleManager", nil)
	byDamagedEpoch     = declare("a damaged leader epoch", "AbstractFetcherThread", nil)
	byNoReset          = declare("auto.offset.reset=none", "ConsumerConfig", cureBy(
		"auto.offset.reset=earliest would have let the consumer choose a position and go on", consumer("auto.offset.reset", "earliest")))
)

// Stuck decides on a client that made no progress after the faults were healed, on every node or on a majority.
func (p *Partition) Stuck(stall *history.Line) Grant {
	if granted, known := p.stalls[stall]; known {
		return granted
	}
	g := p.rules.run.Group(p.rules.run.GroupOf(stall))
	readers := []*facts.Client{p.rules.run.Client(stall.Client)}
	if g != nil && len(g.Clients) > 0 {
		readers = g.Clients
	}
	granted := cmp.Or(p.withoutMinority(stall.Time), p.unserved(stall.Time))
	if !granted.Granted() && slices.ContainsFunc(readers, func(c *facts.Client) bool { return c.ReadsCommitted }) {
		granted = p.hanging(stall.Time)
	}
	if g != nil && !granted.Granted() {
		granted = p.rules.Group(g).stuck(stall)
	} else if g == nil {
		granted = cmp.Or(p.withoutPosition(stall.Life(), nil, stall.Time), granted)
	}
	if !granted.Granted() {
		granted = p.doubtStall(stall)
	}
	p.stalls[stall] = granted
	return granted
}

// doubtStall holds a stall in doubt if a fault can have kept a broker out in a way that only its own events would show.
func (p *Partition) doubtStall(stall *history.Line) Grant {
	at, needed := stall.Time, []*Partition{p}
	if name := p.rules.run.GroupOf(stall); name != "" {
		needed = append(needed, p.rules.For(p.rules.run.OffsetsPartition(name)))
	}
	for _, p := range needed {
		state, known := p.Changes.At(at)
		if known && (!p.rules.account.Polled || state.Leader != event.NoLeader && len(state.ISR) >= min(p.topic.MinISR, len(state.Replicas))) {
			continue
		}
		for _, f := range p.rules.account.Faults {
			isOut := func(id int32) bool {
				return !known || slices.Contains(state.Replicas, id) && !slices.Contains(state.ISR, id)
			}
			if !f.Overlaps(LongAgo, at) || !slices.ContainsFunc(f.Brokers(), isOut) {
				continue
			}
			heldUp := func(other *fold.Fault) bool {
				return other.Verb == fault.Delay && other.Overlaps(f.From-other.By, f.From)
			}
			if f.Traits().Crashes && slices.ContainsFunc(p.rules.account.Faults, heldUp) ||
				!known && (f.Verb == fault.DiskFull || f.Traits().Crashes && f.Overlaps(at, at) && len(p.rules.minorityAt(at)) > 0) {
				return Grant{Doubt: fmt.Sprintf("%s gave up at %s, and the history cannot show whether the %s at %s kept a broker from serving %s.",
					cmp.Or(stall.Client, "A client"), history.Seconds(at), f.Verb, history.Seconds(f.From), p.name.Name())}
			}
		}
	}
	return Grant{}
}

// withoutPosition permits a consumer that may not choose a position to stand still, if it never had one, or the log
// has moved from under it. It has an ownership if it is in a group, and must then have been told of no commit.
func (p *Partition) withoutPosition(reader history.Life, t *facts.Ownership, at time.Duration) Grant {
	if p.rules.run.Client(reader.Client).ResetsOffset {
		return Grant{}
	}
	granted := p.grant(byNoReset, "%s may not choose a position by itself", reader.Client)
	for _, e := range slices.Backward(p.rules.run.Consumption) {
		if e.Time > at || e.Life() != reader || e.TopicPartition() != p.name {
			continue
		}
		if e.Type != history.OK {
			break
		}
		position := facts.Position(e)
		last := Claim{Offset: position - 1, Written: LongAgo, Asked: LongAgo, Answered: e.Time, Committed: true}
		if p.startPassed(position, at) || p.Loss(last).Granted() {
			return granted
		}
		return Grant{}
	}
	if t != nil && (t.Told == nil || t.Told.Offset >= 0) {
		return Grant{}
	}
	return granted
}

// Unreadable decides whether Kafka too would be unable to serve the partition at a time.
func (p *Partition) Unreadable(at time.Duration) Grant { return cmp.Or(p.unserved(at), p.hanging(at)) }

// unserved is Unreadable for a reader that open transactions do not stop.
func (p *Partition) unserved(at time.Duration) Grant {
	if state, known := p.Changes.At(at); known && state.Leader == event.NoLeader {
		candidates := state.Electable(p.lastLeader(), p.topic.UncleanElections)
		if !slices.ContainsFunc(candidates, func(id int32) bool { return !p.rules.isDown(id, at) }) {
			return p.grant(byNoElectable, "the partition has had no leader since %s, and brokers %v, which could be elected, are down",
				history.Seconds(state.At), candidates)
		}
	}
	return cmp.Or(p.displaced(at), p.Corruption(at), p.withDamagedEpochs(at))
}

// displaced permits a partition to lack a leader, or a full enough ISR, for want of brokers that run on under an epoch
// that they have lost.
func (p *Partition) displaced(at time.Duration) Grant {
	state, known := p.Changes.At(at)
	needed := state.Replicas
	isOut := func(id int32) bool { return p.rules.isDown(id, at) || p.rules.displacedAt(id, at) != fold.Never }
	if state.Leader == event.NoLeader {
		needed = state.Electable(p.lastLeader(), p.topic.UncleanElections)
	}
	leaderless := state.Leader == event.NoLeader && !slices.ContainsFunc(needed, func(id int32) bool { return !isOut(id) })
	if !known || !leaderless && !state.LacksReplicas(p.topic.MinISR, isOut) {
		return Grant{}
	}
	for _, id := range state.Replicas {
		if second := p.rules.displacedAt(id, at); second != fold.Never {
			return p.grant(byLateRegistration, "at %s the controller took a registration from an earlier life of broker %d, which stays fenced until it is restarted", history.Seconds(second), id)
		}
	}
	return Grant{}
}

// withDamagedEpochs permits an ISR to stay too small for want of followers that have recovered a batch with a damaged leader
// epoch. No checksum covers that field. The follower fetches with an epoch that its leader has never had, is told that it is
// out of range, and tries the same again (LogSegment.recover, Partition.readRecords, AbstractFetcherThread).
func (p *Partition) withDamagedEpochs(at time.Duration) (granted Grant) {
	state, known := p.Changes.At(at)
	isOut := func(id int32) bool {
		b := p.rules.account.Broker(id)
		return !slices.Contains(state.ISR, id) && slices.ContainsFunc(p.rules.account.Fired(fault.Corrupt), func(f *fold.Fault) bool {
			isHere := f.Topic == p.name.Topic && f.Partition == p.name.Partition && slices.Contains(f.InEpoch, id)
			return isHere && b.Starts.Any(f.From, at) && !b.Wipes.Any(f.From, at)
		})
	}
	if known && state.Leader != event.NoLeader && slices.ContainsFunc(state.Replicas, isOut) && state.LacksReplicas(p.topic.MinISR, isOut) {
		return p.grant(byDamagedEpoch, "the ISR %v is too small without a follower whose log has a damaged leader epoch, and which can never catch up", state.ISR)
	}
	return Grant{}
}

// displacedAt is when a registration from an earlier life took the place of the broker that runs at a time, or else
// fold.Never. One process registers once, and Kafka's never does so again, so a second is not its own.
func (r *Rules) displacedAt(id int32, at time.Duration) time.Duration {
	b, ended := r.account.Broker(id), LongAgo
	for _, end := range slices.Concat(b.Crashes, b.Exits) {
		if end <= at {
			ended = max(ended, end)
		}
	}
	first := b.Registrations.First(ended+1, at)
	if ended == LongAgo || first == fold.Never {
		return fold.Never
	}
	if second := b.Registrations.First(first+1, at); !b.Starts.Any(second, at) {
		return second
	}
	return fold.Never
}

// isDown reports whether a broker halted on a disk that was full or had been damaged, and has not served since. One
// that halts for no such reason has a bug, and one that a fault ended is started again by healing.
func (r *Rules) isDown(id int32, at time.Duration) bool {
	b := r.account.Broker(id)
	halts := b.Halts[:sort.Search(len(b.Halts), func(i int) bool { return b.Halts[i] > at })]
	if len(halts) == 0 || b.Starts.Any(halts[len(halts)-1], at) {
		return false
	}
	halt := halts[len(halts)-1]
	return r.account.FaultOn(fault.BrokerName(id), fault.DiskFull, halt) != nil ||
		slices.ContainsFunc(r.account.Fired(fault.Corrupt), func(f *fold.Fault) bool {
			return f.From <= halt && slices.Contains(f.Brokers(), id) && !b.Wipes.Any(f.From, halt)
		})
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
	lives := func(id int32) bool { return !isDead(id) && !p.rules.isDown(id, at) }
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
