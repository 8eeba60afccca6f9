package chain

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/fault"
)

func (s *Story) tellFault(e *history.Entry) string {
	f := e.Fault
	text := "fault: " + cmp.Or(f.Text, strings.TrimSpace(f.Verb+" "+strings.Join(f.Nodes, ", ")))
	if words := f.Traits().Words; words != "" && len(f.Nodes) == 1 {
		text = spoken(f.Nodes[0]) + " " + words
	}
	if end := s.endOf(e); end != forever && end > e.Time {
		text += fmt.Sprintf(" (undone at %s)", facts.Seconds(end))
	}
	return text
}

func (s *Story) tellEvent(entry *history.Entry) string {
	switch e := entry.Event.(type) {
	case event.BecameLeader:
		text := fmt.Sprintf("broker %d led %s from offset %d, in epoch %d", e.Broker, e.Name(), e.EndOffset, e.Epoch)
		if s.isGroupHome(e.TopicPartition) {
			text += ", and so coordinated group " + s.group.Name
		}
		return text + s.without(e)
	case event.LogTruncated:
		return fmt.Sprintf("broker %d truncated %s of %s", e.Broker, offsets(e.To, e.From-1), e.Name())
	case event.LogRecovered:
		return fmt.Sprintf("broker %d came back with %s ending at offset %d%s", e.Broker, e.Name(), e.EndOffset, s.without(e))
	case event.PartitionChanged:
		if s.run.Header.Polled && e.Election != "" && !isLossy(e.Election) {
			return s.tellElection(e)
		}
		return tellDecision(e)
	case event.NodeExited:
		return spoken(entry.Client) + " " + e.String()
	}
	return entry.Event.String()
}

func (s *Story) tellElection(e event.PartitionChanged) string {
	text := fmt.Sprintf("broker %d was elected to lead %s in epoch %d, with ISR %v", e.Leader, e.Name(), e.LeaderEpoch, e.ISR)
	if s.isGroupHome(e.TopicPartition) {
		text += ", and so coordinated group " + s.group.Name
	}
	return text
}

func (s *Story) isGroupHome(p event.TopicPartition) bool {
	return s.group != nil && s.run.HomeOf(s.group.Name) == p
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
		return fmt.Sprintf("%s was left without a leader, with ISR %v%s", e.Name(), e.ISR, aside(e.Reason))
	}
	return fmt.Sprintf("the ISR of %s became %v, under broker %d%s", e.Name(), e.ISR, e.Leader, aside(e.Reason))
}

// answerer names the broker that gave an answer.
func answerer(e *history.Entry) string {
	if e.Node == 0 {
		return "a broker"
	}
	return fmt.Sprint("broker ", e.Node)
}

// condition says what was wrong with a broker when it answered, as a clause to append.
func (s *Story) condition(answer *history.Entry) string {
	var text string
	if cut := s.faultOn(machineOf(answer.Node), answer.Time, fault.Isolate); cut != nil {
		text = ", cut off since " + facts.Seconds(cut.Time)
	}
	switch state, decided := s.stateAt(s.ledBy(answer), answer.Time); {
	case decided == nil || answer.Node == 0:
	case s.run.Header.Polled && state.Leader != answer.Node && state.LeaderEpoch <= answer.Epoch: // the client heard first
	case s.run.Header.Polled && answer.Op.IsGroupRequest() && s.electedSoon(answer):
	case state.Leader != answer.Node:
		text += ", although the controller had deposed it"
	case len(state.ISR) < len(state.Replicas):
		text += fmt.Sprintf(", while the ISR was %v", state.ISR)
	}
	return text
}

// electedSoon reports whether a poll was about to show the broker that gave an answer as the leader.
func (s *Story) electedSoon(answer *history.Entry) bool {
	state, _ := s.stateAt(s.ledBy(answer), answer.Time+s.lag())
	return state.Leader == answer.Node
}

// spoken writes a broker's name as events do.
func spoken(node string) string {
	if id, ok := strings.CutPrefix(node, "broker-"); ok {
		return "broker " + id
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
func offsetsIn(e *history.Entry) string {
	return offsets(e.Records[0].Offset, e.Records[len(e.Records)-1].Offset)
}

func aside(reason string) string {
	if reason == "" {
		return ""
	}
	return " (" + reason + ")"
}
