package permit

import (
	"cmp"
	"slices"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
)

// pollsAt lists the group's polls of an offset, in order of time.
func (g *Group) pollsAt(p *Partition, offset int64) []facts.Sighting {
	if p.seen == nil {
		return nil
	}
	var polls []facts.Sighting
	for _, s := range facts.Between(p.seen.Sightings, offset, offset+1) {
		if s.Entry.Op == history.OpPoll && g.seen.Member(s.Entry) != nil {
			polls = append(polls, s)
		}
	}
	return polls
}

// Unseen decides on a record of the final log that the group never processed.
func (g *Group) Unseen(s *facts.Share, record facts.Sighting) Permit {
	p := g.rules.For(s.TopicPartition)
	for _, poll := range g.pollsAt(p, record.Offset) {
		permit := g.abandoned(s, poll)
		if poll.Record.ID != record.Record.ID {
			// The group passed this offset in a log that was cut afterwards.
			permit = p.Loss(ClaimOf(poll))
		}
		if permit.Granted() {
			return permit
		}
	}
	if permit := g.passedUnseen(p, record.Offset); permit.Granted() {
		return permit
	}
	if send := record.Send; send != nil && send.Transaction != nil && send.Transaction.Outcome() != history.OK {
		// The group can have passed the record as aborted, under a marker that was lost afterwards.
		if permit := p.lostMarker(send.Transaction); permit.Granted() {
			return permit
		}
	}
	for _, reset := range s.Resets {
		if permit := p.resetPast(reset, record.Offset); permit.Granted() {
			return permit
		}
	}
	for _, stall := range g.rules.run.Stalls {
		here := stall.Topic == "" || (stall.Topic == s.Topic && stall.Partition == s.Partition)
		if here && record.Offset > s.Reached && g.rules.run.GroupOf(stall) == g.seen.Name {
			return p.Stuck(stall)
		}
	}
	return p.Corruption(never)
}

// abandoned permits the loss of a record that a member handed to its worker and committed, and then died with.
func (g *Group) abandoned(s *facts.Share, poll facts.Sighting) Permit {
	t := s.TenureOf(poll.Entry)
	if t == nil || !t.Member.Settings.HandOff || t.Committed <= poll.Offset {
		return Permit{}
	}
	until := never
	if t.Member.Successor != nil {
		until = t.Member.Successor.Time
	}
	died, found := firstIn(g.rules.clientEnds[t.Member.Client], poll.Entry.Time, until)
	if !found {
		return Permit{}
	}
	by := "hand-off"
	if t.Member.Settings.AutoCommit {
		by = "enable.auto.commit=true"
	}
	return grant(by, "%s committed offset %d while its worker still held the record, and ended at %s", t.Member.Client, t.Committed, facts.Seconds(died))
}

// resetPast permits the skipping of an offset by a member that had no usable position and went to one end of the log.
func (p *Partition) resetPast(r facts.Reset, offset int64) Permit {
	if offset >= r.Seek.Offset {
		return Permit{}
	}
	if p.startPassed(offset, r.Seek.Time) {
		return grant("retention", "the log's start had passed offset %d when %s looked for a position at %s", offset, r.Seek.Client, facts.Seconds(r.Seek.Time))
	}
	if !p.rules.run.Client(r.Seek.Client).ResetsToLatest {
		return Permit{}
	}
	const by = "auto.offset.reset=latest"
	outOfRange := r.Seek.Reason == history.SeekOutOfRange
	switch {
	case offset <= r.Reached:
	case !outOfRange && (r.Tenure == nil || r.Tenure.BeganAsTold()):
		return grant(by, "%s found no committed offset at %s, and began at offset %d", r.Seek.Client, facts.Seconds(r.Seek.Time), r.Seek.Offset)
	case outOfRange && p.startPassed(0, r.Seek.Time):
		return grant(by, "retention had passed the position of %s at %s, and it went on at offset %d", r.Seek.Client, facts.Seconds(r.Seek.Time), r.Seek.Offset)
	}
	if outOfRange {
		return p.lossBetween(LongAgo, r.Seek.Time)
	}
	return Permit{}
}

// Redelivery decides on a record that the group has processed before, and now some times in a row at one offset.
// Each of those needs an assignment, or a pipeline's return, of its own, which began where the coordinator said.
func (g *Group) Redelivery(s *facts.Share, record history.Record, times int) Permit {
	if times == 1 {
		return grant("a duplicate", "the log gave the record at two offsets, which is judged by itself")
	}
	p := g.rules.For(s.TopicPartition)
	d := g.deliveriesOf(s, record)
	tenures, returns, rewound := d.tenures, d.returns, d.rewound
	if len(tenures) < times {
		if rewound.Granted() {
			return rewound
		}
		return p.Corruption(never)
	}
	if len(returns) > 0 {
		return grant("at-least-once delivery", "%s could not finish a round, and at %s went back to the last commit", returns[0].Client, facts.Seconds(returns[0].Time))
	}
	// A zombie reads last and was assigned first: the repeat is down to where its successor began.
	t := slices.MaxFunc(tenures[:times], func(a, b *facts.Tenure) int { return cmp.Compare(a.Assign.Time, b.Assign.Time) })
	if t.Start != nil && t.Start.Reason == history.SeekStart {
		return grant("auto.offset.reset=earliest", "%s was given the partition at %s, and found no committed offset", t.Member.Client, facts.Seconds(t.Assign.Time))
	}
	return grant("at-least-once delivery", "%s was given the partition at %s, and went on from the last commit", t.Member.Client, facts.Seconds(t.Assign.Time))
}

// returnBefore is a tenure's last return before a poll, if that went back to the polled record or below. Else it is nil.
func returnBefore(t *facts.Tenure, poll facts.Sighting) *history.Entry {
	for _, seek := range slices.Backward(t.Returns) {
		if seek.Time <= poll.Entry.Time && seek.Offset <= poll.Offset {
			return seek
		}
	}
	return nil
}

// deliveries is the occasions on which a group was rightly given one record.
type deliveries struct {
	tenures []*facts.Tenure
	returns []*history.Entry
	rewound Permit
}

type delivered struct {
	share  *facts.Share
	offset int64
	id     string
}

// deliveriesOf goes through a record's polls only once, since a group that loops repeats it thousands of times.
func (g *Group) deliveriesOf(s *facts.Share, record history.Record) deliveries {
	key := delivered{s, record.Offset, record.ID}
	if d, known := g.deliveries[key]; known {
		return d
	}
	p := g.rules.For(s.TopicPartition)
	var tenures []*facts.Tenure
	var rewound Permit
	var returns []*history.Entry
	for _, poll := range g.pollsAt(p, record.Offset) {
		switch t := s.TenureOf(poll.Entry); {
		case t == nil || poll.Record.ID != record.ID || !t.BeganAsTold():
		case !slices.Contains(tenures, t):
			tenures = append(tenures, t)
		case returnBefore(t, poll) != nil && !slices.Contains(returns, returnBefore(t, poll)):
			tenures, returns = append(tenures, t), append(returns, returnBefore(t, poll))
		case t.Rewound:
			rewound = p.lossBetween(LongAgo, poll.Entry.Time)
		}
	}
	g.deliveries[key] = deliveries{tenures, returns, rewound}
	return g.deliveries[key]
}
