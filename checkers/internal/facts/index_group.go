package facts

import (
	"slices"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

func (x *indexer) group(name string) *Group {
	if x.groups[name] == nil {
		x.groups[name] = &Group{Name: name, members: map[history.Life]*Member{}, partitions: map[event.TopicPartition]*GroupPartition{}}
		x.Groups = append(x.Groups, x.groups[name])
	}
	return x.groups[name]
}

func (x *indexer) member(g *Group, e *history.Line) *Member {
	m := g.Member(e)
	if m == nil {
		m = &Member{Life: e.Life(), Settings: x.Client(e.Client)}
		g.members[m.Life], g.Members = m, append(g.Members, m)
		if earlier := x.lives[e.Client]; earlier != nil && earlier.Incarnation < e.Incarnation {
			earlier.Successor = e
		}
		x.lives[e.Client] = m
	}
	return m
}

func (g *Group) partition(topic string, number int32) *GroupPartition {
	s := g.Partition(topic, number)
	if s == nil {
		s = &GroupPartition{TopicPartition: event.TopicPartition{Topic: topic, Partition: number}, Reached: -1, latest: map[*Member]*Ownership{}}
		g.partitions[s.TopicPartition], g.Partitions = s, append(g.Partitions, s)
	}
	return s
}

func (x *indexer) beginRequest(e *history.Line) {
	op, r := operation{e.Life(), e.ID()}, &Request{Invoke: e}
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
		m.Joins, m.Attempts = append(m.Joins, r), append(m.Attempts, r)
	case history.OpHeartbeat:
		m.Attempts = append(m.Attempts, r)
	case history.OpLeave:
		m.Leaves = append(m.Leaves, r)
	default:
		g.Commits = append(g.Commits, r)
		if r.Transaction = x.transaction(e); r.Transaction != nil {
			r.Transaction.Commits = append(r.Transaction.Commits, r)
		}
	}
}

func (x *indexer) completeRequest(e *history.Line) {
	op := operation{e.Life(), e.ID()}
	r := x.openRequests[op]
	if r == nil || r.Invoke.Op != e.Op {
		x.flaw(e, "has no invoke")
		return
	}
	delete(x.openRequests, op)
	r.Done = e
	g := x.group(x.GroupOf(r.Invoke))
	if e.Op == history.OpHeartbeat && e.Reason == history.ReasonNoGroup {
		g.Member(e).ToldNoGroup = r
	}
	if e.Op != history.OpCommitted || e.Type != history.OK {
		return
	}
	for _, o := range e.Offsets {
		s, read := g.partition(o.Topic, o.Partition), GroupOffset{Request: r, Offset: max(o.Offset, -1)}
		s.Reads = append(s.Reads, read)
		if t := s.held(g.Member(e)); t != nil {
			if t.lastTold = &read; t.Start == nil {
				t.Told = &read
			}
		}
	}
}

// addToGroup takes an assignment, a revocation, a seek, a poll or a Process entry, if its client is in a group.
func (x *indexer) addToGroup(e *history.Line) {
	if x.GroupOf(e) == "" {
		return
	}
	g := x.group(x.GroupOf(e))
	m := x.member(g, e)
	if e.Topic == "" {
		return
	}
	switch s := g.partition(e.Topic, e.Partition); {
	case e.Type == history.Assign:
		g.assign(s, m, e, x.Account.Group(g.Name).Owners[s.TopicPartition])
	case e.Type == history.Revoke:
	case e.Type == history.Process:
		g.Work = append(g.Work, e)
		s.reach(e)
		if m.lastPoll != nil && !m.Settings.HandOff && e.Time-m.lastPoll.Time >= m.Settings.MaxPollInterval {
			m.Overrun, m.OverranUntil = m.lastPoll, e.Time
		}
	case e.Op == history.OpPoll:
		m.lastPoll = e
		if t := s.held(m); t != nil {
			t.lastMove = e
		}
	default:
		s.seek(m, e)
	}
}

func (g *Group) assign(s *GroupPartition, m *Member, e *history.Line, owners []*fold.Ownership) {
	if n := len(g.Generations); n == 0 || g.Generations[n-1].Generation != e.Generation {
		g.Generations = append(g.Generations, e)
	}
	if n := len(s.Ownerships); n < len(owners) {
		s.latest[m] = &Ownership{Ownership: owners[n], Member: m, Committed: -1}
		s.Ownerships = append(s.Ownerships, s.latest[m])
	}
}

// held is the ownership that a member has as of the entry being indexed, or nil.
func (s *GroupPartition) held(m *Member) *Ownership {
	if t := s.latest[m]; t != nil && t.Revoke == nil {
		return t
	}
	return nil
}

func (s *GroupPartition) reach(work *history.Line) {
	for _, r := range work.Records {
		s.Reached = max(s.Reached, r.Offset)
	}
}

func (s *GroupPartition) seek(m *Member, e *history.Line) {
	t := s.held(m)
	reset := Reset{Seek: e, Ownership: t, Reached: s.Reached}
	if t != nil {
		reset.From, t.lastMove = t.lastMove, e
	}
	if e.Reason == history.SeekStart || e.Reason == history.SeekOutOfRange {
		s.Resets = append(s.Resets, reset)
	}
	switch {
	case t == nil:
	case e.Reason == history.SeekOutOfRange || e.Reason == history.SeekTruncation:
		t.Forced = append(t.Forced, e)
	case t.Start == nil:
		t.Start = e
	case m.Settings.Output != "" && followsRead(e, t.lastTold):
		t.Returns = append(t.Returns, e)
	}
}
func (x *indexer) finishGroup(g *Group) {
	for _, m := range g.Members {
		m.Renewals = slices.DeleteFunc(slices.Clone(m.Attempts), func(r *Request) bool { return r.Outcome() != history.OK })
		for _, f := range x.Account.Faults {
			if f.Member != "" && slices.Contains(f.Groups, g.Name) {
				m.Evictions = append(m.Evictions, f)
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
				g.partition(e.Topic, e.Partition).reach(e)
			}
		}
	}
	// A group owes its work to every partition of its topics, even to one that it was never given.
	topics := map[string]bool{}
	for _, c := range g.Clients {
		for _, topic := range c.Topics {
			topics[topic] = true
		}
	}
	for _, m := range g.Members {
		for _, topic := range m.Settings.Topics {
			topics[topic] = true
		}
	}
	for topic := range topics {
		for _, p := range x.PartitionsOf(topic) {
			g.partition(p.Topic, p.Partition)
		}
	}
	slices.SortFunc(g.Partitions, func(a, b *GroupPartition) int { return a.Compare(b.TopicPartition) })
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
		commit := GroupOffset{Request: c, Offset: o.Offset, Stored: c.stored()}
		if stored != nil && !stored[o] {
			commit.Stored = history.Fail
		}
		s := g.partition(o.Topic, o.Partition)
		s.Commits = append(s.Commits, commit)
		if t := s.OwnershipOf(c.Invoke); t != nil && commit.Stored != history.Fail && (t.Revoke == nil || t.Revoke.Time >= c.Invoke.Time) {
			t.Committed = max(t.Committed, o.Offset)
		}
	}
}
