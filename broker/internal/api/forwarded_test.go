package api_test

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/broker/internal/rig"
	"github.com/brokerlab/brokerlab/net/wire"
)

// repeated has the controller carry out a request and its answer get lost, so that broker 1 sends it again.
func repeated[R kmsg.Response](l *rig.Cluster, meanwhile func(), req kmsg.Request) R {
	l.T.Helper()
	// An open connection, so that the request needs no word from the controller to get there.
	rig.Ask[*kmsg.ListPartitionReassignmentsResponse](l, 1, &kmsg.ListPartitionReassignmentsRequest{})
	heal := l.World.Network().Cut(rig.Name(rig.ControllerID), rig.Name(1))
	sent := rig.SendOn[R](l, l.Dial(1), req)
	l.World.RunFor(time.Second)
	rig.RequireEqual(l.T, sent.Came, false)
	meanwhile()
	heal()
	resp := sent.Wait()
	l.World.RunFor(5 * time.Second)
	return resp
}

func TestARepeatedRequestGetsTheAnswerOfItsFirstAttempt(t *testing.T) {
	for why, upset := range map[string]func(*rig.Cluster){
		"the answer is late": func(l *rig.Cluster) { l.World.RunFor(4 * time.Second) },
		"the controller changes": func(l *rig.Cluster) {
			l.World.RunFor(4 * time.Second)
			l.Kill(rig.ControllerID)
			l.Start(rig.ControllerID)
		},
	} {
		t.Run(why, func(t *testing.T) {
			l := rig.Start(t, 3, "replica.lag.time.max.ms=60000")
			meanwhile := func() { upset(l) }

			create := &kmsg.CreateTopicsRequest{Version: 7, Topics: []kmsg.CreateTopicsRequestTopic{{
				Topic: rig.Topic, NumPartitions: -1, ReplicationFactor: -1, ReplicaAssignment: []kmsg.CreateTopicsRequestTopicReplicaAssignment{{Replicas: []int32{2, 1}}},
			}}}
			created := repeated[*kmsg.CreateTopicsResponse](l, meanwhile, create).Topics[0]
			rig.RequireCode(t, created.ErrorCode, nil)
			rig.RequireEqual(t, created.TopicID, rig.Ask[*kmsg.MetadataResponse](l, 1, &kmsg.MetadataRequest{Version: 12}).Topics[0].TopicID)
			// The same words from a client are another request.
			rig.RequireCode(t, rig.Ask[*kmsg.CreateTopicsResponse](l, 1, create).Topics[0].ErrorCode, kerr.TopicAlreadyExists)

			grow := &kmsg.CreatePartitionsRequest{Topics: []kmsg.CreatePartitionsRequestTopic{{Topic: rig.Topic, Count: 2}}}
			rig.RequireCode(t, repeated[*kmsg.CreatePartitionsResponse](l, meanwhile, grow).Topics[0].ErrorCode, nil)

			l.Reassign(1, 2)
			elect := &kmsg.ElectLeadersRequest{Version: 2, Topics: []kmsg.ElectLeadersRequestTopic{{Topic: rig.Topic, Partitions: []int32{0}}}}
			rig.RequireCode(t, repeated[*kmsg.ElectLeadersResponse](l, meanwhile, elect).Topics[0].Partitions[0].ErrorCode, nil)

			l.Stop(3)
			l.Reassign(1, 3)
			cancel := &kmsg.AlterPartitionAssignmentsRequest{Topics: []kmsg.AlterPartitionAssignmentsRequestTopic{
				{Topic: rig.Topic, Partitions: []kmsg.AlterPartitionAssignmentsRequestTopicPartition{{}}},
			}}
			rig.RequireCode(t, repeated[*kmsg.AlterPartitionAssignmentsResponse](l, meanwhile, cancel).Topics[0].Partitions[0].ErrorCode, nil)

			remove := &kmsg.DeleteTopicsRequest{Version: 1, TopicNames: []string{rig.Topic}}
			rig.RequireCode(t, repeated[*kmsg.DeleteTopicsResponse](l, meanwhile, remove).Topics[0].ErrorCode, nil)
		})
	}
}

func TestAnAttemptThatComesAfterALaterRequestDoesNothing(t *testing.T) {
	l := rig.Start(t, 1)
	held := wire.NewClient(l.Client, rig.Name(rig.ControllerID)+":9093", metadata.Forwarding{Broker: 1, BrokerEpoch: 1, Sequence: 1}.ClientID(wire.Identity{}))
	l.CreateTopic([][]int32{{1}})
	l.DeleteTopic(6, nil)
	create := &kmsg.CreateTopicsRequest{Version: 2, Topics: []kmsg.CreateTopicsRequestTopic{{Topic: rig.Topic, NumPartitions: 1, ReplicationFactor: 1}}}
	rig.RequireCode(t, rig.SendOn[*kmsg.CreateTopicsResponse](l, held, create).Wait().Topics[0].ErrorCode, kerr.RequestTimedOut)

	// A new incarnation counts from 1 again.
	l.Stop(1)
	l.Start(1)
	l.CreateTopic([][]int32{{1}})
}
