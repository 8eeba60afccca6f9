package permit

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
)

var (
	byLateProduce = declare("a late produce", "KIP-890", cureLateRequest)
	byLateOffsets = declare("a late offset commit", Reasoning, cureLateRequest)

	cureLateRequest = cureBy("transaction.version=2 would have raised the producer's epoch at each end, and so refused the late request",
		cluster("transaction.version", "2"))
)

// Exposed decides whether Kafka may have committed a record that its producer had not asked to commit.
func (p *Partition) Exposed(s *facts.Send) Grant {
	by := p.end
	if s.DirtyRead != nil {
		by = s.DirtyRead.Time
	}
	return cmp.Or(p.lateProduce(s), p.overturned(s.Transaction, false, by), p.joinedForgotten(s))
}

// joinedForgotten decides whether a record can have joined an earlier transaction, which had the same producer epoch
// and was left without a marker. A leader asks the coordinator nothing about a transaction that it takes to be open
// (UnifiedLog.hasOngoingTransaction), so the coordinator sends it no marker, and the producer's next one decides.
//
// Only a request to end a transaction shows its epoch. Without one, the coordinator must have forgotten the earlier
// transaction, which is also how an epoch comes to be given twice.
func (p *Partition) joinedForgotten(s *facts.Send) Grant {
	t := s.Transaction
	if t == nil || t.IsUnfenced() || s.Done == nil {
		return Grant{}
	}
	for earlier := t.Previous; earlier != nil; earlier = earlier.Previous {
		own, other := t.Producer(), earlier.Producer()
		switch {
		case !slices.ContainsFunc(earlier.Sends, p.seen.IsTargetOf):
		case own != nil && other != nil && *own == *other:
			return cmp.Or(p.lostMarkerBy(earlier, s.Done.Time), p.rules.forgotBy(earlier, s.Done.Time))
		case own == nil || other == nil:
			if granted := p.rules.forgotBy(earlier, s.Done.Time); granted.Granted() || p.acknowledgedIn(earlier) != nil {
				return granted
			}
		}
	}
	return Grant{}
}

// acknowledgedIn is the first acknowledgement of one of a transaction's records in this partition, or nil.
func (p *Partition) acknowledgedIn(t *facts.Transaction) *history.Line {
	for _, s := range t.Sends {
		if s.Outcome() == history.OK && p.seen.IsTargetOf(s) {
			return s.Done
		}
	}
	return nil
}

// mayBeOverturned is Exposed for a record that nobody read, which uses up no late request.
func (p *Partition) mayBeOverturned(s *facts.Send) bool {
	return cmp.Or(p.lateProduce(s), p.misplacedEnd(s.Transaction, p.end)).Granted() || len(p.rules.pendingEnds(s.Transaction, false)) > 0
}

// lateProduce decides whether a record can have landed in a later transaction, which then committed.
func (p *Partition) lateProduce(s *facts.Send) Grant {
	t := s.Transaction
	if !t.IsUnfenced() || s.Outcome() != history.Unknown {
		return Grant{}
	}
	for later, by := t.Next, p.rules.writtenBy(s); later != nil && later.Began <= by; later = later.Next {
		if later.Outcome() != history.Fail {
			return p.grant(byLateProduce, "%s got no answer for the record, and under transaction.version=1 it can still land in a later transaction", t.Client)
		}
	}
	return Grant{}
}

// Hidden decides whether Kafka may have aborted a record that its producer had asked to commit.
func (p *Partition) Hidden(s *facts.Send) Grant { return p.overturned(s.Transaction, true, p.end) }

// Overturned decides whether Kafka may have aborted, or else committed, a transaction's offsets against its
// producer's will.
func (g *Group) Overturned(t *facts.Transaction, aborted bool) Grant {
	return g.offsets.overturned(t, aborted, g.offsets.end)
}

// overturned decides whether a transaction can have met another end in this partition than the one it was given: by
// an earlier transaction's request, by a coordinator that forgot it, or because its marker was lost.
func (p *Partition) overturned(t *facts.Transaction, aborted bool, by time.Duration) Grant {
	if t == nil {
		return Grant{}
	}
	late := p.rules.lateEnd(t, aborted)
	if late.Granted() && late.Doubt == "" {
		return late
	}
	return cmp.Or(p.misplacedEnd(t, by), late)
}

