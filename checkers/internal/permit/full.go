package permit

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/internal/event"
)

// full is the evidence of the nodes' own events.
type full struct{ *Partition }

// loss finds the leadership in which the claim was made, and looks at each later one that lacks the offset:
//
//	epoch 0  broker 1 acknowledges offset 7
//	epoch 1  broker 2 is elected from the ISR, and its log ends at 9     it has the record
//	epoch 2  broker 3 is elected uncleanly, and its log ends at 5        it lacks it, and may: granted
//
// Had broker 3 come from the ISR, only a write under acks=1 could be lost.
func (p full) loss(c Claim) Grant {
	first := slices.IndexFunc(p.Leaderships, c.mayBeOf)
	if first < 0 {
		return Grant{}
	}
	claimant := p.Leaderships[first]
	judged := claimant.Epoch // each election is judged once, since a flapping cluster holds thousands
	for i, successor := range p.Leaderships[first+1:] {
		if successor.From > c.Missed {
			continue
		}
		if !p.mayLack(successor, claimant, c.Offset) {
			// Its election took nothing, unless it left this broker with the only copy, and that was then lost.
			if later := p.Leaderships[first+i+2:]; len(later) > 0 && !p.lostOnlyCopy(successor, later) {
				judged = successor.Epoch
			}
			continue
		}
		if !c.Committed {
			return p.grant(byAcksOne, "broker %d answered without waiting for its followers, and at %s broker %d began "+
				"epoch %d without the record, at offset %d", claimant.Broker, history.Seconds(successor.From),
				successor.Broker, successor.Epoch, successor.EndOffset)
		}
		if granted := p.lossyElection(judged, successor, c.Written); granted.Granted() {
			return granted
		}
		judged = successor.Epoch
	}
	return Grant{}
}
func (p full) lossBy(c Claim, by time.Duration) Grant {
	if first := slices.IndexFunc(p.Leaderships, c.mayBeOf); first >= 0 {
		for _, successor := range p.Leaderships[first+1:] {
			if granted := p.lossyElection(p.Leaderships[first].Epoch, successor, c.Written); successor.From <= by && granted.Granted() {
				return p.within(granted)
			}
		}
	}
	return p.Corruption(by)
}

// lostOnlyCopy reports whether a leader lost data before the next of some later leaderships, or before any further one
// up to which no other replica had joined its ISR.
func (p full) lostOnlyCopy(l *fold.Leadership, later []*fold.Leadership) bool {
	until := later[0].From
	joined := slices.IndexFunc(p.Changes, func(c fold.Change) bool {
		return c.LeaderEpoch >= l.Epoch && slices.ContainsFunc(c.ISR, func(id int32) bool { return id != l.Broker })
	})
	for _, next := range later[1:] {
		if joined < 0 || p.Changes[joined].At > next.From {
			until = next.From
		}
	}
	return p.firstLoss(p.rules.account.Broker(l.Broker), l.From, until) != fold.Never
}

func (c Claim) mayBeOf(l *fold.Leadership) bool {
	return c.Node.MayBe(l.Broker) && l.Overlaps(c.Asked, c.Answered)
}

// mayLack reports whether a leader began without what an earlier one held at an offset. Its log may end below that, or
// hold there what another leader wrote. Where events do not say which log it had, the second shows if a follower
// truncates below the leader's start, or if it or the final log gave a record there that is older than the leadership.
func (p full) mayLack(l, earlier *fold.Leadership, offset int64) bool {
	if l.EndOffset <= offset {
		return true
	}
	if own, other := p.author(l, offset), p.author(earlier, offset); own != nil && other != nil {
		return own != other
	}
	inherited := func(s facts.Observation) bool {
		served := s.IsFinal() || s.Entry.Node.Is(l.Broker) && s.Entry.Time >= l.From && !s.IsAck()
		return served && s.Send != nil && s.Send.Invoke.Time < l.From
	}
	return l.DivergedAt <= offset || p.seen != nil && p.seen.IsContested(offset) && slices.ContainsFunc(p.seen.Observed(offset), inherited)
}

// author is the leadership that wrote what a leader held at an offset, or nil if that is not known. Two logs with the
// same epoch at an offset are the same up to there, so a leader's log begins as a part of that of its last epoch's leader.
func (p full) author(l *fold.Leadership, offset int64) *fold.Leadership {
	for l != nil && l.EndOffset > offset {
		l = l.Parent
	}
	return l
}

