package replica_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/rig"
)

// remoteWriter is a transactional producer whose partition is led by broker 1, and whose coordinator is broker 2.
type remoteWriter struct {
	*rig.Cluster
	name string
	id   int64
}

func newRemoteWriter(t *testing.T) remoteWriter {
	w := remoteWriter{Cluster: rig.Start(t, 2, "transaction.state.log.num.partitions=2", "transaction.state.log.replication.factor=1", "transaction.state.log.min.isr=1")}
	w.CreateTopic([][]int32{{1}})
	for i, coordinator := 0, int32(0); coordinator != 2; i++ {
		w.name = fmt.Sprint("writer-", i)
		coordinator = rig.Ask[*kmsg.FindCoordinatorResponse](w.Cluster, 1, &kmsg.FindCoordinatorRequest{Version: 3, CoordinatorType: 1, CoordinatorKey: w.name}).NodeID
		w.World.RunFor(time.Second)
	}
	given := rig.Ask[*kmsg.InitProducerIDResponse](w.Cluster, 2, &kmsg.InitProducerIDRequest{
		Version: 4, TransactionalID: &w.name, TransactionTimeoutMillis: 60_000, ProducerID: -1, ProducerEpoch: -1,
	})
	rig.RequireCode(t, given.ErrorCode, nil)
	w.id = given.ProducerID
	return w
}

func (w remoteWriter) write(version int16, sequence int32) *kmsg.ProduceRequest {
	req := transactionalWrite(w.Cluster, w.id, 0, sequence, fmt.Sprint(sequence))
	req.Version, req.TransactionID = version, &w.name
	return req
}

func (w remoteWriter) addPartition() {
	rig.RequireCode(w.T, rig.Ask[*kmsg.AddPartitionsToTxnResponse](w.Cluster, 2, &kmsg.AddPartitionsToTxnRequest{
		Version: 3, TransactionalID: w.name, ProducerID: w.id, Topics: []kmsg.AddPartitionsToTxnRequestTopic{{Topic: rig.Topic, Partitions: []int32{0}}},
	}).Topics[0].Partitions[0].ErrorCode, nil)
}

func TestOnlyProduce12AddsItsPartitionToTheTransaction(t *testing.T) {
	w := newRemoteWriter(t)
	requireProduced(w.Cluster, w.write(10, 0), kerr.InvalidTxnState)
	requireProduced(w.Cluster, w.write(11, 0), kerr.TransactionAbortable)
	requireProduced(w.Cluster, w.write(12, 0), nil)
	w.RequireLog(1, "0")
}

func TestAMarkerThatOvertakesAVerificationLeavesNoHangingTransaction(t *testing.T) {
	w := newRemoteWriter(t)
	w.addPartition()
	heal := w.Cut(1, 2)
	produced := rig.SendOn[*kmsg.ProduceResponse](w.Cluster, w.Dial(1), w.write(11, 0))
	w.World.RunFor(100 * time.Millisecond)
	requireMarked(w.Cluster, kmsg.WriteTxnMarkersRequestMarker{ProducerID: w.id}, nil)
	heal()
	rig.RequireCode(t, produced.Wait().Topics[0].Partitions[0].ErrorCode, kerr.InvalidTxnState)
	rig.RequireEqual(t, listedStableOffset(w.Cluster, 1), 1)
}

func TestABatchDoesNotOvertakeOneThatCouldNotBeVerified(t *testing.T) {
	w := newRemoteWriter(t)
	w.addPartition()
	w.Stop(2)
	requireProduced(w.Cluster, w.write(11, 0), kerr.NotEnoughReplicas)
	w.Start(2)
	w.World.RunFor(2 * time.Second)
	requireProduced(w.Cluster, w.write(11, 1), kerr.OutOfOrderSequenceNumber)
	requireProduced(w.Cluster, w.write(11, 0), nil)
	requireProduced(w.Cluster, w.write(11, 1), nil)
	w.RequireLog(1, "0", "1")
}
