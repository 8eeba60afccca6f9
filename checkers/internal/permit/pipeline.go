package permit

import (
	"cmp"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
)

// NoOutput decides on an input that a pipeline processed, given its sends, of which the final log shows none.
func (g *Group) NoOutput(s *facts.GroupPartition, input facts.Observation, outputs []*facts.Send) Grant {
	run := g.rules.run
	for _, out := range outputs {
		var granted Grant
		if t := out.Transaction; out.Outcome() == history.OK && (t == nil || t.Outcome() != history.Fail) {
			granted = g.rules.For(run.Partition(out.Invoke.Topic, out.Done.Partition).TopicPartition).LostWrite(out, false)
		}
		if t := out.Transaction; !granted.Granted() && t != nil && t.Outcome() != history.OK && len(t.Commits) > 0 {
			granted = g.Overturned(t, false)
		}
		if granted.Granted() {
			return granted
		}
	}
	if granted := g.lateOffsets(run.End); granted.Granted() {
		return granted
	}
	for _, stall := range run.Stalls {
		if run.GroupOf(stall) == g.seen.Name {
			return g.rules.For(s.TopicPartition).Stuck(stall)
		}
	}
	return g.Unseen(s, input)
}

// SecondOutput decides on an input of which an exactly-once pipeline's output shows two results.
func (g *Group) SecondOutput(s *facts.GroupPartition, polls []facts.Observation, first, again *facts.Send) Grant {
	if slices.ContainsFunc(polls, func(poll facts.Observation) bool { return poll.Offset != polls[0].Offset }) {
		return grant(byDuplicate, "the log gave the input at two offsets, which is judged by itself")
	}
	since, at := min(first.Sent, again.Sent), max(first.Sent, again.Sent)
	if granted := cmp.Or(g.withoutOffsets(first), g.withoutOffsets(again), g.offsets.lossBetween(since, g.rules.run.End)); granted.Granted() {
		return granted
	}
	for _, poll := range polls {
		if granted := g.misled(s, s.OwnershipOf(poll.Entry), since); granted.Granted() {
			return granted
		}
	}
	for _, reset := range s.Resets {
		if reset.Seek.Reason == history.SeekOutOfRange && reset.Seek.Time <= at {
			if granted := g.rules.For(s.TopicPartition).lossBetween(LongAgo, reset.Seek.Time); granted.Granted() {
				return granted
			}
		}
	}
	return g.lateOffsets(at)
}

// withoutOffsets decides whether an output can have been committed without the offsets that went with it.
func (g *Group) withoutOffsets(out *facts.Send) Grant {
	t := out.Transaction
	if t == nil {
		return Grant{}
	}
	for _, p := range g.rules.targetsOf(out) {
		if granted := p.Exposed(out); granted.Granted() && t.Outcome() != history.OK {
			return granted
		}
	}
	return g.Overturned(t, true)
}

// misled decides on an ownership that began at an offset which Kafka may have given out though a higher was committed.
func (g *Group) misled(s *facts.GroupPartition, t *facts.Ownership, since time.Duration) Grant {
	if t == nil {
		return Grant{}
	}
	for _, read := range s.Reads {
		if read.Done.Life() != t.Member.Life || read.Done.Time < t.Assign.Time || t.Revoke != nil && read.Done.Time > t.Revoke.Time {
			continue
		}
		if granted := g.StaleRead(read.Request, false); granted.Granted() {
			return granted
		}
		if granted := g.LostCommit(history.Node{}, since, read); read.Done.Time > since && granted.Granted() {
			return granted
		}
	}
	return Grant{}
}

// lateOffsets permits a group's offsets to be out of step with its output, if a TxnOffsetCommit of the older protocol
// had gone unanswered by a time. It has no sequence number, so a later transaction takes it for its own.
func (g *Group) lateOffsets(by time.Duration) Grant {
	for _, c := range facts.Before(g.seen.Commits, by) {
		if t := c.Transaction; t != nil && t.Next != nil && t.IsUnfenced() && wentUnanswered(c) {
			return grant(byLateOffsets, "%s got no answer to the offsets that it sent at %s, and under transaction.version=1 "+
				"they can still land in a later transaction", t.Client, history.Seconds(c.Invoke.Time))
		}
	}
	return Grant{}
}

// cannotWrite permits a pipeline to stand still, if Kafka too could not take its output or begin its transactions.
func (g *Group) cannotWrite(at time.Duration) Grant {
	run := g.rules.run
	var needed []*Partition
	for _, m := range g.seen.Members {
		if m.Settings.ExactlyOnce {
			needed = append(needed, g.rules.For(run.CoordinatorOf(m.Client)))
		}
		for _, seen := range run.Partitions {
			if seen.Topic == m.Settings.Output {
				needed = append(needed, g.rules.For(seen.TopicPartition))
			}
		}
	}
	return anyUnwritable(needed, at)
}
