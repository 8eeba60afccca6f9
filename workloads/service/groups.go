package service

import (
	"cmp"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/checkers/history"
)

// ofGroup records a request to a group's coordinator, or any other that failed.
func (h hearing) ofGroup() {
	switch req := h.Request.(type) {
	case *kmsg.JoinGroupRequest:
		h.states(req.SessionTimeoutMillis)
		h.joins(Membership{Group: req.Group, ID: answer[kmsg.JoinGroupResponse](h).MemberID, Static: req.InstanceID != nil}, req.RebalanceTimeoutMillis)
		if h.code != kerr.MemberIDRequired.Code {
			h.recordIfFailed()
		}
	case *kmsg.SyncGroupRequest:
		var given kmsg.ConsumerMemberAssignment
		_ = given.ReadFrom(answer[kmsg.SyncGroupResponse](h).MemberAssignment) // One of another layout names no partition here.
		var partitions []history.PartitionOffset
		for _, topic := range given.Topics {
			partitions = appendPartitions(partitions, topic.Topic, topic.Partitions)
		}
		h.assigned(partitions)
	case *kmsg.ConsumerGroupHeartbeatRequest:
		h.heartbeat(req)
	case *kmsg.OffsetCommitRequest:
		var offsets []history.PartitionOffset
		for _, topic := range req.Topics {
			for _, p := range topic.Partitions {
				offsets = append(offsets, history.PartitionOffset{Topic: cmp.Or(topic.Topic, h.topicNames[topic.TopicID]), Partition: p.Partition, Offset: p.Offset})
			}
		}
		h.noteGroup(req.Group)
		h.record(h.code, history.Entry{Offsets: offsets})
	case *kmsg.TxnOffsetCommitRequest:
		var offsets []history.PartitionOffset
		for _, topic := range req.Topics {
			for _, p := range topic.Partitions {
				offsets = append(offsets, history.PartitionOffset{Topic: cmp.Or(topic.Topic, h.topicNames[topic.TopicID]), Partition: p.Partition, Offset: p.Offset})
			}
		}
		h.noteGroup(req.Group)
		h.record(h.code, history.Entry{Offsets: offsets, Producer: &history.Producer{ID: req.ProducerID, Epoch: req.ProducerEpoch}})
	default:
		h.recordIfFailed()
	}
}

func (h hearing) heartbeat(req *kmsg.ConsumerGroupHeartbeatRequest) {
	resp := answer[kmsg.ConsumerGroupHeartbeatResponse](h)
	if req.MemberEpoch == 0 {
		id := cmp.Or(resp.MemberID, &req.MemberID)
		h.joins(Membership{Group: req.Group, ID: *id, ConsumerProtocol: true, Static: req.InstanceID != nil}, req.RebalanceTimeoutMillis)
	}
	if resp.Assignment == nil {
		h.recordIfFailed()
		return
	}
	var partitions []history.PartitionOffset
	for _, topic := range resp.Assignment.Topics {
		partitions = appendPartitions(partitions, h.topicNames[topic.TopicID], topic.Partitions)
	}
	h.assigned(partitions)
}

func appendPartitions(list []history.PartitionOffset, topic string, partitions []int32) []history.PartitionOffset {
	for _, partition := range partitions {
		list = append(list, history.PartitionOffset{Topic: cmp.Or(topic, "?"), Partition: partition, Offset: -1})
	}
	return list
}

func (h hearing) assigned(partitions []history.PartitionOffset) {
	if h.Response != nil && h.code == 0 {
		h.life.Assigned, h.LastAssignment = true, h.Ended
	}
	h.record(h.code, history.Entry{Offsets: partitions})
}

func (h hearing) joins(m Membership, rebalanceTimeoutMillis int32) {
	h.noteGroup(m.Group)
	h.RebalanceTimeout = max(h.RebalanceTimeout, time.Duration(rebalanceTimeoutMillis)*time.Millisecond)
	if m.ID != "" && !slices.Contains(h.life.Memberships, m) {
		h.life.Memberships = append(h.life.Memberships, m)
	}
}

func (h hearing) noteGroup(group string) {
	if !slices.Contains(h.Groups, group) {
		h.Groups = append(h.Groups, group)
	}
}
