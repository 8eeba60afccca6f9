package broker_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/event"
)

const classicID = "g"

// classicLab is a lab with a topic of two partitions, whose requests go to the coordinator of one group.
type classicLab struct {
	*lab
	coordinator int32
}

func newClassicLab(t *testing.T, brokers int32, settings ...string) *classicLab {
	t.Helper()
	settings = append(settings, "offsets.topic.num.partitions=1", fmt.Sprintf("offsets.topic.replication.factor=%d", brokers))
	l := &classicLab{lab: newLab(t, brokers, settings...)}
	l.createTopic([][]int32{{1}, {1}})
	l.locate(1)
	return l
}

// locate asks a broker until it names a coordinator that runs, and lets that one load.
func (l *classicLab) locate(via int32) {
	l.t.Helper()
	for range 60 {
		found := ask[*kmsg.FindCoordinatorResponse](l.lab, via, &kmsg.FindCoordinatorRequest{Version: 3, CoordinatorKey: classicID})
		l.world.RunFor(time.Second)
		if found.ErrorCode == 0 && l.nodes[found.NodeID] != nil {
			l.coordinator = found.NodeID
			return
		}
	}
	l.t.Fatal("no coordinator was found")
}

func (l *classicLab) followers() []int32 {
	return slices.DeleteFunc([]int32{1, 2, 3}, func(id int32) bool { return id == l.coordinator })
}

// joiner is a member of the classic group, driven one request at a time.
type joiner struct {
	lab        *classicLab
	request    kmsg.JoinGroupRequest
	generation int32
	waiting    *answer[*kmsg.JoinGroupResponse]
}

// joiner subscribes to the topic, with a session of 30 s and a rebalance timeout of 20 s.
func (l *classicLab) joiner(protocols ...string) *joiner {
	j := &joiner{lab: l, request: kmsg.JoinGroupRequest{
		Version: 9, Group: classicID, SessionTimeoutMillis: 30_000, RebalanceTimeoutMillis: 20_000, ProtocolType: "consumer",
	}}
	subscription := (&kmsg.ConsumerMemberMetadata{Topics: []string{topic}}).AppendTo(nil)
	for _, name := range protocols {
		j.request.Protocols = append(j.request.Protocols, kmsg.JoinGroupRequestProtocol{Name: name, Metadata: subscription})
	}
	return j
}

func (l *classicLab) staticJoiner(instance string) *joiner {
	j := l.joiner("range")
	j.request.InstanceID = &instance
	return j
}

func (j *joiner) send() *joiner {
	j.waiting = sendOn[*kmsg.JoinGroupResponse](j.lab.lab, j.lab.dial(j.lab.coordinator), new(j.request))
	j.lab.world.RunFor(20 * time.Millisecond)
	return j
}

// join sends a JoinGroup, after another to get an id if that is needed.
func (j *joiner) join() *joiner {
	j.lab.t.Helper()
	if j.request.MemberID == "" && j.request.InstanceID == nil && j.request.Version >= 4 {
		j.send().joined(kerr.MemberIDRequired)
	}
	return j.send()
}

func (j *joiner) joined(want *kerr.Error) *kmsg.JoinGroupResponse {
	j.lab.t.Helper()
	resp := j.waiting.wait()
	requireCode(j.lab.t, resp.ErrorCode, want)
	j.request.MemberID, j.generation = resp.MemberID, resp.Generation
	return resp
}

// sync assigns to each of the given members its place in the list, as text.
func (j *joiner) sync(members ...*joiner) *answer[*kmsg.SyncGroupResponse] {
	req := &kmsg.SyncGroupRequest{Version: 5, Group: classicID, Generation: j.generation, MemberID: j.request.MemberID, InstanceID: j.request.InstanceID}
	for i, m := range members {
		req.GroupAssignment = append(req.GroupAssignment, kmsg.SyncGroupRequestGroupAssignment{MemberID: m.request.MemberID, MemberAssignment: fmt.Append(nil, i)})
	}
	synced := sendOn[*kmsg.SyncGroupResponse](j.lab.lab, j.lab.dial(j.lab.coordinator), req)
	j.lab.world.RunFor(20 * time.Millisecond)
	return synced
}

