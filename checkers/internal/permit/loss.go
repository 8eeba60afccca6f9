package permit

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/internal/event"
)

const (
	byAcksOne         = "acks=1"
	byUncleanSetting  = "unclean.leader.election.enable=true"
	byUncleanOperator = "an unclean election on request"
	byNoELR           = "eligible.leader.replicas.version=0"
	byCorruption      = "a corrupted log"
)

// Claim is a leader's word to a client that its log reached an offset.
type Claim struct {
	Offset int64
	// Node is the leader, or 0 if it is not known. Epoch is the one in which the client took it to lead.
	Node, Epoch int32
	// Written is a time before the offset was written. The leader gave its word between Asked and Answered.
	Written, Asked, Answered time.Duration
	// Committed says that the offset was below the high watermark, and not only in the leader's log.
	Committed bool
}

// ClaimOf is the claim that an acknowledgement or a poll makes.
func ClaimOf(s facts.Sighting) Claim {
	c := Claim{
		Offset: s.Offset, Node: s.Entry.Node, Epoch: s.Entry.Epoch, Committed: true,
		Written: LongAgo, Asked: LongAgo, Answered: s.Entry.Time,
	}
	if s.Send != nil {
		c.Written, c.Asked = s.Send.Invoke.Time, s.Send.Invoke.Time
		c.Committed = !s.IsAck() || s.Send.Client.Acks == facts.AcksAll
	}
	return c
}

// LostWrite decides on an acknowledged record that is gone. polled says that a consumer had read it, which makes
// it committed whatever its producer asked for.
func (p *Partition) LostWrite(s *facts.Send, polled bool) Permit {
	if s.Client.Acks == facts.AcksNone && !polled && (p.disturbed() || p.topic.LimitsSize) {
		return grant("acks=0", "%s waits for no answer, so it cannot learn that a record was refused or dropped", s.Client.Name)
	}
	c := ClaimOf(facts.Sighting{Offset: s.Done.Offset, Send: s, Entry: s.Done})
	c.Committed = c.Committed || polled
	if c.Offset < 0 {
		c.Offset = math.MaxInt64 - 1
	}
	if permit := p.Loss(c); permit.Granted() {
		return permit
	}
	return p.Hidden(s)
}

// Loss decides whether Kafka may have taken a claim back. It may if a later leader began without the offset, and
// either the offset was not committed or that leader came to power in a way that gives up committed records.
func (p *Partition) Loss(c Claim) Permit {
	if permit := p.takenForRetry(c); permit.Granted() {
		return permit
	}
	if p.isPolled() {
		return p.lossFromPolls(c, never)
	}
	if len(p.reigns) == 0 {
		return p.lossWithoutEvents(c)
	}
	first := slices.IndexFunc(p.reigns, func(g *reign) bool { return g.mayHaveMade(c) })
	if first < 0 {
		return p.Corruption(c.Answered)
	}
	judged := p.reigns[first].Epoch // each election is judged once, since a flapping cluster holds thousands
	for _, successor := range p.reigns[first+1:] {
		if !p.mayLack(successor, c.Offset) {
			continue
		}
		if !c.Committed {
			return grant(byAcksOne, "broker %d answered without waiting for its followers, and at %s broker %d began "+
				"epoch %d without the record, at offset %d", p.reigns[first].Broker, facts.Seconds(successor.from),
				successor.Broker, successor.Epoch, successor.EndOffset)
		}
		if permit := p.lossyElection(judged, successor, c.Written); permit.Granted() {
			return permit
		}
		judged = successor.Epoch
	}
	return p.Corruption(never)
}

func (g *reign) mayHaveMade(c Claim) bool {
	return (c.Node == 0 || c.Node == g.Broker) && g.from <= c.Answered && g.until >= c.Asked
}

// mayLack reports whether a leader's log ended at or below an offset, or held another record there. The second
// happens when leaders alternate: a follower then truncates below the leader's start, or it or the final log gave a
// record there that is older than the reign.
func (p *Partition) mayLack(g *reign, offset int64) bool {
	if g.forkedAt <= offset {
		return true
	}
	inherited := func(s facts.Sighting) bool {
		served := s.IsFinal() || s.Entry.Node == g.Broker && s.Entry.Time >= g.from && !s.IsAck()
		return served && s.Send != nil && s.Send.Invoke.Time < g.from
	}
	return p.seen.IsContested(offset) && slices.ContainsFunc(facts.Between(p.seen.Sightings, offset, offset+1), inherited)
}

// lossyElection looks at the elections after an epoch, up to the successor's own. It cannot look at that one
// alone, since a broker that was elected uncleanly and died at once is the only ISR member at the next election.
func (p *Partition) lossyElection(after int32, successor *reign, written time.Duration) Permit {
	for _, c := range p.changes {
		if c.Election == "" || c.LeaderEpoch <= after || c.LeaderEpoch > successor.Epoch {
			continue
		}
		if by, how := p.judgeElection(c, written); by != "" {
			return grant(by, "%s, and epoch %d began at offset %d", how, successor.Epoch, successor.EndOffset)
		}
	}
	return Permit{}
}

