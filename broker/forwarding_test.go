package broker_test

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/wire"
)

// repeated has the controller carry out a request and its answer get lost, so that broker 1 sends it again.
func repeated[R kmsg.Response](l *lab, meanwhile func(), req kmsg.Request) R {
	l.t.Helper()
	// An open connection, so that the request needs no word from the controller to get there.
	ask[*kmsg.ListPartitionReassignmentsResponse](l, 1, &kmsg.ListPartitionReassignmentsRequest{})
	heal := l.world.Network().Cut(name(controllerID), name(1))
	sent := sendOn[R](l, l.dial(1), req)
	l.world.RunFor(time.Second)
	requireEqual(l.t, sent.came, false)
	meanwhile()
	heal()
	resp := sent.wait()
	l.world.RunFor(5 * time.Second)
	return resp
}

func TestARepeatedRequestGetsTheAnswerOfItsFirstAttempt(t *testing.T) {
	for why, upset := range map[string]func(*lab){
		"the answer is late":     func(l *lab) { l.world.RunFor(4 * time.Second) },
		"the controller changes": func(l *lab) { l.world.RunFor(4 * time.Second); l.kill(controllerID); l.start(controllerID) },
	} {
		t.Run(why, func(t *testing.T) {
			l := newLab(t, 3, "replica.lag.time.max.ms=60000")
			meanwhile := func() { upset(l) }

			create := &kmsg.CreateTopicsRequest{Version: 7, Topics: []kmsg.CreateTopicsRequestTopic{{
				Topic: topic, NumPartitions: -1, ReplicationFactor: -1, ReplicaAssignment: []kmsg.CreateTopicsRequestTopicReplicaAssignment{{Replicas: []int32{2, 1}}},
			}}}
			created := repeated[*kmsg.CreateTopicsResponse](l, meanwhile, create).Topics[0]
			requireCode(t, created.ErrorCode, nil)
			requireEqual(t, created.TopicID, ask[*kmsg.MetadataResponse](l, 1, &kmsg.MetadataRequest{Version: 12}).Topics[0].TopicID)
			// The same words from a client are another request.
			requireCode(t, ask[*kmsg.CreateTopicsResponse](l, 1, create).Topics[0].ErrorCode, kerr.TopicAlreadyExists)

			grow := &kmsg.CreatePartitionsRequest{Topics: []kmsg.CreatePartitionsRequestTopic{{Topic: topic, Count: 2}}}
			requireCode(t, repeated[*kmsg.CreatePartitionsResponse](l, meanwhile, grow).Topics[0].ErrorCode, nil)

			l.reassign(1, 2)
			elect := &kmsg.ElectLeadersRequest{Version: 2, Topics: []kmsg.ElectLeadersRequestTopic{{Topic: topic, Partitions: []int32{0}}}}
			requireCode(t, repeated[*kmsg.ElectLeadersResponse](l, meanwhile, elect).Topics[0].Partitions[0].ErrorCode, nil)

			l.stop(3)
			l.reassign(1, 3)
			cancel := &kmsg.AlterPartitionAssignmentsRequest{Topics: []kmsg.AlterPartitionAssignmentsRequestTopic{
				{Topic: topic, Partitions: []kmsg.AlterPartitionAssignmentsRequestTopicPartition{{}}},
			}}
			requireCode(t, repeated[*kmsg.AlterPartitionAssignmentsResponse](l, meanwhile, cancel).Topics[0].Partitions[0].ErrorCode, nil)

			remove := &kmsg.DeleteTopicsRequest{TopicNames: []string{topic}}
			requireCode(t, repeated[*kmsg.DeleteTopicsResponse](l, meanwhile, remove).Topics[0].ErrorCode, nil)
		})
	}
}

func TestAnAttemptThatComesAfterALaterRequestDoesNothing(t *testing.T) {
	l := newLab(t, 1)
	held := wire.NewClient(l.client, name(controllerID)+":9093", metadata.Forwarding{Broker: 1, BrokerEpoch: 1, Sequence: 1}.ClientID())
	l.createTopic([][]int32{{1}})
	l.deleteTopic(6, nil)
	create := &kmsg.CreateTopicsRequest{Topics: []kmsg.CreateTopicsRequestTopic{{Topic: topic, NumPartitions: 1, ReplicationFactor: 1}}}
	requireCode(t, sendOn[*kmsg.CreateTopicsResponse](l, held, create).wait().Topics[0].ErrorCode, kerr.RequestTimedOut)

	// A new incarnation counts from 1 again.
	l.stop(1)
	l.start(1)
	l.createTopic([][]int32{{1}})
}

// swampedHost can have so many jobs waiting that no further one gets its turn.
type swampedHost struct {
	host.Host
	swamped bool
}

func (h *swampedHost) Background(job, done func()) {
	if !h.swamped {
		h.Host.Background(job, done)
	}
}

func TestDecisionsDoNotWaitBehindOtherDiskJobs(t *testing.T) {
	l, controller := newLab(t, 1), &swampedHost{}
	l.stop(controllerID)
	l.wrap = func(h host.Host) host.Host { controller.Host = h; return controller }
	l.start(controllerID)
	l.world.RunFor(5 * time.Second)
	controller.swamped = true
	l.createTopic([][]int32{{1}})
}
