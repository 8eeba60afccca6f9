package replica_test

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

func isMoving(l *rig.Cluster) bool {
	l.T.Helper()
	return len(rig.Ask[*kmsg.ListPartitionReassignmentsResponse](l, 1, &kmsg.ListPartitionReassignmentsRequest{}).Topics) > 0
}

// throttle sets the rate of one role, leader or follower, on every broker.
func throttle(l *rig.Cluster, role string, bytesPerSecond int) {
	l.T.Helper()
	resp := rig.Ask[*kmsg.IncrementalAlterConfigsResponse](l, 1, &kmsg.IncrementalAlterConfigsRequest{
		Resources: []kmsg.IncrementalAlterConfigsRequestResource{{
			ResourceType: kmsg.ConfigResourceTypeBroker,
			Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{
				{Name: role + ".replication.throttled.rate", Value: new(fmt.Sprint(bytesPerSecond))},
			},
		}},
	})
	rig.RequireCode(l.T, resp.Resources[0].ErrorCode, nil)
	l.World.RunFor(20 * time.Millisecond)
}

func requireReplicaOn(l *rig.Cluster, id int32, want bool) {
	l.T.Helper()
	resp := rig.Ask[*kmsg.DescribeLogDirsResponse](l, id, &kmsg.DescribeLogDirsRequest{Version: 4})
	rig.RequireEqual(l.T, len(resp.Dirs[0].Topics) > 0, want)
}

// newBacklog has 400 kB on brokers 1 and 2, which the given role copies at 10 kB a second. Each fetch brings one
// batch and no part of the next, which would count against the rate too.
func newBacklog(t *testing.T, role string) (l *rig.Cluster, written []string) {
	l = rig.Start(t, 3, "replica.fetch.max.bytes=5000")
	l.CreateTopic([][]int32{{1, 2}}, "min.insync.replicas=2", role+".replication.throttled.replicas=0:1,0:2,0:3")
	for i := range 80 {
		written = append(written, fmt.Sprint(i, strings.Repeat("x", 5000)))
		l.Produce(1, -1, nil, written[i])
	}
	l.World.RunFor(time.Minute)
	throttle(l, role, 10_000)
	return l, written
}

func TestAThrottledMoveUnderLoadSparesTheISR(t *testing.T) {
	for _, role := range []string{"leader", "follower"} {
		t.Run(role, func(t *testing.T) {
			l, written := newBacklog(t, role)
			l.Reassign(3, 2)
			began := l.Client.Now()
			for isMoving(l) && l.Client.Now()-began < rig.Patience {
				req := rig.ProduceRequest(-1, 0, l.Records(batch.NoProducer, fmt.Sprint(len(written))))
				req.TimeoutMillis = 100 // less than any pause of a throttled follower
				if code := rig.Ask[*kmsg.ProduceResponse](l, 1, req).Topics[0].Partitions[0].ErrorCode; code != 0 {
					// Only the last moments may hold a write up, when the leader waits for broker 3 to join.
					l.World.RunFor(2 * time.Second)
					rig.RequireEqual(t, isMoving(l), false)
				}
				written = append(written, fmt.Sprint(len(written)))
				l.World.RunFor(250 * time.Millisecond)
			}
			if took := l.Client.Now() - began; took < 28*time.Second || took > 50*time.Second {
				t.Errorf("400 kB at 10 kB a second, with a first burst of 100 kB, took %v of simulated time", took)
			}
			l.AwaitState(3, 2, 3)
			l.World.RunFor(2 * time.Second)
			l.Produce(1, -1, kerr.NotLeaderForPartition, "late")
			l.RequireLog(3, written...)
			requireReplicaOn(l, 1, false)
			l.RequireAgreement()
		})
	}
}

func TestACancelledMoveLeavesNothingBehind(t *testing.T) {
	l, written := newBacklog(t, "leader")
	l.Reassign(3, 2)
	l.World.RunFor(5 * time.Second)
	requireReplicaOn(l, 3, true)
	l.Reassign()
	rig.RequireEqual(t, isMoving(l), false)
	requireReplicaOn(l, 3, false)
	l.Produce(1, -1, nil, "after")

	throttle(l, "leader", 1<<30)
	l.Reassign(3)
	l.World.RunFor(3 * time.Second)
	l.RequireLog(3, append(written, "after")...)
}

func TestANewReplicaCopiesALogThatStartsInsideABatch(t *testing.T) {
	l := rig.Start(t, 2)
	l.CreateTopic([][]int32{{1}})
	l.Produce(1, -1, nil, "a", "b")
	l.Produce(1, -1, nil, "c", "d", "e")
	l.Produce(1, -1, nil, "f")
	deleted := rig.Ask[*kmsg.DeleteRecordsResponse](l, 1, &kmsg.DeleteRecordsRequest{TimeoutMillis: 3000, Topics: []kmsg.DeleteRecordsRequestTopic{
		{Topic: rig.Topic, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Offset: 3}}},
	}})
	rig.RequireCode(t, deleted.Topics[0].Partitions[0].ErrorCode, nil)
	l.Reassign(2)
	l.AwaitState(2, 2)
	rig.RequireEqual(t, l.ListOffset(2, -2).Offset, 3)
	rig.RequireEqual(t, strings.Join(rig.ValuesOf(t, l.Fetch(2, rig.FetchRequest(3, 0)).RecordBatches), " "), "c d e f")
}

func TestLeadershipReturnsToThePreferredReplica(t *testing.T) {
	for automatic, leader := range map[string]int32{"true": 1, "false": 2} {
		l := rig.Start(t, 2, "auto.leader.rebalance.enable="+automatic, "leader.imbalance.check.interval.seconds=30")
		l.CreateTopic([][]int32{{1, 2}})
		l.Stop(1)
		l.Start(1)
		l.AwaitState(2, 1, 2)
		l.World.RunFor(30 * time.Second)
		rig.RequireEqual(t, l.State[rig.Partition0].Leader, leader)
		rig.Ask[*kmsg.ElectLeadersResponse](l, 2, &kmsg.ElectLeadersRequest{})
		rig.RequireEqual(t, l.State[rig.Partition0].Leader, 1)
	}
}

func TestAReplicaCanBeAskedToStayInItsFolder(t *testing.T) {
	l := rig.Start(t, 2)
	l.CreateTopic([][]int32{{1}, {2}})
	own := rig.Ask[*kmsg.DescribeLogDirsResponse](l, 1, &kmsg.DescribeLogDirsRequest{Version: 4}).Dirs[0].Dir
	for dir, want := range map[string][]*kerr.Error{
		own:          {nil, kerr.ReplicaNotAvailable, kerr.UnknownTopicOrPartition},
		"/elsewhere": {kerr.LogDirNotFound, kerr.LogDirNotFound, kerr.LogDirNotFound},
	} {
		resp := rig.Ask[*kmsg.AlterReplicaLogDirsResponse](l, 1, &kmsg.AlterReplicaLogDirsRequest{Version: 2, Dirs: []kmsg.AlterReplicaLogDirsRequestDir{
			{Dir: dir, Topics: []kmsg.AlterReplicaLogDirsRequestDirTopic{{Topic: rig.Topic, Partitions: []int32{0, 1, 2}}}},
		}})
		for i, err := range want {
			rig.RequireCode(t, resp.Topics[0].Partitions[i].ErrorCode, err)
		}
	}
}
