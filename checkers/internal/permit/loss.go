package permit

import (
	"cmp"
	"fmt"
	"maps"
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
	byAcksOne        = declare("acks=1", "run: acks-one", cureAcks)
	byUncleanSetting = declare("unclean.leader.election.enable=true", "run: unclean-election", cureBy(
		"unclean.leader.election.enable=false would have left the partition without a leader until a complete replica returned",
		topic("unclean.leader.election.enable", "false")))
	byUncleanRequest = declare("an unclean election on request", "KIP-460", nil)
	byCrashes        = declare("more crashes than min.insync.replicas=N tolerates", "KIP-966", cureCrashes)
	byNoELR          = declare("eligible.leader.replicas.version=0", "KIP-966", cureBy(
		"eligible.leader.replicas.version=1 would have passed over the broker that lost data, for a replica that was still complete",
		cluster("eligible.leader.replicas.version", "1")))
	byLateProposal = declare("a late AlterPartition", "Partition.handleAlterPartitionError", nil)
	byCorruption   = declare("a corrupted log", Reasoning, nil)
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
	// Missed is when clients had seen the offset gone, so that nothing later can be the cause. If it is 0, it is the last that they saw.
	Missed time.Duration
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
		// A follower does not say which leader committed a record. An earlier acknowledgement under acks=all does.
		if ack := s.Send.Done; s.Entry.Follower.IsNamed() && s.Send.Client.Acks == facts.AcksAll &&
			s.Send.Outcome() == history.OK && ack.Offset == s.Offset && ack.Time <= s.Entry.Time {
			c.Node, c.Epoch = ack.Node, ack.Epoch
		}
	}
	return c
}

// LostWrite decides on an acknowledged record that is gone. polled says that a consumer had read it, which makes
// it committed whatever its producer asked for.
func (p *Partition) LostWrite(s *facts.Send, polled bool) Grant {
	c := ClaimOf(s.Ack())
	c.Committed, c.Missed = c.Committed || polled, p.seen.Final.Time
	if s.Client.Acks == facts.AcksNone && !polled {
		return p.unheard(s, c)
	}
	if c.Offset < 0 {
		c.Offset = s.HighestOffset
	}
	granted := cmp.Or(p.Loss(c), p.lostToCleaning(s))
	if _, taken := p.seen.At(c.Offset); !granted.Granted() && !taken {
		return p.Hidden(s)
	}
	return granted
}

// Loss decides whether Kafka may have taken a claim back. It may if a later leader began without the offset, and
// either the offset was not committed or that leader came to power in a way that gives up committed records.
func (p *Partition) Loss(c Claim) Grant {
	c.Missed = min(cmp.Or(c.Missed, p.end), p.end)
	if granted := cmp.Or(p.takenForRetry(c), p.Evidence.loss(c)); granted.Granted() {
		return granted
	}
	return p.damage(c.Offset, c.Missed)
}

// lossBetween decides whether the partition may have given up, by one time, what it had committed since another.
// It serves where clients cannot know the offset of what was written.
func (p *Partition) lossBetween(from, to time.Duration) Grant {
	return p.lossOf(history.Node{}, from, to)
}

// lossOf is lossBetween for what one node had committed.
func (p *Partition) lossOf(node history.Node, from, to time.Duration) Grant {
	return p.Evidence.lossBy(Claim{Offset: math.MaxInt64, Node: node, Written: from, Asked: from, Answered: to, Committed: true}, min(to, p.end))
}

// within names the partition in a cause, for an anomaly that showed elsewhere.
func (p *Partition) within(g Grant) Grant { return g.after("in %s, ", p.name.Name()) }

// byTooManyCrashes is byCrashes with the number in its name.
func byTooManyCrashes(minISR int) *Permit {
	numbered := *byCrashes
	numbered.Name = strings.Replace(numbered.Name, "=N", fmt.Sprint("=", minISR), 1)
	return &numbered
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

// uncleanReplicas counts kills too, since the controller cannot tell which unclean shutdown lost data.
func (p *Partition) uncleanReplicas(from, to time.Duration) (count int) {
	var replicas []int32
	for i, c := range p.Changes.By(to) {
		if i+1 == len(p.Changes) || p.Changes[i+1].At >= from {
			replicas = append(replicas, c.Replicas...)
		}
	}
	slices.Sort(replicas)
	for _, id := range slices.Compact(replicas) {
		if b := p.rules.account.Broker(id); b.Crashes.Any(from, to) || b.UncleanRegistrations.Any(from, to) {
			count++
		}
	}
	return count
}

// Corruption permits what happened by a time, if a broker led the partition after its copy was damaged. Kafka
// serves its files unchecked, and no checksum covers a batch's offset. Damage to a follower permits nothing, unless
// consumers read from it.
func (p *Partition) Corruption(by time.Duration) Grant { return p.damage(math.MaxInt64, by) }

// damage is Corruption for what happened to an offset, which damage further up leaves alone.
func (p *Partition) damage(offset int64, by time.Duration) Grant {
	by = min(by, p.end)
	for _, f := range p.rules.account.Fired(fault.Corrupt) {
		if f.From > by || offset < f.Offset || f.Topic != "" && (f.Topic != p.name.Topic || f.Partition != p.name.Partition) {
			continue
		}
		for _, id := range f.Brokers() {
			if p.servedAsFollower(id, f.From, by) {
				return p.grant(byCorruption, "broker %d served consumers as a follower, from a log that was damaged at %s", id, history.Seconds(f.From))
			}
			if p.Evidence.mayHaveLed(id, f.From, min(by, p.rules.account.Broker(id).Wipes.First(f.From, by))) {
				granted := p.grant(byCorruption, "broker %d led the partition with a log that was damaged at %s", id, history.Seconds(f.From))
				return p.doubtUnless(len(p.Changes) > 0 || p.hasAnswered(id, f.From), granted, "the broker whose log was damaged led it")
			}
		}
	}
	return Grant{}
}

// hasAnswered reports whether a broker told a client of the partition's records at a time or later.
func (p *Partition) hasAnswered(id int32, since time.Duration) bool {
	return p.seen != nil && slices.ContainsFunc(p.seen.Observations, func(s facts.Observation) bool { return s.Entry.Time >= since && s.Entry.Node.Is(id) })
}

// servedAsFollower reports whether a consumer can have been reading from a follower between two times. A fetch that
// brings only a damaged batch is no poll, so it is enough that the last poll before came from there.
func (p *Partition) servedAsFollower(id int32, from, to time.Duration) bool {
	reading := map[history.Life]bool{}
	for _, e := range p.rules.run.Consumption {
		if e.Time > to {
			break
		}
		if e.Op == history.OpPoll && e.TopicPartition() == p.name {
			reading[e.Life()] = e.Follower.Is(id) || e.Time >= from && reading[e.Life()]
		}
	}
	return slices.Contains(slices.Collect(maps.Values(reading)), true)
}
