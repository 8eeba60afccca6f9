package facts

import (
	"slices"
	"sort"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

// Group is what clients saw of one group.
type Group struct {
	Name string
	// Members are in order of appearance.
	Members []*Member
	// Shares are in order of topic and number.
	Shares []*Share
	// Commits are in order of their invokes.
	Commits []*Request
	// Generations holds each Assign whose generation differs from that of the one before.
	Generations []*history.Entry
	// Work holds the Process entries, or the polls if the history has none for this group.
	Work []*history.Entry
	// Overrun is the last poll whose work outlasted max.poll.interval.ms, or nil.
	Overrun *history.Entry

	members map[Process]*Member
	shares  map[event.TopicPartition]*Share
}

// Request is a request to a coordinator.
type Request struct {
	// Done is nil if the client died first.
	Invoke, Done *history.Entry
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
	Process
	Settings *Client
	// Joins and Leaves are in order of their invokes.
	Joins, Leaves []*Request
	// Renewals are the joins and heartbeats that got an OK, in order of their invokes.
	Renewals []*Request
	// Disowned is the last heartbeat that was told that the group does not exist, or nil.
	Disowned *Request
	// ShutOut is the halt of a member whose group.instance.id the coordinator held under another member id, or nil.
	ShutOut *history.Entry
	// Evictions are the faults that asked to remove the client from its group.
	Evictions []*history.Entry
	// Successor is the first entry of the client's next life, or nil.
	Successor *history.Entry

	lastPoll *history.Entry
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

// Share is a group's dealings with one partition.
type Share struct {
	event.TopicPartition
	// Tenures are in order of their assignments.
	Tenures []*Tenure
	// Commits are in order of their invokes, and Reads in order of completion.
	Commits, Reads []Mark
	// Resets are in order of time.
	Resets []Reset
	// Reached is the highest offset that the group processed, or -1.
	Reached int64

	held map[*Member]*Tenure
}

// Mark is a commit or a read of the committed offset, as far as it concerns one partition.
type Mark struct {
	*Request
	Offset int64
	// Stored is a commit's outcome for this partition.
	Stored history.Type
}

// Reset is a seek that auto.offset.reset chose.
type Reset struct {
	Seek *history.Entry
	// Tenure is nil if the member held none.
	Tenure *Tenure
	// Reached is the share's at that time.
	Reached int64
}

// Tenure is the time for which a member took a partition to be its own.
type Tenure struct {
	Member *Member
	// Revoke is nil if the member never gave the partition up.
	Assign, Revoke *history.Entry
	// Start is the first seek, and Told the last read of the committed offset before it. Either may be nil.
	Start *history.Entry
	Told  *Mark
	// Committed is the highest offset that the member tried to commit in the tenure, or -1.
	Committed int64
	// Rewound says that the log forced a seek on the member.
	Rewound bool
	// Returns are the later seeks by which a pipeline went back to what it had just been told was committed.
	Returns []*history.Entry

	lastTold *Mark
}

// BeganAsTold reports whether the member began at the committed offset that it read, or reset because there was none.
func (t *Tenure) BeganAsTold() bool { return t.Start == nil || followsRead(t.Start, t.Told) }

func followsRead(seek *history.Entry, told *Mark) bool {
	if told == nil {
		return true
	}
	if seek.Reason == history.SeekStart {
		return told.Offset < 0
	}
	return seek.Offset == told.Offset
}

// TenuresBy is the tenures that had begun by a time.
func (s *Share) TenuresBy(t time.Duration) []*Tenure {
	return s.Tenures[:sort.Search(len(s.Tenures), func(i int) bool { return s.Tenures[i].Assign.Time > t })]
}

// TenureOf is the last tenure that the maker of an entry had begun by then, or nil.
func (s *Share) TenureOf(e *history.Entry) *Tenure {
	for _, t := range slices.Backward(s.TenuresBy(e.Time)) {
		if t.Member.Process == ProcessOf(e) {
			return t
		}
	}
	return nil
}

// Share is the group's dealings with a partition, or nil if it has none.
func (g *Group) Share(topic string, number int32) *Share {
	return g.shares[event.TopicPartition{Topic: topic, Partition: number}]
}

// Member is the member that made an entry, or nil.
func (g *Group) Member(e *history.Entry) *Member { return g.members[ProcessOf(e)] }
