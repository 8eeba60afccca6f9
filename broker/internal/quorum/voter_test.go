package quorum

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func eachSeed(t *testing.T, seeds uint64, test func(*testing.T, uint64)) {
	for seed := range seeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { test(t, seed) })
	}
}

func TestAFreshQuorumElectsWellBeforeATimeout(t *testing.T) {
	eachSeed(t, 50, func(t *testing.T, seed uint64) {
		for _, voters := range []int{1, 2, 3, 5} {
			l := newLab(t, seed, voters, 0)
			l.activeBesides(nil, 700*time.Millisecond)
			l.commit(3)
			l.converge(100 * time.Millisecond)
		}
	})
}

func TestAnIdleQuorumKeepsItsLeaderThroughAFollowersTroubles(t *testing.T) {
	eachSeed(t, 10, func(t *testing.T, seed uint64) {
		l := newLab(t, seed, 3, 0)
		follower := l.followers(l.active())[0]
		l.RunFor(time.Minute)
		heal := l.isolate(follower)
		l.RunFor(20 * time.Second)
		heal()
		l.RunFor(10 * time.Second)
		l.kill(follower)
		l.start(follower)
		l.RunFor(10 * time.Second)
		if len(l.leaders) != 1 {
			t.Errorf("leaders by term: %v", l.leaders)
		}
	})
}

func TestAFollowerTakesOverAfterTheFetchTimeout(t *testing.T) {
	eachSeed(t, 30, func(t *testing.T, seed uint64) {
		l := newLab(t, seed, 3, 0)
		l.commit(1)
		old, began := l.active(), l.Now()
		l.powerLoss(old.id)
		l.activeBesides(old, 5*time.Second)
		if took := l.Now() - began; took < 1900*time.Millisecond {
			t.Errorf("a follower took over after only %v", took)
		}
	})
}

func TestALeaderWithoutAMajorityResignsAndItsProposalIsDropped(t *testing.T) {
	eachSeed(t, 10, func(t *testing.T, seed uint64) {
		l := newLab(t, seed, 3, 0)
		old := l.active()
		l.RunFor(time.Duration(seed) * 300 * time.Millisecond)
		heal := l.isolate(old.id)
		l.propose(old)
		if took := l.within(4*time.Second, "the leader resigns", func() bool { return !old.active }); took < 1500*time.Millisecond {
			t.Errorf("it resigned after only %v", took)
		}
		l.commit(1)
		heal()
		l.converge(10 * time.Second)
		if len(l.committed) != 1 || l.committed[0].Text != "entry 2" {
			t.Errorf("committed %v", l.committed)
		}
	})
}

func TestCommittedEntriesSurviveAPowerLossOfEveryVoter(t *testing.T) {
	eachSeed(t, 30, func(t *testing.T, seed uint64) {
		l := newLab(t, seed, 1+2*int(seed%2), 50)
		for range 4 {
			l.commit(4)
			for _, p := range l.peers {
				l.powerLoss(p.ID)
				l.start(p.ID)
			}
			l.converge(5 * time.Second)
		}
	})
}

func TestAVoterAndABrokerThatAreFarBehindGetASnapshot(t *testing.T) {
	l := newLab(t, 1, 3, 200)
	late := l.followers(l.active())[0]
	l.kill(late)
	l.commit(300)
	l.start(late)
	broker := l.broker("broker", nil)
	l.converge(5*time.Second, broker)
	if l.nodes[late].restores != 1 || broker.restores != 1 {
		t.Errorf("the voter restored %d snapshots and the broker %d", l.nodes[late].restores, broker.restores)
	}
	if held := l.active().voter.storage; held.lastIndex()-held.firstIndex() > 2*keptEntries {
		t.Errorf("the leader still holds entries %d to %d", held.firstIndex(), held.lastIndex())
	}
}

