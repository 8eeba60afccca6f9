package chain

import (
	"fmt"
	"slices"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
)

// TornTransaction follows a record of a transaction that is visible, and one that is not.
func TornTransaction(s *Story) {
	missing := first(s.log.Sends, func(send *facts.Send) bool {
		return send.Transaction != nil && send.Outcome() == history.OK && send.FinalOffset < 0 && send.Done.Time == s.extent.From &&
			slices.ContainsFunc(send.Transaction.Sends, (*facts.Send).IsVisible)
	})
	shown := first(missing.Transaction.Sends, (*facts.Send).IsVisible)
	s.offset = missing.Done.Offset
	s.add(shown.Invoke, fmt.Sprintf("%s sent record %s in transaction %d", shown.Client.Name, shown.Record().ID, shown.Transaction.Number))
	s.addSend(missing)
	s.addEnds(missing.Transaction)
	s.add(s.log.Final, fmt.Sprintf("the final read showed record %s and not record %s", shown.Record().ID, missing.Record().ID))
}

// addEnds tells how a transaction ended, and of the last EndTxn before it that could still arrive. It takes nil.
func (s *Story) addEnds(t *facts.Transaction) {
	if t == nil {
		return
	}
	s.partitions = append(s.partitions, s.run.CoordinatorOf(t.Client))
	for earlier := t.Previous; earlier != nil && earlier.IsUnfenced(); earlier = earlier.Previous {
		if end := last(earlier.Ends, func(r *facts.Request) bool { return r.Outcome() == history.Unknown }); end != nil {
			s.addEnd(end)
			break
		}
	}
	if len(t.Ends) > 0 {
		s.addEnd(t.Ends[len(t.Ends)-1])
	}
}

func (s *Story) addEnd(end *facts.Request) {
	verb, answer := "commit", "never learnt whether it had"
	if end.Invoke.Abort {
		verb = "abort"
	}
	switch end.Outcome() {
	case history.OK:
		answer = end.Done.Answerer() + " agreed"
	case history.Fail:
		answer = "was refused" + history.Aside(end.Done.Reason)
	default:
	}
	s.add(end.Invoke, fmt.Sprintf("%s asked to %s transaction %d, and %s", end.Invoke.Client, verb, end.Invoke.Transaction, answer))
}

// addOutputs tells of what a pipeline made of a record.
func (s *Story) addOutputs(g *facts.Group, source string, fits func(*facts.Send) bool) {
	told := 0
	for _, out := range s.run.OutputsOf(g)[source] {
		if fits(out) && told < 2 {
			told++
			s.add(out.Invoke, fmt.Sprintf("%s sent record %s to %s, as its output for record %s", out.Client.Name, out.Record().ID, out.Invoke.Topic, source))
			s.addEnds(out.Transaction)
		}
	}
}

// secondOutput follows two outputs that a pipeline made of one input.
func secondOutput(s *Story) {
	again := first(s.observations(), func(seen facts.Observation) bool { return seen.IsFinal() && seen.Send != nil })
	if again.Send == nil || s.run.Group(again.Send.Client.Group) == nil {
		return
	}
	s.about(s.run.Group(again.Send.Client.Group))
	s.addOutputs(s.group, again.Send.Record().Source, (*facts.Send).IsVisible)
	s.add(again.Entry, "the final read showed both outputs")
}

// noOutput follows an input that a pipeline processed in vain.
func noOutput(s *Story, input facts.Observation) {
	for g := range s.groups() {
		if g.Pipeline() == nil || slices.ContainsFunc(s.run.OutputsOf(g)[input.Record.ID], (*facts.Send).IsVisible) {
			continue
		}
		s.about(g)
		s.addObservation(s.observations()[0])
		s.addOutputs(g, input.Record.ID, func(*facts.Send) bool { return true })
		s.steps = append(s.steps, Step{s.run.End, fmt.Sprintf("the run ended, and %s held no output for record %s", g.Pipeline().Output, input.Record.ID)})
		return
	}
}
