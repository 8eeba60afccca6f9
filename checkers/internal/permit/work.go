package permit

import (
	"math"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
)

var (
	// The setting alone is no cure: the application must also move its commit.
	byAutoCommit = declare("enable.auto.commit=true", "run: early-commit", cureBy(
		"enable.auto.commit=false, with a commit after the work, would have had the next owner process these records"))
	byHandOff       = declare("hand-off", "KafkaConsumer", nil)
	byResetToLatest = declare("auto.offset.reset=latest", "ConsumerConfig", cureBy(
		"auto.offset.reset=earliest would have begun at the start of the log", consumer("auto.offset.reset", "earliest")))
)

// pollsAt lists the group's polls of an offset, in order of time.
func (g *Group) pollsAt(p *Partition, offset int64) []facts.Observation {
	if p.seen == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(p.seen.Observed(offset)), func(s facts.Observation) bool { return !g.seen.WasGiven(s) })
}

// Unseen decides on a record of the final log that the group never processed.
func (g *Group) Unseen(s *facts.GroupPartition, record facts.Observation) Grant {
	p := g.rules.For(s.TopicPartition)
	for _, poll := range g.pollsAt(p, record.Offset) {
		granted := g.abandoned(s, poll)
		if poll.Record.ID != record.Record.ID {
			// The group passed this offset in a log that was cut afterwards.
			granted = p.Loss(ClaimOf(poll))
		}
		if granted.Granted() {
			return granted
		}
	}
	if granted := g.passedUnseen(p, record.Offset); granted.Granted() {
		return granted
	}
	if granted := g.passedAsAborted(p, record); granted.Granted() {
		return granted
	}
	for _, reset := range s.Resets {
		if granted := g.resetPast(p, reset, record); granted.Granted() {
			return granted
		}
	}
	if stall := g.stallIn(s); stall != nil && record.Offset > s.Reached {
		return p.Stuck(stall)
	}
	return p.Corruption(fold.Never)
}

// abandoned permits the loss of a record that a member handed to its worker and committed, and then died with.
func (g *Group) abandoned(s *facts.GroupPartition, poll facts.Observation) Grant {
	t := s.OwnershipOf(poll.Entry)
	if t == nil || !t.Member.Settings.HandOff || t.Committed <= poll.Offset {
		return Grant{}
	}
	until := g.rules.run.EndOf(s.Topic)
	if t.Member.Successor != nil {
		until = t.Member.Successor.Time
	}
	died := g.rules.account.Node(t.Member.Client).Crashes.First(poll.Entry.Time, until)
	if died == fold.Never {
		return Grant{}
	}
	by := byHandOff
	if t.Member.Settings.AutoCommit {
		by = byAutoCommit
	}
	return grant(by, "%s committed offset %d while its worker still held the record, and ended at %s", t.Member.Client, t.Committed, history.Seconds(died))
}

// stallIn is the group's failure to drain a partition, or nil.
func (g *Group) stallIn(s *facts.GroupPartition) *history.Line {
	for _, stall := range g.rules.run.Stalls {
		if g.rules.run.GroupOf(stall) == g.seen.Name && (stall.Topic == "" || stall.TopicPartition() == s.TopicPartition) {
			return stall
		}
	}
	return nil
}

// resetPast permits the skipping of a record by a member that had no usable position and went to one end of the log.
func (g *Group) resetPast(p *Partition, r facts.Reset, record facts.Observation) Grant {
	seek, offset := r.Seek, record.Offset
	if offset >= seek.Offset {
		return Grant{}
	}
	if granted := p.passedBy(offset, seek.Time); granted.Granted() {
		return granted.after("%s looked for a position, and ", seek.Client)
	}
	if record.Send != nil && record.Send.Sent > seek.Time {
		// The member was given an end of a log that held something else there.
		return p.Loss(ClaimOf(facts.Observation{Offset: offset, Entry: seek}))
	}
	if !p.rules.run.Client(seek.Client).ResetsToLatest {
		return Grant{}
	}
	if seek.Reason == history.SeekStart {
		if (offset > r.Reached || g.reachedOnlyBefore(p, record, seek.Time)) && (r.Ownership == nil || r.Ownership.BeganAsTold()) {
			return p.grant(byResetToLatest, "%s found no committed offset at %s, and began at offset %d", seek.Client, history.Seconds(seek.Time), seek.Offset)
		}
		return Grant{}
	}
	position := r.Reached + 1
	if r.From != nil {
		position = facts.Position(r.From)
	}
	if offset >= position && p.startPassed(position, seek.Time) {
		return p.grant(byResetToLatest, "retention had passed the position of %s at %s, and it went on at offset %d", seek.Client, history.Seconds(seek.Time), seek.Offset)
	}
	return g.cutBelow(p, position, seek.Time)
}

// reachedOnlyBefore reports whether all that the group had been given by a time, from a record's offset up, came before
// that record was sent. It had then got so far only in a log that was cut.
func (g *Group) reachedOnlyBefore(p *Partition, record facts.Observation, by time.Duration) bool {
	return record.Send != nil && !slices.ContainsFunc(facts.Between(p.seen.Observations, record.Offset, math.MaxInt64), func(s facts.Observation) bool {
		return g.seen.WasGiven(s) && record.Send.Sent <= s.Entry.Time && s.Entry.Time <= by
	})
}

// cutBelow decides whether the log that had brought the group to a position can have been given up by a time.
func (g *Group) cutBelow(p *Partition, position int64, by time.Duration) Grant {
	for _, s := range slices.Backward(facts.Between(p.seen.Observations, 0, position)) {
		if g.seen.WasGiven(s) && s.Entry.Time <= by {
			return p.lossSince(g.pollsAt(p, s.Offset)[0], by)
		}
	}
	return p.lossBetween(LongAgo, by)
}

// lossSince decides whether a log that was polled can have been given up by a time, at any offset.
func (p *Partition) lossSince(poll facts.Observation, by time.Duration) Grant {
	c := ClaimOf(poll)
	c.Offset = math.MaxInt64
	return p.Evidence.lossBy(c, by)
}
