package group_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/rig"
	"github.com/brokerlab/brokerlab/internal/event"
)

// beatGroup drives the group "g" by the heartbeats of KIP-848. Its topic has four partitions.
type beatGroup struct {
	*rig.Cluster
	coordinator int32
	topicID     [16]byte
}

func newBeatGroup(t *testing.T, brokers int32, settings ...string) *beatGroup {
	t.Helper()
	g := &beatGroup{Cluster: rig.Start(t, brokers, append([]string{
		"offsets.topic.num.partitions=1", fmt.Sprint("offsets.topic.replication.factor=", brokers), "group.consumer.assignment.interval.ms=0",
	}, settings...)...)}
	g.CreateTopic([][]int32{{1}, {1}, {1}, {1}})
	g.topicID = rig.Ask[*kmsg.MetadataResponse](g.Cluster, 1, &kmsg.MetadataRequest{Version: 12}).Topics[0].TopicID
	g.findCoordinator(1)
	return g
}

func (g *beatGroup) findCoordinator(via int32) {
	g.T.Helper()
	for range 60 {
		g.World.RunFor(time.Second)
		found := rig.Ask[*kmsg.FindCoordinatorResponse](g.Cluster, via, &kmsg.FindCoordinatorRequest{Version: 3, CoordinatorKey: "g"})
		if g.coordinator = found.NodeID; found.ErrorCode == 0 && g.Nodes[found.NodeID] != nil {
			g.World.RunFor(time.Second)
			return
		}
	}
	g.T.Fatal("the group has no coordinator")
}

type beatRequest = kmsg.ConsumerGroupHeartbeatRequest

type beatOption func(*beatRequest)

func beatAs(instance string) beatOption { return func(r *beatRequest) { r.InstanceID = &instance } }

func (g *beatGroup) owning(indexes ...int32) beatOption {
	return func(r *beatRequest) {
		r.Topics = []kmsg.ConsumerGroupHeartbeatRequestTopic{{TopicID: g.topicID, Partitions: indexes}}
	}
}

// beat requires an answer: an error's name, or the member's epoch and then its partitions, if they were sent.
func (g *beatGroup) beat(member string, epoch int32, want string, options ...beatOption) {
	g.T.Helper()
	req := &beatRequest{Version: 1, Group: "g", MemberID: member, MemberEpoch: epoch, RebalanceTimeoutMillis: -1}
	if epoch == 0 {
		req.RebalanceTimeoutMillis, req.SubscribedTopicNames, req.Topics = 20_000, []string{rig.Topic}, []kmsg.ConsumerGroupHeartbeatRequestTopic{}
	}
	for _, option := range options {
		option(req)
	}
	resp := rig.Ask[*kmsg.ConsumerGroupHeartbeatResponse](g.Cluster, g.coordinator, req)
	got := fmt.Sprint(resp.MemberEpoch)
	if resp.ErrorCode != 0 {
		got = kerr.TypedErrorForCode(resp.ErrorCode).Message
	} else if resp.Assignment != nil {
		var indexes []int32
		for _, assigned := range resp.Assignment.Topics {
			indexes = append(indexes, assigned.Partitions...)
		}
		got += fmt.Sprint(" ", indexes)
	}
	rig.RequireEqual(g.T, got, want)
}

// shareBetweenTwo leaves a with partitions 0 and 1 and b with 2 and 3, in epoch 3.
func (g *beatGroup) shareBetweenTwo(optionsOfB ...beatOption) {
	g.T.Helper()
	g.beat("a", 0, "2 [0 1 2 3]")
	g.beat("b", 0, "3 []", optionsOfB...)
	g.beat("a", 2, "2 [0 1]")
	g.beat("a", 2, "3", g.owning(0, 1))
	g.beat("b", 3, "3 [2 3]")
}

func (g *beatGroup) requireDescription(want string) {
	g.T.Helper()
	described := rig.Ask[*kmsg.ConsumerGroupDescribeResponse](g.Cluster, g.coordinator, &kmsg.ConsumerGroupDescribeRequest{Version: 1, Groups: []string{"g"}}).Groups[0]
	rig.RequireCode(g.T, described.ErrorCode, nil)
	got := fmt.Sprint(described.State, " ", described.Epoch, " ", described.AssignorName)
	for _, m := range described.Members {
		got += fmt.Sprintf(", %s@%d", m.MemberID, m.MemberEpoch)
		for _, assigned := range m.Assignment.TopicPartitions {
			got += fmt.Sprint(" ", assigned.Topic, assigned.Partitions)
		}
	}
	rig.RequireEqual(g.T, got, want)
}

