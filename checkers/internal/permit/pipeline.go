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
	for _, c := range s.Commits {
		held := slices.ContainsFunc(outputs, func(out *facts.Send) bool { return out.Transaction == c.Transaction })
		if granted := lateOffsets(c); granted.Granted() && held && c.Offset > input.Offset {
			return granted
		}
	}
	if stall := g.stallIn(s); stall != nil && (len(s.Reads) == 0 || s.Reads[len(s.Reads)-1].Offset <= input.Offset) {
		return g.rules.For(s.TopicPartition).Stuck(stall)
	}
	return g.Unseen(s, input)
}

// SecondOutput decides on a further output of an exactly-once pipeline for one input, given the earlier ones in order.
// Each needs a cause of its own, so it is held against the last that was made from the same offset and had no excuse.
func (g *Group) SecondOutput(s *facts.GroupPartition, polls []facts.Observation, earlier []*facts.Send, again *facts.Send) Grant {
	input, polled := inputOf(polls, earlier, again)
	if !polled {
		return Grant{}
	}
	granted := grant(byDuplicate, "the log gave the input at two offsets, which is judged by itself")
	for _, first := range slices.Backward(earlier) {
		before, polled := inputOf(polls, earlier, first)
		if !polled {
			return Grant{}
		}
		if before.Offset != input.Offset {
			continue
		}
		if granted = g.withoutOffsets(first); !granted.Granted() {
			return cmp.Or(g.exposed(again), g.readAgain(s, before, input, first, again))
		}
	}
	return granted
}

// inputOf is the poll, of those of its input, that an output was made from. One poll can hold the input more than once,
// and its copies then have their outputs in order.
func inputOf(polls []facts.Observation, outputs []*facts.Send, out *facts.Send) (input facts.Observation, polled bool) {
	var copies []facts.Observation
	for _, poll := range polls {
		switch e := poll.Entry; {
		case e.Life() != out.Invoke.Life() || e.Time > out.Sent:
		case len(copies) == 0 || e.Time > copies[0].Entry.Time:
			copies = []facts.Observation{poll}
		case e.Time == copies[0].Entry.Time:
			copies = append(copies, poll)
		}
	}
	for _, other := range outputs {
		if len(copies) > 1 && other.Order < out.Order && other.Producer == out.Producer && other.Sent >= copies[0].Entry.Time {
			copies = copies[1:]
		}
	}
	if len(copies) == 0 {
		return input, false
	}
	return copies[0], true
}

// readAgain decides whether two transactions can each have committed the offsets for one input.
func (g *Group) readAgain(s *facts.GroupPartition, before, input facts.Observation, first, again *facts.Send) Grant {
	until := max(offsetsStoredBy(first), offsetsStoredBy(again))
	if granted := g.offsets.lossBetween(first.Sent, until); granted.Granted() {
		return granted
	}
	if granted := g.committedByTwo(s, before.Entry.Time, until); granted.Granted() {
		return granted
	}
	for _, read := range s.Reads {
		// Whoever was told to begin at the input or below can also have committed that, for another member to find.
		if read.Offset > input.Offset || g.seen.Member(read.Done) == nil || read.Done.Time < first.Sent || read.Done.Time > input.Entry.Time {
			continue
		}
		if granted := g.misled(s, first, read); granted.Granted() {
			return granted
		}
	}
	for _, t := range s.OwnershipsBy(input.Entry.Time) {
		if seek := seekBack(t.Forced, before, input.Entry.Time); seek != nil {
			p := g.rules.For(s.TopicPartition)
			if granted := cmp.Or(g.cutBelow(p, input.Offset+1, seek.Time), p.startFellBack(seek, input.Offset+1)); granted.Granted() {
				return granted
			}
		}
	}
	return Grant{}
}

// offsetsStoredBy is when the coordinator had taken the offsets that went with an output, if it did.
func offsetsStoredBy(out *facts.Send) time.Duration {
	if t := out.Transaction; t != nil && len(t.Commits) > 0 && t.Commits[len(t.Commits)-1].Outcome() == history.OK {
		return t.Commits[len(t.Commits)-1].Done.Time
	}
	return out.Sent
}

// withoutOffsets decides whether an output can have been committed without the offsets that went with it.
func (g *Group) withoutOffsets(out *facts.Send) Grant {
	if out.Transaction == nil {
		return Grant{}
	}
	return cmp.Or(g.exposed(out), g.rules.lateEnd(out.Transaction, true), g.rules.forgot(out.Transaction))
}

// exposed decides whether an output can show although its transaction did not commit.
func (g *Group) exposed(out *facts.Send) (granted Grant) {
	if t := out.Transaction; t != nil && t.Outcome() != history.OK {
		for _, p := range g.rules.targetsOf(out) {
			granted = cmp.Or(granted, p.Exposed(out))
		}
	}
	return granted
}

// misled decides on a read whose offset Kafka may have given out, though a higher went with an output.
func (g *Group) misled(s *facts.GroupPartition, out *facts.Send, read facts.GroupOffset) Grant {
	seemsDeposed := out.Transaction != nil && slices.ContainsFunc(out.Transaction.Commits, func(c *facts.Request) bool {
		return c.Outcome() == history.OK && c.Done.Node.Differs(read.Done.Node)
	})
	if granted := cmp.Or(g.StaleRead(read.Request, seemsDeposed), g.LostCommit(s, out.Sent, nil, read)); granted.Granted() {
		return granted
	}
	for _, c := range s.Commits {
		if granted := lateOffsets(c); granted.Granted() && c.Offset == read.Offset && c.Invoke.Time <= read.Done.Time {
			return granted
		}
	}
	return Grant{}
}

// lateOffsets permits a commit to take effect with a later transaction, if it went unanswered under the older protocol.
// It has no sequence number, so that transaction takes it for its own.
func lateOffsets(c facts.GroupOffset) Grant {
	if t := c.Transaction; t != nil && t.Next != nil && t.IsUnfenced() && wentUnanswered(c.Request) {
		return grant(byLateOffsets, "%s got no answer to the offsets that it sent at %s, and under transaction.version=1 "+
			"they can still land in a later transaction", t.Client, history.Seconds(c.Invoke.Time))
	}
	return Grant{}
}

// cannotWrite permits a pipeline to stand still, if Kafka too could not take its output, or begin the transactions of
// any client that reads the partition.
func (g *Group) cannotWrite(stall *history.Line) Grant {
	run := g.rules.run
	var granted Grant
	for _, c := range g.seen.Clients {
		if !mustRead(c, stall) {
			continue
		}
		var needed []*Partition
		if c.ExactlyOnce {
			needed = append(needed, g.rules.For(run.CoordinatorOf(c.Name)))
		}
		for _, seen := range run.Partitions {
			if seen.Topic == c.Output {
				needed = append(needed, g.rules.For(seen.TopicPartition))
			}
		}
		if granted = anyUnwritable(needed, stall.Time); !granted.Granted() {
			break
		}
	}
	return granted
}
