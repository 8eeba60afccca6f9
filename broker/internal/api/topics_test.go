package api_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/rig"
	"github.com/brokerlab/brokerlab/net/batch"
)

func firstPage(l *rig.Cluster) kmsg.DescribeTopicPartitionsResponseTopic {
	l.T.Helper()
	return rig.Ask[*kmsg.DescribeTopicPartitionsResponse](l, 1, &kmsg.DescribeTopicPartitionsRequest{
		Topics: []kmsg.DescribeTopicPartitionsRequestTopic{{Topic: rig.Topic}}, ResponsePartitionLimit: 100,
	}).Topics[0]
}

func TestRecreatedTopicIsNewEvenOnABrokerThatMissedTheDeletion(t *testing.T) {
	l := rig.Start(t, 2)
	l.CreateTopic([][]int32{{1, 2}})
	l.Produce(1, -1, nil, "old", "older")
	first := firstPage(l).TopicID
	l.Stop(2)
	l.DeleteTopic(1, nil)
	l.Produce(1, 1, kerr.UnknownTopicOrPartition, "lost")
	l.DeleteTopic(6, kerr.UnknownTopicOrPartition)

	l.CreateTopic([][]int32{{1, 2}})
	rig.RequireEqual(t, firstPage(l).TopicID == first, false)
	l.Produce(1, -1, nil, "new")
	l.Start(2)
	l.AwaitState(1, 1, 2)
	l.Stop(1)
	l.AwaitState(2, 2)
	l.RequireLog(2, "new")
}

func TestDeleteTopicsByID(t *testing.T) {
	l := rig.Start(t, 1)
	l.CreateTopic([][]int32{{1}})
	type ref = kmsg.DeleteTopicsRequestTopic
	byID, byName := ref{TopicID: firstPage(l).TopicID}, ref{Topic: new(rig.Topic)}
	remove := func(want *kerr.Error, refs ...ref) kmsg.DeleteTopicsResponseTopic {
		t.Helper()
		answers := rig.Ask[*kmsg.DeleteTopicsResponse](l, 1, &kmsg.DeleteTopicsRequest{Version: 6, Topics: refs}).Topics
		for _, answer := range answers {
			rig.RequireCode(t, answer.ErrorCode, want)
		}
		return answers[0]
	}
	remove(kerr.InvalidRequest, ref{})
	remove(kerr.InvalidRequest, ref{Topic: byName.Topic, TopicID: byID.TopicID})
	remove(kerr.InvalidRequest, byID, byID)
	remove(kerr.InvalidRequest, byID, byName)
	rig.RequireEqual(t, *remove(nil, byID).Topic, rig.Topic)
	remove(kerr.UnknownTopicID, byID)
}

func TestDeletionCanBeDisabled(t *testing.T) {
	l := rig.Start(t, 1, "delete.topic.enable=false")
	l.CreateTopic([][]int32{{1}})
	l.DeleteTopic(2, kerr.InvalidRequest)
	l.DeleteTopic(3, kerr.TopicDeletionDisabled)
	l.Produce(1, 1, nil, "still here")
}

func TestCreatePartitions(t *testing.T) {
	l := rig.Start(t, 3)
	l.GrowTopic(2, kerr.UnknownTopicOrPartition)
	l.CreateTopic([][]int32{{1, 2}, {2, 3}})
	l.GrowTopic(1, kerr.InvalidPartitions)
	l.GrowTopic(2, kerr.InvalidPartitions)
	l.GrowTopic(1<<30, kerr.PolicyViolation)
	l.GrowTopic(4, kerr.InvalidReplicaAssignment, []int32{1, 2})
	l.GrowTopic(3, kerr.InvalidReplicaAssignment, []int32{1})
	l.GrowTopic(3, kerr.InvalidReplicaAssignment, []int32{1, 9})
	dryRun := &kmsg.CreatePartitionsRequest{ValidateOnly: true, Topics: []kmsg.CreatePartitionsRequestTopic{{Topic: rig.Topic, Count: 9}}}
	rig.RequireCode(t, rig.Ask[*kmsg.CreatePartitionsResponse](l, 1, dryRun).Topics[0].ErrorCode, nil)

	l.GrowTopic(3, nil)
	l.GrowTopic(4, nil, []int32{2, 1})
	partitions := firstPage(l).Partitions
	rig.RequireEqual(t, fmt.Sprint(len(partitions), partitions[2].Replicas, partitions[3].Replicas), "4 [3 1] [2 1]")
	written := rig.Ask[*kmsg.ProduceResponse](l, 2, rig.ProduceRequest(-1, 3, l.Records(batch.NoProducer, "a")))
	rig.RequireCode(t, written.Topics[0].Partitions[0].ErrorCode, nil)
}