func (g *beatGroup) commit(member string, epoch, index int32, want *kerr.Error) {
	g.T.Helper()
	resp := rig.Ask[*kmsg.OffsetCommitResponse](g.Cluster, g.coordinator, &kmsg.OffsetCommitRequest{
		Version: 9, Group: "g", MemberID: member, Generation: epoch,
		Topics: []kmsg.OffsetCommitRequestTopic{{Topic: rig.Topic, Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Partition: index, Offset: 1}}}},
	})
	rig.RequireCode(g.T, resp.Topics[0].Partitions[0].ErrorCode, want)
}

func (g *beatGroup) requireStory(want ...string) {
	g.T.Helper()
	var got []string
	for _, e := range g.Events {
		switch e.(type) {
		case event.GroupRebalancing, event.GroupRebalanced, event.MemberRemoved:
			got = append(got, strings.TrimPrefix(e.String(), "group g "))
		}
	}
	rig.RequireEqual(g.T, strings.Join(got[max(0, len(got)-len(want)):], "\n"), strings.Join(want, "\n"))
}

func TestHeartbeatWithholdsAPartitionUntilItIsReleased(t *testing.T) {
	g := newBeatGroup(t, 1)
	g.beat("a", 0, "2 [0 1 2 3]")
	g.beat("b", 0, "3 []")
	g.beat("a", 2, "2 [0 1]")
	g.beat("a", 2, "2", g.owning(0, 1, 2))
	g.beat("b", 3, "3")
	g.requireDescription("Reconciling 3 uniform, a@2 t[0 1 2 3], b@3")
	g.beat("a", 2, "3", g.owning(0, 1))
	g.beat("b", 3, "3 [2 3]")
	g.requireDescription("Stable 3 uniform, a@3 t[0 1], b@3 t[2 3]")
	g.requireStory("began to rebalance: test joined", "settled in generation 3 with 2 members")

	g.beat("a", -1, "-1")
	g.requireDescription("Assigning 4 uniform, b@3 t[2 3]")
	g.beat("b", 3, "4 [0 1 2 3]")
	g.beat("b", -1, "-1")
	g.requireDescription("Empty 5 uniform")
}

func TestHeartbeatFencesAllButALostAnswer(t *testing.T) {
	g := newBeatGroup(t, 1)
	g.shareBetweenTwo()
	g.beat("a", 2, "3", g.owning(0, 1))
	g.beat("a", 2, "FENCED_MEMBER_EPOCH", g.owning(0, 1, 2))
	g.beat("a", 2, "FENCED_MEMBER_EPOCH")
	g.beat("a", 1, "FENCED_MEMBER_EPOCH", g.owning(0, 1))
	g.beat("a", 4, "FENCED_MEMBER_EPOCH", g.owning(0, 1))
	g.beat("c", 3, "UNKNOWN_MEMBER_ID")
	g.beat("a", 0, "3 [0 1]")
}

func TestHeartbeatTimeouts(t *testing.T) {
	g := newBeatGroup(t, 1)
	g.beat("a", 0, "2 [0 1 2 3]")
	g.beat("b", 0, "3 []")
	g.beat("a", 2, "2 [0 1]")
	g.World.RunFor(19 * time.Second)
	g.beat("a", 2, "2")
	g.World.RunFor(2 * time.Second)
	g.requireStory("removed test: it did not give up partitions within 20s")
	g.beat("b", 3, "4 [0 1 2 3]")
	g.World.RunFor(44 * time.Second)
	g.requireDescription("Stable 4 uniform, b@4 t[0 1 2 3]")
	g.World.RunFor(2 * time.Second)
	g.requireStory("removed test: it sent no heartbeat for 45s", "settled in generation 5 with 0 members")
}

