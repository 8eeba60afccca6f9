package permit

import (
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/net/batch"
)

var byAcksZero = declare("acks=0", "ProducerConfig", cureBy(
	"acks=all with enable.idempotence=true would have told the producer what was stored, and kept its retries in order",
	producer("acks", "all"), producer("enable.idempotence", "true")))

// unheard decides on a missing record of a producer that waits for no answer. It can have been dropped on its way, been
// refused, or been written to a log that was then cut.
func (p *Partition) unheard(s *facts.Send, c Claim) Grant {
	c.Offset = math.MaxInt64 - 1
	if kept := p.keptAfter(s); kept != nil && kept.Done.Node == s.Done.Node && kept.Done.Epoch == s.Done.Epoch {
		c.Offset = kept.FinalOffset
	}
	c.Answered = p.rules.writtenBy(s)
	largest := max(s.Client.BatchBytes, int(s.Record().Size)+2*batch.HeaderBytes)
	if !p.mayHaveStrayed(s) && largest <= p.topic.MaxBatchBytes && !p.Loss(c).Granted() {
		return p.lostToCleaning(s)
	}
	return p.grant(byAcksZero, "%s waits for no answer, so it cannot learn that a record was refused or dropped", s.Client.Name)
}

// keptAfter is the next record of the same producer that the final log holds, or nil.
func (p *Partition) keptAfter(s *facts.Send) *facts.Send {
	if p.nextKept == nil {
		p.nextKept = map[*facts.Send]*facts.Send{}
		kept := map[*history.Life]*facts.Send{}
		for _, one := range slices.Backward(p.seen.Sends) {
			if one.FinalOffset >= 0 {
				kept[one.Producer] = one
			} else if one.Client.Acks == facts.AcksNone {
				p.nextKept[one] = kept[one.Producer]
			}
		}
	}
	return p.nextKept[s]
}

// mayHaveStrayed reports whether something can have broken a record's connection while it was under way: a fault at
// either end, or a record that an ACL denied or whose partition the broker did not lead, for which it closes the connection.
func (p *Partition) mayHaveStrayed(s *facts.Send) bool {
	w, until := wayOf(s), min(p.rules.writtenBy(s), p.end)
	if slices.ContainsFunc(p.rules.account.Faults, func(f *fold.Fault) bool {
		lingers := w.transit + delayedHops*min(f.By.Abs(), time.Hour) + backoff(min(f.Until, until)-f.From)
		return f.Overlaps(s.Sent-lingers, until) &&
			(p.rules.meets(w, f) && !f.Traits().Permanent || f.Denies(w.client, kmsg.ACLOperationWrite, kmsg.ACLResourceTypeTopic, s.Invoke.Topic))
	}) {
		return true
	}
	if s.Done == nil {
		return false
	}
	if p.rules.misdirected == nil {
		p.rules.findMisdirected()
	}
	return p.rules.misdirected[producerTo{s.Producer, s.Done.Node}].Any(s.Sent-w.transit, until)
}

type producerTo struct {
	producer *history.Life
	broker   history.Node
}

// findMisdirected notes when producers sent, under acks=0, to a broker that may not have led for the whole transit.
func (r *Rules) findMisdirected() {
	r.misdirected = map[producerTo]fold.Times{}
	for _, s := range r.run.Sends {
		if s.Client.Acks != facts.AcksNone || s.Outcome() != history.OK {
			continue
		}
		target := r.For(event.TopicPartition{Topic: s.Invoke.Topic, Partition: s.Done.Partition})
		if !target.Evidence.ledThroughout(s.Done, s.Sent, min(r.writtenBy(s), target.end)) {
			to := producerTo{s.Producer, s.Done.Node}
			r.misdirected[to] = append(r.misdirected[to], s.Done.Time)
		}
	}
	for _, times := range r.misdirected {
		slices.Sort(times)
	}
}
