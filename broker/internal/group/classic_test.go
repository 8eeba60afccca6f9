package group_test

import (
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/rig"
)

func TestATiedVoteGoesByJavasHashOrderWhoeverCameFirst(t *testing.T) {
	// A HashMap of Kafka's four assignors lists them as sticky, range, roundrobin, cooperative-sticky.
	for _, pair := range [][2]string{{"sticky", "range"}, {"range", "cooperative-sticky"}} {
		for first := range pair {
			l := newClassicLab(t, 1)
			a := l.joiner(pair[first], pair[1-first]).join()
			l.joiner(pair[1-first], pair[first]).join()
			rig.RequireEqual(t, *a.joined(nil).Protocol, pair[0])
		}
	}
}

func TestClassicMembersGatherAndVoteOnAProtocol(t *testing.T) {
	l := newClassicLab(t, 1)
	a := l.joiner("own", "range", "sticky").join()
	l.World.RunFor(2 * time.Second)
	b := l.joiner("sticky", "range").join()
	l.World.RunFor(2 * time.Second)
	c := l.joiner("sticky", "range").join()
	l.joiner("own").send().joined(kerr.InconsistentGroupProtocol)

	led := a.joined(nil)
	rig.RequireEqual(t, *led.Protocol, "sticky")
	rig.RequireEqual(t, led.Generation, 1)
	rig.RequireEqual(t, len(led.Members), 3)
	rig.RequireEqual(t, len(b.joined(nil).Members), 0)
	rig.RequireEqual(t, c.joined(nil).LeaderID, led.MemberID)

	early := b.sync()
	rig.RequireEqual(t, early.Came, false)
	b.commit(1, kerr.RebalanceInProgress)
	a.sync(a, b)
	rig.RequireEqual(t, string(early.Wait().MemberAssignment), "1")
	rig.RequireEqual(t, string(c.sync().Wait().MemberAssignment), "")

	rig.RequireEqual(t, b.join().joined(nil).Generation, 1)
	l.requireGroup("Stable", 3)
	a.join()
	b.heartbeat(kerr.RebalanceInProgress)
	l.requireCauses("test joined", "its leader test rejoined")
}

func TestClassicJoinInEveryVersion(t *testing.T) {
	l := newClassicLab(t, 1)
	for version := range int16(10) {
		m := l.joiner("range")
		m.request.Version = version
		l.settle(m)
		rig.RequireEqual(t, m.generation, 2*int32(version)+1)
		m.leave(nil)
		m.leave(kerr.UnknownMemberID)
	}
}

func TestClassicJoinRefusals(t *testing.T) {
	l := newClassicLab(t, 1, "group.max.size=1")
	refuse := func(want *kerr.Error, spoil func(*kmsg.JoinGroupRequest)) {
		t.Helper()
		m := l.joiner("range")
		spoil(&m.request)
		m.send().joined(want)
	}
	refuse(kerr.InvalidGroupID, func(r *kmsg.JoinGroupRequest) { r.Group = "" })
	refuse(kerr.InvalidSessionTimeout, func(r *kmsg.JoinGroupRequest) { r.SessionTimeoutMillis = 5999 })
	refuse(kerr.UnknownMemberID, func(r *kmsg.JoinGroupRequest) { r.MemberID = "stranger" })
	refuse(kerr.InconsistentGroupProtocol, func(r *kmsg.JoinGroupRequest) { r.Protocols = nil })
	refuse(kerr.InvalidRequest, func(r *kmsg.JoinGroupRequest) { r.ProtocolType = strings.Repeat("x", 40_000) })
	l.settle(l.joiner("range"))
	l.joiner("range").send().joined(kerr.GroupMaxSizeReached)
}

func TestClassicPendingMemberHoldsUpARebalanceUntilItExpires(t *testing.T) {
	l := newClassicLab(t, 1)
	a, ghost := l.joiner("range"), l.joiner("range")
	l.settle(a)
	ghost.request.SessionTimeoutMillis = 6000
	ghost.send().joined(kerr.MemberIDRequired)
	a.join()
	l.World.RunFor(5 * time.Second)
	rig.RequireEqual(t, a.waiting.Came, false)
	l.World.RunFor(2 * time.Second)
	rig.RequireEqual(t, a.waiting.Came, true)
	ghost.join().joined(kerr.UnknownMemberID)
}

