package api

// ListOffsets, versions 1 to 11. Nothing is tiered, so the earliest local offset is the earliest.

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/log"
	"github.com/brokerlab/brokerlab/broker/internal/replica"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/rare"
	"github.com/brokerlab/brokerlab/net/wire"
)

const (
	maxTimestamp           int64 = -3
	earliestLocalTimestamp int64 = -4
	latestTieredTimestamp  int64 = -5
	pendingUploadTimestamp int64 = -6

	consumerReplicaID         = -1
	offsetNotAvailableVersion = 5
)

// specialTimestampVersions has the version that introduced each timestamp with a meaning of its own.
var specialTimestampVersions = map[int64]int16{
	replica.LatestTimestamp: 1, replica.EarliestTimestamp: 1, maxTimestamp: 7, earliestLocalTimestamp: 8, latestTieredTimestamp: 9,
	pendingUploadTimestamp: 11,
}

var nothingFound = log.Found{Offset: -1, Timestamp: -1, Epoch: -1}

func (h *Handlers) listOffsets(call *wire.Call, req *kmsg.ListOffsetsRequest) {
	mentions := map[event.TopicPartition]int{}
	for _, topic := range req.Topics {
		for _, asked := range topic.Partitions {
			mentions[event.TopicPartition{Topic: topic.Topic, Partition: asked.Partition}]++
		}
	}
	req.Topics = wire.LastMentions(req.Topics)
	resp := &kmsg.ListOffsetsResponse{Topics: make([]kmsg.ListOffsetsResponseTopic, len(req.Topics))}
	call.ReplyAfter(resp, len(req.Topics), func(i int, topicDone func()) {
		topic := req.Topics[i]
		answers := make([]kmsg.ListOffsetsResponseTopicPartition, len(topic.Partitions))
		resp.Topics[i] = kmsg.ListOffsetsResponseTopic{Topic: topic.Topic, Partitions: answers}
		wire.Gather(len(answers), func(j int, release func()) {
			asked := topic.Partitions[j]
			done := func(found log.Found, err error) {
				if err != nil {
					found = nothingFound
				}
				answers[j] = kmsg.ListOffsetsResponseTopicPartition{
					Partition: asked.Partition, ErrorCode: replica.ErrorCode(err),
					Offset: found.Offset, Timestamp: found.Timestamp, LeaderEpoch: found.Epoch,
				}
				release()
			}
			if mentions[event.TopicPartition{Topic: topic.Topic, Partition: asked.Partition}] > 1 {
				done(nothingFound, kerr.InvalidRequest)
			} else {
				h.findOffset(req, topic.Topic, asked, done)
			}
		}, topicDone)
	})
}

func (h *Handlers) findOffset(req *kmsg.ListOffsetsRequest, topic string, asked kmsg.ListOffsetsRequestTopicPartition, done func(log.Found, error)) {
	if since, known := specialTimestampVersions[asked.Timestamp]; asked.Timestamp < 0 && (!known || req.Version < since) {
		done(nothingFound, kerr.UnsupportedVersion)
		return
	}
	p, refusal := h.ledPartition(topic, asked.Partition, asked.CurrentLeaderEpoch)
	if refusal != nil {
		done(nothingFound, refusal)
		return
	}
	l := p.Log()
	limit := l.EndOffset()
	// unsure is the answer to a question whose true answer may lie past a high watermark that lags.
	var unsure error
	if req.ReplicaID == consumerReplicaID {
		limit = l.HighWatermark()
		if req.IsolationLevel == replica.ReadCommitted {
			limit = l.LastStableOffset()
		}
		if !p.HighWatermarkIsCurrent() {
			unsure = kerr.OffsetNotAvailable
			if req.Version < offsetNotAvailableVersion {
				unsure = kerr.LeaderNotAvailable
			}
		}
	}
	searched := func(found log.Found, err error) {
		if err == nil && found.Offset < 0 {
			err = unsure
		}
		done(found, err)
	}
	switch asked.Timestamp {
	case replica.LatestTimestamp:
		if unsure != nil {
			h.Host.Emit(rare.LatestOffsetWithheld)
		}
		_, epoch := p.Leader()
		done(log.Found{Offset: limit, Timestamp: -1, Epoch: epoch}, unsure)
	case replica.EarliestTimestamp, earliestLocalTimestamp:
		done(log.Found{Offset: l.StartOffset(), Timestamp: -1, Epoch: l.EpochAt(l.StartOffset())}, nil)
	case latestTieredTimestamp, pendingUploadTimestamp:
		done(nothingFound, nil)
	case maxTimestamp:
		l.FindMaxTimestamp(limit, searched)
	default:
		l.FindTime(asked.Timestamp, limit, searched)
	}
}
