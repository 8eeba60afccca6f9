package api

// WriteTxnMarkers, versions 1 and 2. Coordinators send it, and so does the tool that aborts a hanging transaction.

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/replica"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/net/batch"
	"github.com/brokerlab/brokerlab/net/wire"
)

// epochRaisingTransactions is the transaction.version from which every marker raises its producer's epoch.
const epochRaisingTransactions = 2

func (h *Handlers) writeTxnMarkers(call *wire.Call, req *kmsg.WriteTxnMarkersRequest) {
	var writes []replica.Write
	for _, marker := range req.Markers {
		control := batch.Marker{
			ProducerID: marker.ProducerID, ProducerEpoch: marker.ProducerEpoch, CoordinatorEpoch: marker.CoordinatorEpoch, Commit: marker.Committed,
		}
		for _, topic := range marker.Topics {
			for _, index := range topic.Partitions {
				write := replica.Write{
					Partition:   event.TopicPartition{Topic: topic.Topic, Partition: index},
					RaisesEpoch: marker.TransactionVersion >= epochRaisingTransactions,
					Batch:       control.Build(h.Host.Wall().UnixMilli()),
				}
				if marker.ProducerID < 0 || marker.ProducerEpoch < 0 {
					write.Err = kerr.InvalidRequest
				}
				writes = append(writes, write)
			}
		}
	}
	h.Replicas.Append(writes, replica.AcksAll, h.Settings.Millis("request.timeout.ms"), func() {
		call.Reply(markerOutcomes(req, writes))
	})
}

// markerOutcomes takes a write for each partition of the request, in order.
func markerOutcomes(req *kmsg.WriteTxnMarkersRequest, writes []replica.Write) *kmsg.WriteTxnMarkersResponse {
	resp := &kmsg.WriteTxnMarkersResponse{}
	for _, marker := range req.Markers {
		outcome := kmsg.WriteTxnMarkersResponseMarker{ProducerID: marker.ProducerID}
		for _, topic := range marker.Topics {
			answers := make([]kmsg.WriteTxnMarkersResponseMarkerTopicPartition, len(topic.Partitions))
			for i, index := range topic.Partitions {
				answers[i].Partition, answers[i].ErrorCode = index, replica.ErrorCode(writes[i].Err)
			}
			writes = writes[len(answers):]
			outcome.Topics = append(outcome.Topics, kmsg.WriteTxnMarkersResponseMarkerTopic{Topic: topic.Topic, Partitions: answers})
		}
		resp.Markers = append(resp.Markers, outcome)
	}
	return resp
}
