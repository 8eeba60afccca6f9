package quorum

import (
	"fmt"
	"math"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"

	"github.com/brokerlab/brokerlab/internal/bugs"
	"github.com/brokerlab/brokerlab/internal/host"
)

// keptEntries stay in memory behind a snapshot, so that a follower that is a moment late is not sent all of it.
const keptEntries = 32

// storage is raft's log in memory, with a write-ahead log behind it. The commit index is not stored: a restarted
// voter begins at its snapshot, and learns the rest from a leader.
type storage struct {
	*raft.MemoryStorage
	log        *wal
	id         uint64
	voters     *pb.ConfState
	term, vote uint64
}

func openStorage(h host.Host, config Config, id uint64, voters []uint64, done func(*storage)) {
	s := &storage{MemoryStorage: raft.NewMemoryStorage(), id: id, voters: &pb.ConfState{Voters: voters}}
	openWAL(h, config.Dir, func(log *wal, updates []*pb.Message) {
		if len(updates) > 0 && updates[0].GetFrom() != id {
			h.Exit(fmt.Errorf("%s is the metadata log of node %d, and this is node %d", log.name, nodeID(updates[0].GetFrom()), nodeID(id)))
			return
		}
		for _, update := range updates {
			s.remember(update)
		}
		// Writing it afresh drops a torn tail, and makes durable what a kill left only in the page cache.
		s.log, log.skipSync = log, config.Bugs.Has(bugs.SkipRaftSync)
		s.rewrite()
		log.whenDurable(func() { done(s) })
	})
}

// InitialState takes the voters from the node's settings, as a static KRaft quorum does.
func (s *storage) InitialState() (*pb.HardState, *pb.ConfState, error) {
	return &pb.HardState{Term: new(s.term), Vote: new(s.vote), Commit: new(s.firstIndex() - 1)}, pb.EnsureConfState(s.voters), nil
}

// save takes a MsgStorageAppend. Raft can read it at once, and it is durable when the log says so.
func (s *storage) save(update *pb.Message) {
	voted := update.Term != nil && (update.GetTerm() != s.term || update.GetVote() != s.vote)
	s.remember(update)
	switch {
	case !raft.IsEmptySnap(update.GetSnapshot()):
		s.rewrite()
	case voted || len(update.GetEntries()) > 0:
		s.log.append(&pb.Message{Term: new(s.term), Vote: new(s.vote), Entries: update.GetEntries()})
	}
}

func (s *storage) remember(update *pb.Message) {
	if update.Term != nil {
		s.term, s.vote = update.GetTerm(), update.GetVote()
	}
	if snapshot := update.GetSnapshot(); !raft.IsEmptySnap(snapshot) {
		must(s.ApplySnapshot(snapshot))
	}
	must(s.Append(update.GetEntries()))
}

// compact replaces the entries up to index with a snapshot.
func (s *storage) compact(index uint64, data []byte) {
	_, err := s.CreateSnapshot(index, s.voters, data)
	must(err)
	if index >= s.firstIndex()+keptEntries {
		must(s.Compact(index - keptEntries))
	}
	s.rewrite()
}

func (s *storage) rewrite() {
	snapshot := s.snapshot()
	entries := s.between(snapshot.GetMetadata().GetIndex(), s.lastIndex(), math.MaxUint64)
	s.log.replace(&pb.Message{From: new(s.id), Term: new(s.term), Vote: new(s.vote), Snapshot: snapshot, Entries: entries})
}

// between returns the entries past after, up to through. It stops at maxBytes, but not before the first.
func (s *storage) between(after, through, maxBytes uint64) []*pb.Entry {
	if after >= through {
		return nil
	}
	return valueOf(s.Entries(after+1, through+1, maxBytes))
}

func (s *storage) snapshot() *pb.Snapshot { return valueOf(s.Snapshot()) }
func (s *storage) firstIndex() uint64     { return valueOf(s.FirstIndex()) }
func (s *storage) lastIndex() uint64      { return valueOf(s.LastIndex()) }

func valueOf[T any](value T, err error) T {
	must(err)
	return value
}
