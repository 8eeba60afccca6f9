package facts

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

type operation struct {
	history.Life
	id int64
}

type indexer struct {
	*Run
	openSends    map[operation]*Send
	openReads    map[operation]*history.Line
	openRequests map[operation]*Request
	// lives holds the last life of each client that is in a group.
	lives     map[string]*Member
	producers map[history.Life]*history.Life
	// lastTransactions holds the newest of each producer, and transactional the topics that any wrote to.
	lastTransactions map[history.Life]*Transaction
	transactional    map[string]bool
	// reports become each partition's observations once they can be counted, since a slice that grows wastes memory.
	reports map[*Partition][]report
}

// report is a poll, or the acknowledgement of a send.
type report struct {
	entry *history.Line
	send  *Send
}

// Index indexes a history.
func Index(h *history.History) *Run {
	x := indexer{
		Run: &Run{
			Header:     h.Header,
			Account:    fold.Begin(h.Header),
			Service:    newService(h.Header.Service),
			partitions: map[event.TopicPartition]*Partition{},
			cluster:    clusterSettings(h.Header),
			topics:     map[string]Topic{},
			clients:    map[string]*Client{},
			groups:     map[string]*Group{},
			unplaced:   map[string][]*Send{},
		},
		lastTransactions: map[history.Life]*Transaction{},
		transactional:    map[string]bool{},
		reports:          map[*Partition][]report{},
		openRequests:     map[operation]*Request{},
		producers:        map[history.Life]*history.Life{},
		lives:            map[string]*Member{},
		openSends:        map[operation]*Send{},
		openReads:        map[operation]*history.Line{},
	}
	for _, c := range h.Header.Clients {
		if x.clients[c.Name] = newClient(c, h.Header.Config); c.Group != "" {
			g := x.group(c.Group)
			g.Clients = append(g.Clients, x.clients[c.Name])
		}
	}
	for i := range h.Lines {
		x.add(&h.Lines[i])
	}
	x.Account.Close()
	x.Service.finish()
	for _, s := range x.Sends {
		if s.completedIn == nil && !s.failed {
			x.unplaced[s.Invoke.Topic] = append(x.unplaced[s.Invoke.Topic], s)
		}
	}
	for _, p := range x.Partitions {
		x.finish(p)
	}
	slices.SortFunc(x.Partitions, func(a, b *Partition) int { return a.Compare(b.TopicPartition) })
	for _, g := range x.Groups {
		x.finishGroup(g)
	}
	x.findEnds(h.Lines)
	return x.Run
}

// findEnds notes when clients last had to do with each topic.
func (x *indexer) findEnds(entries []history.Line) {
	x.topicEnds = map[string]time.Duration{}
	for i := len(entries) - 1; i >= 0; i-- {
		e := &entries[i]
		if e.Type == history.Fault || e.Type == history.Event {
			continue
		}
		if x.End = max(x.End, e.Time); e.Topic == "" {
			x.sharedEnd = max(x.sharedEnd, e.Time)
		} else if _, met := x.topicEnds[e.Topic]; !met {
			x.topicEnds[e.Topic] = e.Time
		}
	}
	for topic := range x.transactional {
		x.topicEnds[""] = max(x.topicEnds[""], x.topicEnds[topic])
	}
	for _, g := range x.Groups {
		for _, p := range g.Partitions {
			x.topicEnds[""] = max(x.topicEnds[""], x.topicEnds[p.Topic])
		}
	}
}

func (x *indexer) add(e *history.Line) {
	x.Account.Add(e)
	switch {
	case e.Type == history.Fault || e.Type == history.Event:
	case e.Type == history.Exchanged || e.Type == history.Output || e.Type == history.Settled:
		x.Service.add(e)
	case e.Type == history.FinalRead:
		x.partition(e.Topic, e.Partition).Final = e
	case e.Type == history.Assign || e.Type == history.Revoke:
		x.Consumption = append(x.Consumption, e)
		x.addToGroup(e)
	case e.Type == history.Process:
		x.addToGroup(e)
	case e.Op.IsGroupRequest() && e.Type == history.Invoke:
		x.beginRequest(e)
	case e.Op.IsGroupRequest():
		x.completeRequest(e)
	case e.Op == history.OpSend && e.Type == history.Invoke:
		x.beginSend(e)
	case e.Op == history.OpSend:
		x.completeSend(e)
	case e.Op == history.OpHalt && (e.Reason == history.ReasonInstanceTaken || e.Reason == history.ReasonInstanceFenced):
		x.member(x.group(x.GroupOf(e)), e).Fenced = e
	case e.Op == history.OpEnd:
		x.addEnd(e)
	case e.Op == history.OpLatest:
		x.addRead(e)
	case e.Op == history.OpDrain && e.Type == history.Fail:
		x.Stalls = append(x.Stalls, e)
	case e.Op == history.OpDrain:
		x.Drains = append(x.Drains, e)
	case (e.Op == history.OpPoll || e.Op == history.OpSeek) && e.Type == history.OK:
		x.Consumption = append(x.Consumption, e)
		p := x.partition(e.Topic, e.Partition)
		x.reports[p] = append(x.reports[p], report{entry: e})
		x.addToGroup(e)
	}
}

func (x *indexer) partition(topic string, number int32) *Partition {
	p := x.Partition(topic, number)
	if p == nil {
		p = &Partition{TopicPartition: event.TopicPartition{Topic: topic, Partition: number}}
		x.partitions[p.TopicPartition] = p
		x.Partitions = append(x.Partitions, p)
	}
	return p
}

