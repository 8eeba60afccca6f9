package detect

import (
	"fmt"
	"slices"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/checkers/internal/permit"
)

// Pipelines compares each pipeline's output with its input. An input that was processed and has no output is added to
// unseen, and under exactly-once each further output is added to duplicates.
//
// It leaves to Work an input that was never processed, and the repeats of an at-least-once pipeline. It does not check
// outputs that retention or compaction may have removed, nor what an output holds.
func Pipelines(run *facts.Run, rules *permit.Rules, unseen, duplicates *Findings) {
	for _, g := range run.Groups {
		if g.Pipeline() == nil {
			continue
		}
		outputs := run.OutputsOf(g)
		missingOutputs(run, g, rules.Group(g), outputs, unseen)
		if g.Pipeline().ExactlyOnce {
			repeatedOutputs(run, g, rules.Group(g), outputs, duplicates)
		}
	}
}

func missingOutputs(run *facts.Run, g *facts.Group, rules *permit.Group, outputs map[string][]*facts.Send, found *Findings) {
	final, processed := newFinalLogs(run), map[string]bool{}
	for _, e := range g.Work {
		for _, r := range e.Records {
			processed[r.ID] = true
		}
	}
	for _, s := range g.Shares {
		for input := range owedWork(run, s) {
			id := input.Record.ID
			if !processed[id] || slices.ContainsFunc(outputs[id], func(out *facts.Send) bool { return !isAborted(out) && !final.lacks(out) || out.IsVisible() }) {
				continue
			}
			found.add(instance(s.TopicPartition, input.Offset, when(input)), rules.NoOutput(s, input, outputs[id]), func() string {
				return fmt.Sprintf("group %s read record %s, at offset %d of %s, but %s holds no output for it", g.Name, id, input.Offset, s.Name(), g.Pipeline().Output)
			})
		}
	}
}

func isAborted(s *facts.Send) bool {
	return s.Outcome() == history.Fail || s.Transaction != nil && s.Transaction.Outcome() == history.Fail
}

func repeatedOutputs(run *facts.Run, g *facts.Group, rules *permit.Group, outputs map[string][]*facts.Send, found *Findings) {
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
			var allowed permit.Permit
			// Each output is held against all the others, since only one of them needs to be rightful.
			if share, polls := pollsOf(run, g, source); share != nil {
				for _, other := range outputs[source] {
					if other.Order < again.Order && other.IsVisible() && !allowed.Granted() {
						allowed = rules.SecondOutput(share, polls, other, again)
					}
				}
			}
			found.add(instance(p.TopicPartition, out.Offset, again.Sent), allowed, func() string {
				return fmt.Sprintf("%s holds two outputs for record %s: %s, which %s sent at %s, and %s, which %s sent at %s", p.Topic, source,
					first.Record().ID, first.Client.Name, facts.Seconds(first.Sent), again.Record().ID, again.Client.Name, facts.Seconds(again.Sent))
			})
		}
	}
}

// pollsOf lists a group's polls of a record, and names the share that they were made in.
func pollsOf(run *facts.Run, g *facts.Group, id string) (share *facts.Share, polls []facts.Sighting) {
	for _, s := range g.Shares {
		p := run.Partition(s.Topic, s.Partition)
		if send := run.SendOf(id); p == nil || send != nil && !p.IsTargetOf(send) {
			continue
		}
		for _, seen := range p.Sightings {
			if seen.Record.ID == id && seen.Entry.Op == history.OpPoll && g.Member(seen.Entry) != nil {
				share, polls = s, append(polls, seen)
			}
		}
	}
	return share, polls
}
