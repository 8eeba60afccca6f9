package permit

import (
	"time"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
)

// eventless is the evidence of a cluster that does not report its elections: the faults, and the leaders that clients met.
type eventless struct {
	*Partition
	// lastAcks holds when each leader last acknowledged a send. It is filled on first use.
	lastAcks map[leader]time.Duration
}

type leader struct {
	node  history.Node
	epoch int32
}

func (p *eventless) loss(c Claim) Grant {
	lossy := p.rules.account.CountBrokers(func(b *fold.Node) bool { return p.firstLoss(b, c.Written, fold.Never) != fold.Never })
	_, leaderLostData := p.lostData(c.Node.ID(), c.Written, fold.Never)
	replaced := leaderLostData || p.wasReplaced(c)
	switch {
	case !c.Committed && replaced:
		return p.grant(byAcksOne, "the leader answered without waiting for its followers, and then was replaced or lost data")
	case p.topic.UncleanElections && replaced:
		return p.grant(byUncleanSetting, "the leader was replaced, and its successor may have come from outside the ISR")
	case replaced && len(p.rules.elections) > 0:
		return p.grant(byUncleanRequest, "the leader was replaced, and an election was asked for")
	case lossy >= p.topic.MinISR:
		return p.grant(byTooManyCrashes(p.topic.MinISR), "%d of the brokers lost power or a disk after the record was sent", lossy)
	}
	return p.Corruption(fold.Never)
}

// wasReplaced reports whether another node, or the same in a later epoch, acknowledged a send after a claim was
// asked for. If the history names no nodes, any fault may have replaced the leader.
func (p *eventless) wasReplaced(c Claim) bool {
	if !c.Node.IsNamed() {
		return p.rules.anyFault
	}
	if p.lastAcks == nil {
		p.lastAcks = map[leader]time.Duration{}
		for _, s := range p.seen.Sends {
			if s.Outcome() == history.OK && s.Done.Node.IsNamed() {
				p.lastAcks[leader{s.Done.Node, s.Done.Epoch}] = s.Done.Time
			}
		}
	}
	for l, at := range p.lastAcks {
		if at >= c.Asked && (l.node != c.Node || l.epoch > c.Epoch) {
			return true
		}
	}
	return false
}

// lossBy has no acknowledgements to order a node's epochs by, so it asks for any node.
func (p *eventless) lossBy(c Claim, _ time.Duration) Grant {
	c.Node = history.Node{}
	return p.loss(c)
}

func (p *eventless) mayHaveMovedStart(_ int64, by time.Duration) bool { return by > p.seen.Final.Time }

// Without events, nothing can be ruled out, and nothing shown.

func (*eventless) mayHaveLed(int32, time.Duration, time.Duration) bool       { return true }
func (*eventless) mayBeSucceeded(*history.Entry) bool                        { return true }
func (*eventless) mayBeEmpty(*fold.Group, time.Duration, time.Duration) bool { return true }
func (*eventless) wasDeposed(_ *facts.Request, seems bool) bool              { return seems }
func (*eventless) changedLeader() bool                                       { return false }
func (*eventless) ShowsLoss(int64, time.Duration) *history.Entry             { return nil }
func (*eventless) ShowsWinners() bool                                        { return false }
func (*eventless) Trails(*history.Entry) bool                                { return false }