func TestHeartbeatOfAStaticMemberThatRestarts(t *testing.T) {
	g := newBeatGroup(t, 1, "group.consumer.max.size=2")
	g.shareBetweenTwo(beatAs("i"))
	g.beat("c", 0, "GROUP_MAX_SIZE_REACHED")
	g.beat("c", 0, "UNRELEASED_INSTANCE_ID", beatAs("i"))
	g.beat("b", -2, "-2", beatAs("i"))
	g.beat("a", 3, "3")
	g.beat("c", 0, "3 [2 3]", beatAs("i"))
	g.beat("b", 3, "FENCED_INSTANCE_ID", beatAs("i"))
	g.requireDescription("Stable 3 uniform, a@3 t[0 1], c@3 t[2 3]")
}

func TestHeartbeatWaitsOutTheAssignmentInterval(t *testing.T) {
	g := newBeatGroup(t, 1, "group.consumer.assignment.interval.ms=1000")
	g.beat("a", 0, "2 [0 1 2 3]")
	g.beat("b", 0, "2 []", func(r *beatRequest) { r.ServerAssignor = kmsg.StringPtr("range") })
	g.beat("a", 2, "2 []", func(r *beatRequest) { r.SubscribedTopicNames = []string{} })
	g.requireDescription("Assigning 4 range, a@2 t[0 1 2 3], b@2")
	g.World.RunFor(time.Second)
	g.beat("a", 2, "4", g.owning())
	g.beat("b", 2, "4 [0 1 2 3]")
}

func TestHeartbeatFollowsTopicsByNameAndByRegex(t *testing.T) {
	g := newBeatGroup(t, 1)
	create := func(name string) {
		resp := rig.Ask[*kmsg.CreateTopicsResponse](g.Cluster, 1, &kmsg.CreateTopicsRequest{
			Version: 7, TimeoutMillis: 30_000, Topics: []kmsg.CreateTopicsRequestTopic{{Topic: name, NumPartitions: 1, ReplicationFactor: 1}},
		})
		rig.RequireCode(t, resp.Topics[0].ErrorCode, nil)
		g.World.RunFor(time.Second)
	}
	g.beat("a", 0, "2 []", func(r *beatRequest) {
		r.SubscribedTopicNames, r.SubscribedTopicRegex = []string{"named"}, kmsg.StringPtr("u|u[0-9]")
	})
	create("named")
	g.beat("a", 2, "3 [0]")
	create("u1")
	create("u1x")
	g.beat("a", 3, "3")
	g.World.RunFor(10 * time.Second)
	g.beat("a", 3, "3")
	g.beat("a", 3, "4 [0 0]")
	g.requireStory("began to rebalance: the topics that match its patterns changed", "settled in generation 4 with 1 member")
}

func TestCommitsAndFetchesAreCheckedByMemberEpoch(t *testing.T) {
	g := newBeatGroup(t, 1)
	g.commit("", -1, 0, nil)
	g.shareBetweenTwo()
	g.commit("a", 3, 2, nil) // The current epoch is good for any partition, even another member's.
	g.commit("a", 2, 0, nil)
	g.commit("a", 2, 2, kerr.StaleMemberEpoch)
	g.commit("b", 2, 2, kerr.StaleMemberEpoch)
	g.commit("a", 4, 0, kerr.StaleMemberEpoch)
	g.commit("", -1, 0, kerr.UnknownMemberID)
	for i, want := range []*kerr.Error{kerr.StaleMemberEpoch, nil} {
		resp := rig.Ask[*kmsg.OffsetFetchResponse](g.Cluster, g.coordinator, &kmsg.OffsetFetchRequest{
			Version: 9, Groups: []kmsg.OffsetFetchRequestGroup{{Group: "g", MemberID: kmsg.StringPtr("a"), MemberEpoch: int32(2 + i)}},
		})
		rig.RequireCode(t, resp.Groups[0].ErrorCode, want)
	}
}

func TestHeartbeatsGoOnAfterTheCoordinatorDiesInARebalance(t *testing.T) {
	g := newBeatGroup(t, 3)
	g.beat("a", 0, "2 [0 1 2 3]")
	g.beat("b", 0, "3 []")
	g.beat("a", 2, "2 [0 1]")
	g.Kill(g.coordinator)
	g.findCoordinator(g.coordinator%3 + 1)
	g.beat("b", 3, "3")
	g.beat("a", 2, "3", g.owning(0, 1))
	g.commit("a", 2, 0, nil)
	g.beat("b", 3, "3 [2 3]")
	g.requireStory("began to rebalance: test joined", "settled in generation 3 with 2 members")
}

