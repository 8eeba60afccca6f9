package broker_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/net/batch"
)

func (l *lab) deleteTopic(version int16, want *kerr.Error) {
	l.t.Helper()
	resp := ask[*kmsg.DeleteTopicsResponse](l, 1, &kmsg.DeleteTopicsRequest{
		Version: version, TopicNames: []string{topic}, Topics: []kmsg.DeleteTopicsRequestTopic{{Topic: new(topic)}},
	})
	requireCode(l.t, resp.Topics[0].ErrorCode, want)
	l.world.RunFor(time.Second)
}

func (l *lab) firstPage() kmsg.DescribeTopicPartitionsResponseTopic {
	l.t.Helper()
	return ask[*kmsg.DescribeTopicPartitionsResponse](l, 1, &kmsg.DescribeTopicPartitionsRequest{
		Topics: []kmsg.DescribeTopicPartitionsRequestTopic{{Topic: topic}}, ResponsePartitionLimit: 100,
	}).Topics[0]
}

func (l *lab) growTopic(count int32, want *kerr.Error, replicas ...[]int32) {
	l.t.Helper()
	asked := kmsg.CreatePartitionsRequestTopic{Topic: topic, Count: count}
	for _, ids := range replicas {
		asked.Assignment = append(asked.Assignment, kmsg.CreatePartitionsRequestTopicAssignment{Replicas: ids})
	}
	resp := ask[*kmsg.CreatePartitionsResponse](l, 1, &kmsg.CreatePartitionsRequest{Version: 3, Topics: []kmsg.CreatePartitionsRequestTopic{asked}})
	requireCode(l.t, resp.Topics[0].ErrorCode, want)
	l.world.RunFor(time.Second)
}

func TestRecreatedTopicIsNewEvenOnABrokerThatMissedTheDeletion(t *testing.T) {
	l := newLab(t, 2)
	l.createTopic([][]int32{{1, 2}})
	l.produce(1, -1, nil, "old", "older")
	first := l.firstPage().TopicID
	l.stop(2)
	l.deleteTopic(0, nil)
	l.produce(1, 1, kerr.UnknownTopicOrPartition, "lost")
	l.deleteTopic(6, kerr.UnknownTopicOrPartition)

	l.createTopic([][]int32{{1, 2}})
	requireEqual(t, l.firstPage().TopicID == first, false)
	l.produce(1, -1, nil, "new")
	l.start(2)
	l.awaitState(1, 1, 2)
	l.stop(1)
	l.awaitState(2, 2)
	l.requireLog(2, "new")
}

func TestDeleteTopicsByID(t *testing.T) {
	l := newLab(t, 1)
	l.createTopic([][]int32{{1}})
	type ref = kmsg.DeleteTopicsRequestTopic
	byID, byName := ref{TopicID: l.firstPage().TopicID}, ref{Topic: new(topic)}
	remove := func(want *kerr.Error, refs ...ref) kmsg.DeleteTopicsResponseTopic {
		t.Helper()
		answers := ask[*kmsg.DeleteTopicsResponse](l, 1, &kmsg.DeleteTopicsRequest{Version: 6, Topics: refs}).Topics
		for _, answer := range answers {
			requireCode(t, answer.ErrorCode, want)
		}
		return answers[0]
	}
	remove(kerr.InvalidRequest, ref{})
	remove(kerr.InvalidRequest, ref{Topic: byName.Topic, TopicID: byID.TopicID})
	remove(kerr.InvalidRequest, byID, byID)
	remove(kerr.InvalidRequest, byID, byName)
	requireEqual(t, *remove(nil, byID).Topic, topic)
	remove(kerr.UnknownTopicID, byID)
}

func TestDeletionCanBeDisabled(t *testing.T) {
	l := newLab(t, 1, "delete.topic.enable=false")
	l.createTopic([][]int32{{1}})
	l.deleteTopic(2, kerr.InvalidRequest)
	l.deleteTopic(3, kerr.TopicDeletionDisabled)
	l.produce(1, 1, nil, "still here")
}

func TestGroupsForgetTheOffsetsOfADeletedTopic(t *testing.T) {
	l := newClassicLab(t, 1)
	l.requireCommit(outsiderCommit(7), nil)
	l.deleteTopic(5, nil)
	l.createTopic([][]int32{{1}})
	l.requireOffset(-1)
	l.requireCommit(outsiderCommit(3), nil)
	l.restartOnlyBroker()
	l.requireOffset(3)
}

func TestGroupsStartAfreshOnceTheOffsetsTopicIsDeleted(t *testing.T) {
	l := newClassicLab(t, 1)
	l.requireCommit(outsiderCommit(7), nil)
	resp := ask[*kmsg.DeleteTopicsResponse](l.lab, 1, &kmsg.DeleteTopicsRequest{Version: 5, TopicNames: []string{"__consumer_offsets"}})
	requireCode(t, resp.Topics[0].ErrorCode, nil)
	l.world.RunFor(time.Second)
	l.locate(1)
	l.requireOffset(-1)
	l.requireCommit(outsiderCommit(1), nil)
}

func TestConsumerGroupFollowsATopicThatGrowsAndGoes(t *testing.T) {
	g := newBeatGroup(t, 1)
	g.beat("a", 0, "2 [0 1 2 3]")
	g.growTopic(5, nil)
	g.beat("a", 2, "3 [0 1 2 3 4]")
	g.deleteTopic(6, nil)
	g.beat("a", 3, "3 []")
}

