package permit

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/internal/fault"
)

var (
	byNoIdempotence = declare("enable.idempotence=false", "run: retry-duplicates", cureBy(
		"enable.idempotence=true would have let the leader recognize a retry, and refuse a batch out of order",
		producer("enable.idempotence", "true"), producer("acks", "all")))
	byFirstBatch      = declare("KAFKA-15591", "KAFKA-15591", nil)
	byDeliveryTimeout = declare("delivery.timeout.ms", "KIP-360", nil)
	byRefusedBatch    = declare("a refused batch", "KIP-360", nil)
	byProducerExpiry  = declare("producer.id.expiration.ms", "ProducerStateManager", nil)
	byCleanedBatch    = declare("a batch that was compacted during its retry", "Cleaner", nil)
	byEmptiedReplica  = declare("a replica that began anew", "ProducerStateManager", nil)
)

// Withdrawn decides whether Kafka may have taken back all of some observations by a time. The final read's it may not.
func (p *Partition) Withdrawn(observations []facts.Observation, by time.Duration) Grant {
	var granted Grant
	committed := false
	for _, s := range observations {
		if s.IsFinal() {
			return Grant{}
		}
		c := ClaimOf(s)
		c.Missed = by
		next := p.Loss(c)
		if !next.Granted() {
			return Grant{}
		}
		if !committed { // a committed offset's cause is the graver one
			granted, committed = next, c.Committed
		}
	}
	return granted
}

// Rivals decides on an offset at which different records were reported, given its observations in order of time. Of
// any two that follow each other and differ, Kafka must have taken one back by the time of the second.
func (p *Partition) Rivals(at []facts.Observation) (gravest Grant) {
	committed := false
	judge := func(one, other facts.Observation) bool {
		by := max(one.Entry.Time, other.Entry.Time)
		for _, s := range []facts.Observation{one, other} {
			if granted := p.Withdrawn([]facts.Observation{s}, by); granted.Granted() {
				if !committed {
					gravest, committed = granted, ClaimOf(s).Committed
				}
				return true
			}
		}
		moved := max(highestOf(one), highestOf(other)) // No checksum covers an offset, so damage can move a record here.
		gravest = p.damage(moved, by)
		return gravest.Granted()
	}
	for begin, i := 0, 1; i < len(at); i++ {
		if at[i].Record.ID != at[i-1].Record.ID {
			if slices.ContainsFunc(at[begin:i], func(earlier facts.Observation) bool { return !judge(earlier, at[i]) }) {
				return Grant{}
			}
			begin = i
		} else if begin > 0 && !judge(at[begin-1], at[i]) {
			return Grant{}
		}
	}
	return gravest
}

// highestOf is the highest offset at which an observation's record can have been written.
func highestOf(s facts.Observation) int64 {
	if s.Send == nil || s.Send.Outcome() != history.OK || s.Send.Done.Offset < 0 {
		return math.MaxInt64 - 1
	}
	return max(s.Offset, s.Send.Done.Offset)
}

// Duplicate decides on a record that was reported at two offsets, given the observations at each, and how many
// copies the second makes. No more can have been written than were sent.
func (p *Partition) Duplicate(s *facts.Send, copies int, lower, higher []facts.Observation) Grant {
	if s.MayHaveRetried() && (s.Done == nil || s.Done.Attempts == 0 || copies <= s.Done.Attempts) {
		if !s.Client.Idempotent {
			return p.grant(byNoIdempotence, "%s sent the record again, and without idempotence a broker cannot tell a retry from a new record", s.Client.Name)
		}
		if granted := p.rewritten(s, lower, higher); granted.Granted() {
			return granted
		}
		if start := p.falseStartOf(s); start.happened && lower[0].Offset < start.endOffset && p.mayBeUnknown(s, lower[0]) {
			return firstBatchGrant(s)
		}
		if granted := cmp.Or(p.renumbered(s), p.forgotten(s), p.expired(s, higher[0]), p.emptied(s, lower[0]), p.cleanedAway(s, lower[0]),
			p.reloaded(s)); granted.Granted() {
			return granted
		}
	}
	return p.damage(highestOf(higher[0]), max(lower[0].Entry.Time, higher[0].Entry.Time))
}

// rewritten decides on two copies of a record in different logs. A leader must have lacked one while a retry was still
// to arrive, which any election allows before it is committed. Kafka must then have taken one back after it was reported.
func (p *Partition) rewritten(s *facts.Send, lower, higher []facts.Observation) Grant {
	by := p.rules.writtenBy(s)
	lacked := func(one facts.Observation) bool {
		return p.Loss(Claim{Offset: one.Offset, Written: s.Sent, Asked: s.Sent, Answered: by, Missed: by}).Granted()
	}
	if !lacked(lower[0]) && !lacked(higher[0]) || slices.ContainsFunc(lower, facts.Observation.IsFinal) && slices.ContainsFunc(higher, facts.Observation.IsFinal) {
		return Grant{}
	}
	both := max(lower[0].Entry.Time, higher[0].Entry.Time)
	return cmp.Or(p.Withdrawn(lower[:1], both), p.Withdrawn(higher[:1], both))
}

