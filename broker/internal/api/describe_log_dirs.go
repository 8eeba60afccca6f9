package api

// DescribeLogDirs, versions 1 to 5. A broker has one directory, and gives its volume's size and free space as unknown.
// The console can ask for a tagged field that Kafka lacks.

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/labtag"
	"github.com/brokerlab/brokerlab/net/wire"
)

const unknownVolumeBytes = -1

func (h *Handlers) describeLogDirs(call *wire.Call, req *kmsg.DescribeLogDirsRequest) {
	asked := map[event.TopicPartition]bool{}
	for _, topic := range req.Topics {
		for _, index := range topic.Partitions {
			if name := (event.TopicPartition{Topic: topic.Topic, Partition: index}); h.holds(name) {
				asked[name] = true
			}
		}
	}
	dir := kmsg.DescribeLogDirsResponseDir{Dir: h.Replicas.Dir(), TotalBytes: unknownVolumeBytes, UsableBytes: unknownVolumeBytes}
	withTraffic := labtag.Asked(&req.UnknownTags)
	for _, p := range h.Replicas.Partitions() {
		name, l := p.Name(), p.Log()
		if req.Topics != nil && !asked[name] {
			continue
		}
		if n := len(dir.Topics); n == 0 || dir.Topics[n-1].Topic != name.Topic {
			dir.Topics = append(dir.Topics, kmsg.DescribeLogDirsResponseDirTopic{Topic: name.Topic})
		}
		topic := &dir.Topics[len(dir.Topics)-1]
		// The lag is how far the high watermark lies past the log's end, and here it never does.
		described := kmsg.DescribeLogDirsResponseDirTopicPartition{Partition: name.Partition, Size: l.SizeBytes()}
		if withTraffic && p.Traffic() != (labtag.Traffic{}) {
			labtag.Put(&described.UnknownTags, p.Traffic())
		}
		topic.Partitions = append(topic.Partitions, described)
	}
	call.Reply(&kmsg.DescribeLogDirsResponse{Dirs: []kmsg.DescribeLogDirsResponseDir{dir}})
}

func (h *Handlers) holds(name event.TopicPartition) bool {
	_, refusal := h.Replicas.Partition(name)
	return refusal == nil
}
