package controller

import (
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/internal/bugs"
	"github.com/brokerlab/brokerlab/internal/rare"
)

// unknownBrokerEpoch stands in an ISR proposal for a member whose epoch the leader does not vouch for.
const unknownBrokerEpoch = -1

// AlterPartition changes ISRs for their leader.
var AlterPartition = operation((*state).alterPartition, refuseAlterPartition)

func refuseAlterPartition(_ *kmsg.AlterPartitionRequest, why *kerr.Error) *kmsg.AlterPartitionResponse {
	return &kmsg.AlterPartitionResponse{ErrorCode: why.Code}
}

// alterPartition judges the ISRs that a leader proposes, each by itself.
func (s *state) alterPartition(req *kmsg.AlterPartitionRequest) *kmsg.AlterPartitionResponse {
	if !s.isCurrent(req.BrokerID, req.BrokerEpoch) {
		s.count(rare.ProposalFromOldIncarnation)
		return refuseAlterPartition(req, kerr.StaleBrokerEpoch)
	}
	resp := &kmsg.AlterPartitionResponse{}
	for _, asked := range req.Topics {
		answer := kmsg.AlterPartitionResponseTopic{TopidID: asked.TopicID}
		for i := range asked.Partitions {
			answer.Partitions = append(answer.Partitions, s.alterISR(req.BrokerID, asked.TopicID, &asked.Partitions[i]))
		}
		resp.Topics = append(resp.Topics, answer)
	}
	return resp
}

func (s *state) alterISR(
	sender int32, topicID [16]byte, asked *kmsg.AlterPartitionRequestTopicPartition,
) kmsg.AlterPartitionResponseTopicPartition {
	t := s.image.TopicByID(topicID)
	if t == nil {
		return kmsg.AlterPartitionResponseTopicPartition{Partition: asked.Partition, ErrorCode: kerr.UnknownTopicID.Code}
	}
	isr := make([]int32, len(asked.NewEpochISR))
	for i, member := range asked.NewEpochISR {
		isr[i] = member.BrokerID
	}
	p := t.Partition(asked.Partition)
	if why := s.checkISR(sender, p, asked, isr); why != nil {
		return kmsg.AlterPartitionResponseTopicPartition{Partition: asked.Partition, ErrorCode: why.Code}
	}
	s.changePartition(t, p, s.rulesFor(t), proposal{isr: isr}, describeISRChange(p.ISR, isr))
	if p = t.Partition(asked.Partition); p.Leader != sender {
		s.count(rare.ProposalReplacesLeader)
		// The change took effect, and completed a reassignment that removes the sender.
		return kmsg.AlterPartitionResponseTopicPartition{Partition: p.Index, ErrorCode: kerr.NewLeaderElected.Code}
	}
	return kmsg.AlterPartitionResponseTopicPartition{
		Partition: p.Index, LeaderID: p.Leader, LeaderEpoch: p.LeaderEpoch, ISR: p.ISR, PartitionEpoch: p.PartitionEpoch,
	}
}

// checkISR keeps Kafka's order of checks. Epochs come before eligibility, so a leader that hears INELIGIBLE_REPLICA
// knows that no earlier attempt of its request took effect.
func (s *state) checkISR(
	sender int32, p *metadata.Partition, asked *kmsg.AlterPartitionRequestTopicPartition, isr []int32,
) *kerr.Error {
	switch {
	case p == nil:
		return kerr.UnknownTopicOrPartition
	case asked.LeaderEpoch > p.LeaderEpoch || asked.PartitionEpoch > p.PartitionEpoch:
		// The leader has heard from a later controller than this one (KAFKA-14154).
		return kerr.NotController
	case asked.LeaderEpoch < p.LeaderEpoch:
		s.count(rare.ProposalFromOldLeader)
		return kerr.FencedLeaderEpoch
	case sender != p.Leader:
		return kerr.InvalidRequest
	case asked.PartitionEpoch < p.PartitionEpoch:
		s.count(rare.ProposalOvertaken)
		return kerr.InvalidUpdateVersion
	case !isSubset(isr, p.Replicas) || !slices.Contains(isr, p.Leader) || asked.LeaderRecoveryState != 0:
		return kerr.InvalidRequest
	case slices.ContainsFunc(asked.NewEpochISR, s.isIneligible):
		return kerr.IneligibleReplica
	}
	return nil
}

// isIneligible is true of a broker that is fenced or stopping (KIP-841), or that has restarted, perhaps with less
// data, since the leader saw it catch up (KIP-903).
//
// For example, a leader proposes broker 3 in broker epoch 7, and the request is delayed. Broker 3 loses its disk and
// registers in epoch 9. Granting the request would put an empty replica in the ISR.
func (s *state) isIneligible(member kmsg.AlterPartitionRequestTopicPartitionNewEpochISR) bool {
	switch {
	case !s.image.IsActive(member.BrokerID):
		s.count(rare.ProposalNamesInactiveBroker)
	case member.BrokerEpoch != unknownBrokerEpoch && !s.isCurrent(member.BrokerID, member.BrokerEpoch) && !s.bugs.Has(bugs.KIP903):
		s.count(rare.ProposalNamesRestartedBroker)
	default:
		return false
	}
	return true
}

// isSubset reports whether ids are all different, and all among replicas.
func isSubset(ids, replicas []int32) bool {
	return len(replicas)-len(without(replicas, ids...)) == len(ids)
}

func describeISRChange(from, to []int32) string {
	added, dropped := without(to, from...), without(from, to...)
	switch {
	case len(dropped) == 0:
		return fmt.Sprintf("the leader added %v", added)
	case len(added) == 0:
		return fmt.Sprintf("the leader dropped %v", dropped)
	}
	return fmt.Sprintf("the leader added %v and dropped %v", added, dropped)
}