// settle takes the members through a rebalance that the first of them leads.
func (l *classicLab) settle(members ...*joiner) {
	l.t.Helper()
	for _, m := range members {
		m.join()
	}
	for _, m := range members {
		m.joined(nil)
	}
	for i, m := range members {
		resp := m.sync(members...).wait()
		requireCode(l.t, resp.ErrorCode, nil)
		requireEqual(l.t, string(resp.MemberAssignment), fmt.Sprint(i))
	}
}

func (j *joiner) heartbeat(want *kerr.Error) {
	j.lab.t.Helper()
	requireCode(j.lab.t, ask[*kmsg.HeartbeatResponse](j.lab.lab, j.lab.coordinator, &kmsg.HeartbeatRequest{
		Version: 4, Group: classicID, Generation: j.generation, MemberID: j.request.MemberID, InstanceID: j.request.InstanceID,
	}).ErrorCode, want)
}

func (j *joiner) leave(want *kerr.Error) {
	j.lab.t.Helper()
	req := &kmsg.LeaveGroupRequest{Version: 1, Group: classicID, MemberID: j.request.MemberID}
	requireCode(j.lab.t, ask[*kmsg.LeaveGroupResponse](j.lab.lab, j.lab.coordinator, req).ErrorCode, want)
}

func (j *joiner) commit(offset int64, want *kerr.Error) {
	j.lab.t.Helper()
	req := outsiderCommit(offset)
	req.Generation, req.MemberID, req.InstanceID = j.generation, j.request.MemberID, j.request.InstanceID
	j.lab.requireCommit(req, want)
}

// outsiderCommit is a commit to the first partition by a client that is no member.
func outsiderCommit(offset int64) *kmsg.OffsetCommitRequest {
	return &kmsg.OffsetCommitRequest{Version: 9, Group: classicID, Generation: -1, Topics: []kmsg.OffsetCommitRequestTopic{
		{Topic: topic, Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Offset: offset}}},
	}}
}

func (l *classicLab) requireCommit(req *kmsg.OffsetCommitRequest, want *kerr.Error) {
	l.t.Helper()
	requireCode(l.t, ask[*kmsg.OffsetCommitResponse](l.lab, l.coordinator, req).Topics[0].Partitions[0].ErrorCode, want)
}

func firstOffsetRequest(version int16) *kmsg.OffsetFetchRequest {
	return &kmsg.OffsetFetchRequest{Version: version, Group: classicID, Topics: []kmsg.OffsetFetchRequestTopic{{Topic: topic, Partitions: []int32{0}}}}
}

func (l *classicLab) requireOffset(want int64) {
	l.t.Helper()
	resp := ask[*kmsg.OffsetFetchResponse](l.lab, l.coordinator, firstOffsetRequest(7))
	requireCode(l.t, resp.ErrorCode, nil)
	requireEqual(l.t, resp.Topics[0].Partitions[0].Offset, want)
}

func (l *classicLab) described(version int16) kmsg.DescribeGroupsResponseGroup {
	l.t.Helper()
	return ask[*kmsg.DescribeGroupsResponse](l.lab, l.coordinator, &kmsg.DescribeGroupsRequest{Version: version, Groups: []string{classicID}}).Groups[0]
}

func (l *classicLab) requireGroup(state string, members int) {
	l.t.Helper()
	group := l.described(5)
	requireEqual(l.t, group.State, state)
	requireEqual(l.t, len(group.Members), members)
}

func (l *classicLab) requireCauses(want ...string) {
	l.t.Helper()
	var causes []string
	for _, e := range l.events {
		if began, ok := e.(event.GroupRebalancing); ok {
			causes = append(causes, began.Cause)
		}
	}
	requireEqual(l.t, strings.Join(causes, "; "), strings.Join(want, "; "))
}
