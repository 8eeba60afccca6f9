package permit

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/fold"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
)

var byDeposedLeader = declare("a deposed leader", "Partition", nil)

// Jump is a consumer's move to a record that is not the next.
type Jump struct {
	// Position is the claim that the log reached the offset before the consumer's position.
	Position Claim
	// Seek is the seek that the consumer made in between, or nil.
	Seek *history.Line
	// To is the offset of the record that it got, in Poll.
	To   int64
	Poll *history.Line
	// Served is the claim of the poll that gave that record.
	Served Claim
}

// MayHavePassedGap reports whether a jump can have found a gap at an offset. A fetch of markers alone is no poll, so any
// leader since a time can have moved the consumer on.
func (p *Partition) MayHavePassedGap(j Jump, offset int64, since time.Duration) bool {
	unrecorded := j.Position
	unrecorded.Node, unrecorded.Asked, unrecorded.Answered = history.Node{}, since, j.Poll.Time
	return p.MayHaveBeenGap(offset, j.Served) || p.MayHaveBeenGap(offset, unrecorded)
}

// Jump decides on a consumer that skipped or went back. Its own reason for a seek is not enough: the log must
// really have moved from under it, before the seek and as far.
func (p *Partition) Jump(j Jump) Grant {
	position := j.Position.Offset + 1
	passed := func(s facts.Observation) bool {
		return !p.MayBeCompacted(s, j.Poll.Time) && !p.MayHavePassedGap(j, s.Offset, j.Seek.Time) &&
			!p.PassedAsAborted(j.Poll, []int64{s.Offset}).Granted()
	}
	if j.Seek == nil || j.To < j.Seek.Offset || slices.ContainsFunc(facts.Between(p.seen.Log, j.Seek.Offset, j.To), passed) {
		return p.damage(max(position, j.To), j.Poll.Time)
	}
	outOfRange := j.Seek.Reason == history.SeekOutOfRange
	if outOfRange && j.To > position {
		last := position
		if !p.rules.run.Client(j.Seek.Client).ResetsToLatest {
			last = max(last, j.Seek.Offset-1)
		}
		if granted := p.passedBeforeSeek(last, position, j.Seek); granted.Granted() {
			return granted.after("%s was told that it was out of range, since ", j.Seek.Client)
		}
	}
	if granted := p.startFellBack(j.Seek, position); granted.Granted() {
		return granted
	}
	j.Position.Missed = j.Seek.Time
	switch {
	case !outOfRange:
		j.Position.Offset = j.Seek.Offset
	case p.seen.Transactional || p.topic.Compacted:
		// The consumer can have gone on over markers, aborted records and gaps, which no poll shows.
		j.Position.Offset = math.MaxInt64 - 1
	}
	return cmp.Or(p.Loss(j.Position), p.damage(position, j.Poll.Time))
}

// startFellBack decides on a reset to below a consumer's position. One leader finds that position before its start, and
// the next is asked for the earliest offset. A follower hears of the start one fetch late, so its own can be lower.
// So can that of a broker which has crashed since, because LogManager saves start offsets only now and then.
func (p *Partition) startFellBack(seek *history.Line, position int64) Grant {
	for _, move := range p.StartMoves {
		succeeds := func(l *fold.Leadership) bool {
			broker := p.rules.account.Broker(l.Broker)
			knows := func(own fold.StartMove) bool {
				if own.Broker != l.Broker || own.At >= l.From && own != move || own.To <= seek.Offset {
					return false
				}
				// A fault that holds the broker up delays the saving too.
				saved := min(l.From, p.rules.released(way{broker: history.NodeOf(l.Broker), transit: p.rules.run.StartSaving()}, own.At, own.At))
				return !broker.Crashes.Any(own.At, saved) && !broker.Halts.Any(own.At, saved)
			}
			return seek.Node.Is(l.Broker) && l.Until >= seek.Time && l.From <= seek.Time && !slices.ContainsFunc(p.StartMoves, knows)
		}
		if seek.Reason == history.SeekOutOfRange && seek.Offset < position && position < move.To && move.At <= seek.Time && slices.ContainsFunc(p.Leaderships, succeeds) {
			return p.passedBy(position, seek.Time).after("%s was out of range at broker %d, and reset to the lower start of %s, since ", seek.Client, move.Broker, seek.Node)
		}
	}
	return Grant{}
}

// Phantom decides on a record that was read and never sent like that. A reader that checks CRCs sees none, even
// in a damaged log.
func (p *Partition) Phantom(s facts.Observation) Grant {
	if p.rules.run.Client(s.Entry.Client).ChecksCRCs {
		return Grant{}
	}
	return p.damage(s.Offset, s.Entry.Time)
}

// StaleRead decides on an old answer from a node, after another had answered as leader.
func (p *Partition) StaleRead(asked time.Duration, answer *history.Line) Grant {
	if !p.Evidence.mayBeSucceeded(asked, answer) {
		return Grant{}
	}
	return p.grant(byDeposedLeader, "%s goes on answering until it hears that it was replaced", answer.Node)
}

// OwedBelow reports whether a consumer should have begun at a record or before, given its first poll or seek.
func (p *Partition) OwedBelow(first *history.Line, record facts.Observation) bool {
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
func (p *Partition) OwedAbove(drain *history.Line, record facts.Observation) bool {
	return (record.Send == nil || record.Send.Sent < drain.Time) && !p.startPassed(record.Offset, drain.Time) && !p.Corruption(drain.Time).Granted()
}
