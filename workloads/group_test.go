package workloads_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/workloads"
)

func TestMembersComeAndGoWithoutSkippingOrSharing(t *testing.T) {
	inEveryWay(t, func(t *testing.T, way string) {
		l := newGroupLab(t)
		spec := workloads.ConsumerSpec{Processing: 2 * time.Millisecond, Config: ways[way]}
		l.join("a", spec)
		l.settle("a")
		l.RunFor(7 * time.Second)
		l.join("b", spec)
		l.settle("a", "b")
		if revoked, want := len(l.find("a", history.Revoke, "")), map[bool]int{true: 2, false: 4}[way == "cooperative" || way == "consumer"]; revoked != want {
			t.Errorf("a gave up %d partitions, want %d", revoked, want)
		}
		l.RunFor(7 * time.Second)
		l.close("a")
		if took := l.settle("b"); (took > 40*time.Second) != (way == "static") {
			t.Errorf("b took over after %v", took)
		}
		// A cooperative member reads on after its last commit, from partitions that it then gives up.
		if repeated := l.wantNoneUnseen(); repeated > 0 && way != "cooperative" {
			t.Errorf("%d records were processed twice", repeated)
		}
		l.wantSoleOwners()
	})
}

func TestStaticMemberComesBackWithoutDisturbingTheOthers(t *testing.T) {
	for _, way := range []string{"range", "consumer"} {
		l := newGroupLab(t)
		spec := workloads.ConsumerSpec{Config: with(way, ways["static"])}
		l.join("a", spec)
		l.join("b", spec)
		l.settle("a", "b")
		had, start := l.owned("a"), l.Now()
		l.close("a")
		l.RunFor(10 * time.Second)
		l.join("a", spec)
		l.settle("a", "b")
		l.RunFor(10 * time.Second)
		if revoked := since(l.find("b", history.Revoke, ""), start+1); len(revoked) > 0 || !slices.Equal(l.owned("a"), had) {
			t.Errorf("%s: a had %v and has %v, and b gave up %+v", way, had, l.owned("a"), revoked)
		}
	}
}

func TestZombieFinishesItsWorkAndIsRefused(t *testing.T) {
	inEveryWay(t, func(t *testing.T, way string) {
		l := newGroupLab(t)
		spec := workloads.ConsumerSpec{Processing: 20 * time.Millisecond, Config: with(way, config{"enable.auto.commit": "false"})}
		l.join("a", spec)
		l.join("b", spec)
		l.settle("a", "b")
		l.RunFor(5 * time.Second)
		l.RunUntil(func() bool {
			last := l.entries[len(l.entries)-1]
			return last.Client == "a" && last.Op == history.OpPoll
		}, time.Minute)
		l.Machine("a").Pause()
		l.settle("b")
		l.RunFor(time.Second)
		woke := l.Now()
		l.Machine("a").Resume()
		l.RunFor(2 * time.Second)
		l.settle("a", "b")

		work, refused := since(l.find("a", history.Process, ""), woke), since(l.find("a", history.Fail, history.OpCommit), woke)
		lost := since(l.find("a", history.Revoke, ""), woke)
		l.wantReasons(lost[:2], history.RevokeLost)
		if len(refused) == 0 || work[0].Time > refused[0].Time || refused[0].Time > lost[0].Time {
			t.Errorf("want work, a refused commit and the loss, in that order: %+v, %+v, %+v", work[0], refused, lost[0])
		}
		if l.wantNoneUnseen() == 0 {
			t.Error("the zombie's work was not repeated")
		}
	})
}

func TestSlowMemberLeavesAtMaxPollIntervalAndRejoins(t *testing.T) {
	inEveryWay(t, func(t *testing.T, way string) {
		l := newGroupLab(t)
		l.RunFor(10 * time.Second)
		l.join("a", workloads.ConsumerSpec{
			Processing: time.Second, Config: with(way, config{"max.poll.interval.ms": "8000", "max.poll.records": "10"}),
		})
		l.RunFor(30 * time.Second)
		leaves, polls := l.find("a", history.Invoke, history.OpLeave), l.find("a", history.OK, history.OpPoll)
		if way == "static" && len(leaves) > 0 {
			t.Errorf("a static member left: %+v", leaves)
		} else if way != "static" {
			l.wantReasons(leaves, "poll timeout")
			if after := leaves[0].Time - polls[0].Time; after != 8*time.Second {
				t.Errorf("it left %v after its poll", after)
			}
		}
		lost := l.find("a", history.Revoke, "")
		l.wantReasons(lost, history.RevokeLost)
		if after := lost[0].Time - polls[0].Time; after != 10*time.Second || len(l.find("a", history.Assign, "")) < 8 {
			t.Errorf("it learnt of its loss after %v, and was assigned %d partitions in all", after, len(l.find("a", history.Assign, "")))
		}
	})
}

func TestHeartbeatsKeepABusyMemberInTheGroup(t *testing.T) {
	for _, way := range []string{"range", "consumer"} {
		l := newGroupLab(t)
		l.RunFor(10 * time.Second)
		l.join("a", workloads.ConsumerSpec{Processing: time.Minute, Config: with(way, config{"max.poll.records": "1"})})
		l.RunFor(130 * time.Second)
		if joins, commits := l.find("a", history.OK, history.OpJoin), l.find("a", history.OK, history.OpCommit); len(joins) != 1 || len(commits) != 2 {
			t.Errorf("%s: it joined %d times, and made %d commits in two polls", way, len(joins), len(commits))
		}
	}
}

