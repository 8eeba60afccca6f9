package permit

import (
	"slices"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
)

const (
	byNoIdempotence = "enable.idempotence=false"
	byFirstBatch    = "KAFKA-15591"
)

// Withdrawn decides whether Kafka may have taken back all of some sightings. The final read's it may not.
func (p *Partition) Withdrawn(sightings []facts.Sighting) Permit {
	var permit Permit
	committed := false
	for _, s := range sightings {
		if s.IsFinal() {
			return Permit{}
		}
		c := ClaimOf(s)
		next := p.Loss(c)
		if !next.Granted() {
			return Permit{}
		}
		if !committed { // a committed offset's cause is the graver one
			permit, committed = next, c.Committed
		}
	}
	return permit
}

// Duplicate decides on a record that was reported at two offsets, given the sightings at each.
func (p *Partition) Duplicate(s *facts.Send, lower, higher []facts.Sighting) Permit {
	if s.MayHaveRetried() {
		if !s.Client.Idempotent {
			return grant(byNoIdempotence, "%s sent the record again, and without idempotence a broker cannot tell a retry from a new record", s.Client.Name)
		}
		for _, copied := range [][]facts.Sighting{lower, higher} {
			if permit := p.Withdrawn(copied); permit.Granted() {
				return permit
			}
		}
		if start := p.falseStartOf(s); start.happened && lower[0].Offset < start.endOffset {
			return firstBatchPermit(s)
		}
		if p.renumbered(s) {
			return renumberedPermit(s)
		}
		if permit := p.forgotten(s); permit.Granted() {
			return permit
		}
	}
	return p.Corruption(never)
}

// Reorder decides on a record that stands behind one that its producer sent later.
func (p *Partition) Reorder(overtaken, overtaker facts.Sighting) Permit {
	s := overtaken.Send
	gaveUp := s.Outcome() == history.Unknown && s.Done != nil
	// With one request in flight, nothing else is sent until the record has been acknowledged.
	waited := s.Client.OneInFlight && s.Outcome() == history.OK && s.Done.Offset == overtaken.Offset
	switch {
	case s.Client.Acks == facts.AcksNone && p.disturbed():
		return grant("acks=0", "%s waits for no answer, so a record on an old connection can arrive after one on a new", s.Client.Name)
	case !s.Client.Idempotent && (gaveUp || (s.MayHaveRetried() && !waited)):
		return grant(byNoIdempotence, "%s sent the record again or gave up on it, and without idempotence a broker takes records in any order", s.Client.Name)
	case s.Client.Idempotent && s.MayHaveRetried() && s.Order < p.falseStartOf(s).order:
		return firstBatchPermit(s)
	}
	for _, record := range []facts.Sighting{overtaker, overtaken} {
		if permit := p.Withdrawn([]facts.Sighting{record}); permit.Granted() {
			return permit
		}
	}
	return p.Corruption(never)
}

// renumbered reports whether a producer gave up on an earlier record of the partition while it was still sending
// this one. It then numbers what it has left afresh, under a new epoch, so a copy that is still on its way under
// the old one no longer counts as the same.
func (p *Partition) renumbered(s *facts.Send) bool {
	return slices.ContainsFunc(p.rules.run.Sends, func(earlier *facts.Send) bool {
		gaveUp := earlier.Done
		return gaveUp != nil && gaveUp.Type == history.Unknown && earlier.Order < s.Order &&
			facts.ProcessOf(gaveUp) == facts.ProcessOf(s.Invoke) && gaveUp.Topic == p.name.Topic && gaveUp.Partition == p.name.Partition &&
			gaveUp.Time >= s.Invoke.Time && (s.Done == nil || gaveUp.Time <= s.Done.Time)
	})
}

// forgotten decides whether a leader that was elected while a record was being sent can have lacked what the
// producer wrote before it. Such a leader refuses the record as out of order, and the producer numbers it afresh.
// The first copy then counts as another record, if a later election brings its log back.
func (p *Partition) forgotten(s *facts.Send) Permit {
	if s.Done == nil || !p.lossBetween(s.Invoke.Time, s.Done.Time).Granted() {
		return Permit{}
	}
	for _, earlier := range slices.Backward(p.seen.Sends) {
		if earlier.Order < s.Order && earlier.Outcome() == history.OK && facts.ProcessOf(earlier.Invoke) == facts.ProcessOf(s.Invoke) {
			return p.Loss(ClaimOf(facts.Sighting{Offset: earlier.Done.Offset, Record: earlier.Record(), Send: earlier, Entry: earlier.Done}))
		}
	}
	return Permit{}
}

func renumberedPermit(s *facts.Send) Permit {
	return grant("delivery.timeout.ms", "%s gave up on an earlier record, and sent this one again under a new producer epoch", s.Client.Name)
}

func firstBatchPermit(s *facts.Send) Permit {
	return grant(byFirstBatch, "the leader knew nothing of %s yet, so it took a later batch as the first", s.Client.Name)
}

// falseStart is how a producer's records begin in a log. A leader that holds no state for a producer accepts any
// sequence number, so the second batch can land while the first is being retried.
type falseStart struct {
	// order is that of the send that stands first.
	order int
	// happened says that an earlier send stands behind it, first at endOffset.
	happened  bool
	endOffset int64
}

func (p *Partition) falseStartOf(s *facts.Send) falseStart {
	if p.falseStarts == nil {
		p.falseStarts = map[facts.Process]falseStart{}
		for _, record := range p.seen.Standing() {
			if record.Send == nil {
				continue
			}
			producer := facts.ProcessOf(record.Send.Invoke)
			switch start, begun := p.falseStarts[producer]; {
			case !begun:
				p.falseStarts[producer] = falseStart{order: record.Send.Order}
			case !start.happened && record.Send.Order < start.order:
				p.falseStarts[producer] = falseStart{start.order, true, record.Offset}
			}
		}
	}
	return p.falseStarts[facts.ProcessOf(s.Invoke)]
}
