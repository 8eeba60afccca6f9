package group

// ConsumerGroupDescribe, versions 0 and 1. Kafka describes the last committed state; this waits for the latest to commit.

import (
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/group/assignor"
	"github.com/brokerlab/brokerlab/net/wire"
)

// memberType is how a description tells the two protocols apart.
func (p memberMetadata) memberType() int8 {
	if p.isClassic() {
		return 0
	}
	return 1
}

type consumerDescription = kmsg.ConsumerGroupDescribeResponseGroup

// ConsumerGroupDescribe shows each member with what it has and what it is to get.
func (c *Coordinator) ConsumerGroupDescribe(call *wire.Call, req *kmsg.ConsumerGroupDescribeRequest) {
	resp := &kmsg.ConsumerGroupDescribeResponse{Groups: make([]consumerDescription, len(req.Groups))}
	call.ReplyAfter(resp, len(req.Groups), func(i int, done func()) {
		c.describeConsumerGroup(req.Groups[i], func(description consumerDescription) {
			description.Group = req.Groups[i]
			description.AuthorizedOperations = authorizedOperations(req.IncludeAuthorizedOperations && description.ErrorCode == 0)
			resp.Groups[i] = description
			done()
		})
	})
}

func (c *Coordinator) describeConsumerGroup(id string, done func(consumerDescription)) {
	s, err := c.shardFor(id)
	if !c.servesConsumerProtocol() {
		err = kerr.UnsupportedVersion
	}
	if err != nil {
		done(consumerDescription{ErrorCode: err.Code})
		return
	}
	var description consumerDescription
	if g, ok := s.groups[id].(*consumerGroup); ok {
		description = g.describe()
	} else {
		description = consumerDescription{ErrorCode: kerr.GroupIDNotFound.Code, ErrorMessage: new(fmt.Sprintf("Group %s not found.", id))}
		if s.groups[id] != nil {
			description.ErrorMessage = new(fmt.Sprintf("Group %s is not a consumer group.", id))
		}
	}
	s.log.WhenCommitted(func(err *kerr.Error) {
		if err != nil {
			description = consumerDescription{ErrorCode: err.Code}
		}
		done(description)
	})
}

func (g *consumerGroup) describe() consumerDescription {
	description := consumerDescription{
		State: g.stateName(), Epoch: g.epoch, AssignmentEpoch: g.targetEpoch, AssignorName: g.preferredAssignor(g.allMetadata()),
	}
	for _, m := range g.sortedMembers() {
		p, held := m.meta, slices.Concat(m.current.assigned.partitions(), m.current.revoking.partitions())
		slices.SortFunc(held, assignor.Compare)
		description.Members = append(description.Members, kmsg.ConsumerGroupDescribeResponseGroupMember{
			MemberID: m.id, MemberEpoch: m.current.epoch, MemberType: p.memberType(),
			InstanceID: nullIfEmpty(p.instanceID), RackID: nullIfEmpty(p.rackID), ClientID: p.clientID, ClientHost: p.clientHost,
			SubscribedTopics: p.topics, SubscribedTopicRegex: &p.regex,
			Assignment: g.describeAssignment(held), TargetAssignment: g.describeAssignment(g.targets[m.id]),
		})
	}
	return description
}

// describeAssignment leaves out topics that are gone.
func (g *consumerGroup) describeAssignment(partitions []assignor.Partition) kmsg.Assignment {
	var assignment kmsg.Assignment
	for _, topic := range consumerTopicsOf(partitions) {
		if known := g.shard.image().TopicByID(topic.id); known != nil {
			assignment.TopicPartitions = append(assignment.TopicPartitions,
				kmsg.AssignmentTopicPartition{TopicID: topic.id, Topic: known.Name, Partitions: topic.indexes})
		}
	}
	return assignment
}
