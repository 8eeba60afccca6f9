package workloads

import (
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/workloads/internal/client"
	"github.com/brokerlab/brokerlab/workloads/internal/offsets"
	"github.com/brokerlab/brokerlab/workloads/internal/oplog"
)

// Group is a consumer group and the topics that its members read.
type Group struct {
	Name   string
	Topics []history.Topic
}

// committedPeriod parts the lab's reads of one group's offsets.
const committedPeriod = 500 * time.Millisecond

// The lab client's reads at the end of a run are numbered from here, clear of its sentinels and of each other.
const (
	drainGroupsIDs   = 1_000_000_000
	readCommittedIDs = 2_000_000_000
)

// committedReader reads a group's offsets from outside the group, once each time that it is made due.
type committedReader struct {
	store         offsets.Store
	partitions    []event.TopicPartition
	due, inFlight bool
	// heard, if not nil, gets each result.
	heard func([]offsets.Offset, error)
}

func newCommittedReader(c *client.Client, log *oplog.Log, g Group) *committedReader {
	r := &committedReader{store: offsets.Store{Coordinator: c.Coordinator(g.Name), Log: log}}
	for _, topic := range g.Topics {
		for partition := range topic.Partitions {
			r.partitions = append(r.partitions, event.TopicPartition{Topic: topic.Name, Partition: partition})
		}
	}
	return r
}

func (r *committedReader) step() {
	if !r.due || r.inFlight {
		return
	}
	if n := r.store.Coordinator.Ready(); n != nil {
		r.due, r.inFlight = false, true
		r.store.Fetch(n, offsets.Identity{}, false, r.partitions, func(committed []offsets.Offset, err error) {
			r.inFlight = false
			if r.heard != nil {
				r.heard(committed, err)
			}
		})
	}
}

// groupWatch reads the offsets of some groups again and again, until each has been dropped.
type groupWatch struct {
	client  *client.Client
	log     oplog.Log
	readers []*committedReader
	ticker  *host.Alarm
	end     *host.Alarm
}

func watchGroups(env *Env, groups []Group, firstID int64, done func()) *groupWatch {
	w := &groupWatch{log: oplog.Log{Record: env.record, LastID: firstID}}
	w.client = env.labClient(func() {
		for _, r := range w.readers {
			r.step()
		}
	})
	for _, g := range groups {
		w.readers = append(w.readers, newCommittedReader(w.client, &w.log, g))
	}
	w.ticker = host.Every(env.Host, committedPeriod, w.tick)
	w.end = host.NewAlarm(env.Host, func() {
		w.ticker.Stop()
		w.client.Close()
		done()
	})
	if len(groups) == 0 {
		w.end.Set(0)
	}
	w.tick()
	return w
}

func (w *groupWatch) tick() {
	for _, r := range w.readers {
		r.due = true
	}
	w.client.WakeIn(0)
}

func (w *groupWatch) drop(r *committedReader) {
	r.heard = nil
	if w.readers = slices.DeleteFunc(w.readers, func(other *committedReader) bool { return other == r }); len(w.readers) == 0 {
		w.end.Set(0)
	}
}

// ReadCommitted records one successful read of each group's offsets. It tries for as long as patience.
func ReadCommitted(env Env, groups []Group, patience time.Duration, done func()) {
	w := watchGroups(&env, groups, readCommittedIDs, done)
	w.end.SetIfSooner(patience)
	for _, r := range w.readers {
		r.heard = func(_ []offsets.Offset, err error) {
			if err == nil {
				w.drop(r)
			}
		}
	}
}

// DrainGroups waits until each group has committed past the ends of its topics, and records for each end whether it
// did. It gives a group up when its offsets have stood still for as long as patience.
func DrainGroups(env Env, groups []Group, ends []End, patience time.Duration, done func()) {
	w := watchGroups(&env, groups, drainGroupsIDs, done)
	for i, r := range w.readers {
		g := &groupDrain{reader: r, drain: newDrain(&env), last: map[event.TopicPartition]offsets.Offset{}}
		g.group, r.heard = groups[i].Name, g.hear
		isOwn := event.SetOf(r.partitions)
		own := slices.DeleteFunc(slices.Clone(ends), func(end End) bool { return !isOwn[end.partition()] })
		g.begin(own, patience, func() { w.drop(r) })
	}
}

type groupDrain struct {
	drain
	reader *committedReader
	last   map[event.TopicPartition]offsets.Offset
}

func (g *groupDrain) hear(committed []offsets.Offset, err error) {
	for _, tp := range g.reader.partitions {
		g.noteError(tp, err)
	}
	for _, at := range committed {
		if at != g.last[at.TopicPartition] {
			g.last[at.TopicPartition] = at
			g.noteMove(at.TopicPartition, at.Next)
		}
	}
	g.reach(func(end End) bool {
		// An offset from an epoch before the sentinel's is in a log that has since been cut.
		at := g.last[end.partition()]
		return at.Next > end.Offset && (at.LeaderEpoch == client.NoEpoch || at.LeaderEpoch >= end.leaderEpoch)
	})
}
