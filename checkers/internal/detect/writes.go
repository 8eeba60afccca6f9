package detect

import (
	"fmt"
	"slices"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/chain"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/checkers/internal/permit"
)

// LostWrites finds acknowledged records that the final log lacks.
//
// It does not check records below the final log's start, nor whether retention was right to move that start, nor
// records of a compacted topic whose key comes again, nor those of a transaction that is not known to have committed.
func (d *Detector) LostWrites() Findings {
	var found Findings
	for _, p := range d.run.Partitions {
		if p.Final == nil {
			if slices.ContainsFunc(p.Sends, isAcked) && !isBeyondRecovery(d.run, d.rules, p) {
				found.Undecided = append(found.Undecided, fmt.Sprintf("%s has no final read, so lost writes cannot be ruled out.", p.Name()))
			}
			continue
		}
		cleaned := newCleaning(p, d.run.Topic(p.Topic).Compacted)
		for _, s := range p.Sends {
			if !s.IsOwed() || s.FinalOffset >= 0 || cleaned.explains(s) {
				continue
			}
			allowed := d.rules.For(p.TopicPartition).LostWrite(s, wasPolled(p, s))
			found.add(instance(p.TopicPartition, s.Done.Offset, s.Done.Time), allowed, func(story *chain.Story) string {
				story.LostWrite()
				return describeLoss(p, s)
			})
		}
	}
	return found
}

func isAcked(s *facts.Send) bool { return s.Outcome() == history.OK }

// isBeyondRecovery reports whether Kafka itself would have left no log to read. That is reported as stuck.
func isBeyondRecovery(run *facts.Run, rules *permit.Rules, p *facts.Partition) bool {
	return slices.ContainsFunc(run.Stalls, func(e *history.Entry) bool {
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
	}
	return fmt.Sprintf("record %s was %s for offset %d of %s, where the final log holds %s",
		s.Record().ID, told(facts.Observation{Entry: s.Done}), s.Done.Offset, p.Name(), holds)
}

// cleaning tells which records retention or compaction may have removed from a final log.
type cleaning struct {
	partition *facts.Partition
	// lastOfKey is nil unless the topic is compacted.
	lastOfKey map[string]int64
	// firstKept holds the order of each producer's first send in the log. It is nil if the log starts at 0.
	firstKept map[history.Life]int
}

func newCleaning(p *facts.Partition, compacted bool) cleaning {
	c := cleaning{partition: p}
	if compacted {
		c.lastOfKey = map[string]int64{}
		for _, s := range p.Log {
			c.lastOfKey[s.Record.Key] = s.Offset
		}
	}
	if p.Start() > 0 {
		c.firstKept = map[history.Life]int{}
		for _, s := range slices.Backward(p.Log) {
			if s.Send != nil {
				c.firstKept[s.Send.Invoke.Life()] = s.Send.Order
			}
		}
	}
	return c
}

// supersedes reports whether compaction may remove a record of the final log. It may have done so already on
// another replica, and it goes on after the final read.
func (c cleaning) supersedes(s facts.Observation) bool { return c.lastOfKey[s.Record.Key] > s.Offset }

func (c cleaning) explains(s *facts.Send) bool {
	offset := s.Done.Offset
	if last, again := c.lastOfKey[s.Record().Key]; again && last > offset {
		if _, taken := c.partition.At(offset); !taken {
			return true
		}
	}
	if offset >= 0 {
		return offset < c.partition.Start()
	}
	first, kept := c.firstKept[s.Invoke.Life()]
	return c.firstKept != nil && (!kept || s.Order < first)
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
