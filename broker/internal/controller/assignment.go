package controller

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// assign is the replicas of each partition of a new topic. There is a partition, and each has an active replica.
func (s *state) assign(asked *kmsg.CreateTopicsRequestTopic, placer *placer) ([][]int32, *refusal) {
	replication := int(asked.ReplicationFactor)
	if len(asked.ReplicaAssignment) > 0 {
		switch {
		case replication != useDefault:
			return nil, refusef(kerr.InvalidRequest, "A manual partition assignment was specified, but replication factor was not set to -1.")
		case asked.NumPartitions != useDefault:
			return nil, refusef(kerr.InvalidRequest, "A manual partition assignment was specified, but numPartitions was not set to -1.")
		}
		return s.readAssignment(asked.ReplicaAssignment)
	}

	if replication == useDefault {
		replication = s.settings.Int("default.replication.factor")
	}
	return s.place(placer, s.partitionCount(asked), replication)
}

func (s *state) place(placer *placer, partitions, replication int) ([][]int32, *refusal) {
	switch brokers := len(s.image.Brokers()); {
	case replication <= 0:
		return nil, refusef(kerr.InvalidReplicationFactor, "Replication factor must be larger than 0, or -1 to use the default value.")
	case partitions <= 0:
		return nil, refusef(kerr.InvalidPartitions, "Number of partitions was set to an invalid non-positive value.")
	case !placer.hasActiveBroker():
		return nil, refusef(kerr.InvalidReplicationFactor,
			"Unable to replicate the partition %d time(s): All brokers are currently fenced.", replication)
	case replication > brokers:
		return nil, refusef(kerr.InvalidReplicationFactor, "Unable to replicate the partition %[1]d time(s): The target "+
			"replication factor of %[1]d cannot be reached because only %[2]d broker(s) are registered.", replication, brokers)
	}
	return placer.place(partitions, replication), nil
}

func (s *state) readAssignment(given []kmsg.CreateTopicsRequestTopicReplicaAssignment) ([][]int32, *refusal) {
	byIndex := map[int32][]int32{}
	for _, p := range given {
		if byIndex[p.Partition] != nil {
			return nil, refusef(kerr.InvalidReplicaAssignment, "Found multiple manual partition assignments for partition %d", p.Partition)
		}
		if why := s.checkNewPartition(p.Partition, p.Replicas, len(given[0].Replicas)); why != nil {
			return nil, why
		}
		byIndex[p.Partition] = p.Replicas
	}
	assignment := make([][]int32, len(given))
	for index := range assignment {
		if assignment[index] = byIndex[int32(index)]; assignment[index] == nil {
			return nil, refusef(kerr.InvalidReplicaAssignment, "partitions should be a consecutive 0-based integer sequence")
		}
	}
	return assignment, nil
}

func (s *state) checkNewPartition(index int32, replicas []int32, replication int) *refusal {
	why := s.checkReplicas(replicas, replication)
	if why == nil && !slices.ContainsFunc(replicas, s.image.IsActive) {
		return refusef(kerr.InvalidReplicaAssignment, "All brokers specified in the manual partition assignment "+
			"for partition %d are fenced or in controlled shutdown.", index)
	}
	return why
}

func (s *state) checkReplicas(replicas []int32, replication int) *refusal {
	const includes = "The manual partition assignment includes "
	if len(replicas) == 0 {
		return refusef(kerr.InvalidReplicaAssignment, includes+"an empty replica list.")
	}
	for i, id := range replicas {
		if s.image.Broker(id) == nil {
			return refusef(kerr.InvalidReplicaAssignment, includes+"broker %d, but no such broker is registered.", id)
		}
		if slices.Contains(replicas[:i], id) {
			return refusef(kerr.InvalidReplicaAssignment, includes+"the broker %d more than once.", id)
		}
	}
	if len(replicas) != replication {
		return refusef(kerr.InvalidReplicaAssignment, includes+"a partition with %d replica(s), but this is not "+
			"consistent with previous partitions, which have %d replica(s).", len(replicas), replication)
	}
	return nil
}
