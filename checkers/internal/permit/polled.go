package permit

import (
	"fmt"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/internal/event"
)

// A polled history shows a partition's leaders and ISRs, late and with gaps, and nothing of any log. So the rules
// here order by leader epoch where they can, and take a leader that may have lacked a record to have lacked it.

// term is a leader epoch as polling saw it. Its leader may act on until it is known to have stopped.
type term struct {
	broker, epoch int32
	seen, until   time.Duration
}

// isPolled reports whether polling saw the partition. If it did not, the history says as little as one without events.
func (p *Partition) isPolled() bool { return p.rules.run.Header.Polled && len(p.changes) > 0 }

// addLastLeader takes from the final read an election that came after the last poll, since a run can end that soon.
func (p *Partition) addLastLeader() {
	last := p.changes[len(p.changes)-1]
	if p.seen != nil && p.seen.Final != nil && p.seen.Final.Epoch > last.LeaderEpoch {
		final := p.seen.Final
		last.Leader, last.LeaderEpoch, last.at = final.Node, final.Epoch, max(last.at, final.Time)
		p.changes = append(p.changes, last)
	}
}

// findTerms ends a term when its leader ends, leads in a later epoch, or is in sync with another.
func (p *Partition) findTerms() {
	for i, c := range p.changes {
		if c.Leader == event.NoLeader || i > 0 && p.changes[i-1].LeaderEpoch == c.LeaderEpoch {
			continue
		}
		b := p.rules.broker(c.Leader)
		crash, _ := firstIn(b.crashes, c.at, never)
		exit, _ := firstIn(b.exits, c.at, never)
		t := term{broker: c.Leader, epoch: c.LeaderEpoch, seen: c.at, until: min(crash, exit)}
		for _, later := range p.changes[i+1:] {
			if later.LeaderEpoch > t.epoch && later.Leader != event.NoLeader && slices.Contains(later.ISR, t.broker) {
				t.until = min(t.until, later.at+facts.PollLag)
				break
			}
		}
		p.terms = append(p.terms, t)
	}
}

// earliestEpoch is the first leader epoch in which a claim can have been made.
func (p *Partition) earliestEpoch(c Claim) int32 {
	for _, t := range p.terms {
		if (c.Node == 0 || c.Node == t.broker) && t.epoch >= c.Epoch && t.until >= c.Asked && t.seen-facts.PollLag <= c.Answered {
			if t.seen > c.Asked && c.Node != 0 {
				break // it may have come after a term that no poll saw
			}
			return t.epoch
		}
	}
	return c.Epoch
}

// lossFromPolls is Loss for a polled history. It counts the elections up to a time.
func (p *Partition) lossFromPolls(c Claim, by time.Duration) Permit {
	epoch, committed := p.earliestEpoch(c), c.Committed || p.wasSeenCommitted(c)
	for i := 1; i < len(p.changes) && p.changes[i].at-facts.PollLag <= by; i++ {
		before, after := p.changes[i-1], p.changes[i]
		if after.LeaderEpoch <= max(epoch, before.LeaderEpoch) || after.Leader == event.NoLeader {
			continue
		}
		if !committed && p.mayHaveReplaced(c, before, after) {
			return grant(byAcksOne, "the leader answered without waiting for its followers, and at %s broker %d was seen to lead epoch %d",
				facts.Seconds(after.at), after.Leader, after.LeaderEpoch)
		}
		if cause, how := p.judgePolledElection(i, c.Written); cause != "" {
			return Permit{By: cause, Because: how}
		}
	}
	return p.Corruption(by)
}

// skipsAnEpoch reports whether another replica can have led between two polls.
func skipsAnEpoch(before, after change) bool {
	return after.LeaderEpoch > before.LeaderEpoch+1 && len(after.Replicas) > 1
}

// mayHaveReplaced reports whether a later epoch can have begun with another log than the one that a claim was about.
func (p *Partition) mayHaveReplaced(c Claim, before, after change) bool {
	_, lost := p.lostData(after.Leader, c.Written, after.at)
	return lost || after.Leader != c.Node || skipsAnEpoch(before, after)
}

