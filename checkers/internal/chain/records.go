package chain

import (
	"fmt"
	"slices"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
)

// LostWrite follows the stretch of lost records that one leader acknowledged, from its first.
func (s *Story) LostWrite(first *facts.Send) {
	lost := []*facts.Send{first}
	for _, send := range s.log.Sends[slices.Index(s.log.Sends, first)+1:] {
		if !send.IsOwed() || send.Done.Time > s.extent.To || send.Done.Node != first.Done.Node {
			continue
		}
		if send.FinalOffset < 0 {
			lost = append(lost, send)
		} else if send.Done.Offset > lost[len(lost)-1].Done.Offset {
			break
		}
	}
	begin, end := lost[0], lost[len(lost)-1]
	s.offset = begin.Done.Offset
	s.add(begin.Done, s.tellAcks(lost))
	s.addEnds(begin.Transaction)
	s.cover(begin.Invoke.Time)
	s.cover(end.Done.Time)
	if begin.Done.Offset < 0 {
		s.add(s.log.Final, fmt.Sprintf("the final log of %s lacked them", s.log.Name()))
	} else if other, taken := s.log.At(s.offset); taken {
		s.add(s.log.Final, fmt.Sprintf("the final log held record %s at offset %d, in place of record %s", other.Record.ID, s.offset, begin.Record().ID))
	} else if s.offset < s.log.Start() {
		s.add(s.log.Final, fmt.Sprintf("the final log started at offset %d", s.log.Start()))
	} else {
		s.add(s.log.Final, fmt.Sprintf("the final log held nothing at offset %d", s.offset))
	}
}

func (s *Story) tellAcks(sends []*facts.Send) string {
	begin, end := sends[0], sends[len(sends)-1]
	until := ""
	if end.Done.Time > begin.Done.Time {
		until = " until " + history.Seconds(end.Done.Time)
	}
	if begin.Done.Offset < 0 {
		return fmt.Sprintf("%s took records for written to %s%s, with no answer (acks=0)", begin.Client.Name, s.log.Name(), until)
	}
	lowest, highest := begin.Done.Offset, begin.Done.Offset
	for _, send := range sends {
		if send.Done.Offset >= 0 {
			lowest, highest = min(lowest, send.Done.Offset), max(highest, send.Done.Offset)
		}
	}
	return fmt.Sprintf("%s acknowledged %s of %s %s%s%s", begin.Done.Node, offsets(lowest, highest), s.log.Name(), manner(begin), until, s.condition(begin.Done))
}

func manner(send *facts.Send) string {
	if send.Client.Acks == facts.AcksLeader {
		return "alone (acks=1)"
	}
	return "under acks=" + send.Client.Acks
}

// Duplicate follows a record from its send to its two offsets.
func (s *Story) Duplicate(original, again facts.Observation) {
	s.addSend(again.Send)
	if original.IsFinal() && again.IsFinal() {
		s.add(again.Entry, fmt.Sprintf("the final log held record %s at offsets %d and %d", again.Record.ID, original.Offset, again.Offset))
	}
	s.addObservation(original)
	s.addObservation(again)
}

// RivalRecords follows the first two records that were reported at one offset.
func (s *Story) RivalRecords(offset int64) {
	at := s.log.Observed(offset)
	s.offset = offset
	s.addObservation(at[0])
	if rival := first(at, func(other facts.Observation) bool { return other.Record.ID != at[0].Record.ID }); rival.Entry != nil {
		s.addObservation(rival)
	}
}

// Phantom follows a record that was not sent as it was read.
func (s *Story) Phantom(read facts.Observation) {
	if read.Send == nil {
		s.cover(0)
		s.add(read.Entry, s.tellObservation(read)+", which nobody had sent")
		return
	}
	s.addSend(read.Send)
	s.cover(read.Entry.Time)
	s.add(read.Entry, s.tellObservation(read)+", which is not as it was sent")
}

// AbortedRead follows a record whose send failed, or whose transaction had not committed.
func (s *Story) AbortedRead(read facts.Observation) {
	s.addSend(read.Send)
	s.addEnds(read.Send.Transaction)
	s.addObservation(read)
}

// Reorder follows a record and one that overtook it.
func (s *Story) Reorder(behind, ahead facts.Observation) {
	s.addSend(behind.Send)
	s.addSend(ahead.Send)
	if behind.IsFinal() {
		s.add(behind.Entry, fmt.Sprintf("the final log held record %s at offset %d, ahead of record %s at offset %d",
			ahead.Record.ID, ahead.Offset, behind.Record.ID, behind.Offset))
	}
	s.addObservation(ahead)
	s.addObservation(behind)
}

// addSend tells of a send and of how it ended.
func (s *Story) addSend(send *facts.Send) {
	id, done := send.Record().ID, send.Done
	s.add(send.Invoke, fmt.Sprintf("%s sent record %s", send.Client.Name, id))
	if done == nil {
		s.cover(s.run.End)
		return
	}
	var text string
	switch {
	case done.Type == history.Fail:
		text = fmt.Sprintf("%s was told that record %s had failed%s", done.Client, id, history.Aside(done.Reason))
	case done.Type == history.Unknown:
		text = fmt.Sprintf("%s gave up on record %s, not knowing whether it was stored%s", done.Client, id, history.Aside(done.Reason))
	case done.Offset < 0:
		text = fmt.Sprintf("%s took record %s for written, with no answer (acks=0)", done.Client, id)
	default:
		text = s.tellObservation(send.Ack())
	}
	if done.Attempts > 1 {
		text += fmt.Sprintf(", after %d attempts", done.Attempts)
	}
	s.add(done, text)
}

func (s *Story) addObservation(seen facts.Observation) {
	if slices.Contains(s.told, seen.Entry) {
		return
	}
	s.add(seen.Entry, s.tellObservation(seen))
	if seen.Send != nil {
		s.cover(seen.Send.Invoke.Time)
	}
}

func (s *Story) tellObservation(seen facts.Observation) string {
	what := fmt.Sprintf("record %s at offset %d of %s", seen.Record.ID, seen.Offset, s.log.Name())
	switch {
	case seen.IsFinal():
		return "the final log held " + what
	case seen.IsAck():
		return fmt.Sprintf("%s acknowledged %s %s%s", seen.Entry.Node, what, manner(seen.Send), s.condition(seen.Entry))
	}
	return fmt.Sprintf("%s read %s from %s", seen.Entry.Client, what, seen.Entry.Server())
}

// Election tells of a decision that the controller should not have made.
func (s *Story) Election(c fold.Change) {
	s.add(c.Entry, c.String())
	s.cover(c.At - lookBack)
}
