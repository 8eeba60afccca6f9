package facts

import (
	"cmp"
	"slices"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

// GroupOf is the name of the group that an entry concerns. It is empty if there is none.
func (r *Run) GroupOf(e *history.Entry) string {
	if e.Group != "" {
		return e.Group
	}
	return r.Client(e.Client).Group
}

func (x *indexer) group(name string) *Group {
	if x.groups[name] == nil {
		x.groups[name] = &Group{Name: name, members: map[Process]*Member{}, shares: map[event.TopicPartition]*Share{}}
		x.Groups = append(x.Groups, x.groups[name])
	}
	return x.groups[name]
}

func (x *indexer) member(g *Group, e *history.Entry) *Member {
	m := g.Member(e)
	if m == nil {
		m = &Member{Process: ProcessOf(e), Settings: x.Client(e.Client)}
		g.members[m.Process], g.Members = m, append(g.Members, m)
		if earlier := x.lives[e.Client]; earlier != nil && earlier.Incarnation < e.Incarnation {
			earlier.Successor = e
		}
		x.lives[e.Client] = m
	}
	return m
}

func (g *Group) share(topic string, number int32) *Share {
	s := g.Share(topic, number)
	if s == nil {
		s = &Share{TopicPartition: event.TopicPartition{Topic: topic, Partition: number}, Reached: -1, held: map[*Member]*Tenure{}}
		g.shares[s.TopicPartition], g.Shares = s, append(g.Shares, s)
	}
	return s
}

func (x *indexer) beginRequest(e *history.Entry) {
	op, r := operation{ProcessOf(e), e.ID}, &Request{Invoke: e}
	if x.openRequests[op] != nil {
		x.flaw(e, "has the id of an operation that is still open")
	}
	x.openRequests[op] = r
	if x.GroupOf(e) == "" {
		x.flaw(e, "names no group")
	}
	g := x.group(x.GroupOf(e))
	if e.Op == history.OpCommitted {
		return
	}
	switch m := x.member(g, e); e.Op {
	case history.OpJoin:
		m.Joins, m.Renewals = append(m.Joins, r), append(m.Renewals, r)
	case history.OpHeartbeat:
		m.Renewals = append(m.Renewals, r)
	case history.OpLeave:
		m.Leaves = append(m.Leaves, r)
	default:
		g.Commits = append(g.Commits, r)
		if r.Transaction = x.transaction(e); r.Transaction != nil {
			r.Transaction.Commits = append(r.Transaction.Commits, r)
		}
		for _, o := range e.Offsets {
			if t := g.share(o.Topic, o.Partition).held[m]; t != nil {
				t.Committed = max(t.Committed, o.Offset)
			}
		}
	}
}

func (x *indexer) completeRequest(e *history.Entry) {
	op := operation{ProcessOf(e), e.ID}
	r := x.openRequests[op]
	if r == nil || r.Invoke.Op != e.Op {
		x.flaw(e, "has no invoke")
		return
	}
	delete(x.openRequests, op)
	r.Done = e
	g := x.group(x.GroupOf(r.Invoke))
	if e.Op == history.OpHeartbeat && e.Reason == history.ReasonNoGroup {
		g.Member(e).Disowned = r
	}
	if e.Op != history.OpCommitted || e.Type != history.OK {
		return
	}
	for _, o := range e.Offsets {
		s, read := g.share(o.Topic, o.Partition), Mark{Request: r, Offset: max(o.Offset, -1)}
		s.Reads = append(s.Reads, read)
		if t := s.held[g.Member(e)]; t != nil {
			if t.lastTold = &read; t.Start == nil {
				t.Told = &read
			}
		}
	}
}

// addToGroup takes an assignment, a revocation, a seek, a poll or a Process entry, if its client is in a group.
func (x *indexer) addToGroup(e *history.Entry) {
	if x.GroupOf(e) == "" {
		return
	}
	g := x.group(x.GroupOf(e))
	m := x.member(g, e)
	if e.Topic == "" {
		if e.Type == history.Revoke {
			for _, s := range g.Shares {
				s.revoke(m, e)
			}
		}
		return
	}
	switch s := g.share(e.Topic, e.Partition); {
	case e.Type == history.Assign:
		g.assign(s, m, e)
	case e.Type == history.Revoke:
		s.revoke(m, e)
	case e.Type == history.Process:
		g.Work = append(g.Work, e)
		s.reach(e)
		if m.lastPoll != nil && !m.Settings.HandOff && e.Time-m.lastPoll.Time >= m.Settings.MaxPollInterval {
			g.Overrun = m.lastPoll
		}
	case e.Op == history.OpPoll:
		m.lastPoll = e
	default:
		s.seek(m, e)
	}
}

func (g *Group) assign(s *Share, m *Member, e *history.Entry) {
	if n := len(g.Generations); n == 0 || g.Generations[n-1].Generation != e.Generation {
		g.Generations = append(g.Generations, e)
	}
	if s.held[m] == nil {
		s.held[m] = &Tenure{Member: m, Assign: e, Committed: -1}
		s.Tenures = append(s.Tenures, s.held[m])
	}
}

func (s *Share) revoke(m *Member, e *history.Entry) {
	if t := s.held[m]; t != nil {
		t.Revoke = e
		delete(s.held, m)
	}
}

func (s *Share) reach(work *history.Entry) {
	for _, r := range work.Records {
		s.Reached = max(s.Reached, r.Offset)
	}
}

func (s *Share) seek(m *Member, e *history.Entry) {
	t := s.held[m]
	if e.Reason == history.SeekStart || e.Reason == history.SeekOutOfRange {
		s.Resets = append(s.Resets, Reset{Seek: e, Tenure: t, Reached: s.Reached})
	}
	switch {
	case t == nil:
	case e.Reason == history.SeekOutOfRange || e.Reason == history.SeekTruncation:
		t.Rewound = true
	case t.Start == nil:
		t.Start = e
	case m.Settings.Output != "" && followsRead(e, t.lastTold):
		t.Returns = append(t.Returns, e)
	}
}

func (x *indexer) finishGroup(g *Group) {
	for _, m := range g.Members {
		m.Renewals = slices.DeleteFunc(m.Renewals, func(r *Request) bool { return r.Outcome() != history.OK })
		for _, e := range x.Faults {
			if e.Fault.Member != "" && slices.Contains(e.Fault.Groups, g.Name) {
				m.Evictions = append(m.Evictions, e)
			}
		}
	}
	for _, c := range g.Commits {
		g.addCommit(c)
	}
	if len(g.Work) == 0 {
		for _, e := range x.Consumption {
			if e.Op == history.OpPoll && x.GroupOf(e) == g.Name {
				g.Work = append(g.Work, e)
				g.share(e.Topic, e.Partition).reach(e)
			}
		}
	}
	// A group owes its work to every partition of its topics, even to one that it was never given.
	topics := map[string]bool{}
	for _, m := range g.Members {
		topics[m.Settings.Topic] = true
	}
	for _, p := range x.Partitions {
		if topics[p.Topic] {
			g.share(p.Topic, p.Partition)
		}
	}
	slices.SortFunc(g.Shares, func(a, b *Share) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition))
	})
}

func (g *Group) addCommit(c *Request) {
	var stored map[history.PartitionOffset]bool
	if c.Outcome() == history.OK && len(c.Done.Offsets) > 0 {
		stored = map[history.PartitionOffset]bool{}
		for _, o := range c.Done.Offsets {
			stored[o] = true
		}
	}
	for _, o := range c.Invoke.Offsets {
		mark := Mark{Request: c, Offset: o.Offset, Stored: c.stored()}
		if stored != nil && !stored[o] {
			mark.Stored = history.Fail
		}
		s := g.share(o.Topic, o.Partition)
		s.Commits = append(s.Commits, mark)
	}
}
