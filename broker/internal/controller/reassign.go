package controller

import (
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
)

// layout is a partition's replicas, and those among them that a reassignment has yet to add and remove.
type layout struct {
	replicas, adding, removing []int32
}

func isReassigning(p *metadata.Partition) bool { return len(p.Adding)+len(p.Removing) > 0 }

// completeReassignment drops the replicas that are being removed, once those being added are in the ISR. One that
// is merely kept may lag, unless the partition is to have fewer replicas than before (KAFKA-19975).
//
// For example, a move from [1 2 3] to [2 3 4] ends when 4 is in the ISR, even if 3 is not. One from [1 2 3] to [2 3]
// waits for both 2 and 3.
func completeReassignment(p *metadata.Partition) {
	if !isReassigning(p) {
		return
	}
	replicas, isr := without(p.Replicas, p.Removing...), without(p.ISR, p.Removing...)
	awaited := p.Adding
	if len(p.Adding) < len(p.Removing) {
		awaited = replicas
	}
	if len(isr) > 0 && isSubset(awaited, isr) {
		p.Replicas, p.ISR, p.Adding, p.Removing = replicas, isr, nil, nil
	}
}

// AlterPartitionReassignments moves replicas between brokers.
var AlterPartitionReassignments = operation((*state).alterReassignments, refuseAlterReassignments)

func refuseAlterReassignments(req *kmsg.AlterPartitionAssignmentsRequest, why *kerr.Error) *kmsg.AlterPartitionAssignmentsResponse {
	return &kmsg.AlterPartitionAssignmentsResponse{ErrorCode: why.Code, AllowReplicationFactorChange: req.AllowReplicationFactorChange}
}

// alterReassignments starts, replaces or cancels the reassignment of each partition by itself.
func (s *state) alterReassignments(req *kmsg.AlterPartitionAssignmentsRequest) *kmsg.AlterPartitionAssignmentsResponse {
	resp := &kmsg.AlterPartitionAssignmentsResponse{AllowReplicationFactorChange: req.AllowReplicationFactorChange || len(req.Topics) == 0}
	mayResize := req.Version == 0 || req.AllowReplicationFactorChange
	for _, topic := range req.Topics {
		answer := kmsg.AlterPartitionAssignmentsResponseTopic{Topic: topic.Topic}
		for _, asked := range topic.Partitions {
			result := kmsg.AlterPartitionAssignmentsResponseTopicPartition{Partition: asked.Partition}
			result.ErrorCode, result.ErrorMessage = s.alterReassignment(topic.Topic, asked.Partition, asked.Replicas, mayResize).onWire()
			answer.Partitions = append(answer.Partitions, result)
		}
		resp.Topics = append(resp.Topics, answer)
	}
	return resp
}

// alterReassignment cancels if target is nil.
func (s *state) alterReassignment(topic string, index int32, target []int32, mayResize bool) *refusal {
	t := s.image.Topic(topic)
	if t == nil {
		return refusef(kerr.UnknownTopicOrPartition, "Unable to find a topic named %s.", topic)
	}
	p := t.Partition(index)
	if p == nil {
		return refusef(kerr.UnknownTopicOrPartition, "Unable to find partition %s:%d.", topic, index)
	}
	if target == nil {
		return s.cancelReassignment(t, p)
	}
	if why := s.checkReplicas(target, len(target)); why != nil {
		return why
	}
	if size := len(p.Replicas) - len(p.Removing); !mayResize && size != len(target) {
		return refusef(kerr.InvalidReplicationFactor, "The replication factor is changed from %d to %d", size, len(target))
	}
	s.changePartition(t, p, s.rulesFor(t), proposal{isr: p.ISR, layout: layoutToward(p, target)}, fmt.Sprintf("reassigned to %v", target))
	return nil
}

// layoutToward puts the target first, so that its first replica is the preferred leader from now on. As in Kafka,
// a reassignment that replaces another starts from all the replicas of that one, and inherits its Adding or
// Removing where its own would be empty.
func layoutToward(p *metadata.Partition, target []int32) *layout {
	adding := slices.Sorted(slices.Values(without(target, p.Replicas...)))
	removing := slices.Sorted(slices.Values(without(p.Replicas, target...)))
	next := &layout{slices.Concat(target, removing), p.Adding, p.Removing}
	if len(adding) > 0 {
		next.adding = adding
	}
	if len(removing) > 0 {
		next.removing = removing
	}
	return next
}

// cancelReassignment drops the replicas that were being added. The rest keep their present order.
func (s *state) cancelReassignment(t *metadata.Topic, p *metadata.Partition) *refusal {
	if !isReassigning(p) {
		return refusef(kerr.NoReassignmentInProgress, "No partition reassignment is in progress.")
	}
	rules := s.rulesFor(t)
	want := proposal{isr: without(p.ISR, p.Adding...), layout: &layout{replicas: without(p.Replicas, p.Adding...)}}
	if len(want.isr) == 0 && !rules.unclean {
		return refusef(kerr.InvalidReplicaAssignment,
			"Unable to revert partition assignment for %s:%d because it would require an unclean leader election.", t.Name, p.Index)
	}
	s.changePartition(t, p, rules, want, "the reassignment was cancelled")
	return nil
}

// ListPartitionReassignments lists the moves in progress.
var ListPartitionReassignments = operation((*state).listReassignments, refuseListReassignments)

func refuseListReassignments(_ *kmsg.ListPartitionReassignmentsRequest, why *kerr.Error) *kmsg.ListPartitionReassignmentsResponse {
	return &kmsg.ListPartitionReassignmentsResponse{ErrorCode: why.Code}
}

// listReassignments passes over partitions that do not exist.
func (s *state) listReassignments(req *kmsg.ListPartitionReassignmentsRequest) *kmsg.ListPartitionReassignmentsResponse {
	resp := &kmsg.ListPartitionReassignmentsResponse{}
	list := func(t *metadata.Topic, indexes []int32) {
		answer := kmsg.ListPartitionReassignmentsResponseTopic{Topic: t.Name}
		for _, index := range indexes {
			if p := t.Partition(index); p != nil && isReassigning(p) {
				answer.Partitions = append(answer.Partitions, kmsg.ListPartitionReassignmentsResponseTopicPartition{
					Partition: index, Replicas: p.Replicas, AddingReplicas: p.Adding, RemovingReplicas: p.Removing,
				})
			}
		}
		if len(answer.Partitions) > 0 {
			resp.Topics = append(resp.Topics, answer)
		}
	}
	if req.Topics == nil {
		for _, t := range s.image.Topics() {
			list(t, indexesOf(t))
		}
	}
	for _, asked := range req.Topics {
		if t := s.image.Topic(asked.Topic); t != nil {
			list(t, asked.Partitions)
		}
	}
	return resp
}

func indexesOf(t *metadata.Topic) []int32 {
	indexes := make([]int32, len(t.Partitions))
	for i, p := range t.Partitions {
		indexes[i] = p.Index
	}
	return indexes
}