func TestAVoterThatLostItsLogIsSentItAgain(t *testing.T) {
	eachSeed(t, 20, func(t *testing.T, seed uint64) {
		l := newLab(t, seed, 3, 100+int64(seed%2)<<20)
		l.commit(60)
		l.converge(time.Second)
		followers := l.followers(l.active())
		if seed%4 >= 2 {
			l.kill(followers[1]) // so that there is nobody to hand over to
		}
		l.kill(followers[0])
		must(l.machine(followers[0]).Disk().Remove(testDir))
		l.start(followers[0])
		l.converge(5 * time.Second)
		l.commit(1)
	})
}

func TestStepDownHandsOverAtOnce(t *testing.T) {
	eachSeed(t, 20, func(t *testing.T, seed uint64) {
		l := newLab(t, seed, 3, 0)
		l.commit(1)
		old := l.active()
		if seed%2 == 0 {
			l.powerLoss(l.followers(old)[0])
			l.RunFor(time.Second)
		}
		l.propose(old)
		done := false
		l.machine(old.id).Post(func() { old.voter.StepDown(func() { done = true }) })
		l.within(100*time.Millisecond, "StepDown is done", func() bool { return done })
		if seed%2 == 1 {
			l.kill(old.id)
		}
		if next := l.activeBesides(old, 100*time.Millisecond); old.active || len(next.lines) != 2 {
			t.Errorf("the old leader has active=%v, and the new one has %v", old.active, next.lines)
		}
	})
}

func TestStepDownEndsWhenNobodyCanTakeOver(t *testing.T) {
	for _, voters := range []int{1, 3} {
		l := newLab(t, 1, voters, 0)
		leader, done := l.active(), false
		l.isolate(leader.id)
		l.machine(leader.id).Post(func() { leader.voter.StepDown(func() { done = true }) })
		l.within(1100*time.Millisecond, "StepDown is done", func() bool { return done && !leader.active })
	}
}

// storm proposes through every voter that believes it is active, while faults overlap at random. It ends by healing
// all, and returns the trace's hash.
func storm(t *testing.T, seed uint64) string {
	l := newLab(t, seed, 3+2*int(seed%3/2), 300)
	broker := l.broker("broker", nil)
	random := rand.New(rand.NewPCG(seed, 0))
	upTo := func(d time.Duration) time.Duration { return time.Duration(random.Int64N(int64(d))) }
	const longestFault = 6 * time.Second
	for range 40 {
		victim := random.Int32N(int32(len(l.peers)))
		for _, n := range l.nodes {
			if n != nil && n.active {
				l.propose(n)
				l.propose(n)
				if random.IntN(2) == 0 {
					victim = n.id
				}
			}
		}
		l.RunFor(upTo(4 * time.Millisecond)) // so that the fault lands amid the writes
		l.After(upTo(longestFault), l.injectFault(victim, random))
		l.RunFor(upTo(3 * time.Second))
	}
	l.RunFor(longestFault + 10*time.Second)
	l.commit(1)
	l.converge(5*time.Second, broker)
	return l.TraceHash()
}

func (l *lab) injectFault(id int32, random *rand.Rand) (undo func()) {
	machine := l.machine(id)
	restart := func() {
		if l.nodes[id] == nil {
			l.start(id)
		}
	}
	switch random.IntN(7) {
	case 0:
		l.kill(id)
		return restart
	case 1, 2:
		l.powerLoss(id)
		return restart
	case 3:
		machine.Pause()
		return machine.Resume
	case 4:
		machine.SetDiskDelay(time.Duration(random.IntN(800)) * time.Millisecond)
		return func() { machine.SetDiskDelay(0) }
	case 5:
		return l.Network().Cut(nameOf(id), nameOf((id+1)%int32(len(l.peers))))
	default:
		return l.isolate(id, "broker")
	}
}

func TestReplicasAgreeThroughAStormOfFaults(t *testing.T) {
	eachSeed(t, 100, func(t *testing.T, seed uint64) { storm(t, seed) })
}

func TestASeedReplays(t *testing.T) {
	var hashes []string
	for seed := range uint64(20) {
		hash := storm(t, seed)
		if again := storm(t, seed); again != hash || slices.Contains(hashes, hash) {
			t.Errorf("seed %d gave %s and then %s, after %v", seed, hash, again, hashes)
		}
		hashes = append(hashes, hash)
	}
}
