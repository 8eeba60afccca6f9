package admin

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/suggest"
)

// The values of Group.Protocol, as in a consumer's group.protocol.
const (
	classicProtocol  = "classic"
	consumerProtocol = "consumer"
)

const (
	stableState = "Stable"
	// consumerType is the protocol type of a classic group whose members are consumers.
	consumerType = "consumer"
	// leaveEpoch is the member epoch with which a heartbeat of the consumer protocol leaves its group.
	leaveEpoch = -1
)

// Group is a consumer group as its coordinator has it.
type Group struct {
	Name string `json:"name"`
	// Protocol is classic or consumer.
	Protocol string `json:"protocol"`
	Assignor string `json:"assignor"`
	// Members is in order of client id, and then of id.
	Members []Member `json:"members"`

	state        string
	protocolType string
}

// Member is one member of a Group.
type Member struct {
	ID       string `json:"id"`
	ClientID string `json:"client_id"`
	// InstanceID is the group.instance.id of a static member.
	InstanceID string `json:"instance_id,omitempty"`
	// Partitions holds what is assigned to it, in order, by topic.
	Partitions map[string][]int32 `json:"partitions"`
	Host       string             `json:"-"`

	topics []string
	// regex is part of a subscription under the consumer protocol, and metadata is the whole of a classic one.
	regex    *string
	metadata []byte
}

func (g Group) summary() string {
	return fmt.Sprintf("its state is %s, and its members are %.200q", g.state, g.clientIDs())
}

func (g Group) clientIDs() []string {
	ids := make([]string, len(g.Members))
	for i, m := range g.Members {
		ids[i] = m.ClientID
	}
	return ids
}

// Find returns the first member that has a member id, a client.id or a group.instance.id, or with no name, the first
// that is not a guest. The error wraps ErrNotFound if there is none.
func (g Group) Find(name string) (Member, error) {
	i := slices.IndexFunc(g.Members, func(m Member) bool {
		return name == "" && !isGuest(m.ID) || name != "" && (name == m.ID || name == m.InstanceID || name == m.ClientID)
	})
	switch {
	case i >= 0:
		return g.Members[i], nil
	case name == "":
		return Member{}, fmt.Errorf("%w: the group has no members", ErrNotFound)
	}
	return Member{}, fmt.Errorf("%w: no member has the id, client.id or group.instance.id %.300q%s",
		ErrNotFound, name, suggest.Hint(name, slices.Compact(g.clientIDs())))
}

// CheckStable objects, as passing trouble, unless a group has that many members, or with 0 any at all, and each has
// its partitions.
func (a *Client) CheckStable(g Group, members int) error {
	if g.state != stableState || members > 0 && len(g.Members) != members {
		return notYet("%s", g.summary())
	}
	// Between its two rebalances a cooperative group is called stable, while the partitions that are changing hands
	// have no owner. Guests that are left alone assign none.
	if _, err := g.Find(""); g.Assignor != "cooperative-sticky" || err != nil {
		return nil
	}
	owned := map[string]int{}
	for _, m := range g.Members {
		for _, topic := range m.topics {
			owned[topic] += len(m.Partitions[topic])
		}
	}
	for _, topic := range slices.Sorted(maps.Keys(owned)) {
		if all := len(a.Partitions(topic)); owned[topic] < all {
			return notYet("only %d of the %d partitions of %s have an owner", owned[topic], all, topic)
		}
	}
	return nil
}

// DescribeGroup asks under either protocol. The error wraps ErrNotFound if there is no such group.
func (a *Client) DescribeGroup(name string) (Group, error) {
	g, err := a.describeClassic(name)
	if errors.Is(err, kerr.GroupIDNotFound) || err == nil && g.state == "Dead" {
		g, err = a.describeConsumers(name)
	}
	// Before the first group there is no offsets topic, and a cluster may have the consumer protocol switched off.
	if errors.Is(err, kerr.GroupIDNotFound) || errors.Is(err, ErrNotFound) || errors.Is(err, kerr.UnsupportedVersion) {
		return Group{}, fmt.Errorf("%w: there is no such group", ErrNotFound)
	}
	slices.SortFunc(g.Members, func(a, b Member) int { return cmp.Or(cmp.Compare(a.ClientID, b.ClientID), cmp.Compare(a.ID, b.ID)) })
	return g, err
}

func (a *Client) describeClassic(name string) (Group, error) {
	resp, err := ask[*kmsg.DescribeGroupsResponse](a, a.toCoordinator(name), &kmsg.DescribeGroupsRequest{Groups: []string{name}})
	if err != nil {
		return Group{}, err
	}
	described := resp.Groups[0]
	return ClassicGroup(described), refusal(described.ErrorCode, described.ErrorMessage)
}

