package permit

import (
	"cmp"
	"slices"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
)

var (
	// The setting alone is no cure: the application must also move its commit.
	byAutoCommit = declare("enable.auto.commit=true", "run: early-commit", cureBy(
		"enable.auto.commit=false, with a commit after the work, would have had the next owner process these records"))
	byHandOff       = declare("hand-off", reasoning, nil)
	byResetToLatest = declare("auto.offset.reset=latest", "ConsumerConfig", cureBy(
		"auto.offset.reset=earliest would have begun at the start of the log", consumer("auto.offset.reset", "earliest")))
	byResetToEarliest = declare("auto.offset.reset=earliest", "ConsumerConfig", cureEviction)
	byAtLeastOnce     = declare("at-least-once delivery", "run: rebalance", cureEviction)
	byDuplicate       = declare("a duplicate", reasoning, nil)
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
	if send := record.Send; send != nil && send.Transaction != nil && send.Transaction.Outcome() != history.OK {
		// The group can have passed the record as aborted, under a marker that was lost afterwards.
		if granted := p.lostMarker(send.Transaction); granted.Granted() {
			return granted
		}
	}
	for _, reset := range s.Resets {
		if granted := p.resetPast(reset, record.Offset); granted.Granted() {
			return granted
		}
	}
	for _, stall := range g.rules.run.Stalls {
		here := stall.Topic == "" || (stall.Topic == s.Topic && stall.Partition == s.Partition)
		if here && record.Offset > s.Reached && g.rules.run.GroupOf(stall) == g.seen.Name {
			return p.Stuck(stall)
		}
	}
	return p.Corruption(fold.Never)
}

// abandoned permits the loss of a record that a member handed to its worker and committed, and then died with.
func (g *Group) abandoned(s *facts.GroupPartition, poll facts.Observation) Grant {
	t := s.OwnershipOf(poll.Entry)
	if t == nil || !t.Member.Settings.HandOff || t.Committed <= poll.Offset {
		return Grant{}
	}
	until := fold.Never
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

// resetPast permits the skipping of an offset by a member that had no usable position and went to one end of the log.
func (p *Partition) resetPast(r facts.Reset, offset int64) Grant {
	if offset >= r.Seek.Offset {
		return Grant{}
	}
	if p.startPassed(offset, r.Seek.Time) {
		return p.grant(byRetention, "the log's start had passed offset %d when %s looked for a position at %s", offset, r.Seek.Client, history.Seconds(r.Seek.Time))
	}
	if !p.rules.run.Client(r.Seek.Client).ResetsToLatest {
		return Grant{}
	}
	outOfRange := r.Seek.Reason == history.SeekOutOfRange
	switch {
	case offset <= r.Reached:
	case !outOfRange && (r.Ownership == nil || r.Ownership.BeganAsTold()):
		return p.grant(byResetToLatest, "%s found no committed offset at %s, and began at offset %d", r.Seek.Client, history.Seconds(r.Seek.Time), r.Seek.Offset)
	case outOfRange && p.startPassed(0, r.Seek.Time):
		return p.grant(byResetToLatest, "retention had passed the position of %s at %s, and it went on at offset %d", r.Seek.Client, history.Seconds(r.Seek.Time), r.Seek.Offset)
	}
	if outOfRange {
		return p.lossBetween(LongAgo, r.Seek.Time)
	}
	return Grant{}
}

// Redelivery decides on a record that the group has processed before, and now some times in a row at one offset.
// Each of those needs an assignment, or a pipeline's return, of its own, which began where the coordinator said.
func (g *Group) Redelivery(s *facts.GroupPartition, record history.Record, times int) Grant {
	if times == 1 {
		return grant(byDuplicate, "the log gave the record at two offsets, which is judged by itself")
	}
	p := g.rules.For(s.TopicPartition)
	d := g.deliveriesOf(s, record)
	if len(d.ownerships) < times {
		return cmp.Or(d.rewound, p.Corruption(fold.Never))
	}
	if len(d.returns) > 0 {
		return grant(byAtLeastOnce, "%s could not finish a round, and at %s went back to the last commit", d.returns[0].Client, history.Seconds(d.returns[0].Time))
	}
	// A zombie reads last and was assigned first: the repeat is down to where its successor began.
	t := slices.MaxFunc(d.ownerships[:times], func(a, b *facts.Ownership) int { return cmp.Compare(a.Assign.Time, b.Assign.Time) })
	if t.Start != nil && t.Start.Reason == history.SeekStart {
		return grant(byResetToEarliest, "%s was given the partition at %s, and found no committed offset", t.Member.Client, history.Seconds(t.Assign.Time))
	}
	return grant(byAtLeastOnce, "%s was given the partition at %s, and went on from the last commit", t.Member.Client, history.Seconds(t.Assign.Time))
}

// returnBefore is an ownership's last return before a poll, if that went back to the polled record or below. Else it is nil.
func returnBefore(t *facts.Ownership, poll facts.Observation) *history.Entry {
	for _, seek := range slices.Backward(t.Returns) {
		if seek.Time <= poll.Entry.Time && seek.Offset <= poll.Offset {
			return seek
		}
	}
	return nil
}

// deliveries is the occasions on which a group was rightly given one record.
type deliveries struct {
	ownerships []*facts.Ownership
	returns    []*history.Entry
	rewound    Grant
}

type delivered struct {
	gp     *facts.GroupPartition
	offset int64
	id     string
}

// deliveriesOf goes through a record's polls only once, since a group that loops repeats it thousands of times.
func (g *Group) deliveriesOf(s *facts.GroupPartition, record history.Record) deliveries {
	key := delivered{s, record.Offset, record.ID}
	if d, known := g.deliveries[key]; known {
		return d
	}
	p := g.rules.For(s.TopicPartition)
	var d deliveries
	for _, poll := range g.pollsAt(p, record.Offset) {
		switch t := s.OwnershipOf(poll.Entry); {
		case t == nil || poll.Record.ID != record.ID || !t.BeganAsTold():
		case !slices.Contains(d.ownerships, t):
			d.ownerships = append(d.ownerships, t)
		case returnBefore(t, poll) != nil && !slices.Contains(d.returns, returnBefore(t, poll)):
			d.ownerships, d.returns = append(d.ownerships, t), append(d.returns, returnBefore(t, poll))
		case t.Rewound:
			d.rewound = p.lossBetween(LongAgo, poll.Entry.Time)
		}
	}
	g.deliveries[key] = d
	return d
}
