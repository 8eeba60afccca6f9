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

// uncoordinatedLab has a partition led by broker 1 that asks no coordinator, so that a test can play that part.
func uncoordinatedLab(t *testing.T, replicas ...int32) *lab {
	l := newLab(t, int32(len(replicas)), "transaction.partition.verification.enable=false")
	l.createTopic([][]int32{replicas})
	return l
}

func (l *lab) transactionalWrite(id int64, epoch int16, sequence int32, value string) *kmsg.ProduceRequest {
	req := produceRequest(-1, 0, l.records(batch.Options{ProducerID: id, ProducerEpoch: epoch, BaseSequence: sequence, Transactional: true}, value))
	req.TransactionID = new("writer")
	return req
}

func (l *lab) requireProduced(req *kmsg.ProduceRequest, want *kerr.Error) {
	l.t.Helper()
	requireCode(l.t, ask[*kmsg.ProduceResponse](l, 1, req).Topics[0].Partitions[0].ErrorCode, want)
}

func markersRequest(marker kmsg.WriteTxnMarkersRequestMarker) *kmsg.WriteTxnMarkersRequest {
	marker.Topics = []kmsg.WriteTxnMarkersRequestMarkerTopic{{Topic: topic, Partitions: []int32{0}}}
	return &kmsg.WriteTxnMarkersRequest{Version: 2, Markers: []kmsg.WriteTxnMarkersRequestMarker{marker}}
}

func (l *lab) requireMarked(marker kmsg.WriteTxnMarkersRequestMarker, want *kerr.Error) {
	l.t.Helper()
	requireCode(l.t, ask[*kmsg.WriteTxnMarkersResponse](l, 1, markersRequest(marker)).Markers[0].Topics[0].Partitions[0].ErrorCode, want)
}

func isolatedFetch(offset int64) *kmsg.FetchRequest {
	req := fetchRequest(offset, 0)
	req.IsolationLevel = 1
	return req
}

func (l *lab) listedStableOffset(id int32) int64 {
	return ask[*kmsg.ListOffsetsResponse](l, id, &kmsg.ListOffsetsRequest{Version: 9, ReplicaID: -1, IsolationLevel: 1, Topics: []kmsg.ListOffsetsRequestTopic{
		{Topic: topic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{{CurrentLeaderEpoch: -1, Timestamp: -1}}},
	}}).Topics[0].Partitions[0].Offset
}

// abortedOf gives each aborted transaction as PRODUCER@OFFSET.
func abortedOf(fetched kmsg.FetchResponseTopicPartition) string {
	var words []string
	for _, aborted := range fetched.AbortedTransactions {
		words = append(words, fmt.Sprintf("%d@%d", aborted.ProducerID, aborted.FirstOffset))
	}
	return strings.Join(words, " ")
}

func TestReadCommittedWaitsUntilTheMarkerIsReplicated(t *testing.T) {
	l := uncoordinatedLab(t, 1, 2)
	l.produce(1, -1, nil, "before")
	l.requireProduced(l.transactionalWrite(7, 0, 0, "inside"), nil)
	l.produce(1, -1, nil, "after")
	l.requireLog(1, "before", "inside", "after")
	fetched := l.fetch(1, isolatedFetch(0))
	requireEqual(t, fmt.Sprint(valuesOf(t, fetched.RecordBatches), fetched.LastStableOffset, fetched.HighWatermark), "[before] 1 3")

	req := isolatedFetch(1)
	req.MaxWaitMillis = 50_000
	waiting := sendOn[*kmsg.FetchResponse](l, l.dial(1), req)
	heal := l.cut(1, 2)
	marked := sendOn[*kmsg.WriteTxnMarkersResponse](l, l.dial(1), markersRequest(kmsg.WriteTxnMarkersRequestMarker{ProducerID: 7, Committed: true}))
	l.world.RunFor(time.Second)
	requireEqual(t, marked.came || waiting.came, false)
	requireEqual(t, l.listedStableOffset(1), 1)

	heal()
	requireCode(t, marked.wait().Markers[0].Topics[0].Partitions[0].ErrorCode, nil)
	l.world.RunFor(time.Second)
	requireEqual(t, waiting.came, true)
	requireEqual(t, valuesOf(t, waiting.response.Topics[0].Partitions[0].RecordBatches)[0], "inside")
	requireEqual(t, l.listedStableOffset(1), 4)
}

