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

// polled is the evidence of asking the cluster again and again. Its rules order by leader epoch where they can, and take
// a leader that may have lacked a record to have lacked it. What no poll shows is judged as without events.
type polled struct {
	eventless
	epochs []polledEpoch
	// lastReads has each leader's last read of the latest offset. It is filled on first use.
	lastReads map[leader]facts.Read
}

// polledEpoch is a leader epoch as polling saw it. Its leader may act on until it is known to have stopped.
type polledEpoch struct {
	broker, epoch int32
	seen, until   time.Duration
}

func newPolled(p *Partition) *polled {
	evidence := &polled{eventless: eventless{Partition: p}}
	evidence.addLastLeader()
	evidence.findEpochs()
	return evidence
}

// addLastLeader takes from the final read an election that came after the last poll, since a run can end that soon.
func (p *polled) addLastLeader() {
	last := p.Changes[len(p.Changes)-1]
	if p.seen != nil && p.seen.Final != nil && p.seen.Final.Epoch > last.LeaderEpoch {
		final := p.seen.Final
		last.Leader, last.LeaderEpoch, last.At = final.Node.ID(), final.Epoch, max(last.At, final.Time)
		p.Changes = append(slices.Clip(p.Changes), last)
	}
}

// findEpochs ends an epoch when its leader ends, leads in a later epoch, or is in sync with another.
func (p *polled) findEpochs() {
	for i, c := range p.Changes {
		if c.Leader == event.NoLeader || i > 0 && p.Changes[i-1].LeaderEpoch == c.LeaderEpoch {
			continue
		}
		t := polledEpoch{broker: c.Leader, epoch: c.LeaderEpoch, seen: c.At, until: p.rules.account.Broker(c.Leader).EndAfter(c.At)}
		for _, later := range p.Changes[i+1:] {
			if later.LeaderEpoch > t.epoch && later.Leader != event.NoLeader && slices.Contains(later.ISR, t.broker) {
				t.until = min(t.until, later.At+fold.PollLag)
				break
			}
		}
		p.epochs = append(p.epochs, t)
	}
}

// earliestEpoch is the first leader epoch in which a claim can have been made.
func (p *polled) earliestEpoch(c Claim) int32 {
	for _, t := range p.epochs {
		if c.Node.MayBe(t.broker) && t.epoch >= c.Epoch && t.until >= c.Asked && t.seen-fold.PollLag <= c.Answered {
			if t.seen > c.Asked && c.Node.IsNamed() {
				break // it may have come after an epoch that no poll saw
			}
			return t.epoch
		}
	}
	return c.Epoch
}

// lossUpTo counts the elections up to a time.
func (p *polled) lossUpTo(c Claim, by time.Duration) Grant {
	epoch, committed := p.earliestEpoch(c), c.Committed || p.wasSeenCommitted(c)
	for i := 1; i < len(p.Changes) && p.Changes[i-1].At-fold.PollLag <= c.Missed; i++ {
		before, after := p.Changes[i-1], p.Changes[i]
		if after.LeaderEpoch <= max(epoch, before.LeaderEpoch) || after.Leader == event.NoLeader {
			continue
		}
		// Polls that missed whole epochs can have been failing for any length of time.
		if after.At-fold.PollLag > by && after.LeaderEpoch == before.LeaderEpoch+1 {
			break
		}
		if !committed && p.mayHaveReplaced(c, before, after) {
			return p.grant(byAcksOne, "the leader answered without waiting for its followers, and at %s broker %d was seen to lead epoch %d",
				history.Seconds(after.At), after.Leader, after.LeaderEpoch)
		}
		if cause, how := p.judgeElection(i, c.Written, c.Missed); cause != nil {
			return p.grant(cause, "%s", how)
		}
	}
	return Grant{}
}

func (p *polled) loss(c Claim) Grant { return p.lossUpTo(c, p.end) }
func (p *polled) lossBy(c Claim, by time.Duration) Grant {
	c.Missed = min(by, p.end)
	return cmp.Or(p.within(p.lossUpTo(c, by)), p.Corruption(by))
}

// skipsAnEpoch reports whether another replica can have led between two polls. If one shows broker 1 in epoch 4 and
// the next shows broker 1 in epoch 6, then broker 2 may have led epoch 5 and cut the log.
func skipsAnEpoch(before, after fold.Change) bool {
	return after.LeaderEpoch > before.LeaderEpoch+1 && len(replicasOf(before, after)) > 1
}

func replicasOf(before, after fold.Change) []int32 {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(before.Replicas, after.Replicas))))
}

// mayHaveDroppedOut reports whether a fault can have taken a new leader out of the ISR, unseen, just before its election.
func (p *polled) mayHaveDroppedOut(c fold.Change, by time.Duration) bool {
	return slices.ContainsFunc(p.rules.account.Faults, func(f *fold.Fault) bool {
		return f.Overlaps(c.At-fold.PollLag, min(c.At, by)) && !f.Traits().Permanent && slices.Contains(f.Brokers(), c.Leader)
	})
}

// mayHaveReplaced reports whether a later epoch can have begun with another log than the one that a claim was about.
func (p *polled) mayHaveReplaced(c Claim, before, after fold.Change) bool {
	_, lost := p.lostData(after.Leader, c.Written, min(after.At, c.Missed))
	return lost || !c.Node.Is(after.Leader) || skipsAnEpoch(before, after)
}

