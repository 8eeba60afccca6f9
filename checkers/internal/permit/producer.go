package permit

import (
	"cmp"
	"slices"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
)

var (
	byNoIdempotence = declare("enable.idempotence=false", "run: retry-duplicates", cureBy(
		"enable.idempotence=true would have let the leader recognize a retry, and refuse a batch out of order",
		producer("enable.idempotence", "true"), producer("acks", "all")))
	byFirstBatch      = declare("KAFKA-15591", "KAFKA-15591", nil)
	byDeliveryTimeout = declare("delivery.timeout.ms", "KIP-360", nil)
)

// Withdrawn decides whether Kafka may have taken back all of some observations. The final read's it may not.
func (p *Partition) Withdrawn(observations []facts.Observation) Grant {
	var granted Grant
	committed := false
	for _, s := range observations {
		if s.IsFinal() {
			return Grant{}
		}
		c := ClaimOf(s)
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

// Duplicate decides on a record that was reported at two offsets, given the observations at each.
func (p *Partition) Duplicate(s *facts.Send, lower, higher []facts.Observation) Grant {
	if s.MayHaveRetried() {
		if !s.Client.Idempotent {
			return p.grant(byNoIdempotence, "%s sent the record again, and without idempotence a broker cannot tell a retry from a new record", s.Client.Name)
		}
		if granted := cmp.Or(p.Withdrawn(lower), p.Withdrawn(higher)); granted.Granted() {
			return granted
		}
		if start := p.falseStartOf(s); start.happened && lower[0].Offset < start.endOffset {
			return firstBatchGrant(s)
		}
		if p.renumbered(s) {
			return grant(byDeliveryTimeout, "%s gave up on an earlier record, and sent this one again under a new producer epoch", s.Client.Name)
		}
		if granted := p.forgotten(s); granted.Granted() {
			return granted
		}
	}
	return p.Corruption(fold.Never)
}

// Reorder decides on a record that stands behind one that its producer sent later.
func (p *Partition) Reorder(overtaken, overtaker facts.Observation) Grant {
	s := overtaken.Send
	gaveUp := s.Outcome() == history.Unknown && s.Done != nil
	// With one request in flight, nothing else is sent until the record has been acknowledged.
	waited := s.Client.OneInFlight && s.Outcome() == history.OK && s.Done.Offset == overtaken.Offset
	switch {
	case s.Client.Acks == facts.AcksNone && p.disturbed():
		return p.grant(byAcksZero, "%s waits for no answer, so a record on an old connection can arrive after one on a new", s.Client.Name)
	case !s.Client.Idempotent && (gaveUp || (s.MayHaveRetried() && !waited)):
		return p.grant(byNoIdempotence, "%s sent the record again or gave up on it, and without idempotence a broker takes records in any order", s.Client.Name)
	case s.Client.Idempotent && s.MayHaveRetried() && s.Order < p.falseStartOf(s).order:
		return firstBatchGrant(s)
	}
	return cmp.Or(p.Withdrawn([]facts.Observation{overtaker}), p.Withdrawn([]facts.Observation{overtaken}), p.Corruption(fold.Never))
}

// renumbered reports whether a producer gave up on an earlier record of the partition while it was still sending
// this one. It then numbers what it has left afresh, under a new epoch, so a copy that is still on its way under
// the old one no longer counts as the same.
func (p *Partition) renumbered(s *facts.Send) bool {
	return slices.ContainsFunc(p.rules.run.Sends, func(earlier *facts.Send) bool {
		gaveUp := earlier.Done
		return gaveUp != nil && gaveUp.Type == history.Unknown && earlier.Order < s.Order &&
			gaveUp.Life() == s.Invoke.Life() && gaveUp.Topic == p.name.Topic && gaveUp.Partition == p.name.Partition &&
			gaveUp.Time >= s.Invoke.Time && (s.Done == nil || gaveUp.Time <= s.Done.Time)
	})
}

// forgotten decides whether a leader that was elected while a record was being sent can have lacked what the
// producer wrote before it. Such a leader refuses the record as out of order, and the producer numbers it afresh.
// The first copy then counts as another record, if a later election brings its log back.
func (p *Partition) forgotten(s *facts.Send) Grant {
	if s.Done == nil || !p.lossBetween(s.Invoke.Time, s.Done.Time).Granted() {
		return Grant{}
	}
	for _, earlier := range slices.Backward(p.seen.Sends) {
		if earlier.Order < s.Order && earlier.Outcome() == history.OK && earlier.Invoke.Life() == s.Invoke.Life() {
			return p.Loss(ClaimOf(earlier.Ack()))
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
