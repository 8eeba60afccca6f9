package group

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/broker/internal/coordinator"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/rare"
)

// The member epochs that are signals.
const (
	consumerJoinEpoch  = 0
	consumerLeaveEpoch = -1
	// consumerStaticLeaveEpoch is a static member's, from when it leaves until its instance returns or its session ends.
	consumerStaticLeaveEpoch = -2
)

// consumerRemovalRetry is the wait after a member's removal could not be written.
const consumerRemovalRetry = 500 * time.Millisecond

// memberMetadata is what a member has said about itself. What it left out is empty.
type memberMetadata struct {
	instanceID, rackID   string
	clientID, clientHost string
	// topics are sorted, without repeats.
	topics             []string
	regex              string
	rebalanceTimeoutMs int32
	assignor           string
	// classic has the session timeout and the protocols of a member that speaks the classic protocol.
	classic joinParameters
}

func (p memberMetadata) isClassic() bool { return len(p.classic.protocols) > 0 }

type consumerMember struct {
	id      string
	meta    memberMetadata
	current consumerAssignment

	// For a classic member, revocation is the deadline of the JoinGroup or SyncGroup that it owes.
	session, revocation *host.Alarm
}

func (m *consumerMember) errWrongEpoch() *kerr.Error {
	if m.meta.isClassic() {
		return kerr.IllegalGeneration
	}
	return kerr.StaleMemberEpoch
}

// ensureMember makes the member if it is new: in a compacted log, any of its records may come first.
func (g *consumerGroup) ensureMember(id string) *consumerMember {
	if m := g.members[id]; m != nil {
		return m
	}
	m := &consumerMember{id: id}
	m.session = host.NewAlarm(g.shard.host, func() {
		g.shard.host.Emit(rare.MemberSessionExpires)
		g.evict(m, m.session, fmt.Sprintf("it sent no heartbeat for %v", g.sessionTimeout(m)))
	})
	m.revocation = host.NewAlarm(g.shard.host, func() {
		g.shard.host.Emit(rare.MemberRevokesTooLate)
		owed := "give up partitions"
		if m.meta.isClassic() {
			owed = "rejoin and ask for its assignment"
		}
		g.evict(m, m.revocation, fmt.Sprintf("it did not %s within %v", owed, m.rebalanceTimeout()))
	})
	g.members[id] = m
	return m
}

// staticMember is nil if no member has the instance id.
func (g *consumerGroup) staticMember(instanceID, likelyMemberID string) *consumerMember {
	if m := g.members[likelyMemberID]; m != nil && m.meta.instanceID == instanceID {
		return m
	}
	for _, m := range g.sortedMembers() {
		if m.meta.instanceID == instanceID {
			return m
		}
	}
	return nil
}

// member finds the sender of a request. An instance id that has passed to another member fences it.
func (g *consumerGroup) member(memberID string, instanceID *string) (*consumerMember, *kerr.Error) {
	m := g.members[memberID]
	if instanceID != nil {
		m = g.staticMember(*instanceID, memberID)
	}
	switch {
	case m == nil:
		return nil, kerr.UnknownMemberID
	case m.id != memberID:
		return m, kerr.FencedInstanceID
	}
	return m, nil
}

func (m *consumerMember) rebalanceTimeout() time.Duration {
	return time.Duration(m.meta.rebalanceTimeoutMs) * time.Millisecond
}

// timeRevocation must follow each change of the member's assignment.
func (m *consumerMember) timeRevocation() {
	if m.current.state == unrevokedPartitions && m.current.epoch != consumerStaticLeaveEpoch && !m.meta.isClassic() {
		m.revocation.Set(max(m.rebalanceTimeout(), 0))
	} else {
		m.revocation.Clear()
	}
}

func (m *consumerMember) stopTimers() {
	m.session.Stop()
	m.revocation.Stop()
}

func (g *consumerGroup) evict(m *consumerMember, timer *host.Alarm, reason string) {
	if g.remove(departure{m, reason}) != nil {
		timer.Set(consumerRemovalRetry)
	}
}

type departure struct {
	member *consumerMember
	reason string
}

// remove frees the member's partitions at once, whether or not it is still reading them.
func (g *consumerGroup) remove(leavers ...departure) *kerr.Error {
	var ids, causes []string
	var records []coordinator.Record
	for _, l := range leavers {
		ids, causes = append(ids, l.member.id), append(causes, fmt.Sprintf("%s was removed: %s", l.member.meta.clientID, l.reason))
		records = append(records, g.memberTombstones(l.member.id)...)
	}
	announce := func() {
		for _, l := range leavers {
			g.announceRemoval(l.member, l.reason)
		}
	}
	others, cause := g.metadataWithout(ids...), strings.Join(causes, ", ")
	if g.mayDowngradeTo(others) {
		classic, err := g.downgrade(g.epoch, ids...)
		if err == nil {
			announce()
			classic.rebalance(cause)
		}
		return err
	}
	records = append(records, g.unusedRegexTombstones(others)...)
	if len(others) == 0 {
		// No heartbeat will come to compute the empty assignment, and the next member need not wait for its own.
		records = append(records, g.targetEpochRecord(g.epoch+1, 0))
	}
	if err := g.writeNewEpoch(cause, g.hashTopics(others, g.regexes), records...); err != nil {
		return err
	}
	announce()
	g.announceIfSettled()
	return nil
}

// leaveTemporarily keeps a static member's partitions for its return, apart from those it was giving up.
func (g *consumerGroup) leaveTemporarily(m *consumerMember) *kerr.Error {
	away := m.current
	away.epoch, away.revoking, away.assigned = consumerStaticLeaveEpoch, nil, slices.Clone(away.assigned)
	for i := range away.assigned {
		away.assigned[i].since = 0
	}
	err := g.write(g.assignmentRecord(m.id, away))
	m.timeRevocation()
	return err
}

// replace hands all that a static member had to its instance's new member id, with no rebalance.
func (g *consumerGroup) replace(old *consumerMember, id string) *kerr.Error {
	current := old.current
	current.epoch, current.previousEpoch = consumerJoinEpoch, consumerJoinEpoch
	err := g.write(append(g.memberTombstones(old.id),
		g.memberRecord(id, old.meta), g.targetRecord(id, g.targets[old.id]), g.assignmentRecord(id, current))...)
	if err != nil {
		return err
	}
	g.members[id].session.Set(g.sessionTimeout(old))
	g.announceRemoval(old, fmt.Sprintf("instance %s came back as a new member", old.meta.instanceID))
	return nil
}

func (g *consumerGroup) memberTombstones(id string) []coordinator.Record {
	return []coordinator.Record{
		g.tombstone(consumerAssignmentRecord, id), g.tombstone(consumerTargetRecord, id), g.tombstone(consumerMemberRecord, id),
	}
}

func (g *consumerGroup) announceRemoval(m *consumerMember, reason string) {
	g.shard.host.Emit(event.MemberRemoved{Group: g.id, Member: m.id, ClientID: m.meta.clientID, Reason: reason})
}
