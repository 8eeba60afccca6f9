package quorum

import (
	"fmt"
	"io"
	"log"
	"slices"
	"time"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"

	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/rare"
	"github.com/brokerlab/brokerlab/net/wire"
)

// The limits on what a leader has in flight to one follower, and on one answer to a broker.
const (
	maxMessageBytes     = 1 << 20
	maxInFlightMessages = 64
	maxInFlightBytes    = 8 << 20
)

// Voter is one member of the quorum.
type Voter struct {
	host    host.Host
	config  Config
	id      uint64
	machine StateMachine
	peers   []*peer
	feed    feed

	// These are nil until the log has been loaded.
	raft    *raft.RawNode
	storage *storage

	draining bool
	applied  uint64
	// loaded is the last index that the log held at start-up.
	loaded uint64
	// unsnapshottedBytes is how much has been applied since the last snapshot.
	unsnapshottedBytes int64

	// activeTerm is the term given to Lead, and 0 before Lead and after Resign.
	activeTerm uint64
	nextIndex  uint64

	role      raft.StateType
	heartbeat *host.Alarm
	election  *host.Alarm
	// backoff is how long the next attempt at an election gets.
	backoff       time.Duration
	leaderHeardAt time.Duration
	retired       bool
	handover      *handover
}

// Start loads a voter's log in the background, and then takes part in the quorum. The caller serves its Routes.
// A disk error, or a log that is damaged anywhere but at its tail, ends the node.
func Start(h host.Host, config Config, machine StateMachine) *Voter {
	v := &Voter{host: h, config: config.withDefaults(), id: raftID(config.ID), machine: machine}
	v.feed = feed{voter: v, observers: map[int32]progress{}}
	v.heartbeat = host.NewAlarm(h, v.tick)
	v.election = host.NewAlarm(h, v.campaign)
	var voters []uint64
	for _, p := range config.Voters {
		voters = append(voters, raftID(p.ID))
		if p.ID != config.ID {
			client := wire.NewClient(h, p.Addr, fmt.Sprintf("raft-client-%d", config.ID))
			v.peers = append(v.peers, &peer{id: raftID(p.ID), client: client})
		}
	}
	if !slices.Contains(voters, v.id) {
		h.Exit(fmt.Errorf("node %d is not one of the quorum's voters", config.ID))
		return v
	}
	openStorage(h, config, v.id, voters, v.begin)
	return v
}

func (v *Voter) begin(s *storage) {
	v.loaded, _ = s.LastIndex() // a log in memory cannot fail
	node, err := raft.NewRawNode(&raft.Config{
		ID:                        v.id,
		Storage:                   s,
		HeartbeatTick:             1,
		ElectionTick:              heartbeatsPerFetchTimeout,
		PreVote:                   true,
		CheckQuorum:               true,
		AsyncStorageWrites:        true,
		DisableProposalForwarding: true,
		MaxSizePerMsg:             maxMessageBytes,
		MaxInflightMsgs:           maxInFlightMessages,
		MaxInflightBytes:          maxInFlightBytes,
		Logger:                    &raft.DefaultLogger{Logger: log.New(io.Discard, "", 0)},
	})
	must(err)
	v.raft, v.storage = node, s
	if snapshot := s.snapshot(); !raft.IsEmptySnap(snapshot) {
		v.host.Emit(rare.VoterRestartsFromSnapshot)
		v.restore(snapshot)
	}
	v.campaignSoon()
}

// IsLeader reports whether this voter won the latest election it knows of, and has not stepped down. It is true a
// little before Lead, while the voter commits what earlier terms left.
func (v *Voter) IsLeader() bool { return v.role == raft.StateLeader && !v.retired }

// NextIndex is the index that the next proposal gets. It has a meaning only between Lead and Resign.
func (v *Voter) NextIndex() uint64 { return v.nextIndex }

// Propose appends an entry, which must not be empty. It succeeds only between Lead and Resign. The entry is
// applied at that index, in a later turn, unless Resign comes first.
func (v *Voter) Propose(entry []byte) (index uint64, ok bool) {
	if len(entry) == 0 {
		panic("quorum: an empty entry cannot be told from the one that opens a term")
	}
	if v.activeTerm == 0 {
		return 0, false
	}
	must(v.raft.Propose(entry))
	index = v.nextIndex
	v.nextIndex++
	v.drain()
	return index, true
}

// step gives raft a message, and acts on the outcome.
func (v *Voter) step(m *pb.Message) {
	must(v.raft.Step(m))
	v.drain()
}

// drain carries out all that raft has decided. The state machine may propose from inside it.
func (v *Voter) drain() {
	if v.draining {
		return
	}
	v.draining = true
	for v.raft.HasReady() {
		ready := v.raft.Ready()
		v.noteRole()
		for _, m := range ready.Messages {
			v.route(m)
		}
	}
	v.draining = false
	v.feed.publish()
	v.maybeSnapshot()
	v.flushPeers()
}

func (v *Voter) route(m *pb.Message) {
	switch m.GetTo() {
	case raft.LocalAppendThread:
		v.persist(m)
	case raft.LocalApplyThread:
		v.apply(m.GetEntries())
		v.routeAll(m.GetResponses())
	case v.id:
		must(v.raft.Step(m))
	default:
		v.enqueue(m)
	}
}

func (v *Voter) routeAll(messages []*pb.Message) {
	for _, m := range messages {
		v.route(m)
	}
}

// persist holds back an update's responses, which are votes and acknowledgements, until it and all earlier updates
// are on the disk.
func (v *Voter) persist(update *pb.Message) {
	if entries := update.GetEntries(); len(entries) > 0 && entries[0].GetIndex() <= v.storage.lastIndex() {
		v.host.Emit(rare.VoterOverwritesEntries)
	}
	v.storage.save(update)
	if snapshot := update.GetSnapshot(); !raft.IsEmptySnap(snapshot) {
		v.host.Emit(rare.VoterIsSentSnapshot)
		v.restore(snapshot)
	}
	v.storage.log.whenDurable(func() {
		v.routeAll(update.GetResponses())
		v.drain()
	})
}

func (v *Voter) restore(snapshot *pb.Snapshot) {
	v.applied, v.unsnapshottedBytes = snapshot.GetMetadata().GetIndex(), 0
	v.machine.Restore(v.applied, snapshot.GetData())
}

func (v *Voter) apply(entries []*pb.Entry) {
	for _, entry := range entries {
		v.applied = entry.GetIndex()
		if data := entry.GetData(); len(data) > 0 {
			v.unsnapshottedBytes += int64(len(data))
			v.machine.Apply(v.applied, data)
		} else if v.IsLeader() && entry.GetTerm() == v.term() {
			// Raft opens a term with an empty entry, and nothing is proposed until it commits.
			v.activeTerm, v.nextIndex = entry.GetTerm(), v.applied+1
			v.machine.Lead(v.activeTerm)
		}
	}
}

func (v *Voter) maybeSnapshot() {
	if v.unsnapshottedBytes >= v.config.SnapshotEveryBytes {
		v.unsnapshottedBytes = 0
		v.storage.compact(v.applied, v.machine.Snapshot())
	}
}

func (v *Voter) term() uint64 { return v.raft.BasicStatus().GetTerm() }

// must is for the errors that raft returns only when this package has misused it.
func must(err error) {
	if err != nil {
		panic(fmt.Errorf("quorum: %w", err))
	}
}

// IsReplay reports whether an entry was in the log already when this voter started.
func (v *Voter) IsReplay(index uint64) bool { return index <= v.loaded }
