package fold

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

// Partition is what happened to one partition.
type Partition struct {
	// Changes are what the controller decided, and Leaderships, in order of epoch, what the brokers made of it.
	Changes     Changes
	Leaderships []*Leadership
	// Loads are those of its coordinators, in an internal topic.
	Loads       []Load
	StartMoves  []StartMove
	Truncations []Truncation
}

// Change is a decision of the controller on a partition.
type Change struct {
	event.PartitionChanged
	At    time.Duration
	Entry *history.Line
	// Before is the state that it replaced, or nil.
	Before *event.PartitionChanged
	// Fenced lists those of its replicas, old and new, that the controller did not count as alive.
	Fenced []int32
	// LateJoin is how its leader entered the ISR, if that was by a late request.
	LateJoin *Join
}

// Changes are in order of time.
type Changes []Change

// By is those up to a time.
func (c Changes) By(t time.Duration) Changes {
	return c[:sort.Search(len(c), func(i int) bool { return c[i].At > t })]
}

// At is the last up to a time, if there is one.
func (c Changes) At(t time.Duration) (Change, bool) {
	if c = c.By(t); len(c) == 0 {
		return Change{}, false
	}
	return c[len(c)-1], true
}

// Leadership is the time for which one broker acted as a partition's leader without a break. It outlasts the
// controller's decision, and so can overlap the next:
//
//	 0 s  broker 1 leads epoch 0        broker 1: From 0 s
//	 5 s  broker 1 is cut off
//	14 s  broker 2 leads epoch 1        broker 2: From 14 s, Until Never
//	25 s  broker 1 hears, and follows   broker 1: Until 25 s
//
// So a write that broker 1 acknowledged at 20 s belongs to epoch 0.
type Leadership struct {
	event.BecameLeader
	From, Until time.Duration
	// DivergedAt is the lowest offset from which this leader's log is known to differ from an earlier one: where it
	// ended at the election, or else the lowest to which a follower truncated to agree with it.
	DivergedAt int64

	// Parent is the leadership that wrote the end of the log with which this one began, or nil if that is not known.
	Parent *Leadership
	// lastEpoch is past the first if the epoch rose while the leader stayed. It began at lastFrom.
	lastEpoch int32
	lastFrom  time.Duration
}

// Overlaps reports whether the broker acted as leader at some time between two.
func (l *Leadership) Overlaps(from, to time.Duration) bool { return l.From <= to && from <= l.Until }

// Load is the time that a broker took to read a partition before it coordinated its groups.
type Load struct {
	Broker      int32
	From, Until time.Duration
}

// StartMove says that a replica moved the start of its log at a time.
type StartMove struct {
	event.LogStartMoved
	At time.Duration
}

// Truncation says that a replica cut its log at a time.
type Truncation struct {
	event.LogTruncated
	At time.Duration
}

// findLeaderships runs once every end of a process is known, so that nothing depends on the order of a fault and an
// event that share a time.
func (a *Account) findLeaderships() {
	for _, entry := range a.Events {
		switch e := entry.Event.(type) {
		case event.BecameLeader:
			a.Partition(e.TopicPartition).lead(e, entry.Time, a.Broker(e.Broker))
		case event.BecameFollower:
			a.Partition(e.TopicPartition).resign(e.Broker, entry.Time)
		case event.LogTruncated:
			p := a.Partition(e.TopicPartition)
			if p.Truncations = append(p.Truncations, Truncation{e, entry.Time}); len(p.Leaderships) > 0 {
				newest := slices.MaxFunc(p.Leaderships, byEpoch)
				newest.DivergedAt = min(newest.DivergedAt, e.To)
			}
		case event.LogStartMoved:
			p := a.Partition(e.TopicPartition)
			p.StartMoves = append(p.StartMoves, StartMove{e, entry.Time})
		case event.CoordinatorLoaded:
			p := a.Partition(e.TopicPartition)
			if n := len(p.Leaderships); n > 0 && p.Leaderships[n-1].Broker == e.Broker {
				p.Loads = append(p.Loads, Load{e.Broker, p.Leaderships[n-1].lastFrom, entry.Time})
			}
		}
	}
	for _, p := range a.partitions {
		for _, l := range p.Leaderships {
			l.Until = min(l.Until, a.Broker(l.Broker).EndAfter(l.From+1))
		}
		slices.SortStableFunc(p.Leaderships, byEpoch)
		for i, l := range p.Leaderships {
			if l.LastEpoch == nil {
				continue
			}
			after := sort.Search(i, func(j int) bool { return p.Leaderships[j].Epoch > *l.LastEpoch })
			if after > 0 && *l.LastEpoch <= p.Leaderships[after-1].lastEpoch {
				l.Parent = p.Leaderships[after-1]
			}
		}
	}
}

func byEpoch(a, b *Leadership) int { return cmp.Compare(a.Epoch, b.Epoch) }

func (p *Partition) lead(e event.BecameLeader, at time.Duration, broker *Node) {
	if n := len(p.Leaderships); n > 0 {
		last := p.Leaderships[n-1]
		if last.Broker == e.Broker && last.lastEpoch+1 == e.Epoch && last.Until == Never && broker.EndAfter(last.From) > at {
			last.lastEpoch, last.lastFrom = e.Epoch, at
			return
		}
	}
	p.resign(e.Broker, at)
	p.Leaderships = append(p.Leaderships, &Leadership{BecameLeader: e, From: at, Until: Never, DivergedAt: e.EndOffset, lastEpoch: e.Epoch, lastFrom: at})
}

func (p *Partition) resign(broker int32, at time.Duration) {
	for _, l := range slices.Backward(p.Leaderships) {
		if l.Broker == broker {
			l.Until = min(l.Until, at)
			return
		}
	}
}
