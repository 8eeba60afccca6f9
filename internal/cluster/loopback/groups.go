package loopback

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/cluster"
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

	topics []string
	// regex is part of a subscription under the consumer protocol, and metadata is the whole of a classic one.
	regex    *string
	metadata []byte
}

// WaitForStableGroup waits until a group has that many members, or with 0 any at all, and each has its partitions.
// The guest of a rebalance counts as one.
func (c *Cluster) WaitForStableGroup(ctx context.Context, group string, members int) (Group, error) {
	if group == "" || members < 0 {
		return Group{}, fmt.Errorf("a wait for a stable group needs its name and 0 or more members, not %.300q and %d", group, members)
	}
	lab := c.newCaller(labClientID)
	defer lab.close()
	var g Group
	err := lab.persist(ctx, func() (err error) {
		if c.guests.anyLeaving(group) {
			return notYet("a guest is leaving it")
		}
		g, err = lab.describe(ctx, group)
		switch {
		case errors.Is(err, errNoGroup):
			return passing{err}
		case err != nil:
			return err
		case g.state != stableState || members > 0 && len(g.Members) != members:
			return notYet("%s", g.summary())
		}
		return lab.checkHandedOver(g)
	})
	if err != nil {
		return Group{}, fmt.Errorf("wait for group %.300q to be stable: %w", group, err)
	}
	return g, nil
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

// checkHandedOver catches a cooperative group between its two rebalances. The coordinator calls it stable then, while
// the partitions that are changing hands have no owner. Guests that are left alone assign none.
func (l *caller) checkHandedOver(g Group) error {
	if g.Assignor != "cooperative-sticky" || isGuest(g.usersMember().ID) {
		return nil
	}
	owned := map[string]int{}
	for _, m := range g.Members {
		for _, topic := range m.topics {
			owned[topic] += len(m.Partitions[topic])
		}
	}
	for topic, count := range owned {
		partitions, err := l.partitionsOf(topic)
		if err != nil {
			return err
		}
		if count < len(partitions) {
			return notYet("only %d of the %d partitions of %s have an owner", count, len(partitions), topic)
		}
	}
	return nil
}

var errNoGroup = errors.New("there is no such group")

func (l *caller) toCoordinator(group string) route {
	return l.toLeader(l.cluster.spec.OffsetsPartition(group))
}

func (l *caller) describe(ctx context.Context, name string) (Group, error) {
	g, err := l.describeClassic(ctx, name)
	if errors.Is(err, kerr.GroupIDNotFound) {
		g, err = l.describeConsumers(ctx, name)
	}
	// Before the first group there is no offsets topic, and a cluster may have the consumer protocol switched off.
	if errors.Is(err, kerr.GroupIDNotFound) || errors.Is(err, cluster.ErrNobody) || errors.Is(err, kerr.UnsupportedVersion) {
		return Group{}, errNoGroup
	}
	slices.SortFunc(g.Members, func(a, b Member) int { return cmp.Or(cmp.Compare(a.ClientID, b.ClientID), cmp.Compare(a.ID, b.ID)) })
	return g, err
}

func (l *caller) describeClassic(ctx context.Context, name string) (Group, error) {
	resp, err := ask[*kmsg.DescribeGroupsResponse](ctx, l, l.toCoordinator(name), &kmsg.DescribeGroupsRequest{Groups: []string{name}})
	if err != nil {
		return Group{}, err
	}
	described := resp.Groups[0]
	g := Group{Name: name, Protocol: classicProtocol, Assignor: described.Protocol, state: described.State, protocolType: described.ProtocolType}
	for _, each := range described.Members {
		m := newMember(each.MemberID, each.ClientID, each.InstanceID)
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
	return g, refusal(described.ErrorCode, described.ErrorMessage)
}

func (l *caller) describeConsumers(ctx context.Context, name string) (Group, error) {
	resp, err := ask[*kmsg.ConsumerGroupDescribeResponse](ctx, l, l.toCoordinator(name), &kmsg.ConsumerGroupDescribeRequest{Groups: []string{name}})
	if err != nil {
		return Group{}, err
	}
	described := resp.Groups[0]
	g := Group{Name: name, Protocol: consumerProtocol, Assignor: described.AssignorName, state: described.State}
	for _, each := range described.Members {
		m := newMember(each.MemberID, each.ClientID, each.InstanceID)
		m.topics, m.regex = each.SubscribedTopics, each.SubscribedTopicRegex
		for _, topic := range each.Assignment.TopicPartitions {
			m.assign(topic.Topic, topic.Partitions)
		}
		g.Members = append(g.Members, m)
	}
	return g, refusal(described.ErrorCode, described.ErrorMessage)
}

func newMember(id, clientID string, instanceID *string) Member {
	m := Member{ID: id, ClientID: clientID, Partitions: map[string][]int32{}}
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
