package runpage

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

// consumerGroup is the story of one group, as its members told it. The cluster's events give only causes.
type consumerGroup struct {
	name        string
	past        *fold.Group
	end         time.Duration
	coordinator lane
	members     map[history.Life]*member
	// colours numbers the clients in the order of their appearance.
	colours    map[string]int
	partitions map[event.TopicPartition]*groupPartition
	rebalances rebalances
	// lags has the group's lag at the end of each bucket.
	lags []lag
}

type member struct {
	history.Life
	colour int
	joined bool
	// lastSuccess is when it last polled, or had a good answer.
	lastSuccess time.Duration
	// committing has the offsets of its commits that have not succeeded, by their ids.
	committing map[int64][]history.PartitionOffset
	// pending has the offsets of its open transaction, and ending is the id of its last request to commit that.
	pending     []history.PartitionOffset
	transaction int64
	ending      int64
}

// lag counts the records that are in the log, and that a group has not processed, or not committed.
type lag struct{ unprocessed, uncommitted int64 }

type groupReader struct {
	account *fold.Account
	axis    axis
	groups  map[string]*consumerGroup
	logEnds map[event.TopicPartition]int64
	// sampled is how many buckets have their lag.
	sampled int
}

// readGroups returns the groups in the order of their names.
func readGroups(h *history.History, account *fold.Account, axis axis) []*consumerGroup {
	r := groupReader{account: account, axis: axis, groups: map[string]*consumerGroup{}, logEnds: map[event.TopicPartition]int64{}}
	r.subscribe(h.Header)
	lab := h.Header.LabClients()
	for i := range h.Lines {
		e := &h.Lines[i]
		r.sampleUpTo(axis.bucketOf(e.Time))
		r.noteLogEnd(e)
		switch rebalancing, isCause := e.Event.(event.GroupRebalancing); {
		case isCause && account.Lag > 0:
			r.group(rebalancing.Group).rebalances.announceLate(e.Time, rebalancing)
		case isCause:
			r.group(rebalancing.Group).rebalances.announce(e.Time, rebalancing)
		case e.Fault != nil:
			for _, g := range r.groups {
				g.noteDeaths(e)
			}
		case e.Op == history.OpEnd:
			for _, g := range r.groups {
				g.settle(e)
			}
		case e.Group != "" && !lab[e.Client]:
			r.group(e.Group).observe(e)
		}
	}
	r.sampleUpTo(axis.buckets)
	// A service's group is known only from the coordinator's events. It would show no owner, and a lag of 0 that nobody measured.
	maps.DeleteFunc(r.groups, func(_ string, g *consumerGroup) bool { return len(g.members)+len(g.partitions) == 0 })
	return slices.SortedFunc(maps.Values(r.groups), func(a, b *consumerGroup) int { return cmp.Compare(a.name, b.name) })
}

// subscribe makes a partition count in its group's lag even if no member ever gets it.
func (r *groupReader) subscribe(header history.Header) {
	for _, c := range header.Clients {
		for _, t := range header.Topics {
			if c.Group != "" && slices.Contains(c.AllTopics(), t.Name) {
				for p := range t.Partitions {
					r.group(c.Group).partition(t.Name, p)
				}
			}
		}
	}
}

func (r *groupReader) group(name string) *consumerGroup {
	if r.groups[name] == nil {
		r.groups[name] = &consumerGroup{
			name: name, past: r.account.Group(name), end: r.axis.end, members: map[history.Life]*member{}, colours: map[string]int{},
			partitions: map[event.TopicPartition]*groupPartition{}, lags: make([]lag, r.axis.buckets),
		}
	}
	return r.groups[name]
}

func (r *groupReader) noteLogEnd(e *history.Line) {
	tp := e.TopicPartition()
	switch {
	case e.Type != history.OK:
	case e.Op == history.OpSend:
		r.logEnds[tp] = max(r.logEnds[tp], e.Offset+1)
	case e.Op == history.OpLatest:
		r.logEnds[tp] = e.Offset
	}
}

