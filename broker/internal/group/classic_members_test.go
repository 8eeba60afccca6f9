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

const classicID = "g"

// classicLab is a lab with a topic of two partitions, whose requests go to the coordinator of one group.
type classicLab struct {
	*rig.Cluster
	coordinator int32
}

func newClassicLab(t *testing.T, brokers int32, settings ...string) *classicLab {
	t.Helper()
	settings = append(settings, "offsets.topic.num.partitions=1", fmt.Sprintf("offsets.topic.replication.factor=%d", brokers))
	l := &classicLab{Cluster: rig.Start(t, brokers, settings...)}
	l.CreateTopic([][]int32{{1}, {1}})
	l.locate(1)
	return l
}

// locate asks a broker until it names a coordinator that runs, and lets that one load.
func (l *classicLab) locate(via int32) {
	l.T.Helper()
	for range 60 {
		found := rig.Ask[*kmsg.FindCoordinatorResponse](l.Cluster, via, &kmsg.FindCoordinatorRequest{Version: 3, CoordinatorKey: classicID})
		l.World.RunFor(time.Second)
		if found.ErrorCode == 0 && l.Nodes[found.NodeID] != nil {
			l.coordinator = found.NodeID
			return
		}
	}
	l.T.Fatal("no coordinator was found")
}

func (l *classicLab) followers() []int32 {
	return slices.DeleteFunc([]int32{1, 2, 3}, func(id int32) bool { return id == l.coordinator })
}

// joiner is a member of the classic group, driven one request at a time.
type joiner struct {
	lab        *classicLab
	request    kmsg.JoinGroupRequest
	generation int32
	waiting    *rig.Answer[*kmsg.JoinGroupResponse]
}

// joiner subscribes to the topic, with a session of 30 s and a rebalance timeout of 20 s.
func (l *classicLab) joiner(protocols ...string) *joiner {
	j := &joiner{lab: l, request: kmsg.JoinGroupRequest{
		Version: 9, Group: classicID, SessionTimeoutMillis: 30_000, RebalanceTimeoutMillis: 20_000, ProtocolType: "consumer",
	}}
	subscription := (&kmsg.ConsumerMemberMetadata{Topics: []string{rig.Topic}}).AppendTo(nil)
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
	j.waiting = rig.SendOn[*kmsg.JoinGroupResponse](j.lab.Cluster, j.lab.Dial(j.lab.coordinator), new(j.request))
	j.lab.World.RunFor(20 * time.Millisecond)
	return j
}

// join sends a JoinGroup, after another to get an id if that is needed.
func (j *joiner) join() *joiner {
	j.lab.T.Helper()
	if j.request.MemberID == "" && j.request.InstanceID == nil && j.request.Version >= 4 {
		j.send().joined(kerr.MemberIDRequired)
	}
	return j.send()
}

func (j *joiner) joined(want *kerr.Error) *kmsg.JoinGroupResponse {
	j.lab.T.Helper()
	resp := j.waiting.Wait()
	rig.RequireCode(j.lab.T, resp.ErrorCode, want)
	j.request.MemberID, j.generation = resp.MemberID, resp.Generation
	return resp
}

// sync assigns to each of the given members its place in the list, as text.
func (j *joiner) sync(members ...*joiner) *rig.Answer[*kmsg.SyncGroupResponse] {
	req := &kmsg.SyncGroupRequest{Version: 4, Group: classicID, Generation: j.generation, MemberID: j.request.MemberID, InstanceID: j.request.InstanceID}
	for i, m := range members {
		req.GroupAssignment = append(req.GroupAssignment, kmsg.SyncGroupRequestGroupAssignment{MemberID: m.request.MemberID, MemberAssignment: fmt.Append(nil, i)})
	}
	synced := rig.SendOn[*kmsg.SyncGroupResponse](j.lab.Cluster, j.lab.Dial(j.lab.coordinator), req)
	j.lab.World.RunFor(20 * time.Millisecond)
	return synced
}

