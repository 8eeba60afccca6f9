package controller

import (
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/settings"
)

// The election types of ElectLeaders.
const (
	preferredElection int8 = 0
	uncleanElection   int8 = 1
)

// startBalancing sets off the elections that Kafka holds at intervals.
func (c *Controller) startBalancing() {
	values := settings.Broker.Values(c.config.Settings)
	if values.Bool("auto.leader.rebalance.enable") {
		seconds := min(values.Int64("leader.imbalance.check.interval.seconds"), math.MaxInt32)
		host.Every(c.host, time.Duration(seconds)*time.Second, func() { c.decide((*state).balanceLeaders) })
	}
	// This one finds the partitions whose topic came to allow unclean elections after they lost their leader.
	host.Every(c.host, values.Millis("unclean.leader.election.interval.ms"), func() {
		c.decide(func(s *state) { s.electWhereLeaderless("the periodic unclean election") })
	})
}

func (s *state) balanceLeaders() {
	for _, t := range s.image.Topics() {
		for _, p := range t.Partitions {
			s.electPreferred(t, p, "the automatic preferred election")
		}
	}
}

// ElectLeaders holds preferred or unclean elections.
var ElectLeaders = operation((*state).electLeaders, refuseElectLeaders)

// refuseElectLeaders repeats the error for each partition, since version 0 has no other place for it.
func refuseElectLeaders(req *kmsg.ElectLeadersRequest, why *kerr.Error) *kmsg.ElectLeadersResponse {
	resp := &kmsg.ElectLeadersResponse{ErrorCode: why.Code}
	for _, asked := range req.Topics {
		answer := kmsg.ElectLeadersResponseTopic{Topic: asked.Topic}
		for _, index := range asked.Partitions {
			answer.Partitions = append(answer.Partitions, kmsg.ElectLeadersResponseTopicPartition{Partition: index, ErrorCode: why.Code})
		}
		resp.Topics = append(resp.Topics, answer)
	}
	return resp
}

// electLeaders takes null topics for all partitions, and then says nothing of those that need no election.
func (s *state) electLeaders(req *kmsg.ElectLeadersRequest) *kmsg.ElectLeadersResponse {
	if req.ElectionType != preferredElection && req.ElectionType != uncleanElection {
		return refuseElectLeaders(req, kerr.InvalidRequest)
	}
	resp := &kmsg.ElectLeadersResponse{}
	for _, asked := range req.Topics {
		resp.Topics = append(resp.Topics, s.electInTopic(asked.Topic, asked.Partitions, req.ElectionType))
	}
	if req.Topics == nil {
		for _, t := range s.image.Topics() {
			answer := s.electInTopic(t.Name, indexesOf(t), req.ElectionType)
			answer.Partitions = slices.DeleteFunc(answer.Partitions, func(p kmsg.ElectLeadersResponseTopicPartition) bool {
				return p.ErrorCode == kerr.ElectionNotNeeded.Code
			})
			resp.Topics = append(resp.Topics, answer)
		}
	}
	return resp
}

func (s *state) electInTopic(topic string, indexes []int32, electionType int8) kmsg.ElectLeadersResponseTopic {
	answer := kmsg.ElectLeadersResponseTopic{Topic: topic}
	t := s.image.Topic(topic)
	for _, index := range indexes {
		var why *refusal
		switch {
		case t == nil:
			why = refusef(kerr.UnknownTopicOrPartition, "No such topic as %s", topic)
		case t.Partition(index) == nil:
			why = refusef(kerr.UnknownTopicOrPartition, "No such partition as %s-%d", topic, index)
		case electionType == uncleanElection:
			why = s.electUnclean(t, t.Partition(index))
		default:
			why = s.electPreferred(t, t.Partition(index), "a preferred election was requested")
		}
		result := kmsg.ElectLeadersResponseTopicPartition{Partition: index}
		result.ErrorCode, result.ErrorMessage = why.onWire()
		answer.Partitions = append(answer.Partitions, result)
	}
	return answer
}

func electionNotNeeded() *refusal {
	return &refusal{kerr.ElectionNotNeeded, "Leader election not needed for topic partition."}
}

func (s *state) electPreferred(t *metadata.Topic, p *metadata.Partition, reason string) *refusal {
	if p.Leader == p.Replicas[0] {
		return electionNotNeeded()
	}
	rules := s.rulesFor(t)
	rules.unclean = false
	if !s.changePartition(t, p, rules, proposal{isr: p.ISR, preferred: true}, reason) {
		return refusef(kerr.PreferredLeaderNotAvailable, "The preferred leader was not available.")
	}
	return nil
}

// electUnclean overrides the topic's unclean.leader.election.enable.
func (s *state) electUnclean(t *metadata.Topic, p *metadata.Partition) *refusal {
	if p.Leader != event.NoLeader {
		return electionNotNeeded()
	}
	rules := s.rulesFor(t)
	rules.unclean = true
	if !s.changePartition(t, p, rules, proposal{isr: p.ISR}, "an unclean election was requested") {
		return refusef(kerr.EligibleLeadersNotAvailable, "Eligible topic partition leaders are not available.")
	}
	return nil
}
