package detect

import (
	"fmt"
	"slices"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/chain"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/checkers/internal/permit"
)

// LostWrites finds acknowledged records that the final log lacks, and that Kafka had no leave to remove.
//
// It does not check those of a transaction that is not known to have committed, nor that retention or compaction
// removed all that they should have. It counts the acknowledged records that it cannot vouch for as Unchecked.
func (d *Detector) LostWrites() Findings {
	var found Findings
	for _, p := range d.run.Partitions {
		rules := d.rules.For(p.TopicPartition)
		if p.Final == nil && slices.ContainsFunc(p.Sends, isAcked) && !isBeyondRecovery(d.run, d.rules, p) {
			found.doubt(fmt.Sprintf("%s has no final read, so lost writes cannot be ruled out.", p.Name()))
		}
		for _, s := range p.Sends {
			if !isAcked(s) || s.FinalOffset >= 0 || p.Final != nil && s.Transaction != nil && s.Transaction.Outcome() == history.Fail {
				continue
			}
			unchecked, doubt := true, ""
			if p.Final != nil && s.IsOwed() {
				unchecked, doubt = rules.Removal(s)
			}
			var allowed permit.Grant
			if !unchecked {
				allowed = rules.LostWrite(s, wasPolled(p, s))
			}
			if found.doubt(doubt); (unchecked || allowed.Doubt != "") && !s.Client.Lab {
				found.Unchecked++
			}
			if unchecked || isLabsOwn(allowed, s) {
				continue
			}
			found.add(instance(p.TopicPartition, s.Done.Offset, s.Done.Time), allowed, func(story *chain.Story) string {
				story.LostWrite(s)
				return describeLoss(p, s)
			})
		}
	}
	return found
}

// isLabsOwn reports whether an instance is a sentinel's, and one that Kafka permits. That says nothing of the workload.
func isLabsOwn(allowed permit.Grant, s *facts.Send) bool { return allowed.Granted() && isSentinel(s) }
func isAcked(s *facts.Send) bool                         { return s.Outcome() == history.OK }

// isBeyondRecovery reports whether Kafka itself would have left no log to read. That is reported as stuck.
func isBeyondRecovery(run *facts.Run, rules *permit.Rules, p *facts.Partition) bool {
	return slices.ContainsFunc(run.Stalls, func(e *history.Line) bool {
		return e.Topic == p.Topic && e.Partition == p.Partition && rules.For(p.TopicPartition).Unreadable(e.Time).Granted()
	})
}

func wasPolled(p *facts.Partition, s *facts.Send) bool {
	return slices.ContainsFunc(p.Observed(s.Done.Offset),
		func(other facts.Observation) bool { return other.Send == s && !other.IsAck() })
}

func describeLoss(p *facts.Partition, s *facts.Send) string {
	if s.Done.Offset < 0 {
		return fmt.Sprintf("%s took record %s for written to %s at %s", s.Client.Name, s.Record().ID, p.Name(), history.Seconds(s.Done.Time))
	}
	holds := "nothing"
	if other, ok := p.At(s.Done.Offset); ok {
		holds = "record " + other.Record.ID
	} else if s.Done.Offset < p.Start() {
		holds = fmt.Sprintf("nothing, since it starts at offset %d, further than retention or a request to delete allowed", p.Start())
	}
	return fmt.Sprintf("record %s was %s for offset %d of %s, where the final log holds %s",
		s.Record().ID, told(facts.Observation{Entry: s.Done}), s.Done.Offset, p.Name(), holds)
}

// NonmonotonicSends finds records that stand behind one that the same producer sent later.
//
// It does not compare producers, or two lives of one, and looks only at a record's first copy. If there is a final
// read, it does not look at records that are gone from it.
func (d *Detector) NonmonotonicSends() Findings {
	var found Findings
	placed := make([]bool, len(d.run.Sends))
	for _, p := range d.run.Partitions {
		newest := map[*history.Life]facts.Observation{}
		for _, s := range p.Standing() {
			if s.Send == nil || placed[s.Send.Order] || !p.IsTargetOf(s.Send) {
				continue
			}
			placed[s.Send.Order] = true
			producer := s.Send.Producer
			ahead, begun := newest[producer]
			if !begun || ahead.Send.Order < s.Send.Order {
				newest[producer] = s
				continue
			}
			found.add(instance(p.TopicPartition, s.Offset, when(s)), d.rules.For(p.TopicPartition).Reorder(s, ahead), func(story *chain.Story) string {
				story.Reorder(s, ahead)
				return fmt.Sprintf("%s sent record %s at %s and then record %s, but in %s they stand at offsets %d and %d", producer.Client,
					s.Record.ID, history.Seconds(s.Send.Invoke.Time), ahead.Record.ID, p.Name(), s.Offset, ahead.Offset)
			})
		}
	}
	return found
}
