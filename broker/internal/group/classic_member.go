package group

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/wire"
)

// classicMember is a member of a classic group.
type classicMember struct {
	id                   string
	instanceID           *string
	clientID, clientHost string
	joinParameters
	assignment []byte

	session *host.Alarm
	// joining and syncing are the requests that wait for the group.
	joining, syncing *wire.Call
	// isNew holds until the member's first generation, and owesSync from each generation until its SyncGroup.
	isNew, owesSync bool
}

// joinParameters is what a member asks for when it joins.
type joinParameters struct {
	sessionTimeout, rebalanceTimeout time.Duration
	// protocols is in order of preference.
	protocols []kmsg.JoinGroupRequestProtocol
}

func millis(ms int32) time.Duration { return time.Duration(ms) * time.Millisecond }

// parametersOf copies from the request, and keeps only the first mention of a protocol.
func parametersOf(req *kmsg.JoinGroupRequest) joinParameters {
	parameters := joinParameters{sessionTimeout: millis(req.SessionTimeoutMillis), rebalanceTimeout: millis(req.RebalanceTimeoutMillis)}
	if req.Version == 0 {
		parameters.rebalanceTimeout = parameters.sessionTimeout
	}
	named := map[string]bool{}
	for _, p := range req.Protocols {
		if !named[p.Name] {
			named[p.Name] = true
			parameters.protocols = append(parameters.protocols, kmsg.JoinGroupRequestProtocol{Name: p.Name, Metadata: bytes.Clone(p.Metadata)})
		}
	}
	return parameters
}

func (t joinParameters) subscription(protocol string) []byte {
	for _, p := range t.protocols {
		if p.Name == protocol {
			return p.Metadata
		}
	}
	return nil
}

func (t joinParameters) offersSameAs(other joinParameters) bool {
	return slices.EqualFunc(t.protocols, other.protocols, func(a, b kmsg.JoinGroupRequestProtocol) bool {
		return a.Name == b.Name && bytes.Equal(a.Metadata, b.Metadata)
	})
}

// name is what the causes of rebalances call the member.
func (m *classicMember) name() string { return cmp.Or(m.clientID, m.id) }

func (m *classicMember) renewSession() { m.session.Set(m.sessionTimeout) }

// answerJoin and answerSync reply to the request that waits, if one does.
func (m *classicMember) answerJoin(resp *kmsg.JoinGroupResponse) {
	if call := m.joining; call != nil {
		m.joining = nil
		call.Reply(resp)
	}
}

func (m *classicMember) answerSync(resp *kmsg.SyncGroupResponse) {
	if call := m.syncing; call != nil {
		m.syncing = nil
		m.renewSession()
		call.Reply(resp)
	}
}

// awaitJoin holds a JoinGroup, in place of any that the client has given up on.
func (m *classicMember) awaitJoin(call *wire.Call) {
	m.answerJoin(joinRefusal(m.id, kerr.RebalanceInProgress))
	m.joining = call
}

// dismiss ends the member's session and refuses its requests.
func (m *classicMember) dismiss(err *kerr.Error) {
	m.answerJoin(joinRefusal(m.id, err))
	m.answerSync(syncRefusal(err))
	m.session.Stop()
}

func (g *classicGroup) add(m *classicMember) {
	m.session = host.NewAlarm(g.shard.host, func() { g.sessionEnded(m) })
	g.members = append(g.members, m)
	g.byID[m.id] = m
	if m.instanceID != nil {
		g.byInstance[*m.instanceID] = m
	}
	g.countSupport(m, +1)
	g.leader = cmp.Or(g.leader, m)
}

// remove leaves it to the caller to rebalance.
func (g *classicGroup) remove(m *classicMember, reason string) {
	m.answerJoin(joinRefusal("", kerr.UnknownMemberID))
	m.dismiss(kerr.UnknownMemberID)
	g.members = slices.DeleteFunc(g.members, func(other *classicMember) bool { return other == m })
	delete(g.byID, m.id)
	if m.instanceID != nil {
		delete(g.byInstance, *m.instanceID)
	}
	g.countSupport(m, -1)
	if g.leader == m {
		g.leader = nil
		if len(g.members) > 0 {
			g.leader = g.members[0]
		}
	}
	g.announceRemoval(m, reason)
}

func (g *classicGroup) announceRemoval(m *classicMember, reason string) {
	g.shard.host.Emit(event.MemberRemoved{Group: g.id, Member: m.id, ClientID: m.clientID, Reason: reason})
}

// rename gives a static member's place to another incarnation.
func (g *classicGroup) rename(m *classicMember, id string) {
	delete(g.byID, m.id)
	m.id, g.byID[id] = id, m
}

func (g *classicGroup) setParameters(m *classicMember, parameters joinParameters) {
	g.countSupport(m, -1)
	m.joinParameters = parameters
	g.countSupport(m, +1)
}

func (g *classicGroup) countSupport(m *classicMember, change int) {
	for _, p := range m.protocols {
		if g.support[p.Name] += change; g.support[p.Name] == 0 {
			delete(g.support, p.Name)
		}
	}
}

// sessionEnded spares a member that cannot send heartbeats because it waits for the group, unless it is new.
func (g *classicGroup) sessionEnded(m *classicMember) {
	if !m.isNew && (m.joining != nil || m.syncing != nil) {
		return
	}
	lapse := fmt.Sprintf("sent no heartbeat for %v", m.sessionTimeout)
	if m.isNew {
		lapse = "waited too long for its first generation"
	}
	g.remove(m, "it "+lapse)
	g.rebalance(m.name() + " " + lapse)
}

func (g *classicGroup) addPending(id string, timeout time.Duration) {
	g.pending[id] = g.shard.host.After(timeout, func() {
		delete(g.pending, id)
		g.completeJoinIfReady()
	})
}

// dropPending reports whether the id was pending.
func (g *classicGroup) dropPending(id string) bool {
	timer, ok := g.pending[id]
	if ok {
		timer.Stop()
		delete(g.pending, id)
	}
	return ok
}
