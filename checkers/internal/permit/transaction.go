package permit

import (
	"math"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
)

const byLateEnd = "KAFKA-17754"

// Exposed decides whether Kafka may have committed a record that its producer had not asked to commit.
func (p *Partition) Exposed(s *facts.Send) Permit {
	t := s.Transaction
	if t.IsUnfenced() && s.Outcome() == history.Unknown && t.Next != nil {
		return grant("a late produce", "%s got no answer for the record, and under transaction.version=1 it can still land in a later transaction", t.Client)
	}
	return p.overturned(t, false)
}

// Hidden decides whether Kafka may have aborted a record that its producer had asked to commit.
func (p *Partition) Hidden(s *facts.Send) Permit { return p.overturned(s.Transaction, true) }

// Overturned decides whether Kafka may have aborted, or else committed, a transaction's offsets against its
// producer's will.
func (g *Group) Overturned(t *facts.Transaction, aborted bool) Permit {
	return g.home.overturned(t, aborted)
}

// overturned decides whether a transaction can have met another end in this partition than the one it was given: by
// an earlier transaction's request, by a coordinator that forgot it, or because its marker was lost.
func (p *Partition) overturned(t *facts.Transaction, aborted bool) Permit {
	if t == nil {
		return Permit{}
	}
	if permit := lateEnd(t, aborted); permit.Granted() {
		return permit
	}
	if permit := p.rules.forgot(t); permit.Granted() {
		return permit
	}
	return p.lostMarker(t)
}

// lateEnd looks for an earlier transaction's request to abort, or else to commit, that can still have been on its way.
func lateEnd(t *facts.Transaction, abort bool) Permit {
	for earlier := t.Previous; earlier != nil && earlier.IsUnfenced(); earlier = earlier.Previous {
		for _, end := range earlier.Ends {
			if end.Invoke.Abort == abort && wentUnanswered(end) {
				return grant(byLateEnd, "%s got no answer to the EndTxn that it sent at %s, and under transaction.version=1 "+
					"that request can still end a later transaction", t.Client, facts.Seconds(end.Invoke.Time))
			}
		}
	}
	return Permit{}
}

// wentUnanswered tells a request that may still be on its way from one whose coordinator answered that it did not know.
func wentUnanswered(r *facts.Request) bool {
	return r.Done == nil || r.Done.Type == history.Unknown && r.Done.Reason != "NOT_COORDINATOR" && r.Done.Reason != "COORDINATOR_NOT_AVAILABLE"
}

// forgot decides whether the coordinator can have lost a transaction's state before it had written every marker. It
// had once it ended a later transaction.
func (r *Rules) forgot(t *facts.Transaction) Permit {
	until := r.run.End
	for later := t.Next; later != nil && until == r.run.End; later = later.Next {
		if n := len(later.Ends); n > 0 && later.Ends[n-1].Outcome() == history.OK {
			until = later.Ends[n-1].Done.Time
		}
	}
	return r.For(r.run.CoordinatorOf(t.Client)).lossBetween(t.Began, until)
}

// lostMarker decides whether the partition can have lost a transaction's marker, which stands below whatever the
// producer wrote to it next.
func (p *Partition) lostMarker(t *facts.Transaction) Permit {
	if p.seen == nil {
		return p.lossBetween(t.Began, p.rules.run.End)
	}
	c := Claim{Offset: math.MaxInt64 - 1, Written: t.Began, Asked: t.Began, Answered: p.rules.run.End, Committed: true}
	for later := t.Next; later != nil; later = later.Next {
		if i := slices.IndexFunc(later.Sends, func(s *facts.Send) bool { return s.Outcome() == history.OK && p.seen.IsTargetOf(s) }); i >= 0 {
			c.Offset = later.Sends[i].Done.Offset
			break
		}
	}
	return p.Loss(c)
}

