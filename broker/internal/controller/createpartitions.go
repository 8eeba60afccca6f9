package controller

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
)

// CreatePartitions adds partitions to topics.
var CreatePartitions = operation((*state).createPartitions, refuseCreatePartitions)

func refuseCreatePartitions(req *kmsg.CreatePartitionsRequest, why *kerr.Error) *kmsg.CreatePartitionsResponse {
	return answerEachGrowth(req, func(kmsg.CreatePartitionsRequestTopic) *refusal { return &refusal{why, why.Description} })
}

// answerEachGrowth answers once for each name.
func answerEachGrowth(
	req *kmsg.CreatePartitionsRequest, judge func(kmsg.CreatePartitionsRequestTopic) *refusal,
) *kmsg.CreatePartitionsResponse {
	resp, answered := &kmsg.CreatePartitionsResponse{}, map[string]bool{}
	for _, asked := range req.Topics {
		if !answered[asked.Topic] {
			answered[asked.Topic] = true
			answer := kmsg.CreatePartitionsResponseTopic{Topic: asked.Topic}
			answer.ErrorCode, answer.ErrorMessage = judge(asked).onWire()
			resp.Topics = append(resp.Topics, answer)
		}
	}
	return resp
}

func (s *state) createPartitions(req *kmsg.CreatePartitionsRequest) *kmsg.CreatePartitionsResponse {
	mentions := countBy(req.Topics, func(t kmsg.CreatePartitionsRequestTopic) string { return t.Topic })
	added := 0
	for _, asked := range req.Topics {
		if t := s.image.Topic(asked.Topic); t != nil {
			added += max(0, int(asked.Count)-len(t.Partitions))
		}
	}
	placer := newPlacer(s.image)
	return answerEachGrowth(req, func(asked kmsg.CreatePartitionsRequestTopic) *refusal {
		t := s.image.Topic(asked.Topic)
		switch {
		case added > maxPartitionsPerRequest:
			return refusef(kerr.PolicyViolation,
				"Excessively large number of additional partitions per request. The limit is %d.", maxPartitionsPerRequest)
		case mentions[asked.Topic] > 1:
			return refusef(kerr.InvalidRequest, "Duplicate topic name.")
		case t == nil:
			return &refusal{kerr.UnknownTopicOrPartition, kerr.UnknownTopicOrPartition.Description}
		}
		assignment, why := s.assignMore(t, asked, placer)
		if why == nil && !req.ValidateOnly {
			for _, replicas := range assignment {
				s.createPartition(t.ID, int32(len(t.Partitions)), replicas)
			}
		}
		return why
	})
}

// assignMore is the replicas of each new partition. As in Kafka, each gets as many as the first partition has now.
func (s *state) assignMore(t *metadata.Topic, asked kmsg.CreatePartitionsRequestTopic, placer *placer) ([][]int32, *refusal) {
	have, replication := len(t.Partitions), len(t.Partitions[0].Replicas)
	switch added := int(asked.Count) - have; {
	case added == 0:
		return nil, refusef(kerr.InvalidPartitions, "Topic already has %d partition(s).", have)
	case added < 0:
		return nil, refusef(kerr.InvalidPartitions,
			"The topic %s currently has %d partition(s); %d would not be an increase.", t.Name, have, asked.Count)
	case asked.Assignment == nil:
		return s.place(placer, added, replication)
	case len(asked.Assignment) != added:
		return nil, refusef(kerr.InvalidReplicaAssignment,
			"Attempted to add %d additional partition(s), but only %d assignment(s) were specified.", added, len(asked.Assignment))
	}
	var assignment [][]int32
	for i, given := range asked.Assignment {
		if why := s.checkNewPartition(int32(have+i), given.Replicas, replication); why != nil {
			return nil, why
		}
		assignment = append(assignment, given.Replicas)
	}
	return assignment, nil
}
