package chain

import (
	"fmt"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
)

// TornTransaction follows a record of a transaction that is visible, and one that is not.
func (s *Story) TornTransaction(shown, missing *facts.Send) {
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
		answer = end.Done.Node.String() + " agreed"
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

// SecondOutput follows two outputs that a pipeline made of one input.
func (s *Story) SecondOutput(g *facts.Group, again facts.Observation) {
	s.about(g)
	s.addOutputs(g, again.Send.Record().Source, (*facts.Send).IsVisible)
	s.add(again.Entry, "the final read showed both outputs")
}

// NoOutput follows an input that a pipeline processed in vain.
func (s *Story) NoOutput(g *facts.Group, input facts.Observation) {
	s.about(g)
	s.addObservation(s.log.Observed(input.Offset)[0])
	s.addOutputs(g, input.Record.ID, func(*facts.Send) bool { return true })
	s.steps = append(s.steps, Step{s.run.End, fmt.Sprintf("the run ended, and %s held no output for record %s", g.Pipeline().Output, input.Record.ID)})
}

// FencedCommit tells of a rival's operation, and of the commit that came after it.
func (s *Story) FencedCommit(t *facts.Transaction, rival *history.Line) {
	s.add(rival, fmt.Sprintf("%s, in its life %d, was served under the same transactional id", rival.Client, rival.Incarnation))
	s.addEnds(t)
}
