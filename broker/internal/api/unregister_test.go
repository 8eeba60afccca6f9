package api_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/rig"
	"github.com/brokerlab/brokerlab/internal/event"
)

func unregister(l *rig.Cluster, id int32, want *kerr.Error) {
	l.T.Helper()
	rig.RequireCode(l.T, rig.Ask[*kmsg.UnregisterBrokerResponse](l, 1, &kmsg.UnregisterBrokerRequest{BrokerID: id}).ErrorCode, want)
}

func TestAnUnregisteredBrokerStaysOutUntilItRestarts(t *testing.T) {
	l := rig.Start(t, 2, "metadata.log.max.record.bytes.between.snapshots=1")
	l.CreateTopic([][]int32{{2, 1}})
	l.Produce(2, -1, nil, "a")
	unregister(l, 2, nil)
	l.AwaitState(1, 1)
	l.Stop(rig.ControllerID)
	l.Start(rig.ControllerID)
	l.World.RunFor(20 * time.Second)
	unregister(l, 2, kerr.BrokerIDNotRegistered)
	l.Produce(2, -1, kerr.NotLeaderForPartition, "x")
	l.Produce(1, -1, nil, "b")
	rig.RequireEqual(t, len(rig.Ask[*kmsg.DescribeClusterResponse](l, 1, &kmsg.DescribeClusterRequest{Version: 2, EndpointType: 1, IncludeFencedBrokers: true}).Brokers), 1)
	described := firstPage(l).Partitions[0]
	rig.RequireEqual(t, fmt.Sprint(described.Replicas, described.ISR, described.OfflineReplicas), "[2 1] [1] [2]")

	l.Stop(2)
	l.Start(2)
	l.AwaitState(1, 1, 2)
	l.RequireLog(1, "a", "b")
}

func TestABrokerThatWasUnregisteredIsNoLongerEligibleWhenItReturns(t *testing.T) {
	l := rig.Start(t, 3, "min.insync.replicas=2")
	l.CreateTopic([][]int32{{2, 3}})
	l.Stop(3)
	l.Stop(2)
	unregister(l, 3, nil)
	l.Start(3)
	rig.RequireEqual(t, l.State[rig.Partition0].Leader, event.NoLeader)
	rig.RequireEqual(t, fmt.Sprint(l.State[rig.Partition0].ELR), "[2]")
}
