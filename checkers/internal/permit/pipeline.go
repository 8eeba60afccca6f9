package permit

import (
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
)

// NoOutput decides on an input that a pipeline processed, given its sends, of which the final log shows none.
func (g *Group) NoOutput(s *facts.Share, input facts.Sighting, outputs []*facts.Send) Permit {
	run := g.rules.run
	for _, out := range outputs {
		var permit Permit
		if t := out.Transaction; out.Outcome() == history.OK && (t == nil || t.Outcome() != history.Fail) {
			permit = g.rules.For(run.Partition(out.Invoke.Topic, out.Done.Partition).TopicPartition).LostWrite(out, false)
		}
		if t := out.Transaction; !permit.Granted() && t != nil && t.Outcome() != history.OK && len(t.Commits) > 0 {
			permit = g.Overturned(t, false)
		}
		if permit.Granted() {
			return permit
		}
	}
	if permit := g.lateOffsets(run.End); permit.Granted() {
		return permit
	}
	for _, stall := range run.Stalls {
		if run.GroupOf(stall) == g.seen.Name {
			return g.rules.For(s.TopicPartition).Stuck(stall)
		}
	}
	return g.Unseen(s, input)
}

// SecondOutput decides on an input of which an exactly-once pipeline's output shows two results.
func (g *Group) SecondOutput(s *facts.Share, polls []facts.Sighting, first, again *facts.Send) Permit {
	if slices.ContainsFunc(polls, func(poll facts.Sighting) bool { return poll.Offset != polls[0].Offset }) {
		return grant("a duplicate", "the log gave the input at two offsets, which is judged by itself")
	}
	for _, out := range []*facts.Send{first, again} {
		if permit := g.withoutOffsets(out); permit.Granted() {
			return permit
		}
	}
	since, at := min(first.Sent, again.Sent), max(first.Sent, again.Sent)
	if permit := g.home.lossBetween(since, g.rules.run.End); permit.Granted() {
		return permit
	}
	for _, poll := range polls {
		if permit := g.misled(s, s.TenureOf(poll.Entry), since); permit.Granted() {
			return permit
		}
	}
	for _, reset := range s.Resets {
		if reset.Seek.Reason == history.SeekOutOfRange && reset.Seek.Time <= at {
			if permit := g.rules.For(s.TopicPartition).lossBetween(LongAgo, reset.Seek.Time); permit.Granted() {
				return permit
			}
		}
	}
	return g.lateOffsets(at)
}

// withoutOffsets decides whether an output can have been committed without the offsets that went with it.
func (g *Group) withoutOffsets(out *facts.Send) Permit {
	t := out.Transaction
	if t == nil {
		return Permit{}
	}
	if t.Outcome() != history.OK {
		for _, seen := range g.rules.run.Partitions {
			if !seen.IsTargetOf(out) {
				continue
			}
			if permit := g.rules.For(seen.TopicPartition).Exposed(out); permit.Granted() {
				return permit
			}
		}
	}
	return g.Overturned(t, true)
}

// misled decides on a tenure that began at an offset which Kafka may have given out though a higher was committed.
func (g *Group) misled(s *facts.Share, t *facts.Tenure, since time.Duration) Permit {
	if t == nil {
		return Permit{}
	}
	for _, read := range s.Reads {
		if facts.ProcessOf(read.Done) != t.Member.Process || read.Done.Time < t.Assign.Time || t.Revoke != nil && read.Done.Time > t.Revoke.Time {
			continue
		}
		if permit := g.StaleRead(read.Request, false); permit.Granted() {
			return permit
		}
		if permit := g.LostCommit(0, since, read); read.Done.Time > since && permit.Granted() {
			return permit
		}
	}
	return Permit{}
}

// lateOffsets permits a group's offsets to be out of step with its output, if a TxnOffsetCommit of the older protocol
// had gone unanswered by a time. It has no sequence number, so a later transaction takes it for its own.
func (g *Group) lateOffsets(by time.Duration) Permit {
	for _, c := range facts.Before(g.seen.Commits, by) {
		if t := c.Transaction; t != nil && t.Next != nil && t.IsUnfenced() && wentUnanswered(c) {
			return grant("a late offset commit", "%s got no answer to the offsets that it sent at %s, and under transaction.version=1 "+
				"they can still land in a later transaction", t.Client, facts.Seconds(c.Invoke.Time))
		}
	}
	return Permit{}
}

// cannotWrite permits a pipeline to stand still, if Kafka too could not take its output or begin its transactions.
func (g *Group) cannotWrite(at time.Duration) Permit {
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