func (p *Partition) judgeElection(c change, written time.Duration) (by, how string) {
	if c.Election == event.ElectedUnclean {
		how = fmt.Sprintf("at %s broker %d was elected from outside the ISR", facts.Seconds(c.at), c.Leader)
		switch {
		case p.topic.UncleanElections:
			return byUncleanSetting, how
		case anyIn(p.rules.elections, LongAgo, c.at):
			return byUncleanOperator, how
		}
	}
	lostAt, lost := p.lostData(c.Leader, written, c.at)
	if !lost {
		return "", ""
	}
	how = fmt.Sprintf("broker %d lost data at %s and was elected at %s", c.Leader, facts.Seconds(lostAt), facts.Seconds(c.at))
	minISR := p.lowestMinISR(written, c.at)
	switch {
	case c.Election == event.ElectedLastKnown && p.rules.uncleanBrokers(p.lastHealthy(written), c.at) >= minISR:
		return byMinISR(minISR), how + " as the last known leader, since no replica was left that had shut down cleanly"
	case !p.returnedAsOnlyMember(c.Leader, written, c.at):
		return "", ""
	case minISR == 1:
		return byMinISR(minISR), how + " as the only member of the ISR"
	case !p.topic.ELR:
		return byNoELR, how + " as the only member of the ISR"
	}
	return "", ""
}

func byMinISR(minISR int) string {
	return fmt.Sprintf("more crashes than min.insync.replicas=%d tolerates", minISR)
}

// lowestMinISR is the least that min.insync.replicas came to between two times. It is capped at the number of
// replicas, which a reassignment can lower.
func (p *Partition) lowestMinISR(from, to time.Duration) int {
	lowest := p.topic.MinISR
	for i, c := range p.changes {
		if replaced := i+1 < len(p.changes) && p.changes[i+1].at < from; !replaced && c.at <= to && len(c.Replicas) > 0 {
			lowest = min(lowest, len(c.Replicas))
		}
	}
	return lowest
}

// lostData finds a fault in [from, to] that could take records from a broker's disk. A kill cannot.
func (p *Partition) lostData(id int32, from, to time.Duration) (time.Duration, bool) {
	b := p.rules.broker(id)
	at, _ := firstIn(b.wipes, from, to)
	if powerLoss, _ := firstIn(b.powerLosses, from, to); !p.topic.SyncsEveryWrite {
		at = min(at, powerLoss)
	}
	return at, at != never
}

// lastHealthy is the last time, up to a write, that the controller held the ISR to be of min.insync.replicas. A leader
// with stale metadata can commit a write after that, on replicas that an earlier crash has made ineligible.
func (p *Partition) lastHealthy(written time.Duration) time.Duration {
	for _, c := range slices.Backward(p.changes) {
		if c.at > written {
			continue
		}
		if len(c.ISR) >= min(p.topic.MinISR, len(c.Replicas)) {
			break
		}
		written = c.at
	}
	return written
}

// uncleanBrokers counts kills too, since the controller cannot tell which unclean shutdown lost data.
func (r *Rules) uncleanBrokers(from, to time.Duration) int {
	count := 0
	for _, b := range r.brokers {
		if anyIn(b.crashes, from, to) || anyIn(b.uncleanRegistrations, from, to) {
			count++
		}
	}
	return count
}

// returnedAsOnlyMember reports whether a broker was the whole ISR when it came back from an unclean shutdown. One
// that joined the ISR later had to catch up first.
func (p *Partition) returnedAsOnlyMember(id int32, from, to time.Duration) bool {
	return slices.ContainsFunc(p.rules.broker(id).uncleanRegistrations, func(at time.Duration) bool {
		if at < from || at > to {
			return false
		}
		state, _ := p.stateAt(at)
		return slices.Equal(state.ISR, []int32{id})
	})
}

// disturbed reports whether the run had a fault, or the partition a second leader.
func (p *Partition) disturbed() bool {
	return p.rules.firstFault != never || len(p.reigns) > 1 || len(p.terms) > 1
}

// Corruption permits what happened by a time, if a broker led the partition after its copy was damaged. Kafka
// serves its files unchecked, and no checksum covers a batch's offset. Damage to a follower alone permits nothing.
func (p *Partition) Corruption(by time.Duration) Permit {
	for _, c := range p.rules.corruptions {
		if c.at > by || (c.partition.Topic != "" && c.partition != p.name) {
			continue
		}
		led := func(g *reign) bool { return g.Broker == c.broker && g.until >= c.at && g.from <= by }
		unknown := len(p.reigns) == 0 && !p.isPolled()
		if unknown || slices.ContainsFunc(p.reigns, led) || p.mayHaveLed(c.broker, c.at, by) {
			return grant(byCorruption, "broker %d led the partition with a log that was damaged at %s", c.broker, facts.Seconds(c.at))
		}
	}
	return Permit{}
}
