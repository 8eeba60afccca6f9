package quorum

import (
	"fmt"
	"time"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
	"go.etcd.io/raft/v3/tracker"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/rare"
)

// Raft draws its election jitter from crypto/rand, which no seed replays. So only a leader is ticked, for its
// heartbeats and its check on the majority. The other voters keep the election timer in this file.

const (
	// heartbeatsPerFetchTimeout gives the 500 ms for which an idle KRaft fetch waits.
	heartbeatsPerFetchTimeout = 4
	// firstBackoff is the pace of elections after a start, when peers may be only a moment from listening.
	firstBackoff = 25 * time.Millisecond
)

// msgLogLost tells a leader that the sender no longer has entries that it once acknowledged. Raft itself never
// sends this type between nodes.
const msgLogLost = pb.MsgUnreachable

func (v *Voter) heartbeatInterval() time.Duration {
	return max(time.Millisecond, v.config.FetchTimeout/heartbeatsPerFetchTimeout)
}

func (v *Voter) tick() {
	v.heartbeat.Set(v.heartbeatInterval())
	v.raft.Tick()
	v.drain()
}

func (v *Voter) jitter(below time.Duration) time.Duration {
	return time.Duration(v.host.Rand().Int64N(int64(below)))
}

// campaignSoon starts a voter's first election. A pre-vote cannot unseat a leader that the others still hear.
func (v *Voter) campaignSoon() {
	v.backoff = min(firstBackoff, v.config.ElectionTimeout)
	if len(v.peers) == 0 {
		v.campaign()
		return
	}
	v.election.Set(v.jitter(2 * v.backoff))
}

func (v *Voter) campaign() {
	if v.retired {
		return
	}
	v.awaitElection()
	v.backoff = min(2*v.backoff, v.config.ElectionTimeout)
	must(v.raft.ForgetLeader())
	must(v.raft.Campaign())
	v.drain()
}

func (v *Voter) awaitElection() { v.election.Set(v.backoff + v.jitter(v.backoff)) }

// awaitVotes gives a real election, whose votes must reach disks, more time than a first pre-vote gets.
func (v *Voter) awaitVotes() {
	v.backoff = max(v.backoff, v.config.ElectionTimeout/4)
	v.awaitElection()
}

// noteRole keeps the timers and the state machine in step with raft. It runs before a Ready's entries are applied.
func (v *Voter) noteRole() {
	status := v.raft.BasicStatus()
	was := v.role
	v.role = status.RaftState
	if v.role != raft.StateLeader {
		v.resign()
	}
	switch {
	case v.role == was:
	case v.role == raft.StateLeader:
		v.backoff = v.config.ElectionTimeout
		v.election.Clear()
		v.heartbeat.Set(v.heartbeatInterval())
	case v.role == raft.StateCandidate:
		v.awaitVotes()
	case was == raft.StateLeader:
		v.host.Emit(rare.QuorumLeaderDeposed)
		v.heartbeat.Clear()
		v.awaitElection()
	}
	if status.Lead != raft.None && status.Lead != v.id {
		v.endHandover()
	}
}

func (v *Voter) resign() {
	if v.activeTerm != 0 {
		v.activeTerm = 0
		v.feed.dismiss()
		v.machine.Resign()
	}
}

// receive takes a message from another voter.
func (v *Voter) receive(m *pb.Message) {
	switch m.GetType() {
	case pb.MsgHeartbeat:
		v.checkForLostLog(m)
		v.noteLeader(m)
	case pb.MsgApp, pb.MsgSnap:
		v.noteLeader(m)
	case pb.MsgPreVote, pb.MsgVote:
		v.doubtLeader(m.GetFrom())
	case pb.MsgTimeoutNow:
		if v.retired {
			return
		}
	case msgLogLost:
		v.renewTerm(m)
		return
	}
	v.step(m)
	if m.GetType() == pb.MsgVote {
		if status := v.raft.BasicStatus(); status.GetVote() == m.GetFrom() && status.Lead == raft.None {
			v.awaitVotes()
		}
	}
}

