// Package quorum replicates the metadata log among the controllers, on etcd's raft, and carries it to the brokers.
//
// The voters elect a leader for a term, and an entry is committed once a majority has it on disk. So three voters
// outlast the loss of one, and five of two. The leader becomes the active controller once it has applied all that
// earlier terms left. Brokers do not vote. They are observers, which poll the leader for committed entries, or for a
// snapshot if they are too far behind.
//
// A Voter is one member of the quorum. A Link sends requests to whichever voter is active, and Follow keeps a broker's
// copy of the log. Entries and snapshots are opaque bytes, which nobody may change once handed over.
package quorum

import (
	"cmp"
	"time"

	"github.com/brokerlab/brokerlab/internal/bugs"
)

// Peer is a voter as controller.quorum.voters lists it.
type Peer struct {
	ID   int32
	Addr string
}

// Replica takes the committed log, in order. Indexes may skip.
type Replica interface {
	// Apply takes the next entry.
	Apply(index uint64, entry []byte)
	// Restore replaces all state with a snapshot of the log up to and including index.
	Restore(index uint64, snapshot []byte)
}

// StateMachine is a voter's replica, which may also lead.
type StateMachine interface {
	Replica
	// Snapshot encodes the effect of the entries applied so far, and of nothing that is merely proposed.
	Snapshot() []byte
	// Lead says that this voter is active, and that every entry of earlier terms has been applied.
	Lead(term uint64)
	// Resign ends what Lead began. Entries that were proposed and not yet applied may still commit, or never.
	Resign()
}

// Config describes one voter. A zero duration or size means Kafka's default.
type Config struct {
	ID int32
	// Voters is the whole quorum, this voter included.
	Voters []Peer
	// Dir is the folder of the write-ahead log.
	Dir string
	// ElectionTimeout is how long an election may take before it is tried again, and the range of the jitter.
	ElectionTimeout time.Duration
	// FetchTimeout is how long a follower waits for its leader before it stands. A leader that hears from no
	// majority resigns after one to two times as long.
	FetchTimeout time.Duration
	// RequestTimeout is how long a peer may take to answer before its connection is dialled afresh.
	RequestTimeout time.Duration
	// SnapshotEveryBytes is how many bytes of entries are applied between snapshots.
	SnapshotEveryBytes int64
	Bugs               bugs.Set
}

func (c Config) withDefaults() Config {
	c.ElectionTimeout = cmp.Or(c.ElectionTimeout, time.Second)
	c.FetchTimeout = cmp.Or(c.FetchTimeout, 2*time.Second)
	c.RequestTimeout = cmp.Or(c.RequestTimeout, 2*time.Second)
	c.SnapshotEveryBytes = cmp.Or(c.SnapshotEveryBytes, 20<<20)
	return c
}

// raftID shifts a node's id, since Kafka allows node 0 and raft reserves it for "nobody".
func raftID(node int32) uint64 { return uint64(node) + 1 }

func nodeID(raftID uint64) int32 { return int32(raftID - 1) }