// misplacedEnd decides whether data that was lost by a time can have left a transaction to another's marker.
func (p *Partition) misplacedEnd(t *facts.Transaction, by time.Duration) Grant {
	forgot, lost := p.rules.forgotBy(t, by), p.lostMarkerBy(t, by)
	if forgot.Doubt != "" {
		return cmp.Or(lost, forgot)
	}
	return cmp.Or(forgot, lost)
}

// wentUnanswered tells a request that may still be on its way from one whose coordinator answered that it did not know.
func wentUnanswered(r *facts.Request) bool {
	return r.Done == nil || r.Done.Type == history.Unknown && r.Done.Reason != kerr.NotCoordinator.Message && r.Done.Reason != kerr.CoordinatorNotAvailable.Message
}

// forgot decides whether the coordinator can have lost a transaction's state before it had written every marker. It
// had once it ended a later transaction.
func (r *Rules) forgot(t *facts.Transaction) Grant { return r.forgotBy(t, r.run.End) }

func (r *Rules) forgotBy(t *facts.Transaction, by time.Duration) Grant {
	until := r.run.End
	for later := t.Next; later != nil && until == r.run.End; later = later.Next {
		if n := len(later.Ends); n > 0 && later.Ends[n-1].Outcome() == history.OK {
			until = later.Ends[n-1].Done.Time
		}
	}
	return r.For(r.run.CoordinatorOf(t.Client)).lossBetween(t.Began, min(until, by))
}

// lostMarker decides whether the partition can have lost a transaction's marker, which stands below whatever the
// producer wrote to it next.
func (p *Partition) lostMarker(t *facts.Transaction) Grant { return p.lostMarkerBy(t, p.end) }

func (p *Partition) lostMarkerBy(t *facts.Transaction, by time.Duration) Grant {
	if p.seen == nil {
		return p.lossBetween(t.Began, by)
	}
	c := Claim{Offset: math.MaxInt64 - 1, Written: t.Began, Asked: t.Began, Answered: by, Committed: true, Missed: by}
	if ack := p.acknowledgedIn(t); ack != nil {
		c.Epoch = ack.Epoch
	}
	for later := t.Next; later != nil; later = later.Next {
		// One that was answered with an offset of this transaction was taken for its retry, and wrote nothing.
		if ack := p.acknowledgedIn(later); ack != nil && !slices.ContainsFunc(t.Sends, func(s *facts.Send) bool {
			return s.Outcome() == history.OK && p.seen.IsTargetOf(s) && s.Done.Offset == ack.Offset
		}) {
			c.Offset = ack.Offset
			break
		}
	}
	granted := p.Loss(c)
	if i := slices.IndexFunc(t.Sends, p.seen.IsTargetOf); i >= 0 && !granted.Granted() {
		return p.missedCleaning(t.Sends[i], by)
	}
	return granted
}

// PassedAsAborted permits a read_committed poll to pass records of the final log whose transactions had aborted. Once
// such a marker is lost, the producer's next one decides the records, and can commit them. The same goes for
// committed records, in a log that had lost their marker by then.
func (p *Partition) PassedAsAborted(poll *history.Line, offsets []int64) Grant {
	var granted Grant
	for _, offset := range offsets {
		final, _ := p.seen.At(offset)
		send := final.Send
		if !poll.ReadCommitted || send == nil || send.Invoke.Time > poll.Time || send.Transaction == nil {
			return Grant{}
		}
		by := p.end
		if send.Transaction.Outcome() == history.OK {
			by = poll.Time
		}
		if granted = p.lostMarkerBy(send.Transaction, by); !granted.Granted() {
			return Grant{}
		}
	}
	return granted
}

// passedAsAborted is PassedAsAborted for a record that a group never processed. The group had passed a committed one
// by its first poll above it.
func (g *Group) passedAsAborted(p *Partition, record facts.Observation) Grant {
	send := record.Send
	if send == nil || send.Transaction == nil {
		return Grant{}
	}
	if send.Transaction.Outcome() != history.OK {
		return p.lostMarker(send.Transaction)
	}
	for _, s := range facts.Between(p.seen.Observations, record.Offset+1, math.MaxInt64) {
		if g.seen.WasGiven(s) {
			return p.PassedAsAborted(s.Entry, []int64{record.Offset})
		}
	}
	return Grant{}
}