// ClassicGroup reads the description of one.
func ClassicGroup(described kmsg.DescribeGroupsResponseGroup) Group {
	g := Group{Name: described.Group, Protocol: classicProtocol, Assignor: described.Protocol, state: described.State, protocolType: described.ProtocolType}
	for _, each := range described.Members {
		m := newMember(each.MemberID, each.ClientID, each.ClientHost, each.InstanceID)
		m.metadata = each.ProtocolMetadata
		// Both are opaque to a broker. Those of another layout than a consumer's name no topics here.
		var subscription kmsg.ConsumerMemberMetadata
		if g.protocolType == consumerType && subscription.ReadFrom(each.ProtocolMetadata) == nil {
			m.topics = subscription.Topics
		}
		var assignment kmsg.ConsumerMemberAssignment
		if g.protocolType == consumerType && assignment.ReadFrom(each.MemberAssignment) == nil {
			for _, topic := range assignment.Topics {
				m.assign(topic.Topic, topic.Partitions)
			}
		}
		g.Members = append(g.Members, m)
	}
	return g
}

func (a *Client) describeConsumers(name string) (Group, error) {
	resp, err := ask[*kmsg.ConsumerGroupDescribeResponse](a, a.toCoordinator(name), &kmsg.ConsumerGroupDescribeRequest{Groups: []string{name}})
	if err != nil {
		return Group{}, err
	}
	described := resp.Groups[0]
	return ConsumerGroup(described), refusal(described.ErrorCode, described.ErrorMessage)
}

// ConsumerGroup reads the description of one.
func ConsumerGroup(described kmsg.ConsumerGroupDescribeResponseGroup) Group {
	g := Group{Name: described.Group, Protocol: consumerProtocol, Assignor: described.AssignorName, state: described.State}
	for _, each := range described.Members {
		m := newMember(each.MemberID, each.ClientID, each.ClientHost, each.InstanceID)
		m.topics, m.regex = each.SubscribedTopics, each.SubscribedTopicRegex
		for _, topic := range each.Assignment.TopicPartitions {
			m.assign(topic.Topic, topic.Partitions)
		}
		g.Members = append(g.Members, m)
	}
	return g
}

func newMember(id, clientID, host string, instanceID *string) Member {
	m := Member{ID: id, ClientID: clientID, Host: host, Partitions: map[string][]int32{}}
	if instanceID != nil {
		m.InstanceID = *instanceID
	}
	return m
}

func (m Member) assign(topic string, partitions []int32) {
	if len(partitions) > 0 {
		m.Partitions[topic] = slices.Sorted(slices.Values(partitions))
	}
}

// GroupNamed is enough of a group for RemoveMember.
func GroupNamed(name string, usesConsumerProtocol bool) Group {
	if usesConsumerProtocol {
		return Group{Name: name, Protocol: consumerProtocol}
	}
	return Group{Name: name, Protocol: classicProtocol}
}

// IsRebalancing reports whether the group has members, and they are changing partitions.
func (g Group) IsRebalancing() bool { return len(g.Members) > 0 && g.state != stableState }

// RemoveMember leaves a group in a member's name. Its client learns of that with its next heartbeat or commit, as it
// would after its session had timed out. It is no error if the member has gone already.
func (a *Client) RemoveMember(g Group, memberID, reason string) error {
	var err error
	if g.Protocol == consumerProtocol {
		req := kmsg.NewPtrConsumerGroupHeartbeatRequest()
		req.Group, req.MemberID, req.MemberEpoch = g.Name, memberID, leaveEpoch
		var resp *kmsg.ConsumerGroupHeartbeatResponse
		if resp, err = ask[*kmsg.ConsumerGroupHeartbeatResponse](a, a.toCoordinator(g.Name), req); err == nil {
			err = refusal(resp.ErrorCode, resp.ErrorMessage)
		}
	} else {
		req := &kmsg.LeaveGroupRequest{Group: g.Name, Members: []kmsg.LeaveGroupRequestMember{{MemberID: memberID, Reason: &reason}}}
		var resp *kmsg.LeaveGroupResponse
		if resp, err = ask[*kmsg.LeaveGroupResponse](a, a.toCoordinator(g.Name), req); err == nil {
			if err = refusal(resp.ErrorCode, nil); err == nil {
				err = refusal(resp.Members[0].ErrorCode, nil)
			}
		}
	}
	if errors.Is(err, kerr.UnknownMemberID) || errors.Is(err, kerr.GroupIDNotFound) {
		return nil
	}
	return err
}
