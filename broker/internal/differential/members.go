package differential

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// member is a consumer of the first group, under either protocol.
type member struct {
	number   int
	id       string
	instance *string
	// generation is its epoch, under the consumer protocol.
	generation int32
	protocol   *string
	// peers is the members that it must assign to, if it leads.
	peers []string
	owned []kmsg.ConsumerGroupHeartbeatRequestTopic

	// held is a request whose answer waits for other members.
	held  kmsg.Request
	reply Reply
}

func (p *player) member() *member {
	i := pick(p, 0, 0, 0, 1, 1, 2)
	p.members[i].number = i + 1
	return &p.members[i]
}

func (p *player) identity(m *member) (id string, instance *string, generation int32) {
	return usually(p, m.id, m.id, "", "stranger"), usually(p, m.instance, m.instance, nil, new("i1")), usually(p, m.generation, m.generation-1, m.generation+1, -1)
}

// hold sends a request on the member's own connection, and does not wait for its answer.
func (p *player) hold(m *member, req kmsg.Request) {
	p.broker.Send(m.number, &kmsg.ApiVersionsRequest{})(true)
	m.held, m.reply = req, p.broker.Send(m.number, req)
	p.transcript = append(p.transcript, Exchange{API: title(req), Request: p.names.fields(req)})
	p.collectHeld()
}

// collectHeld notes the answers that have been released. Kafka is run with one thread for each stage of a request, so a
// request that has gone through the coordinator twice has overtaken nothing that was sent before it.
func (p *player) collectHeld() {
	if !slices.ContainsFunc(p.members[:], func(m member) bool { return m.held != nil }) {
		return
	}
	for range 3 {
		p.askAside(&kmsg.OffsetFetchRequest{Version: 7, Group: p.firstGroup()})
		p.broker.Pause(2 * time.Millisecond)
	}
	for i := range p.members {
		if m := &p.members[i]; m.held != nil {
			if resp, came := m.reply(false); came {
				p.note(m.held, resp)
				m.held = nil
				m.learn(resp)
			}
		}
	}
}

func (m *member) learn(resp kmsg.Response) {
	joined, ok := resp.(*kmsg.JoinGroupResponse)
	if !ok {
		return
	}
	switch joined.ErrorCode {
	case 0:
		m.id, m.generation, m.protocol, m.peers = joined.MemberID, joined.Generation, joined.Protocol, nil
		for _, peer := range joined.Members {
			m.peers = append(m.peers, peer.MemberID)
		}
	case kerr.MemberIDRequired.Code:
		m.id = joined.MemberID
	case kerr.UnknownMemberID.Code, kerr.FencedInstanceID.Code:
		m.id = ""
	}
}

func (p *player) subscription() []string {
	a, b := p.firstTopic().name, p.names.prefix+"b"
	return usually(p, []string{a}, []string{a, b}, []string{a, b}, []string{b}, []string{}, []string{a, a})
}

func (p *player) joinGroup() {
	m := p.member()
	if m.held != nil {
		return
	}
	if m.id == "" {
		m.instance = pick(p, nil, nil, new(fmt.Sprint("i", usually(p, m.number, 1))))
	}
	req := kmsg.JoinGroupRequest{
		Version: p.version(0, 9), Group: usually(p, p.firstGroup(), p.firstGroup(), ""), ProtocolType: usually(p, "consumer", "consumer", "other", ""),
		SessionTimeoutMillis: usually[int32](p, longMs, 5999, 1_800_000, 1_800_001), RebalanceTimeoutMillis: longMs,
	}
	req.MemberID, req.InstanceID, _ = p.identity(m)
	subscription := kmsg.ConsumerMemberMetadata{Version: pick[int16](p, 0, 3, 3, 3), Topics: p.subscription(), Generation: -1}
	for _, name := range usually(p, []string{"range"}, []string{"range", "sticky"}, []string{"sticky"}, nil) {
		req.Protocols = append(req.Protocols, kmsg.JoinGroupRequestProtocol{Name: name, Metadata: subscription.AppendTo(nil)})
	}
	p.hold(m, &req)
	if again := req; req.MemberID == "" && m.id != "" && m.held == nil && !p.oneIn(6) {
		again.MemberID = m.id
		p.hold(m, &again)
	}
}