// lossyElection looks at the elections after an epoch, up to the successor's own. It cannot look at that one
// alone, since a broker that was elected uncleanly and died at once is the only ISR member at the next election.
func (p full) lossyElection(after int32, successor *fold.Leadership, written time.Duration) Grant {
	for _, c := range p.Changes {
		if c.Election == "" || c.LeaderEpoch <= after || c.LeaderEpoch > successor.Epoch {
			continue
		}
		if by, how := p.judgeElection(c, written); by != nil {
			return p.grant(by, "%s, and epoch %d began at offset %d", how, successor.Epoch, successor.EndOffset)
		}
		// A join in an earlier epoch, before the write, leaves no doubt that the claimant waited for that replica.
		if j := c.LateJoin; j != nil && (j.LeaderEpoch >= after || j.At >= written) && p.objection(c) == "" {
			return p.grant(byLateProposal, "broker %d entered the ISR at %s by a late copy of a request that its leader had seen refused, "+
				"and began epoch %d at offset %d", c.Leader, history.Seconds(j.At), successor.Epoch, successor.EndOffset)
		}
	}
	return Grant{}
}

func (p full) judgeElection(c fold.Change, written time.Duration) (by *Permit, how string) {
	if p.objection(c) != "" {
		return nil, ""
	}
	if c.Election == event.ElectedUnclean {
		by = p.byUncleanElection(c)
		return by, fmt.Sprintf("at %s broker %d was elected from outside the ISR", history.Seconds(c.At), c.Leader)
	}
	lostAt, lost := p.lostData(c.Leader, written, c.At)
	if !lost {
		return nil, ""
	}
	how = fmt.Sprintf("broker %d lost data at %s and was elected at %s", c.Leader, history.Seconds(lostAt), history.Seconds(c.At))
	minISR := p.lowestMinISR(written, c.At)
	switch {
	case c.Election == event.ElectedLastKnown && p.uncleanReplicas(p.lastHealthy(written), c.At) >= minISR:
		return byTooManyCrashes(minISR), how + " as the last known leader, since no replica was left that had shut down cleanly"
	case !p.returnedAsOnlyMember(c.Leader, written, c.At):
	case minISR == 1:
		by = byTooManyCrashes(minISR)
	case !p.topic.ELR:
		by = byNoELR
	}
	return by, how + " as the only member of the ISR"
}

// returnedAsOnlyMember reports whether a broker was the whole ISR when it came back from an unclean shutdown. One
// that joined the ISR later had to catch up first.
func (p full) returnedAsOnlyMember(id int32, from, to time.Duration) bool {
	return slices.ContainsFunc(p.rules.account.Broker(id).UncleanRegistrations, func(at time.Duration) bool {
		if at < from || at > to {
			return false
		}
		state, _ := p.Changes.At(at)
		return slices.Equal(state.ISR, []int32{id})
	})
}

func (p full) mayHaveLed(broker int32, from, to time.Duration) bool {
	return slices.ContainsFunc(p.Leaderships, func(l *fold.Leadership) bool { return l.Broker == broker && l.Overlaps(from, to) })
}

func (p full) ledThroughout(answer *history.Line, from, to time.Duration) bool {
	return slices.ContainsFunc(p.Leaderships, func(l *fold.Leadership) bool { return answer.Node.MayBe(l.Broker) && l.From <= from && to <= l.Until })
}

func (full) clockSkew() time.Duration { return 2 * time.Millisecond } // Timestamps are whole milliseconds.
func (p full) mayBeSucceeded(asked time.Duration, answer *history.Line) bool {
	return p.wasDeposed(&facts.Request{Invoke: &history.Line{Time: asked}, Done: answer}, true)
}
func (p full) wasDeposed(r *facts.Request, _ bool) bool {
	own := slices.IndexFunc(p.Leaderships, Claim{Node: r.Done.Node, Asked: r.Invoke.Time, Answered: r.Done.Time}.mayBeOf)
	return own >= 0 && slices.ContainsFunc(p.Leaderships[own+1:], func(later *fold.Leadership) bool {
		return !r.Done.Node.Is(later.Broker) && later.From <= min(r.Done.Time, p.Leaderships[own].Until)
	})
}

// mayBeEmpty takes a rebalance to end the emptiness only under one coordinator, since the next may not have heard of it.
func (p full) mayBeEmpty(g *fold.Group, from, to time.Duration) bool {
	return slices.ContainsFunc(g.Emptied, func(emptied time.Duration) bool {
		return emptied <= to && (!g.Rebalances.Any(emptied+1, from) || p.mayHaveMoved(emptied, to))
	})
}
func (p full) mayHaveMovedStart(offset int64, by time.Duration) bool {
	return slices.ContainsFunc(p.StartMoves, func(moved fold.StartMove) bool { return moved.To > offset && moved.At <= by })
}

// ShowsLoss is the truncation that cut the offset, which can be long after clients last heard of it. If no log was
// cut, it is the first leader that began without the offset.
func (p full) ShowsLoss(offset int64, from time.Duration) (firstLack *history.Line) {
	for _, entry := range p.rules.account.Events {
		if entry.Time < from || !event.ShowsLogWithout(entry.Event, p.name, offset) {
			continue
		}
		switch entry.Event.(type) {
		case event.LogTruncated:
			return entry
		case event.BecameLeader:
			firstLack = cmp.Or(firstLack, entry)
		}
	}
	return firstLack
}

func (full) ShowsWinners() bool        { return true }
func (full) Trails(*history.Line) bool { return false }
