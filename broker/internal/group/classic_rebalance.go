package group

import (
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/placement"
	"github.com/brokerlab/brokerlab/internal/rare"
)

// initialRebalance is the wait for more members that group.initial.rebalance.delay.ms asks for. It starts over while
// members keep coming, for at most the rebalance timeout.
//
// For example, with a delay of 3 s, members that join at 0 s and 2 s get their generation at 6 s: the first wait saw a
// newcomer, and the second none.
type initialRebalance struct {
	remaining   time.Duration
	anyNewcomer bool
}

func (g *classicGroup) initialDelay() time.Duration {
	return g.shard.settings.Millis("group.initial.rebalance.delay.ms")
}

// rebalanceTimeout is the longest that any member asked for.
func (g *classicGroup) rebalanceTimeout() time.Duration {
	var longest time.Duration
	for _, m := range g.members {
		longest = max(longest, m.rebalanceTimeout)
	}
	return longest
}

// rebalance follows any change of members. It begins a rebalance, or moves on the one that has begun.
func (g *classicGroup) rebalance(cause string) {
	if g.state != preparingRebalance {
		g.beginJoin(cause)
	}
	g.completeJoinIfReady()
}

func (g *classicGroup) beginJoin(cause string) {
	if g.state == completingRebalance {
		g.shard.host.Emit(rare.RebalanceInterruptsSync)
		g.abandonSync(kerr.RebalanceInProgress)
	}
	g.syncDeadline.Clear()
	if g.isEmpty() {
		g.initialRebalance = &initialRebalance{remaining: max(g.rebalanceTimeout()-g.initialDelay(), 0)}
		g.joinDeadline.Set(g.initialDelay())
	} else {
		g.joinDeadline.Set(g.rebalanceTimeout())
	}
	g.enter(preparingRebalance)
	g.shard.host.Emit(event.GroupRebalancing{Group: g.id, Generation: g.generation, Cause: cause})
}

func (g *classicGroup) abandonSync(err *kerr.Error) {
	for _, m := range g.members {
		m.assignment = nil
		m.answerSync(syncRefusal(err))
	}
}

func (g *classicGroup) countJoined() int {
	count := 0
	for _, m := range g.members {
		if m.joining != nil {
			count++
		}
	}
	return count
}

func (g *classicGroup) completeJoinIfReady() {
	if g.state == preparingRebalance && g.initialRebalance == nil && len(g.pending) == 0 && g.countJoined() == len(g.members) {
		g.completeJoin()
	}
}

func (g *classicGroup) joinDeadlinePassed() {
	if wait := g.initialRebalance; wait != nil && wait.anyNewcomer && wait.remaining > 0 {
		delay := min(g.initialDelay(), wait.remaining)
		*wait = initialRebalance{remaining: wait.remaining - delay}
		g.joinDeadline.Set(delay)
		return
	}
	g.completeJoin()
}

// completeJoin begins the next generation. A static member that has not joined stays in it until its session ends.
func (g *classicGroup) completeJoin() {
	g.joinDeadline.Clear()
	g.initialRebalance = nil
	for _, m := range slices.Clone(g.members) {
		if m.joining == nil && m.instanceID == nil {
			g.shard.host.Emit(rare.MemberMissesJoin)
			g.remove(m, "it did not rejoin within the rebalance timeout")
		}
	}
	switch {
	case len(g.members) == 0:
		g.shard.host.Emit(rare.RebalanceEmptiesGroup)
		g.nextGeneration("", classicEmpty)
		g.shard.warnUnwritten(g.id, g.store())
	case g.electLeader():
		g.nextGeneration(g.voteOnProtocol(), completingRebalance)
		g.syncDeadline.Set(g.rebalanceTimeout())
		for _, m := range g.members {
			m.isNew, m.owesSync = false, true
			m.renewSession()
			m.answerJoin(g.joinAnswer(m))
		}
	default:
		// Only absent static members are left. They will come back or time out.
		g.shard.host.Emit(rare.RebalanceWaitsForStaticMembers)
		g.joinDeadline.Set(max(g.rebalanceTimeout(), time.Millisecond))
	}
}

func (g *classicGroup) nextGeneration(protocol string, state classicState) {
	g.generation++
	g.protocol = protocol
	g.topics = g.readSubscriptions()
	g.enter(state)
}

// electLeader keeps the leader if it has joined, and reports whether anyone has.
func (g *classicGroup) electLeader() bool {
	if g.leader.joining != nil {
		return true
	}
	i := slices.IndexFunc(g.members, func(m *classicMember) bool { return m.joining != nil })
	if i >= 0 {
		g.leader = g.members[i]
	}
	return i >= 0
}

func (g *classicGroup) isSupportedByAll(p kmsg.JoinGroupRequestProtocol) bool {
	return g.support[p.Name] == len(g.members)
}

// voteOnProtocol lets each member vote for its favourite among the protocols that all support. Admission sees to
// it that there is one.
func (g *classicGroup) voteOnProtocol() string {
	votes := map[string]int{}
	winner, most := "", 0
	for _, m := range g.members {
		choice := m.protocols[slices.IndexFunc(m.protocols, g.isSupportedByAll)].Name
		if votes[choice]++; votes[choice] > most || votes[choice] == most && hashOrder(choice) < hashOrder(winner) {
			winner, most = choice, votes[choice]
		}
	}
	return winner
}

// hashOrder is a protocol's place in the small Java HashMap in which Kafka counts the votes. The first wins a tie.
func hashOrder(protocol string) uint32 {
	hash := uint32(placement.JavaHash(protocol))
	return (hash ^ hash>>16) % 16
}

func (g *classicGroup) syncDeadlinePassed() {
	var late []string
	for _, m := range slices.Clone(g.members) {
		if m.owesSync {
			g.shard.host.Emit(rare.MemberMissesSync)
			late = append(late, m.name())
			g.remove(m, "it did not ask for its assignment within the rebalance timeout")
		}
	}
	if len(late) > 0 {
		g.rebalance(strings.Join(late, ", ") + " did not ask for an assignment in time")
	}
}