func (x *indexer) flaw(e *history.Line, what string) {
	if x.Flaw == "" {
		x.Flaw = fmt.Sprintf("the %s of operation %d by %q at %s %s", e.Type, e.ID(), e.Client, history.Seconds(e.Time), what)
	}
}

func (x *indexer) beginSend(e *history.Line) {
	s := &Send{Client: x.Client(e.Client), Invoke: e, Order: len(x.Sends), FinalOffset: -1, HighestOffset: -1, Sent: e.Time}
	op := operation{e.Life(), e.ID()}
	if s.Producer = x.producers[op.Life]; s.Producer == nil {
		s.Producer = new(op.Life)
		x.producers[op.Life] = s.Producer
	}
	if x.SendOf(s.Record()) != nil {
		x.flaw(e, fmt.Sprintf("sends record %q, whose id an earlier send has", s.Record().ID))
	}
	for len(x.sends) <= int(s.Record().Number) {
		x.sends = append(x.sends, nil)
	}
	x.sends[s.Record().Number] = s
	if x.openSends[op] != nil {
		x.flaw(e, "has the id of an operation that is still open")
	}
	if s.Transaction = x.transaction(e); s.Transaction != nil {
		s.Transaction.Sends, x.transactional[e.Topic] = append(s.Transaction.Sends, s), true
	}
	x.openSends[op] = s
	x.Sends = append(x.Sends, s)
}

func (x *indexer) completeSend(e *history.Line) {
	op := operation{e.Life(), e.ID()}
	s := x.openSends[op]
	if s == nil {
		x.flaw(e, "has no invoke")
		return
	}
	delete(x.openSends, op)
	s.Done, s.acked, s.failed = e, e.Type == history.OK, e.Type == history.Fail
	if e.Partition < 0 {
		return
	}
	p := x.partition(s.Invoke.Topic, e.Partition)
	s.completedIn, p.Sends = p, append(p.Sends, s)
	if e.Type == history.OK && e.Offset >= 0 {
		x.reports[p] = append(x.reports[p], report{e, s})
	}
}

func (x *indexer) addRead(e *history.Line) {
	op := operation{e.Life(), e.ID()}
	if e.Type == history.Invoke {
		x.openReads[op] = e
		return
	}
	invoke := x.openReads[op]
	delete(x.openReads, op)
	switch {
	case invoke == nil:
		x.flaw(e, "has no invoke")
	case e.Type == history.OK:
		p := x.partition(invoke.Topic, invoke.Partition)
		p.Reads = append(p.Reads, Read{invoke, e})
	}
}

// observe lists the observations of some reports, with room for more.
func (x *indexer) observe(reports []report, room int) []Observation {
	for _, r := range reports {
		if room += len(r.entry.Records); r.send != nil {
			room++
		}
	}
	all := make([]Observation, 0, room)
	for _, r := range reports {
		if r.send != nil {
			all = append(all, r.send.Ack())
			continue
		}
		for _, record := range r.entry.Records {
			all = append(all, Observation{Offset: record.Offset, Record: record.Content, Send: x.SendOf(record.Content), Entry: r.entry})
		}
	}
	slices.SortStableFunc(all, byOffsetAndTime)
	return all
}

func byOffsetAndTime(a, b Observation) int {
	if a.Offset != b.Offset {
		return cmp.Compare(a.Offset, b.Offset)
	}
	return cmp.Compare(a.Entry.Time, b.Entry.Time)
}

// merge adds ordered observations to others, in the memory of the first if it has room.
func merge(into, more []Observation) []Observation {
	kept := len(into)
	into = append(into, more...)
	for added := len(more); added > 0; {
		if last := kept + added - 1; kept > 0 && byOffsetAndTime(into[kept-1], more[added-1]) > 0 {
			into[last], kept = into[kept-1], kept-1
		} else {
			into[last], added = more[added-1], added-1
		}
	}
	return into
}

// finish runs once every send is known, so that no answer depends on the order of entries that share a time.
func (x *indexer) finish(p *Partition) {
	p.Transactional = x.transactional[p.Topic]
	// The final read is sorted apart, because each of the two is nearly in order already.
	if p.Final != nil {
		p.Log = x.observe([]report{{entry: p.Final}}, 0)
	}
	p.Observations = merge(x.observe(x.reports[p], len(p.Log)), p.Log)
	delete(x.reports, p)
	for _, s := range p.Observations {
		if s.Send == nil {
			continue
		}
		if p.Transactional && s.Entry.ReadCommitted {
			if s.Send.readCommitted = true; s.IsDirty() && (s.Send.DirtyRead == nil || s.Entry.Time < s.Send.DirtyRead.Time) {
				s.Send.DirtyRead = s.Entry
			}
		}
		s.Send.HighestOffset = max(s.Send.HighestOffset, s.Offset)
		if s.Entry == p.Final && s.Send.FinalOffset < 0 && p.IsTargetOf(s.Send) {
			s.Send.FinalOffset = s.Offset
		}
	}
}

// IsTargetOf reports whether a send went to this partition, as far as its client knew.
func (p *Partition) IsTargetOf(s *Send) bool {
	if s.completedIn != nil {
		return s.completedIn == p
	}
	return s.Invoke.Topic == p.Topic
}

// Standing is the best account of the log, in order of offset: the final read, or else every observation.
func (p *Partition) Standing() []Observation {
	if p.Final == nil {
		return p.Observations
	}
	return p.Log
}