func (p *player) syncGroup() {
	m := p.member()
	if m.held != nil {
		return
	}
	req := &kmsg.SyncGroupRequest{
		Version: p.version(0, 5), Group: p.group(), ProtocolType: usually(p, new("consumer"), nil, new("other")), Protocol: usually(p, m.protocol, nil, new("other")),
	}
	req.MemberID, req.InstanceID, req.Generation = p.identity(m)
	// The peers came in the order of a hash table.
	slices.SortFunc(m.peers, func(a, b string) int { return cmp.Compare(p.names.member(a), p.names.member(b)) })
	for i, peer := range m.peers {
		share := kmsg.ConsumerMemberAssignment{Topics: []kmsg.ConsumerMemberAssignmentTopic{{Topic: p.firstTopic().name, Partitions: []int32{int32(i)}}}}
		req.GroupAssignment = append(req.GroupAssignment, kmsg.SyncGroupRequestGroupAssignment{MemberID: usually(p, peer, "stranger"), MemberAssignment: share.AppendTo(nil)})
	}
	p.hold(m, req)
}

func (p *player) heartbeat() {
	req := &kmsg.HeartbeatRequest{Version: p.version(0, 4), Group: usually(p, p.group(), "")}
	req.MemberID, req.InstanceID, req.Generation = p.identity(p.member())
	p.tell(req)
}

func (p *player) leaveGroup() {
	req := &kmsg.LeaveGroupRequest{Version: p.version(0, 5), Group: usually(p, p.group(), "")}
	if req.Version < 3 {
		req.MemberID, _, _ = p.identity(p.member())
	} else {
		req.Members = some(p, func() (leaver kmsg.LeaveGroupRequestMember) {
			leaver.MemberID, leaver.InstanceID, _ = p.identity(p.member())
			return leaver
		})
	}
	p.tell(req)
}

func (p *player) consumerHeartbeat() {
	m := p.member()
	if m.held != nil {
		return
	}
	req := &kmsg.ConsumerGroupHeartbeatRequest{Version: p.version(0, 1), Group: usually(p, p.firstGroup(), p.firstGroup(), "", " "), RebalanceTimeoutMillis: -1}
	if m.generation <= 0 || p.oneIn(15) {
		// The assignor goes by the order of ids. These sort before any that a broker makes up, and each keeps one instance id.
		m.id, m.generation, m.owned = fmt.Sprint("+m", m.number, pick(p, "", "", "b")), 0, []kmsg.ConsumerGroupHeartbeatRequestTopic{}
		if m.instance = pick(p, nil, nil, new(fmt.Sprint("i", usually(p, m.number, 1)))); m.instance != nil {
			m.id += *m.instance
		}
	}
	if req.MemberID, req.InstanceID, req.MemberEpoch = p.identity(m); req.MemberEpoch == 0 {
		req.MemberID, req.InstanceID = m.id, m.instance
	}
	if m.generation > 0 && p.oneIn(10) {
		req.MemberEpoch = pick[int32](p, -1, -1, -2, -2, -3)
	}
	if req.MemberEpoch == 0 || p.oneIn(4) {
		req.RebalanceTimeoutMillis, req.SubscribedTopicNames = usually[int32](p, longMs, longMs, -1), usually(p, p.subscription(), p.subscription(), nil)
		req.ServerAssignor, req.RackID = usually(p, nil, new("range"), new("range"), new("other")), usually(p, nil, new("r"), new("r"), new(""))
	}
	if req.MemberEpoch == 0 || !p.oneIn(4) {
		req.Topics = usually(p, m.owned, m.owned, nil, []kmsg.ConsumerGroupHeartbeatRequestTopic{{TopicID: p.firstTopic().id, Partitions: []int32{0}}})
	}
	resp, _ := ask[*kmsg.ConsumerGroupHeartbeatResponse](p, req)
	switch resp.ErrorCode {
	case 0:
		m.id, m.generation = req.MemberID, resp.MemberEpoch
	case kerr.UnknownMemberID.Code, kerr.FencedMemberEpoch.Code, kerr.GroupIDNotFound.Code:
		m.generation = 0
	}
	if resp.Assignment != nil {
		m.owned = []kmsg.ConsumerGroupHeartbeatRequestTopic{}
		for _, t := range resp.Assignment.Topics {
			m.owned = append(m.owned, kmsg.ConsumerGroupHeartbeatRequestTopic{TopicID: t.TopicID, Partitions: slices.Sorted(slices.Values(t.Partitions))})
		}
		slices.SortFunc(m.owned, func(a, b kmsg.ConsumerGroupHeartbeatRequestTopic) int {
			return cmp.Compare(p.names.alias("TopicID", fmt.Sprint(a.TopicID)), p.names.alias("TopicID", fmt.Sprint(b.TopicID)))
		})
	}
}

func (p *player) consumerDescribe() {
	p.tell(&kmsg.ConsumerGroupDescribeRequest{Version: p.version(0, 1), Groups: p.groups(), IncludeAuthorizedOperations: p.oneIn(3)})
}
