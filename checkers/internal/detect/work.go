package detect

import (
	"fmt"
	"iter"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/chain"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/checkers/internal/permit"
)

// processed is a group's work on one record.
type processed struct {
	last   *history.Entry
	offset int64
	// times counts the times in a row that it was processed at that offset.
	times int
}

// findWork finds the records of the final log that a group never processed, and each further time that it processed
// one. It leaves out the lab's sentinels.
//
// It does not check records that retention, compaction or a truncation has removed from the log, nor those that
// compaction may remove.
func (d *Detector) findWork() (unseen, redelivered Findings) {
	for _, g := range d.run.Groups {
		done := redeliveries(d.run, g, d.rules.Group(g), &redelivered)
		for _, s := range g.Partitions {
			for record := range owedWork(d.run, s) {
				if _, seen := done[record.Record.ID]; seen {
					continue
				}
				unseen.add(instance(s.TopicPartition, record.Offset, when(record)), d.rules.Group(g).Unseen(s, record), func(story *chain.Story) string {
					story.Unseen(g, record)
					return fmt.Sprintf("no member of group %s processed record %s, at offset %d of %s", g.Name, record.Record.ID, record.Offset, s.Name())
				})
			}
		}
	}
	for _, g := range d.run.Groups {
		missingOutputs(d.run, g, d.rules.Group(g), &unseen)
	}
	return unseen, redelivered
}

// owedWork yields the records of the final log that a group has to process.
func owedWork(run *facts.Run, s *facts.GroupPartition) iter.Seq[facts.Observation] {
	return func(yield func(facts.Observation) bool) {
		p := run.Partition(s.Topic, s.Partition)
		if p == nil {
			return
		}
		cleaned := newCleaning(p, run.Topic(s.Topic).Compacted)
		for _, record := range p.Log {
			if isSentinel(record.Send) || cleaned.supersedes(record) || record.MayBeHidden() && !record.Send.IsOwed() {
				continue
			}
			if !yield(record) {
				return
			}
		}
	}
}

func isSentinel(s *facts.Send) bool { return s != nil && s.Client.Lab }

// redeliveries returns the group's work by record id. An exactly-once pipeline works again after each abort, so it is
// judged by its output alone.
func redeliveries(run *facts.Run, g *facts.Group, rules *permit.Group, found *Findings) map[string]processed {
	done := make(map[string]processed, len(g.Work))
	exactlyOnce := g.Pipeline() != nil && g.Pipeline().ExactlyOnce
	for _, e := range g.Work {
		for _, r := range e.Records {
			before, again := done[r.ID]
			now := processed{last: e, offset: r.Offset, times: 1}
			if again && before.offset == r.Offset {
				now.times += before.times
			}
			done[r.ID] = now
			if !again || exactlyOnce || isSentinel(run.SendOf(r.ID)) {
				continue
			}
			s := g.Partition(e.Topic, e.Partition)
			found.add(instance(s.TopicPartition, r.Offset, e.Time), rules.Redelivery(s, r, now.times), func(story *chain.Story) string {
				story.Redelivery(g, r, before.last, e)
				return fmt.Sprintf("in group %s, record %s at offset %d of %s was processed by %s at %s and by %s at %s", g.Name, r.ID, r.Offset,
					s.Name(), before.last.Client, history.Seconds(before.last.Time), e.Client, history.Seconds(e.Time))
			})
		}
	}
	return done
}
