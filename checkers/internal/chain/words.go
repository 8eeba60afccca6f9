package chain

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/fault"
)

func tellFault(f *fold.Fault) string {
	text := "fault: " + cmp.Or(f.Text, strings.TrimSpace(f.Verb+" "+strings.Join(f.Nodes, ", ")))
	if words := f.Traits().Words; words != "" && len(f.Nodes) == 1 {
		text = spoken(f.Nodes[0]) + " " + words
	}
	if f.Undone && f.Until > f.From {
		text += fmt.Sprintf(" (undone at %s)", history.Seconds(f.Until))
	}
	return text
}

func (s *Story) tellEvent(entry *history.Line) string {
	switch e := entry.Event.(type) {
	case event.BecameLeader:
		return fmt.Sprintf("broker %d led %s from offset %d, in epoch %d", e.Broker, e.Name(), e.EndOffset, e.Epoch) + s.asCoordinator(e.TopicPartition) + s.without(e)
	case event.LogTruncated:
		return fmt.Sprintf("broker %d truncated %s of %s", e.Broker, offsets(e.To, e.From-1), e.Name())
	case event.LogRecovered:
		return fmt.Sprintf("broker %d came back with %s ending at offset %d%s", e.Broker, e.Name(), e.EndOffset, s.without(e))
	case event.PartitionChanged:
		if s.showsOnlyHere(e) && !e.Election.IsLossy() {
			return fmt.Sprintf("broker %d was elected to lead %s in epoch %d, with ISR %v%s", e.Leader, e.Name(), e.LeaderEpoch, e.ISR, s.asCoordinator(e.TopicPartition))
		}
		return tellDecision(e)
	case event.NodeExited:
		return spoken(entry.Client) + " " + e.String()
	}
	return entry.Event.String()
}

// showsOnlyHere reports whether a change is an election whose winner has no event of its own.
func (s *Story) showsOnlyHere(e event.PartitionChanged) bool {
	return e.Election != "" && !s.rules.For(e.TopicPartition).Evidence.ShowsWinners()
}

func (s *Story) asCoordinator(p event.TopicPartition) string {
	if s.group != nil && s.run.OffsetsPartition(s.group.Name) == p {
		return ", and so coordinated group " + s.group.Name
	}
	return ""
}

func (s *Story) without(e event.Event) string {
	if s.lacksOffset(e) {
		return fmt.Sprintf(", without the record at offset %d", s.offset)
	}
	return ""
}

func tellDecision(e event.PartitionChanged) string {
	switch {
	case e.Election == event.ElectedUnclean:
		return fmt.Sprintf("broker %d was elected to lead %s from outside the ISR", e.Leader, e.Name())
	case e.Election == event.ElectedLastKnown:
		return fmt.Sprintf("broker %d was elected to lead %s as its last known leader, since no replica was sure to be complete", e.Leader, e.Name())
	case e.Leader == event.NoLeader:
		return fmt.Sprintf("%s was left without a leader, with ISR %v%s", e.Name(), e.ISR, history.Aside(e.Reason))
	}
	return fmt.Sprintf("the ISR of %s became %v, under broker %d%s", e.Name(), e.ISR, e.Leader, history.Aside(e.Reason))
}

// condition says what was wrong with a broker when it answered, as a clause to append.
func (s *Story) condition(answer *history.Line) string {
	var text string
	if cut := s.run.Account.FaultOn(fault.BrokerName(answer.Node.ID()), fault.Isolate, answer.Time); cut != nil {
		text = ", cut off since " + history.Seconds(cut.From)
	}
	switch state, decided := s.stateAt(s.ledBy(answer), answer.Time); {
	case !decided || !answer.Node.IsNamed() || s.rules.For(s.ledBy(answer)).Evidence.Trails(answer):
	case !answer.Node.Is(state.Leader):
		text += ", although the controller had deposed it"
	case len(state.ISR) < len(state.Replicas):
		text += fmt.Sprintf(", while the ISR was %v", state.ISR)
	}
	return text
}

// spoken writes a broker's name as events do.
func spoken(node string) string {
	if id, ok := fault.BrokerID(node); ok {
		return fmt.Sprint("broker ", id)
	}
	return cmp.Or(node, "the simulator")
}

func offsets(lowest, highest int64) string {
	if lowest == highest {
		return fmt.Sprint("offset ", lowest)
	}
	return fmt.Sprintf("offsets %d-%d", lowest, highest)
}

// offsetsIn names the offsets of an entry's records, of which there must be one.
func offsetsIn(e *history.Line) string {
	return offsets(e.Records[0].Offset, e.Records[len(e.Records)-1].Offset)
}