func TestAFetchListsTheAbortedTransactionsOfItsRecordsInOrder(t *testing.T) {
	l := uncoordinatedLab(t, 1, 2)
	l.requireProduced(l.transactionalWrite(7, 0, 0, "a"), nil)
	l.requireProduced(l.transactionalWrite(8, 0, 0, "b"), nil)
	l.requireMarked(kmsg.WriteTxnMarkersRequestMarker{ProducerID: 8}, nil)
	l.requireMarked(kmsg.WriteTxnMarkersRequestMarker{ProducerID: 7}, nil)
	l.requireProduced(l.transactionalWrite(7, 0, 1, "c"), nil)
	l.requireMarked(kmsg.WriteTxnMarkersRequestMarker{ProducerID: 7, Committed: true}, nil)
	check := func(leader int32) {
		t.Helper()
		requireEqual(t, abortedOf(l.fetch(leader, isolatedFetch(0))), "7@0 8@1")
		requireEqual(t, abortedOf(l.fetch(leader, isolatedFetch(3))), "7@0")
		requireEqual(t, abortedOf(l.fetch(leader, isolatedFetch(4))), "")
		requireEqual(t, abortedOf(l.fetch(leader, fetchRequest(0, 0))), "")
		oneBatch := isolatedFetch(0)
		oneBatch.MaxBytes = 1
		requireEqual(t, abortedOf(l.fetch(leader, oneBatch)), "7@0")
		for maxBytes, want := range map[int32]string{69 + 20: "7@0", 2*69 + 20: "7@0 8@1"} {
			cut := isolatedFetch(0)
			cut.MaxBytes = maxBytes
			requireEqual(t, abortedOf(l.fetch(leader, cut)), want)
		}
	}
	check(1)
	l.stop(1)
	l.awaitState(2, 2)
	check(2)
	l.stop(2)
	l.start(2)
	l.awaitState(2, 2)
	check(2)
}

func TestAStaleMarkerLeavesATransactionOpen(t *testing.T) {
	l := uncoordinatedLab(t, 1)
	l.requireProduced(l.transactionalWrite(7, 0, 0, "a"), nil)
	first := kmsg.WriteTxnMarkersRequestMarker{ProducerID: 7, ProducerEpoch: 1, CoordinatorEpoch: 5, TransactionVersion: 2}
	l.requireMarked(first, nil)
	l.requireProduced(l.transactionalWrite(7, 0, 1, "late"), kerr.InvalidProducerEpoch)
	l.requireProduced(l.transactionalWrite(7, 1, 0, "b"), nil)

	l.requireMarked(first, kerr.InvalidProducerEpoch)
	l.requireMarked(kmsg.WriteTxnMarkersRequestMarker{ProducerID: 7, ProducerEpoch: 2, CoordinatorEpoch: 4}, kerr.TransactionCoordinatorFenced)
	l.requireMarked(kmsg.WriteTxnMarkersRequestMarker{ProducerID: -1}, kerr.InvalidRequest)

	described := ask[*kmsg.DescribeProducersResponse](l, 1, &kmsg.DescribeProducersRequest{
		Topics: []kmsg.DescribeProducersRequestTopic{{Topic: topic, Partitions: []int32{0, 9}}},
	}).Topics[0].Partitions
	p := described[0].ActiveProducers[0]
	requireEqual(t, fmt.Sprint(p.ProducerID, p.ProducerEpoch, p.LastSequence, p.CoordinatorEpoch, p.CurrentTxnStartOffset), "7 1 0 5 2")
	requireCode(t, described[1].ErrorCode, kerr.UnknownTopicOrPartition)
}

func TestATransactionalWriteThatNobodyVouchesForIsRefused(t *testing.T) {
	l := newLab(t, 1)
	l.createTopic([][]int32{{1}})
	req := l.transactionalWrite(7, 0, 0, "a")
	l.requireProduced(req, kerr.NotEnoughReplicas)
	req.TransactionID = nil
	l.requireProduced(req, kerr.TransactionalIDAuthorizationFailed)
	l.requireLog(1)
}