// passedUnseen permits a group to miss a record at an offset that held a marker, an aborted record or a gap when the
// group went by. No poll shows those, so the claim is that of the leader that served the group's nearest poll below.
func (g *Group) passedUnseen(p *Partition, offset int64) Grant {
	if !p.seen.Transactional && !p.topic.Compacted {
		return Grant{}
	}
	c := Claim{Written: LongAgo, Asked: LongAgo, Answered: g.rules.run.End, Committed: true}
	for _, s := range slices.Backward(facts.Between(p.seen.Observations, 0, offset)) {
		if g.seen.WasGiven(s) {
			c = ClaimOf(g.pollsAt(p, s.Offset)[0])
			break
		}
	}
	c.Offset = offset
	return p.Loss(c)
}

// MayHaveBeenGap reports whether a poll can have found a marker, an aborted record or a compacted one where another
// report has a record: one of the two came from a log that Kafka may have given up.
func (p *Partition) MayHaveBeenGap(offset int64, poll Claim) bool {
	if !p.seen.Transactional && !p.topic.Compacted {
		return false
	}
	poll.Offset = offset
	shown := slices.DeleteFunc(slices.Clone(p.seen.Observed(offset)), p.MayHaveAborted)
	return p.Loss(poll).Granted() || p.Withdrawn(shown, p.end).Granted()
}

// MayHaveAborted reports whether an observation can be of a record that no reader under read_committed is given.
func (p *Partition) MayHaveAborted(s facts.Observation) bool {
	return s.MayBeHidden() && (!s.Send.IsOwed() || p.Hidden(s.Send).Granted())
}

// takenForRetry decides whether a claim is the acknowledgement of a record that was never written. A coordinator that
// lost the end of its log hands out producer epochs a second time. A batch then has the epoch and sequence numbers of
// one in an earlier transaction, and the leader answers with that one's offset.
func (p *Partition) takenForRetry(c Claim) Grant {
	if p.seen == nil || !p.seen.Transactional || c.Offset == math.MaxInt64 {
		return Grant{}
	}
	at := p.seen.Observed(c.Offset)
	for _, ack := range at {
		s := ack.Send
		if !ack.IsAck() || ack.Entry.Time != c.Answered || s.Transaction == nil || s.FinalOffset >= 0 {
			continue
		}
		for _, old := range p.rivalsOf(s, at) {
			if old == nil || old.Client != s.Client || old.Order >= s.Order || old.Transaction == nil || old.Transaction == s.Transaction {
				continue
			}
			coordinator := p.rules.For(p.rules.run.CoordinatorOf(s.Client.Name))
			if granted := coordinator.lossBetween(old.Transaction.Began, c.Answered); granted.Granted() {
				return granted.after("%s can have been given a producer epoch twice, so that record %s passed for a retry of record %s, since ",
					s.Client.Name, s.Record().ID, old.Record().ID)
			}
		}
	}
	return Grant{}
}

// rivalsOf lists the other records that can have stood where one was acknowledged, given what was observed there. If that
// is nothing else, its producer's last record in an earlier transaction can, as long as nobody knows where that stands.
func (p *Partition) rivalsOf(s *facts.Send, at []facts.Observation) (rivals []*facts.Send) {
	for _, other := range at {
		if other.Send != s {
			rivals = append(rivals, other.Send)
		}
	}
	for t := s.Transaction.Previous; t != nil && len(rivals) == 0; t = t.Previous {
		for _, old := range slices.Backward(t.Sends) {
			switch {
			case !p.seen.IsTargetOf(old) || old.Outcome() == history.Fail:
			case old.HighestOffset < 0:
				return []*facts.Send{old}
			default:
				return nil
			}
		}
	}
	return rivals
}

// FencedCommit decides on a transaction that committed after a rival had taken its transactional id. A coordinator that
// lost data can have forgotten the rival, or have given both the same epoch.
func (r *Rules) FencedCommit(t *facts.Transaction, at time.Duration) Grant {
	return r.For(r.run.CoordinatorOf(t.Client)).lossBetween(LongAgo, at)
}