func TestCrashLosesWorkOnlyIfItWasHandedOff(t *testing.T) {
	for _, handOff := range []bool{false, true} {
		l := newGroupLab(t)
		l.join("a", workloads.ConsumerSpec{Processing: 100 * time.Millisecond, HandOff: handOff})
		l.RunFor(30 * time.Second)
		l.kill("a")
		l.join("b", workloads.ConsumerSpec{Processing: 30 * time.Millisecond, HandOff: handOff})
		if unseen, _ := l.end(); (unseen > 0) != handOff {
			t.Errorf("with hand-off %v, %d records were never processed", handOff, unseen)
		}
	}
}

func TestRefusedMemberStopsAndItsGroupFailsToDrain(t *testing.T) {
	l := newGroupLab(t)
	l.join("a", workloads.ConsumerSpec{Config: config{"session.timeout.ms": "4000"}})
	l.stopProducer()
	ends := l.writeSentinels()
	l.await("lab", func(env workloads.Env, done func()) {
		workloads.DrainGroups(env, l.groups(), ends, 20*time.Second, done)
	})
	l.close("a")
	joins := l.find("a", history.Fail, history.OpJoin)
	l.wantReasons(joins[len(joins)-1:], "INVALID_SESSION_TIMEOUT")
	if failed := l.find("lab", history.Fail, history.OpDrain); len(failed) != 4 || failed[0].Group != "billing" {
		t.Errorf("the failed drains are %+v", failed)
	}
}

func TestLabReadsWhatWasCommitted(t *testing.T) {
	l := newGroupLab(t)
	l.await("prober", func(env workloads.Env, done func()) {
		workloads.StartProber(env, l.topics, l.groups())
		done()
	})
	l.join("a", workloads.ConsumerSpec{})
	l.RunFor(10 * time.Second)
	l.close("a")
	l.RunFor(time.Second)
	l.await("lab", func(env workloads.Env, done func()) { workloads.ReadCommitted(env, l.groups(), patience, done) })
	commits, probes := l.find("a", history.Invoke, history.OpCommit), l.find("prober", history.OK, history.OpCommitted)
	want, final := commits[len(commits)-1].Offsets, l.find("lab", history.OK, history.OpCommitted)
	if probes[0].Offsets[0].Offset != -1 || !slices.Equal(probes[len(probes)-1].Offsets, want) || !slices.Equal(final[0].Offsets, want) {
		t.Errorf("committed %v; probed %v and then %v; read %+v", want, probes[0].Offsets, probes[len(probes)-1].Offsets, final)
	}
}

func TestGroupsSkipNothingUnderRandomFaults(t *testing.T) {
	inEveryWay(t, func(t *testing.T, way string) {
		for seed := range uint64(2) {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				random := rand.New(rand.NewPCG(seed, uint64(len(way))))
				l := newGroupLab(t)
				spec := workloads.ConsumerSpec{
					Processing: 5 * time.Millisecond, Config: with(way, config{"enable.auto.commit": fmt.Sprint(seed%2 == 0)}),
				}
				names := []string{"a", "b", "audit"}
				for _, name := range names {
					l.join(name, spec)
				}
				for range 4 {
					l.RunFor(time.Duration(random.IntN(8000)) * time.Millisecond)
					undo := l.disturb(random, names[random.IntN(3)], spec)
					l.RunFor(time.Duration(random.IntN(60000)) * time.Millisecond)
					undo()
				}
				l.RunFor(70 * time.Second)
				l.settle(names...)
				l.wantNoneUnseen()
			})
		}
	})
}

func (l *groupLab) disturb(random *rand.Rand, name string, spec workloads.ConsumerSpec) (undo func()) {
	switch random.IntN(7) {
	case 0:
		l.close(name)
	case 1:
		l.kill(name)
	case 2:
		l.Machine(name).Pause()
		return l.Machine(name).Resume
	case 3:
		return l.cut(name, "broker-1", "broker-2", "broker-3")
	default:
		return l.injectAny(random)
	}
	return func() {
		l.entries = append(l.entries, l.revocations(name)...)
		l.join(name, spec)
	}
}

// revocations stands in for what a killed member could not record.
func (l *groupLab) revocations(name string) (entries []history.Entry) {
	for _, partition := range l.owned(name) {
		entries = append(entries, history.Entry{Client: name, Type: history.Revoke, Partition: partition})
	}
	return entries
}

func TestGroupSettingsThatJavaRefuses(t *testing.T) {
	for want, given := range map[string]config{
		"session.timeout.ms cannot be set when group.protocol=consumer":   with("consumer", config{"session.timeout.ms": "9000"}),
		"group.remote.assignor cannot be set when group.protocol=classic": {"group.remote.assignor": "range"},
		"must be lower than session.timeout.ms":                           {"session.timeout.ms": "3000"},
		"\"com.example.Mine\" is not one of":                              {"partition.assignment.strategy": "com.example.Mine"},
		"must name an assignor":                                           {"partition.assignment.strategy": ""},
		"group.instance.id":                                               {"group.instance.id": ""},
	} {
		if err := workloads.CheckConsumerConfig(given); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gave %v, want %q", given, err, want)
		}
	}
}