func (r *groupReader) sampleUpTo(bucket int) {
	for ; r.sampled < bucket; r.sampled++ {
		for _, g := range r.groups {
			total := &g.lags[r.sampled]
			for tp, s := range g.partitions {
				total.unprocessed += max(0, r.logEnds[tp]-s.processed)
				total.uncommitted += max(0, r.logEnds[tp]-s.committed)
			}
		}
	}
}

func (g *consumerGroup) partition(topic string, partition int32) *groupPartition {
	tp := event.TopicPartition{Topic: topic, Partition: partition}
	if g.partitions[tp] == nil {
		g.partitions[tp] = &groupPartition{TopicPartition: tp, ownerships: g.past.Owners[tp]}
	}
	return g.partitions[tp]
}

func (g *consumerGroup) member(p history.Life) *member {
	if g.members[p] == nil {
		if _, known := g.colours[p.Client]; !known {
			g.colours[p.Client] = len(g.colours)
		}
		g.members[p] = &member{Life: p, colour: g.colours[p.Client], committing: map[int64][]history.PartitionOffset{}}
	}
	return g.members[p]
}

func (g *consumerGroup) observe(e *history.Line) {
	m := g.member(e.Life())
	switch {
	case e.Type == history.Assign:
		g.rebalances.of(e).add(g.handOver(g.partition(e.Topic, e.Partition), e))
	case e.Type == history.Revoke:
		if p := g.partition(e.Topic, e.Partition); p.assigned > 0 && p.ownerships[p.assigned-1].Revoke == e {
			g.noteLastSuccess(p)
		}
	case e.Type == history.Process && len(e.Records) > 0:
		g.partition(e.Topic, e.Partition).processed = e.Records[len(e.Records)-1].Offset + 1
	case e.Type == history.Invoke && e.Op == history.OpJoin && !m.joined:
		m.joined = true
		g.rebalances.suspect(e.Time, e.Client+" joined")
	case e.Type == history.Invoke && e.Op == history.OpLeave:
		g.rebalances.suspect(e.Time, e.Client+" left")
	case e.Type == history.Invoke && e.Op == history.OpCommit && e.Transaction != 0:
		if m.transaction != e.Transaction {
			m.transaction, m.pending = e.Transaction, nil
		}
		m.pending = append(m.pending, e.Offsets...)
	case e.Type == history.Invoke && e.Op == history.OpCommit:
		m.committing[e.ID()] = e.Offsets
	case e.Type == history.OK:
		g.succeed(m, e)
	}
}

func (g *consumerGroup) succeed(m *member, e *history.Line) {
	m.lastSuccess = e.Time
	switch e.Op {
	case history.OpJoin:
		g.rebalances.of(e)
	case history.OpCommit:
		stored := e.Offsets
		if sent, plain := m.committing[e.ID()]; len(stored) == 0 || !plain {
			stored = sent
		}
		delete(m.committing, e.ID())
		for _, o := range stored {
			g.partition(o.Topic, o.Partition).committed = o.Offset
		}
	case history.OpHeartbeat:
	default:
		return
	}
	if e.Node.IsNamed() {
		g.coordinator.begin(nodeSpan(e.Time, g.end, "broker", e.Node.ID(), fmt.Sprintf("%s answers as the coordinator", e.Node)))
	}
}

// settle counts a transaction's offsets as committed once the transaction is.
func (g *consumerGroup) settle(end *history.Line) {
	switch m := g.members[end.Life()]; {
	case m == nil:
	case end.Type == history.Invoke && (end.Abort || end.Transaction != m.transaction):
		m.pending = nil
	case end.Type == history.Invoke:
		m.ending = end.ID()
	case end.Type == history.OK && end.ID() == m.ending:
		for _, o := range m.pending {
			g.partition(o.Topic, o.Partition).committed = o.Offset
		}
		m.pending = nil
	}
}

// noteDeaths takes the members that a fault kills for a cause of the next rebalance.
func (g *consumerGroup) noteDeaths(e *history.Line) {
	for _, client := range e.Fault.Nodes {
		if _, isMember := g.colours[client]; isMember && e.Fault.Phase == history.Injected && e.Fault.Traits().Crashes {
			g.rebalances.suspect(e.Time, client+" died")
		}
	}
}