func TestHeartbeatsGoOnFromACompactedLog(t *testing.T) {
	g := newBeatGroup(t, 1, "offsets.topic.segment.bytes=1048576")
	g.shareBetweenTwo()
	g.beat("c", 0, "4 []")
	g.beat("c", -1, "-1")
	g.beat("a", 3, "5")
	g.beat("b", 3, "5")
	// These fill segments, and leave a's profile as the last of the group's records.
	for _, letter := range "vwxyz" {
		g.beat("a", 5, "5", func(r *beatRequest) { r.RackID = kmsg.StringPtr(strings.Repeat(string(letter), 600_000)) })
	}
	g.World.RunFor(35 * time.Second)
	req := rig.FetchRequest(0, 0)
	req.Topics[0].Topic = "__consumer_offsets"
	if slices.ContainsFunc(rig.ValuesOf(t, g.Fetch(1, req).RecordBatches), func(value string) bool { return strings.Contains(value, "vvvv") }) {
		t.Fatal("the log was not compacted")
	}
	g.Stop(1)
	g.Start(1)
	g.findCoordinator(1)
	g.requireDescription("Stable 5 uniform, a@5 t[0 1], b@5 t[2 3]")
	g.beat("c", 0, "6 []")
}

func TestHeartbeatRefusesBadRequests(t *testing.T) {
	g := newBeatGroup(t, 1)
	g.beat("a", 1, "GROUP_ID_NOT_FOUND")
	g.beat("", 0, "INVALID_REQUEST")
	g.beat(strings.Repeat("a", 40_000), 0, "INVALID_REQUEST")
	g.beat("a", -2, "INVALID_REQUEST")
	g.beat("a", -3, "INVALID_REQUEST")
	g.beat("a", 0, "INVALID_REQUEST", g.owning(0))
	g.beat("a", 0, "INVALID_REQUEST", beatAs(" "))
	g.beat("a", 0, "INVALID_REQUEST", func(r *beatRequest) { r.SubscribedTopicNames = nil })
	g.beat("a", 0, "INVALID_REQUEST", func(r *beatRequest) { r.RebalanceTimeoutMillis = -1 })
	g.beat("a", 0, "UNSUPPORTED_ASSIGNOR", func(r *beatRequest) { r.ServerAssignor = kmsg.StringPtr("sticky") })
	g.beat("a", 0, "INVALID_REGULAR_EXPRESSION", func(r *beatRequest) { r.SubscribedTopicRegex = kmsg.StringPtr("(") })
	g.beat("", 0, "2 [0 1 2 3]", func(r *beatRequest) { r.Version = 0 })
}

func TestAGroupsOwnSettingsTakeEffectWithinItsCoordinatorsBounds(t *testing.T) {
	g := newBeatGroup(t, 1, "group.consumer.min.session.timeout.ms=10000")
	g.Stop(1)
	g.Settings["group.consumer.max.heartbeat.interval.ms"] = "6000" // The controller keeps the default of 15000.
	g.Start(1)
	g.findCoordinator(1)
	rig.RequireCode(t, rig.Ask[*kmsg.IncrementalAlterConfigsResponse](g.Cluster, 1, &kmsg.IncrementalAlterConfigsRequest{
		Resources: []kmsg.IncrementalAlterConfigsRequestResource{{
			ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: "g", Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{
				{Name: "consumer.session.timeout.ms", Value: new("10000")},
				{Name: "consumer.heartbeat.interval.ms", Value: new("7000")},
				{Name: "consumer.assignment.interval.ms", Value: new("3000")},
			},
		}},
	}).Resources[0].ErrorCode, nil)
	g.World.RunFor(time.Second)
	for id, want := range map[string]int32{"g": 6000, "another": 5000} {
		rig.RequireEqual(t, rig.Ask[*kmsg.ConsumerGroupHeartbeatResponse](g.Cluster, 1, &beatRequest{
			Version: 1, Group: id, MemberID: "a", RebalanceTimeoutMillis: 20_000, SubscribedTopicNames: []string{rig.Topic}, Topics: []kmsg.ConsumerGroupHeartbeatRequestTopic{},
		}).HeartbeatIntervalMillis, want)
	}
	g.beat("b", 0, "2 []")
	g.World.RunFor(9 * time.Second)
	g.beat("b", 2, "3")
	g.World.RunFor(2 * time.Second)
	g.beat("a", 2, "UNKNOWN_MEMBER_ID")
}
