package controller

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
)

const sessionTimeout = 9 * time.Second

func TestABrokerIsUnfencedOnceItHasSeenItsOwnRegistration(t *testing.T) {
	b := newBench(t, 0)
	req := &kmsg.BrokerRegistrationRequest{BrokerID: 1, IncarnationID: [16]byte{1}, ClusterID: "other"}
	equal(t, codeName(call(b, (*state).register, req).ErrorCode), "INCONSISTENT_CLUSTER_ID")
	req.ClusterID = b.replayed.ClusterID()
	epoch := call(b, (*state).register, req).BrokerEpoch
	equal(t, call(b, (*state).register, req).BrokerEpoch, epoch)

	behind := &kmsg.BrokerHeartbeatRequest{BrokerID: 1, BrokerEpoch: epoch, CurrentMetadataOffset: epoch - 1}
	equal(t, call(b, (*state).heartbeat, behind).IsFenced, true)
	b.expect("broker 1 registered")
	b.beat(1)
	b.expect("broker 1 was unfenced")
}

func TestANewIncarnationWaitsOutTheOldSession(t *testing.T) {
	b := newBench(t, 1)
	old := b.heartbeatOf(1)
	b.wait(sessionTimeout - 1)
	equal(t, b.register(1, -1), "DUPLICATE_BROKER_REGISTRATION")
	b.wait(1)
	equal(t, b.register(1, -1), "ok")
	equal(t, codeName(call(b, (*state).heartbeat, old).ErrorCode), "STALE_BROKER_EPOCH")
	b.expect("broker 1 was fenced: no heartbeat for 9s", "broker 1 registered after an unclean shutdown")
}

func TestAnEmptyDiskFencesTheOldIncarnationOnce(t *testing.T) {
	b := newBench(t, 1)
	wiped := &kmsg.BrokerRegistrationRequest{BrokerID: 1, IncarnationID: metadata.NewUUID(b.random), PreviousBrokerEpoch: -1}
	equal(t, codeName(call(b, (*state).register, wiped).ErrorCode), "DUPLICATE_BROKER_REGISTRATION")
	b.expect("broker 1 was fenced: it came back with an empty disk")
	b.beat(1) // It was a second broker with the same id, and the first still lives.
	call(b, (*state).register, wiped)
	b.expect("broker 1 was unfenced")
}

func TestFailoverRestartsSessionsAndKeepsTheClusterID(t *testing.T) {
	b := newBench(t, 1)
	id := b.replayed.ClusterID()
	b.wait(sessionTimeout - 1)
	b.lead(nil)
	b.wait(sessionTimeout - 1)
	equal(t, b.register(1, -1), "DUPLICATE_BROKER_REGISTRATION")
	b.expect()
	b.wait(1)
	b.expect("broker 1 was fenced: no heartbeat for 9s")
	equal(t, b.replayed.ClusterID(), id)
	equal(t, len(id), 22)
}

func TestControlledShutdownWaitsUntilTheOthersKnow(t *testing.T) {
	b := newOrders(t)
	equal(t, b.askToStop(1), false)
	b.expect("orders/0 has leader 2 in epoch 1, ISR [2 3] (broker 1 is shutting down)")
	equal(t, b.alter(b.proposal(1, 2, 3)), "INELIGIBLE_REPLICA")
	b.beat(2)
	equal(t, b.askToStop(1), false)
	b.beat(3)
	equal(t, b.askToStop(1), true)
	equal(t, b.askToStop(1), true)
	equal(t, b.register(1, b.epoch(1)), "ok")
	b.beat(1)
	b.expect("broker 1 was fenced: it shut down", "broker 1 registered", "broker 1 was unfenced")
}

func TestAFollowerMayStopAtOnce(t *testing.T) {
	b := newOrders(t)
	equal(t, b.askToStop(3), true)
	b.expect("broker 3 was fenced: it shut down", "orders/0 has leader 1 in epoch 0, ISR [1 2] (broker 3 was fenced)")
}

func TestProducerIDBlocksNeverOverlap(t *testing.T) {
	b := newBench(t, 1)
	req := &kmsg.AllocateProducerIDsRequest{BrokerID: 1, BrokerEpoch: b.epoch(1)}
	equal(t, call(b, (*state).allocateProducerIDs, req), &kmsg.AllocateProducerIDsResponse{ProducerIDLen: 1000})
	b.lead(nil)
	equal(t, call(b, (*state).allocateProducerIDs, req).ProducerIDStart, 1000)
	req.BrokerEpoch--
	equal(t, codeName(call(b, (*state).allocateProducerIDs, req).ErrorCode), "STALE_BROKER_EPOCH")
}