func TestDescribeTopicPartitionsInPages(t *testing.T) {
	l := rig.Start(t, 1, "max.request.partition.size.limit=2")
	l.CreateTopic([][]int32{{1}, {1}, {1}, {1}})
	req := &kmsg.DescribeTopicPartitionsRequest{
		Topics: []kmsg.DescribeTopicPartitionsRequestTopic{{Topic: "z"}, {Topic: rig.Topic}, {Topic: "a"}}, ResponsePartitionLimit: 100,
	}
	var story []string
	for more := true; more; {
		resp := rig.Ask[*kmsg.DescribeTopicPartitionsResponse](l, 1, req)
		for _, page := range resp.Topics {
			story = append(story, fmt.Sprintf("%s(error %d)", *page.Topic, page.ErrorCode))
			for _, p := range page.Partitions {
				story = append(story, fmt.Sprint(p.Partition))
			}
		}
		story, more = append(story, "|"), resp.NextCursor != nil
		req.Cursor = (*kmsg.DescribeTopicPartitionsRequestCursor)(resp.NextCursor)
	}
	rig.RequireEqual(t, strings.Join(story, " "), "a(error 3) t(error 0) 0 1 | t(error 0) 2 3 | z(error 3) |")
	req.Cursor = &kmsg.DescribeTopicPartitionsRequestCursor{Topic: "unlisted"}
	rig.RequireCode(t, rig.Ask[*kmsg.DescribeTopicPartitionsResponse](l, 1, req).Topics[0].ErrorCode, kerr.InvalidRequest)
}

func TestDescribeClusterQuorumAndACLs(t *testing.T) {
	l := rig.Start(t, 2)
	l.Stop(2)
	l.World.RunFor(time.Second)
	cluster := func(endpoints int8, fenced bool) *kmsg.DescribeClusterResponse {
		return rig.Ask[*kmsg.DescribeClusterResponse](l, 1, &kmsg.DescribeClusterRequest{Version: 2, EndpointType: endpoints, IncludeFencedBrokers: fenced})
	}
	rig.RequireEqual(t, len(cluster(1, false).Brokers), 1)
	all := cluster(1, true)
	rig.RequireEqual(t, fmt.Sprint(all.ControllerID, all.Brokers[0].IsFenced, all.Brokers[1].IsFenced, len(all.ClusterID)), "1 false true 22")
	rig.RequireCode(t, cluster(2, false).ErrorCode, kerr.MismatchedEndpointType)

	l.CreateTopic([][]int32{{1}})
	req := &kmsg.DescribeQuorumRequest{Version: 2, Topics: []kmsg.DescribeQuorumRequestTopic{
		{Topic: "__cluster_metadata", Partitions: []kmsg.DescribeQuorumRequestTopicPartition{{}}},
	}}
	resp := rig.Ask[*kmsg.DescribeQuorumResponse](l, 1, req)
	log := resp.Topics[0].Partitions[0]
	rig.RequireEqual(t, fmt.Sprint(log.LeaderID, log.Observers[0].ReplicaID, log.Observers[1].ReplicaID), "100 1 2")
	rig.RequireEqual(t, log.CurrentVoters[0].LogEndOffset, log.HighWatermark)
	rig.RequireEqual(t, log.Observers[0].LogEndOffset, log.HighWatermark)
	rig.RequireEqual(t, log.Observers[1].LogEndOffset < log.HighWatermark, true)
	rig.RequireEqual(t, resp.Nodes[0].Listeners[0].Host, "node-100")
	req.Topics[0].Topic = rig.Topic
	rig.RequireCode(t, rig.Ask[*kmsg.DescribeQuorumResponse](l, 1, req).Topics[0].Partitions[0].ErrorCode, kerr.UnknownTopicOrPartition)

	rig.RequireCode(t, rig.Ask[*kmsg.DescribeACLsResponse](l, 1, &kmsg.DescribeACLsRequest{Version: 3}).ErrorCode, kerr.SecurityDisabled)
}

func TestAdminRequestTimesOutWithoutAController(t *testing.T) {
	l := rig.Start(t, 1)
	l.Kill(rig.ControllerID)
	l.DeleteTopic(6, kerr.RequestTimedOut)
}

func TestAProduceByIDMissesATopicThatWasMadeAgain(t *testing.T) {
	l := rig.Single(t)
	id := rig.Ask[*kmsg.MetadataResponse](l, 1, &kmsg.MetadataRequest{Version: 12}).Topics[0].TopicID
	produce := func(want *kerr.Error) {
		t.Helper()
		req := rig.ProduceRequest(1, 0, l.Records(batch.NoProducer, "a"))
		req.Version, req.Topics[0].TopicID = 13, id
		topic := rig.Ask[*kmsg.ProduceResponse](l, 1, req).Topics[0]
		rig.RequireEqual(t, topic.TopicID, id)
		rig.RequireCode(t, topic.Partitions[0].ErrorCode, want)
	}
	produce(nil)
	l.RequireLog(1, "a")
	l.DeleteTopic(6, nil)
	l.CreateTopic([][]int32{{1}})
	produce(kerr.UnknownTopicID)
}
