package permit

import (
	"cmp"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/internal/fault"
)

// eventless is the evidence of a cluster that does not report its elections: the faults, and the leaders that clients met.
type eventless struct {
	*Partition
	// answered holds when each leader first and last answered a client. It is filled on first use.
	answered map[leader][2]time.Duration
}

type leader struct {
	node  history.Node
	epoch int32
}

// loss needs the claim's leader to have been replaced, or to have lost data. That explains the loss of what was not
// committed. Whether an election was unclean, or a broker a replica, often stays in doubt.
func (p *eventless) loss(c Claim) Grant {
	replaced, shown := p.wasReplaced(c)
	if !replaced {
		return Grant{}
	}
	if !c.Committed {
		granted := p.grant(byAcksOne, "the leader answered without waiting for its followers, and then was replaced or lost data")
		return p.doubtUnless(shown, granted, "its leader was replaced")
	}
	account, from := p.rules.account, c.Written
	lostData := func(b *fold.Node) bool { return p.firstLoss(b, from, c.Missed) != fold.Never }
	lossy, crashed := account.CountBrokers(lostData), account.CountBrokers(func(b *fold.Node) bool { return b.Crashes.Any(from, c.Missed) })
	surely := 0
	for id := range p.knownReplicas() {
		if lostData(account.Broker(id)) {
			surely++
		}
	}
	crashes := p.grant(byTooManyCrashes(p.topic.MinISR), "%d of the brokers lost power or a disk after the record was sent", lossy)
	switch by := p.byUncleanElection(fold.Change{At: c.Missed}); {
	case surely >= p.topic.MinISR:
		return crashes
	case lossy > 0 && (crashed >= p.topic.MinISR || !p.topic.ELR):
		return p.doubtUnless(false, crashes, "a broker that had lost data was elected with no other replica in sync")
	case by != nil:
		return p.doubtUnless(false, Grant{Permit: by}, "a leader was elected from outside the ISR")
	}
	return Grant{}
}

// wasReplaced reports whether a claim's leader can have lost data, or its place, before the claim was missed. That is
// shown if another node answered, or the same in a later epoch. Where answers name no node, it takes a fault on a broker.
func (p *eventless) wasReplaced(c Claim) (may, shown bool) {
	if _, lost := p.lostData(c.Node.ID(), c.Written, c.Missed); lost {
		return true, true
	}
	if !c.Node.IsNamed() {
		return slices.ContainsFunc(p.rules.account.Faults, func(f *fold.Fault) bool {
			return f.Overlaps(c.Asked, c.Missed) && (p.rules.meets(way{}, f) || f.Election != "" || f.Verb == fault.Reassign && f.Topic == p.name.Topic)
		}), false
	}
	for l, during := range p.leaders() {
		if during[0] <= c.Missed && during[1] >= c.Asked && (l.node != c.Node || l.epoch > c.Epoch) {
			return true, true
		}
	}
	return false, false
}

func (p *eventless) leaders() map[leader][2]time.Duration {
	if p.answered != nil || p.seen == nil {
		return p.answered
	}
	p.answered = map[leader][2]time.Duration{}
	note := func(e *history.Line) {
		if e == nil || !e.Node.IsNamed() {
			return
		}
		during, met := p.answered[leader{e.Node, e.Epoch}]
		if !met {
			during = [2]time.Duration{e.Time, e.Time}
		}
		p.answered[leader{e.Node, e.Epoch}] = [2]time.Duration{min(during[0], e.Time), max(during[1], e.Time)}
	}
	for _, s := range p.seen.Observations {
		note(s.Entry)
	}
	for _, read := range p.seen.Reads {
		note(read.Done)
	}
	for _, e := range p.rules.run.Consumption {
		if e.Op == history.OpSeek && e.TopicPartition() == p.name {
			note(e)
		}
	}
	note(p.seen.Final)
	return p.answered
}

// knownReplicas holds the brokers that have answered for the partition, and all if it has as many replicas.
func (p *eventless) knownReplicas() map[int32]bool {
	known, header := map[int32]bool{}, p.rules.run.Header
	for l := range p.leaders() {
		known[l.node.ID()] = true
	}
	for i := 0; header.Brokers == p.topic.Replication && i < header.Brokers; i++ {
		if i < len(header.BrokerIDs) {
			known[header.BrokerIDs[i]] = true
		} else {
			known[int32(i+1)] = true
		}
	}
	return known
}
func (p *eventless) ledThroughout(answer *history.Line, from, to time.Duration) bool {
	replaced, _ := p.wasReplaced(Claim{Node: answer.Node, Epoch: answer.Epoch, Written: from, Asked: from, Missed: to})
	return !replaced
}

// lossBy has no acknowledgements to order a node's epochs by, so it asks for any node.
func (p *eventless) lossBy(c Claim, by time.Duration) Grant {
	c.Node, c.Missed = history.Node{}, min(by, p.end)
	return cmp.Or(p.loss(c), p.Corruption(by))
}

func (p *eventless) mayHaveMovedStart(_ int64, by time.Duration) bool { return by > p.seen.Final.Time }

// Without events, nothing can be ruled out, and nothing shown.

func (*eventless) mayHaveLed(int32, time.Duration, time.Duration) bool       { return true }
func (*eventless) mayBeSucceeded(time.Duration, *history.Line) bool          { return true }
func (*eventless) mayBeEmpty(*fold.Group, time.Duration, time.Duration) bool { return true }
func (*eventless) wasDeposed(_ *facts.Request, seems bool) bool              { return seems }
func (*eventless) clockSkew() time.Duration                                  { return 2 * time.Second }
func (*eventless) ShowsLoss(int64, time.Duration) *history.Line              { return nil }
func (*eventless) ShowsWinners() bool                                        { return false }
func (*eventless) Trails(*history.Line) bool                                 { return false }