// wasSeenCommitted reports whether the leader that made a claim went on to give a latest offset above it.
func (p *polled) wasSeenCommitted(c Claim) bool {
	if p.lastReads == nil {
		p.lastReads = map[leader]facts.Read{}
		for _, read := range p.seen.Reads {
			p.lastReads[leader{read.Done.Node, read.Done.Epoch}] = read
		}
	}
	read, found := p.lastReads[leader{c.Node, c.Epoch}]
	return found && read.Invoke.Time >= c.Answered && read.Done.Offset > c.Offset
}

// judgeElection decides whether the change at an index, which begins an epoch, can have given up committed records.
func (p *polled) judgeElection(i int, written, missed time.Duration) (by *Permit, how string) {
	before, after := p.Changes[i-1], p.Changes[i]
	if after.Leader == before.Leader && after.LeaderEpoch == before.LeaderEpoch+1 {
		return nil, ""
	}
	mayBeUnclean := !slices.Contains(before.ISR, after.Leader) && !slices.Contains(before.ELR, after.Leader) ||
		skipsAnEpoch(before, after) || p.mayHaveDroppedOut(after, missed)
	if by := p.byUncleanElection(fold.Change{At: min(after.At, missed)}); by != nil && mayBeUnclean {
		return by, fmt.Sprintf("at %s broker %d was seen to lead epoch %d, and no poll shows that it came from the ISR",
			history.Seconds(after.At), after.Leader, after.LeaderEpoch)
	}
	// In epochs that no poll saw, any replica may have led, with any ISR. A whole cluster comes back that fast.
	leaders, alone := []int32{after.Leader}, len(before.ISR) <= 1 || len(after.ISR) == 1
	if skipsAnEpoch(before, after) {
		leaders = append(leaders, replicasOf(before, after)...)
	} else if !alone {
		return nil, ""
	}
	minISR := p.lowestMinISR(written, after.At)
	for _, id := range leaders {
		lostAt, lost := p.lostData(id, written, min(after.At, missed))
		if !lost || p.caughtUp(id, written, i) {
			continue
		}
		how = fmt.Sprintf("broker %d lost data at %s, and by %s can have been elected with no other replica in sync",
			id, history.Seconds(lostAt), history.Seconds(after.At))
		switch {
		case minISR > 1 && !p.topic.ELR && (id == after.Leader || alone):
			return byNoELR, how
		case p.uncleanReplicas(p.lastHealthy(written), min(after.At+fold.PollLag, missed)) >= minISR:
			return byTooManyCrashes(minISR), how
		}
	}
	return nil, ""
}

// caughtUp reports whether a broker was seen to join the ISR of another leader, before the change at an index and
// after it last lost data.
func (p *polled) caughtUp(id int32, written time.Duration, index int) bool {
	for i := index - 1; i > 0 && p.Changes[i].At >= written; i-- {
		if c := p.Changes[i]; c.Leader != id && slices.Contains(c.ISR, id) && !slices.Contains(p.Changes[i-1].ISR, id) {
			_, lostSince := p.lostData(id, c.At-fold.PollLag, p.Changes[index].At)
			return !lostSince
		}
	}
	return false
}

func (p *polled) mayHaveLed(id int32, from, to time.Duration) bool {
	return slices.ContainsFunc(p.epochs, func(t polledEpoch) bool { return t.broker == id && t.until >= from && t.seen-fold.PollLag <= to })
}

func (p *polled) ledThroughout(answer *history.Line, from, to time.Duration) bool {
	before, _ := p.Changes.At(from - fold.PollLag)
	after, _ := p.Changes.At(to + fold.PollLag)
	return answer.Node.MayBe(after.Leader) && before.LeaderEpoch == after.LeaderEpoch && answer.Epoch <= after.LeaderEpoch
}

// ShowsLoss is the next election that gives up records, or else the next of any kind, if the final log has another
// record at the offset or none.
func (p *polled) ShowsLoss(offset int64, from time.Duration) (election *history.Line) {
	seen := cmp.Or(p.seen, &facts.Partition{})
	if _, stands := seen.At(offset); offset < 0 || stands && !seen.IsContested(offset) {
		return nil
	}
	for _, c := range p.rules.account.Partition(p.name).Changes {
		if c.At >= from && c.Election.IsLossy() {
			return c.Entry
		} else if c.At >= from && c.Election != "" {
			election = cmp.Or(election, c.Entry)
		}
	}
	return election
}

// Trails holds if the client had heard of a leader first, or if a poll was about to show the coordinator that answered.
func (p *polled) Trails(answer *history.Line) bool {
	changes := p.rules.account.Partition(p.name).Changes
	state, _ := changes.At(answer.Time)
	soon, _ := changes.At(answer.Time + fold.PollLag)
	return !answer.Node.Is(state.Leader) && state.LeaderEpoch <= answer.Epoch || answer.Op.IsGroupRequest() && answer.Node.Is(soon.Leader)
}

// wasDeposed goes by how it seems, unless the polls show that node as the leader from before the request until well after.
func (p *polled) wasDeposed(r *facts.Request, seems bool) bool {
	before, _ := p.Changes.At(r.Invoke.Time)
	after, _ := p.Changes.At(r.Done.Time + fold.PollLag)
	return seems && (!r.Done.Node.Is(before.Leader) || after.LeaderEpoch != before.LeaderEpoch)
}
