package detect

import (
	"fmt"
	"slices"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/chain"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/checkers/internal/permit"
)

// missingOutputs finds the inputs that a pipeline processed, and for which it has no output.
//
// It leaves to findWork an input that was never processed. It does not check outputs that retention or compaction may
// have removed, nor what an output holds.
func (d *Detector) missingOutputs(g *facts.Group, rules *permit.Group, found *Findings) {
	if g.Pipeline() == nil {
		return
	}
	outputs, processed := d.run.OutputsOf(g), map[string]bool{}
	for _, e := range g.Work {
		for _, r := range e.Records {
			processed[r.ID] = true
		}
	}
	for _, s := range g.Partitions {
		for input := range d.owedWork(s.TopicPartition) {
			id := input.Record.ID
			if !processed[id] || d.hasOutput(outputs[id]) {
				continue
			}
			found.add(instance(s.TopicPartition, input.Offset, when(input)), rules.NoOutput(s, input, outputs[id]), func(story *chain.Story) string {
				story.NoOutput(g, input)
				return fmt.Sprintf("group %s read record %s, at offset %d of %s, but %s holds no output for it", g.Name, id, input.Offset, s.Name(), g.Pipeline().Output)
			})
		}
	}
}

func (d *Detector) hasOutput(outputs []*facts.Send) bool {
	return slices.ContainsFunc(outputs, func(out *facts.Send) bool { return !isAborted(out) && !d.lacks(out) || out.IsVisible() })
}

func isAborted(s *facts.Send) bool {
	return s.Outcome() == history.Fail || s.Transaction != nil && s.Transaction.Outcome() == history.Fail
}

// repeatedOutputs finds each further output for one input of an exactly-once pipeline. It leaves to findWork the
// repeats of an at-least-once pipeline.
func repeatedOutputs(run *facts.Run, g *facts.Group, rules *permit.Group, found *Findings) {
	if g.Pipeline() == nil || !g.Pipeline().ExactlyOnce {
		return
	}
	outputs := run.OutputsOf(g)
	for _, p := range run.Partitions {
		for _, out := range p.Log {
			again := out.Send
			if again == nil || again.FinalOffset != out.Offset || !again.IsVisible() || again.Client.Group != g.Name {
				continue
			}
			source := again.Record().Source
			i := slices.IndexFunc(outputs[source], (*facts.Send).IsVisible)
			if i < 0 || outputs[source][i] == again {
				continue
			}
			first := outputs[source][i]
			var allowed permit.Grant
			if gp, polls := pollsOf(run, g, source); gp != nil {
				earlier := slices.DeleteFunc(slices.Clone(outputs[source]), func(other *facts.Send) bool { return other.Order >= again.Order || !other.IsVisible() })
				allowed = rules.SecondOutput(gp, polls, earlier, again)
			}
			found.add(instance(p.TopicPartition, out.Offset, again.Sent), allowed, func(story *chain.Story) string {
				story.SecondOutput(g, out)
				return fmt.Sprintf("%s holds two outputs for record %s: %s, which %s sent at %s, and %s, which %s sent at %s", p.Topic, source,
					first.Record().ID, first.Client.Name, history.Seconds(first.Sent), again.Record().ID, again.Client.Name, history.Seconds(again.Sent))
			})
		}
	}
}

// pollsOf lists a group's polls of a record, and names the partition that they were made in.
func pollsOf(run *facts.Run, g *facts.Group, id string) (gp *facts.GroupPartition, polls []facts.Observation) {
	for _, s := range g.Partitions {
		p := run.Partition(s.Topic, s.Partition)
		if p == nil {
			continue
		}
		for _, seen := range p.Observations {
			if seen.Record.ID == id && g.WasGiven(seen) && (seen.Send == nil || p.IsTargetOf(seen.Send)) {
				gp, polls = s, append(polls, seen)
			}
		}
	}
	return gp, polls
}
