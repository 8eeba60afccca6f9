package detect

import (
	"fmt"
	"iter"
	"slices"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/chain"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/checkers/internal/permit"
	"github.com/brokerlab/brokerlab/internal/event"
)

// task is a record at an offset, and the member that processed it. A task without a member stands for them all.
type task struct {
	id     string
	offset int64
	member history.Life
}

// findWork finds the records of the final log that a group never processed, and each further time that it processed
// one. It leaves out the lab's sentinels.
//
// It does not check records that retention, compaction or a truncation has removed from the log, nor those that
// compaction may remove.
func (d *Detector) findWork() (unseen, redelivered Findings) {
	redelivered.ByGroup = map[string]map[string]int{}
	done := map[int32]*history.Line{}
	for _, g := range d.run.Groups {
		if len(g.Members) == 0 && !slices.ContainsFunc(d.run.Stalls, func(e *history.Line) bool { return d.run.GroupOf(e) == g.Name }) {
			unseen.Undecided = append(unseen.Undecided, d.silentGroup(g)...)
			continue
		}
		ofOthers := redelivered.ByTopic()
		clear(done)
		redeliveries(d.run, g, d.rules.Group(g), done, &redelivered)
		redelivered.ByGroup[g.Name] = redelivered.ByTopic()
		for topic, count := range ofOthers {
			redelivered.ByGroup[g.Name][topic] -= count
		}
		for _, s := range g.Partitions {
			for record := range d.owedWork(s.TopicPartition) {
				if _, seen := done[record.Record.Number]; seen {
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
		d.missingOutputs(g, d.rules.Group(g), &unseen)
	}
	d.findUnread(&unseen)
	return unseen, redelivered
}

// silentGroup judges a group of whose members the history says nothing. Only a pipeline's output can show its work.
func (d *Detector) silentGroup(g *facts.Group) (undecided []string) {
	outputs := d.run.OutputsOf(g)
	for _, s := range g.Partitions {
		for record := range d.owedWork(s.TopicPartition) {
			if !d.hasOutput(outputs[record.Record.ID]) {
				return []string{fmt.Sprintf("The history holds no poll by group %s, and nothing else shows that it processed record %s.", g.Name, record.Record.ID)}
			}
		}
	}
	return nil
}

// owedWork yields the records of the final log that a group or a consumer has to process.
func (d *Detector) owedWork(s event.TopicPartition) iter.Seq[facts.Observation] {
	return func(yield func(facts.Observation) bool) {
		p := d.run.Partition(s.Topic, s.Partition)
		if p == nil {
			return
		}
		for _, record := range p.Log {
			if isSentinel(record.Send) || d.rules.For(s).MayBeCompacted(record, d.run.End) || record.MayBeHidden() && !record.Send.IsOwed() {
				continue
			}
			if !yield(record) {
				return
			}
		}
	}
}

func isSentinel(s *facts.Send) bool { return s != nil && s.Client.Lab }

// redeliveries notes in done the group's last work on each record, by its Number. An exactly-once pipeline works again after
// each abort, so it is judged by its output alone.
func redeliveries(run *facts.Run, g *facts.Group, rules *permit.Group, done map[int32]*history.Line, found *Findings) {
	times := map[task]int{}
	exactlyOnce := g.Pipeline() != nil && g.Pipeline().ExactlyOnce
	count := func(e *history.Line, r history.Placed) (all, own int) {
		byAll, byOwn := task{id: r.ID, offset: r.Offset}, task{r.ID, r.Offset, e.Life()}
		times[byAll]++
		times[byOwn]++
		return times[byAll], times[byOwn]
	}
	repeated := map[string]bool{}
	for _, e := range g.Work {
		for _, r := range e.Records {
			before := done[r.Number]
			if done[r.Number] = e; before == nil || exactlyOnce || isSentinel(run.SendOf(r.Content)) {
				continue
			}
			if !repeated[r.ID] { // most records never are, so the first time is counted only now
				repeated[r.ID] = true
				count(before, before.Records[slices.IndexFunc(before.Records, func(first history.Placed) bool { return first.ID == r.ID })])
			}
			s := g.Partition(e.Topic, e.Partition)
			all, own := count(e, r)
			found.add(instance(s.TopicPartition, r.Offset, e.Time), rules.Redelivery(s, e, r, all, own), func(story *chain.Story) string {
				story.Redelivery(g, r, before, e)
				return fmt.Sprintf("in group %s, record %s at offset %d of %s was processed by %s at %s and by %s at %s", g.Name, r.ID, r.Offset,
					s.Name(), before.Client, history.Seconds(before.Time), e.Client, history.Seconds(e.Time))
			})
		}
	}
}
