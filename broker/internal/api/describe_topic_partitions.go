package api

// DescribeTopicPartitions, version 0.

import (
	"slices"

	"github.com/brokerlab/brokerlab/broker/internal/authorizer"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/net/wire"
)

func (h *Handlers) describeTopicPartitions(call *wire.Call, req *kmsg.DescribeTopicPartitionsRequest) {
	rights := h.rightsOf(call)
	resp, names := &kmsg.DescribeTopicPartitionsResponse{}, h.topicsToDescribe(rights, req)
	var cursor kmsg.DescribeTopicPartitionsRequestCursor
	if req.Cursor != nil {
		cursor = *req.Cursor
		if len(req.Topics) > 0 && (cursor.Partition < 0 || !slices.Contains(names, cursor.Topic)) {
			for _, asked := range req.Topics {
				page := kmsg.NewDescribeTopicPartitionsResponseTopic()
				page.Topic, page.ErrorCode = &asked.Topic, kerr.InvalidRequest.Code
				resp.Topics = append(resp.Topics, page)
			}
			call.Reply(resp)
			return
		}
	}
	room := max(1, min(int(req.ResponsePartitionLimit), h.Settings.Int("max.request.partition.size.limit")))
	start, _ := slices.BinarySearch(names, cursor.Topic)
	for _, name := range names[start:] {
		if room == 0 {
			resp.NextCursor = &kmsg.DescribeTopicPartitionsResponseNextCursor{Topic: name}
			break
		}
		topic, err := h.findTopic(rights, kmsg.MetadataRequestTopic{Topic: &name})
		if err != nil {
			resp.Topics = append(resp.Topics, refusedTopicPage(name, err))
			continue
		}
		partitions := topic.Partitions
		if name == cursor.Topic {
			partitions = partitions[max(0, min(int(cursor.Partition), len(partitions))):]
		}
		fitting := min(room, len(partitions))
		resp.Topics, room = append(resp.Topics, h.topicPage(topic, partitions[:fitting], call.Listener)), room-fitting
		if fitting < len(partitions) {
			resp.NextCursor = &kmsg.DescribeTopicPartitionsResponseNextCursor{Topic: name, Partition: partitions[fitting].Index}
			break
		}
	}
	for i, page := range resp.Topics {
		resp.Topics[i].AuthorizedOperations = rights.Among(page.AuthorizedOperations, topics, *page.Topic)
	}
	call.Reply(resp)
}

// topicsToDescribe is sorted. A request that names no topic asks for all that its caller may see.
func (h *Handlers) topicsToDescribe(rights authorizer.Rights, req *kmsg.DescribeTopicPartitionsRequest) []string {
	var names []string
	for _, asked := range req.Topics {
		names = append(names, asked.Topic)
	}
	if len(names) == 0 {
		for _, topic := range h.Image.Topics() {
			if rights.May(describe, topics, topic.Name) {
				names = append(names, topic.Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func refusedTopicPage(name string, why *kerr.Error) kmsg.DescribeTopicPartitionsResponseTopic {
	page := kmsg.NewDescribeTopicPartitionsResponseTopic()
	if page.Topic, page.ErrorCode = &name, why.Code; why != kerr.TopicAuthorizationFailed {
		page.AuthorizedOperations = allTopicOperations
	}
	return page
}

func (h *Handlers) topicPage(topic *metadata.Topic, partitions []*metadata.Partition, listener string) kmsg.DescribeTopicPartitionsResponseTopic {
	page := kmsg.DescribeTopicPartitionsResponseTopic{
		Topic: &topic.Name, TopicID: topic.ID, IsInternal: metadata.IsInternal(topic.Name), AuthorizedOperations: allTopicOperations,
	}
	for _, p := range partitions {
		leader, offline := h.reachable(p, listener)
		page.Partitions = append(page.Partitions, kmsg.DescribeTopicPartitionsResponseTopicPartition{
			Partition: p.Index, LeaderID: leader, LeaderEpoch: p.LeaderEpoch, Replicas: p.Replicas, ISR: p.ISR, OfflineReplicas: offline,
			// Null would say that the cluster does not know of eligible leader replicas.
			EligibleLeaderReplicas: append([]int32{}, p.ELR...), LastKnownELR: append([]int32{}, p.LastKnownELR...),
		})
	}
	return page
}
