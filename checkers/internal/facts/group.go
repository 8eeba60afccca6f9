package facts

import (
	"slices"
	"sort"
	"time"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

// Group is what clients saw of one group.
type Group struct {
	Name string
	// Clients are those that the header puts in the group. Members are in order of appearance.
	Clients []*Client
	Members []*Member
	// Partitions are in order of topic and number.
	Partitions []*GroupPartition
	// Commits are in order of their invokes.
	Commits []*Request
	// Generations holds each Assign whose generation differs from that of the one before.
	Generations []*history.Line
	// Work holds the Process entries, or the polls if the history has none for this group.
	Work []*history.Line

	members    map[history.Life]*Member
	partitions map[event.TopicPartition]*GroupPartition
}

// Request is a request to a coordinator.
type Request struct {
	// Done is nil if the client died first.
	Invoke, Done *history.Line
	// Transaction is nil outside one.
	Transaction *Transaction
}

// Outcome is OK, Fail or Unknown.
func (r *Request) Outcome() history.Type {
	if r.Done == nil {
		return history.Unknown
	}
	return r.Done.Type
}

// Member is one life of a client in a group, under however many member ids.
type Member struct {
	history.Life
	Settings *Client
	// Joins and Leaves are in order of their invokes.
	Joins, Leaves []*Request
	// Renewals are the joins and heartbeats that got an OK, and Attempts all of them, in order of their invokes.
	Renewals, Attempts []*Request
	// Overrun is the last poll whose work outlasted max.poll.interval.ms, or nil. That work went on until OverranUntil.
	Overrun      *history.Line
	OverranUntil time.Duration
	// ToldNoGroup is the last heartbeat that was told that the group does not exist, or nil.
	ToldNoGroup *Request
	// Fenced is the halt of a member whose group.instance.id the coordinator held under another member id, or nil.
	Fenced *history.Line
	// Evictions are the faults that asked to remove some member of the group.
	Evictions []*fold.Fault
	// Successor is the first entry of the client's next life, or nil.
	Successor *history.Line

	lastPoll *history.Line
}

// Before is the part of some requests, in order of their invokes, that were invoked before a time.
func Before(requests []*Request, t time.Duration) []*Request {
	return requests[:sort.Search(len(requests), func(i int) bool { return requests[i].Invoke.Time >= t })]
}

// JoinBy is the last join that had been granted by a time, or nil.
func (m *Member) JoinBy(t time.Duration) *Request {
	for _, join := range slices.Backward(Before(m.Joins, t+1)) {
		if join.Outcome() == history.OK && join.Done.Time <= t {
			return join
		}
	}
	return nil
}

// IsTwinOf reports whether another member has the same group.instance.id.
func (m *Member) IsTwinOf(other *Member) bool {
	return m != other && m.Settings.Instance != "" && m.Settings.Instance == other.Settings.Instance
}

// GroupPartition is a group's dealings with one partition.
type GroupPartition struct {
	event.TopicPartition
	// Ownerships are in order of their assignments.
	Ownerships []*Ownership
	// Commits are in order of their invokes, and Reads in order of completion.
	Commits, Reads []GroupOffset
	// Resets are in order of time.
	Resets []Reset
	// Reached is the highest offset that the group processed, or -1.
	Reached int64

	// latest holds the last ownership of each member.
	latest map[*Member]*Ownership
}

// GroupOffset is a commit or a read of the committed offset, as far as it concerns one partition.
type GroupOffset struct {
	*Request
	Offset int64
	// Stored is a commit's outcome for this partition.
	Stored history.Type
}

// Reset is a seek that auto.offset.reset chose.
type Reset struct {
	// From is the poll or seek that had given the member its position, or nil.
	Seek, From *history.Line
	// Ownership is nil if the member held none.
	Ownership *Ownership
	// Reached is the partition's at that time.
	Reached int64
}

// Ownership is a [fold.Ownership], with what its member did in it.
type Ownership struct {
	*fold.Ownership
	Member *Member
	// Start is the first seek, and Told the last read of the committed offset before it. Either may be nil.
	Start *history.Line
	Told  *GroupOffset
	// Committed is the highest offset that the member can have committed in the ownership, or -1.
	Committed int64
	// Forced are the seeks that the log forced on the member.
	Forced []*history.Line
	// Returns are the later seeks by which a pipeline went back to what it had just been told was committed.
	Returns []*history.Line

	lastTold *GroupOffset
	lastMove *history.Line
}

// BeganAsTold reports whether the member began at the committed offset that it read, or reset because there was none.
func (t *Ownership) BeganAsTold() bool { return t.Start == nil || followsRead(t.Start, t.Told) }

func followsRead(seek *history.Line, told *GroupOffset) bool {
	if told == nil {
		return true
	}
	if seek.Reason == history.SeekStart {
		return told.Offset < 0
	}
	return seek.Offset == told.Offset
}

// OwnershipsBy is the ownerships that had begun by a time.
func (s *GroupPartition) OwnershipsBy(t time.Duration) []*Ownership {
	return s.Ownerships[:sort.Search(len(s.Ownerships), func(i int) bool { return s.Ownerships[i].Assign.Time > t })]
}

// OwnershipOf is the last ownership that the maker of an entry had begun by then, or nil.
func (s *GroupPartition) OwnershipOf(e *history.Line) *Ownership {
	for _, t := range slices.Backward(s.OwnershipsBy(e.Time)) {
		if t.Member.Life == e.Life() {
			return t
		}
	}
	return nil
}

// Partition is the group's dealings with one, or nil if it has none.
func (g *Group) Partition(topic string, number int32) *GroupPartition {
	return g.partitions[event.TopicPartition{Topic: topic, Partition: number}]
}

// Member is the member that made an entry, or nil.
func (g *Group) Member(e *history.Line) *Member { return g.members[e.Life()] }

// WasGiven reports whether an observation is a poll by one of the group's members.
func (g *Group) WasGiven(o Observation) bool {
	return o.Entry.Op == history.OpPoll && g.Member(o.Entry) != nil
}

// Position is the next offset after a poll or a seek.
func Position(move *history.Line) int64 {
	if n := len(move.Records); n > 0 {
		return move.Records[n-1].Offset + 1
	}
	return move.Offset
}

// Appears reports whether any entry tells of the group, and not only the header.
func (g *Group) Appears() bool { return len(g.Members) > 0 || len(g.Partitions) > 0 }
