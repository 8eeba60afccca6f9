package permit

import (
	"math"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
)

var (
	byDeposedLeader = declare("a deposed leader", reasoning, nil)
	byRetention     = declare("retention", "run: retention", cureBy(
		"a higher retention.ms or retention.bytes would have kept the records until they were read",
		topic("retention.ms", "-1"), topic("retention.bytes", "-1")))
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
func (p *Partition) Jump(j Jump) Grant {
	passed := func(s facts.Observation) bool { return !p.seen.Supersedes(s) && !p.MayHaveBeenGap(s.Offset, j.Served) }
	if j.Seek == nil || j.To < j.Seek.Offset || slices.ContainsFunc(facts.Between(p.seen.Log, j.Seek.Offset, j.To), passed) {
		return p.Corruption(j.At)
	}
	position := j.Position.Offset + 1
	if j.Seek.Reason == history.SeekOutOfRange && j.To > position && p.startPassed(position, j.Seek.Time) {
		return p.grant(byRetention, "the log's start had passed offset %d when %s asked for it at %s", position,
			j.Seek.Client, history.Seconds(j.Seek.Time))
	}
	granted := p.Loss(j.Position)
	if !granted.Granted() && p.seen.Transactional {
		// The consumer can have gone on over markers and aborted records, which no poll shows.
		j.Position.Offset = max(j.Position.Offset, j.Seek.Offset)
		if j.Seek.Reason == history.SeekOutOfRange {
			j.Position.Offset = math.MaxInt64 - 1
		}
		granted = p.Loss(j.Position)
	}
	return granted
}

// startPassed reports whether the log's start had moved past an offset by some time. Retention goes on after the
// final read, where only the cluster's events can deny it.
func (p *Partition) startPassed(offset int64, at time.Duration) bool {
	return p.seen.Final == nil || offset < p.seen.Start() || p.Evidence.mayHaveMovedStart(offset, at)
}

// Phantom decides on a record that was read and never sent like that. A reader that checks CRCs sees none, even
// in a damaged log.
func (p *Partition) Phantom(s facts.Observation) Grant {
	if p.rules.run.Client(s.Entry.Client).ChecksCRCs {
		return Grant{}
	}
	return p.Corruption(s.Entry.Time)
}

// StaleRead decides on an old answer from a node, after another had answered as leader.
func (p *Partition) StaleRead(answer *history.Entry) Grant {
	if !p.Evidence.mayBeSucceeded(answer) {
		return Grant{}
	}
	return p.grant(byDeposedLeader, "%s goes on answering until it hears that it was replaced", answer.Node)
}

// OwedBelow reports whether a consumer should have begun at a record or before, given its first poll or seek.
func (p *Partition) OwedBelow(first *history.Entry, record facts.Observation) bool {
	c := p.rules.run.Client(first.Client)
	if !c.ResetsOffset || c.ResetsToLatest || first.Op == history.OpSeek && first.Reason != history.SeekStart {
		return false
	}
	began := first.Offset
	if len(first.Records) > 0 {
		began = first.Records[0].Offset
	}
	return record.Offset < began && !p.startPassed(record.Offset, first.Time) &&
		!p.Loss(ClaimOf(facts.Observation{Offset: record.Offset, Entry: first})).Granted()
}

// OwedAbove reports whether a consumer should have been given a record before it reported the end of the partition.
func (p *Partition) OwedAbove(drain *history.Entry, record facts.Observation) bool {
	return (record.Send == nil || record.Send.Sent < drain.Time) && !p.startPassed(record.Offset, drain.Time) && !p.Corruption(drain.Time).Granted()
}
