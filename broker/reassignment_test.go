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

// reassign moves the first partition, or cancels its move if there is no target.
func (l *lab) reassign(target ...int32) {
	l.t.Helper()
	resp := ask[*kmsg.AlterPartitionAssignmentsResponse](l, 1, &kmsg.AlterPartitionAssignmentsRequest{
		Topics: []kmsg.AlterPartitionAssignmentsRequestTopic{
			{Topic: topic, Partitions: []kmsg.AlterPartitionAssignmentsRequestTopicPartition{{Replicas: target}}},
		},
	})
	requireCode(l.t, resp.Topics[0].Partitions[0].ErrorCode, nil)
	l.world.RunFor(20 * time.Millisecond)
}

func (l *lab) isMoving() bool {
	l.t.Helper()
	return len(ask[*kmsg.ListPartitionReassignmentsResponse](l, 1, &kmsg.ListPartitionReassignmentsRequest{}).Topics) > 0
}

// throttle sets the rate of one role, leader or follower, on every broker.
func (l *lab) throttle(role string, bytesPerSecond int) {
	l.t.Helper()
	resp := ask[*kmsg.IncrementalAlterConfigsResponse](l, 1, &kmsg.IncrementalAlterConfigsRequest{
		Resources: []kmsg.IncrementalAlterConfigsRequestResource{{
			ResourceType: kmsg.ConfigResourceTypeBroker,
			Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{
				{Name: role + ".replication.throttled.rate", Value: new(fmt.Sprint(bytesPerSecond))},
			},
		}},
	})
	requireCode(l.t, resp.Resources[0].ErrorCode, nil)
	l.world.RunFor(20 * time.Millisecond)
}

func (l *lab) requireReplicaOn(id int32, want bool) {
	l.t.Helper()
	resp := ask[*kmsg.DescribeLogDirsResponse](l, id, &kmsg.DescribeLogDirsRequest{Version: 4})
	requireEqual(l.t, len(resp.Dirs[0].Topics) > 0, want)
}

// newBacklog has 400 kB on brokers 1 and 2, which the given role copies at 10 kB a second. Each fetch brings one
// batch and no part of the next, which would count against the rate too.
func newBacklog(t *testing.T, role string) (l *lab, written []string) {
	l = newLab(t, 3, "replica.fetch.max.bytes=5000")
	l.createTopic([][]int32{{1, 2}}, "min.insync.replicas=2", role+".replication.throttled.replicas=0:1,0:2,0:3")
	for i := range 80 {
		written = append(written, fmt.Sprint(i, strings.Repeat("x", 5000)))
		l.produce(1, -1, nil, written[i])
	}
	l.world.RunFor(time.Minute)
	l.throttle(role, 10_000)
	return l, written
}

func TestAThrottledMoveUnderLoadSparesTheISR(t *testing.T) {
	for _, role := range []string{"leader", "follower"} {
		t.Run(role, func(t *testing.T) {
			l, written := newBacklog(t, role)
			l.reassign(3, 2)
			began := l.client.Now()
			for l.isMoving() && l.client.Now()-began < patience {
				req := produceRequest(-1, 0, l.records(batch.NoProducer, fmt.Sprint(len(written))))
				req.TimeoutMillis = 100 // less than any pause of a throttled follower
				if code := ask[*kmsg.ProduceResponse](l, 1, req).Topics[0].Partitions[0].ErrorCode; code != 0 {
					// Only the last moments may hold a write up, when the leader waits for broker 3 to join.
					l.world.RunFor(2 * time.Second)
					requireEqual(t, l.isMoving(), false)
				}
				written = append(written, fmt.Sprint(len(written)))
				l.world.RunFor(250 * time.Millisecond)
			}
			if took := l.client.Now() - began; took < 28*time.Second || took > 50*time.Second {
				t.Errorf("400 kB at 10 kB a second, with a first burst of 100 kB, took %v of simulated time", took)
			}
			l.awaitState(3, 2, 3)
			l.world.RunFor(2 * time.Second)
			l.produce(1, -1, kerr.NotLeaderForPartition, "late")
			l.requireLog(3, written...)
			l.requireReplicaOn(1, false)
			l.requireAgreement()
		})
	}
}

func TestACancelledMoveLeavesNothingBehind(t *testing.T) {
	l, written := newBacklog(t, "leader")
	l.reassign(3, 2)
	l.world.RunFor(5 * time.Second)
	l.requireReplicaOn(3, true)
	l.reassign()
	requireEqual(t, l.isMoving(), false)
	l.requireReplicaOn(3, false)
	l.produce(1, -1, nil, "after")

	l.throttle("leader", 1<<30)
	l.reassign(3)
	l.world.RunFor(3 * time.Second)
	l.requireLog(3, append(written, "after")...)
}

func TestANewReplicaCopiesALogThatStartsInsideABatch(t *testing.T) {
	l := newLab(t, 2)
	l.createTopic([][]int32{{1}})
	l.produce(1, -1, nil, "a", "b")
	l.produce(1, -1, nil, "c", "d", "e")
	l.produce(1, -1, nil, "f")
	deleted := ask[*kmsg.DeleteRecordsResponse](l, 1, &kmsg.DeleteRecordsRequest{TimeoutMillis: 3000, Topics: []kmsg.DeleteRecordsRequestTopic{
		{Topic: topic, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Offset: 3}}},
	}})
	requireCode(t, deleted.Topics[0].Partitions[0].ErrorCode, nil)
	l.reassign(2)
	l.awaitState(2, 2)
	requireEqual(t, l.listOffset(2, -2).Offset, 3)
	requireEqual(t, strings.Join(valuesOf(t, l.fetch(2, fetchRequest(3, 0)).RecordBatches), " "), "c d e f")
}

func TestLeadershipReturnsToThePreferredReplica(t *testing.T) {
	for automatic, leader := range map[string]int32{"true": 1, "false": 2} {
		l := newLab(t, 2, "auto.leader.rebalance.enable="+automatic, "leader.imbalance.check.interval.seconds=30")
		l.createTopic([][]int32{{1, 2}})
		l.stop(1)
		l.start(1)
		l.awaitState(2, 1, 2)
		l.world.RunFor(30 * time.Second)
		requireEqual(t, l.state[partition0].Leader, leader)
		ask[*kmsg.ElectLeadersResponse](l, 2, &kmsg.ElectLeadersRequest{})
		requireEqual(t, l.state[partition0].Leader, 1)
	}
}

func TestAReplicaCanBeAskedToStayInItsFolder(t *testing.T) {
	l := newLab(t, 2)
	l.createTopic([][]int32{{1}, {2}})
	own := ask[*kmsg.DescribeLogDirsResponse](l, 1, &kmsg.DescribeLogDirsRequest{Version: 4}).Dirs[0].Dir
	for dir, want := range map[string][]*kerr.Error{
		own:          {nil, kerr.ReplicaNotAvailable, kerr.UnknownTopicOrPartition},
		"/elsewhere": {kerr.LogDirNotFound, kerr.LogDirNotFound, kerr.LogDirNotFound},
	} {
		resp := ask[*kmsg.AlterReplicaLogDirsResponse](l, 1, &kmsg.AlterReplicaLogDirsRequest{Version: 2, Dirs: []kmsg.AlterReplicaLogDirsRequestDir{
			{Dir: dir, Topics: []kmsg.AlterReplicaLogDirsRequestDirTopic{{Topic: topic, Partitions: []int32{0, 1, 2}}}},
		}})
		for i, err := range want {
			requireCode(t, resp.Topics[0].Partitions[i].ErrorCode, err)
		}
	}
}
