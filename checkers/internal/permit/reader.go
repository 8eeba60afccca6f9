package permit

import (
	"math"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/internal/event"
)

// Jump is a consumer's move to a record that is not the next.
type Jump struct {
	// Position is the claim that the log reached the offset before the consumer's position.
	Position Claim
	// Seek is the seek that the consumer made in between, or nil.
	Seek *history.Entry
	// To is the offset of the record that it got, At when it did.
	To int64
	At time.Duration
	// Served is the claim of the poll that gave that record.
	Served Claim
}

// Jump decides on a consumer that skipped or went back. Its own reason for a seek is not enough: the log must
// really have moved from under it.
func (p *Partition) Jump(j Jump) Permit {
	passed := func(s facts.Sighting) bool { return !p.MayHaveBeenGap(s.Offset, j.Served) }
	if j.Seek == nil || j.To < j.Seek.Offset || slices.ContainsFunc(facts.Between(p.seen.Log, j.Seek.Offset, j.To), passed) {
		return p.Corruption(j.At)
	}
	position := j.Position.Offset + 1
	if j.Seek.Reason == history.SeekOutOfRange && j.To > position && p.startPassed(position, j.Seek.Time) {
		return grant("retention", "the log's start had passed offset %d when %s asked for it at %s", position,
			j.Seek.Client, facts.Seconds(j.Seek.Time))
	}
	permit := p.Loss(j.Position)
	if !permit.Granted() && p.seen.Transactional {
		// The consumer can have gone on over markers and aborted records, which no poll shows.
		j.Position.Offset = max(j.Position.Offset, j.Seek.Offset)
		if j.Seek.Reason == history.SeekOutOfRange {
			j.Position.Offset = math.MaxInt64 - 1
		}
		permit = p.Loss(j.Position)
	}
	return permit
}

type startMove struct {
	to int64
	at time.Duration
}

// startPassed reports whether the log's start had moved past an offset by some time. Retention goes on after the
// final read, where only the cluster's events can deny it.
func (p *Partition) startPassed(offset int64, at time.Duration) bool {
	if p.seen.Final == nil || offset < p.seen.Start() || len(p.reigns) == 0 && at > p.seen.Final.Time {
		return true
	}
	return slices.ContainsFunc(p.starts, func(moved startMove) bool { return moved.to > offset && moved.at <= at })
}

// Phantom decides on a record that was read and never sent like that. A reader that checks CRCs sees none, even
// in a damaged log.
func (p *Partition) Phantom(s facts.Sighting) Permit {
	if p.rules.run.Client(s.Entry.Client).ChecksCRCs {
		return Permit{}
	}
	return p.Corruption(s.Entry.Time)
}

// StaleRead decides on an old answer from a node, after another had answered as leader.
func (p *Partition) StaleRead(answer *history.Entry) Permit {
	succeeded := func(g *reign) bool { return g.Broker != answer.Node && g.Epoch > answer.Epoch && g.from <= answer.Time }
	if len(p.reigns) > 0 && !slices.ContainsFunc(p.reigns, succeeded) {
		return Permit{}
	}
	return grant("a deposed leader", "broker %d goes on answering until it hears that it was replaced", answer.Node)
}

const byNoElectable = "no electable replica"

// Stuck decides on a client that made no progress after the faults were healed, on every node or on a majority.
func (p *Partition) Stuck(stall *history.Entry) Permit {
	if !p.rules.run.Client(stall.Client).ResetsOffset {
		return grant("auto.offset.reset=none", "%s may not choose a position by itself", stall.Client)
	}
	if permit := p.withoutMinority(stall.Time); permit.Granted() {
		return permit
	}
	permit := p.Unreadable(stall.Time)
	if g := p.rules.run.Group(p.rules.run.GroupOf(stall)); g != nil && !permit.Granted() {
		return p.rules.Group(g).stuck(stall)
	}
	return permit
}

// Unreadable decides whether Kafka too would be unable to serve the partition at a time.
func (p *Partition) Unreadable(at time.Duration) Permit {
	if permit := p.unserved(at); permit.Granted() {
		return permit
	}
	return p.hanging(at)
}

// unserved is Unreadable for a reader that open transactions do not stop.
func (p *Partition) unserved(at time.Duration) Permit {
	if state, known := p.stateAt(at); known && state.Leader == event.NoLeader {
		candidates := state.Electable(p.lastLeader(), p.topic.UncleanElections)
		if !slices.ContainsFunc(candidates, func(id int32) bool { return !p.rules.broker(id).isDown(at) }) {
			return grant(byNoElectable, "the partition has had no leader since %s, and brokers %v, which could be elected, are down",
				facts.Seconds(state.at), candidates)
		}
	}
	if permit := p.displaced(at); permit.Granted() {
		return permit
	}
	return p.Corruption(at)
}

// displaced permits a partition to lack a leader, or a full enough ISR, if one of its brokers runs on under an epoch
// that it has lost: a registration from its earlier life arrived while it was fenced. Kafka's never registers again.
func (p *Partition) displaced(at time.Duration) Permit {
	state, known := p.stateAt(at)
	if !known || state.Leader != event.NoLeader && len(state.ISR) >= min(p.topic.MinISR, len(state.Replicas)) {
		return Permit{}
	}
	for _, id := range state.Replicas {
		b := p.rules.broker(id)
		ended := LongAgo
		for _, end := range slices.Concat(b.crashes, b.exits) {
			if end <= at {
				ended = max(ended, end)
			}
		}
		// One process registers once, so a second registration since the last one ended is not its own.
		first, _ := firstIn(b.registrations, ended+1, at)
		if second, found := firstIn(b.registrations, first+1, at); first != never && found && !anyIn(b.starts, second, at) {
			return grant("a late registration", "at %s the controller took a registration from an earlier life of broker %d, which stays fenced until it is restarted", facts.Seconds(second), id)
		}
	}
	return Permit{}
}

// lastLeader holds the last known leader, if there was one.
func (p *Partition) lastLeader() []int32 {
	for _, c := range slices.Backward(p.changes) {
		if c.Leader != event.NoLeader {
			return []int32{c.Leader}
		}
	}
	return nil
}

// isDown reports whether a broker ended by itself, as it does on a disk error, and has not served since. One that a
// fault ended does not count, since healing starts it again.
func (b *broker) isDown(at time.Duration) bool {
	return slices.ContainsFunc(b.exits, func(exit time.Duration) bool { return exit <= at && !anyIn(b.starts, exit, at) })
}