func TestCreatePartitions(t *testing.T) {
	l := newLab(t, 3)
	l.growTopic(2, kerr.UnknownTopicOrPartition)
	l.createTopic([][]int32{{1, 2}, {2, 3}})
	l.growTopic(1, kerr.InvalidPartitions)
	l.growTopic(2, kerr.InvalidPartitions)
	l.growTopic(1<<30, kerr.PolicyViolation)
	l.growTopic(4, kerr.InvalidReplicaAssignment, []int32{1, 2})
	l.growTopic(3, kerr.InvalidReplicaAssignment, []int32{1})
	l.growTopic(3, kerr.InvalidReplicaAssignment, []int32{1, 9})
	dryRun := &kmsg.CreatePartitionsRequest{ValidateOnly: true, Topics: []kmsg.CreatePartitionsRequestTopic{{Topic: topic, Count: 9}}}
	requireCode(t, ask[*kmsg.CreatePartitionsResponse](l, 1, dryRun).Topics[0].ErrorCode, nil)

	l.growTopic(3, nil)
	l.growTopic(4, nil, []int32{2, 1})
	partitions := l.firstPage().Partitions
	requireEqual(t, fmt.Sprint(len(partitions), partitions[2].Replicas, partitions[3].Replicas), "4 [3 1] [2 1]")
	written := ask[*kmsg.ProduceResponse](l, 2, produceRequest(-1, 3, l.records(batch.NoProducer, "a")))
	requireCode(t, written.Topics[0].Partitions[0].ErrorCode, nil)
}

func TestDescribeTopicPartitionsInPages(t *testing.T) {
	l := newLab(t, 1, "max.request.partition.size.limit=2")
	l.createTopic([][]int32{{1}, {1}, {1}, {1}})
	req := &kmsg.DescribeTopicPartitionsRequest{
		Topics: []kmsg.DescribeTopicPartitionsRequestTopic{{Topic: "z"}, {Topic: topic}, {Topic: "a"}}, ResponsePartitionLimit: 100,
	}
	var story []string
	for more := true; more; {
		resp := ask[*kmsg.DescribeTopicPartitionsResponse](l, 1, req)
		for _, page := range resp.Topics {
			story = append(story, fmt.Sprintf("%s(error %d)", *page.Topic, page.ErrorCode))
			for _, p := range page.Partitions {
				story = append(story, fmt.Sprint(p.Partition))
			}
		}
		story, more = append(story, "|"), resp.NextCursor != nil
		req.Cursor = (*kmsg.DescribeTopicPartitionsRequestCursor)(resp.NextCursor)
	}
	requireEqual(t, strings.Join(story, " "), "a(error 3) t(error 0) 0 1 | t(error 0) 2 3 | z(error 3) |")
	req.Cursor = &kmsg.DescribeTopicPartitionsRequestCursor{Topic: "unlisted"}
	requireCode(t, ask[*kmsg.DescribeTopicPartitionsResponse](l, 1, req).Topics[0].ErrorCode, kerr.InvalidRequest)
}

func TestDescribeClusterQuorumAndACLs(t *testing.T) {
	l := newLab(t, 2)
	l.stop(2)
	l.world.RunFor(time.Second)
	cluster := func(endpoints int8, fenced bool) *kmsg.DescribeClusterResponse {
		return ask[*kmsg.DescribeClusterResponse](l, 1, &kmsg.DescribeClusterRequest{Version: 2, EndpointType: endpoints, IncludeFencedBrokers: fenced})
	}
	requireEqual(t, len(cluster(1, false).Brokers), 1)
	all := cluster(1, true)
	requireEqual(t, fmt.Sprint(all.ControllerID, all.Brokers[0].IsFenced, all.Brokers[1].IsFenced, len(all.ClusterID)), "1 false true 22")
	requireCode(t, cluster(2, false).ErrorCode, kerr.MismatchedEndpointType)

	l.createTopic([][]int32{{1}})
	req := &kmsg.DescribeQuorumRequest{Version: 2, Topics: []kmsg.DescribeQuorumRequestTopic{
		{Topic: "__cluster_metadata", Partitions: []kmsg.DescribeQuorumRequestTopicPartition{{}}},
	}}
	resp := ask[*kmsg.DescribeQuorumResponse](l, 1, req)
	log := resp.Topics[0].Partitions[0]
	requireEqual(t, fmt.Sprint(log.LeaderID, log.Observers[0].ReplicaID, log.Observers[1].ReplicaID), "100 1 2")
	requireEqual(t, log.CurrentVoters[0].LogEndOffset, log.HighWatermark)
	requireEqual(t, log.Observers[0].LogEndOffset, log.HighWatermark)
	requireEqual(t, log.Observers[1].LogEndOffset < log.HighWatermark, true)
	requireEqual(t, resp.Nodes[0].Listeners[0].Host, "node-100")
	req.Topics[0].Topic = topic
	requireCode(t, ask[*kmsg.DescribeQuorumResponse](l, 1, req).Topics[0].Partitions[0].ErrorCode, kerr.UnknownTopicOrPartition)

	requireCode(t, ask[*kmsg.DescribeACLsResponse](l, 1, &kmsg.DescribeACLsRequest{Version: 3}).ErrorCode, kerr.SecurityDisabled)
}

func TestAdminRequestTimesOutWithoutAController(t *testing.T) {
	l := newLab(t, 1)
	l.kill(controllerID)
	l.deleteTopic(6, kerr.RequestTimedOut)
}
