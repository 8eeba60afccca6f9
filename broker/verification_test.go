package broker_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// remoteWriter is a transactional producer whose partition is led by broker 1, and whose coordinator is broker 2.
type remoteWriter struct {
	*lab
	name string
	id   int64
}

func newRemoteWriter(t *testing.T) remoteWriter {
	w := remoteWriter{lab: newLab(t, 2, "transaction.state.log.num.partitions=2", "transaction.state.log.replication.factor=1", "transaction.state.log.min.isr=1")}
	w.createTopic([][]int32{{1}})
	for i, coordinator := 0, int32(0); coordinator != 2; i++ {
		w.name = fmt.Sprint("writer-", i)
		coordinator = ask[*kmsg.FindCoordinatorResponse](w.lab, 1, &kmsg.FindCoordinatorRequest{Version: 3, CoordinatorType: 1, CoordinatorKey: w.name}).NodeID
		w.world.RunFor(time.Second)
	}
	given := ask[*kmsg.InitProducerIDResponse](w.lab, 2, &kmsg.InitProducerIDRequest{
		Version: 4, TransactionalID: &w.name, TransactionTimeoutMillis: 60_000, ProducerID: -1, ProducerEpoch: -1,
	})
	requireCode(t, given.ErrorCode, nil)
	w.id = given.ProducerID
	return w
}

func (w remoteWriter) write(version int16, sequence int32) *kmsg.ProduceRequest {
	req := w.transactionalWrite(w.id, 0, sequence, fmt.Sprint(sequence))
	req.Version, req.TransactionID = version, &w.name
	return req
}

func (w remoteWriter) addPartition() {
	requireCode(w.t, ask[*kmsg.AddPartitionsToTxnResponse](w.lab, 2, &kmsg.AddPartitionsToTxnRequest{
		Version: 3, TransactionalID: w.name, ProducerID: w.id, Topics: []kmsg.AddPartitionsToTxnRequestTopic{{Topic: topic, Partitions: []int32{0}}},
	}).Topics[0].Partitions[0].ErrorCode, nil)
}

func TestOnlyProduce12AddsItsPartitionToTheTransaction(t *testing.T) {
	w := newRemoteWriter(t)
	w.requireProduced(w.write(10, 0), kerr.InvalidTxnState)
	w.requireProduced(w.write(11, 0), kerr.TransactionAbortable)
	w.requireProduced(w.write(12, 0), nil)
	w.requireLog(1, "0")
}

func TestAMarkerThatOvertakesAVerificationLeavesNoHangingTransaction(t *testing.T) {
	w := newRemoteWriter(t)
	w.addPartition()
	heal := w.cut(1, 2)
	produced := sendOn[*kmsg.ProduceResponse](w.lab, w.dial(1), w.write(11, 0))
	w.world.RunFor(100 * time.Millisecond)
	w.requireMarked(kmsg.WriteTxnMarkersRequestMarker{ProducerID: w.id}, nil)
	heal()
	requireCode(t, produced.wait().Topics[0].Partitions[0].ErrorCode, kerr.InvalidTxnState)
	requireEqual(t, w.listedStableOffset(1), 1)
}

func TestABatchDoesNotOvertakeOneThatCouldNotBeVerified(t *testing.T) {
	w := newRemoteWriter(t)
	w.addPartition()
	w.stop(2)
	w.requireProduced(w.write(11, 0), kerr.NotEnoughReplicas)
	w.start(2)
	w.world.RunFor(2 * time.Second)
	w.requireProduced(w.write(11, 1), kerr.OutOfOrderSequenceNumber)
	w.requireProduced(w.write(11, 0), nil)
	w.requireProduced(w.write(11, 1), nil)
	w.requireLog(1, "0", "1")
}
