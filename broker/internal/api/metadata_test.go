package api_test

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/rig"
)

func TestMetadataTellsNullFromEmptyAndCreatesOnlyWhenAsked(t *testing.T) {
	l := rig.Single(t)
	topics := func(req *kmsg.MetadataRequest) []kmsg.MetadataResponseTopic {
		return rig.Ask[*kmsg.MetadataResponse](l, 1, req).Topics
	}
	rig.RequireEqual(t, len(topics(&kmsg.MetadataRequest{Version: 0, Topics: []kmsg.MetadataRequestTopic{}})), 1)
	rig.RequireEqual(t, len(topics(&kmsg.MetadataRequest{Version: 1, Topics: []kmsg.MetadataRequestTopic{}})), 0)

	req := &kmsg.MetadataRequest{Version: 12, Topics: []kmsg.MetadataRequestTopic{{Topic: new("fresh")}, {Topic: new("a/b")}}}
	for _, allowed := range []bool{false, true} {
		req.AllowAutoTopicCreation = allowed
		answers := topics(req)
		rig.RequireCode(t, answers[0].ErrorCode, kerr.UnknownTopicOrPartition)
		rig.RequireCode(t, answers[1].ErrorCode, kerr.InvalidTopicException)
		l.World.RunFor(time.Second)
	}
	rig.RequireEqual(t, len(topics(req)[0].Partitions), 1)

	req.Topics = append(req.Topics, kmsg.MetadataRequestTopic{TopicID: [16]byte{1}})
	byID := topics(req)
	rig.RequireEqual(t, len(byID), 1)
	rig.RequireCode(t, byID[0].ErrorCode, kerr.UnknownTopicID)
}
