package chain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/checkers/internal/linear"
	"github.com/brokerlab/brokerlab/internal/event"
)

// lookBack is how long before a broken invariant its causes are looked for.
const lookBack = 10 * time.Second

// Jump follows a consumer from the poll before it skipped or went back.
func (s *Story) Jump(poll *history.Line) {
	at := slices.Index(s.run.Consumption, poll)
	own := func(e *history.Line) bool {
		return e.TopicPartition() == s.extent.TopicPartition && e.Life() == poll.Life()
	}
	before := last(s.run.Consumption[:at], func(e *history.Line) bool { return own(e) && e.Op == history.OpPoll && len(e.Records) > 0 })
	if before != nil {
		s.offset = before.Records[len(before.Records)-1].Offset
		s.addPoll(before)
	}
	if seek := last(s.run.Consumption[:at], own); seek != nil && seek.Op == history.OpSeek {
		s.addSeek(seek)
	}
	s.addPoll(poll)
}

func (s *Story) addPoll(e *history.Line) {
	if len(e.Records) > 0 {
		s.add(e, fmt.Sprintf("%s read %s of %s from %s", e.Client, offsetsIn(e), s.extent.Name(), e.Server()))
	}
}

var seekWords = map[string]string{
	history.SeekStart:      ", which auto.offset.reset chose since it had no position",
	history.SeekOutOfRange: ", which auto.offset.reset chose since its position was outside the log",
	history.SeekTruncation: ", since the log had been cut below its position",
	history.SeekCommitted:  ", which the group had committed",
}

func (s *Story) addSeek(e *history.Line) {
	s.add(e, fmt.Sprintf("%s moved to offset %d of %s%s", e.Client, e.Offset, s.extent.Name(), seekWords[e.Reason]))
}

// Unread follows a record to the entry by which a consumer without a group began above it, or ended below it.
func (s *Story) Unread(missed *history.Line, record facts.Observation) {
	s.addObservation(first(s.log.Observed(record.Offset), func(o facts.Observation) bool { return o.Record.ID == record.Record.ID }))
	switch missed.Op {
	case history.OpPoll:
		s.addPoll(missed)
	case history.OpSeek:
		s.addSeek(missed)
	default:
		s.add(missed, fmt.Sprintf("%s reported that it had reached the end of %s", missed.Client, s.extent.Name()))
	}
}

// OldAnswer follows an answer, to a send or of the latest offset, and the earlier one which showed that the log held more.
func (s *Story) OldAnswer(op linear.Op, answer *history.Line) {
	if op.IsRead() {
		s.addLatest(first(s.log.Reads, func(r facts.Read) bool { return r.Done == answer }))
	} else {
		s.RivalRecords(op.First)
	}
	s.offset = op.First
	ack := first(s.log.Sends, func(send *facts.Send) bool {
		return send.Outcome() == history.OK && send.Client.Acks == facts.AcksAll && send.Done.Offset >= op.First && send.Done.Time < op.Call
	})
	if ack != nil {
		s.addObservation(ack.Ack())
	} else if read := first(s.log.Reads, func(r facts.Read) bool { return r.Done.Offset > op.First && r.Done.Time < op.Call }); read.Done != nil {
		s.addLatest(read)
	}
}

func (s *Story) addLatest(r facts.Read) {
	s.add(r.Done, fmt.Sprintf("%s told %s that %s ended at offset %d%s", r.Done.Node, r.Done.Client, s.extent.Name(), r.Done.Offset, s.condition(r.Done)))
	s.cover(r.Invoke.Time)
}

// Stuck follows a partition or a group from its last progress.
func (s *Story) Stuck(stall *history.Line) {
	what := "the cluster"
	if g := s.run.Group(s.run.GroupOf(stall)); g != nil {
		s.about(g)
		what = "group " + g.Name
		if len(g.Work) > 0 {
			work := g.Work[len(g.Work)-1]
			s.add(work, fmt.Sprintf("%s did the last work of group %s", work.Client, g.Name))
		}
	}
	if stall.Topic != "" {
		what = s.extent.Name()
	}
	if ack := last(s.log.Sends, func(send *facts.Send) bool { return send.Outcome() == history.OK && send.Done.Offset >= 0 }); ack != nil {
		s.add(ack.Done, fmt.Sprintf("%s acknowledged offset %d, the last in %s", ack.Done.Node, ack.Done.Offset, what))
	}
	if !s.dated {
		s.cover(0)
	}
	s.add(stall, fmt.Sprintf("%s gave up on %s%s", cmp.Or(stall.Client, "a client"), what, history.Aside(stall.Reason)))
}

// Invariant follows the node that broke a rule, and the partitions that the rule names.
func (s *Story) Invariant(broken *history.Line, told event.InvariantBroken) {
	rule, _, _ := strings.Cut(told.Rule, "\n")
	words := strings.FieldsFunc(rule, func(r rune) bool { return strings.ContainsRune(" ,:;()'", r) })
	for _, e := range s.run.Account.Changes {
		if !slices.Contains(s.partitions, e.TopicPartition) && slices.Contains(words, e.Name()) {
			s.partitions = append(s.partitions, e.TopicPartition)
		}
	}
	s.add(broken, fmt.Sprintf("%s reported: %s", spoken(broken.Client), rule))
	s.cover(min(broken.Time, s.run.Header.Duration) - lookBack)
}

// CutOff tells what led up to the end of a run that used up its steps.
func (s *Story) CutOff(end *history.Line) {
	s.add(end, end.Event.String())
	s.cover(min(end.Time, s.run.Header.Duration) - lookBack)
}