// tookAnotherWay reports whether a record was acknowledged by another broker than a later one, after being sent to it
// under an earlier leader epoch. A broker reads a connection's requests one at a time, and a Produce names no epoch.
func tookAnotherWay(s, later *facts.Send) bool {
	return s.Outcome() == history.OK && later.Outcome() == history.OK && s.Done.Node != later.Done.Node && s.Done.Epoch < later.Done.Epoch
}

// Reorder decides on a record that stands behind one that its producer sent later.
func (p *Partition) Reorder(overtaken, overtaker facts.Observation) Grant {
	s := overtaken.Send
	gaveUp := s.Outcome() == history.Unknown && s.Done != nil
	// With one request in flight, nothing else is sent until the record has been acknowledged.
	waited := s.Client.OneInFlight && s.Outcome() == history.OK && s.Done.Offset == overtaken.Offset
	// But of a batch that was written twice, the log may have kept only the end of the first copy.
	waited = waited && (!s.SharesBatch(overtaker.Send) || !p.topic.Compacted && p.seen.Start() == 0)
	switch {
	case overtaker.Send.Sent > p.rules.writtenBy(s):
	case s.Client.Acks == facts.AcksNone && p.mayHaveStrayed(s):
		return p.grant(byAcksZero, "%s waits for no answer, so a record on an old connection can arrive after one on a new", s.Client.Name)
	case !s.Client.Idempotent && (gaveUp || (s.MayHaveRetried() && !waited)):
		return p.grant(byNoIdempotence, "%s sent the record again or gave up on it, and without idempotence a broker takes records in any order", s.Client.Name)
	case !s.Client.Idempotent && !s.Client.OneInFlight && tookAnotherWay(s, overtaker.Send):
		return p.grant(byNoIdempotence, "the record waited unread on a connection to an earlier leader, which then led again, and without idempotence a broker takes records in any order")
	case s.Client.Idempotent && s.MayHaveRetried() && s.Order < p.falseStartOf(s).order && p.mayBeUnknown(s, overtaker):
		return firstBatchGrant(s)
	}
	by := max(overtaken.Entry.Time, overtaker.Entry.Time)
	return cmp.Or(p.Withdrawn([]facts.Observation{overtaker}, by), p.Withdrawn([]facts.Observation{overtaken}, by),
		p.damage(max(highestOf(overtaken), highestOf(overtaker)), by))
}

// mayBeUnknown reports whether the leader that wrote a record can have known nothing of its producer. It knew if
// it held one that had been acknowledged before a send, and a replica that began anew above that one does not.
func (p *Partition) mayBeUnknown(s *facts.Send, first facts.Observation) bool {
	earlier, by := p.ackedBefore(s, s.Sent), p.rules.writtenBy(s)
	return earlier == nil || earlier.Done.Offset >= first.Offset || p.startPassed(earlier.Done.Offset, by) ||
		p.Withdrawn([]facts.Observation{earlier.Ack()}, by).Granted()
}

// ackedBefore is the producer's last earlier record in the partition that had been acknowledged by a time, or nil.
func (p *Partition) ackedBefore(s *facts.Send, by time.Duration) *facts.Send {
	for _, earlier := range slices.Backward(p.seen.Sends) {
		if earlier.Order < s.Order && earlier.Outcome() == history.OK && earlier.Producer == s.Producer && earlier.Done.Time <= by {
			return earlier
		}
	}
	return nil
}

// renumbered decides whether a producer gave up on another record of the partition while it was still sending this one: an
// earlier one that timed out, or any that a broker refused for good. Java's TransactionManager.handleFailedBatch then numbers
// what is left afresh, under a new epoch, so a copy that was sent under the old one no longer counts as the same.
func (p *Partition) renumbered(s *facts.Send) Grant {
	for _, other := range p.seen.Sends {
		switch ended := other.Done; {
		case other.Producer != s.Producer || ended.Time < s.Invoke.Time || s.Done != nil && ended.Time > s.Done.Time:
		case ended.Type == history.Unknown && other.Order < s.Order:
			return grant(byDeliveryTimeout, "%s gave up on an earlier record, and sent this one again under a new producer epoch", s.Client.Name)
		case ended.Type != history.OK && ended.Attempts > 0 && s.Transaction == nil && isRefusal(ended.Reason):
			return grant(byRefusedBatch, "a broker refused another batch of %s with %s, and it sent this record again under a new producer epoch", s.Client.Name, ended.Reason)
		}
	}
	return Grant{}
}

