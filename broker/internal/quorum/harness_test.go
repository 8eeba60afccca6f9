package quorum

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/wire"
	"github.com/brokerlab/brokerlab/sim"
)

const (
	testDir = "/var/data/quorum"
	testWAL = testDir + "/" + walName
)

// lab is a quorum in the simulator. Its ledgers check the package's promises at every call.
type lab struct {
	*sim.World
	t             *testing.T
	peers         []Peer
	snapshotBytes int64
	// nodes holds the latest incarnation of each voter, and nil for one that is down.
	nodes     []*node
	committed []line
	leaders   map[uint64]int32
	proposals int
	// exits collects the errors of voters that ended by themselves. Unless it is set, such an end fails the test.
	exits *[]error
}

type line struct {
	Index uint64
	Text  string
}

// ledger is a replica that keeps every entry.
type ledger struct {
	lab      *lab
	lines    []line
	restores int
}

type node struct {
	ledger
	id       int32
	voter    *Voter
	active   bool
	promised map[uint64]string
}

func newLab(t *testing.T, seed uint64, voters int, snapshotBytes int64) *lab {
	l := &lab{World: sim.NewWorld(sim.Options{Seed: seed}), t: t, snapshotBytes: snapshotBytes, leaders: map[uint64]int32{}}
	t.Cleanup(l.Close)
	l.nodes = make([]*node, voters)
	for id := range int32(voters) {
		l.peers = append(l.peers, Peer{id, nameOf(id) + ":9093"})
	}
	for _, p := range l.peers {
		l.start(p.ID)
	}
	return l
}

func nameOf(id int32) string { return fmt.Sprintf("voter-%d", id) }

func (l *lab) machine(id int32) host.Machine { return l.Machine(nameOf(id)) }

func (l *lab) start(id int32) {
	n := &node{ledger: ledger{lab: l}, id: id}
	l.nodes[id] = n
	l.machine(id).Start(host.Process{
		Boot: func(h host.Host) {
			n.voter = Start(h, Config{ID: id, Voters: l.peers, Dir: testDir, SnapshotEveryBytes: l.snapshotBytes}, n)
			routes := []wire.Route{wire.Handle(0, 0, n.voter.ServeExchange), wire.Handle(0, 0, n.voter.ServePoll), wire.Handle(0, 0, n.heartbeat)}
			if _, err := wire.Serve(h, l.peers[id].Addr, wire.Service{Routes: routes}); err != nil {
				h.Exit(err)
			}
		},
		Exited: func(err error) {
			l.nodes[id] = nil
			if l.exits == nil {
				l.t.Errorf("voter %d ended: %#v", id, err)
				return
			}
			*l.exits = append(*l.exits, err)
		},
	})
}

func (l *lab) kill(id int32) {
	l.machine(id).Kill()
	l.nodes[id] = nil
}

func (l *lab) powerLoss(id int32) {
	l.machine(id).PowerLoss()
	l.nodes[id] = nil
}

// isolate cuts a voter off from the other voters, and from the machines named.
func (l *lab) isolate(id int32, others ...string) (undo func()) {
	for _, p := range l.peers {
		if p.ID != id {
			others = append(others, nameOf(p.ID))
		}
	}
	var undos []func()
	for _, other := range others {
		undos = append(undos, l.Network().Cut(nameOf(id), other), l.Network().Cut(other, nameOf(id)))
	}
	return func() {
		for _, undo := range undos {
			undo()
		}
	}
}

// within runs the world until done, and returns how much simulated time that took.
func (l *lab) within(limit time.Duration, what string, done func() bool) time.Duration {
	l.t.Helper()
	began := l.Now()
	if !l.RunUntil(done, limit) {
		l.t.Fatalf("not within %v: %s", limit, what)
	}
	return l.Now() - began
}

// activeBesides waits for an active voter other than old, which may be nil.
func (l *lab) activeBesides(old *node, limit time.Duration) (active *node) {
	l.t.Helper()
	l.within(limit, "a voter becomes active", func() bool {
		i := slices.IndexFunc(l.nodes, func(n *node) bool { return n != nil && n != old && n.active })
		if i >= 0 {
			active = l.nodes[i]
		}
		return i >= 0
	})
	return active
}

func (l *lab) active() *node {
	l.t.Helper()
	return l.activeBesides(nil, 10*time.Second)
}