func (v *Voter) noteLeader(m *pb.Message) {
	if m.GetTerm() < v.term() {
		return
	}
	if v.role == raft.StateLeader {
		// Stepping down first keeps noteRole from replacing the timer that is set below.
		v.step(higherTerm(m.GetFrom(), v.id, m.GetTerm()))
	}
	v.leaderHeardAt, v.backoff = v.host.Now(), v.config.ElectionTimeout
	v.election.Set(v.config.FetchTimeout + v.jitter(v.config.ElectionTimeout))
}

// doubtLeader lets this voter answer a candidate if its own leader has gone quiet too, or is that candidate, having
// restarted. Raft ignores candidates for as long as it knows a leader, and without ticks it never forgets one.
//
// For example, voter 1 led and is dead. Voter 2 times out first, and asks 3 for its vote. Unless 3 forgets 1, it
// ignores 2 until its own timer rings.
func (v *Voter) doubtLeader(candidate uint64) {
	quiet := v.host.Now()-v.leaderHeardAt >= v.config.FetchTimeout-v.heartbeatInterval()
	if quiet || candidate == v.raft.BasicStatus().Lead {
		must(v.raft.ForgetLeader())
	}
}

// checkForLostLog disarms a heartbeat that commits entries this voter has lost, on which raft would panic.
func (v *Voter) checkForLostLog(heartbeat *pb.Message) {
	if heartbeat.GetCommit() > v.storage.lastIndex() {
		heartbeat.Commit = nil
		v.enqueue(&pb.Message{Type: msgLogLost.Enum(), From: new(v.id), To: heartbeat.From, Term: heartbeat.Term})
	}
}

// renewTerm makes a leader stand again. Only a new term makes raft forget how far a follower had got, and send it
// the log once more. Handing over to another voter would do too, but there may be none that is up.
func (v *Voter) renewTerm(lost *pb.Message) {
	if !v.IsLeader() || lost.GetTerm() != v.term() {
		return
	}
	v.host.Emit(event.Warning{Text: fmt.Sprintf("voter %d has lost its metadata log, and is being sent it again", nodeID(lost.GetFrom()))})
	v.step(higherTerm(lost.GetFrom(), v.id, v.term()+1))
	v.step(&pb.Message{Type: pb.MsgTimeoutNow.Enum(), From: lost.From, To: new(v.id), Term: new(v.term())})
}

// higherTerm is a message whose only effect is to make its receiver a follower in a later term.
func higherTerm(from, to, term uint64) *pb.Message {
	return &pb.Message{Type: pb.MsgHeartbeatResp.Enum(), From: &from, To: &to, Term: &term}
}

type handover struct {
	successor *peer
	deadline  host.Timer
	done      func()
}

// StepDown prepares for the node to stop: the voter resigns, hands leadership to the peer with the most of the log,
// and never stands again. It goes on voting. Done runs in a later turn, once another voter leads or none can, and
// after an election timeout at the latest. It may be called once.
func (v *Voter) StepDown(done func()) {
	v.retired = true
	v.resign()
	successor := v.successor()
	if successor == nil {
		v.host.After(0, done)
		return
	}
	v.handover = &handover{successor, v.host.After(v.config.ElectionTimeout, v.endHandover), done}
	v.host.Emit(rare.QuorumLeaderHandsOver)
	v.raft.TransferLeader(successor.id)
	v.drain()
}

// successor is nil unless this voter leads and has heard from a peer lately.
func (v *Voter) successor() *peer {
	if v.role != raft.StateLeader {
		return nil
	}
	var best *peer
	var bestMatch uint64
	v.raft.WithProgress(func(id uint64, _ raft.ProgressType, progress tracker.Progress) {
		p := v.peer(id)
		if p == nil || !p.reachable {
			return
		}
		if best == nil || progress.Match > bestMatch || progress.Match == bestMatch && p.heardAt > best.heardAt {
			best, bestMatch = p, progress.Match
		}
	})
	return best
}

func (v *Voter) endHandover() {
	if v.handover != nil {
		v.handover.deadline.Stop()
		v.host.After(0, v.handover.done)
		v.handover = nil
	}
}