func TestClassicLeaveFinishesAJoin(t *testing.T) {
	l := newClassicLab(t, 1)
	a, b := l.joiner("range"), l.joiner("range")
	l.settle(a, b)
	a.join()
	b.leave(nil)
	l.requireGroup("CompletingRebalance", 1)
	rig.RequireEqual(t, a.joined(nil).Generation, 2)
}

func TestClassicZombieCannotCommit(t *testing.T) {
	l := newClassicLab(t, 1)
	a, zombie := l.joiner("range"), l.joiner("range")
	l.settle(a, zombie)
	l.World.RunFor(20 * time.Second)
	a.commit(10, nil)
	l.World.RunFor(11 * time.Second)
	a.heartbeat(kerr.RebalanceInProgress)
	a.commit(20, nil)
	earlier := *a
	l.settle(a)
	zombie.commit(5, kerr.UnknownMemberID)
	earlier.commit(5, kerr.IllegalGeneration)
	l.requireCommit(standaloneCommit(5), kerr.UnknownMemberID)
	l.requireOffset(20)
	l.requireCauses("test joined", "test sent no heartbeat for 30s")
}

func TestClassicRebalanceDropsWhoeverDoesNotJoinOrSync(t *testing.T) {
	l := newClassicLab(t, 1)
	slow, b, c := l.joiner("range"), l.joiner("range"), l.joiner("range")
	l.settle(slow, b)
	c.join()
	b.join()
	l.World.RunFor(15 * time.Second)
	slow.heartbeat(kerr.RebalanceInProgress)
	rig.RequireEqual(t, len(b.joined(nil).Members), 2)
	slow.heartbeat(kerr.UnknownMemberID)

	c.joined(nil)
	rig.RequireCode(t, c.sync().Wait().ErrorCode, kerr.RebalanceInProgress)
	b.heartbeat(kerr.UnknownMemberID)
	l.requireCauses("test joined", "test joined", "test did not ask for an assignment in time")
}

func TestClassicStaticMemberReturnsWithoutARebalance(t *testing.T) {
	l := newClassicLab(t, 1)
	a, b := l.staticJoiner("a"), l.staticJoiner("b")
	l.settle(a, b)

	second := l.staticJoiner("a")
	rig.RequireEqual(t, second.join().joined(nil).SkipAssignment, true)
	rig.RequireEqual(t, string(second.sync().Wait().MemberAssignment), "0")
	a.heartbeat(kerr.FencedInstanceID)
	a.commit(1, kerr.FencedInstanceID)

	third := l.staticJoiner("a")
	third.request.Version = 5
	rig.RequireEqual(t, third.join().joined(nil).LeaderID, second.request.MemberID)
	b.heartbeat(nil)

	removed := rig.Ask[*kmsg.LeaveGroupResponse](l.Cluster, 1, &kmsg.LeaveGroupRequest{
		Version: 5, Group: classicID, Members: []kmsg.LeaveGroupRequestMember{{InstanceID: new("a")}, {InstanceID: new("nobody")}},
	})
	rig.RequireCode(t, removed.Members[0].ErrorCode, nil)
	rig.RequireCode(t, removed.Members[1].ErrorCode, kerr.UnknownMemberID)
	l.requireCauses("test joined", "test was removed by an administrator")
}

func TestClassicAbsentStaticMemberOutlastsARebalance(t *testing.T) {
	l := newClassicLab(t, 1)
	l.settle(l.staticJoiner("absent"))
	led := l.joiner("range").join().joined(nil)
	rig.RequireEqual(t, led.LeaderID, led.MemberID)
	rig.RequireEqual(t, len(led.Members), 2)
}

func TestClassicGroupMovesWithItsCoordinator(t *testing.T) {
	l := newClassicLab(t, 3)
	a, b := l.joiner("range"), l.staticJoiner("b")
	l.settle(a, b)
	a.commit(7, nil)
	l.Kill(l.coordinator)
	l.locate(l.followers()[0])

	a.heartbeat(nil)
	rig.RequireEqual(t, string(b.sync().Wait().MemberAssignment), "1")
	l.requireOffset(7)
	l.requireCauses("test joined")

	a.join()
	l.Stop(l.coordinator)
	a.joined(kerr.NotCoordinator)
}

func TestClassicAssignmentIsWithheldUntilItCommits(t *testing.T) {
	l := newClassicLab(t, 3)
	a := l.joiner("range").join()
	a.joined(nil)
	l.Cut(l.coordinator, l.followers()...)
	rig.RequireCode(t, a.sync(a).Wait().ErrorCode, kerr.CoordinatorNotAvailable)
	l.requireGroup("PreparingRebalance", 1)
}