// followers are the ids of all voters but one.
func (l *lab) followers(leader *node) (ids []int32) {
	for _, p := range l.peers {
		if p.ID != leader.id {
			ids = append(ids, p.ID)
		}
	}
	return ids
}

func (l *lab) propose(n *node) {
	l.proposals++
	text := fmt.Sprintf("entry %d", l.proposals)
	l.machine(n.id).Post(func() {
		next := n.voter.NextIndex()
		index, ok := n.voter.Propose([]byte(text))
		if ok != n.active || ok && index != next {
			l.t.Errorf("Propose = %d, %v on a voter with active=%v and next index %d", index, ok, n.active, next)
		}
		if ok {
			n.promised[index] = text
		}
	})
}

// commit puts entries through the active voter, one after the other.
func (l *lab) commit(count int) {
	l.t.Helper()
	for range count {
		n, want := l.active(), len(l.committed)+1
		l.propose(n)
		l.within(5*time.Second, "a proposal commits", func() bool { return len(n.lines) >= want })
	}
}

func (l *lab) converge(limit time.Duration, others ...*ledger) {
	l.t.Helper()
	behind := func(r *ledger) bool { return len(r.lines) != len(l.committed) }
	l.within(limit, "every replica has the whole log", func() bool {
		return !slices.ContainsFunc(l.nodes, func(n *node) bool { return n != nil && behind(&n.ledger) }) &&
			!slices.ContainsFunc(others, behind)
	})
}

func (l *lab) linkConfig() LinkConfig {
	config := LinkConfig{ClientID: "broker"}
	for _, p := range l.peers {
		config.Addrs = append(config.Addrs, p.Addr)
	}
	return config
}

// broker boots a machine that follows the log, and then runs boot if it is not nil.
func (l *lab) broker(name string, boot func(host.Host)) *ledger {
	replica := &ledger{lab: l}
	l.Machine(name).Start(host.Process{
		Boot: func(h host.Host) {
			Follow(h, l.linkConfig(), replica)
			if boot != nil {
				boot(h)
			}
		},
		Exited: func(err error) { l.t.Errorf("%s ended: %#v", name, err) },
	})
	return replica
}

func (r *ledger) Apply(index uint64, entry []byte) {
	next, position := line{index, string(entry)}, len(r.lines)
	r.lines = append(r.lines, next)
	if position == len(r.lab.committed) {
		r.lab.committed = append(r.lab.committed, next)
	} else if position > len(r.lab.committed) || r.lab.committed[position] != next {
		r.lab.t.Errorf("a replica's entry %d is %v, and another's is not", position, next)
	}
}

func (r *ledger) Restore(index uint64, snapshot []byte) {
	r.restores++
	r.lines = nil
	if err := json.Unmarshal(snapshot, &r.lines); err != nil {
		r.lab.t.Errorf("snapshot at %d: %v", index, err)
	}
	covered := slices.DeleteFunc(slices.Clone(r.lab.committed), func(l line) bool { return l.Index > index })
	if !slices.Equal(r.lines, covered) {
		r.lab.t.Errorf("the snapshot at %d is not the log up to there", index)
	}
}

func (n *node) Apply(index uint64, entry []byte) {
	if n.active && n.promised[index] != string(entry) {
		n.lab.t.Errorf("active voter %d applies %q at %d, where it was promised %q", n.id, entry, index, n.promised[index])
	}
	n.ledger.Apply(index, entry)
}

func (n *node) Snapshot() []byte { return valueOf(json.Marshal(n.lines)) }

func (n *node) Lead(term uint64) {
	if other, taken := n.lab.leaders[term]; taken || n.active {
		n.lab.t.Errorf("voter %d (active=%v) leads term %d after voter %d", n.id, n.active, term, other)
	}
	n.lab.leaders[term] = n.id
	n.active, n.promised = true, map[uint64]string{}
}

func (n *node) Resign() {
	if !n.active {
		n.lab.t.Errorf("voter %d resigns without leading", n.id)
	}
	n.active = false
}

// heartbeat stands for any request that only the active controller serves. The throttle time names who answered.
func (n *node) heartbeat(call *wire.Call, _ *kmsg.BrokerHeartbeatRequest) {
	resp := &kmsg.BrokerHeartbeatResponse{ThrottleMillis: n.id}
	if !n.active {
		resp.ErrorCode = kerr.NotController.Code
	}
	call.Reply(resp)
}
