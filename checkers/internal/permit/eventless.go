package permit

import (
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
)

// lossWithoutEvents decides for a cluster that does not report its elections, from the faults and from the
// leaders that clients met.
func (p *Partition) lossWithoutEvents(c Claim) Permit {
	lossy := 0
	for id := range p.rules.brokers {
		if _, lost := p.lostData(id, c.Written, never); lost {
			lossy++
		}
	}
	_, leaderLostData := p.lostData(c.Node, c.Written, never)
	replaced := leaderLostData || p.wasReplaced(c)
	switch {
	case !c.Committed && replaced:
		return grant(byAcksOne, "the leader answered without waiting for its followers, and then was replaced or lost data")
	case p.topic.UncleanElections && replaced:
		return grant(byUncleanSetting, "the leader was replaced, and its successor may have come from outside the ISR")
	case replaced && len(p.rules.elections) > 0:
		return grant(byUncleanOperator, "the leader was replaced, and an election was asked for")
	case lossy >= p.topic.MinISR:
		return grant(byMinISR(p.topic.MinISR), "%d of the brokers lost power or a disk after the record was sent", lossy)
	}
	return p.Corruption(never)
}

// wasReplaced reports whether another node, or the same in a later epoch, acknowledged a send after a claim was
// asked for. If the history names no nodes, any fault may have replaced the leader.
func (p *Partition) wasReplaced(c Claim) bool {
	if c.Node == 0 {
		return p.rules.firstFault != never
	}
	if p.lastAcks == nil {
		p.lastAcks = map[leader]time.Duration{}
		for _, s := range p.seen.Sends {
			if s.Outcome() == history.OK && s.Done.Node != 0 {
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
