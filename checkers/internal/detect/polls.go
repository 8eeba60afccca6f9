package detect

import (
	"fmt"
	"slices"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/chain"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/checkers/internal/permit"
)

// cursor is where a consumer stands in a partition.
type cursor struct {
	// next is the offset that should come next, and setBy the poll or seek that made it so.
	next  int64
	setBy *history.Line
	// forced is the last seek that the log forced on the consumer since, or nil.
	forced *history.Line
}

// findJumps finds the jumps of consumers, forwards and back, in one pass.
func (d *Detector) findJumps() (skips, nonmonotonic Findings) {
	skipped, wentBack := pollSkips(d.run, d.rules, &skips), nonmonotonicPolls(d.rules, &nonmonotonic)
	eachJump(d.run, func(p *facts.Partition, c cursor, poll *history.Line, to int64) {
		skipped(p, c, poll, to)
		wentBack(p, c, poll, to)
	})
	return skips, nonmonotonic
}

type jumpVisitor func(p *facts.Partition, from cursor, poll *history.Line, to int64)

// eachJump calls visit for each record that a poll gave and that was not at the consumer's position. An assignment,
// a revocation, a restart and a seek of the application's own choosing each begin afresh.
func eachJump(run *facts.Run, visit jumpVisitor) {
	cursors := map[history.Life]map[*facts.Partition]cursor{}
	for _, e := range run.Consumption {
		consumer, p := e.Life(), run.Partition(e.Topic, e.Partition)
		own := cursors[consumer]
		if own == nil || e.Topic == "" {
			own = map[*facts.Partition]cursor{}
			cursors[consumer] = own
		}
		c := own[p]
		switch {
		case e.Type != history.OK:
			c = cursor{}
		case e.Op == history.OpPoll:
			for _, r := range e.Records {
				if c.setBy != nil && r.Offset != c.next {
					visit(p, c, e, r.Offset)
				}
				c = cursor{next: r.Offset + 1, setBy: e}
			}
		case c.setBy != nil && (e.Reason == history.SeekOutOfRange || e.Reason == history.SeekTruncation):
			c.forced = e
		default:
			c = cursor{next: e.Offset, setBy: e}
		}
		own[p] = c
	}
}

func (c cursor) jump(p *facts.Partition, poll *history.Line, to int64) permit.Jump {
	position := claimAt(p, c.next-1, c.setBy)
	if c.setBy.Reason == history.SeekCommitted {
		position.Node = history.Node{} // some earlier leader vouched for a committed offset, and not the coordinator
	}
	return permit.Jump{Position: position, Seek: c.forced, To: to, Poll: poll, Served: claimAt(p, to, poll)}
}

// claimAt is the claim that a poll or a seek makes for an offset.
func claimAt(p *facts.Partition, offset int64, e *history.Line) permit.Claim {
	at := p.Observed(offset)
	if i := slices.IndexFunc(at, func(s facts.Observation) bool { return s.Entry == e }); i >= 0 {
		return permit.ClaimOf(at[i])
	}
	return permit.ClaimOf(facts.Observation{Offset: offset, Entry: e})
}

func (c cursor) describe(p *facts.Partition, poll *history.Line, to int64) string {
	text := fmt.Sprintf("%s stood at offset %d of %s, and at %s it got offset %d from %s",
		poll.Client, c.next, p.Name(), history.Seconds(poll.Time), to, poll.Server())
	if c.forced != nil {
		text += fmt.Sprintf(", after a seek to %d%s", c.forced.Offset, history.Aside(c.forced.Reason))
	}
	return text
}

// pollSkips finds records that a consumer jumped over, and counts them.
//
// It does not take a gap in the offsets for a skip unless a record was reported in it, since compaction and
// transaction markers leave gaps. It does not check where a consumer begins, or that it reaches the end.
func pollSkips(run *facts.Run, rules *permit.Rules, found *Findings) jumpVisitor {
	occupied := map[*facts.Partition][]int64{}
	return func(p *facts.Partition, c cursor, poll *history.Line, to int64) {
		if occupied[p] == nil {
			occupied[p] = occupiedOffsets(p, rules.For(p.TopicPartition), run.Topic(p.Topic).Compacted)
		}
		first, _ := slices.BinarySearch(occupied[p], c.next)
		end, _ := slices.BinarySearch(occupied[p], to)
		passed := occupied[p][first:max(first, end)]
		compacted := run.Topic(p.Topic).Compacted
		if compacted {
			// A record that was sent later stands where an earlier log, since lost, may have had a gap.
			passed = slices.DeleteFunc(slices.Clone(passed), func(offset int64) bool {
				return slices.ContainsFunc(p.Observed(offset), func(s facts.Observation) bool {
					return s.Send != nil && s.Send.Sent > poll.Time || rules.For(p.TopicPartition).MayBeCompacted(s, poll.Time)
				})
			})
		}
		if (p.Transactional || compacted) && len(passed) > 0 {
			jump := c.jump(p, poll, to)
			passed = slices.DeleteFunc(slices.Clone(passed), func(offset int64) bool {
				return rules.For(p.TopicPartition).MayHavePassedGap(jump, offset, c.setBy.Time)
			})
		}
		if len(passed) == 0 {
			return
		}
		skipped := instance(p.TopicPartition, passed[0], poll.Time)
		skipped.Count, skipped.LastOffset = len(passed), passed[len(passed)-1]
		allowed := rules.For(p.TopicPartition).Jump(c.jump(p, poll, to))
		if !allowed.Granted() {
			allowed = rules.For(p.TopicPartition).PassedAsAborted(poll, passed)
		}
		found.add(skipped, allowed, func(story *chain.Story) string {
			story.Jump(poll)
			return c.describe(p, poll, to)
		})
	}
}

// occupiedOffsets lists the offsets at which a consumer should have found a record. Where the final log cannot
// say, any observation counts, unless its transaction may have aborted.
func occupiedOffsets(p *facts.Partition, rules *permit.Partition, compacted bool) []int64 {
	offsets := make([]int64, 0, len(p.Log))
	for _, s := range p.Observations {
		stands := s.IsFinal() || compacted || p.Final == nil || s.Offset < p.Start()
		if stands && !rules.MayHaveAborted(s) {
			offsets = append(offsets, s.Offset)
		}
	}
	return slices.Compact(offsets)
}

// nonmonotonicPolls finds the times that a consumer went back, within a poll or between two.
//
// It does not check across assignments or restarts, after which a consumer may begin anywhere.
func nonmonotonicPolls(rules *permit.Rules, found *Findings) jumpVisitor {
	return func(p *facts.Partition, c cursor, poll *history.Line, to int64) {
		if to < c.next {
			allowed := rules.For(p.TopicPartition).Jump(c.jump(p, poll, to))
			found.add(instance(p.TopicPartition, to, poll.Time), allowed, func(story *chain.Story) string {
				story.Jump(poll)
				return c.describe(p, poll, to)
			})
		}
	}
}
