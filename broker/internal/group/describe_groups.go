package group

// DescribeGroups, versions 0 to 6. As in Kafka, it knows only classic groups.

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/net/wire"
)

// DescribeGroups shows the state and the members of classic groups.
func (c *Coordinator) DescribeGroups(call *wire.Call, req *kmsg.DescribeGroupsRequest) {
	resp := &kmsg.DescribeGroupsResponse{}
	for _, id := range req.Groups {
		described := c.describeGroup(id, req.Version)
		described.Group = id
		described.AuthorizedOperations = authorizedOperations(req.IncludeAuthorizedOperations && described.ErrorCode == 0)
		resp.Groups = append(resp.Groups, described)
	}
	call.Reply(resp)
}

func (c *Coordinator) describeGroup(id string, version int16) kmsg.DescribeGroupsResponseGroup {
	s, err := c.shards.For(id)
	if err != nil {
		return kmsg.DescribeGroupsResponseGroup{ErrorCode: err.Code}
	}
	if g, ok := s.groups[id].(*classicGroup); ok {
		return g.describe()
	}
	described := kmsg.DescribeGroupsResponseGroup{State: string(classicDead)}
	if version >= 6 {
		problem := "not found"
		if s.groups[id] != nil {
			problem = "is not a classic group"
		}
		described.ErrorCode, described.ErrorMessage = kerr.GroupIDNotFound.Code, new(fmt.Sprintf("Group %s %s.", id, problem))
	}
	return described
}

// describe gives the protocol and subscriptions only while the group is stable.
func (g *classicGroup) describe() kmsg.DescribeGroupsResponseGroup {
	described := kmsg.DescribeGroupsResponseGroup{State: string(g.state), ProtocolType: g.protocolType}
	if g.state == classicStable {
		described.Protocol = g.protocol
	}
	for _, m := range g.members {
		member := kmsg.DescribeGroupsResponseGroupMember{MemberID: m.id, InstanceID: m.instanceID, ClientID: m.clientID, ClientHost: m.clientHost}
		if g.state == classicStable {
			member.ProtocolMetadata = m.subscription(g.protocol)
		}
		member.MemberAssignment = m.assignment
		described.Members = append(described.Members, member)
	}
	return described
}
