package differential

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func (p *player) metadata() {
	req := &kmsg.MetadataRequest{Version: p.version(0, 13), AllowAutoTopicCreation: p.oneIn(4), IncludeTopicAuthorizedOperations: p.oneIn(3)}
	req.IncludeClusterAuthorizedOperations = p.oneIn(3)
	byID := req.Version >= 10 && p.oneIn(3)
	req.Topics = some(p, func() kmsg.MetadataRequestTopic {
		t := p.topic()
		if usually(p, byID, req.Version >= 10) {
			return kmsg.MetadataRequestTopic{TopicID: p.idOf(t)}
		}
		return kmsg.MetadataRequestTopic{Topic: &t.name}
	})
	asksForAll := p.oneIn(10) || req.Version == 0 && len(req.Topics) == 0
	if asksForAll {
		req.Topics = nil
	}
	resp := p.askAside(req)
	if listed, ok := resp.(*kmsg.MetadataResponse); ok && asksForAll {
		listed.Topics = own(p, listed.Topics, func(t kmsg.MetadataResponseTopic) string { return *t.Topic })
	}
	p.note(req, resp)
	if req.Version < 4 || req.AllowAutoTopicCreation {
		p.broker.AwaitMetadata()
		p.refreshTopics()
	}
}

// own leaves out of a listing what belongs to other sequences.
func own[T any](p *player, list []T, name func(T) string) []T {
	var kept []T
	for _, item := range list {
		if name := name(item); len(name) >= len(p.names.prefix) && name[:len(p.names.prefix)] == p.names.prefix {
			kept = append(kept, item)
		}
	}
	return kept
}

func (p *player) describeTopicPartitions() {
	req := &kmsg.DescribeTopicPartitionsRequest{ResponsePartitionLimit: usually(p, pick[int32](p, 1, 2, 2000), 0, -1)}
	// An empty list would ask for the topics of other sequences too.
	for _, t := range append(some(p, p.topic), p.topic()) {
		req.Topics = append(req.Topics, kmsg.DescribeTopicPartitionsRequestTopic{Topic: t.name})
	}
	if t := p.topic(); p.oneIn(3) {
		req.Cursor = &kmsg.DescribeTopicPartitionsRequestCursor{Topic: t.name, Partition: p.partitionOf(t)}
	}
	p.tell(req)
}

func (p *player) findCoordinator() {
	req := &kmsg.FindCoordinatorRequest{Version: p.version(0, 6), CoordinatorType: usually(p, pick[int8](p, 0, 1), 9)}
	if req.Version < 4 {
		req.CoordinatorKey = p.group()
	} else {
		req.CoordinatorKeys = some(p, p.group)
	}
	p.tell(req)
}

func (p *player) describeConfigs() {
	p.tell(&kmsg.DescribeConfigsRequest{
		Version: p.version(1, 4), IncludeSynonyms: p.oneIn(2),
		Resources: some(p, func() kmsg.DescribeConfigsRequestResource {
			asked := kmsg.DescribeConfigsRequestResource{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: usually(p, p.topic().name, "")}
			if !p.oneIn(8) {
				asked.ConfigNames = some(p, func() string { name, _ := p.anySetting(); return name })
			}
			return asked
		}),
	})
}

func (p *player) alterConfigs() {
	p.change(&kmsg.AlterConfigsRequest{
		Version: p.version(0, 2), ValidateOnly: p.oneIn(6),
		// Kafka never answers one that names a resource twice.
		Resources: distinct(some(p, func() kmsg.AlterConfigsRequestResource {
			return kmsg.AlterConfigsRequestResource{
				ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: usually(p, p.topic().name, ""),
				Configs: some(p, func() (config kmsg.AlterConfigsRequestResourceConfig) {
					config.Name, config.Value = p.anySetting()
					return config
				}),
			}
		}), func(r kmsg.AlterConfigsRequestResource) string { return r.ResourceName }),
	})
}

func (p *player) incrementalAlterConfigs() {
	p.change(&kmsg.IncrementalAlterConfigsRequest{
		Version: p.version(0, 1), ValidateOnly: p.oneIn(6),
		Resources: some(p, func() kmsg.IncrementalAlterConfigsRequestResource {
			return kmsg.IncrementalAlterConfigsRequestResource{
				ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: usually(p, p.topic().name, ""),
				Configs: some(p, func() (config kmsg.IncrementalAlterConfigsRequestResourceConfig) {
					config.Name, config.Value = p.anySetting()
					config.Op = pick[kmsg.IncrementalAlterConfigOp](p, 0, 0, 0, 0, 1, 2, 3)
					return config
				}),
			}
		}),
	})
}

func (p *player) electLeaders() {
	p.tell(&kmsg.ElectLeadersRequest{
		Version: p.version(0, 2), ElectionType: pick[int8](p, 0, 1), TimeoutMillis: timeoutMs,
		Topics: some(p, func() kmsg.ElectLeadersRequestTopic {
			t := p.topic()
			return kmsg.ElectLeadersRequestTopic{Topic: t.name, Partitions: p.partitionsOf(t)}
		}),
	})
}

func (p *player) reassign() {
	req := &kmsg.AlterPartitionAssignmentsRequest{Version: p.version(0, 1), TimeoutMillis: timeoutMs, AllowReplicationFactorChange: p.oneIn(2)}
	list := &kmsg.ListPartitionReassignmentsRequest{TimeoutMillis: timeoutMs}
	for _, t := range some(p, p.topic) {
		asked, partitions := kmsg.AlterPartitionAssignmentsRequestTopic{Topic: t.name}, p.partitionsOf(t)
		for _, index := range partitions {
			asked.Partitions = append(asked.Partitions, kmsg.AlterPartitionAssignmentsRequestTopicPartition{Partition: index, Replicas: pick(p, p.replicas(), p.replicas(), nil)})
		}
		req.Topics = append(req.Topics, asked)
		list.Topics = append(list.Topics, kmsg.ListPartitionReassignmentsRequestTopic{Topic: t.name, Partitions: slices.Clone(partitions)})
	}
	p.change(req)
	p.tell(list)
}