// settle takes the members through a rebalance that the first of them leads.
func (l *classicLab) settle(members ...*joiner) {
	l.T.Helper()
	for _, m := range members {
		m.join()
	}
	for _, m := range members {
		m.joined(nil)
	}
	for i, m := range members {
		resp := m.sync(members...).Wait()
		rig.RequireCode(l.T, resp.ErrorCode, nil)
		rig.RequireEqual(l.T, string(resp.MemberAssignment), fmt.Sprint(i))
	}
}

func (j *joiner) heartbeat(want *kerr.Error) {
	j.lab.T.Helper()
	rig.RequireCode(j.lab.T, rig.Ask[*kmsg.HeartbeatResponse](j.lab.Cluster, j.lab.coordinator, &kmsg.HeartbeatRequest{
		Version: 4, Group: classicID, Generation: j.generation, MemberID: j.request.MemberID, InstanceID: j.request.InstanceID,
	}).ErrorCode, want)
}

func (j *joiner) leave(want *kerr.Error) {
	j.lab.T.Helper()
	req := &kmsg.LeaveGroupRequest{Version: 1, Group: classicID, MemberID: j.request.MemberID}
	rig.RequireCode(j.lab.T, rig.Ask[*kmsg.LeaveGroupResponse](j.lab.Cluster, j.lab.coordinator, req).ErrorCode, want)
}

func (j *joiner) commit(offset int64, want *kerr.Error) {
	j.lab.T.Helper()
	req := standaloneCommit(offset)
	req.Generation, req.MemberID, req.InstanceID = j.generation, j.request.MemberID, j.request.InstanceID
	j.lab.requireCommit(req, want)
}

// standaloneCommit is a commit to the first partition by a client that is no member.
func standaloneCommit(offset int64) *kmsg.OffsetCommitRequest {
	return &kmsg.OffsetCommitRequest{Version: 9, Group: classicID, Generation: -1, Topics: []kmsg.OffsetCommitRequestTopic{
		{Topic: rig.Topic, Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Offset: offset}}},
	}}
}

func (l *classicLab) requireCommit(req *kmsg.OffsetCommitRequest, want *kerr.Error) {
	l.T.Helper()
	rig.RequireCode(l.T, rig.Ask[*kmsg.OffsetCommitResponse](l.Cluster, l.coordinator, req).Topics[0].Partitions[0].ErrorCode, want)
}

func firstOffsetRequest(version int16) *kmsg.OffsetFetchRequest {
	return &kmsg.OffsetFetchRequest{Version: version, Group: classicID, Topics: []kmsg.OffsetFetchRequestTopic{{Topic: rig.Topic, Partitions: []int32{0}}}}
}

func (l *classicLab) requireOffset(want int64) {
	l.T.Helper()
	resp := rig.Ask[*kmsg.OffsetFetchResponse](l.Cluster, l.coordinator, firstOffsetRequest(7))
	rig.RequireCode(l.T, resp.ErrorCode, nil)
	rig.RequireEqual(l.T, resp.Topics[0].Partitions[0].Offset, want)
}

func (l *classicLab) described(version int16) kmsg.DescribeGroupsResponseGroup {
	l.T.Helper()
	return rig.Ask[*kmsg.DescribeGroupsResponse](l.Cluster, l.coordinator, &kmsg.DescribeGroupsRequest{Version: version, Groups: []string{classicID}}).Groups[0]
}

func (l *classicLab) requireGroup(state string, members int) {
	l.T.Helper()
	group := l.described(5)
	rig.RequireEqual(l.T, group.State, state)
	rig.RequireEqual(l.T, len(group.Members), members)
}

func (l *classicLab) requireCauses(want ...string) {
	l.T.Helper()
	var causes []string
	for _, e := range l.Events {
		if began, ok := e.(event.GroupRebalancing); ok {
			causes = append(causes, began.Cause)
		}
	}
	rig.RequireEqual(l.T, strings.Join(causes, "; "), strings.Join(want, "; "))
}
