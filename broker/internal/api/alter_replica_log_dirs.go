package api

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/replica"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/net/wire"
)

// AlterReplicaLogDirs, versions 1 and 2. A broker has one directory, so a replica can only be asked to stay where
// it is. Kafka's reassignment tool asks that for each replica of the rollback plans that it prints.

func (h *Handlers) alterReplicaLogDirs(call *wire.Call, req *kmsg.AlterReplicaLogDirsRequest) {
	call.Reply(answerEachPlacement(req, h.checkPlacement))
}

func answerEachPlacement(req *kmsg.AlterReplicaLogDirsRequest, judge func(name event.TopicPartition, dir string) error) kmsg.Response {
	resp := &kmsg.AlterReplicaLogDirsResponse{}
	for _, dir := range req.Dirs {
		for _, topic := range dir.Topics {
			answer := kmsg.AlterReplicaLogDirsResponseTopic{Topic: topic.Topic}
			for _, index := range topic.Partitions {
				code := replica.ErrorCode(judge(event.TopicPartition{Topic: topic.Topic, Partition: index}, dir.Dir))
				answer.Partitions = append(answer.Partitions, kmsg.AlterReplicaLogDirsResponseTopicPartition{Partition: index, ErrorCode: code})
			}
			resp.Topics = append(resp.Topics, answer)
		}
	}
	return resp
}

func (h *Handlers) checkPlacement(name event.TopicPartition, dir string) error {
	if dir != h.Replicas.Dir() {
		return kerr.LogDirNotFound
	}
	switch _, refusal := h.Replicas.Partition(name); refusal {
	case nil:
		return nil
	case kerr.NotLeaderForPartition:
		// The tools ask again after this code, until the broker has heard of its new replica.
		return kerr.ReplicaNotAvailable
	default:
		return refusal
	}
}