// isRefusal reports whether a send ended in one of Kafka's errors that no producer retries.
func isRefusal(reason string) bool {
	code, unknown := fault.ErrorCode(reason)
	return unknown == nil && !kerr.IsRetriable(kerr.ErrorForCode(code))
}

// forgotten decides whether a leader that was elected while a record was being sent can have lacked what the
// producer wrote before it. Such a leader refuses the record as out of order, and the producer numbers it afresh.
// The first copy then counts as another record, if a later election brings its log back.
func (p *Partition) forgotten(s *facts.Send) Grant {
	if s.Done == nil || !p.lossBetween(s.Invoke.Time, s.Done.Time).Granted() {
		return Grant{}
	}
	if earlier := p.ackedBefore(s, fold.Never); earlier != nil {
		return p.Withdrawn([]facts.Observation{earlier.Ack()}, s.Done.Time)
	}
	return Grant{}
}

// expired decides whether a replica can have forgotten a record's producer before it took the second copy. It does once
// the producer's last batch is old by its own clock, unless a transaction is open.
func (p *Partition) expired(s *facts.Send, second facts.Observation) Grant {
	if s.Transaction != nil || p.age(s, min(p.rules.writtenBy(s), second.Entry.Time), p.topic.StampsAppendTime) < p.rules.run.ProducerExpiry() {
		return Grant{}
	}
	return grant(byProducerExpiry, "by a replica's clock the first copy was older than producer.id.expiration.ms, so it had forgotten %s", s.Client.Name)
}

// emptied decides whether a broker led while a record was being retried, whose log had begun anew above the first copy.
// A follower does that when its leader's start has passed its own end, and it then knows no producer.
func (p *Partition) emptied(s *facts.Send, first facts.Observation) Grant {
	by := p.rules.writtenBy(s)
	for _, move := range p.StartMoves {
		led := func(l *fold.Leadership) bool { return l.Broker == move.Broker && l.Overlaps(max(move.At, s.Sent), by) }
		if move.Emptied && move.To > first.Offset && move.At <= by && slices.ContainsFunc(p.Leaderships, led) {
			return grant(byEmptiedReplica, "broker %d began its log anew at offset %d, above the first copy, so as leader it knew nothing of %s", move.Broker, move.To, s.Client.Name)
		}
	}
	return Grant{}
}

// cleanedAway decides whether a new leader can have known only later batches of a record's producer. The cleaner keeps
// just a producer's last batch, and a replica that copies or recovers that log learns of no other. It refuses the retry
// as out of order, and the producer numbers it afresh.
func (p *Partition) cleanedAway(s *facts.Send, first facts.Observation) Grant {
	by := p.rules.writtenBy(s)
	for _, l := range p.Leaderships {
		supersedes := func(other *facts.Send) bool { // The second copy came too late for that.
			return other != s && other.Record().Key == s.Record().Key && other.Sent < l.From && other.HighestOffset > first.Offset
		}
		if p.topic.Compacted && s.Transaction == nil && s.Sent < l.From && l.From <= by &&
			(slices.ContainsFunc(p.seen.Sends, supersedes) || p.mayHaveExpired(s, l.From)) {
			return grant(byCleanedBatch, "broker %d began to lead after compaction can have removed the first copy, so it could not recognise the retry", l.Broker)
		}
	}
	return Grant{}
}

func firstBatchGrant(s *facts.Send) Grant {
	return grant(byFirstBatch, "the leader knew nothing of %s yet, so it took a later batch as the first", s.Client.Name)
}

// falseStart is how a producer's records begin in a log. A leader that holds no state for a producer accepts any
// sequence number, so the second batch can land while the first is being retried:
//
//	batch 0 is sent, and is refused with NOT_LEADER_OR_FOLLOWER
//	batch 1 is sent, and is taken as the producer's first     offset 0
//	batch 0 is refused as out of order, and numbered afresh    offset 1, which is endOffset
type falseStart struct {
	// order is that of the send that stands first.
	order int
	// happened says that an earlier send stands behind it, first at endOffset.
	happened  bool
	endOffset int64
}

func (p *Partition) falseStartOf(s *facts.Send) falseStart {
	if p.falseStarts == nil {
		p.falseStarts = map[history.Life]falseStart{}
		for _, record := range p.seen.Standing() {
			if record.Send == nil {
				continue
			}
			producer := record.Send.Invoke.Life()
			switch start, begun := p.falseStarts[producer]; {
			case !begun:
				p.falseStarts[producer] = falseStart{order: record.Send.Order}
			case !start.happened && record.Send.Order < start.order:
				p.falseStarts[producer] = falseStart{start.order, true, record.Offset}
			}
		}
	}
	return p.falseStarts[s.Invoke.Life()]
}
