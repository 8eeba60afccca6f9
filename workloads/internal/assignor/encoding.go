package assignor

import (
	"encoding/binary"
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/event"
)

// version is that of the subscription and assignment that the Java client 4.4 writes.
const version = 3

// Subscription is what a member sends in JoinGroup for this assignor.
func (a Assignor) Subscription(m Member) []byte {
	s := kmsg.ConsumerMemberMetadata{Version: version, Topics: m.Topics, Generation: m.Generation}
	for _, topic := range byTopic(m.Owned) {
		s.OwnedPartitions = append(s.OwnedPartitions, kmsg.ConsumerMemberMetadataOwnedPartition(topic))
	}
	if a == CooperativeSticky {
		s.UserData = binary.BigEndian.AppendUint32(nil, uint32(m.Generation))
	}
	return s.AppendTo(nil)
}

// ReadMember decodes one of the members that JoinGroup lists for the leader.
func ReadMember(joined kmsg.JoinGroupResponseMember) (*Member, error) {
	s := kmsg.NewConsumerMemberMetadata()
	if err := s.ReadFrom(joined.ProtocolMetadata); err != nil {
		return nil, fmt.Errorf("the subscription of %s: %w", joined.MemberID, err)
	}
	m := &Member{ID: joined.MemberID, Instance: joined.InstanceID, Topics: s.Topics, Generation: s.Generation}
	for _, topic := range s.OwnedPartitions {
		m.Owned = appendPartitions(m.Owned, topic.Topic, topic.Partitions)
	}
	return m, nil
}

// Assignment is what the leader sends in SyncGroup for this member.
func (m *Member) Assignment() []byte {
	assignment := kmsg.ConsumerMemberAssignment{Version: version, Topics: byTopic(m.Assigned)}
	return assignment.AppendTo(nil)
}

// ReadAssignment decodes what SyncGroup gives a member.
func ReadAssignment(data []byte) (assigned []event.TopicPartition, err error) {
	var assignment kmsg.ConsumerMemberAssignment
	if err := assignment.ReadFrom(data); err != nil {
		return nil, fmt.Errorf("the assignment: %w", err)
	}
	for _, topic := range assignment.Topics {
		assigned = appendPartitions(assigned, topic.Topic, topic.Partitions)
	}
	return assigned, nil
}

func appendPartitions(dst []event.TopicPartition, topic string, partitions []int32) []event.TopicPartition {
	for _, partition := range partitions {
		dst = append(dst, event.TopicPartition{Topic: topic, Partition: partition})
	}
	return dst
}

func byTopic(partitions []event.TopicPartition) (topics []kmsg.ConsumerMemberAssignmentTopic) {
	places := map[string]int{}
	for _, tp := range partitions {
		i, ok := places[tp.Topic]
		if !ok {
			i, places[tp.Topic] = len(topics), len(topics)
			topics = append(topics, kmsg.ConsumerMemberAssignmentTopic{Topic: tp.Topic})
		}
		topics[i].Partitions = append(topics[i].Partitions, tp.Partition)
	}
	return topics
}