// wasSeenCommitted reports whether the leader that made a claim went on to give a latest offset above it.
func (p *Partition) wasSeenCommitted(c Claim) bool {
	if p.lastReads == nil {
		p.lastReads = map[leader]facts.Read{}
		for _, read := range p.seen.Reads {
			p.lastReads[leader{read.Done.Node, read.Done.Epoch}] = read
		}
	}
	read, found := p.lastReads[leader{c.Node, c.Epoch}]
	return found && read.Invoke.Time >= c.Answered && read.Done.Offset > c.Offset
}

// judgePolledElection decides whether the change at an index, which begins an epoch, can have given up committed records.
func (p *Partition) judgePolledElection(i int, written time.Duration) (by, how string) {
	before, after := p.changes[i-1], p.changes[i]
	if after.Leader == before.Leader && after.LeaderEpoch == before.LeaderEpoch+1 {
		return "", ""
	}
	if !slices.Contains(before.ISR, after.Leader) && !slices.Contains(before.ELR, after.Leader) || skipsAnEpoch(before, after) {
		how = fmt.Sprintf("at %s broker %d was seen to lead epoch %d, and no poll shows that it came from the ISR",
			facts.Seconds(after.at), after.Leader, after.LeaderEpoch)
		switch {
		case p.topic.UncleanElections:
			return byUncleanSetting, how
		case anyIn(p.rules.elections, LongAgo, after.at+facts.PollLag):
			return byUncleanOperator, how
		}
	}
	// In epochs that no poll saw, any replica may have led, with any ISR. A whole cluster comes back that fast.
	leaders, alone := []int32{after.Leader}, len(before.ISR) <= 1 || len(after.ISR) == 1
	if skipsAnEpoch(before, after) {
		leaders = append(leaders, after.Replicas...)
	} else if !alone {
		return "", ""
	}
	minISR := p.lowestMinISR(written, after.at)
	for _, id := range leaders {
		lostAt, lost := p.lostData(id, written, after.at)
		if !lost || p.caughtUp(id, written, i) {
			continue
		}
		how = fmt.Sprintf("broker %d lost data at %s, and by %s can have been elected with no other replica in sync",
			id, facts.Seconds(lostAt), facts.Seconds(after.at))
		switch {
		case minISR > 1 && !p.topic.ELR && (id == after.Leader || alone):
			return byNoELR, how
		case p.rules.uncleanBrokers(p.lastHealthy(written), after.at+facts.PollLag) >= minISR:
			return byMinISR(minISR), how
		}
	}
	return "", ""
}

// caughtUp reports whether a broker was seen to join the ISR of another leader, before the change at an index and
// after it last lost data.
func (p *Partition) caughtUp(id int32, written time.Duration, index int) bool {
	for i := index - 1; i > 0 && p.changes[i].at >= written; i-- {
		if c := p.changes[i]; c.Leader != id && slices.Contains(c.ISR, id) && !slices.Contains(p.changes[i-1].ISR, id) {
			_, lostSince := p.lostData(id, c.at-facts.PollLag, p.changes[index].at)
			return !lostSince
		}
	}
	return false
}

// mayHaveLed reports whether a broker can have acted as leader at some time between two.
func (p *Partition) mayHaveLed(id int32, from, to time.Duration) bool {
	return slices.ContainsFunc(p.terms, func(t term) bool { return t.broker == id && t.until >= from && t.seen-facts.PollLag <= to })
}

// keptMembers reports whether polling saw the group settle with members by one time, and stay so until after another.
func (g *Group) keptMembers(from, to time.Duration) bool {
	return slices.ContainsFunc(g.rules.settled[g.seen.Name], func(settled time.Duration) bool {
		return settled <= from && !anyIn(g.rules.rebalances[g.seen.Name], settled+1, to+facts.PollLag)
	})
}

// inferUncleanRegistrations takes a broker that served again after a crash or a halt to have registered then.
func (b *broker) inferUncleanRegistrations() {
	for _, end := range slices.Concat(b.crashes, b.halts) {
		if start, found := firstIn(b.starts, end, never); found {
			b.uncleanRegistrations = append(b.uncleanRegistrations, start)
		}
	}
	slices.Sort(b.uncleanRegistrations)
}
