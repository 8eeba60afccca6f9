package permit

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/internal/fault"
)

var (
	byAcksZero = declare("acks=0", "ProducerConfig", cureBy(
		"acks=all with enable.idempotence=true would have told the producer what was stored, and kept its retries in order",
		producer("acks", "all"), producer("enable.idempotence", "true")))
	byAcksOne        = declare("acks=1", "run: acks-one", cureAcks)
	byUncleanSetting = declare("unclean.leader.election.enable=true", "run: unclean-election", cureBy(
		"unclean.leader.election.enable=false would have left the partition without a leader until a complete replica returned",
		topic("unclean.leader.election.enable", "false")))
	byUncleanRequest = declare("an unclean election on request", "KIP-460", nil)
	byCrashes        = declare("more crashes than min.insync.replicas=N tolerates", "KIP-966", cureCrashes)
	byNoELR          = declare("eligible.leader.replicas.version=0", "KIP-966", cureBy(
		"eligible.leader.replicas.version=1 would have passed over the broker that lost data, for a replica that was still complete",
		cluster("eligible.leader.replicas.version", "1")))
	byCorruption = declare("a corrupted log", reasoning, nil)
)

// Claim is a leader's word to a client that its log reached an offset.
type Claim struct {
	Offset int64
	// Node is the leader. Epoch is the one in which the client took it to lead.
	Node  history.Node
	Epoch int32
	// Written is a time before the offset was written. The leader gave its word between Asked and Answered.
	Written, Asked, Answered time.Duration
	// Committed says that the offset was below the high watermark, and not only in the leader's log.
	Committed bool
}

// ClaimOf is the claim that an acknowledgement or a poll makes.
func ClaimOf(s facts.Observation) Claim {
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
func (p *Partition) LostWrite(s *facts.Send, polled bool) Grant {
	if s.Client.Acks == facts.AcksNone && !polled && (p.disturbed() || p.topic.LimitsSize) {
		return p.grant(byAcksZero, "%s waits for no answer, so it cannot learn that a record was refused or dropped", s.Client.Name)
	}
	c := ClaimOf(s.Ack())
	c.Committed = c.Committed || polled
	if c.Offset < 0 {
		c.Offset = math.MaxInt64 - 1
	}
	if granted := p.Loss(c); granted.Granted() {
		return granted
	}
	return p.Hidden(s)
}

// Loss decides whether Kafka may have taken a claim back. It may if a later leader began without the offset, and
// either the offset was not committed or that leader came to power in a way that gives up committed records.
func (p *Partition) Loss(c Claim) Grant { return cmp.Or(p.takenForRetry(c), p.Evidence.loss(c)) }

// lossBetween decides whether the partition may have given up, by one time, what it had committed since another.
// It serves where clients cannot know the offset of what was written.
func (p *Partition) lossBetween(from, to time.Duration) Grant {
	return p.lossOf(history.Node{}, from, to)
}

// lossOf is lossBetween for what one node had committed.
func (p *Partition) lossOf(node history.Node, from, to time.Duration) Grant {
	return p.Evidence.lossBy(Claim{Offset: math.MaxInt64, Node: node, Written: from, Asked: from, Answered: to, Committed: true}, to)
}

// within names the partition in a cause, for an anomaly that showed elsewhere.
func (p *Partition) within(g Grant) Grant { return g.after("in %s, ", p.name.Name()) }

// byTooManyCrashes is byCrashes with the number in its name.
func byTooManyCrashes(minISR int) *Permit {
	numbered := *byCrashes
	numbered.Name = strings.Replace(numbered.Name, "=N", fmt.Sprint("=", minISR), 1)
	return &numbered
}

// byUncleanElection is what lets a broker be elected from outside the ISR by a time, or nil.
func (p *Partition) byUncleanElection(at time.Duration) *Permit {
	switch {
	case p.topic.UncleanElections:
		return byUncleanSetting
	case p.rules.elections.Any(LongAgo, at):
		return byUncleanRequest
	}
	return nil
}

// lowestMinISR is the least that min.insync.replicas came to between two times. It is capped at the number of
// replicas, which a reassignment can lower.
func (p *Partition) lowestMinISR(from, to time.Duration) int {
	lowest := p.topic.MinISR
	for i, c := range p.Changes {
		if replaced := i+1 < len(p.Changes) && p.Changes[i+1].At < from; !replaced && c.At <= to && len(c.Replicas) > 0 {
			lowest = min(lowest, len(c.Replicas))
		}
	}
	return lowest
}

// lostData finds a fault in [from, to] that could take records from a broker's disk. A kill cannot.
func (p *Partition) lostData(id int32, from, to time.Duration) (time.Duration, bool) {
	at := p.firstLoss(p.rules.account.Broker(id), from, to)
	return at, at != fold.Never
}

func (p *Partition) firstLoss(b *fold.Node, from, to time.Duration) time.Duration {
	if p.topic.SyncsEveryWrite {
		return b.Wipes.First(from, to)
	}
	return min(b.Wipes.First(from, to), b.PowerLosses.First(from, to))
}

// lastHealthy is the last time, up to a write, that the controller held the ISR to be of min.insync.replicas. A leader
// with stale metadata can commit a write after that, on replicas that an earlier crash has made ineligible.
func (p *Partition) lastHealthy(written time.Duration) time.Duration {
	for _, c := range slices.Backward(p.Changes) {
		if c.At > written {
			continue
		}
		if len(c.ISR) >= min(p.topic.MinISR, len(c.Replicas)) {
			break
		}
		written = c.At
	}
	return written
}

// uncleanBrokers counts kills too, since the controller cannot tell which unclean shutdown lost data.
func (r *Rules) uncleanBrokers(from, to time.Duration) int {
	return r.account.CountBrokers(func(b *fold.Node) bool { return b.Crashes.Any(from, to) || b.UncleanRegistrations.Any(from, to) })
}

// disturbed reports whether the run had a fault, or the partition a second leader.
func (p *Partition) disturbed() bool { return p.rules.anyFault || p.Evidence.changedLeader() }

// Corruption permits what happened by a time, if a broker led the partition after its copy was damaged. Kafka
// serves its files unchecked, and no checksum covers a batch's offset. Damage to a follower alone permits nothing.
func (p *Partition) Corruption(by time.Duration) Grant {
	for _, f := range p.rules.account.Fired(fault.Corrupt) {
		if f.From > by || f.Topic != "" && (f.Topic != p.name.Topic || f.Partition != p.name.Partition) {
			continue
		}
		for _, id := range f.Brokers() {
			if p.Evidence.mayHaveLed(id, f.From, by) {
				return p.grant(byCorruption, "broker %d led the partition with a log that was damaged at %s", id, history.Seconds(f.From))
			}
		}
	}
	return Grant{}
}