// PassedAsAborted permits a read_committed poll to pass records of the final log whose transactions had aborted. Once
// such a marker is lost, the producer's next one decides the records, and can commit them.
func (p *Partition) PassedAsAborted(poll *history.Entry, offsets []int64) Permit {
	var permit Permit
	for _, offset := range offsets {
		final, _ := p.seen.At(offset)
		send := final.Send
		if !poll.ReadCommitted || send == nil || send.Invoke.Time > poll.Time || send.Transaction == nil || send.Transaction.Outcome() == history.OK {
			return Permit{}
		}
		if permit = p.lostMarker(send.Transaction); !permit.Granted() {
			return Permit{}
		}
	}
	return permit
}

// hanging permits a transaction to stay open in the partition for good, which stops every read_committed reader.
func (p *Partition) hanging(at time.Duration) Permit {
	for _, t := range p.rules.run.Transactions {
		if !p.holds(t) {
			continue
		}
		permit := p.rules.forgot(t)
		if !permit.Granted() {
			permit = p.lostMarker(t)
		}
		if !permit.Granted() && (t.Next == nil || t.Next.Next == nil) {
			permit = p.rules.cannotEnd(t, at)
		}
		if !permit.Granted() {
			permit = p.rules.postdated(t, at)
		}
		if permit.Granted() {
			permit.Because = "a transaction of " + t.Client + " can have been left open, since " + permit.Because
			return permit
		}
	}
	return Permit{}
}

// holds reports whether a transaction can have written records or offsets to the partition.
func (p *Partition) holds(t *facts.Transaction) bool {
	run := p.rules.run
	return p.seen != nil && slices.ContainsFunc(t.Sends, p.seen.IsTargetOf) ||
		slices.ContainsFunc(t.Commits, func(c *facts.Request) bool { return run.HomeOf(run.GroupOf(c.Invoke)) == p.name })
}

// cannotEnd decides whether Kafka too would be unable to write to some partition that a transaction needs.
func (r *Rules) cannotEnd(t *facts.Transaction, at time.Duration) Permit {
	needed := []*Partition{r.For(r.run.CoordinatorOf(t.Client))}
	for _, seen := range r.run.Partitions {
		if slices.ContainsFunc(t.Sends, seen.IsTargetOf) {
			needed = append(needed, r.For(seen.TopicPartition))
		}
	}
	for _, c := range t.Commits {
		needed = append(needed, r.For(r.run.HomeOf(r.run.GroupOf(c.Invoke))))
	}
	return anyUnwritable(needed, at)
}

func anyUnwritable(needed []*Partition, at time.Duration) Permit {
	for _, p := range needed {
		permit := p.withoutMinority(at)
		if !permit.Granted() {
			permit = p.unserved(at)
		}
		if permit.Granted() {
			permit.Because = "in " + p.name.Name() + ", " + permit.Because
			return permit
		}
	}
	return Permit{}
}

// passedUnseen permits a group to miss a record at an offset that held a marker or an aborted record when the group
// went by. No poll shows those, so the claim is that of the leader that served the group's nearest poll below.
func (g *Group) passedUnseen(p *Partition, offset int64) Permit {
	if !p.seen.Transactional {
		return Permit{}
	}
	c := Claim{Written: LongAgo, Asked: LongAgo, Answered: g.rules.run.End, Committed: true}
	for _, s := range slices.Backward(facts.Between(p.seen.Sightings, 0, offset)) {
		if s.Entry.Op == history.OpPoll && g.seen.Member(s.Entry) != nil {
			c = ClaimOf(g.pollsAt(p, s.Offset)[0])
			break
		}
	}
	c.Offset = offset
	return p.Loss(c)
}

// MayHaveBeenGap reports whether a poll can have found a marker or an aborted record at an offset where another
// report has a record: one of the two came from a log that Kafka may have given up.
func (p *Partition) MayHaveBeenGap(offset int64, poll Claim) bool {
	if !p.seen.Transactional {
		return false
	}
	poll.Offset = offset
	return p.Loss(poll).Granted() || p.Withdrawn(facts.Between(p.seen.Sightings, offset, offset+1)).Granted()
}
